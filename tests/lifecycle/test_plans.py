"""--save-plan and --plan."""

import hashlib
import json

import pytest

from support.agent import Node

BEFORE = """
    file { "${d}/conf": content => "a\\nb\\n"; "${d}/dropped": content => x; "${d}/steady": content => x }
"""
AFTER = """
    file { "${d}/conf": content => "a\\nc\\n", mode => '0600', notify => Exec[reload];
      "${d}/new": source => "${d}/../source", noop => false; "${d}/stray": ensure => absent;
      "${d}/steady": content => x; "${d}/../tried": ensure => absent, noop => true, notify => Exec[idle] }
    exec { idle: command => "touch ${d}/idle", refreshonly => true }
    exec { reload: command => "touch ${d}/reloaded", refreshonly => true }
"""
SECRET = "correct horse battery"


@pytest.fixture
def plan(node):
    return node.d.parent / "plan"


@pytest.fixture
def planned(node, plan):
    node.write("../source", "one\n")
    node.write("stray", "")
    node.write("../tried", "")
    node.apply(BEFORE)
    return node.apply(AFTER, "--prune", "--save-plan", plan)


def snapshot(node):
    files = [*node.d.iterdir(), node.data_dir / "ledger.json"]
    return {path: (path.read_bytes(), path.stat().st_mode) for path in files}


def test_a_plan_is_shown_and_changes_nothing(node, plan, planned):
    assert (planned.status, node.names()) == (0, ["conf", "dropped", "steady", "stray"])
    assert planned.output.replace(str(node.d), "").splitlines()[1:-1] == [
        "~ File[/conf]",
        "    content changes",
        "    mode: 0644 -> 0600",
        *("    --- /conf", "    +++ /conf (new)", "    @@ -1,2 +1,2 @@", "     a", "    -b", "    +c"),
        "+ File[/new]",
        "    ensure: absent -> file",
        *("    --- /new", "    +++ /new (new)", "    @@ -0,0 +1 @@", "    +one"),
        "- File[/stray]",
        "    ensure: file -> absent",
        "~ Exec[reload]",
        "    is refreshed",
        "- File[/dropped]",
        "    is pruned, having left the catalog",
        "Plan: 1 to create, 1 to change, 2 to remove, 1 to refresh.",
    ]


def test_it_is_applied_exactly_and_only_once(node, plan, planned):
    plan.write_bytes(b"\xef\xbb\xbf" + plan.read_bytes().replace(b"\n", b"\r\n"))
    assert (node.apply(AFTER, "--plan", plan).status, node.names()) == (2, ["conf", "new", "reloaded", "steady"])
    assert "the ledger: a run" in node.apply(AFTER, "--plan", plan).output


MOVES = {
    "the host: File[/conf] is not as it was": lambda node: node.write("conf", "theirs"),
    "the host: File[/stray] is not as it was": lambda node: node.write("stray", "now it matters"),
    "the host: File[/steady] now needs content changes": lambda node: node.write("steady", "drift"),
    "the host: File[/new] no longer needs its change": lambda node: node.write("new", "one\n"),
    "the host: File[/dropped] is gone, or may no longer be removed": lambda node: node.write("dropped", "edited"),
    "the inputs: the source of File[/new] is different": lambda node: node.write("../source", "two\n"),
    "the inputs: File[/conf] is declared differently": lambda node: AFTER.replace("0600", "0640"),
    "the inputs: Notify[n] is new": lambda node: AFTER + "notify { n: }",
    "the ledger: a run": lambda node: node.apply(BEFORE + "notify { n: }") and None,
}


@pytest.mark.parametrize("message", MOVES)
def test_it_is_refused_before_any_change_if_something_moved(node, plan, planned, message):
    code = MOVES[message](node) or AFTER
    before = snapshot(node)
    refused = node.apply(code, "--plan", plan)
    assert (refused.status, snapshot(node)) == (1, before)
    heading, *moved = refused.output.replace(str(node.d), "").splitlines()[1:]
    assert "out of date" in heading and len(moved) == 1 and message in moved[0]


def test_it_is_bound_to_its_node_its_version_and_its_flags(node, plan, planned, tmp_path):
    assert "the node: it was" in node.apply(AFTER, "--plan", plan, "--certname", "other").output
    assert "another --target" in node.apply(AFTER, "--plan", plan, "--target", "Exec[reload]").output
    assert "give the same -e CODE" in node.command("apply", "--plan", plan).output
    assert "on another node" in Node(tmp_path / "other").apply(AFTER, "--plan", plan).output
    saved = json.loads(plan.read_text())
    for text, message in [
        (json.dumps(saved | {"removals": {}}), "was edited"),
        (json.dumps(saved | {"format": 1}), "plan again"),
        (json.dumps(saved | {"version": "0.0.0"}), "plan again"),
        ("notify { n: }", "is not a plan"),
    ]:
        plan.write_text(text)
        assert message in node.apply(AFTER, "--plan", plan).output
    assert "is not replaced" in node.apply(AFTER, "--save-plan", plan).output
    assert node.names() == ["conf", "dropped", "steady", "stray"]


