"""PostgreSQL. JSON expressions are jsonb."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Column,
    Connection,
    Double,
    Integer,
    Numeric,
    Select,
    Table,
    TableValuedAlias,
    Text,
    any_,
    bindparam,
    case,
    cast,
    func,
    literal,
    literal_column,
    select,
    true,
)
from sqlalchemy.exc import DBAPIError
from sqlalchemy.types import TypeEngine, UserDefinedType

from bunraku_catalog.wire import Json
from bunraku_pdb.errors import QueryError, QueryTimeout
from bunraku_pdb.jsontext import text_of
from bunraku_pdb.sql.dialect import Comparison, Deadline, Dialect, Expression

_WRITERS = int.from_bytes(b"puppetdb")
_LOCKS = {
    True: select(func.pg_advisory_xact_lock(_WRITERS)),
    False: select(
        func.pg_advisory_xact_lock_shared(_WRITERS),
        # A command finds every row by a key. A plan that was made while a table was small would read all of it.
        func.set_config("enable_seqscan", "off", True),
        func.set_config("jit", "off", True),
    ),
}
_CONFIGURE = select(
    func.set_config("statement_timeout", bindparam("limit"), True),
    func.set_config("TimeZone", "UTC", True),
    # Compiling a long query to machine code cannot be interrupted.
    func.set_config("jit", "off", True),
    # Every row of a cursor is fetched.
    func.set_config("cursor_tuple_fraction", "1", True),
)
_SLACK_SECONDS = 0.25
_CANCELLED = "57014"
# Bad data, such as a string to be summed, and a statement past one of the server's limits.
_REFUSALS = ("22", "54")


class _Named(UserDefinedType[Any]):
    """A type that only casts name. Its values stay text on the way in."""

    cache_ok = True

    def __init__(self, name: str) -> None:
        self.name = name

    def get_col_spec(self, **_: Any) -> str:
        return self.name


_JSONB = _Named("jsonb")


def _jsonb(text: Expression) -> Expression:
    return cast(text, _JSONB)


def _any_of(values: Sequence[Json]) -> Expression:
    return any_(cast(literal([text_of(value) for value in values], ARRAY(Text)), _Named("jsonb[]")))


def _plain(kind: TypeEngine[Any]) -> TypeEngine[Any]:
    return Text() if isinstance(kind, Text) else kind


class PostgreSQL(Dialect):
    has_one_writer = False
    explain = "EXPLAIN (ANALYZE, FORMAT JSON)"

    def insert(self, table: Table) -> Any:
        from sqlalchemy.dialects.postgresql import insert

        return insert(table)

    def lock(self, connection: Connection, *, alone: bool) -> None:
        connection.execute(_LOCKS[alone])

    @contextmanager
    def reading(self, connection: Connection, deadline: Deadline) -> Iterator[Callable[[], object]]:
        connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
        allowed = math.inf

        def tighten() -> None:
            # The server's timeout starts afresh for each statement.
            nonlocal allowed
            if (left := deadline.remaining()) < allowed - _SLACK_SECONDS:
                allowed = left
                connection.execute(_CONFIGURE, {"limit": str(min(int(left * 1000) + 1, 2**31 - 1))})

        try:
            yield tighten
        except DBAPIError as error:
            state, cause = getattr(error.orig, "sqlstate", None) or "", str(error.orig).partition("\n")[0]
            if state == _CANCELLED:
                raise QueryTimeout(deadline.seconds) from None
            if state.startswith(_REFUSALS) or "number of parameters" in cause:
                raise QueryError(f"the query cannot be answered: {cause}") from None
            raise

    def rows(self, array: Expression, like: Sequence[Expression]) -> Select[Any]:
        row = func.jsonb_array_elements(_jsonb(array)).table_valued("value").c.value
        cells = (row.op("->>")(literal_column(str(place))) for place in range(len(like)))
        return select(*(cast(cell, _plain(column.type)) for cell, column in zip(cells, like, strict=True)))

    def members(self, whole: Expression) -> TableValuedAlias:
        return func.json_each_text(cast(whole, _Named("json"))).table_valued("key", "value")

    def gathered(self, columns: Iterable[Expression]) -> Expression:
        return cast(func.json_agg(func.json_build_array(*columns)), Text)

    def elements(self, array: Expression) -> TableValuedAlias:
        return func.jsonb_array_elements_text(_jsonb(array)).table_valued(Column("value", Text))

    def listed(self, column: Expression, array: Expression) -> Expression:
        # As a subquery it is joined by hash or by index. ANY of a computed array would be searched from end to end.
        member = self.elements(array).c.value
        return column.in_(select(cast(member, BigInteger) if isinstance(column.type, Integer) else member))

    def sought(self, column: Expression, array: Expression) -> Expression:
        return column == any_(func.array(select(self.elements(array).c.value).scalar_subquery()))

    def matches(self, text: Expression, pattern: str) -> Expression:
        # Under the columns' own collation only ASCII has letters and cases.
        return text.op("COLLATE", precedence=100)(literal_column('"default"')).bool_op("~")(literal(pattern))

    def json(self, text: Expression) -> Expression:
        return _jsonb(text)

    def json_at(self, text: Expression, steps: Sequence[str | int]) -> Expression:
        path = "strict $" + "".join(f"[{step}]" if isinstance(step, int) else f".{text_of(step)}" for step in steps)
        compiled = cast(literal(path), _Named("jsonpath"))
        return func.jsonb_path_query_first(_jsonb(text), compiled, literal_column("'{}'"), true(), type_=_JSONB)

    def to_json(self, plain: Expression) -> Expression:
        return func.to_jsonb(plain, type_=_JSONB)

    def json_source(self, json: Expression) -> Expression:
        return cast(json, Text)

    def json_text(self, json: Expression) -> Expression:
        return json.op("#>>", return_type=Text)(literal_column("'{}'"))

    def json_is(self, json: Expression, kind: str) -> Expression:
        return func.jsonb_typeof(json) == kind

    def json_in(self, json: Expression, values: Sequence[Json]) -> Expression:
        if len(values) == 1:
            return json == _jsonb(literal(text_of(values[0])))
        return json == _any_of(values)

    def json_contains(self, json: Expression, parts: Sequence[Json]) -> Expression:
        return json.bool_op("@>")(_any_of(parts))

    def json_compare(self, json: Expression, compare: Comparison, value: Json) -> Expression:
        in_jsonb_order: Expression = compare(json, _jsonb(literal(text_of(value))))
        if not isinstance(value, str):
            return in_jsonb_order
        return case((self.json_is(json, "string"), compare(self._by_bytes(json), value)), else_=in_jsonb_order)

    def json_identity(self, json: Expression) -> Expression:
        return json

    def json_order(self, json: Expression) -> list[Expression]:
        # jsonb orders strings by the database's locale.
        string = self.json_is(json, "string")
        return [case((string, _jsonb(literal('""'))), else_=json), case((string, self._by_bytes(json)))]

    def json_aggregate(self, name: str, json: Expression) -> Expression:
        number = self._number(json)
        if name == "avg":
            return self.to_json(cast(func.sum(number), Double).op("/")(func.count(number)))
        return self.to_json(getattr(func, name)(number))

    def format_time(self, time: Expression, pattern: str) -> Expression:
        return func.to_char(func.to_timestamp(time.op("/")(literal_column("1000.0"))), pattern, type_=Text)

    def format_number(self, json: Expression, pattern: str) -> Expression:
        return func.to_char(self._number(json), pattern, type_=Text)

    def _number(self, json: Expression) -> Expression:
        return cast(func.nullif(json, literal_column("'null'")), Numeric)

    def _by_bytes(self, json: Expression) -> Expression:
        return cast(self.json_text(json), Text).collate("C")


POSTGRESQL = PostgreSQL()
