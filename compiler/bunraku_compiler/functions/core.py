"""Puppet's own functions and bunraku's, by name."""

from bunraku_compiler.functions import catalog, data, files, flow, iteration, lookups, numbers, outputs, strings  # noqa: F401 (they fill the tables)
from bunraku_compiler.functions.registry import CORE, EXTENSIONS, Native


def core_function(name: str) -> Native | None:
    return CORE.get(name)


def extension_function(name: str) -> Native | None:
    """One that Puppet does not have. Code that brings its own of the same name keeps it."""
    return EXTENSIONS.get(name)


def core_names() -> list[str]:
    return [*CORE, *EXTENSIONS]
