"""Replaces a node's facts, writing only the values that changed."""

from typing import Any

from sqlalchemy import bindparam, select

from bunraku_catalog.wire import Json
from bunraku_pdb.errors import CommandError
from bunraku_pdb.ingest.nodes import hear_from, lock_node, note_origin
from bunraku_pdb.ingest.payloads import LONGEST_NAME, Facts
from bunraku_pdb.ingest.transaction import Transaction, Writer
from bunraku_pdb.jsontext import check_depth, digest, dumps, loads, text_of
from bunraku_pdb.prepare import PreparedFacts
from bunraku_pdb.tables import fact_paths, fact_values, factsets, packages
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
WHOLE_FACTS = (
    select(fact_paths.c.name, fact_values.c.value)
    .join_from(fact_values, fact_paths, fact_paths.c.id == fact_values.c.path_id)
    .where(fact_values.c.node_id == bindparam("node"), fact_paths.c.depth == 0)
)
# A path and the type of its value.
_Place = tuple[tuple[Any, ...], str]


def store_facts(writer: Writer, facts: Facts, texts: PreparedFacts, max_depth: int) -> None:
    if max(map(len, texts), default=0) > LONGEST_NAME:
        raise CommandError(f"the facts cannot be stored: a fact's name has more than {LONGEST_NAME} characters")
    check_depth([loads(text) for text in texts.values() if _brackets(text) > max_depth], max_depth + 1)
    installed = {tuple(package) for package in facts.package_inventory or ()}
    row = {
        "environment": facts.environment,
        "producer": facts.producer,
        "producer_timestamp": facts.producer_timestamp,
        "receive_time": now(),
        "hash": digest(dumps([facts.certname, facts.environment, facts.producer_timestamp, texts])),
        "packages_hash": digest(dumps(sorted(installed))) if installed else None,
    }
    with writer.transaction() as transaction:
        node = lock_node(transaction, facts.certname)
        previous = transaction.row(factsets, node.id)
        if previous and is_outdated(facts.producer_timestamp, previous.producer_timestamp):
            return
        hear_from(transaction, node, facts.producer_timestamp)
        note_origin(transaction, facts, previous)
        transaction.put(factsets, {"node_id": node.id, **row})
        _replace_values(transaction, node.id, texts)
        if row["packages_hash"] != (previous.packages_hash if previous else None):
            transaction.replace(packages, node.id, installed)


def _brackets(text: str) -> int:
    return text.count("[") + text.count("{")


def _replace_values(transaction: Transaction, node_id: int, texts: dict[str, str]) -> None:
    stored = dict(transaction.execute(WHOLE_FACTS, {"node": node_id}).all())
    old, new = _flattened(stored, texts), _flattened(texts, stored)
    changed = {place: text for place, text in new.items() if old.get(place) != text}
    removed = old.keys() - new.keys()

    paths, digests = {}, {}
    for place in (*changed, *removed):
        steps, kind = place
        path = dumps(steps)
        digests[place] = key = digest(path + kind.encode())
        paths[key] = steps[0], len(steps) - 1, kind, path.decode()
    ids = transaction.share(fact_paths, paths)
    transaction.delete(fact_values, node_id, [(ids[digests[place]],) for place in removed])
    transaction.upsert(fact_values, sorted((node_id, ids[digests[place]], text) for place, text in changed.items()))


def _flattened(texts: dict[str, str], others: dict[str, str]) -> dict[_Place, str]:
    """The JSON text of each whole fact and of each leaf, less the branches that `others` has just the same."""
    rows: dict[_Place, str] = {}

    def descend(steps: tuple[Any, ...], value: Json, other: Json) -> None:
        beside = other if type(other) is dict else dict(enumerate(other)) if type(other) is list else {}
        for step, item in value.items() if type(value) is dict else enumerate(value):
            if type(item) not in (dict, list):
                rows[(*steps, step), _TYPES[type(item)]] = text_of(item)
            elif step not in beside or dumps(item) != dumps(beside[step]):
                descend((*steps, step), item, beside.get(step))

    for name, text in texts.items():
        if text != others.get(name):
            value = loads(text)
            rows[(name,), _TYPES[type(value)]] = text
            if type(value) in (dict, list):
                descend((name,), value, loads(others.get(name, "null")))
    return rows
