"""SQLite. JSON expressions are text, and functions in Python give them PostgreSQL's meaning."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Context, Decimal
from functools import lru_cache, partial
from typing import Any

from sqlalchemy import (
    Boolean,
    Connection,
    Executable,
    Select,
    Table,
    TableValuedAlias,
    Text,
    func,
    literal,
    literal_column,
    select,
)
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import OperationalError

from bunraku_catalog.wire import Json
from bunraku_pdb.errors import QueryError, QueryTimeout
from bunraku_pdb.jsontext import loads, text_of
from bunraku_pdb.sql import direct
from bunraku_pdb.sql.dialect import Comparison, Deadline, Dialect, Expression
from bunraku_pdb.sql.jsonb import contains, jsonb_text, sort_key
from bunraku_pdb.sql.regexes import compile_regex
from bunraku_pdb.sql.to_char import format_number, format_time

_STEPS_BETWEEN_CHECKS = 20_000
_JSON_TYPES = {"null": ("null",), "number": ("integer", "real"), "string": ("text",)}
_LIMITS = ("parser stack overflow", "too many", "too large", "too complex", "Recursion limit")
_EXACT = Context(prec=1000)
_parsed_steps = lru_cache(maxsize=256)(loads)


class _Functions:
    """One connection's functions. sqlite3 loses the exception that one raises, so it is kept here."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.deadline = Deadline(0)
        self.failure: QueryError | None = None
        connection.create_function("pdb_at", 2, _at, deterministic=True)
        connection.create_function("pdb_text", 1, _text, deterministic=True)
        connection.create_function("pdb_key", 1, _key, deterministic=True)
        connection.create_function("pdb_contains", 2, self._contains, deterministic=True)
        connection.create_function("pdb_matches", 2, self._matches, deterministic=True)
        connection.create_function("pdb_time", 2, _formatted_time, deterministic=True)
        connection.create_function("pdb_number", 2, self._formatted_number, deterministic=True)
        for name in ("avg", "sum", "min", "max"):
            aggregate: Any = partial(_Aggregate, name, self._number)
            connection.create_aggregate(f"pdb_{name}", 1, aggregate)

    def _matches(self, text: str | None, pattern: str) -> bool | None:
        if text is None:
            return None
        compiled = compile_regex(pattern)
        # The library counts the processor time of all threads, so it may give up early. The deadline decides.
        while True:
            try:
                return compiled.search(text, timeout=self.deadline.remaining(), concurrent=True) is not None
            except TimeoutError:
                continue

    def _contains(self, json: str | None, parts: str) -> bool | None:
        self.deadline.remaining()
        value = None if json is None else loads(json)
        return any(contains(value, part) for part in loads(parts))

    def _number(self, json: str | None) -> Decimal | None:
        if json is None or json == "null":
            return None
        if json[0] not in "-0123456789":
            self.failure = QueryError("the query cannot be answered: its function met a value that is not a number")
            raise self.failure
        return Decimal(json)

    def _formatted_number(self, json: str | None, pattern: str) -> str | None:
        number = self._number(json)
        return None if number is None else format_number(number, pattern)


class _Aggregate:
    """Exact, where SQLite's own would round or overflow."""

    def __init__(self, name: str, parse: Callable[[str | None], Decimal | None]) -> None:
        self._name, self._parse = name, parse
        self._combine = {"min": _EXACT.min, "max": _EXACT.max}.get(name, _EXACT.add)
        self._result, self._count = Decimal(0), 0

    def step(self, json: str | None) -> None:
        if (number := self._parse(json)) is not None:
            self._result = self._combine(self._result, number) if self._count else number
            self._count += 1

    def finalize(self) -> str | None:
        if not self._count:
            return None
        if self._name != "avg":
            return format(self._result, "f")
        return format(Decimal(repr(float(self._result) / self._count)).normalize(), "f")


def _at(json: str | None, steps: str) -> str | None:
    if json is None:
        return None
    value = loads(json)
    for step in _parsed_steps(steps):
        if not (
            step < len(value) if type(step) is int and type(value) is list else type(value) is dict and step in value
        ):
            return None
        value = value[step]
    return text_of(value)


def _text(json: str | None) -> str | None:
    value = None if json is None else loads(json)
    return value if value is None or isinstance(value, str) else jsonb_text(value)


def _key(json: str | None) -> bytes | None:
    return None if json is None else sort_key(loads(json))


def _spellings(value: Json) -> list[str]:
    """The texts that an equal value is stored as, if they are few. Comparing those needs no call into Python."""
    if value is None or isinstance(value, str | bool):
        return [text_of(value)]
    if not isinstance(value, int | float) or abs(value) >= 2**53:
        return []
    if value == 0:
        return ["0", "0.0", "-0.0"]
    return [text_of(float(value)), *([str(int(value))] if value == int(value) else [])]


