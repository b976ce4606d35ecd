"""The compiler's own kinds of value, on their way to and from Ruby."""

from bunraku_catalog.values import Sensitive, Value
from bunraku_catalog.wire import Json
from bunraku_compiler.datatypes.base import Alias, DataType
from bunraku_compiler.datatypes.objects import Instance, LookupContextBase, ObjectType
from bunraku_compiler.datatypes.references import EntryType, entry_of
from bunraku_compiler.evaluator.closures import Closure
from bunraku_compiler.evaluator.resource import Resource
from bunraku_compiler.evaluator.state import Block, Compilation, Scope
from bunraku_compiler.syntax.definitions import ClassDefinition, ContainerDefinition, DefineDefinition, NodeDefinition
from bunraku_compiler.values.basic import DEFAULT, Iterator, Symbol
from bunraku_compiler.values.regexp import Regexp
from bunraku_compiler.values.times import Timespan, Timestamp
from bunraku_compiler.values.uri import Uri
from bunraku_compiler.values.versions import SemVer, SemVerRange
from bunraku_ruby.values import TAG, Exchange


class Lent:
    """A block that Ruby may call."""

    def __init__(self, block: Block) -> None:
        self.block = block

    def parameters(self) -> list[list[str]]:
        """As Ruby's `Proc#parameters` gives them."""
        if not isinstance(self.block, Closure):
            return [["req", f"argument{number}"] for number in range(self.block.arity)]
        return [
            ["rest" if each.takes_rest else "opt" if each.default else "req", each.name]
            for each in self.block.code.parameters
        ]


class LanguageExchange(Exchange):
    """For the values of the Puppet language."""

    def tagged(self, value: object) -> list[Json]:
        match value:
            case Regexp():
                return ["regexp", value.source, value.flags]
            case Timestamp():
                return ["timestamp", value.nanoseconds]
            case Timespan():
                return ["timespan", value.nanoseconds]
            case SemVer():
                return ["semver", value.major, value.minor, value.patch, value.prerelease, value.build]
            case SemVerRange():
                return ["semver range", self.hold(value), str(value)]
            case Uri():
                return ["uri", str(value)]
            case Iterator():
                return ["value", self.encode(list(value.items()))]
            case EntryType() if value.passed:
                return ["reference", value.reference.type, self.encode(value.reference.title)]
            case DataType():
                return self._tagged_type(value)
            case Instance():
                return ["instance", self.hold(value), *map(self.encode, (str(value), value.type, value.values))]
        if value is DEFAULT or type(value) is Symbol:
            return ["symbol", str(value)]
        return super().tagged(value)

    def _tagged_type(self, kind: DataType) -> list[Json]:
        if isinstance(kind, Alias):
            return ["type", self.hold(kind), self.encode(kind.expanded()), "TypeAlias", kind.name]
        family = "Object" if isinstance(kind, ObjectType) else kind.name
        return ["type", self.hold(kind), self.encode(str(kind)), family, kind.name]

    def untagged(self, parts: list[Json]) -> Value:
        match parts:
            case ["symbol", "undef"]:
                return None
            case ["symbol", name]:
                return DEFAULT if name == "default" else Symbol(name)
            case ["regexp", source, flags]:
                return Regexp(source, flags)
            case ["timestamp", nanoseconds]:
                return Timestamp(nanoseconds)
            case ["timespan", nanoseconds]:
                return Timespan(nanoseconds)
            case ["semver", *fields]:
                return SemVer(*fields)
            case ["uri", text]:
                return Uri.parse(text)
            case ["reference", kind, title]:
                return entry_of(kind, title).as_passed()
        return super().untagged(parts)

    def decode_key(self, data: object) -> Value:
        """As a key, :undef stays what it is."""
        return Symbol("undef") if data == {TAG: ["symbol", "undef"]} else self.decode(data)


class CompileExchange(LanguageExchange):
    """Also for the parts of one compile: its scopes, resources and blocks."""

    def __init__(self, compilation: Compilation) -> None:
        super().__init__()
        self._compilation = compilation
        self._note_secret = compilation.secrets.add_wrapped
        self._binary_strings = compilation.binary_strings
        self.resources: list[Resource] = []  # those that Ruby knows by number
        self._resource_numbers: dict[Resource, int] = {}

    def before_change(self, container: Value, content: Value) -> None:
        if journal := self._compilation.journal:
            journal.change(container, content)
            self._compilation.changed_in_place.append(container)

    def number_of(self, resource: Resource) -> int:
        number = self._resource_numbers.setdefault(resource, len(self.resources))
        if number == len(self.resources):
            self.resources.append(resource)
        return number

    def encode_text(self, text: str) -> Json:
        if text in self._binary_strings:
            return {TAG: self.tagged_bytes("binary string", text)}
        return super().encode_text(text)

    def tagged(self, value: object) -> list[Json]:
        match value:
            case Scope():
                return ["frame", self.hold(value), self.hold(value.compilation.scopes[value.container])]
            case LookupContextBase():
                return ["lookup context", self.hold(value), value.identity]
            case Resource():
                return ["resource", self.number_of(value), value.type, self.encode(value.given_title)]
            case Lent():
                return ["block", self.hold(value.block), value.parameters()]
            case ContainerDefinition():
                return ["definition", self.encode(_facts_about(value))]
            case Sensitive():
                self._note_secret(value.value)
        return super().tagged(value)

    def untagged(self, parts: list[Json]) -> Value:
        if parts[0] == "resource":
            return entry_of(*self.resources[parts[1]].reference).as_passed()
        value = super().untagged(parts)
        if parts[0] == "sensitive":
            self._note_secret(value.value)
        elif parts[0] == "binary string":
            self._binary_strings.add(value)
        return value


def _facts_about(definition: ContainerDefinition) -> dict[str, Value]:
    kinds: dict[type, str] = {DefineDefinition: "definition", NodeDefinition: "node"}
    source, offset = definition.position
    return {
        "type": next((name for kind, name in kinds.items() if isinstance(definition, kind)), "hostclass"),
        "name": definition.name,
        "module": definition.module,
        "file": source.path or None,
        "line": source.line_of(offset) if source.path else None,
        "parent": definition.parent if isinstance(definition, ClassDefinition) else None,
        "parameters": {name: each.default is not None for name, each in definition.parameters.items()},
    }
