import json
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from bunraku_ca.extensions import ADMIN
from bunraku_ca.signer import Grant
from bunraku_catalog.locks import LOCKED_VERSION
from bunraku_pdb.tables import nodes
from bunraku_server.fleet.audit import Actor
from bunraku_server.fleet.health.compiles import CompileFailures
from bunraku_server.fleet.health.survey import health_by_certname
from bunraku_server.fleet.locks import Locks, Terms
from bunraku_server.fleet.nodes import NodeSearch, statuses
from bunraku_server.fleet.tables import locks
from bunraku_server.fleet.treatment import treatment_of
from support.runs import ran
from support.server import make_csr, node_key
from support.store import facts

ALICE = Actor("alice", "command")
DAY = 24 * 60


def health(data, certname="web"):
    return health_by_certname(data)[certname].health


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        ({}, "ok"),
        ({"noop": True}, "ok"),
        ({"status": "changed"}, "changed"),
        ({"status": "changed", "corrective_change": True}, "drifted"),
        ({"noop": True, "noop_pending": True, "corrective_change": True}, "noop-pending"),
        ({"status": "failed", "noop_pending": True}, "failed"),
        ({"cached_catalog_status": "on_failure"}, "failed"),
        ({"cached_catalog_status": "explicitly_requested"}, "ok"),
    ],
)
def test_the_last_run_decides(data, report, expected):
    ran(data, "web", 40, status="failed")
    ran(data, "web", 10, **report)
    assert health(data) == expected


@pytest.mark.parametrize(
    ("gaps", "interval"),
    [
        pytest.param([], 30, id="a first run"),
        pytest.param([4], 30, id="a first run, then the daemon's"),
        pytest.param([5, 5, 5, 5], 5, id="a quick schedule"),
        pytest.param([DAY, DAY], DAY, id="a slow one"),
        pytest.param([10, DAY, DAY], DAY, id="a slow one after a first run"),
        pytest.param([DAY, DAY, 60, 7, 4, 12, 5, 9], DAY, id="runs by hand"),
        pytest.param([30, 30, *[0.5] * 12], 30, id="a script's runs"),
        pytest.param([10, 10, 10, 10, 3 * DAY, 10], 10, id="an outage"),
        pytest.param([DAY, DAY, 15, 15, 15, 15], 15, id="a schedule that changed"),
        pytest.param([50, 70, 61], 61, id="a random delay"),
    ],
)
def test_overdue_goes_by_the_interval_that_is_learned(data, gaps, interval):
    for certname, silence in (("missed-one", 2 * interval), ("missed-two", 2.3 * interval)):
        for number in range(len(gaps) + 1):
            ran(data, certname, silence + sum(gaps[number:]))
    assert (health(data, "missed-one"), health(data, "missed-two")) == ("ok", "overdue")


def test_jobs_teach_no_interval(data):
    for minutes in range(50, 20, -5):
        ran(data, "web", minutes, job_id="1")
    assert health(data) == "ok"


def test_reports_from_before_an_upgrade_teach_the_interval(data):
    for days in (3, 2):
        ran(data, "web", days * DAY)
    with data.engine.begin() as connection:
        connection.execute(update(nodes).values(run_starts=None))
    ran(data, "web", DAY)
    assert health(data) == "ok"


def test_a_slow_clock_does_not_make_a_node_overdue(data):
    long_ago = (datetime.now(UTC) - timedelta(hours=5)).isoformat()
    ran(data, "web", 1, start_time=long_ago, end_time=long_ago)
    assert health(data) == "overdue"  # The report may only have come late.
    data.pdb.submit(*facts("web", {}))
    assert health(data) == "ok"


def test_who_is_expected_to_run(data):
    (data.path / "settings.json").write_text(json.dumps({"read_only_clients": ["board"], "non_agents": ["ci-*"]}))
    data.ssl.keep_server_certified(data.authority, ())
    names = "new", "board", "ci-1", "revoked", "retired"
    for name in (*names, "waiting"):
        data.authority.submit(name, make_csr(name))
    data.authority.sign_many(names)
    data.authority.generate(Grant("admin", node_key().public_key(), extensions=[ADMIN]))
    data.authority.revoke("revoked")
    data.pdb.deactivate("retired")
    try:
        assert {row["certname"]: row["health"] for row in statuses(data, ())} == {"new": "never-ran", "retired": None}
        assert data.authority.states() == {each.name: each.state for each in data.authority.statuses()}
        assert [row["health"] for row in statuses(data, ["puppet", "waiting"])] == [None, None]
        ran(data, "puppet", 1)
        assert health(data, "puppet") == "ok"
    finally:
        data.authority.clean(*names, "admin", "waiting")


def test_nodes_are_filtered_and_paged(data):
    for name in ("web1", "web2", "web3", "db1"):
        ran(data, name, 1, status="failed")
    ran(data, "web4", 1, environment="staging")

    def found(**search):
        return [row["certname"] for row in statuses(data, (), NodeSearch(**search))]

    assert found(health=["failed"], contains="web", limit=2) == ["web1", "web2"]
    assert found(health=["failed"], after="web2") == ["web3"]
    assert found(environment="staging") == found(health=["ok", "overdue"]) == ["web4"]


def test_locked_runs_do_not_hide_how_the_last_real_one_went(data):
    ran(data, "web", 200, status="failed")
    Locks(data).disable(ALICE, ["web"], Terms(reason="repair"))
    assert health_by_certname(data)["web"] == (
        "disabled",
        "the node is disabled (repair); it has not reported a locked run yet",
    )
    for minutes in (2, 1):
        ran(data, "web", minutes, configuration_version=LOCKED_VERSION)
    assert health_by_certname(data)["web"] == ("disabled", "the node is disabled (repair)")
    Locks(data).enable(ALICE, ["web"])
    assert health(data) == "failed"
    ran(data, "web", 0)
    assert health(data) == "ok"


def test_a_node_is_told_of_the_lock_that_lasts_longest(data):
    assert treatment_of(data.engine, "web") == (None, None, False)
    Locks(data).freeze(ALICE, Terms(reason="sale", until=datetime.now(UTC) + timedelta(hours=1)))
    Locks(data).disable(ALICE, ["web"], Terms(reason="repair"))
    CompileFailures(data.engine).record("web", "no", None, None)
    assert treatment_of(data.engine, "web") == (None, ("repair", None, False), True)
    assert treatment_of(data.engine, "other").lock.is_freeze
    with data.engine.begin() as connection:
        connection.execute(update(locks).where(locks.c.reason == "sale").values(until=1))
    assert treatment_of(data.engine, "other") == (None, None, False)
    assert [lock["certname"] for lock in Locks(data).listed()] == ["web"]
