"""Storing only what changed must leave what storing everything would."""

import json
import random

import pytest
from sqlalchemy import select

from bunraku_pdb.errors import CommandError
from bunraku_pdb.ingest.contents import parse_catalog
from bunraku_pdb.tables import fact_values, nodes
from support.store import catalog, column, facts, resource

LEAVES = (0, 1, 1.0, True, None, "1", "", 2**70, [], {})
SECRET = {"__ptype": "Sensitive", "__pvalue": "hunter2"}


def varied(value, chance, depth=0):
    """A value that has much in common with the one given."""
    if chance.random() < 0.25:
        items = [chance.choice(LEAVES) for _ in range(chance.randrange(1, 4))]
        shapes = [items, dict(zip(chance.sample("01a", 3), items, strict=False))] if depth < 3 else []
        return chance.choice([*shapes, *shapes, items[0]])
    if type(value) is dict:
        return {key: varied(item, chance, depth + 1) for key, item in value.items()}
    return [varied(item, chance, depth + 1) for item in value] if type(value) is list else value


def test_facts_stored_by_difference_equal_facts_stored_fresh(pdb, engine):
    def rows(certname):
        query = select(fact_values).join(nodes).where(nodes.c.certname == certname)
        with engine.connect() as connection:
            return {tuple(row)[1:] for row in connection.execute(query)}

    chance, values = random.Random(7), {}
    for number in range(40):
        values = {name: varied(values.get(name), chance) for name in "abcdef" if chance.random() < 0.95}
        for certname in ("changing", f"fresh{number}"):
            pdb.submit(*facts(certname, values))
        assert rows("changing") == rows(f"fresh{number}") != set(), number


def submit_as_text(pdb, *resources):
    command, version, payload = catalog("web", resources)
    pdb.submit(command, version, parse_catalog(json.dumps(payload).encode()))


@pytest.mark.parametrize(
    "export",
    [
        resource("Notify", SECRET, exported=True),
        {"exported": True, "__ptype": "Hash", "__pvalue": ["type", "Notify", "title", "a", "exported", True]},
    ],
)
def test_an_export_with_a_rich_address_is_refused(pdb, export):
    with pytest.raises(CommandError, match="must be plain strings"):
        submit_as_text(pdb, export)


def test_a_catalog_that_differs_only_in_a_secret_is_stored_again(pdb):
    for password in ("hunter2", "hunter3"):
        message = SECRET | {"__pvalue": password}
        submit_as_text(pdb, resource("Notify", "own"), resource("Notify", "é", exported=True, message=message))
        assert [each["parameters"] for _, each in pdb.exports(["=", "type", "Notify"])] == [{"message": message}]
        assert "hunter" not in str(column(pdb, "resources[parameters] {}"))
