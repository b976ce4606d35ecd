"""A catalog's values on their way to and from a module's type."""

from functools import lru_cache
from typing import TYPE_CHECKING

from bunraku_catalog.values import Opaque, Value
from bunraku_catalog.wire import Json, from_wire, to_wire
from bunraku_ruby.values import Exchange

if TYPE_CHECKING:
    from bunraku_compiler.datatypes.base import DataType


class CatalogExchange(Exchange):
    """Rich values are rare, so the compiler, which knows them, is imported only when one comes."""

    def tagged(self, value: Value) -> list[Json]:
        if not isinstance(value, Opaque):
            return super().tagged(value)
        from bunraku_compiler.evaluator.rich_data import decode
        from bunraku_compiler.ruby.values import LanguageExchange

        # Text and numbers are all that such a value holds, so another exchange's numbering does not matter.
        parts = LanguageExchange().tagged(decode(value.wire))
        return ["value", str(value)] if parts[0] in ("held", "type", "instance", "semver range") else parts

    def untagged(self, parts: list[Json]) -> Value:
        match parts:
            case ["reference", type_name, title]:
                return f"{type_name}[{title}]"
            case ["regexp", source, _]:
                return Opaque({"__ptype": "Regexp", "__pvalue": source})
            case ["timestamp" | "timespan" | "semver", *_]:
                from bunraku_compiler.evaluator.rich_data import encode
                from bunraku_compiler.ruby.values import LanguageExchange

                return from_wire(encode(LanguageExchange().untagged(parts)))
        return super().untagged(parts)


@lru_cache(maxsize=1024)
def _data_type(text: str) -> "DataType":
    from bunraku_compiler.datatypes.names import BUILTIN
    from bunraku_compiler.datatypes.parsing import parse_type

    return parse_type(text, lambda name: BUILTIN.get(name.lower()))


def type_mismatch(type_text: str, value: Value) -> str | None:
    """Why a value is not of a Puppet type, if it is not."""
    from bunraku_compiler.datatypes.inference import mismatch
    from bunraku_compiler.evaluator.rich_data import decode

    expected = _data_type(type_text)
    if type(value) is not str:
        value = decode(to_wire(value, str))
    return None if expected.accepts(value) else mismatch(expected, value)
