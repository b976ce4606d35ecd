"""The first difference between two JSON values, in words."""

from itertools import zip_longest
from typing import Any


def first_difference(expected: Any, actual: Any, path: str = "") -> str | None:
    """None if they are equal. Types count, so 1 is neither 1.0 nor true."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key in sorted(expected.keys() ^ actual.keys()):
            return f"{path}/{key} is {'missing' if key in expected else 'unexpected'}"
        pairs = [(key, expected[key], actual[key]) for key in expected]
    elif isinstance(expected, list) and isinstance(actual, list):
        if len(expected) != len(actual):
            return f"{path}: expected {len(expected)} items, got {len(actual)}{_odd_item(expected, actual):.200}"
        pairs = list(zip(range(len(expected)), expected, actual, strict=True))
    elif type(expected) is type(actual) and expected == actual:
        return None
    else:
        wanted, got = repr(expected), repr(actual)
        alike = next((index for index, pair in enumerate(zip_longest(wanted, got)) if pair[0] != pair[1]), 0)
        start = max(alike - 40, 0)
        return f"{path}: expected {wanted[start:]:.140}, got {got[start:]:.140}"
    for key, one, other in pairs:
        if found := first_difference(one, other, f"{path}/{key}"):
            return found
    return None


def _odd_item(expected: list[Any], actual: list[Any]) -> str:
    for item in expected:
        if item not in actual:
            return f"; lacks {item}"
    for item in actual:
        if item not in expected:
            return f"; has {item}"
    return ""
