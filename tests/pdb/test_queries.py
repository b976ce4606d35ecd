import json

import pytest

from bunraku_pdb.errors import QueryError
from bunraku_pdb.query.request import Request
from bunraku_pdb.times import parse_time
from support.store import ago, column

ANSWERS = {
    "nodes[certname] {}": ["db1", "web1", "web2"],
    'nodes[certname] { node_state = "any" order by certname }': ["Old1", "db1", "web1", "web2"],
    'nodes[certname] { node_state = "inactive" or certname = "db1" }': ["Old1", "db1"],
    "nodes[certname] { deactivated is not null }": [],
    'nodes[certname] { latest_report_status != "failed" }': ["web1"],
    'nodes[certname] { latest_report_status !~ "failed" }': ["web1", "web2"],
    "nodes[certname] { order by report_timestamp desc, certname desc limit 2 }": ["web2", "web1"],
    "nodes[certname] { order by certname offset 2 }": ["web2"],
    "nodes[certname] { certname ~ '(?i)^WEB[[:digit:]]' and !(facts_environment = 'staging') }": ["web1"],
    'nodes[certname] { resources { type = "Package" } and facts { name = "cpus" and value > 4 } }': ["web2"],
    "nodes[certname] { certname in inventory[trusted.certname] {} }": ["web1"],
    "nodes[certname] { certname in reports[certname] { order by end_time limit 1 } }": ["web1"],
    'facts[certname] { name = "mixed" and value = 1.0 }': ["web1"],
    'facts[certname] { name = "mixed" and value = "1" }': ["web2"],
    'facts[certname] { name = "mixed" and value < 2 }': ["web1"],
    'facts[certname] { name = "mixed" and value is null }': ["db1"],
    'facts[value] { name = "mixed" and node_state = "any" order by value }': [None, "1", 1, [1, "a"]],
    "facts[name] { fact_contents { value = 443 } }": ["ports"],
    'facts[sum(value)] { name in ["cpus", "load"] }': [28.5],
    'facts[avg(value)] { name = "nothing" }': [None],
    'facts[to_string(value, "FM000")] { name = "cpus" }': ["004", "008", "016"],
    'fact_contents[value] { path = ["ports", 1] }': [443],
    'fact_contents[value] { path = ["ports", "1"] }': [],
    'fact_contents[value] { path ~> ["o", "fam"] }': ["Debian", "Debian", "RedHat"],
    'fact_paths[path] { path ~> ["o", "fam"] }': [],
    'fact_paths[type] { path ~> ["m.*d"] }': ["integer", "null", "string"],
    "fact_paths[path] { depth > 1 }": [["os", "release", "major"]],
    'inventory[certname] { facts.os.release.major = "12" and facts.cpus >= 8 }': ["web2"],
    'inventory[certname] { facts.site != "Zürich" }': ["db1", "web1"],
    'inventory[certname] { facts.site !~ "Oslo" }': ["web2"],
    "inventory[certname] { facts.site is null }": [],
    "inventory[certname] { facts.ports[0] = 80 and facts.ports.1 = 443 and facts.ports = [443] }": ["web1"],
    "inventory[certname] { facts.cpus[0] = 4 }": [],
    'inventory[certname] { facts.os.match("f.*") = "RedHat" }': ["db1"],
    r'inventory[certname] { facts."a.b"."q\"" = true }': ["db1"],
    "inventory[facts.os.release] {}": [None, {"major": "12"}, {"major": "12"}],
    'resources[certname] { tag = "WEB" }': ["web1", "web2"],
    'resources[title] { tag in ["user", "host"] }': ["ops", "web1"],
    'resources[title] { parameters.limits."open files" > 1000 and parameters.groups ~ "adm" }': ["ops"],
    "resources[title] { line is null }": ["ops"],
    "resources[max(line)] {}": [7],
    'edges[target_title] { relationship != "contains" }': ["nginx"],
    'catalogs[certname] { environments { name = "staging" } }': ["web2"],
    "environments[name] { reports { status = 'failed' } }": ["production"],
    "producers[name] {}": ["puppet"],
    "reports[configuration_version] { certname = 'web1' and latest_report? = false }": ["1"],
    "reports[count()] {}": [3],
    "reports[certname] { type = 'plan' }": ["web2"],
    "reports[certname] { events { status = 'skipped' } }": ["db1"],
    "events[resource_title] { containment_path = 'File[/b]' and containing_class = 'Base' }": ["/b"],
    "events[status] { new_value = [1] }": ["noop"],
    "package_inventory[certname] { package_name = 'curl' }": ["web1"],
    "packages[version] {}": ["7.88"],
}
REFUSALS = {
    "things {}": "no entity 'things'",
    "nodes { colour = 1 }": "no field 'colour'. It has: cached_catalog_status",
    "nodes { certname = 1 }": "is a string",
    "nodes { certname > 'a' }": "cannot compare",
    "nodes { certname = web1 }": "line 1, column 20",
    "nodes {": "ends too soon",
    "nodes { \ud800 }": "nodes { \ufffd }",
    'nodes { certname ~ "\\d" }': "Double the backslash",
    "nodes { certname ~ '(' }": "not balanced",
    "nodes { node_state = 'asleep' }": '"active", "inactive", "any"',
    "nodes { limit 0 }": "at least 1",
    "nodes[certname, count()] {}": "must be in group_by",
    "nodes[median(certname)] {}": "no function 'median'",
    "nodes { certname in facts {} }": "as many fields",
    "nodes { report_timestamp in nodes[certname] {} }": "cannot compare a string with a time",
    "producers { edges {} }": "no implicit relation",
    "reports { end_time > 'yesterday' }": "ISO 8601",
    "reports { logs = 'x' }": "only returned",
    "facts[avg(value)] {}": "cannot be answered",
    "inventory { facts.a[0]..b = 1 }": "not expected",
    '["=", "certname", "web1"]': "at the root",
    '["from", "nodes", ["like", "certname", "a"]]': "not an operator",
    '["from", "nodes", ["not"]]': "exactly one condition",
    '["from", "nodes", ["in", ["fact", "a"], ["array", [1, "a"]]]]': "one type",
}


