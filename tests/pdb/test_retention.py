import time
from datetime import timedelta

import pytest
from sqlalchemy import func, select

from bunraku_migrations.database import open_database
from bunraku_pdb.tables import metadata
from bunraku_pdb.times import format_time, milliseconds
from support.store import (
    NOW,
    ago,
    catalog,
    change,
    column,
    deactivation,
    edge,
    facts,
    fleet,
    report,
    resource,
    store_on,
)

NEVER = timedelta(0)


def steps_of_a_pass(pdb):
    return sum(iter(pdb.prune_step, False))


def test_a_silent_node_expires_and_comes_back_with_its_next_run(pdb):
    for name in ("silent", "pinned"):
        pdb.submit(*facts(name, {"a": 1}, producer_timestamp=ago(days=8)))
    pdb.submit(*facts("heard", {"a": 1}, producer_timestamp=ago(days=6)))
    pin = {"certname": "pinned", "producer_timestamp": ago(days=8), "expire": {"facts": False}}
    pdb.submit("configure expiration", 1, pin)
    steps_of_a_pass(pdb)
    assert column(pdb, "nodes[certname] { node_state = 'inactive' and expired is not null }") == ["silent"]
    pdb.submit(*facts("silent", {"a": 1}, producer_timestamp=ago(days=-1)))
    assert column(pdb, "facts[certname] {}") == ["heard", "pinned", "silent"]


def test_an_inactive_node_is_purged_after_its_lifetime(pdb):
    pdb.submit(*deactivation("long ago", ago(days=15)))
    pdb.submit(*deactivation("lately", ago(days=13)))
    steps_of_a_pass(pdb)
    assert column(pdb, "nodes[certname] { node_state = 'any' }") == ["lately"]


def test_a_lifetime_of_zero_is_for_ever(engine):
    pdb = store_on(engine, node_ttl=NEVER, node_purge_ttl=NEVER, report_ttl=NEVER)
    pdb.submit(*report("a", change("/x", time=ago(days=900)), producer_timestamp=ago(days=900)))
    pdb.submit(*deactivation("b", ago(days=900)))
    steps_of_a_pass(pdb)
    assert column(pdb, "events[certname] {}") == ["a"]
    assert column(pdb, "nodes[certname] { node_state = 'inactive' }") == ["b"]


def test_old_reports_go_a_batch_at_a_time(engine):
    pdb = store_on(engine, node_ttl=NEVER)
    for number in range(205):
        pdb.submit(*report("a", producer_timestamp=ago(days=15, seconds=number)))
    pdb.submit(*report("b", change("/x")))
    assert pdb.prune_step()
    assert column(pdb, "reports[count()] {}") == [6]
    steps_of_a_pass(pdb)
    assert column(pdb, "reports[certname] {}") == column(pdb, "events[certname] {}") == ["b"]
    assert column(pdb, "nodes[certname] { latest_report_hash is null }") == ["a"]


def test_events_can_go_before_their_report(engine):
    pdb = store_on(engine, resource_events_ttl=timedelta(days=1))
    pdb.submit(*report("a", change("/old", time=ago(days=2)), change("/new")))
    steps_of_a_pass(pdb)
    assert column(pdb, "events[resource_title] {}") == ["/new"]


def test_pruning_keeps_what_is_used_and_purging_leaves_nothing(engine, pdb):
    for command in fleet():
        pdb.submit(*command)
    assert pdb.purge("web1")
    assert not pdb.purge("web1")
    everything = [f"{entity} {{}}" for entity in ("catalogs", "inventory", "fact_paths", "reports", "environments")]
    before = list(map(pdb.query_all, everything))
    steps_of_a_pass(pdb)
    assert list(map(pdb.query_all, everything)) == before
    for name in ("web2", "db1", "Old1"):
        pdb.purge(name)
    steps_of_a_pass(pdb)
    with engine.connect() as connection:
        left = {
            table.name: connection.scalar(select(func.count()).select_from(table)) for table in metadata.sorted_tables
        }
    del left["uptime"], left["exports_version"]
    assert left == dict.fromkeys(left, 0)


