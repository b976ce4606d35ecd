"""Reads the AST query language into a tree that is as flat as it can be, since SQL parsers limit depth."""

from collections.abc import Iterable
from dataclasses import replace

from bunraku_catalog.wire import Json
from bunraku_pdb.errors import QueryError, brief
from bunraku_pdb.query.tree import Call, Compare, Condition, FieldName, InQuery, Junction, Not, Query, Related

LARGEST_COUNT = 2**62
_FORMS = {
    **dict.fromkeys(("=", "<", "<=", ">", ">="), "a field and a value"),
    "~": "a field and a regular expression",
    "~>": "a field and an array of regular expressions",
    "null?": "a field, and true or false",
    "and": "at least one condition",
    "or": "at least one condition",
    "not": "exactly one condition",
    "in": 'fields, and an "array", a "from" or an "extract" of a "select_" query',
    "subquery": "an entity and a condition",
}


def parse_root(data: Json) -> Query:
    match data:
        case ["from", str(entity), *clauses]:
            return _from(entity, clauses)
    raise QueryError('a query at the root is PQL, or has the form ["from", ENTITY, ...]')


def parse_below(entity: str, data: Json) -> Query:
    """A query sent to an entity's own endpoint."""
    match data:
        case None:
            return Query(entity)
        case ["extract", fields, *rest]:
            return _extract(entity, fields, rest)
        case ["from", str(named), *clauses] if named.replace("-", "_") == entity:
            return _from(entity, clauses)
    return Query(entity, parse_condition(data))


def parse_condition(data: Json, negated: bool = False) -> Condition:
    """Negation is pushed down to the single tests, which keeps the meaning even where a test is unknown."""
    match data:
        case ["not", operand]:
            return parse_condition(operand, not negated)
        case ["and" | "or" as operator, _, *_]:
            operands = [parse_condition(operand, negated) for operand in data[1:]]
            return junction("and" if (operator == "and") != negated else "or", operands)
    return Not(_test(data)) if negated else _test(data)


def junction(operator: str, operands: Iterable[Condition]) -> Condition:
    """Clients send an `or` with a clause for each node. Those on one field become one list."""
    kept: list[Condition] = []
    lists: dict[FieldName, list[Json]] = {}
    for operand in operands:
        for each in operand.operands if isinstance(operand, Junction) and operand.operator == operator else (operand,):
            match operator, each:
                case ("or", Compare("in", field, values)) | ("and", Not(Compare("in", field, values))):
                    lists.setdefault(field, []).extend(values)
                case _:
                    kept.append(each)
    merged = [Compare("in", field, values) for field, values in lists.items()]
    kept += merged if operator == "or" else map(Not, merged)
    if len(kept) == 1:
        return kept[0]
    # A parser needs the least stack when the deepest operand comes first.
    kept.sort(key=_depth, reverse=True)
    return Junction(operator, tuple(kept), _depth(kept[0]) + 1)


def parse_direction(direction: Json) -> bool:
    """Whether it descends."""
    if not isinstance(direction, str) or direction.lower() not in ("asc", "desc"):
        raise QueryError(f'an order is "asc" or "desc", not {brief(direction)}')
    return direction.lower() == "desc"


def parse_count(name: str, value: Json) -> int:
    """The value of `limit` or `offset`."""
    least = 1 if name == "limit" else 0
    if type(value) is not int or value < least:
        raise QueryError(f"{name} must be an integer of at least {least}, not {brief(value)}")
    return min(value, LARGEST_COUNT)


def _depth(condition: Condition) -> int:
    return condition.depth if isinstance(condition, Junction) else 0


