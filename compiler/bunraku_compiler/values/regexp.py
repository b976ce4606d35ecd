"""Regular expressions, with Ruby's rules for matching, splitting and replacing."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias

from bunraku_compiler.errors import CompileError
from bunraku_compiler.values.regexp_dialect import DialectError, translate

if TYPE_CHECKING:
    import regex

Match: TypeAlias = "regex.Match[str]"

_REPLACEMENT = re.compile(r"\\(?:([0-9&`'\\+])|k<(\w+)>)")


@lru_cache(maxsize=4096)
def _compiled(source: str, flags: str) -> "regex.Pattern[str]":
    import regex

    try:
        return regex.compile(translate(source, flags), regex.V1 | regex.MULTILINE, cache_pattern=False)
    except (DialectError, regex.error) as error:
        reason = getattr(error, "msg", error)
        raise CompileError(f"/{source}/ is not a valid regular expression: {reason}") from None


@dataclass(frozen=True, slots=True)
class Regexp:
    source: str
    flags: str = ""

    @property
    def pattern(self) -> "regex.Pattern[str]":
        return _compiled(self.source, self.flags)

    def search(self, text: str) -> "Match | None":
        return _compiled(self.source, self.flags).search(text)

    def scan(self, text: str) -> Iterator[Match]:
        """Every match. After an empty one the search moves on a character, where Python's would try again."""
        pattern, start = self.pattern, 0
        while start <= len(text) and (found := pattern.search(text, start)):
            yield found
            start = found.end() + (found.end() == found.start())

    def replace(self, text: str, replacement: str | Callable[[Match], str], every: bool = True) -> str:
        parts: list[str] = []
        end = 0
        for found in self.scan(text):
            new = _expand(replacement, found) if isinstance(replacement, str) else replacement(found)
            parts += (text[end : found.start()], new)
            end = found.end()
            if not every:
                break
        return "".join(parts) + text[end:]

    def split(self, text: str, limit: int = 0) -> list[str]:
        """Groups are kept. Empty fields at the end are dropped, unless there is a limit."""
        fields, start, count = [], 0, 1
        for found in self.scan(text):
            if count == limit:
                break
            if found.end() == found.start() and found.start() in (start, len(text)):
                continue
            fields += [text[start : found.start()], *(group for group in found.groups() if group is not None)]
            start, count = found.end(), count + 1
        fields.append(text[start:])
        while fields and not fields[-1] and (limit == 0 or not text):
            fields.pop()
        return fields

    def embeddable(self) -> str:
        """Ruby's `to_s`: the pattern in a group that states its flags."""
        on = "".join(flag for flag in "mix" if flag in self.flags)
        off = "".join(flag for flag in "mix" if flag not in self.flags)
        return f"(?{on}{'-' * bool(off)}{off}:{self._slashed()})"

    def _slashed(self) -> str:
        return re.sub(r"(\\.)|/", lambda found: found[1] or r"\/", self.source)

    def __str__(self) -> str:
        return f"/{self._slashed()}/{self.flags}"


def groups_of(found: Match) -> list[str | None]:
    return [found[0], *found.groups()]


def escape(text: str) -> str:
    """Ruby's `Regexp.escape`."""
    controls = {"\n": "n", "\t": "t", "\r": "r", "\f": "f", "\v": "v"}
    return re.sub(r"[.*?+^$|\\(){}\[\]\- #\n\t\r\f\v]", lambda found: "\\" + controls.get(found[0], found[0]), text)


def _expand(template: str, found: Match) -> str:
    def part(reference: re.Match[str]) -> str:
        code, name = reference.groups()
        if name:
            if name not in found.re.groupindex:
                raise CompileError(f"The pattern has no group named '{name}'")
            return found[name] or ""
        if code.isdigit():
            return (found[int(code)] if int(code) <= found.re.groups else None) or ""
        last = next((group for group in reversed(found.groups()) if group is not None), "")
        around = {"`": found.string[: found.start()], "'": found.string[found.end() :]}
        return {"&": found[0], "\\": "\\", "+": last, **around}[code]

    return _REPLACEMENT.sub(part, template) if "\\" in template else template
