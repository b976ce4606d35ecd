"""Messages for the console, which are also kept for the report."""

import sys
from collections.abc import Sequence
from typing import TextIO

from bunraku_catalog.errors import Location
from bunraku_catalog.reports import LogLine

LEVELS = ("debug", "info", "notice", "warning", "err", "alert", "emerg", "crit")
_LABELS = {"err": "Error", "emerg": "Emergency", "crit": "Critical"}


def printable(text: str) -> str:
    """Bytes that were not UTF-8 travel as surrogates, which neither a terminal nor JSON takes."""
    return text if text.isascii() else text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def show(text: str, stream: TextIO) -> None:
    """What the locale cannot spell is escaped."""
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


class Log:
    def __init__(self, level: str = "notice", printed: bool = True) -> None:
        self._printed = printed
        self._shown = LEVELS[LEVELS.index(level) :]
        self.lines: list[LogLine] = []

    def shows(self, level: str) -> bool:
        return level in self._shown

    def say(
        self, level: str, message: str, source: str = "", tags: Sequence[str] = (), location: Location | None = None
    ) -> None:
        if level not in self._shown:
            return
        message, source = printable(message), printable(source)
        self.lines.append(LogLine(level, message, source or "Puppet", tags, location))
        stream = sys.stdout if level in LEVELS[:3] else sys.stderr
        line = ": ".join([_LABELS.get(level) or level.capitalize(), *([source] if source else []), message])
        if self._printed:
            show(line, stream)

    def info(self, message: str) -> None:
        self.say("info", message)

    def notice(self, message: str) -> None:
        self.say("notice", message)

    def warning(self, message: str) -> None:
        self.say("warning", message)

    def error(self, message: str) -> None:
        self.say("err", message)
