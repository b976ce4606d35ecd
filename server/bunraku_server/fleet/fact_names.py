"""Facts' dotted names, such as os.release.major, and conditions on their values."""

import json
import operator
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

from bunraku_catalog.wire import Json
from bunraku_pdb.jsontext import clean, loads, text_of
from bunraku_server.errors import BadRequest

# A number is a place in an array.
FactPath = tuple[str | int, ...]

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_BARE = r'[^\s."=!~<>,]+'
_STEP = rf"{_QUOTED}|{_BARE}"
_NAME = rf"(?:{_STEP})(?:\.(?:{_STEP}))*"
_CONDITION = re.compile(rf"({_NAME})\s*(?:(!=|[<>=]=?|~)\s*(.*))?", re.DOTALL)
_LACKS = "!"
# Node groups and PQL put it before a name, so people do here too.
_PREFIX = "facts."
_ORDERS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_PLACE = re.compile(r"[0-9]{1,9}")


def dotted(path: Iterable[str | int]) -> str:
    """A key is quoted if it could be read as anything else."""
    name = ".".join(str(step) if isinstance(step, int) or _is_bare(step) else text_of(step) for step in path)
    return f"{_PREFIX}{name}" if name.startswith(_PREFIX) else name


def parse_name(name: str) -> FactPath:
    if not re.fullmatch(_NAME, name):
        raise BadRequest(f'{name!r:.100} is not the name of a fact, such as os.family or mountpoints."/var/lib.d"')
    root, *steps = re.findall(_STEP, name.removeprefix(_PREFIX))
    return _unquoted(root), *(int(step) if _PLACE.fullmatch(step) else _unquoted(step) for step in steps)


def parse_names(text: str) -> list[str]:
    """Of names with commas or spaces between them."""
    if re.sub(_NAME, "", text).replace(",", "").strip():
        raise BadRequest(f"{text!r:.100} is not a list of facts, such as os.name, networking.ip")
    return list(dict.fromkeys(re.findall(_NAME, text)))


def as_text(stored: str) -> str:
    """A stored value as people write it: a string has no quotes."""
    if stored[0] != '"':
        return stored
    return stored[1:-1] if "\\" not in stored else str(loads(stored))


def items_of(stored: str) -> list[str]:
    """An array's items, or else the value itself."""
    return [as_text(text_of(item)) for item in loads(stored)] if stored[0] == "[" else [as_text(stored)]


def leaves(value: Json, path: FactPath = ()) -> Iterable[tuple[FactPath, str]]:
    """Each with its text. An empty array or object is a leaf too."""
    if isinstance(value, dict | list) and value:
        for step, item in sorted(value.items()) if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, step))
    else:
        yield path, as_text(text_of(value))


class Condition(NamedTuple):
    """NAME holds if a node has that fact, and !NAME if it has not. NAME=VALUE also takes != ~ < <= > and >=."""

    path: FactPath
    sign: str | None
    wanted: str

    @classmethod
    def parse(cls, text: str) -> Self:
        if text.startswith(_LACKS):
            return cls(parse_name(text[1:].strip()), _LACKS, "")
        if not (found := _CONDITION.fullmatch(text.strip())):
            raise BadRequest(f"{text!r:.100} is not a condition on a fact, such as os.family=Debian")
        name, sign, wanted = found.groups()
        if sign == "=" and wanted.startswith("~"):
            raise BadRequest("=~ is not known here: NAME~TEXT finds a part of a value")
        wanted = _unquoted(wanted) if re.fullmatch(_QUOTED, wanted or "") else wanted or ""
        if sign in _ORDERS and _number(wanted) is None:
            raise BadRequest(f"{sign} compares numbers, and {wanted!r:.100} is none")
        return cls(parse_name(name), "=" if sign == "==" else sign, wanted)

    def __str__(self) -> str:
        if self.sign == _LACKS:
            return f"{_LACKS}{dotted(self.path)}"
        is_plain = (
            self.wanted == self.wanted.strip()
            and self.wanted.isprintable()
            and not self.wanted.startswith(tuple('"=~'))
        )
        return f"{dotted(self.path)}{self.sign or ''}{self.wanted if is_plain else text_of(self.wanted)}"

    def holds(self, stored: str | None) -> bool:
        """`stored` is None for a node that lacks the fact. Of an array, any item may match."""
        if self.sign in (None, _LACKS):
            return (stored is None) == (self.sign == _LACKS)
        matches = stored is not None and any(map(self._matches, items_of(stored)))
        return matches != (self.sign == "!=")

    def _matches(self, value: str) -> bool:
        if self.sign in _ORDERS:
            return (number := _number(value)) is not None and _ORDERS[self.sign](number, float(self.wanted))
        return self.wanted.casefold() in value.casefold() if self.sign == "~" else value == self.wanted


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _is_bare(key: str) -> bool:
    return key.isprintable() and bool(re.fullmatch(_BARE, key)) and not _PLACE.fullmatch(key)


def _unquoted(step: str) -> str:
    try:
        return clean(json.loads(step) if step.startswith('"') else step)
    except ValueError:
        raise BadRequest(f"{step:.100} has an escape that JSON lacks: double the backslash") from None
