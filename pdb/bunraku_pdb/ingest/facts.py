"""Replaces a node's facts, writing only the values that changed."""

from collections.abc import Iterator
from functools import cache
from operator import itemgetter
from typing import Any

import orjson
from sqlalchemy import BigInteger, Executable, bindparam, cast, select, true

from bunraku_catalog.wire import Json
from bunraku_pdb.ingest.fact_limits import check_facts
from bunraku_pdb.ingest.nodes import hear_from, lock_node, note_origin
from bunraku_pdb.ingest.payloads import Facts
from bunraku_pdb.ingest.transaction import Transaction, Writer, overwriting
from bunraku_pdb.jsontext import digest, dumps, loads, text_of
from bunraku_pdb.prepare import PreparedFacts
from bunraku_pdb.settings import StoreSettings
from bunraku_pdb.sql.dialect import Dialect
from bunraku_pdb.tables import fact_paths, fact_values, factsets, nodes, packages
from bunraku_pdb.times import is_outdated, now

_TYPES = {
    str: "string",
    int: "integer",
    float: "float",
    bool: "boolean",
    type(None): "null",
    list: "array",
    dict: "object",
}
_CONTAINERS = {list, dict}
_LEAVES = _TYPES.keys() - _CONTAINERS
_ABSENT = object()
WHOLE_FACTS = (
    select(fact_paths.c.name, fact_values.c.value)
    .join_from(fact_values, fact_paths, fact_paths.c.id == fact_values.c.path_id)
    .where(fact_values.c.node_id == bindparam("node"), fact_paths.c.depth == 0)
)
# A path and the type of its value.
_Place = tuple[tuple[Any, ...], str]
# A place's digest, the place, and its new value or None.
_Change = tuple[str, _Place, str | None]
# Most paths are the same on every node.
_DIGESTS: dict[_Place, str] = {}
_MOST_DIGESTS, _LONGEST_KEPT_PATH = 5000, 200
_BATCH = 5000
_LARGE = 2**17  # characters


def store_facts(writer: Writer, facts: Facts, texts: PreparedFacts, settings: StoreSettings) -> None:
    check_facts(texts, settings)
    installed = {tuple(package) for package in facts.package_inventory or ()}
    row = {
        "environment": facts.environment,
        "producer": facts.producer,
        "producer_timestamp": facts.producer_timestamp,
        "receive_time": now(),
        "hash": digest(dumps([facts.certname, facts.environment, facts.producer_timestamp, texts])),
        "packages_hash": digest(dumps(sorted(installed))) if installed else None,
    }
    is_large = sum(map(len, texts.values())) > _LARGE
    rehearsed_on, changes = _rehearse(writer, facts.certname, texts) if is_large else (None, [])
    with writer.transaction() as transaction:
        node = lock_node(transaction, facts.certname)
        previous = transaction.row(factsets, node.id)
        if previous and is_outdated(facts.producer_timestamp, previous.producer_timestamp):
            return
        hear_from(transaction, node, facts.producer_timestamp)
        note_origin(transaction, facts, previous)
        transaction.put(factsets, {"node_id": node.id, **row})
        stored = dict(transaction.read(_whole_facts, node=node.id)) if previous else {}
        _write(transaction, node.id, changes if stored == rehearsed_on else _changes(stored, texts))
        if row["packages_hash"] != (previous.packages_hash if previous else None):
            transaction.replace(packages, node.id, installed)


def _rehearse(writer: Writer, certname: str, texts: PreparedFacts) -> tuple[dict[str, str], list[_Change]]:
    """Does most of the work for large facts before the node is locked, in steps between which others can write."""
    with writer.engine.connect() as connection:
        node_id = connection.scalar(select(nodes.c.id).where(nodes.c.certname == certname))
        stored = dict(connection.execute(WHOLE_FACTS, {"node": node_id}).all())
    changes = _changes(stored, texts)
    for batch in _batches(changes):
        paths = _paths(batch)
        with writer.transaction() as transaction:
            transaction.share(fact_paths, paths)
    return stored, changes


