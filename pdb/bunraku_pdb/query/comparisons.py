"""One test of one field as SQL. Where a test is unknown (NULL) rather than false, `not` drops the row too."""

import math
import operator
import re
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import BigInteger, and_, exists, false, func, literal, or_, select, true

from bunraku_catalog.wire import Json
from bunraku_pdb.errors import QueryError, brief
from bunraku_pdb.jsontext import text_of
from bunraku_pdb.query.ast import LARGEST_COUNT
from bunraku_pdb.query.entities import FACT_ROWS, IS_LEAF
from bunraku_pdb.query.fields import JSON_KINDS, Kind
from bunraku_pdb.query.scope import Matching, Scope, Term, split_dotted, split_fact
from bunraku_pdb.query.tree import Compare
from bunraku_pdb.sql.dialect import Dialect, Expression
from bunraku_pdb.sql.regexes import anchored, compile_regex
from bunraku_pdb.tables import fact_paths, fact_values, nodes
from bunraku_pdb.times import parse_time

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TYPES: dict[Kind, tuple[type, ...]] = {
    Kind.STRING: (str,),
    Kind.STRINGS: (str,),
    Kind.TIME: (str,),
    Kind.NUMBER: (int, float),
    Kind.BOOLEAN: (bool,),
    Kind.PATH: (list,),
}
_INACTIVE = select(nodes.c.id).where(nodes.c.deactivated.is_not(None) | nodes.c.expired.is_not(None)).correlate(None)
_LATEST = select(nodes.c.latest_report_id).where(nodes.c.latest_report_id.is_not(None)).correlate(None)
_LONGEST_PATH = 256
_DIGITS = re.compile(r"(?<!\Afacts)\.([0-9]{1,9})(?=[.\[]|\Z)")
NODE_STATES = ("node_state", ("node", "active"))


def is_active(node_id: Expression) -> Expression:
    return node_id.not_in(_INACTIVE)


def comparison(scope: Scope, test: Compare) -> Expression:
    scope.tested.add(test.field)
    entity, dialect = scope.entity, scope.dialect
    match test.field:
        case "node_state":
            node_id = scope.node_id(test.field)
            return _choice(test, {"active": is_active(node_id), "inactive": node_id.in_(_INACTIVE), "any": true()})
        case ("node", "active"):
            node_id = scope.node_id(test.field)
            return _choice(test, {True: is_active(node_id), False: node_id.in_(_INACTIVE)})
        case "latest_report?" if entity.report_id is not None:
            return _choice(test, {True: entity.report_id.in_(_LATEST), False: entity.report_id.not_in(_LATEST)})
        case "type" if entity.name == "reports" and test.operator == "in" and "any" in test.value:
            return true()
        case ("fact", name):
            return _fact(scope, test, name)
        case ("parameter", _):
            return _known(_apply(dialect, scope.term(test.field), test))
        case "old_value" | "new_value" if test.operator == "~":
            return _known(_apply(dialect, scope.term(test.field), test))
        case "path" if entity.name == "fact_paths" and test.operator == "~>":
            # Here a pattern must fit the whole of its step, while in fact_contents it is searched for.
            test = replace(test, value=[anchored(step) if isinstance(step, str) else step for step in test.value])
        case str(name) if entity.name == "inventory" and name.startswith(("facts.", "trusted.")) and ".match(" in name:
            root, steps = split_dotted(name)
            if any(isinstance(step, Matching) for step in steps):
                steps = [Matching(anchored(step.pattern)) if isinstance(step, Matching) else step for step in steps]
                whole = steps if root == "facts" else [root, *steps]
                return _some_fact(scope, test, Kind.TREE, IS_LEAF, _path_like(dialect, whole))
        case str(name) if test.operator == "in" and '"' not in name and _DIGITS.search(name):
            # For `=` alone, a step of digits is an index as well as a key.
            return or_(*(_apply(dialect, scope.term(each), test) for each in (name, _DIGITS.sub(r"[\1]", name))))
    return _apply(dialect, scope.term(test.field), test)


def _choice(test: Compare, choices: dict[Json, Expression]) -> Expression:
    kind = type(next(iter(choices)))
    if test.operator != "in" or any(type(value) is not kind or value not in choices for value in test.value):
        raise QueryError(
            f"{brief(test.field)} can only be equal to one of: {', '.join(map(text_of, choices))}", about=test.field
        )
    return or_(false(), *(choices[value] for value in dict.fromkeys(test.value)))


def _fact(scope: Scope, test: Compare, name: str) -> Expression:
    root, steps = split_fact(name)
    return _some_fact(scope, test, Kind.VALUE, fact_paths.c.name == root, fact_paths.c.depth == 0, steps=steps)


def _some_fact(
    scope: Scope, test: Compare, kind: Kind, *where: Expression, steps: Sequence[str | int] = ()
) -> Expression:
    value = replace(scope.inside(fact_values.c.value, list(steps)), kind=kind)
    holders = select(fact_values.c.node_id).select_from(FACT_ROWS).where(*where, _apply(scope.dialect, value, test))
    return scope.node_id(test.field).in_(holders.correlate(None))


def _known(test: Expression) -> Expression:
    return func.coalesce(test, false())


