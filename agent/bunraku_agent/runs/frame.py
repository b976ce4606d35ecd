"""What comes before and after applying a catalog: the site's own commands, and the files that tell of the run."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from bunraku_agent.errors import Failure, describe
from bunraku_agent.host import processes
from bunraku_agent.host.disk import rewrite, to_bytes
from bunraku_agent.log import Log, show
from bunraku_agent.runs import summary
from bunraku_agent.runs.converge import finish_report
from bunraku_agent.runs.layouts import run_files
from bunraku_agent.settings import AgentSettings, RunSettings
from bunraku_catalog.reports import Report
from bunraku_catalog.wire import WireCatalog

# These have no property, so Puppet does not list them as managed.
_UNMANAGED = {"class", "stage", "node", "anchor", "concat_fragment", "filebucket", "resources", "schedule", "tidy"}


class Frame:
    """The start and the end of one run. `agent` is None under `apply`."""

    def __init__(self, settings: RunSettings, agent: AgentSettings | None, report: Report, log: Log) -> None:
        self._settings, self._report, self._log = settings, report, log
        self._files = run_files(settings, agent.ssldir if agent else None)
        self._run_mode = "agent" if agent else "user"
        self._initial_environment = report.environment
        self._postrun_succeeded = True

    def begin(self, catalog: WireCatalog | None) -> bool:
        """Whether the catalog may be applied."""
        lists = self._settings.write_catalog_summary
        if catalog and (self._run_mode == "agent" if lists is None else lists):
            self._write(self._files.classfile, _lines(catalog.get("classes", ())))
            self._write(self._files.resourcefile, _lines(_managed(catalog)))
        return self._run_command("prerun_command", self._settings.prerun_command)

    def end(self, *, is_locked: bool = False) -> bytes:
        """Returns the report as it is sent."""
        if not is_locked:
            self._postrun_succeeded = self._run_command("postrun_command", self._settings.postrun_command)
        body = finish_report(self._report, self._settings.data_dir, self._log)
        figures = summary.summary_of(self._report, self._run_mode, self._initial_environment)
        if self._settings.summarize:
            show(summary.as_text(figures), sys.stdout)
        self._write(self._files.lastrunfile, summary.as_yaml(figures))
        return body

    def exit_status(self) -> int:
        return self._report.exit_status(self._settings.detailed_exitcodes) if self._postrun_succeeded else 1

    def _run_command(self, setting: str, command: str | None) -> bool:
        try:
            if command:
                processes.run(processes.shell(command))
        except (Failure, OSError) as error:
            self._log.error(f"Could not run command from {setting}: {describe(error)}")
            return False
        return True

    def _write(self, path: Path, text: str) -> None:
        """A file that exists keeps its owner and mode, which is how a monitoring user is let in."""
        try:
            path.parent.mkdir(0o755, parents=True, exist_ok=True)
            rewrite(str(path), to_bytes(text), 0o640)
        except (Failure, OSError) as error:
            self._log.error(f"Could not write {path}: {describe(error)}")


def _managed(catalog: WireCatalog) -> Iterator[str]:
    containers = {edge["source"].lower() for edge in catalog["edges"]}
    for resource in catalog["resources"]:
        address = f"{resource['type']}[{resource['title']}]".lower()
        is_defined = resource.get("kind") == "defined_type" or address in containers
        if not (is_defined or resource["type"].lower() in _UNMANAGED):
            yield address


def _lines(items: Iterable[str]) -> str:
    return "\n".join(items) + "\n"
