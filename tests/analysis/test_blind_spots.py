"""Changes that `impact` must not miss, and secrets that it must not show."""

import random
import re

import pytest

from bunraku_compiler.analysis.impact.order import moves
from support.analysis import SITE
from support.eyaml import encrypted_hiera
from support.faults import given


def execs(*names):
    return "".join(f"exec {{ '/bin/{name}': }}\n" for name in names)


def test_resources_that_swap_places(site):
    site.deploy({SITE: execs("a", "b", "c", "x", "y")}, {SITE: execs("x", "y", "a", "new", "b", "c")})
    run = site.impact()
    assert "Exec[/bin/x] now comes before Exec[/bin/a]\n    on 3 nodes: a, b, c\n     with Exec[/bin/y]\n" in run.out
    assert site.impact("--json").json["nodes"]["a"]["moved"] == ["Exec[/bin/x]", "Exec[/bin/y]"]
    site.deploy({SITE: execs("a", "b", "c")}, {SITE: execs("b", "c", "a")})
    run = site.impact()
    assert run.status == 2
    assert "Exec[/bin/a] now comes after Exec[/bin/c]" in run.out


def test_declarations_that_swap_places_and_keep_their_order(site):
    arrow = "Exec['/bin/a'] -> Exec['/bin/b']"
    site.deploy({SITE: execs("a", "b") + arrow}, {SITE: execs("b", "a") + arrow})
    assert site.impact().status == 0


def test_moves_are_few_and_true():
    chance = random.Random(1)
    for size in range(40):
        before = [str(each) for each in range(size % 9)]
        after = chance.sample(before, len(before))
        found = moves(before, after)
        moved = {resource for move in found for resource in move.resources}
        assert [each for each in before if each not in moved] == [each for each in after if each not in moved]
        for resources, earlier, passed in found:
            for resource in resources:
                assert (after.index(resource) < after.index(passed)) == earlier
                assert (before.index(resource) < before.index(passed)) != earlier


PLUGINS = {
    SITE: """
        node a { exec { '/bin/x': } }
        node b { notify { x: message => Deferred('m::later', []) } }
        node c { notify { x: message => Deferred('inline_epp', ["<%=\\nm::rendered() %>"]) } }
    """,
    "modules/m/lib/facter/role.rb": "require 'puppet_x/for_facts'",
    "modules/m/lib/puppet/provider/exec/own.rb": "require_relative '../../../puppet_x/for_exec'",
    "modules/m/lib/puppet/functions/m/later.rb": "call_function('m::inner')",
    "modules/m/lib/puppet/functions/m/now.rb": "require 'puppet_x/for_now'",
}


@pytest.mark.parametrize(
    ("plugin", "reached"),
    [
        ("lib/facter/role.rb", "abc"),
        ("facts.d/role.txt", "abc"),
        ("lib/bunraku/facts/role.py", "abc"),
        ("lib/puppet_x/for_facts.rb", "abc"),
        ("lib/augeas/lenses/app.aug", "abc"),
        ("lib/puppet/provider/exec/own.rb", "a"),
        ("lib/puppet_x/for_exec.rb", "a"),
        ("lib/puppet/functions/m/later.rb", "b"),
        ("lib/puppet/functions/m/inner.rb", "b"),
        ("lib/puppet/functions/m/rendered.rb", "c"),
        ("lib/puppet_x/for_now.rb", ""),
        ("lib/puppet/reports/chat.rb", ""),
    ],
)
def test_a_plugin_that_changes_makes_the_nodes_that_run_it_unknown(site, plugin, reached):
    site.deploy(PLUGINS, {f"modules/m/{plugin}": "# changed"})
    assert site.statuses() == {name: "unknown" if name in reached else "unchanged" for name in "abc"}
    run = site.impact()
    assert (run.status, f"m/{plugin}" in run.out) == ((2, True) if reached else (0, False))


def test_a_plugin_that_is_deployed_during_the_comparison(site):
    folder = site.environments / "feature/modules/m/facts.d"
    manifest = f"$_out = generate('/usr/bin/install', '-D', '/dev/null', '{folder}/role.txt')"
    site.nodes(a={})
    site.deploy({SITE: manifest, "modules/m/README": ""})
    assert "m/facts.d/role.txt" in site.impact().out


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"README": "new"}, "unchanged"),
        ({"environment.conf": ""}, "unchanged"),
        ({"environment.conf": "config_version = bin/verison $environment"}, "unknown"),
        ({"bin/version": "exit 1"}, "unknown"),
    ],
)
def test_a_config_version_that_may_fail(site, change, status):
    site.deploy({SITE: "", "environment.conf": "config_version = bin/version $environment", "bin/version": ""}, change)
    assert set(site.statuses().values()) == {status}


