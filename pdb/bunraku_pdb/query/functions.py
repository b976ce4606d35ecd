"""The functions that a query can extract."""

from sqlalchemy import func

from bunraku_pdb.errors import QueryError, brief
from bunraku_pdb.query.fields import Kind
from bunraku_pdb.query.scope import Term
from bunraku_pdb.query.tree import Call
from bunraku_pdb.sql.dialect import Dialect, Expression
from bunraku_pdb.sql.to_char import parse_mask

_ARGUMENT_COUNTS = {"count": (0, 1), "avg": (1,), "sum": (1,), "min": (1,), "max": (1,), "to_string": (2,)}


def is_aggregate(item: object) -> bool:
    return isinstance(item, Call) and item.function != "to_string"


def check_call(call: Call) -> None:
    if call.function not in _ARGUMENT_COUNTS:
        raise QueryError(
            f"there is no function {brief(call.function)}. There are: {', '.join(_ARGUMENT_COUNTS)}",
            about=call.function,
        )
    if len(call.arguments) not in (counts := _ARGUMENT_COUNTS[call.function]):
        raise QueryError(
            f"{call.function} takes {' or '.join(map(str, counts))} arguments, not {len(call.arguments)}",
            about=call.function,
        )


def apply_function(dialect: Dialect, call: Call, argument: Term | None) -> Term:
    if argument is None:
        return _plain(Kind.NUMBER, func.count())
    match call.function, argument.kind:
        case "count", kind if kind is not Kind.CHILDREN:
            return _plain(Kind.NUMBER, func.count(argument.value))
        case "min" | "max", Kind.NUMBER | Kind.TIME | Kind.STRING:
            return _plain(argument.kind, getattr(func, call.function)(argument.value))
        case "to_string", Kind.TIME:
            return _plain(Kind.STRING, dialect.format_time(argument.value, call.arguments[1]))
        case _, Kind.NUMBER | Kind.VALUE | Kind.TREE:
            number = dialect.to_json(argument.value) if argument.kind is Kind.NUMBER else argument.value
            if call.function == "to_string":
                parse_mask(call.arguments[1])
                return _plain(Kind.STRING, dialect.format_number(number, call.arguments[1]))
            result = dialect.json_aggregate(call.function, number)
            return Term(Kind.VALUE, result, dialect.json_source(result))
    raise QueryError(
        f"{call.function} cannot take {brief(call.arguments[0])}, which is {argument.kind.value}", about=call.function
    )


def _plain(kind: Kind, value: Expression) -> Term:
    return Term(kind, value, value)
