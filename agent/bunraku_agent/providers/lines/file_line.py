"""file_line: one line of a file that is otherwise left alone."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.host.disk import rewrite
from bunraku_agent.host.text_files import TextFile
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Change, Provider, creation, removal
from bunraku_agent.providers.patterns import Matcher, optional_matcher


class FileLine(Provider[TextFile]):
    names = ("ruby",)

    def parse(self, given: Attributes) -> None:
        given.raw("name")
        self.absent = given.choice("ensure", ("present", "absent")) == "absent"
        self.match, self.after = optional_matcher(given, "match"), optional_matcher(given, "after")
        self.by_match = given.flag("match_for_absence") and self.absent and self.match is not None
        self.replace, self.append = given.flag("replace", True), given.flag("append_on_no_match", True)
        self.replace_all = given.flag("replace_all_matches_not_matching_line")
        self.multiple = given.flag("multiple")
        self.encoding = re.sub(r"(?i)\A(binary|ascii-8bit|bom\|utf-8)\Z", "UTF-8", given.text("encoding", "UTF-8"))
        try:
            "a".encode(self.encoding)  # Unlike a lookup, this refuses codecs that are not for text, such as hex.
        except (LookupError, UnicodeError):
            given.refuse("encoding", "the name of an encoding")
        lines = given.texts("line")
        if not (lines or self.by_match):
            raise Invalid("'line' is required")
        self.line = lines[0] if lines else ""  # Of an array, the module takes the first.
        self.path = given.required_path("path")
        if self.replace_all and not (given.flag("multiple", True) and self.replace):
            raise Invalid("'replace_all_matches_not_matching_line' needs 'multiple' and 'replace' to be true")

    def read(self) -> TextFile:
        try:
            text = Path(self.path).read_bytes().decode(self.encoding, "surrogateescape")
        except FileNotFoundError:
            if not self.noop:  # Under noop, whatever makes the file has not run.
                raise
            text = ""
        except UnicodeError:
            raise Failure(f"{self.path} is not in {self.encoding}") from None
        self._is_terminated = text.endswith("\n")
        return TextFile.of(self.path, text)

    def _equal(self, file: TextFile) -> list[int]:
        return [number for number, line in enumerate(file.lines) if line.removesuffix("\r") == self.line]

    def _matching(self, file: TextFile, matches: Matcher | None) -> list[int]:
        """A pattern sees the line's ending, which `\\s` and `[^#]` can match."""
        if not matches:
            return []
        unended = None if self._is_terminated else len(file.lines) - 1
        return [number for number, line in enumerate(file.lines) if matches(line if number == unended else line + "\n")]

    def plan(self, have: TextFile) -> Iterator[Change]:
        equal, matched = self._equal(have), self._matching(have, self.match)
        if self.absent:
            if doomed := matched if self.by_match else equal:
                yield removal(partial(self._remove, have, doomed))
        elif others := [number for number in matched if number not in equal]:
            if self.replace and (self.replace_all or not equal):
                yield creation(partial(self._replace, have, others))
        elif not equal and (self.append or not self.match):
            yield creation(partial(self._insert, have))

    def _require_one(self, numbers: list[int], attribute: str) -> None:
        if len(numbers) > 1 and not self.multiple:
            raise Failure(
                f"{len(numbers)} lines of {self.path} match '{attribute}'. Set 'multiple' to act on them all."
            )

    def _remove(self, file: TextFile, numbers: list[int]) -> None:
        self._require_one(numbers if self.by_match else [], "match")
        stays_unended = not self._is_terminated and len(file.lines) - 1 not in numbers
        for number in reversed(numbers):
            del file.lines[number]
        self._save(file, ended=not stays_unended)

    def _replace(self, file: TextFile, numbers: list[int]) -> None:
        self._require_one(numbers, "match")
        for number in numbers:
            file.lines[number] = self.line.removesuffix("\n")
        self._save(file)

    def _insert(self, file: TextFile) -> None:
        anchors = self._matching(file, self.after)[: 1 if self.match else None]
        self._require_one(anchors, "after")
        for number in reversed(anchors or [len(file.lines)]):
            file.lines.insert(number + 1, self.line.removesuffix("\n"))
        self._save(file)

    def _save(self, file: TextFile, ended: bool = True) -> None:
        text = file.text() if ended else file.text().removesuffix(file.newline)
        try:
            rewrite(self.path, text.encode(self.encoding, "surrogateescape"))
        except UnicodeError:
            raise Failure(f"The line cannot be written in {self.encoding}") from None
