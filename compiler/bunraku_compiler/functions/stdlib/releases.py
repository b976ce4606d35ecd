"""The files of released stdlib modules that the native functions were tested equal to.

tests/stdlib/digests.py writes the table.
"""

import hashlib
import re
from functools import cache
from pathlib import Path
from typing import TypedDict

import orjson

TABLE = Path(__file__).with_name("digests.json")


class Definition(TypedDict):
    """A function as one or more releases define it."""

    digest: str  # of its own file
    uses: dict[str, str]  # the digest of each other file that it requires or calls, by its path in the module
    releases: list[str]  # the oldest first


@cache
def tested_definitions() -> dict[str, list[Definition]]:
    """By the path of the function's file in the module."""
    return orjson.loads(TABLE.read_bytes())  # type: ignore[no-any-return]


def file_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def name_for(path: str) -> str | None:
    """The function or type alias that a file of stdlib defines, by its path in the module."""
    if found := re.fullmatch(r"lib/puppet/(?:parser/)?functions/(.+)\.rb", path):
        return found[1].replace("/", "::")
    if found := re.fullmatch(r"(?:functions|types)/(.+)\.pp", path):
        return f"stdlib::{found[1].replace('/', '::')}"
    return None


def variant_of(definition: Definition) -> tuple[int, int]:
    """The release that the native function follows: the first to have these files."""
    major, minor, _ = definition["releases"][0].split(".")
    return int(major), int(minor)