def test_the_file_stops_growing_under_a_steady_fleet(tmp_path, monkeypatch):
    engine = open_database(f"sqlite:///{tmp_path}/store.db")
    pdb = store_on(engine, report_ttl=timedelta(hours=5))
    pages = []
    monkeypatch.setattr("bunraku_pdb.uptime._LONGEST_STEP", 2 * 3600_000)
    for hour in range(30):
        stamp = {"producer_timestamp": ago(hours=-hour)}
        for name in "abc":
            files = [resource("File", f"/{each}", content=f"{name}{hour}" * 100) for each in range(20)]
            pdb.submit(*facts(name, {"mounts": {f"/run/{hour}/{each}": 1 for each in range(20)}}, **stamp))
            pdb.submit(*catalog(name, files, [edge(files[0], each) for each in files[1:]], **stamp))
            pdb.submit(*report(name, *(change(f"/{each}") for each in range(20)), **stamp))
        monkeypatch.setattr("bunraku_pdb.store.now", lambda hour=hour: int(time.time() + 3600 * hour) * 1000)
        steps_of_a_pass(pdb)
        with engine.connect() as connection:
            pages.append(connection.exec_driver_sql("PRAGMA page_count").scalar())
    engine.dispose()
    # Indexes split at random, so a few pages come and go. One hour's data is more than that.
    assert pages[-1] - pages[10] < pages[1] - pages[0]


class Timeline:
    """A store whose clock is set by hand, in minutes from now. Lifetimes are half an hour."""

    def __init__(self, engine, monkeypatch):
        lifetimes = dict.fromkeys(("node_ttl", "node_purge_ttl", "report_ttl"), timedelta(minutes=30))
        self.pdb = store_on(engine, **lifetimes)
        self.time = milliseconds(NOW)
        for module in ("store", "times", "ingest.facts"):
            monkeypatch.setattr(f"bunraku_pdb.{module}.now", lambda: self.time)

    def at(self, *minutes):
        for minute in minutes:
            self.time = milliseconds(NOW) + minute * 60_000
            self.pdb.prune()

    def run(self, name, value=1):
        stamp = {"producer_timestamp": format_time(self.time)}
        self.pdb.submit(*facts(name, {"a": value}, **stamp))
        self.pdb.submit(*report(name, configuration_version=str(value), **stamp))


YEAR = 365 * 24 * 60


@pytest.mark.parametrize("wrong", [YEAR, -YEAR])
def test_lifetimes_count_only_the_time_in_which_a_server_ran(engine, monkeypatch, wrong):
    line = Timeline(engine, monkeypatch)
    line.at(0)
    line.run("before")
    line.run("during")
    line.at(9, wrong)
    line.run("during", 2)
    line.at(wrong + 9, 100, 109)
    assert column(line.pdb, "nodes[certname] {}") == ["before", "during"]
    assert column(line.pdb, "reports[count()] {}") == [3]
    line.at(118)
    assert column(line.pdb, "nodes[certname] {}") == ["during"]


def test_what_a_wrong_clock_dated_gives_way_to_fresh_data(engine, monkeypatch):
    line = Timeline(engine, monkeypatch)
    line.at(YEAR)
    for name in ("runs", "returns", "leaves"):
        line.run(name)
    line.pdb.deactivate("returns")
    line.at(0)
    line.run("runs", 2)
    line.run("returns", 3)
    line.pdb.deactivate("leaves")
    line.pdb.submit(*facts("runs", {"a": "stale"}, producer_timestamp=ago(hours=1)))
    assert column(line.pdb, "facts[value] {}") == [2, 3]
    assert column(line.pdb, "reports[configuration_version] { latest_report? = true and node_state = 'active' }") == [
        "2",
        "3",
    ]
