"""What the console's lists are made of: facts across the fleet, the table of nodes, runs, tasks and queries."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select, text, update

from bunraku_pdb.tables import IS_EVENTFUL, reports
from bunraku_server.errors import BadRequest
from bunraku_server.fleet import facts as fleet_facts
from bunraku_server.fleet.audit import Actor
from bunraku_server.fleet.fact_names import Condition, dotted, parse_name, parse_names
from bunraku_server.fleet.health.activity import RunFilter, recent_runs, runs_over_time
from bunraku_server.fleet.health.report import read_report
from bunraku_server.fleet.inventory import Inventory, Selection
from bunraku_server.fleet.querying import query_table
from bunraku_server.fleet.tables import tasks
from bunraku_server.fleet.tasks import Tasks
from support.runs import corrected, failing, minutes_ago, ran
from support.store import change, deactivation, facts

STORABLE = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"))


@given(STORABLE | st.just("facts"), st.lists(STORABLE | st.integers(0, 99), max_size=3), STORABLE)
def test_any_fact_and_value_can_be_named(root, steps, value):
    path = (root, *steps)
    assert parse_name(dotted(path)) == path
    assert parse_names(f"{dotted(path)}, other") == list(dict.fromkeys([dotted(path), "other"]))
    assert Condition.parse(str(Condition(path, "=", value))) == (path, "=", value)


@pytest.mark.parametrize("condition", ["", "=x", "a..b=1", "a<few", 'a."\\q"=1', "!a=1", "a=~b"])
def test_a_malformed_condition_is_refused(condition):
    with pytest.raises(BadRequest):
        Condition.parse(condition)


@pytest.fixture
def fleet(data):
    for name, values in {
        "a": {"cores": 4, "os": {"name": "Debian", "release": {"major": "12"}}, "nics": {"eth0.1": ["x"]}},
        "b": {"cores": "16", "os": {"name": "Debian", "release": {"major": "9"}}},
        "c": {"cores": 16, "os": {"name": "RedHat"}, "100%": True, "roles": ["web", "db", "web"]},
        "gone": {"cores": 16, "os": {"name": "Debian"}},
    }.items():
        data.pdb.submit(*facts(name, values))
        ran(data, name, 1)
    data.pdb.submit(*deactivation("gone", minutes_ago(0)))
    return data


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        (["cores=16"], "bc"),
        (["cores > 4", "os.name~deb"], "b"),
        (["cores<5"], "a"),
        (["os.release.major!=12"], "bc"),
        (["os.release.major"], "ab"),
        (["!os.release.major"], "c"),
        (['nics."eth0.1".0=x'], "a"),
        (["100%=true"], "c"),
        (["unknown=1"], ""),
        (["roles=db"], "c"),
        (["roles!=db"], "ab"),
        (['nics."eth0.1"=x'], "a"),
        (["os.release"], "ab"),
        (["!os.release"], "c"),
        (["facts.os.name == RedHat"], "c"),
        (["os.release.major>=12"], "a"),
    ],
)
def test_nodes_are_chosen_by_their_facts(fleet, conditions, expected):
    assert Inventory(fleet, Selection(fact=conditions)).names == list(expected)


def test_numbers_sort_as_numbers_and_retired_nodes_are_listed_on_request(fleet):
    inventory, columns = Inventory(fleet, Selection()), ["os.release.major"]
    ordered = inventory.ordered("-facts.os.release.major", columns)
    rows = [(each.certname, *each.facts) for each in inventory.entries(ordered, columns)]
    assert rows == [("a", "12"), ("b", "9"), ("c", None)]
    assert Inventory(fleet, Selection(retired=True)).names == ["a", "b", "c", "gone"]


def test_a_spread_counts_active_nodes_whatever_the_values_type(fleet):
    assert fleet_facts.spreads_of(fleet, [("cores",), ("os", "release", "major"), ("roles",), ("os", "release")]) == [
        ([("16", 2), ("4", 1)], 3, 0),
        ([("12", 1), ("9", 1)], 2, 1),
        ([("db", 1), ("web", 1)], 1, 2),
        ([], 2, 1),
    ]
    assert fleet_facts.top_names(fleet) == ["100%", "cores", "nics", "os", "roles"]
    assert fleet_facts.names_below(fleet, ("os", "release")) == ["os.release.major"]
    assert fleet_facts.names_containing(fleet, "SE.MA") == ["os.release.major"]
    assert fleet_facts.names_containing(fleet, "%") == ["100%"]


def test_runs_are_counted_and_listed_by_one_outcome(data):
    kinds = {
        "failed": [{"status": "failed"}, {"cached_catalog_status": "on_failure"}],
        "noop-pending": [{"status": "changed", "noop_pending": True}],
        "changed": [{"status": "changed"}],
        "unchanged": [{}, {"noop_pending": False}, {"status": None}],
    }
    for outcome, runs in kinds.items():
        for minutes, run in enumerate(runs):
            ran(data, outcome, minutes, **run)
    hours = runs_over_time(data, 3_600_000, 2)
    for outcome, runs in kinds.items():
        assert sum(hour.counts[outcome] for hour in hours) == len(runs)
        assert [run.certname for run in recent_runs(data, RunFilter(outcome=outcome))] == [outcome] * len(runs)


@pytest.mark.parametrize("opened", ["sqlite"], indirect=True)
def test_sqlite_knows_the_condition_of_the_index_of_eventful_runs(data):
    query = select(reports.c.status).where(IS_EVENTFUL, reports.c.receive_time > 0)
    spelled = query.compile(data.engine, compile_kwargs={"literal_binds": True})
    with data.engine.connect() as connection:
        assert "reports_eventful" in str(connection.execute(text(f"EXPLAIN QUERY PLAN {spelled}")).all())


def test_a_report_gives_each_resource_its_own_diff(data):
    def line(source, message):
        return {"level": "notice", "source": source, "message": message, "tags": [], "time": minutes_ago(1)}

    logs = [line(f"/Stage[main]/Base/File[{title}]/content", f"\n--- {title}") for title in ("/a[1]", "/b[1]")]
    ran(data, "a", 1, change("/b[1]"), corrected("/a[1]"), failing("/c", "no"), status="failed", logs=logs)
    (run,) = recent_runs(data, RunFilter(node="a"))
    told = [(each.fate, each.resource.title, each.diffs) for each in read_report(data, run.hash, withholds=False)[3]]
    assert told == [
        ("failed", "/c", []),
        ("corrected", "/a[1]", ["\n--- /a[1]"]),
        ("changed", "/b[1]", ["\n--- /b[1]"]),
    ]
    withheld = read_report(data, run.hash, withholds=True)
    assert "[1]" not in str(withheld) and "'no'" not in str(withheld)


def test_a_task_whose_server_died_is_lost_and_an_ended_one_stays_so(data):
    records = Tasks(data.engine)
    dead, ended = (records.create(Actor("a", "console"), "deploy", "x") for _ in range(2))
    records.note(ended, "finished", [1])
    records.note(ended, "running", {})
    with data.engine.begin() as connection:
        connection.execute(update(tasks).values(touched=0))
    assert [records.get(each)[-2:] for each in (dead, ended)] == [("lost", {}), ("finished", [1])]


@pytest.mark.parametrize(
    ("paging", "offset", "expected", "has_more"),
    [("", 0, "ab", True), ("", 2, "c", False), ("limit 2", 0, "ab", False), ("limit 1 offset 1", 0, "b", False)],
)
def test_a_page_of_an_answer_keeps_to_the_querys_own_paging(fleet, paging, offset, expected, has_more):
    table = query_table(fleet, f"nodes[certname] {{ order by certname {paging} }}", offset, 2, withholds=False)
    assert table == (["certname"], [[name] for name in expected], has_more)
