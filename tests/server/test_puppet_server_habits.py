"""Odd things that sites rely on Puppet Server to take."""

import signal
import time

import pytest

from support.faults import known_fault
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


@known_fault("A line of autosign.conf that is no valid pattern stops the server from starting")
def test_an_odd_line_of_autosign_conf_is_passed_over(serve, tmp_path):
    write_files(tmp_path, {"autosign.conf": "db*.example.test\n*.example.test\n"})
    server = serve("", "--autosign", tmp_path / "autosign.conf")
    server.anonymous.put(f"{CA}/certificate_request/new.example.test", content=make_csr("new.example.test"))
    assert server.anonymous.get(f"{CA}/certificate/new.example.test").status_code == 200


@known_fault("An integer fact past 64 bits loses digits")
def test_a_huge_integer_fact_keeps_every_digit(serve):
    serial = 42540766411282592856903984951653826561
    server = serve('notify { serial: message => "${facts[serial]}" }')
    assert notices(post_catalog(server.enrol("a"), "a", {"serial": serial})) == {"serial": str(serial)}
    assert [row["value"] for row in server.stored("facts/serial", "a")] == [serial]


@known_fault("A trial compile refuses trusted.domain as a list of labels, which catalog_diff sends")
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


@known_fault("SIGHUP ends the server")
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
