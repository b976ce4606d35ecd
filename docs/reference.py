"""What `make reference` runs: prints reference.md, the list of built-in functions and resource types."""

import textwrap
from collections.abc import Iterator

from bunraku_agent.providers import TYPES
from bunraku_catalog.types import CALL_TYPE, CORE_TYPES, TYPE_NAMES

INTRODUCTION = """\
# Functions and resource types

<!-- `make reference` writes this page from the code. -->

These are built into bunraku, and need no Ruby. Puppet's and the modules' own documentation describes their arguments
and attributes. Your modules can add more, in Puppet's language, [Ruby](ruby.md) or [Python](python.md#plugins).

## Resource types

The server compiles all of these, and any type that a module defines, for any agent. bunraku's agent has those marked
here built in, and runs any other from its module's [Ruby](providers.md) or [Python](python.md#resource-types).
[resources.md](resources.md) lists the providers, and the attributes that bunraku's agent refuses.

| Type | In Puppet, it comes from | Built into the agent |
|---|---|---|"""
FUNCTIONS = {
    "puppet": "## Puppet's functions",
    "stdlib": """\
## stdlib's functions

Where your copy of stdlib has one of these under a `stdlib::` name, that name is built in too. Your copy also
[decides](language.md#stdlib) which of them exist, and whether its own Ruby runs instead.""",
    "bunraku": """\
## bunraku's own functions

Puppet does not have these. See [outputs](lifecycle.md#outputs).""",
}


def _function_names() -> dict[str, set[str]]:
    """The built-in functions, by where they come from."""
    from bunraku_compiler.functions.core import core_function, extension_function
    from bunraku_compiler.functions.finder import native_names

    names = set(native_names())
    core = set(filter(core_function, names))
    own = set(filter(extension_function, names))
    return {"puppet": core, "stdlib": names - core - own, "bunraku": own}


def _type_row(name: str) -> str:
    origin = "Puppet itself" if name in CORE_TYPES else "A module"
    if name == CALL_TYPE.name:
        origin = "Nowhere: [`cmd.call`](python.md#python-on-the-node) declares it"
    # A stage only orders other resources, so it needs no provider.
    applied = name in TYPES or name == "stage"
    return f"| `{name}` | {origin} | {'yes' if applied else '**no**'} |"


def _lines() -> Iterator[str]:
    yield INTRODUCTION
    yield from map(_type_row, sorted(TYPE_NAMES))
    for origin, names in _function_names().items():
        yield f"\n{FUNCTIONS[origin]}\n"
        yield textwrap.fill(", ".join(f"`{name}`" for name in sorted(names)), width=120)


if __name__ == "__main__":
    print(*_lines(), sep="\n")
