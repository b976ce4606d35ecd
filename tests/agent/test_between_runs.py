"""What one run of the agent leaves for the next."""

import pytest

from conformance.tools import CONFORMANCE
from support import BUNRAKU
from support.agent import on_a_copy_of_the_host
from support.faults import given, known_fault
from support.server import free_port


@known_fault("By default, a refresh is lost when its receiver is skipped")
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


@known_fault("Pruning removes a file whose successor is only on trial, with noop")
def test_pruning_waits_for_a_successor_under_noop(node):
    given(node.apply("file { \"${d}/old\": content => 'x' }").status == 2, "the first run")
    pruned = node.apply("file { \"${d}/new\": content => 'x', noop => true }", "--prune")
    given("Applied catalog" in pruned.output, pruned.output)
    assert (node.d / "old").exists() or (node.d / "new").exists()


@known_fault("Pruning removes a file that has become a declared package's conffile")
@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_pruning_leaves_a_package_its_conffile():
    output = on_a_copy_of_the_host(
        f"""
        . {CONFORMANCE}/apply/helpers.sh
        deb bk-app 1.0
        repo
        expect 2 "file {{ '/etc/bk-app.conf': content => 'mine' }} -> package {{ bk-app: }}"
        (expect 0 'package {{ bk-app: }}' --prune --yes) || true
        [[ ! -e /etc/bk-app.conf ]] || echo the conffile stays
        """
    )
    given(output.count("Applied catalog") == 2, output)
    assert "the conffile stays" in output