@pytest.mark.parametrize("name", ["run", "tree/run"])
def test_a_mode_that_comes_from_the_source(site, name):
    manifest = f"""
        File {{ source => 'puppet:///modules/m/{name.partition("/")[0]}', recurse => true }}
        node a {{ file {{ '/x': source_permissions => use }} }}
        node b {{ file {{ '/x': source_permissions => use, mode => '0644' }} }}
        node c {{ file {{ '/x': }} }}
    """
    site.deploy({SITE: manifest, f"modules/m/files/{name}": ""})
    (site.environments / "feature/modules/m/files" / name).chmod(0o751)
    assert site.statuses() == {"a": "changed", "b": "unchanged", "c": "unchanged"}
    assert "becomes 0751" in site.impact().out


def test_a_program_in_the_environment_is_run_in_each_version(site):
    manifest = """
        $root = "${settings::environmentpath}/${environment}"
        node a { notify { x: message => generate('/bin/cat', "${root}/users") } }
        node b { notify { x: message => generate('/bin/sh', '-c', "cat ${root}/users") } }
        node c { }
    """
    site.deploy({SITE: manifest, "users": "alice"}, {"users": "bob"})
    assert site.statuses() == {"a": "changed", "b": "unknown", "c": "unchanged"}
    site.deploy({SITE: manifest, "users": "alice"})
    assert set(site.statuses().values()) == {"unchanged"}


@pytest.mark.needs("ruby")
@pytest.mark.parametrize("code", ["`true`", "IO.popen(['true']).read", "require 'open3'; Open3.capture2('true')[0]"])
def test_ruby_that_runs_a_program(site, code):
    files = {SITE: "notify { x: message => template('m/t.erb') }", "modules/m/templates/t.erb": f"<% {code} %>"}
    site.nodes(a={})
    site.deploy(files, {"users": "bob"})
    assert site.statuses() == {"a": "unknown"}


def test_a_deploy_during_the_comparison(site, tmp_path):
    """The first compile deploys, after it has read the manifest."""
    deploy = f"cd {site.environments}; test -e done || cp feature/{SITE} production/{SITE}; touch done"
    manifest = f"$_out = generate('/bin/sh', '-c', '{deploy}') notify {{ WHICH: }}"
    site.deploy({SITE: manifest.replace("WHICH", "old")}, {SITE: manifest.replace("WHICH", "new")})
    run = site.impact()
    assert "the code of production changed while it was compared" in run.err
    assert run.status == 0


@pytest.mark.needs("ruby")
def test_a_file_that_a_template_reads(site):
    manifest = """
        $root = "${settings::environmentpath}/${environment}"
        notify { x: message => inline_template('<%= File.read("#{@root}/extra/users") %>') }
    """
    site.deploy({SITE: manifest, "extra/users": "alice"}, {"extra/users": "bob"})
    assert set(site.statuses().values()) == {"changed"}


@pytest.mark.needs("ruby")
def test_a_secret_that_is_escaped_stays_masked(site, tmp_path):
    manifest = """
        file { '/etc/dsn':  content => "postgres://app:${escape(lookup('dsn'))}@db.example.test:PORT/app" }
        file { '/etc/json': content => pretty({ password => lookup('json'), port => PORT }) }
    """
    function = "Puppet::Functions.create_function(:{0}) {{ def {0}(value) = {1} }}"
    files = encrypted_hiera(tmp_path, dsn="DSNSECRET p@ss", json='JSONSECRET"x') | {
        SITE: manifest.replace("PORT", "5432"),
        "lib/puppet/functions/escape.rb": function.format("escape", "value.gsub(' ', '%20')"),
        "lib/puppet/functions/pretty.rb": function.format("pretty", "JSON.pretty_generate(value)"),
    }
    site.deploy(files, {SITE: manifest.replace("PORT", "5433")})
    markdown, html = tmp_path / "report.md", tmp_path / "report.html"
    run = site.impact("--markdown", markdown, "--html", html)
    given(run.status == 2, run)
    assert not re.findall("DSNSECRET|JSONSECRET", run.out + run.err + markdown.read_text() + html.read_text())
