"""Runs queries, each in one snapshot and within the time limit.

An answer is written in batches to a file that spills from memory to disk, and sent from there. So its size does not
matter, an error is never half an answer, and a slow client keeps no transaction open.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from operator import itemgetter
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

from sqlalchemy import ClauseElement, Connection, Engine, Executable, Select, false, select, true, union_all
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from bunraku_catalog.wire import Json
from bunraku_pdb.errors import QueryError
from bunraku_pdb.jsontext import NestingError, check_depth, clean, dumps, loads
from bunraku_pdb.query.ast import junction, parse_below, parse_condition, parse_root
from bunraku_pdb.query.entities import ENTITIES
from bunraku_pdb.query.event_counts import aggregate_counts, count_row, events_entity, plan_counts
from bunraku_pdb.query.fields import rendered
from bunraku_pdb.query.planner import Plan, Planner
from bunraku_pdb.query.request import Answer, Request
from bunraku_pdb.query.scope import Scope
from bunraku_pdb.query.tree import Compare, Query
from bunraku_pdb.settings import StoreSettings
from bunraku_pdb.sql.dialect import Deadline, Dialect
from bunraku_pdb.tables import catalog_resources, exports, resources

_IN_MEMORY = 2**21
_BATCH = 2000
_BATCH_WITH_CHILDREN = 25
# A larger statement is not worth the memory that caching its SQL would take.
_MOST_CACHED_CLAUSES = 50
# The parts of a collector's condition that has no query of its own: "and", the type, and that it is exported.
_BARE_COLLECTOR = 3
_MOST_KEPT_COLLECTORS, _LONGEST_KEPT_COLLECTOR = 200, 2000
# PuppetDB takes an empty array for no query, but refuses it where it adds its own test for active nodes.
_OF_NO_NODE = {name for name, entity in ENTITIES.items() if entity.node_id is None}


class ExportRow(NamedTuple):
    """An exported resource as it is stored."""

    certname: str
    type: str
    title: str  # as queries show it
    encrypted: bool
    data: bytes
    matches: bool  # by what queries show of it


class _Explain(Executable, ClauseElement):
    inherit_cache = False

    def __init__(self, prefix: str, statement: Select[Any]) -> None:
        self.prefix, self.statement = prefix, statement


@compiles(_Explain)
def _explain_sql(element: _Explain, compiler: SQLCompiler, **options: Any) -> str:
    return f"{element.prefix} {compiler.process(element.statement, **options)}"


class _Session(NamedTuple):
    connection: Connection
    planner: Planner
    deadline: Deadline
    check_time: Callable[[], object]

    def execute(self, statement: Executable, **options: Any) -> Any:
        self.check_time()
        if self.planner.clauses > _MOST_CACHED_CLAUSES:
            self.connection.execution_options(compiled_cache=None)
        return self.connection.execute(statement, execution_options=options)


class Reader:
    def __init__(self, engine: Engine, dialect: Dialect, settings: StoreSettings) -> None:
        self._engine = engine
        self._dialect = dialect
        self._settings = settings
        self._collectors: dict[bytes, Executable] = {}

    def answer(self, request: Request) -> Answer:
        with self._session(request.timeout, withholding=request.without_values) as session:
            data = self._ast(request.query, session.deadline, allow_pql=request.entity is None)
            if data == [] and request.entity in _OF_NO_NODE:
                data = None
            query = _with_options(parse_below(request.entity, data) if request.entity else parse_root(data), request)
            if request.counts_filter is not None:
                request = replace(request, counts_filter=self._ast(request.counts_filter, session.deadline))
            if request.ast_only:
                return _spooled([data], request.pretty, None)
            if request.entity == "aggregate_event_counts":
                return _spooled([list(self._aggregated(session, query, request))], request.pretty, None)
            plan, shape = _plan(session.planner, query, request)
            if request.explain:
                lines = session.execute(_Explain(self._dialect.explain, plan.rows())).cursor.fetchall()
                return _spooled([[{"query plan": line[-1]} for line in lines]], request.pretty, None)
            total = session.execute(plan.total()).scalar_one() if request.include_total else None
            batches = _batches(session, plan)
            return _spooled((list(map(shape, rows)) for rows in batches) if shape else batches, request.pretty, total)

    def exists(self, entity: str, field: str, value: str) -> bool:
        """Whether there is such a row, for an active node or not."""
        where = parse_condition(["and", ["=", field, clean(value)], *[["=", "type", "any"]] * (entity == "reports")])
        with self._session(None) as session:
            plan = session.planner.plan(Query(entity, where, (field,)))
            return session.execute(plan.rows().limit(1)).first() is not None

    def exports(self, condition: Json, *, for_collector: bool) -> list[ExportRow]:
        """Those that match. For a collector also all encrypted ones of its type, as their secrets may match."""
        with self._session(None) as session:
            key = dumps([condition, for_collector])
            if (statement := self._collectors.get(key)) is not None:
                session.check_time()
                rows = self._dialect.fetch(session.connection, statement, {})
            else:
                statement = self._exports_statement(session, condition, for_collector)
                if session.planner.clauses <= _MOST_CACHED_CLAUSES and len(key) <= _LONGEST_KEPT_COLLECTOR:
                    if len(self._collectors) >= _MOST_KEPT_COLLECTORS:
                        self._collectors.clear()
                    self._collectors[key] = statement
                rows = session.execute(statement).all()
        return list(map(ExportRow._make, rows))

    def _exports_statement(self, session: _Session, condition: Json, for_collector: bool) -> Executable:
        matching = self._select_exports(session, condition, True)
        if not for_collector or len(condition) == _BARE_COLLECTOR:
            return matching.order_by(*matching.selected_columns[:3])
        encrypted = self._select_exports(session, condition[:_BARE_COLLECTOR], False).where(
            exports.c.encrypted == true()
        )
        both = union_all(matching, encrypted)
        return both.order_by(*both.selected_columns[:3])

    def _select_exports(self, session: _Session, condition: Json, matches: bool) -> Select[*tuple[Any, ...]]:
        scope = Scope(ENTITIES["resources"], self._dialect)
        where = None if condition is None else parse_condition(self._ast(condition, session.deadline))
        filters = session.planner.filters(scope, where, active_only=True)
        certname = scope.term("certname").value
        held = (exports.c.node_id == catalog_resources.c.node_id) & (exports.c.resource_id == resources.c.id)
        query = select(
            certname.label("certname"),
            resources.c.type,
            resources.c.title,
            exports.c.encrypted,
            exports.c.resource,
            (true() if matches else false()).label("matches"),
        )
        return query.select_from(scope.source().join(exports, held)).where(resources.c.exported == true(), *filters)

    @contextmanager
    def _session(self, timeout: float | None, *, withholding: bool = False) -> Iterator[_Session]:
        allowed = self._settings.query_timeout.total_seconds()
        deadline = Deadline(min(timeout or allowed, allowed))
        planner = Planner(self._dialect, deadline, self._settings.max_query_clauses, withholding=withholding)
        try:
            with self._engine.connect() as connection, self._dialect.reading(connection, deadline) as check_time:
                yield _Session(connection, planner, deadline, check_time)
        except RecursionError:
            raise QueryError("the query nests too deeply to be turned into SQL") from None
        except NestingError as error:
            raise QueryError(f"the query is refused: {error}") from None

    def _ast(self, query: Json, deadline: Deadline, *, allow_pql: bool = False) -> Json:
        """The query in the AST language, within the limits, and with its text cleaned as stored text is."""
        if isinstance(query, str):
            self._check_size(len(query))
            if allow_pql and not query.lstrip().startswith("["):
                # Imported late: lark is slow to load, and collectors never need it.
                from bunraku_pdb.query.pql import parse_pql

                query = parse_pql(clean(query), deadline)
            else:
                try:
                    query = loads(clean(query))
                except ValueError as error:
                    raise QueryError(
                        f"the query is not JSON, and only /pdb/query/v4 itself takes PQL: {error}"
                    ) from None
        check_depth(query, self._settings.max_query_depth)
        text = dumps(query)
        self._check_size(len(text))
        return loads(text)

    def _check_size(self, size: int) -> None:
        if size > self._settings.max_query_size:
            raise QueryError(f"the query is longer than {self._settings.max_query_size} bytes (max_query_size)")

    def _aggregated(self, session: _Session, query: Query, request: Request) -> Iterator[Json]:
        for subject in dict.fromkeys(each.strip() for each in request.summarize_by.split(",")):
            counts = session.execute(aggregate_counts(plan_counts(session.planner, query, request, subject))).one()
            yield {"summarize_by": subject, **counts._asdict()}


def _with_options(query: Query, request: Request) -> Query:
    """Paging beside a query wins over paging inside it."""
    tests = [Compare("in", field, [clean(value)]) for field, value in request.restrictions]
    return replace(
        query,
        where=junction("and", [*tests, *filter(None, [query.where])]) if tests else query.where,
        order_by=request.order_by or query.order_by,
        limit=request.limit or query.limit,
        offset=query.offset if request.offset is None else request.offset,
    )


def _plan(planner: Planner, query: Query, request: Request) -> tuple[Plan, Callable[[Json], Json] | None]:
    """The plan, and what gives a row its final shape if that is not an object of its fields."""
    if request.entity == "event_counts":
        subject = request.summarize_by
        return plan_counts(planner, query, request, subject), partial(count_row, subject)
    if query.entity == "fact_names" and query.extract in ((), ("name",)):
        return planner.plan(replace(query, order_by=query.order_by or (("name", False),))), itemgetter("name")
    if request.distinct_window and query.entity != "events":
        raise QueryError("distinct_resources applies only to events")
    entity = events_entity(request.distinct_window) if request.distinct_window else None
    return planner.plan(query, entity=entity, active_only=request.active_only, include=request.include), None


def _batches(session: _Session, plan: Plan) -> Iterator[list[Json]]:
    kinds = [term.kind for term in plan.terms]
    loaders = [(place, term.load) for place, term in enumerate(plan.terms) if term.load]
    with session.execute(plan.rows(), yield_per=_BATCH_WITH_CHILDREN if loaders else _BATCH) as result:
        for rows in result.partitions():
            columns = rendered(rows, kinds)
            for place, load in loaders:
                children = load(session.connection, list(columns[place]))
                columns[place] = [children[key] for key in columns[place]]
            yield [dict(zip(plan.names, row, strict=True)) for row in zip(*columns, strict=True)]
            session.check_time()


def _spooled(batches: Iterable[list[Json]], pretty: bool, total: int | None) -> Answer:
    with ExitStack() as on_error:
        body = on_error.enter_context(SpooledTemporaryFile(_IN_MEMORY))
        separator = b"["
        for batch in filter(None, batches):
            data = dumps(batch)
            if pretty:
                data = json.dumps(json.loads(data), indent=2, ensure_ascii=False).encode()
            body.write(separator)
            body.write(memoryview(data)[1 : -2 if pretty else -1])
            separator = b","
        body.write(b"[]" if separator == b"[" else b"\n]" if pretty else b"]")
        on_error.pop_all()
    size = body.tell()
    body.seek(0)
    return Answer(body, size, total)
