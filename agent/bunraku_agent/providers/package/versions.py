"""The order of Debian's, RPM's and RubyGems' versions, and ranges such as `>=1.2 <2`."""

import operator
import re
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

Compare = Callable[[str, str], int]

_OPERATORS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le, "=": operator.eq}
_BOUND = r"([<>]=?|=)\s*([^\s<>=]+)"


def is_range(wanted: str) -> bool:
    return re.fullmatch(rf"(\s*{_BOUND})+", wanted) is not None


def in_range(version: str, wanted: str, compare: Compare) -> bool:
    return all(_OPERATORS[sign](compare(version, bound), 0) for sign, bound in re.findall(_BOUND, wanted))


def _order(left: Any, right: Any) -> int:
    return int(left > right) - int(left < right)


def _split(version: str) -> tuple[int, str, str]:
    epoch, colon, rest = version.partition(":")
    if not (colon and epoch.isdecimal()):
        epoch, rest = "0", version
    upstream, hyphen, revision = rest.rpartition("-")
    return (int(epoch), upstream, revision) if hyphen else (int(epoch), rest, "")


def compare_debian(left: str, right: str) -> int:
    """By deb-version(7)."""
    ours, theirs = _split(left), _split(right)
    return _order(ours[0], theirs[0]) or _debian_part(ours[1], theirs[1]) or _debian_part(ours[2], theirs[2])


def _debian_part(left: str, right: str) -> int:
    def key(run: tuple[str, str]) -> tuple[list[int], int]:
        # A tilde sorts before the end, the end before letters, and letters before all else.
        weights = [-1 if each == "~" else ord(each) if each.isalpha() else ord(each) + 256 for each in run[0]]
        return [*weights, 0], int(run[1] or 0)

    runs = zip_longest(*(re.findall(r"([^0-9]*)([0-9]*)", side) for side in (left, right)), fillvalue=("", ""))
    return next(filter(None, (_order(key(one), key(other)) for one, other in runs)), 0)


def compare_rpm(left: str, right: str) -> int:
    """As rpm compares a package with a requirement: a release counts only if both sides give one."""
    ours, theirs = _split(left), _split(right)
    release = _order(_rpm_key(ours[2]), _rpm_key(theirs[2])) if ours[2] and theirs[2] else 0
    return _order(ours[0], theirs[0]) or _order(_rpm_key(ours[1]), _rpm_key(theirs[1])) or release


def _rpm_key(text: str) -> list[tuple[int, int, str]]:
    """From least to greatest: a tilde, the end, a caret, letters, a number."""
    marks = {"~": (0, 0, ""), "^": (2, 0, "")}
    tokens = re.findall(r"[0-9]+|[A-Za-z]+|[~^]", text)
    return [
        *(marks.get(each) or ((4, int(each), "") if each.isdigit() else (3, 0, each)) for each in tokens),
        (1, 0, ""),
    ]


def compare_gem(left: str, right: str) -> int:
    """As RubyGems orders versions: letters make a prerelease, and zeros at the end count for nothing."""
    pairs = zip_longest(_gem_key(left), _gem_key(right), fillvalue=(1, 0, ""))
    return next(filter(None, (_order(one, other) for one, other in pairs)), 0)


def _gem_key(text: str) -> list[tuple[int, int, str]]:
    # Zeros before the first letter count for nothing either, so 1.0.a is 1.a.
    text = re.sub(r"\A([0-9.]*?)(?:\.0+)*\.?(?=[A-Za-z])", r"\1.", text.replace("-", ".pre."))
    return [(1, int(each), "") if each.isdigit() else (0, 0, each) for each in re.findall(r"[0-9]+|[A-Za-z]+", text)]
