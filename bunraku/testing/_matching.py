"""Compares a parameter with what a test expects of it."""

import re
from collections.abc import Mapping
from difflib import unified_diff

from bunraku.dsl import Sensitive


def matches(wanted: object, value: object) -> bool:
    """Unlike `==`, it tells 1 from true, and looks inside a Sensitive."""
    if isinstance(wanted, re.Pattern):
        return isinstance(value, str) and wanted.search(value) is not None
    if callable(wanted):
        return value is not None and bool(wanted(value))
    if isinstance(wanted, Sensitive):
        return isinstance(value, Sensitive) and matches(wanted.unwrap(), value.unwrap())
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(wanted) == len(value) and all(map(matches, wanted, value))
    if isinstance(wanted, Mapping):
        if not isinstance(value, dict) or wanted.keys() != value.keys():
            return False
        return all(matches(item, value[key]) for key, item in wanted.items())
    return wanted == value and isinstance(wanted, bool) == isinstance(value, bool)


def difference(wanted: object, value: object, is_secret: bool) -> str | None:
    """In words, or None if they match. A secret is not shown, since the output of tests often ends up in a log."""
    if matches(wanted, value):
        return None
    if value is None:
        return f"is not set, expected {_described(wanted)}."
    if isinstance(value, Sensitive) and not isinstance(wanted, Sensitive):
        return "is Sensitive, so expect a Sensitive(...)"
    if is_secret:
        return "is a secret, and not the one expected"
    if isinstance(wanted, str) and isinstance(value, str) and "\n" in (wanted + value).rstrip("\n"):
        lines = unified_diff(wanted.split("\n"), value.split("\n"), "expected", "in the catalog", lineterm="")
        return "\n    ".join(["differs", *lines])
    return f"is {value!r}, expected {_described(wanted)}"


def _described(wanted: object) -> str:
    if isinstance(wanted, re.Pattern):
        return f"a match of /{wanted.pattern}/"
    if callable(wanted):
        return f"what {getattr(wanted, '__name__', wanted)} accepts"
    return "it to be unset" if wanted is None else repr(wanted)
