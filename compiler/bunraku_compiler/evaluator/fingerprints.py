"""Values as bytes: to keep for a later compile, or to tell whether two are the same."""

import hashlib
import io
import pickle
from types import FunctionType
from typing import Any, NamedTuple

from bunraku_catalog.schemas import TypeSchema
from bunraku_catalog.values import Binary, Deferred, HashKey, Opaque, Sensitive, Symbol
from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.datatypes.references import ClassType, ResourceType
from bunraku_compiler.errors import Source
from bunraku_compiler.evaluator.collectors import Collector, Query
from bunraku_compiler.evaluator.resource import Attribute
from bunraku_compiler.evaluator.state import Call, Scope
from bunraku_compiler.syntax.definitions import ContainerDefinition
from bunraku_compiler.values.basic import Marker
from bunraku_compiler.values.regexp import Regexp
from bunraku_compiler.values.times import Timespan, Timestamp
from bunraku_compiler.values.uri import Uri
from bunraku_compiler.values.versions import SemVer, SemVerRange


class Unkeepable(Exception):
    """A value means nothing outside its compile, such as an iterator or an object of Ruby's."""


class _KeptCollector(NamedTuple):
    """What stands for a collector in a body that runs again."""

    offset: int


_PLAIN = (Binary, ClassType, Deferred, Opaque, Query, ResourceType, Sensitive, Symbol, _KeptCollector)
_TOLD_BY_TEXT = (DataType, Regexp, SemVer, SemVerRange, Timespan, Timestamp, Uri)


class _Keeper(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        if isinstance(value, type) or type(value) in _PLAIN:
            return NotImplemented
        if isinstance(value, HashKey | Marker):
            return type(value), (value.value,)
        if type(value) is Collector:
            return _KeptCollector, (value.position[1],)
        raise Unkeepable


class _Describer(_Keeper):
    """What it writes is never read back, so it takes more kinds of value."""

    def reducer_override(self, value: object) -> Any:
        parts: object
        match value:
            case _KeptCollector():
                return _KeptCollector, tuple(value)
            case Attribute():
                parts = value.name, value.value, value.append, value.position
            case Source():
                parts = value.path
            case Call():
                parts = value.position
            case Scope():
                parts = None  # Any scope of a body declares for that body.
            case FunctionType():
                parts = value.__qualname__
            case TypeSchema() | ContainerDefinition():
                parts = value.name
            case _ if type(value) not in _PLAIN and isinstance(value, _TOLD_BY_TEXT):
                parts = str(value)
            case _:
                return super().reducer_override(value)
        return tuple, ((type(value).__name__, parts),)


def kept(value: object) -> bytes:
    return _pickled(_Keeper, value, shares=True)


def fingerprint(value: object) -> bytes:
    """Typed and ordered, and it sees into a Sensitive."""
    return hashlib.blake2b(_pickled(_Describer, value, shares=False), digest_size=16).digest()


def _pickled(kind: type[pickle.Pickler], value: object, *, shares: bool) -> bytes:
    output = io.BytesIO()
    pickler = kind(output, pickle.HIGHEST_PROTOCOL)
    pickler.fast = not shares
    try:
        pickler.dump(value)
    except (RecursionError, ValueError):  # Ruby can make an array that holds itself.
        raise Unkeepable from None
    return output.getvalue()
