import os
import pickle
import pty
import re
import subprocess

import psutil
import pytest

from bunraku_compiler.analysis.impact import cache
from support import BUNRAKU
from support.analysis import SITE, write
from support.server import eventually

APP = {
    SITE: "include app",
    "modules/app/manifests/init.pp": """class app (Integer $port) {
      file { '/etc/app.conf': content => "host ${trusted['certname']}\\nport ${port}\\n" }
      ~> service { 'app': ensure => running }
    }""",
    "data/common.yaml": "app::port: 80",
}
UNCHANGED = dict.fromkeys("abc", "unchanged")
EXPORTS = """
if $facts['role'] == 'web' {
  @@file { "/pool/${trusted['certname']}": content => %s, tag => 'pool' }
} else {
  File <<| tag == 'pool' |>>
}
"""


def test_only_the_node_that_read_the_change_is_compiled(site):
    site.deploy(APP, {"data/nodes/a.yaml": "app::port: 81"})
    assert site.impact("--json").json["compiled"] == {"from": ["a", "b", "c"], "to": ["a"]}
    run = site.impact("--json")
    assert (run.status, run.json["compiled"]) == (2, {"from": [], "to": ["a"]})
    node = run.json["nodes"]["a"]
    assert (node["changed"], node["refreshed"]) == (["Class[App]", "File[/etc/app.conf]"], ["Service[app]"])
    assert site.statuses() == UNCHANGED | {"a": "changed"}


def test_one_edit_is_shown_once_with_its_nodes(site):
    site.deploy(APP, {"data/roles/web.yaml": "app::port: 81"})
    out = site.impact().out
    assert out.count("+port 81") == 1
    assert "~ File[/etc/app.conf]  modules/app/manifests/init.pp:2\n    on 2 nodes: a, b\n" in out


def test_added_and_removed_resources(site):
    site.deploy({SITE: "package { ['old', 'kept']: }"}, {SITE: "\npackage { ['kept', 'new']: }"})
    node = site.impact("--json").json["nodes"]["c"]
    assert [node[key] for key in ("added", "removed", "changed")] == [["Package[new]"], ["Package[old]"], []]


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [("1", "1.0", 2), ("1", "true", 2), ("'x'", "Sensitive('x')", 2), ("{a => 1, b => 2}", "{b => 2, a => 1}", 0)],
)
def test_values_are_compared_with_their_types(site, before, after, status):
    site.deploy(*({SITE: f"notify {{ n: message => {value} }}"} for value in (before, after)))
    assert site.impact().status == status


def test_containment_of_a_class_is_a_change(site):
    site.deploy(
        *({SITE: f"class inner {{}} class outer {{ {verb} inner }} include outer"} for verb in ("include", "contain"))
    )
    assert site.impact("--json").json["nodes"]["a"]["changed"] == ["Class[Inner]"]


def test_the_environments_name_and_place_and_the_time_are_no_difference(site):
    message = "[$environment, $server_facts, $settings::modulepath, find_file('m/f'), lookup('k'), Timestamp()]"
    files = {
        SITE: f"notify {{ n: message => String({message}) }}",
        "modules/m/files/f": "",
        "data/common.yaml": "k: '%{environment}'",
        "environment.conf": "config_version = /bin/false",
    }
    site.deploy(files, {SITE: f"# A comment\r\n{files[SITE]}"})
    run = site.impact("--json")
    assert (run.status, run.json["compiled"]["to"]) == (0, ["a", "b", "c"])


def test_a_global_hierarchy_that_names_the_environment_reads_each_version(site):
    level = f"{{name: L, datadir: '{site.environments}/%{{environment}}/old', path: all.yaml}}"
    write(site.root, {"global.yaml": f"version: 5\nhierarchy: [{level}]"})
    site.deploy({SITE: "notify { lookup('k'): }", "old/all.yaml": "k: one"}, {"old/all.yaml": "k: two"})
    nodes = site.impact("--json", "--hiera-config", site.root / "global.yaml").json["nodes"]
    assert nodes["a"]["added"] == ["Notify[two]"]


def test_a_module_path_outside_the_environment_that_differs(site):
    for name in ("production", "feature"):
        write(site.root, {f"{name}/m/manifests/init.pp": f"class m {{ notify {{ {name}: }} }}"})
    site.deploy({SITE: "include m", "environment.conf": "modulepath = shared"})
    for name in ("production", "feature"):
        (site.environments / name / "shared").symlink_to(site.root / name)
    assert site.impact("--json").json["nodes"]["a"]["added"] == ["Notify[feature]"]


