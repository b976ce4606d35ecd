"""Translates PQL into the AST query language."""

import json
import math
from collections.abc import Iterable
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from bunraku_catalog.wire import Json
from bunraku_pdb.errors import QueryError, brief
from bunraku_pdb.sql.dialect import Deadline

_GRAMMAR = r"""
query: FIELD [projection] "{" [any] [group_by] paging* "}"
projection: "[" [term ("," term)*] "]"
?term: field | call
call: FIELD "(" [argument ("," argument)*] ")"
?argument: field | string
group_by: _GROUP _BY term ("," term)*
paging: COUNT NUMBER                       -> count
      | _ORDER _BY ordering ("," ordering)* -> order_by
ordering: field [DIRECTION]

?any: all (_OR all)*
?all: test (_AND test)*
?test: "!" test                           -> negation
     | "(" any ")"
     | field OPERATOR value               -> comparison
     | field _IS [NOT] _NULL              -> is_null
     | field _IN array                    -> in_array
     | (field | fields) _IN query         -> in_query
     | FIELD "{" [any] "}"                -> subquery
fields: "[" field ("," field)* "]"
field: FIELD
?value: scalar | array
array: "[" [scalar ("," scalar)*] "]"
?scalar: string | NUMBER -> number | BOOLEAN -> boolean
string: DOUBLE_QUOTED | SINGLE_QUOTED

FIELD: /[A-Za-z_]\w*\??(?:\.(?:match\("(?:[^"\\]|\\.)*"\)|"(?:[^"\\]|\\.)*"|[^\s.,()\[\]{}=!<>~"]+)(?:\[[0-9]+\])*)*/
OPERATOR: /~>|!=|!~|<=|>=|[=~<>]/
DOUBLE_QUOTED: /"[^"\\]*(?:\\.[^"\\]*)*"/s
SINGLE_QUOTED: /'[^'\\]*(?:\\.[^'\\]*)*'/s
NUMBER: /-?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?/
BOOLEAN: /(?:true|false)\b/
DIRECTION: /(?:asc|desc)\b/
COUNT.2: /(?:limit|offset)\b/
_GROUP.2: /group\b/
_ORDER.2: /order\b/
_BY: /by\b/
_AND: /and\b/
_OR: /or\b/
_IN: /in\b/
_IS: /is\b/
NOT: /not\b/
_NULL: /null\b/
%ignore /\s+/
"""


def _given(*parts: Json) -> list[Json]:
    return [part for part in parts if part is not None]


@v_args(inline=True)
class _ToAst(Transformer[Token, Any]):
    def query(self, entity: Token, projection: Json, where: Json, group_by: Json, *paging: Json) -> Json:
        if group_by and paging:
            raise QueryError("group by cannot be combined with order by, limit or offset: send those as parameters")
        if group_by and not projection:
            raise QueryError("group by needs a projection, as in: facts[name, count()] { group by name }")
        body = _given("extract", projection, where, group_by) if projection is not None else where
        return _given("from", str(entity), body, *paging)

    def projection(self, *terms: Json) -> Json:
        return _given(*terms)

    fields = array = projection

    def call(self, name: Token, *arguments: Json) -> Json:
        return _given("function", str(name), *arguments)

    def group_by(self, *terms: Json) -> Json:
        return ["group_by", *terms]

    def count(self, name: Token, number: Token) -> Json:
        return [str(name), self.number(number)]

    def order_by(self, *orderings: Json) -> Json:
        return ["order_by", list(orderings)]

    def ordering(self, field: str, direction: Token | None) -> Json:
        return [field, str(direction)] if direction else field

    def any(self, *operands: Json) -> Json:
        return ["or", *operands]

    def all(self, *operands: Json) -> Json:
        return ["and", *operands]

    def negation(self, operand: Json) -> Json:
        return ["not", operand]

    def comparison(self, field: str, operator: Token, value: Json) -> Json:
        return ["not", [operator[1], field, value]] if operator[0] == "!" else [str(operator), field, value]

    def is_null(self, field: str, negated: Token | None) -> Json:
        return ["null?", field, not negated]

    def in_array(self, field: str, values: Json) -> Json:
        return ["in", field, ["array", values]]

    def in_query(self, fields: Json, query: Json) -> Json:
        return ["in", fields, query]

    def subquery(self, entity: Token, where: Json) -> Json:
        return _given("subquery", str(entity), where)

    def field(self, name: Token) -> str:
        return str(name)

    def boolean(self, word: Token) -> bool:
        return str(word) == "true"

    def number(self, digits: Token) -> int | float:
        if len(digits) > 300 or math.isinf(float(digits)):
            raise QueryError(f"the number {brief(str(digits))} is too large")
        return int(digits) if digits.lstrip("-").isdigit() else float(digits)

    def string(self, quoted: Token) -> Json:
        if quoted[0] == "'":
            return quoted[1:-1].replace("\\'", "'")
        try:
            return json.loads(quoted, strict=False)
        except ValueError:
            raise QueryError(
                f"PQL, line {quoted.line}, column {quoted.column}: this string has an escape that JSON lacks. "
                "Double the backslash, or use single quotes",
                span=_span(quoted),
            ) from None


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="query", parser="lalr", transformer=_ToAst())


def parse_pql(text: str, deadline: Deadline) -> Json:
    parser: Any = _parser().parse_interactive(text)
    try:
        last = None
        for token in parser.iter_parse():
            deadline.remaining()
            last = token
        return parser.feed_eof(last)
    except UnexpectedInput as error:
        if getattr(getattr(error, "token", None), "type", None) == "$END":
            end = len(text.rstrip())
            raise QueryError(
                "PQL: the query ends too soon. The shortest has the form: nodes {}", span=(end, end)
            ) from None
        context = error.get_context(text).rstrip()
        start = error.pos_in_stream or 0
        raise QueryError(
            f"PQL, line {error.line}, column {error.column}: this is not expected here\n{context}",
            span=(start, start + len(getattr(error, "token", "?"))),
        ) from None


def span_of(error: QueryError, text: str) -> tuple[int, int] | None:
    """Where in a PQL query the fault is, if that is known."""
    if error.span or error.about is None or text.lstrip().startswith("["):
        return error.span
    tokens: Iterable[Token] = _parser().parse_interactive(text).iter_parse()
    return next((_span(token) for token in tokens if error.about in (token, token[1:-1])), None)


def _span(token: Token) -> tuple[int, int]:
    return token.start_pos or 0, token.end_pos or 0