def _apply(dialect: Dialect, term: Term, test: Compare) -> Expression:
    kind, value = term.kind, test.value
    match test.operator:
        case _ if kind is Kind.CHILDREN:
            raise QueryError(f"{brief(test.field)} is only returned: a condition cannot test it", about=test.field)
        case "in":
            return _one_of(dialect, term, test)
        case "null?" if kind in (Kind.TREE, Kind.VALUE):
            # A dotted field that is missing is neither null nor not null.
            null = dialect.json_is(term.value, "null")
            return null if value else ~null
        case "null?":
            return term.source.is_(None) if value else term.source.is_not(None)
        case "~" if kind is Kind.STRING:
            return _known(_matches(dialect, term.value, value))
        case "~" if kind in (Kind.TREE, Kind.VALUE):
            return _matches(dialect, dialect.json_text(term.value), value)
        case "~" if kind is Kind.STRINGS:
            if test.field == "tag":
                value = re.sub(r"(\\.)|[A-Z]", lambda found: found[1] or found[0].lower(), value)
            members = dialect.elements(term.source)
            return exists().select_from(members).where(_matches(dialect, members.c.value, value))
        case "~>" if kind is Kind.PATH and all(type(step) in (str, int) for step in value):
            return _path_like(dialect, [Matching(step) if isinstance(step, str) else step for step in value])
        case "<" | "<=" | ">" | ">=" if kind in (Kind.NUMBER, Kind.TIME):
            return _in_order(term, test)
        case "<" | "<=" | ">" | ">=" if kind is Kind.TREE or (kind is Kind.VALUE and type(value) in (int, float)):
            compared = dialect.json_compare(term.value, _ORDERS[test.operator], value)
            return dialect.json_is(term.value, "number") & compared if kind is Kind.VALUE else compared
    raise QueryError(
        f'"{test.operator}" cannot compare {brief(test.field)}, which is {kind.value}, with {brief(value)}'
    )


def _matches(dialect: Dialect, text: Expression, pattern: str) -> Expression:
    compile_regex(pattern)
    return dialect.matches(text, pattern)


def _checked(term: Term, test: Compare, value: Json) -> Json:
    """A query's value as the field's column holds it."""
    if type(value) not in _TYPES[term.kind]:
        raise QueryError(
            f"{brief(test.field)} is {term.kind.value}, and cannot be compared with {brief(value)}", about=test.field
        )
    if term.kind is Kind.NUMBER:
        return max(-LARGEST_COUNT, min(value, LARGEST_COUNT))
    if term.kind is Kind.TIME:
        try:
            return parse_time(value)
        except ValueError as error:
            raise QueryError(
                f"{brief(test.field)} cannot be compared with {brief(value)}: {error}", about=test.field
            ) from None
    return value.lower() if test.field == "tag" else value


def _in_order(term: Term, test: Compare) -> Expression:
    whole = math.ceil if test.operator in ("<", ">=") else math.floor
    bound = literal(whole(_checked(term, test, test.value)), BigInteger)
    compared: Expression = _ORDERS[test.operator](term.value, bound)
    return compared


def _one_of(dialect: Dialect, term: Term, test: Compare) -> Expression:
    if term.kind in (Kind.TREE, Kind.VALUE):
        # An array or an object need only be contained in a dotted field.
        dotted = term.kind is Kind.TREE and isinstance(test.field, str)
        parts = [value for value in test.value if dotted and isinstance(value, list | dict)]
        exact = [value for value in test.value if not (dotted and isinstance(value, list | dict))]
        tests = [dialect.json_contains(term.value, parts)] if parts else []
        equal = or_(false(), *tests, *([dialect.json_in(term.value, exact)] if exact else []))
        return _known(equal) if term.kind is Kind.TREE else equal
    values = [_checked(term, test, value) for value in test.value]
    match term.kind:
        case Kind.BOOLEAN:
            return or_(false(), *(term.value == (true() if value else false()) for value in set(values)))
        case Kind.STRINGS:
            members = dialect.elements(term.source)
            return exists().select_from(members).where(_among(dialect, members.c.value, values))
        case Kind.PATH:
            names = sorted({path[0] for path in values if path and isinstance(path[0], str)})
            return _among(dialect, fact_paths.c.name, names) & _among(dialect, term.source, list(map(text_of, values)))
        case Kind.NUMBER:
            # No column holds a fraction, or anything as large as this.
            values = [int(value) if value == int(value) else LARGEST_COUNT for value in values]
    return _among(dialect, term.value, values)


def _among(dialect: Dialect, column: Expression, values: Sequence[str | int]) -> Expression:
    if len(values) == 1:
        return column == (literal(values[0]) if isinstance(values[0], str) else literal(values[0], BigInteger))
    return dialect.listed(column, literal(text_of(values)))


def _path_like(dialect: Dialect, steps: Sequence[str | int | Matching]) -> Expression:
    if not 0 < len(steps) <= _LONGEST_PATH:
        raise QueryError(f"a path has from 1 to {_LONGEST_PATH} steps")
    tests: list[Expression] = [fact_paths.c.depth == len(steps) - 1]
    for place, step in enumerate(steps):
        found = dialect.json_at(fact_paths.c.path, [place]) if place else dialect.to_json(fact_paths.c.name)
        if not isinstance(step, Matching):
            tests.append(dialect.json_in(found, [step]))
            continue
        tests.append(_matches(dialect, dialect.json_text(found) if place else fact_paths.c.name, step.pattern))
        if step.pattern.removeprefix("^(?:").removesuffix(")$").isdigit():
            tests.append(dialect.json_is(found, "string"))
    return and_(*tests)


def comparable(dialect: Dialect, term: Term, other: Term) -> Expression:
    """`term` in a form that equals `other`'s when their values are equal."""
    kinds = {term.kind, other.kind}
    if Kind.CHILDREN not in kinds and len(kinds) == 1 and term.kind not in JSON_KINDS:
        return term.value
    if kinds <= JSON_KINDS | {Kind.STRING, Kind.NUMBER} and kinds & JSON_KINDS:
        return dialect.json_identity(term.value if term.kind in JSON_KINDS else dialect.to_json(term.value))
    raise QueryError(f'an "in" cannot compare {" with ".join(sorted(each.kind.value for each in (term, other)))}')
