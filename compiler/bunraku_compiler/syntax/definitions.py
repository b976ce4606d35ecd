"""Nodes that are run later or by name: lambdas, classes, defined types, nodes, functions and type aliases."""

from typing import Literal, NamedTuple

from bunraku_compiler.errors import Position, Source
from bunraku_compiler.syntax.expressions import Expression, node
from bunraku_compiler.syntax.statements import Block
from bunraku_compiler.values.regexp import Regexp


@node
class Parameter:
    position: Position
    name: str
    type: Expression | None
    default: Expression | None
    takes_rest: bool


@node
class Lambda:
    position: Position
    parameters: tuple[Parameter, ...]
    returns: Expression | None
    body: Block


@node
class Definition(Expression):
    """Something that a manifest defines by name."""

    name: str

    pure = False


@node
class ContainerDefinition(Definition):
    """What gives a container its body: a class, a defined type, a node or the main manifest."""

    parameters: dict[str, Parameter]
    body: Block
    module: str = ""
    # The functions and type aliases in its file. They are known from the time that it is loaded.
    beside: tuple[Definition, ...] = ()


def empty_definition(name: str) -> ContainerDefinition:
    nowhere = (Source(), 0)
    return ContainerDefinition(nowhere, name, {}, Block(nowhere, ()))


@node
class ClassDefinition(ContainerDefinition):
    parent: str | None = None


@node
class DefineDefinition(ContainerDefinition):
    pass


@node
class NodeDefinition(ContainerDefinition):
    hosts: tuple[str | Regexp, ...] = ()


@node
class FunctionDefinition(Definition):
    code: Lambda


@node
class AliasDefinition(Definition):
    type: Expression


class Finding(NamedTuple):
    """Something whose fate depends on a setting, which a cached tree must not."""

    kind: Literal["duplicate_key", "append"]
    message: str
    position: Position


@node
class Program:
    """A parsed file."""

    source: Source
    body: Block
    # Nested ones too.
    definitions: tuple[Definition, ...]
    findings: tuple[Finding, ...]
    # A template's, or None if it has no parameter tag.
    parameters: tuple[Parameter, ...] | None = None
