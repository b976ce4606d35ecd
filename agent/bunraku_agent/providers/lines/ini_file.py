"""An INI file, edited in place: comments, order and spacing stay as they are."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bunraku_agent.host.text_files import TextFile


class Style(NamedTuple):
    separator: str = " = "
    prefix: str = "["
    suffix: str = "]"
    indent_char: str = " "
    # None follows the section's other settings.
    indent_width: int | None = None
    # Whether an indented line goes on with the value above it, and blanks after a value are no part of it.
    folds: bool = False


class Setting(NamedTuple):
    name: str
    value: str
    lines: slice
    # The line up to where its value starts.
    lead: str


class IniFile:
    """The section '' is what comes before the first heading."""

    def __init__(self, path: str, style: Style) -> None:
        self.file, self._style = TextFile.load(path), style
        self._lines = self.file.lines
        self._heading = re.compile(rf"\s*{re.escape(style.prefix)}(.*){re.escape(style.suffix)}\s*")
        mark = re.escape(style.separator.strip())
        # A space as separator does not find a line that has only tabs, as in the inifile module.
        between = rf"\s*{mark}[ \t]*" if mark else r"\s* [ \t]*" if " " in style.separator else r"[ \t]+"
        value = r"(.*?)\s*" if style.folds else r"(.*?)\r?"
        self._setting = re.compile(rf"(\s*([^#;\s].*?){between}){value}")

    def _spans(self) -> Iterator[tuple[str, range]]:
        name, start = "", 0
        for number, line in enumerate(self._lines):
            if heading := self._heading.fullmatch(line):
                yield name, range(start, number)
                name, start = heading[1], number + 1
        yield name, range(start, len(self._lines))

    def sections(self) -> list[str]:
        return [name for name, _ in self._spans()]

    def _body(self, section: str) -> range | None:
        return dict(self._spans()).get(section)

    def settings(self, section: str) -> list[Setting]:
        found: list[Setting] = []
        for number in self._body(section) or ():
            line = self._lines[number]
            if self._style.folds and found and found[-1].lines.stop == number and line[:1].isspace() and line.strip():
                last = found.pop()
                found.append(
                    last._replace(value=f"{last.value}\n{line.rstrip()}", lines=slice(last.lines.start, number + 1))
                )
            elif parts := self._setting.fullmatch(line):
                found.append(Setting(parts[2], parts[3], slice(number, number + 1), parts[1]))
        return found

    def get(self, section: str, name: str) -> str | None:
        return {each.name: each.value for each in self.settings(section)}.get(name)

    def add_section(self, section: str) -> range:
        if (body := self._body(section)) is None:
            gap = [""] if self._lines and (self._lines[-1].strip() or not self._style.folds) else []
            self._lines += [*gap, f"{self._style.prefix}{section}{self._style.suffix}"]
        return range(len(self._lines), len(self._lines)) if body is None else body

    def set(self, section: str, name: str, value: str) -> None:
        body, settings = self.add_section(section), self.settings(section)
        if own := [each for each in settings if each.name == name]:
            for each in reversed(own):
                self._lines[each.lines] = (each.lead + value).split("\n")
            return
        width = self._style.indent_width
        if width is None:
            width = min((len(each.lead) - len(each.lead.lstrip()) for each in settings), default=0)
        # It goes below a commented example of itself, or else after the section's last line of text.
        after = next((number for number in body if self._is_example(self._lines[number], name)), None)
        if after is None:
            after = max((number for number in body if self._lines[number].strip()), default=body.start - 1)
        new = f"{self._style.indent_char * width}{name}{self._style.separator}{value}".split("\n")
        self._lines[after + 1 : after + 1] = new + [""] * (not body and not section and bool(self._lines))

    def _is_example(self, line: str, name: str) -> bool:
        comment = re.fullmatch(r"\s*[#;]+(.*)", line)
        parts = comment and self._setting.fullmatch(comment[1])
        return bool(parts and parts[2] == name)

    def remove(self, section: str, name: str) -> None:
        for each in reversed(self.settings(section)):
            if each.name == name:
                del self._lines[each.lines]

    def is_empty(self, section: str) -> bool:
        """Whether it is a heading alone, without even a blank line."""
        body = self._body(section)
        return bool(section) and body is not None and not body

    def remove_section(self, section: str) -> None:
        if (body := self._body(section)) is not None:
            del self._lines[body.start - bool(section) : body.stop]