def test_what_cannot_be_known_yet_is_marked_and_then_allowed(node, plan):
    code = """
        file { "${d}/flag": content => x }
        exec { guarded: command => "mkdir ${d}/made; echo made >${d}/made/f", onlyif => "test -e ${d}/flag" }
        -> file { "${d}/copy": source => "${d}/made/f" } -> file { "${d}/last": content => x }
        file { "${d}/late": content => Deferred(upcase, [quiet]) } ~> exec { "touch ${d}/told": refreshonly => true }
        file { "${d}/read": content => Deferred(file, ["${d}/made/f"]) }
    """
    shown = node.apply(code, "--save-plan", plan).output
    assert "its guards may answer otherwise after File[" in shown and "it has a Deferred value" in shown
    assert "Plan: 1 to create, 0 to change, 0 to remove, 0 to refresh, 6 not known yet." in shown
    assert "QUIET" not in shown + plan.read_text()
    assert node.apply(code, "--plan", plan).status == 2
    assert [node.read(name) for name in ("copy", "last", "late", "told", "read")] == [
        "made\n",
        "x",
        "QUIET",
        "",
        "made\n",
    ]


def test_a_change_that_the_plan_does_not_hold_is_not_made(node, plan):
    node.write("steady", "x")
    code = 'exec { "echo theirs >${d}/steady": } file { "${d}/steady": content => x }'
    node.apply(code, "--save-plan", plan)
    applied = node.apply(code, "--plan", plan)
    assert (applied.status, node.read("steady")) == (6, "theirs\n") and "not the one in the plan" in applied.output


def test_a_plan_that_would_fail_is_not_saved(node, plan):
    shown = node.apply('file { "${d}/f": source => "/no/such/file" }', "--save-plan", plan)
    assert (shown.status, plan.exists()) == (1, False) and f"! File[{node.d}/f]" in shown.output


def test_it_holds_no_secret_and_no_plain_digest_of_one(node, plan):
    node.write("theirs", "nobody marked this")
    node.apply(f'file {{ "${{d}}/was": content => Sensitive("old {SECRET[::-1]}") }}')
    code = f"""
        $secret = Sensitive('{SECRET}')
        file {{ "${{d}}/key": content => $secret; "${{d}}/was": content => plain; "${{d}}/theirs": content => x;
          "${{d}}/unwrapped": content => $secret.unwrap }}
        concat_file {{ "${{d}}/parts": }} concat_fragment {{ f: target => "${{d}}/parts", content => $secret }}
        notify {{ n: message => $secret; "told ${{$secret.unwrap}}": }}
        host {{ h: ip => '192.0.2.1', comment => $secret, target => "${{d}}/hosts" }}
    """
    shown = node.apply(code, "--save-plan", plan, "--show_diff").output
    digests = [hashlib.new(kind, SECRET.encode()).hexdigest()[:16] for kind in ("sha256", "md5")]
    assert not [each for each in (SECRET, SECRET[::-1], *digests) if each in shown + plan.read_text()]
    assert "nobody marked this" not in plan.read_text()
    assert "declared differently" in node.apply(code.replace(SECRET, "another"), "--plan", plan).output
    assert (node.apply(code, "--plan", plan).status, node.read("key")) == (2, SECRET)


def test_a_plan_remembers_its_manifest_its_targets_and_a_destroy(node, plan):
    node.write("../modules/m/manifests/init.pp", f"class m {{ file {{ '{node.d}/m': content => x }} }}")
    node.write("../site.pp", f"include m file {{ '{node.d}/other': content => x }}")
    site, modules = node.d.parent / "site.pp", node.d.parent / "modules"
    node.command("apply", site, "--modulepath", modules, "--target", "Class[m]", "--save-plan", plan)
    assert "not for code given with -e" in node.apply("", "--plan", plan).output
    assert (node.command("apply", "--plan", plan).report["partial"], node.names()) == (True, ["m"])
    assert "1 to remove" in node.command("apply", "--destroy", "--save-plan", plan).output
    assert (node.command("apply", "--plan", plan).status, node.names()) == (1, ["m"])
    assert (node.command("apply", "--plan", plan, "--yes").status, node.names()) == (0, [])


def test_it_shows_no_removal_that_waits_for_a_schedule(node, plan):
    node.apply('file { "${d}/old": content => x }')
    code = 'file { "${d}/new": content => x, schedule => never }'
    shown = node.apply(code, "--prune", "--save-plan", str(plan)).output
    assert "waits for its schedule" in shown and "0 to remove" in shown
    assert (node.apply(code, "--plan", str(plan)).status, node.names()) == (0, ["old"])