def _changes(stored: dict[str, str], texts: dict[str, str]) -> list[_Change]:
    """In one order for all writers, or two of them could deadlock."""
    changed: dict[_Place, str | None] = {}
    for name in {name for name, _ in stored.items() ^ texts.items()}:
        before = _parsed(stored.get(name))
        after = _parsed(texts.get(name))
        if before is not _ABSENT:
            changed[(name,), _TYPES[type(before)]] = None
        if after is not _ABSENT:
            changed[(name,), _TYPES[type(after)]] = texts[name]
        _compare_below((name,), before, after, changed)
    return sorted([(_digest_of(place), place, text) for place, text in changed.items()], key=itemgetter(0))


def _digest_of(place: _Place) -> str:
    if (known := _DIGESTS.get(place)) is None:
        path = dumps(place[0]) + place[1].encode()
        known = digest(path)
        if len(_DIGESTS) >= _MOST_DIGESTS:
            _DIGESTS.clear()
        if len(path) <= _LONGEST_KEPT_PATH:
            _DIGESTS[place] = known
    return known


def _batches(changes: list[_Change]) -> Iterator[list[_Change]]:
    return (changes[start : start + _BATCH] for start in range(0, len(changes), _BATCH))


def _paths(changes: list[_Change]) -> dict[str, tuple[str, int, str, str]]:
    return {key: (steps[0], len(steps) - 1, kind, text_of(steps)) for key, (steps, kind), _ in changes}


def _write(transaction: Transaction, node_id: int, changes: list[_Change]) -> None:
    for batch in _batches(changes):
        ids = {key: row[1] for key, row in transaction.find(fact_paths, [key for key, _, _ in batch]).items()}
        ids |= transaction.share(fact_paths, _paths([change for change in batch if change[0] not in ids]))
        transaction.delete(fact_values, node_id, [(ids[key],) for key, _, text in batch if text is None])
        values = {ids[key]: text for key, _, text in batch if text is not None}
        transaction.run(_put_values, node=node_id, values=dumps(values, orjson.OPT_NON_STR_KEYS).decode())


@cache
def _whole_facts(dialect: Dialect) -> Executable:
    return WHOLE_FACTS.with_only_columns(dialect.gathered(WHOLE_FACTS.selected_columns))


@cache
def _put_values(dialect: Dialect) -> Any:
    path_id, value = dialect.members(bindparam("values")).c
    rows = select(bindparam("node", type_=BigInteger), cast(path_id, BigInteger), value).where(true())
    return overwriting(fact_values, dialect.insert(fact_values).from_select(fact_values.c.keys(), rows))


def _parsed(text: str | None) -> Json:
    if text is None:
        return _ABSENT
    return "" if text[0] == '"' else loads(text)  # Of a string only the type is needed.


def _members(value: Json) -> dict[Any, Json]:
    if type(value) is list:
        return dict(enumerate(value))
    return value if type(value) is dict else {}


def _compare_below(steps: tuple[Any, ...], old: Json, new: Json, changed: dict[_Place, str | None]) -> None:
    """Notes the JSON text of each leaf that is new or has changed, and None for each that has gone."""
    olds = _members(old)
    news = _members(new)
    for step in olds | news:
        before = olds.get(step, _ABSENT)
        after = news.get(step, _ABSENT)
        # Equal numbers may differ, as 1 and 1.0 do.
        if before == after and (type(after) is str or dumps(before) == dumps(after)):
            continue
        path = (*steps, step)
        if type(before) in _LEAVES:
            changed[path, _TYPES[type(before)]] = None
        if type(after) in _LEAVES:
            changed[path, _TYPES[type(after)]] = text_of(after)
        if type(before) in _CONTAINERS or type(after) in _CONTAINERS:
            _compare_below(path, before, after, changed)
