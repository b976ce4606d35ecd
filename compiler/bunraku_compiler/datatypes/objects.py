"""Object types and their instances, and the types of callables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bunraku_catalog.values import Deferred, Value, identity
from bunraku_compiler.datatypes.base import ANY, DataType, OptionalType, Plain, Seen, unaliased
from bunraku_compiler.datatypes.collections import HashType
from bunraku_compiler.datatypes.scalars import STRING
from bunraku_compiler.errors import CompileError
from bunraku_compiler.values.basic import MISSING, Symbol
from bunraku_compiler.values.comparison import ruby_equal
from bunraku_compiler.values.text import brief, literal
from bunraku_ruby.values import RubyObject


class Member(NamedTuple):
    """One attribute of an object type."""

    type: DataType
    default: Value = MISSING
    constant: bool = False


class ObjectType(DataType):
    def __init__(
        self,
        name: str = "Object",
        members: Mapping[str, Member] | None = None,
        parent: "ObjectType | None" = None,
        equality: Sequence[str] | None = None,
    ) -> None:
        self.name = name
        self.parent = parent
        self.members: dict[str, Member] = {**(parent.members if parent else {}), **(members or {})}
        self.equality = tuple(self.members if equality is None else equality)

    def accepts(self, value: object) -> bool:
        if type(value) is Deferred:
            return self is OBJECT
        return isinstance(value, Instance) and self.covers(value.type, frozenset())

    def covers(self, other: DataType, seen: Seen) -> bool:
        if self is OBJECT:
            return isinstance(other, ObjectType) or other is DEFERRED
        return isinstance(other, ObjectType) and (
            other is self or bool(other.parent and self.covers(other.parent, seen))
        )

    def instantiate(self, arguments: Sequence[Value]) -> "Instance":
        """From one hash by name, or by position with the required members first."""
        settable = [name for name, member in self.members.items() if not member.constant]
        settable.sort(key=lambda name: self.members[name].default is not MISSING)
        if len(arguments) == 1 and type(arguments[0]) is dict and arguments[0].keys() <= set(settable):
            given = arguments[0]
        elif len(arguments) <= len(settable):
            given = dict(zip(settable, arguments, strict=False))
        else:
            raise CompileError(f"{self.name} takes at most {len(settable)} arguments, got {len(arguments)}")
        values = {name: given.get(name, member.default) for name, member in self.members.items()}
        for name, value in values.items():
            if value is MISSING:
                raise CompileError(f"{self.name} expects a value for '{name}'")
            if not self.members[name].type.accepts(value):
                raise CompileError(f"{self.name}: '{name}' expects {self.members[name].type}, got {brief(value)}")
        return Instance(self, values)


@dataclass(frozen=True, slots=True, eq=False)
class Instance:
    """A value of an object type."""

    type: ObjectType
    values: dict[str, Value]

    def stated(self) -> dict[str, Value]:
        """The members that do not have their default."""
        return {name: v for name, v in self.values.items() if not ruby_equal(v, self.type.members[name].default)}

    def _identity(self) -> object:
        return self.type.name, identity([self.values.get(name) for name in self.type.equality])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Instance) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __str__(self) -> str:
        return f"{self.type.name}({literal(self.stated())})"


class LookupContextBase:
    """What a Hiera backend is given. It is the one value whose methods are not functions."""

    identity: int  # the same for every call of one backend in one compile

    def call_method(self, name: str, arguments: list[Value], block: Callable[..., Value] | None) -> Value:
        raise NotImplementedError


def object_type(definition: object, name: str = "Object") -> ObjectType:
    if type(definition) is not dict:
        raise CompileError("Object takes one hash")
    if unknown := definition.keys() - {"name", "parent", "attributes", "constants", "equality"}:
        raise CompileError(f"Object types do not support {brief(sorted(map(str, unknown)))}")
    parent = definition.get("parent")
    parent = unaliased(parent) if isinstance(parent, DataType) else parent
    attributes, constants = definition.get("attributes", {}), definition.get("constants", {})
    if not (isinstance(parent, ObjectType | None) and _BY_NAME.accepts(attributes) and _BY_NAME.accepts(constants)):
        raise CompileError("An Object's parent must be an Object type, and its attributes and constants hashes")
    members = {key: _member(key, spec) for key, spec in attributes.items()}
    members |= {key: Member(ANY, value, constant=True) for key, value in constants.items()}
    equality = definition.get("equality")
    equality = None if equality is None else list(map(str, equality if type(equality) is list else [equality]))
    return ObjectType(str(definition.get("name", name)), members, parent, equality)


def _member(name: str, spec: Value) -> Member:
    spec = spec if type(spec) is dict else {"type": spec}
    if not isinstance(spec.get("type"), DataType) or spec.get("kind") not in (None, "constant"):
        raise CompileError(f"The attribute '{name}' needs a type, and no kind but constant")
    default = spec.get("value", None if isinstance(spec["type"], OptionalType) else MISSING)
    return Member(spec["type"], default, spec.get("kind") == "constant")


def ruby_class_of(value: object) -> str | None:
    """For a value that only Ruby code can make."""
    if type(value) is Symbol:
        return "Symbol"
    return value.class_name if type(value) is RubyObject else None


class Described(DataType):
    """A type, such as Callable, that can be written and compared. Of these only Runtime has values."""

    def __init__(self, name: str, parameters: Sequence[Value] = ()) -> None:
        self.name = name
        self.parameters = list(parameters)

    def accepts(self, value: object) -> bool:
        ruby_class = ruby_class_of(value) if self.name == "Runtime" else None
        return ruby_class is not None and self.parameters == ["ruby", ruby_class][: len(self.parameters)]

    def covers(self, other: DataType, seen: Seen) -> bool:
        return self == other or (other.name == self.name and not self.parameters)

    def arguments(self) -> list[str]:
        texts = list(map(literal, self.parameters))
        return [str(self.parameters[0]), *texts[1:]] if texts and self.name == "Runtime" else texts


_BY_NAME = HashType(STRING)
_OPTIONAL_TEXT = Member(OptionalType(STRING), None)
OBJECT = ObjectType()
DEFERRED = Plain("Deferred", lambda value: type(value) is Deferred)
LOOKUP_CONTEXT = Plain("Puppet::LookupContext", lambda value: isinstance(value, LookupContextBase))
ANNOTATION = ObjectType("Annotation")
ERROR = ObjectType(
    "Error",
    {
        "msg": Member(STRING),
        "kind": _OPTIONAL_TEXT,
        "details": Member(OptionalType(_BY_NAME), None),
        "issue_code": _OPTIONAL_TEXT,
    },
)
