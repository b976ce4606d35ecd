"""Finds and runs the site's report processors. Each report goes to a process of its own, so that no fault spreads."""

import logging
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.schemas import PLUGIN_FOLDER
from bunraku_catalog.variables import environment_without_secrets
from bunraku_compiler.layout import find_layout
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.reports.ruby import RubyProcessor

log = logging.getLogger(__name__)

# A node chooses the environment that its report names, so that cannot decide which code runs.
_ENVIRONMENT = "production"
_SECONDS_A_REPORT = 30
# Puppet's own library: in its packages, Debian's and Red Hat's. Foreman's installer puts its processor there.
_USUAL_FOLDERS = tuple(
    Path(ruby, "vendor_ruby/puppet/reports")
    for ruby in ("/opt/puppetlabs/puppet/lib/ruby", "/usr/lib/ruby", "/usr/share/ruby")
)


def library_folders(compiler: CompilerSettings) -> list[str]:
    layout = find_layout(compiler, _ENVIRONMENT)
    # Real paths, so that one report is not handled by the files of two deploys.
    return [os.path.realpath(f"{root}/lib") for root in (layout.root, *layout.modules.values())]


def locate(name: str, libraries: Sequence[str], folders: Sequence[Path]) -> str:
    """A module's in Python, or else a module's in Ruby, or else one in `folders`."""
    files = f"{PLUGIN_FOLDER}/reports/{name}.py", f"puppet/reports/{name}.rb"
    folders = folders or _USUAL_FOLDERS
    paths = [f"{library}/{file}" for file in files for library in libraries]
    paths += [f"{folder}/{name}.rb" for folder in folders]
    if "/" not in name and (path := next(filter(os.path.isfile, paths), None)):
        return path
    raise BunrakuError(
        f"no module of {_ENVIRONMENT} has lib/{files[0]} or lib/{files[1]}, "
        f"and there is no {name}.rb in report_processor_path ({os.pathsep.join(map(str, folders))})"
    )


class ReportPlugin:
    """One of the site's processors. Its file is looked for at each report, so a deploy needs no restart."""

    def __init__(self, name: str, compiler: CompilerSettings, folders: Sequence[Path] = ()) -> None:
        self._name, self._compiler, self._folders = name, compiler, folders
        self._process: subprocess.Popen[bytes] | None = None
        self._ruby = RubyProcessor(name, compiler)

    def check(self) -> None:
        if locate(self._name, library_folders(self._compiler), self._folders).endswith(".rb"):
            self._ruby.check()

    def deliver(self, report: bytes) -> None:
        libraries = library_folders(self._compiler)
        path = locate(self._name, libraries, self._folders)
        if path.endswith(".rb"):
            self._ruby.run(path, libraries, report)
        else:
            self._run_python(path, report)

    def _run_python(self, path: str, report: bytes) -> None:
        command = [sys.executable, "-P", "-m", "bunraku_server.reports.runner", path]
        with subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment_without_secrets(),
        ) as child:
            self._process = child
            try:
                output = child.communicate(report, _SECONDS_A_REPORT)[0].decode(errors="replace").strip()[-2000:]
            except subprocess.TimeoutExpired:
                child.kill()
                raise BunrakuError(f"it took over {_SECONDS_A_REPORT} seconds") from None
        if child.returncode:
            raise BunrakuError(output or f"it ended with status {child.returncode}")
        if output:
            log.info("the report processor %s: %s", self._name, output)

    def kill(self) -> None:
        self._ruby.close()
        if self._process:
            self._process.kill()
