"""How one resource differs between two catalogs."""

import base64
import difflib
import json
import re
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from bunraku_catalog.masking import canonical, fingerprint, is_masked
from bunraku_catalog.wire import Json

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_WIDEST_VALUE = 100


class Difference(NamedTuple):
    """Of one attribute, or one served file. It is told by two values, by a unified diff, or in a summary alone."""

    name: str
    before: str | None = None
    after: str | None = None
    diff: tuple[str, ...] = ()
    summary: str | None = None

    @property
    def essence(self) -> Hashable:
        """Equal for the same edit, even among other lines."""
        return self._replace(diff=tuple(line for line in self.diff if line.startswith(("+", "-"))))


def differences(before: Mapping[str, Json], after: Mapping[str, Json]) -> Iterator[Difference]:
    """Both hold masked parameters."""
    if canonical(before) == canonical(after):
        return
    for name in {**after, **before}:
        old, new = before.get(name), after.get(name)
        if canonical(old) == canonical(new):
            continue
        if not (is_masked(old) or is_masked(new)):
            yield _difference(name, old, new)
        elif fingerprint(old) != fingerprint(new):
            yield hidden_difference(name, old, new)


def hidden_difference(name: str, old: object, new: object) -> Difference:
    return Difference(name, summary=f"{_verb(old, new)} (secret)")


def content_difference(name: str, old: bytes | None, new: bytes | None) -> Difference:
    try:
        texts = [(data or b"").decode() for data in (old, new)]
    except UnicodeDecodeError:
        texts = ["\0"]
    if any("\0" in text for text in texts):
        return Difference(
            name, summary=f"{_verb(old, new)} (binary, {len((old if new is None else new) or b'')} bytes)"
        )
    return Difference(name, diff=_unified(*texts)) if any(texts) else Difference(name, summary=_verb(old, new))


def _verb(old: object, new: object) -> str:
    return "added" if old is None else "removed" if new is None else "changed"


def _difference(name: str, old: Json, new: Json) -> Difference:
    present = [value for value in (old, new) if value is not None]
    if all(type(value) is str for value in present):
        if any(present) and (name == "content" or any("\n" in value for value in present)):
            return Difference(name, diff=_unified(old or "", new or ""))
    elif all(type(value) is dict and value.get("__ptype") == "Binary" for value in present):
        return content_difference(name, *(value and base64.b64decode(value["__pvalue"]) for value in (old, new)))
    before, after = (None if value is None else canonical(value).decode() for value in (old, new))
    if max(len(before or ""), len(after or "")) > _WIDEST_VALUE and all(type(each) is not str for each in present):
        return Difference(name, diff=_unified(_indented(old), _indented(new)))
    return Difference(name, before, after)


def _indented(value: Json) -> str:
    return "" if value is None else json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False) + "\n"


def _unified(old: str, new: str) -> tuple[str, ...]:
    lines = []
    for line in list(difflib.unified_diff(_LINE.findall(old), _LINE.findall(new)))[2:]:
        lines += [line[:-1]] if line.endswith("\n") else [line, "\\ No newline at end of file"]
    return tuple(lines)