def answer(pdb, **request):
    found = pdb.reader.answer(Request(**request))
    with found.body:
        return json.load(found.body), found.total


def test_answers(filled):
    assert {query: column(filled, query) for query in ANSWERS} == ANSWERS


def test_refusals_name_their_cause(filled):
    for query, cause in REFUSALS.items():
        with pytest.raises(QueryError) as refusal:
            filled.query_all(query)
        assert cause in str(refusal.value), query


def test_facts_and_parameters_by_name_keep_what_lacks_them_under_not(filled):
    nodes = ["extract", "certname", ["not", ["~", ["fact", "site"], "rich"]]]
    assert column(filled, ["from", "nodes", nodes]) == ["db1", "web1"]
    whole = ["extract", "title", ["=", ["parameter", "groups"], ["adm", "ops"]]]
    part = ["extract", "title", ["=", ["parameter", "groups"], ["adm"]]]
    assert [column(filled, ["from", "resources", each]) for each in (whole, part)] == [["ops"], []]


def test_pql_is_translated_to_the_ast_language(filled):
    query = 'nodes[certname] { !(certname in ["a"]) or facts { value > 1.5 } order by certname desc limit 2 }'
    condition = ["or", ["not", ["in", "certname", ["array", ["a"]]]], ["subquery", "facts", [">", "value", 1.5]]]
    expected = [
        "from",
        "nodes",
        ["extract", ["certname"], condition],
        ["order_by", [["certname", "desc"]]],
        ["limit", 2],
    ]
    assert answer(filled, query=query, ast_only=True)[0] == expected


def test_groups_are_ordered_paged_and_totalled(filled):
    query = "inventory[facts.os.family, count()] { group by facts.os.family }"
    rows, total = answer(filled, query=query, order_by=(("count", True),), limit=1, include_total=True)
    assert (rows, total) == ([{"facts.os.family": "Debian", "count": 2}], 2)


def test_children_are_inline_with_their_links(filled):
    [catalog] = filled.query_all('catalogs[edges, resources] { certname = "web2" }')
    link = {"source_type": "Stage", "source_title": "main", "target_type": "Package", "target_title": "nginx"}
    assert catalog["edges"] == {
        "href": "/pdb/query/v4/catalogs/web2/edges",
        "data": [link | {"relationship": "before"}],
    }
    assert {each["title"]: each["parameters"] for each in catalog["resources"]["data"]} == {
        "main": {},
        "nginx": {"ensure": "1.2"},
    }
    [report] = filled.query_all('reports { certname = "db1" }')
    assert [each["status"] for each in report["resource_events"]["data"]] == ["failure", "skipped"]
    assert report["logs"]["data"][0]["message"] == "Done"


def test_event_counts(filled):
    rows, _ = answer(filled, entity="event_counts", summarize_by="resource", counts_filter=[">", "failures", 0])
    counts = {"successes": 1, "failures": 1, "noops": 1, "skips": 0}
    assert rows == [{"subject_type": "resource", "subject": {"type": "File", "title": "/a"}, **counts}]
    rows, _ = answer(filled, entity="event_counts", summarize_by="containing_class", count_by="certname")
    assert [row["successes"] for row in rows] == [1]
    rows, _ = answer(filled, entity="aggregate_event_counts", summarize_by="certname")
    assert rows == [{"summarize_by": "certname", **counts, "skips": 1, "total": 2}]


def test_distinct_resources_are_chosen_before_they_are_filtered(filled):
    window = parse_time(ago(days=1)), parse_time(ago(minutes=1))
    query = ["extract", "resource_title", ["=", "status", "success"]]
    assert answer(filled, entity="events", query=query, distinct_window=window)[0] == [{"resource_title": "/b"}]


def test_explain_gives_the_plan_instead_of_the_rows(filled):
    rows, _ = answer(filled, query='nodes { certname = "web1" }', explain=True)
    assert "nodes" in json.dumps([row["query plan"] for row in rows])


def test_node_states(filled):
    assert filled.node_states() == {"changed": 1, "unchanged": 0, "failed": 1, "unreported": 1, "inactive": 1}
