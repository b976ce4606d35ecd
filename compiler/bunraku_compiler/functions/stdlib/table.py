"""The native versions of stdlib's functions, by name."""

from bunraku_compiler.functions.stdlib import (  # noqa: F401 (they fill DECLARED)
    arrays,
    catalog,
    formats,
    hashes,
    numbers,
    parsers,
    secrets,
    strings,
    validation,
)
from bunraku_compiler.functions.stdlib.native import (
    BUILT_IN,
    DECLARED,
    Original,
    Release,
    StdlibFunction,
    declarations_of,
)


def stdlib_names() -> list[str]:
    return list(DECLARED)


def has_native(name: str, release: Release = BUILT_IN) -> bool:
    return bool(declarations_of(name, release))


def native_function(name: str, original: Original | None) -> StdlibFunction:
    return StdlibFunction(name, original)
