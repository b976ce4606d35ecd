"""What a viewer's query can neither read nor test."""

import json

import pytest

from bunraku_pdb.errors import Withheld
from bunraku_pdb.query.entities import ENTITIES
from bunraku_pdb.query.request import Request
from support.store import catalog, change, report, resource


@pytest.fixture
def ask(pdb):
    pdb.submit(*catalog("web", [resource("File", "/a", content="hunter")]))
    events = change("/a", old="hunter", new="hunter"), change("/hunter")
    events[0]["events"][0]["message"] = "-hunter"
    _, version, payload = report("web", *events)
    payload["logs"][0]["message"] = "+hunter"
    pdb.submit("store report", version, payload)

    def answer(query=None, without_values=True, **options):
        with pdb.reader.answer(Request(query=query, without_values=without_values, **options)).body as body:
            return json.load(body)

    return answer


def test_no_entity_shows_a_value(ask):
    def showing(without_values):
        return {name for name in ENTITIES if "hunter" in str(ask(["from", name], without_values))}

    assert showing(False) == {"resources", "catalogs", "reports", "events"}
    assert showing(True) == set()


def test_an_event_has_its_title_only_if_a_catalog_shows_it(ask):
    assert [row["resource_title"] for row in ask("events[resource_title] {}")] == ["/a", "[withheld]"]
    assert ask("events { resource_title ~ 'hunter' }") == []
    counted = ask(entity="event_counts", summarize_by="resource")
    assert sorted(row["subject"]["title"] for row in counted) == ["/a", "[withheld]"]


def test_no_query_can_test_a_value(ask):
    for query in (
        "resources[title] { parameters.content ~ '^h' }",
        "resources[title] { order by parameters.content }",
        "resources[count()] { group by parameters.content }",
        ["from", "resources", ["=", ["parameter", "content"], "hunter"]],
        "nodes { resources { parameters.content = 'hunter' } }",
        "nodes { certname in events[certname] { old_value = 'hunter' } }",
        "facts { value in events[new_value] {} }",
        "events[max(line)] { message ~ 'h' }",
        "reports[logs] {}",
        "catalogs[resources] {}",
    ):
        with pytest.raises(Withheld):
            ask(query)
    with pytest.raises(Withheld):
        ask(["~", "message", "h"], entity="aggregate_event_counts", summarize_by="certname")
