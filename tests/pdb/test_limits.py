"""Awkward text, huge queries and runaway ones."""

import sys
from datetime import timedelta
from functools import partial

import pytest
from sqlalchemy import event

from bunraku_catalog.errors import BunrakuError
from bunraku_pdb.errors import QueryError, QueryTimeout
from support.store import catalog, column, facts, resource, seen_by_events, store_on

INJECTION = "x'\"; DROP TABLE nodes; -- %s :name ? \\"


def certnames(pdb, entity, condition):
    return column(pdb, ["from", entity, ["extract", "certname", condition]])


@seen_by_events()
def test_no_text_of_a_user_reaches_the_sql(engine, pdb):
    statements = []
    listener = lambda *arguments: statements.append(arguments[2])  # noqa: E731
    event.listen(engine, "before_cursor_execute", listener)
    key = INJECTION + "end"
    pdb.submit(*facts(INJECTION, {key: {key: INJECTION}}, environment=INJECTION))
    pdb.submit(*catalog(INJECTION, [resource("Exec", INJECTION, **{key: INJECTION})]))
    dotted = f"facts.{key}.{key}"
    assert certnames(pdb, "inventory", ["=", dotted, INJECTION]) == [INJECTION]
    assert certnames(pdb, "resources", ["=", ["parameter", key], INJECTION]) == [INJECTION]
    assert certnames(pdb, "fact_contents", ["and", ["=", "path", [key, key]], ["~", "value", "DROP"]]) == [INJECTION]
    assert pdb.query_all(["from", "inventory", ["extract", [dotted], ["group_by", dotted]]]) == [{dotted: INJECTION}]
    event.remove(engine, "before_cursor_execute", listener)
    assert statements
    assert not [statement for statement in statements if "DROP" in statement]


def test_a_nul_becomes_the_replacement_character_in_data_and_in_queries(pdb):
    pdb.submit(*facts("a\0", {"k\0": {"i\0": "v\0"}, "plain": "\\u0000"}))
    pdb.submit(*catalog("a\0", [resource("File", "t\0", True, content="\0")]))
    assert pdb.latest_facts("a\0") == {"k\ufffd": {"i\ufffd": "v\ufffd"}, "plain": "\\u0000"}
    assert certnames(pdb, "inventory", ["=", "facts.k\0.i\0", "v\0"]) == ["a\ufffd"]
    assert certnames(pdb, "resources", ["and", ["~", "title", "t\0"], ["=", "parameters.content", "\0"]]) == ["a\ufffd"]


def test_integers_past_64_bits_stay_exact(pdb):
    huge = 2**64
    for name, number in (("a", huge), ("b", huge + 1), ("c", -huge)):
        pdb.submit(*facts(name, {"n": number, "in": {"n": number}}))
    pdb.submit(*catalog("a", [resource("File", "/a", size=huge + 1)]))
    assert certnames(pdb, "facts", ["=", "value", huge + 1]) == ["b"]
    assert certnames(pdb, "inventory", [">", "facts.in.n", huge]) == ["b"]
    assert column(pdb, "facts[sum(value)] { name = 'n' }") == [huge + 1]
    assert column(pdb, f"resources[parameters.size] {{ line < {huge} and line != {huge} }}") == [huge + 1]
    assert column(pdb, f"nodes[certname] {{ offset {huge} limit {huge} }}") == []


def test_a_title_longer_than_an_index_page(pdb):
    title = "".join(map(str, range(20_000)))
    pdb.submit(*catalog("a", [resource("Exec", title)]))
    assert certnames(pdb, "resources", ["=", "title", title]) == ["a"]


def test_an_in_of_50_000_names(filled):
    names = [f"node{number}" for number in range(50_000)] + ["db1"]
    assert certnames(filled, "nodes", ["in", "certname", ["array", names]]) == ["db1"]
    assert certnames(filled, "inventory", ["in", "facts.cpus", ["array", list(range(9, 50_000))]]) == ["db1"]


def test_an_or_of_5_000_clauses(filled):
    names = [f"node{number}" for number in range(5_000)] + ["db1"]
    assert column(filled, "nodes[certname] { " + " or ".join(f"certname = '{name}'" for name in names) + " }") == [
        "db1"
    ]
    pairs = [["and", ["=", "certname", name], ["=", "name", "cpus"]] for name in names[2:]]
    assert certnames(filled, "facts", ["or", *pairs]) == ["db1"]


def test_deep_nesting_is_answered(filled):
    condition = ["=", "certname", "db1"]
    for level in range(20):
        condition = ["and", ["~", "certname", "."], ["or", ["=", "facts_environment", str(level)], condition]]
    for _ in range(12):
        condition = ["not", ["not", ["subquery", "nodes", condition]]]
    assert certnames(filled, "nodes", condition) == ["db1"]


def test_alternating_junctions_are_answered_to_80_levels_and_then_refused_cleanly(filled, request):
    # As in a server's front. A compile in an earlier test raises the limit.
    request.addfinalizer(partial(sys.setrecursionlimit, sys.getrecursionlimit()))
    sys.setrecursionlimit(1000)

    def nested(levels):
        condition = ["=", "certname", "db1"]
        for _ in range(levels // 2):
            condition = ["and", ["~", "certname", "."], ["or", ["=", "facts_environment", "none"], condition]]
        return condition

    assert certnames(filled, "nodes", nested(80)) == ["db1"]
    with pytest.raises(QueryError, match="deep"):
        certnames(filled, "nodes", nested(190))


def test_limits_name_their_settings(fleet_engine):
    pdb = store_on(fleet_engine, max_query_size=1000, max_query_depth=10, max_query_clauses=3)
    for query, setting in (
        ("nodes { certname = '" + "a" * 1000 + "' }", "max_query_size"),
        ("nodes { " + "!" * 10 + "certname = 'a' }", "max_query_depth"),
        ("nodes { " + " or ".join(["certname ~ 'a'"] * 4) + " }", "max_query_clauses"),
    ):
        with pytest.raises(QueryError, match=setting):
            pdb.query_all(query)
    with pytest.raises(QueryError, match="too complex"):
        pdb.query_all("nodes { certname ~ '((a{255}){255}){255}' }")


def test_data_that_nests_too_deeply_is_refused(pdb):
    nested = 1
    for _ in range(201):
        nested = [nested]
    for command in (facts("a", {"deep": nested}), catalog("a", [resource("File", "/a", content=nested)])):
        with pytest.raises(BunrakuError, match="max_query_depth"):
            pdb.submit(*command)
    pdb.submit(*facts("b", {"deep": nested[0]}))
    assert column(pdb, "nodes[certname] {}") == ["b"]


def test_a_runaway_regex_is_stopped_and_the_store_goes_on(engine):
    pdb = store_on(engine, query_timeout=timedelta(seconds=0.3))
    pdb.submit(*facts("a", {"long": "a" * 3001 + "b"}))
    with pytest.raises(QueryTimeout, match="query_timeout"):
        pdb.query_all(r"facts { value ~ '^(a*)(a*)(a*)(a*)\1\2\3\4b$' }")
    assert column(store_on(engine), "facts[name] { value ~ 'b$' }") == ["long"]


def test_a_runaway_query_is_stopped(engine, pdb):
    pdb.submit(*catalog("a", [resource("File", str(number), tags=map(str, range(500))) for number in range(300)]))
    slow = ["or", *(["and", ["=", "tag", f"t{number}"], ["=", "tags", "x"]] for number in range(300))]
    with pytest.raises(QueryTimeout):
        store_on(engine, query_timeout=timedelta(seconds=0.5)).query_all(["from", "resources", slow])