def test_served_files_are_compared_without_a_compile(site):
    files = {
        SITE: """file { '/one': source => ['puppet:///modules/m/absent', 'puppet:///modules/m/one'] }
          ~> service { s: }
          file { '/tree': source => 'puppet:///modules/m/tree', recurse => true }
          file { '/gone': source => 'puppet:///modules/m/gone' }
          file { '/quiet': source => 'puppet:///modules/m/quiet', show_diff => false }""",
        **{f"modules/m/files/{name}": "old\n" for name in ("one", "tree/x/deep", "gone", "quiet", "unused")},
    }
    change = {"one": "new\n", "tree/x/image": b"\0\xff", "gone": None, "quiet": "private"}
    site.deploy(files, {f"modules/m/files/{name}": content for name, content in change.items()})
    out = site.impact().out
    for expected in ("-old\n    +new\n", "x/image: added (binary, 2 bytes)", "missing from", "changed (secret)"):
        assert expected in out
    assert "Refreshed\n  Service[s]" in out and "and 0 under feature" in out and "private" not in out
    site.deploy(files, {"modules/m/files/unused": "new\n"})
    assert site.impact().status == 0


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ("", ["a.bak", "sub/b", "top"]),
        ("ignore => ['*.bak', sub]", ["top"]),
        ("recurselimit => 1", ["a.bak", "top"]),
        ("links => follow", ["a.bak", "link/c", "sub/b", "top"]),
    ],
)
def test_a_served_folder_is_compared_as_an_agent_would_fetch_it(site, options, wanted):
    names = [f"modules/m/files/{name}" for name in ("tree/top", "tree/a.bak", "tree/sub/b", "other/c")]
    code = f"file {{ '/t': source => 'puppet:///modules/m/tree', recurse => true, {options} }}"
    site.deploy({SITE: code} | dict.fromkeys(names, "old\n"), dict.fromkeys(names, "new\n"))
    for tree in site.production.parent.glob("*/modules/m/files/tree"):
        (tree / "link").symlink_to("../other")
        (tree / "sub/loop").symlink_to("..")
    assert re.findall(r"served file (\S+):", site.impact().out) == wanted


def test_served_links_in_a_module_that_lies_elsewhere(site):
    code = """file { '/d': source => 'puppet:///modules/m/d', recurse => true, links => follow }
      file { '/managed': source => 'puppet:///modules/m/l' }
      file { '/followed': source => 'puppet:///modules/m/l', links => follow }"""
    site.deploy({SITE: code, "modules/other/README": ""})
    for name in ("production", "feature"):
        files = site.root / f"release-{name}/files"
        write(files, {"real": name, "d/plain": "", name: "equal"})
        (files / "d/x").symlink_to("../real")
        (files / "l").symlink_to(name)
        (site.environments / name / "modules/m").symlink_to(files.parent)
    assert site.impact("--json").json["nodes"]["a"]["changed"] == ["File[/d]", "File[/managed]"]


def test_a_ruby_that_cannot_start_harms_no_code_that_needs_none(site):
    write(site.root, {"ruby": "junk"})
    (site.root / "ruby").chmod(0o755)
    site.deploy(APP)
    assert site.statuses("--ruby", site.root / "ruby") == UNCHANGED


def test_workers_end_with_the_command(site):
    site.nodes(**{f"web{number}": {} for number in range(12)})
    site.deploy({SITE: f"generate('/bin/sh', '-c', 'echo $PPID >{site.root}/worker; sleep 1')"})
    command = [BUNRAKU, "impact", "--from", "production", "--to", "feature", *site.flags, "--facts-dir", site.facts]
    with subprocess.Popen(command) as process:
        eventually(lambda: (site.root / "worker").exists())
        workers = psutil.Process(process.pid).children()
        process.kill()
    eventually(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in workers))


def test_refreshes_follow_classes_execs_and_fragments(site):
    code = """
      class config { file { '/a': content => '%s' } file { '/b': before => Service[ordered] } }
      class daemon { service { inside: } service { off: ensure => stopped } }
      include config, daemon
      Class[config] ~> Class[daemon]
      exec { '/bin/reload': refreshonly => true, subscribe => File['/a'] } ~> service { chained: }
      service { ordered: require => File['/a'] }
      concat_file { '/whole': } ~> service { whole: }
      %s"""
    site.deploy(
        {SITE: code % ("1", "concat_fragment { part: target => '/whole', content => x }")}, {SITE: code % ("2", "")}
    )
    refreshed = site.impact("--json").json["nodes"]["a"]["refreshed"]
    assert refreshed == ["Exec[/bin/reload]", "Service[chained]", "Service[inside]", "Service[whole]"]


def test_a_changed_export_reaches_its_collector(site):
    site.deploy({SITE: EXPORTS % "lookup('k')", "data/common.yaml": "k: one"}, {"data/nodes/a.yaml": "k: two"})
    answer = site.impact("--json").json
    assert site.statuses() == UNCHANGED | {"c": "changed"}
    assert (answer["nodes"]["c"]["changed"], answer["nodes"]["a"]["exports"]) == (["File[/pool/a]"], ["File[/pool/a]"])
    assert answer["compiled"]["to"] == ["a", "c"]


