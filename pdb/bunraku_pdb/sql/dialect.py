"""What the store needs of a database. PostgreSQL's behaviour is the contract, and SQLite is given the same.

A *JSON expression* is what `json` and `json_at` return. SQL's NULL in one means that the value is missing.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeAlias

from sqlalchemy import Connection, Executable, Select, Table, TableValuedAlias
from sqlalchemy.sql import ColumnElement

from bunraku_catalog.wire import Json
from bunraku_pdb.errors import QueryTimeout

Expression: TypeAlias = ColumnElement[Any]
Comparison: TypeAlias = Callable[[Any, Any], Any]


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds

    def passed(self) -> bool:
        return time.monotonic() >= self._end

    def remaining(self) -> float:
        """Raises when there is no time left."""
        left = self._end - time.monotonic()
        if left <= 0:
            raise QueryTimeout(self.seconds)
        return left


class Dialect(ABC):
    has_one_writer: bool
    explain: str

    def fetch(self, connection: Connection, statement: Executable, values: Mapping[str, object]) -> Sequence[Any]:
        """The rows, if any, of a statement that is made once and run often."""
        result = connection.execute(statement, values)
        return result.all() if result.returns_rows else []

    @abstractmethod
    def insert(self, table: Table) -> Any:
        """An INSERT that takes ON CONFLICT."""

    @abstractmethod
    def lock(self, connection: Connection, *, alone: bool) -> None:
        """Waits until no writer is alone, or until there is no other."""

    @abstractmethod
    def reading(self, connection: Connection, deadline: Deadline) -> AbstractContextManager[Callable[[], object]]:
        """One snapshot, stopped at the deadline. What the database refuses of a query becomes a QueryError.

        Gives a function to call before each statement and each fetch.
        """

    @abstractmethod
    def rows(self, array: Expression, like: Sequence[Expression]) -> Select[Any]:
        """The rows in the text of a JSON array of arrays, with the types of these columns."""

    @abstractmethod
    def members(self, whole: Expression) -> TableValuedAlias:
        """The `key` and `value` of each member in the text of a JSON object, in which a key may repeat."""

    @abstractmethod
    def gathered(self, columns: Iterable[Expression]) -> Expression:
        """All the rows of a query as the text of one JSON array of arrays. It may be NULL if there are none."""

    @abstractmethod
    def elements(self, array: Expression) -> TableValuedAlias:
        """The members, as `value`, in the text of a JSON array of strings."""

    @abstractmethod
    def listed(self, column: Expression, array: Expression) -> Expression:
        """Whether a string or an integer is in the text of a JSON array, however long."""

    def sought(self, column: Expression, array: Expression) -> Expression:
        """The same for strings in a column with an index, through which each is looked up."""
        return self.listed(column, array)

    @abstractmethod
    def matches(self, text: Expression, pattern: str) -> Expression: ...

    @abstractmethod
    def json(self, text: Expression) -> Expression: ...

    @abstractmethod
    def json_at(self, text: Expression, steps: Sequence[str | int]) -> Expression:
        """A string steps into an object only, and an integer into an array only."""

    @abstractmethod
    def to_json(self, plain: Expression) -> Expression:
        """A string or an integer as a JSON expression."""

    @abstractmethod
    def json_source(self, json: Expression) -> Expression:
        """Its JSON text."""

    @abstractmethod
    def json_text(self, json: Expression) -> Expression:
        """What a regular expression sees: a string's content, NULL for a null, or else the JSON text."""

    @abstractmethod
    def json_is(self, json: Expression, kind: str) -> Expression:
        """`kind` is `null`, `number` or `string`."""

    @abstractmethod
    def json_in(self, json: Expression, values: Sequence[Json]) -> Expression: ...

    @abstractmethod
    def json_contains(self, json: Expression, parts: Sequence[Json]) -> Expression:
        """Whether it holds all that is in one of these arrays and objects."""

    @abstractmethod
    def json_compare(self, json: Expression, compare: Comparison, value: Json) -> Expression: ...

    @abstractmethod
    def json_identity(self, json: Expression) -> Expression:
        """Equal for equal values, such as 1 and 1.0."""

    @abstractmethod
    def json_order(self, json: Expression) -> list[Expression]: ...

    @abstractmethod
    def json_aggregate(self, name: str, json: Expression) -> Expression:
        """The `avg`, `sum`, `min` or `max` of numbers, as a JSON expression."""

    @abstractmethod
    def format_time(self, time: Expression, pattern: str) -> Expression: ...

    @abstractmethod
    def format_number(self, json: Expression, pattern: str) -> Expression: ...
