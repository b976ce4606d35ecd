"""Where `logdest` sends a run's messages: the console, syslog and files, each in Puppet's format."""

import json
import os
import sys
import time
from functools import partial
from pathlib import Path

from bunraku_agent.errors import describe
from bunraku_agent.log import Destination, Log, console, show
from bunraku_agent.settings import RunSettings
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.reports import LogLine


def open_log(settings: RunSettings, run_mode: str) -> Log:
    """`run_mode` is agent or user."""
    destinations: list[Destination] = []
    for name in dict.fromkeys(settings.logdest or ["console"]):
        if name == "console":
            destinations.append(partial(console, color=_wants_color(settings.color)))
        elif name == "syslog":
            destinations.append(_syslog(f"puppet-{run_mode}", settings.syslogfacility))
        elif os.path.isabs(name):
            destinations.append(_LogFile(Path(name)))
        else:
            raise BunrakuError(f"logdest: '{name}' is not console, syslog or an absolute path")
    return Log(settings.log_level, destinations)


def _wants_color(setting: str) -> bool:
    if setting == "auto":
        return sys.stdout.isatty() and sys.stderr.isatty() and not os.environ.get("NO_COLOR")
    return setting != "false"


def _syslog(program: str, facility: str) -> Destination:
    import syslog

    syslog.openlog(program, syslog.LOG_PID, getattr(syslog, f"LOG_{facility.upper()}"))

    def send(line: LogLine) -> None:
        source = "" if line.source == "Puppet" else f"({line.source}) "
        for text in filter(None, line.message.split("\n")):
            syslog.syslog(getattr(syslog, f"LOG_{line.level.upper()}"), f"{source}{text}".replace("\0", "\\0"))

    return send


class _LogFile:
    """A file that is opened for each message, so that it can be rotated at any time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.parent.mkdir(0o755, parents=True, exist_ok=True)
        os.close(self._open())

    def _open(self) -> int:
        # Not for every user: it may get diffs and the output of commands.
        return os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o640)

    def __call__(self, line: LogLine) -> None:
        try:
            with open(self._open(), "ab") as file:
                file.write(self._entry(line, os.fstat(file.fileno()).st_size).encode())
        except OSError as error:
            # A full disk must not end the run, nor lose the message.
            show(f"Error: Could not write to {self._path}: {describe(error)}", sys.stderr)
            console(line)

    def _entry(self, line: LogLine, size: int) -> str:
        if self._path.suffix not in (".json", ".jsonl"):
            moment = time.strftime("%Y-%m-%d %H:%M:%S %z", time.localtime(line.time))
            return f"{moment} {line.source} ({line.level}): {line.message}\n"
        fields = {name: value for name, value in line.to_wire().items() if value is not None}
        entry = json.dumps(fields, ensure_ascii=False, separators=(",", ":")) + "\n"
        if self._path.suffix == ".jsonl":
            return entry
        # An array that is never closed, so that later runs can add to it.
        opening = "[\n"
        return opening + entry if size == 0 else entry if size == len(opening) else f",\n{entry}"
