"""Dotted keys, such as `users.0."first.name"`."""

import re
from collections.abc import Sequence
from functools import lru_cache

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.inference import type_name
from bunraku_compiler.errors import CompileError
from bunraku_compiler.values.basic import MISSING

_SEGMENT = r"""\s*"([^"]+)"\s*|\s*'([^']+)'\s*|([^'".]+)"""


@lru_cache(maxsize=4096)
def _split(key: str) -> tuple[str | int, ...]:
    if not re.search(r"""['".]""", key):
        return (int(key),) if re.fullmatch(r"[-+]?[0-9]{1,18}", key) else (key,)
    if not re.fullmatch(rf"(?:{_SEGMENT})(?:\.(?:{_SEGMENT}))*", key):
        raise CompileError(f"Syntax error in the dotted key '{key}'")
    return tuple(a or b or _split(plain.strip())[0] for a, b, plain in re.findall(_SEGMENT, key))


def split_key(key: str) -> list[str | int]:
    return list(_split(key))


def follow(value: object, segments: Sequence[str | int], key: str) -> Value:
    """What lies down the segments, or MISSING."""
    for segment in segments:
        if value is None or value is MISSING:
            return MISSING
        if type(value) is list and type(segment) is int:
            value = value[segment] if 0 <= segment < len(value) else MISSING
        elif type(value) is dict:
            value = value.get(segment, MISSING)
        else:
            raise CompileError(
                f"The key '{key}' needs a Hash to look for '{segment}' in, but finds a {type_name(value)}"
            )
    return value