def _test(data: Json) -> Compare | InQuery | Related:
    match data:
        case ["=", field, None]:
            return Compare("null?", _field(field), True)
        case ["=", field, value]:
            return Compare("in", _field(field), [value])
        case (
            ["<" | "<=" | ">" | ">=" as operator, field, value]
            | ["~" as operator, field, str(value)]
            | ["~>" as operator, field, list(value)]
            | ["null?" as operator, field, bool(value)]
        ):
            return Compare(operator, _field(field), value)
        case ["in", [field] | field, ["array", list(values)]]:
            if len({float if type(value) is int else type(value) for value in values}) > 1:
                raise QueryError('the values of an "array" must all be of one type')
            return Compare("in", _field(field), values)
        case ["in", fields, ["from", str(entity), *clauses]]:
            return _in_query(fields, _from(entity, clauses))
        case ["in", fields, ["extract", extracted, [str(selector), *inner], *rest]] if selector.startswith("select_"):
            return _in_query(fields, _extract(selector.removeprefix("select_"), extracted, inner + rest))
        case ["subquery", str(entity)]:
            return Related(entity, None)
        case ["subquery", str(entity), condition]:
            return Related(entity, parse_condition(condition))
        case [str(operator), *_] if operator in _FORMS:
            raise QueryError(f'"{operator}" takes {_FORMS[operator]}: {brief(data)}')
        case [str(operator), *_]:
            raise QueryError(f"{brief(operator)} is not an operator that can stand here. Those are: {' '.join(_FORMS)}")
    raise QueryError(f"{brief(data)} is not a condition: that is an array which starts with an operator")


def _field(data: Json) -> FieldName:
    match data:
        case str():
            return data
        case ["fact" | "parameter" as kind, str(name)] | ["node" as kind, "active" as name]:
            return kind, name
    raise QueryError(f"{brief(data)} is not a field")


def _in_query(fields: Json, query: Query) -> InQuery:
    one = not isinstance(fields, list) or (len(fields) == 2 and fields[0] in ("fact", "parameter"))
    names = tuple(map(_field, [fields] if one else fields))
    if not names or len(names) != len(query.extract):
        raise QueryError(f'the subquery of an "in" must extract as many fields as it is compared with: {brief(fields)}')
    return InQuery(names, query)


def _from(entity: str, clauses: list[Json]) -> Query:
    entity = entity.replace("-", "_")
    body, paging = [], {}
    for clause in clauses:
        match clause:
            case ["limit" | "offset" | "order_by" as name, _] if name in paging:
                raise QueryError(f"a query can have only one {name}")
            case ["limit" | "offset" | "order_by" as name, value]:
                paging[name] = value
            case _:
                body.append(clause)
    if len(body) > 1:
        raise QueryError(f'"from" takes one condition or "extract", then limit, offset or order_by: {brief(body[1])}')
    query = parse_below(entity, body[0] if body else None)
    counts = {name: parse_count(name, value) for name, value in paging.items() if name != "order_by"}
    order = _order(paging["order_by"]) if "order_by" in paging else ()
    return replace(query, limit=counts.get("limit"), offset=counts.get("offset"), order_by=order)


def _order(data: Json) -> tuple[tuple[str, bool], ...]:
    order = []
    for item in data if isinstance(data, list) and data else [None]:
        match item:
            case str(field) | [str(field)]:
                order.append((field, False))
            case [str(field), direction]:
                order.append((field, parse_direction(direction)))
            case _:
                raise QueryError(f"order_by takes an array of fields, or of [FIELD, DIRECTION]: {brief(data)}")
    return tuple(order)


def _extract(entity: str, fields: Json, rest: list[Json]) -> Query:
    match rest:
        case [*rest, ["group_by", *grouped]]:
            if not grouped:
                raise QueryError("group_by takes at least one field")
        case _:
            grouped = []
    if len(rest) > 1:
        raise QueryError(f'"extract" takes fields, then one condition, then group_by: {brief(rest[1])}')
    listed = fields if isinstance(fields, list) and fields[:1] != ["function"] else [fields]
    where = parse_condition(rest[0]) if rest and rest[0] is not None else None
    return Query(entity, where, tuple(map(_term, listed)), tuple(map(_term, grouped)))


def _term(data: Json) -> str | Call:
    match data:
        case str():
            return data
        case ["function", "count", "*"]:
            return Call("count", ())
        case ["function", str(name), *arguments] if all(isinstance(each, str) for each in arguments):
            return Call(name, tuple(arguments))
    raise QueryError(f'{brief(data)} is neither a field nor ["function", NAME, ...]')