def test_a_query_selects_nodes_and_the_exports_of_the_others_still_count(site):
    site.deploy({SITE: EXPORTS % "lookup('k')", "data/common.yaml": "k: one"}, {"data/nodes/a.yaml": "k: two"})
    assert site.statuses("--query", "inventory { facts.role = 'db' }") == {"c": "changed"}
    answer = site.impact("--json", "--no-cache", "--query", "nodes[certname] { certname = 'b' }").json
    assert (list(answer["nodes"]), answer["compiled"]["from"]) == (["b"], ["b"])
    for query, cause in [("nodes { certname = 'z' }", "selects no node"), ("facts[name] {}", "field certname")]:
        run = site.impact("--query", query)
        assert (run.status, run.out) == (1, "") and cause in run.err


def test_a_node_that_fails_keeps_its_exports(site):
    site.deploy({SITE: EXPORTS % "lookup('k')", "data/common.yaml": "k: one"}, {"data/nodes/a.yaml": "k: ["})
    assert site.statuses() == UNCHANGED | {"a": "failed"}


def test_exports_that_never_settle_are_refused(site):
    site.nodes(a={}, b={})
    site.deploy({SITE: """@@notify { $trusted['certname']: message => generate('/bin/date', '+%N') } Notify <<| |>>"""})
    run = site.impact()
    assert run.status == 1 and "still changes after" in run.err


@pytest.mark.parametrize("content", ["Sensitive(lookup('k'))", "\"pw ${Sensitive(lookup('k')).unwrap}\""])
def test_secrets_are_compared_but_neither_shown_nor_kept(site, content):
    files = {SITE: EXPORTS % content, "data/common.yaml": "k: hunter-one"}
    site.deploy(files, {"data/nodes/a.yaml": "k: hunter-two"})
    for _ in ("afresh", "from the cache, which lacks the secret that c collects from b"):
        run, answer = (
            site.impact("--html", site.root / "i.html", "--markdown", site.root / "i.md"),
            site.impact("--json"),
        )
        assert answer.json["nodes"]["c"]["changed"] == ["File[/pool/a]"]
        assert "content: changed (secret)" in run.out
        assert (
            "hunter" not in run.out + answer.out + (site.root / "i.html").read_text() + (site.root / "i.md").read_text()
        )
    kept = list((site.cache / "impact").iterdir())
    assert [file.stat().st_mode & 0o777 for file in kept] == [0o600]
    assert not any(b"hunter" in file.read_bytes() for file in kept)
    outcomes = pickle.loads(kept[0].read_bytes())
    assert {name: "hunter" in str(each.contents()) for name, each in outcomes.items()} == dict.fromkeys("abc", False)


def test_what_an_agent_would_not_diff_is_not_shown(site):
    code = """
        define concat::fragment($target, $content) { concat_fragment { $name: target => $target, content => $content } }
        concat_file { quiet: path => '/quiet', show_diff => false; '/loud': }
        concat::fragment { one: target => '/quiet', content => 'hunter-N'; two: target => '/loud', content => 'open-N' }
        concat_fragment { three: target => quiet, source => 'puppet:///modules/m/part' }
        ini_setting { four: path => '/ini', setting => key, value => 'hunter-N', show_diff => false }
        augeas { five: changes => 'set /files/key hunter-N', show_diff => false }
    """
    site.deploy(*({SITE: code.replace("-N", f"-{n}"), "modules/m/files/part": f"hunter-{n}"} for n in (1, 2)))
    out = site.impact().out
    assert out.count("changed (secret)") == 5 and "+open-2" in out
    assert "hunter" not in out


def test_a_types_passwords_are_not_shown(site):
    code = """
        user { a: password => 'hunter-N' }
        yumrepo { a: password => 'hunter-N', proxy_password => 'hunter-N', descr => 'open-N' }
        service { a: logonpassword => 'hunter-N' }
        scheduled_task { a: password => 'hunter-N' }
    """
    site.deploy(*({SITE: code.replace("-N", f"-{n}")} for n in (1, 2)))
    out = site.impact().out
    assert out.count("changed (secret)") == 5 and "open-2" in out
    assert "hunter" not in out


