"""What becomes of arguments on their way to a function of Puppet's older API."""

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.references import as_passed
from bunraku_compiler.values.text import to_text

_TEXT_TO_LEGACY = frozenset(["Regexp", "SemVer", "SemVerRange", "Binary", "Timespan", "Timestamp"])


def legacy_arguments(arguments: list[Value]) -> list[Value]:
    """Puppet's older function API gets undef as an empty string, except inside arrays and hashes."""
    return ["" if argument is None else _for_legacy(argument) for argument in arguments]


def _for_legacy(value: Value) -> Value:
    """Values that Puppet 3 did not have become text. Arrays and hashes are copied."""
    kind = type(value)
    if kind is str:
        return value
    if kind is list:
        return list(map(_for_legacy, value))
    if kind is dict:
        return {key: _for_legacy(item) for key, item in value.items()}
    return to_text(value) if kind.__name__ in _TEXT_TO_LEGACY else as_passed(value)
