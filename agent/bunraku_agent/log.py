"""A run's messages, which go to its destinations and are kept for the report."""

import sys
from collections.abc import Callable, Sequence
from typing import TextIO, TypeAlias

from bunraku_catalog.errors import Location
from bunraku_catalog.reports import LogLine

LEVELS = ("debug", "info", "notice", "warning", "err", "alert", "emerg", "crit")
_LABELS = {"err": "Error", "emerg": "Emergency", "crit": "Critical"}
# ANSI's codes for Puppet's colours. Errors and worse are red.
_COLORS = {"debug": "0;36", "info": "0;32", "notice": "", "warning": "1;33"}

Destination: TypeAlias = Callable[[LogLine], None]


def printable(text: str) -> str:
    """Bytes that were not UTF-8 travel as surrogates, which neither a terminal nor JSON takes."""
    return text if text.isascii() else text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def show(text: str, stream: TextIO) -> None:
    """What the locale cannot spell is escaped."""
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def line_of(level: str, source: str, message: str) -> str:
    sources = [] if source == "Puppet" else [source]
    return ": ".join([_LABELS.get(level) or level.capitalize(), *sources, message])


def console(line: LogLine, color: bool = False) -> None:
    text = line_of(line.level, line.source, line.message)
    if color:
        text = f"\x1b[{_COLORS.get(line.level, '1;31')}m{text}\x1b[0m"
    show(text, sys.stdout if line.level in LEVELS[:3] else sys.stderr)


class Log:
    """Takes the messages of `level` and above."""

    def __init__(self, level: str = "notice", destinations: Sequence[Destination] = (console,)) -> None:
        self._destinations = destinations
        self._shown = LEVELS[LEVELS.index(level) :]
        self.lines: list[LogLine] = []

    def shows(self, level: str) -> bool:
        return level in self._shown

    def say(
        self,
        level: str,
        message: str,
        source: str = "",
        tags: Sequence[str] = (),
        location: Location | None = None,
        is_outcome: bool = False,
    ) -> None:
        if level not in self._shown:
            return
        line = LogLine(level, printable(message), printable(source) or "Puppet", tags, location, is_outcome)
        self.lines.append(line)
        for destination in self._destinations:
            destination(line)

    def info(self, message: str) -> None:
        self.say("info", message)

    def notice(self, message: str) -> None:
        self.say("notice", message)

    def warning(self, message: str) -> None:
        self.say("warning", message)

    def error(self, message: str) -> None:
        self.say("err", message)
