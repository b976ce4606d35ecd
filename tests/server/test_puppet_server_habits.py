"""Odd things that sites rely on Puppet Server to take."""

import signal
import time

import pytest

from support.server import CA, V3, eventually, make_csr, notices, post_catalog, write_files

pytestmark = pytest.mark.scenario


def test_environments_are_listed_though_one_names_confdir(serve, tmp_path):
    write_files(tmp_path, {"code/legacy/environment.conf": "modulepath = modules:$confdir/modules"})
    assert serve().admin.get(f"{V3}/environments").json()["environments"].keys() == {"legacy", "production"}


def test_a_classifier_may_give_empty_parameters_and_symbols_as_keys(serve, tmp_path):
    answer = "classes: {one: '', two: []}\n:parameters:\n  :tier: gold\n"
    write_files(tmp_path, {"answer": answer, "classify": f"#!/bin/sh\ncat {tmp_path}/answer"})
    manifest = "class one { notify { one: } } class two { notify { two: message => $tier } }"
    server = serve(manifest, "--external-nodes", tmp_path / "classify")
    assert notices(post_catalog(server.enrol("a"), "a")) == {"one": None, "two": "gold"}


def test_an_odd_line_of_autosign_conf_is_passed_over(serve, tmp_path):
    write_files(tmp_path, {"autosign.conf": "db*.example.test\n*.example.test\n"})
    server = serve("", "--autosign", tmp_path / "autosign.conf")
    server.anonymous.put(f"{CA}/certificate_request/new.example.test", content=make_csr("new.example.test"))
    assert server.anonymous.get(f"{CA}/certificate/new.example.test").status_code == 200
    assert "autosign.conf:1 is passed over" in server.log


@pytest.mark.needs("ruby")
def test_a_huge_integer_fact_keeps_every_digit(serve):
    serial = 42540766411282592856903984951653826561
    server = serve("""notify { serial: message => "${facts[serial]} ${inline_template('<%= @serial.succ %>')}" }""")
    for _ in range(2):
        reply = post_catalog(server.enrol("a"), "a", {"serial": serial})
        assert notices(reply) == {"serial": f"{serial} {serial + 1}"}
    assert [row["value"] for row in server.stored("facts/serial", "a")] == [serial]


def test_a_trial_takes_the_domain_as_a_list(serve):
    name = "web1.example.test"
    trusted = {"certname": name, "hostname": "web1", "domain": ["example", "test"], "authenticated": "remote"}
    request = {
        "certname": name,
        "environment": "production",
        "persistence": {"facts": False, "catalog": False},
        "facts": {"values": {}},
        "trusted_facts": {"values": trusted},
    }
    server = serve("notify { host: message => $trusted[hostname] }")
    assert notices(server.admin.post("/puppet/v4/catalog", json=request)) == {"host": "web1"}


def test_the_server_outlives_sighup(serve):
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # Under nohup, the server would ignore it anyway.
    try:
        server = serve("notify { served: }")
    finally:
        signal.signal(signal.SIGHUP, inherited)
    node = server.enrol("a")
    server.process.send_signal(signal.SIGHUP)
    time.sleep(2)
    assert server.process.poll() is None
    assert eventually(lambda: post_catalog(node, "a").is_success)


def test_sighup_rereads_the_settings_unless_they_are_wrong(serve, tmp_path):
    write_files(tmp_path, {"settings.toml": "", "extra/notes": "noted"})
    server = serve("", "--config", tmp_path / "settings.toml")
    board = server.enrol("board")

    def answers_after(settings, logged):
        write_files(tmp_path, {"settings.toml": settings})
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: logged in server.log)
        paths = "/pdb/query/v4/nodes", f"{V3}/file_content/extra/notes?environment=production"
        return [board.get(path).is_success for path in paths]

    assert answers_after("read_only_clients = ['board']\n[[access]]\npath = 1", "stay as they were") == [False, False]
    settings = f"read_only_clients = ['board']\nmax_queue = 5\nmounts.extra = '{tmp_path}/extra'"
    assert answers_after(settings, "reloaded the settings") == [True, True]
    assert "only at a restart: max_queue\n" in server.log
