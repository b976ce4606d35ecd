"""What one run of the agent leaves for the next."""

import json

import pytest

from conformance.tools import CONFORMANCE
from support import BUNRAKU
from support.agent import on_a_copy_of_the_host
from support.faults import given
from support.server import free_port, write_files


def test_a_refresh_waits_for_a_receiver_that_was_skipped(node):
    code = """
        file { "${d}/conf": content => 'new', notify => Exec[reload] }
        exec { check: command => "test -e ${d}/fixed" }
        exec { reload: command => "touch ${d}/reloaded", refreshonly => true, require => Exec[check] }
    """
    given(node.apply(code).status == 6, "the first run changes the file and fails")
    node.write("fixed", "")
    node.apply(code)
    assert (node.d / "reloaded").exists()


def test_a_refresh_that_the_receivers_own_noop_declined_is_not_kept(node):
    code = """
        define site() { exec { reload: command => "touch ${::d}/reloaded", path => '/bin', refreshonly => true } }
        file { "${d}/conf": content => 'new' } ~> site { a: noop => %s }
    """
    assert "Would have triggered" in node.apply(code % "true").output
    assert "Would have triggered" not in node.apply(code % "true").output
    assert (node.apply(code % "false").status, node.names()) == (0, ["conf"])


def test_the_first_reason_for_disabling_is_kept(node):
    run = "agent", "--test", "--certname", "a.test", "--server", "localhost", "--serverport", free_port()
    node.command("agent", "--disable", "disk swap")
    given("disk swap" in node.command(*run).output, "a run gives the reason")
    assert "keeps that reason: disk swap" in node.command("agent", "--disable", "load test").output
    assert "disk swap" in node.command(*run).output


@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_a_stock_agents_lock_holds_where_its_ssldir_is_used():
    on_a_copy_of_the_host(f"""
        agent() {{ {BUNRAKU} agent --server 127.0.0.1 --key-type ec "$@" 2>&1 || true; }}
        puppet agent --disable 'disk swap'
        shared=(--ssldir "$(puppet config print ssldir)/")
        agent --test "${{shared[@]}}" | grep "disabled by Puppet's lock (disk swap)"
        agent --enable "${{shared[@]}}" | grep 'puppet agent --enable'
        agent --test --agent-disabled-lockfile "$(puppet config print agent_disabled_lockfile)" | grep 'disk swap'
        agent --test | grep 'Could not reach'
        puppet agent --enable
        agent --test "${{shared[@]}}" | grep 'Could not reach'
    """)


@pytest.mark.parametrize("exists", [False, True])
def test_pruning_waits_for_a_successor_under_noop(node, exists):
    given(node.apply("file { \"${d}/old\": content => 'x' }").status == 2, "the first run")
    if exists:
        node.write("new", "stale")
    code = "define site() { file { \"${::d}/new\": content => 'x' } } site { a: noop => %s }"
    for flags in ([], ["--noop"], ["--save-plan", node.d.parent / "plan"]):
        assert "that its noop holds back" in node.apply(code % "true", "--prune", *flags).output
    assert (node.d / "old").exists()
    node.apply(code % "false" + ' file { "${d}/../data": ensure => absent, force => true, noop => true }', "--prune")
    assert node.names() == ["new"]


@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_pruning_leaves_a_package_its_files_until_it_goes_too():
    on_a_copy_of_the_host(f"""
        . {CONFORMANCE}/apply/helpers.sh
        deb bk-app 1.0
        repo
        both="file {{ ['/etc/bk-app.conf', '/etc/bk-app.con?']: content => 'mine' }} -> package {{ bk-app: }}"
        expect 2 "$both"
        expect 2 'package {{ bk-app: }}' --prune --yes | grep 'stays: it belongs to the package bk-app'
        same "$(echo /etc/bk-app.con?)" /etc/bk-app.conf
        expect 0 '' --prune --yes
        expect 2 '' --prune --prune-also package --yes
        test ! -e /etc/bk-app.conf
    """)


@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_pruning_leaves_an_rpm_its_file_under_another_spelling():
    on_a_copy_of_the_host("""
        expect 2 "file { ['/lib/bk-app.conf', '/lib/bk-other.conf']: content => 'mine' }"
        printf '%s\\n' 'Name: bk-app' 'Version: 1' 'Release: 1' 'Summary: s' 'License: MIT' 'BuildArch: noarch' \\
          %description d %install 'install -D /dev/null %{buildroot}/usr/lib/bk-app.conf' \\
          %files '%config(noreplace) /usr/lib/bk-app.conf' >bk.spec
        rpmbuild --quiet -bb --define '_topdir /srv/t' bk.spec
        rpm --install --nodeps --force-debian RPMS/noarch/*.rpm
        expect 2 '' --prune --yes | grep 'stays: it belongs to the package bk-app'
        same "$(echo /lib/bk-*.conf)" /lib/bk-app.conf
        expect 2 '' --prune --yes --remove 'File[/lib/bk-app.conf]'
    """)


def corrective(outcome):
    events = (event for status in outcome.report["resource_statuses"].values() for event in status["events"])
    return {event["property"]: event["corrective_change"] for event in events}


def test_each_property_is_corrective_or_not_by_itself(node):
    code = 'file { "${d}/a": content => %s, mode => "%s" }'
    node.apply(code % ("one", "0644"))
    (node.d / "a").chmod(0o666)
    assert corrective(node.apply(code % ("two", "0644"))) == {"content": False, "mode": True}
    node.write("a", "edited")
    assert corrective(node.apply(code % ("two", "0600"))) == {"content": True, "mode": False}
    node.write("a", "edited")
    assert corrective(node.apply(code % ("three", "0600"))) == {"content": True}
    (node.d / "a").unlink()
    assert corrective(node.apply(code % ("four", "0600"))) == {"ensure": True}


def test_the_state_has_no_trace_of_a_secret_and_still_tells_other_drift(node):
    code = 'file { "${d}/a": content => Sensitive(%s), mode => "0600" }'
    node.apply(code % "one")
    before = json.loads((node.data_dir / "state.json").read_text())["intents"]
    (node.d / "a").chmod(0o666)
    assert corrective(node.apply(code % "two")) == {"content": False, "mode": True}
    assert json.loads((node.data_dir / "state.json").read_text())["intents"] == before


def test_a_refresh_that_the_last_release_left_due_is_delivered_once(node):
    state = {"checked": {}, "settled": {"File[a]": 1}, "owed": {"Exec[reload]": 1}}
    write_files(node.data_dir, {"state.json": json.dumps(state)})
    code = "exec { reload: command => 'true', refreshonly => true }"
    assert [node.apply(code).status, node.apply(code).status] == [2, 0]
