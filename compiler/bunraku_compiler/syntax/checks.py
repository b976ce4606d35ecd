"""Rules of the language that the grammar does not hold."""

import itertools
import re
from collections.abc import Iterable, Sequence

from bunraku_compiler.errors import CompileError, Position
from bunraku_compiler.syntax.definitions import ClassDefinition, DefineDefinition, Definition, NodeDefinition, Parameter
from bunraku_compiler.syntax.expressions import ArrayLiteral, Expression, Literal, Logical, Refused, Variable
from bunraku_compiler.syntax.resources import QUERY_RULE, Collection
from bunraku_compiler.syntax.statements import Block

_DEFINITION_NAME = re.compile(r"[a-z]\w*(?:::[a-z]\w*)*")
_RESERVED_NAMES = frozenset(
    "any array boolean collection enum float hash init integer numeric object optional pattern regexp runtime "
    "scalar semver semverrange sensitive string struct timespan timestamp tuple type typeset unit variant".split()
)


def check_definition_name(name: str, position: Position) -> str:
    if not _DEFINITION_NAME.fullmatch(name):
        raise CompileError(
            f"'{name}' is not a valid name: use lower case, digits and _, with :: between parts", position
        )
    if name in _RESERVED_NAMES:
        raise CompileError(f"'{name}' is the name of a built-in type, and cannot be defined", position)
    return name


def check_value(expression: Expression) -> Expression:
    if isinstance(expression, Collection):
        raise CompileError("A collector gives no value. It can stand alone, or beside an arrow", expression.position)
    return expression


def check_assignable(target: Expression) -> None:
    if isinstance(target, ArrayLiteral):
        for item in target.items:
            check_assignable(item)
    elif not isinstance(target, Variable):
        message = "Only a variable can be assigned to. Arrays, hashes and $0, $1... cannot be changed"
        raise CompileError(message, target.position)
    elif "::" in target.name:
        raise CompileError(
            f"Cannot assign to ${target.name}: only the current scope can be assigned in", target.position
        )


def check_effects(statements: Iterable[Expression]) -> None:
    for statement in statements:
        if statement.is_inert():
            raise CompileError("This has no effect: its value is not used", statement.position)


def check_no_definitions(block: Block, inside_class: bool = False) -> Block:
    allowed = (ClassDefinition, DefineDefinition, NodeDefinition) if inside_class else ()
    for statement in block.statements:
        if isinstance(statement, Definition) and not isinstance(statement, allowed):
            where = "at the top of a file" + ("" if inside_class else " or, for classes and defined types, in a class")
            raise CompileError(f"A definition can stand only {where}", statement.position)
    return block


def check_named_parameters(parameters: Sequence[Parameter], reserved: tuple[str, ...] = ()) -> None:
    for parameter in parameters:
        if parameter.takes_rest:
            raise CompileError(f"*${parameter.name} is possible only in functions and lambdas", parameter.position)
        if parameter.name in reserved:
            raise CompileError(f"${parameter.name} is built in, and cannot be a parameter", parameter.position)


def check_distinct(parameters: tuple[Parameter, ...]) -> tuple[Parameter, ...]:
    """Not for a lambda, which may name all that it has no use for `$_`."""
    seen = set()
    for parameter in parameters:
        if parameter.name in seen:
            raise CompileError(f"The parameter ${parameter.name} is declared twice", parameter.position)
        seen.add(parameter.name)
    return parameters


def check_positional_parameters(parameters: Sequence[Parameter]) -> Refused | None:
    """Gives what is wrong only once the code is called."""
    refused = None
    for earlier, later in itertools.pairwise(parameters):
        if earlier.takes_rest:
            raise CompileError(f"*${earlier.name} takes the remaining arguments, so it must be last", earlier.position)
        if earlier.default and not (later.default or later.takes_rest):
            refused = Refused(later.position, f"${later.name} is required, but follows an optional parameter")
    return refused


def check_query(query: Expression) -> None:
    """A lone variable or literal is refused only when the collector is reached."""
    if isinstance(query, Logical):
        check_query(query.left)
        check_query(query.right)
    elif not isinstance(query, Variable | Literal) and getattr(query, "operator", None) not in ("==", "!="):
        raise CompileError(QUERY_RULE, query.position)