def _formatted_time(time: int | None, pattern: str) -> str | None:
    return None if time is None else format_time(time, pattern)


class SQLite(Dialect):
    has_one_writer = True
    explain = "EXPLAIN QUERY PLAN"

    def fetch(self, connection: Connection, statement: Executable, values: Mapping[str, object]) -> Sequence[Any]:
        driver: Any = connection.connection.driver_connection
        return direct.fetch(driver, statement, values)

    def insert(self, table: Table) -> Any:
        return insert(table)

    def lock(self, connection: Connection, *, alone: bool) -> None:
        """Every writer is alone already."""

    @contextmanager
    def reading(self, connection: Connection, deadline: Deadline) -> Iterator[Callable[[], object]]:
        driver: Any = connection.connection.driver_connection
        if "functions" not in connection.info:
            connection.info["functions"] = _Functions(driver)
        functions = connection.info["functions"]
        functions.deadline, functions.failure = deadline, None
        driver.set_progress_handler(deadline.passed, _STEPS_BETWEEN_CHECKS)
        try:
            yield deadline.remaining
        except (OperationalError, sqlite3.OperationalError) as error:
            if functions.failure:
                raise functions.failure from None
            cause = error.orig if isinstance(error, OperationalError) else error
            if any(limit in str(cause) for limit in _LIMITS):
                raise QueryError(f"the query is too deep or too long for SQLite: {cause}") from None
            if deadline.passed():
                raise QueryTimeout(deadline.seconds) from None
            raise
        finally:
            driver.set_progress_handler(None, 0)

    def rows(self, array: Expression, like: Sequence[Expression]) -> Select[Any]:
        row = self.elements(array).c.value
        return select(*(func.json_extract(row, literal_column(f"'$[{place}]'")) for place in range(len(like))))

    def members(self, whole: Expression) -> TableValuedAlias:
        return func.json_each(whole).table_valued("key", "value")

    def gathered(self, columns: Iterable[Expression]) -> Expression:
        return func.json_group_array(func.json_array(*columns))

    def elements(self, array: Expression) -> TableValuedAlias:
        return func.json_each(array).table_valued("value")

    def listed(self, column: Expression, array: Expression) -> Expression:
        return column.in_(select(self.elements(array).c.value))

    def matches(self, text: Expression, pattern: str) -> Expression:
        return func.pdb_matches(text, pattern, type_=Boolean)

    def json(self, text: Expression) -> Expression:
        return text

    def json_at(self, text: Expression, steps: Sequence[str | int]) -> Expression:
        # SQLite's own paths cannot name a key that holds a quote.
        return func.pdb_at(text, text_of(list(steps)), type_=Text)

    def to_json(self, plain: Expression) -> Expression:
        return func.nullif(func.json_quote(plain), "null", type_=Text)

    def json_source(self, json: Expression) -> Expression:
        return json

    def json_text(self, json: Expression) -> Expression:
        return func.pdb_text(json, type_=Text)

    def json_is(self, json: Expression, kind: str) -> Expression:
        return func.json_type(json).in_(_JSON_TYPES[kind])

    def json_in(self, json: Expression, values: Sequence[Json]) -> Expression:
        spellings = list(map(_spellings, values))
        if all(spellings):
            return self.listed(json, literal(text_of([text for texts in spellings for text in texts])))
        keys = [sort_key(value).hex().upper() for value in values]
        return self.listed(func.nullif(func.hex(func.pdb_key(json)), ""), literal(text_of(keys)))

    def json_contains(self, json: Expression, parts: Sequence[Json]) -> Expression:
        return func.pdb_contains(json, text_of(parts), type_=Boolean)

    def json_compare(self, json: Expression, compare: Comparison, value: Json) -> Expression:
        compared: Expression = compare(func.pdb_key(json), literal(sort_key(value)))
        return compared

    def json_identity(self, json: Expression) -> Expression:
        return func.pdb_key(json)

    def json_order(self, json: Expression) -> list[Expression]:
        return [func.pdb_key(json)]

    def json_aggregate(self, name: str, json: Expression) -> Expression:
        aggregate: Expression = getattr(func, f"pdb_{name}")(json, type_=Text)
        return aggregate

    def format_time(self, time: Expression, pattern: str) -> Expression:
        return func.pdb_time(time, pattern, type_=Text)

    def format_number(self, json: Expression, pattern: str) -> Expression:
        return func.pdb_number(json, pattern, type_=Text)


SQLITE = SQLite()