def test_failures_and_cycles(site):
    code = "file { '/d': %s } file { ['/d/e', '/d/e/f']: }\n"
    code += "if $trusted['certname'] == %s { fail(\"no ${trusted['certname']}\") }"
    site.deploy({SITE: code % ("", "a")}, {SITE: code % ("require => File['/d/e/f']", "b")})
    run = site.impact()
    assert run.status == 1
    assert "Newly failing\n  manifests/site.pp:2:" in run.out and "No longer failing" in run.out
    assert "cycles\n  File[/d] => File[/d/e] => File[/d/e/f] => File[/d]\n    on 2 nodes: a, c" in run.out
    site.deploy({SITE: code % ("require => File['/d/e/f']", "b")})
    assert site.statuses() == UNCHANGED | {"b": "failed"}
    out = site.impact().out
    assert "Already failing" in out and "On 2 nodes a dependency cycle remains" in out


def test_the_cache_follows_facts_and_code_and_survives_damage(site):
    site.deploy(APP | {"data/roles/db.yaml": "app::port: 5"}, {"data/roles/db.yaml": "app::port: 6"})
    assert site.statuses() == UNCHANGED | {"c": "changed"}
    site.nodes(a={"role": "db"}, b={"role": "web", "uptime": 9}, c={"role": "db"})
    assert site.impact("--json").json["compiled"] == {"from": ["a"], "to": ["a", "c"]}
    write(site.production, {"data/roles/db.yaml": "app::port: 6"})
    assert site.statuses() == UNCHANGED
    for file in (site.cache / "impact").iterdir():
        file.write_bytes(file.read_bytes().replace(b"roles", b"rolez"))
    assert site.impact("--json").json["compiled"] == {"from": ["a", "b", "c"], "to": []}


def test_the_cache_is_bounded_and_optional(site, monkeypatch):
    site.deploy(APP)
    site.impact("--no-cache")
    assert not (site.cache / "impact").exists()
    monkeypatch.setattr(cache, "MAX_BYTES", 2000)
    monkeypatch.setattr(cache, "NODES_IN_A_FILE", 1)
    site.impact()
    sizes = [file.stat().st_size for file in (site.cache / "impact").iterdir()]
    assert 0 < len(sizes) < 3 and sum(sizes) <= 2000


def test_what_cannot_be_asked_again_is_always_compiled(site):
    site.deploy(
        {
            SITE: "if $facts['role'] == db { notify { generate('/bin/cat', find_file('m/f')): } }",
            "modules/m/files/f": "one",
        },
        {"modules/m/files/f": "two"},
    )
    run = site.impact()
    assert "+ Notify[two]" in run.out and "1 node must always be compiled" in run.out


@pytest.mark.needs("ruby")
def test_a_changed_ruby_function_and_what_it_requires(site):
    function = "require_relative '../../help'\nPuppet::Functions.create_function(:word) { def word = HELP }"
    files = {SITE: "notify { word(): }", "modules/m/lib/puppet/functions/word.rb": function}
    site.deploy(files | {"modules/m/lib/help.rb": "HELP = 'one'"}, {"modules/m/lib/help.rb": "HELP = 'two'"})
    assert {tuple(node["added"]) for node in site.impact("--json").json["nodes"].values()} == {("Notify[two]",)}


def test_many_nodes_in_workers_with_progress_and_colour_on_a_terminal(site):
    site.nodes(**{f"web{number}": {"role": "web"} for number in range(12)}, lb={"role": "lb"})
    site.deploy({SITE: EXPORTS % "one"}, {SITE: EXPORTS % '"two\\u001b]0;x"'})
    ours, theirs = pty.openpty()
    command = [BUNRAKU, "impact", "--from", "production", "--to", "feature", *site.flags, "--facts-dir", site.facts]
    variables = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=variables) as process:
        os.close(theirs)
        shown = b""
        with open(ours, "rb", 0) as terminal, pytest.raises(OSError):  # Linux's way to say that it is closed.
            while chunk := terminal.read(4096):
                shown += chunk
    assert process.returncode == 2
    assert b"Compiling feature" in shown and b"13/13" in shown
    assert shown.count(b"\x1b[32m+two\\x1b]0;x\x1b[0m") == 12


def test_the_classifier_is_asked(site):
    write(site.root, {"enc": "#!/bin/sh\n[ $1 = b ] && echo 'classes: [app]' || echo 'classes: []'"})
    (site.root / "enc").chmod(0o755)
    site.deploy(APP | {SITE: ""}, {"data/common.yaml": "app::port: 81"})
    assert site.statuses("--external-nodes", site.root / "enc") == UNCHANGED | {"b": "changed"}


@pytest.mark.parametrize(
    ("facts", "flags", "message"),
    [
        ({}, ["--to", "absent"], "Could not find environment 'absent'"),
        ({"a.json": "[1]"}, [], "must hold a map"),
        ({"a.yaml": "{}"}, [], "both the facts of a"),
    ],
)
def test_bad_input(site, facts, flags, message):
    site.deploy(APP)
    write(site.facts, facts)
    run = site.impact(*flags)
    assert (run.status, run.out) == (1, "") and message in run.err
