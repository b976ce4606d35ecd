"""Orphans, and what --prune and --destroy remove and spare."""

import io
import re
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.agent import Node

OLD = 'file { "${d}/old": content => "precious" }'
SERVICE = """
    service { app: ensure => running, provider => base,
      start => "touch ${d}/running", stop => "test -e ${d}/conf && rm ${d}/running", status => "test -e ${d}/running" }
"""


def removed(outcome):
    return re.findall(r"/(\w+)\]/ensure: removed", outcome.output)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_an_orphan_is_listed_until_it_is_pruned_with_a_backup(node):
    node.apply(OLD)
    for flags in ([], ["--prune", "--noop"]):
        listed = node.apply("", *flags)
        assert (listed.status, node.names(), listed.orphans) == (0, ["old"], {f"File[{node.d}/old]": None})
        assert any("has left the catalog" in line["message"] for line in listed.report["logs"])
    pruned = node.apply("", "--prune")
    assert (pruned.status, pruned.having("changed"), node.names(), node.ledger) == (2, {f"File[{node.d}/old]"}, [], {})
    assert [path.read_text() for path in node.data_dir.rglob("contents")] == ["precious"]


def test_a_file_that_cannot_be_backed_up_stays_with_its_entry_and_what_it_needs(node):
    node.apply(f'file {{ "${{d}}/first": ensure => link, target => "/nowhere" }} -> {OLD}')
    (node.data_dir / "clientbucket").write_text("in the way")
    assert (node.apply("", "--prune").status, node.names()) == (4, ["first", "old"])
    assert node.command("apply", "-e", "", "--prune").status == 1
    (node.data_dir / "clientbucket").unlink()
    assert removed(node.apply("", "--prune")) == ["old", "first"]


def test_what_was_there_before_is_never_removed(node):
    for name in ("edited", "moded", "lost", "replaced", "dir/x"):
        node.write(name, "theirs")
    (node.d / "dangling").symlink_to("/nowhere")
    node.write("hosts", "192.0.2.1 theirs\n")
    code = """
        file { ["${d}/edited", "${d}/lost"]: content => ours; "${d}/moded": mode => '0600';
          "${d}/dir": ensure => directory; "${d}/replaced": ensure => link, target => '/etc';
          "${d}/dangling": content => ours, links => follow }
        host { theirs: ip => '192.0.2.2', target => "${d}/hosts" }
    """
    node.apply(code)
    (node.d / "lost").unlink()
    (node.d / "dir/x").unlink()
    node.apply(code)
    before = node.names()
    assert node.apply("", "--prune").orphans == {}
    assert (node.names(), node.ledger, "theirs" in node.read("hosts")) == (before, {}, True)


def test_what_was_edited_since_stays_even_if_a_later_run_touched_it(node):
    def code(mode, text):
        return f"""
            file {{ ["${{d}}/text", "${{d}}/clean"]: ensure => file, mode => '{mode}';
              ["${{d}}/mode", "${{d}}/swapped", "${{d}}/rewritten"]: content => '{text}' }}
        """

    node.apply(code("0644", "one") + 'file { "${d}/link": ensure => link, target => "/a" }')
    node.write("text", "their data")
    node.write("rewritten", "overwritten by the next run")
    (node.d / "mode").chmod(0o600)
    node.apply(code("0640", "two"))
    for name in ("link", "swapped"):
        (node.d / name).unlink()
        (node.d / name).symlink_to("/b")
    reasons = {name.rpartition("/")[2]: why for name, why in node.apply("", "--prune").orphans.items() if why}
    assert reasons == {
        f"{name}]": f"it has been edited since ({part})"
        for name, part in {"text": "content", "mode": "mode", "link": "target", "swapped": "type"}.items()
    }
    assert node.names() == ["link", "mode", "swapped", "text"]


def test_a_link_put_on_the_way_does_not_redirect_a_removal(node):
    node.write("elsewhere/old", "precious")
    (node.d / "home").mkdir()
    node.apply('file { "${d}/home/old": content => "precious" }')
    (node.d / "home").rename(node.d / "moved")
    (node.d / "home").symlink_to("elsewhere")
    node.apply("", "--prune")
    assert node.read("elsewhere/old") == "precious"


def test_a_directory_goes_only_once_it_is_empty(node):
    node.apply(
        'file { ["${d}/a", "${d}/a/b", "${d}/c"]: ensure => directory; ["${d}/a/b/x", "${d}/c/x"]: content => x }'
    )
    node.write("a/b/theirs", "")
    pruned = node.apply("", "--prune")
    assert node.names() == ["a", "a/b", "a/b/theirs"]
    assert pruned.orphans[f"File[{node.d}/a/b]"] == "it is not empty: it holds theirs"
    (node.d / "a/b/theirs").unlink()
    assert removed(node.apply("", "--prune")) == ["b", "a"]


def test_a_copied_tree_goes_with_its_resource_and_not_while_that_is_skipped(node):
    node.write("../tree/sub/leaf", "x")
    tree = 'file { "${d}/t": source => "${d}/../tree", recurse => true, schedule => %s }'
    node.apply(tree % "undef")
    skipped = node.apply("schedule { off: period => never } " + tree % "off", "--prune")
    assert (skipped.orphans, len(node.names())) == ({}, 3)
    assert removed(node.apply("", "--prune")) == ["leaf", "sub", "t"]


def test_a_move_a_new_title_or_another_spelling_makes_no_orphan(node):
    (node.d / "real").mkdir()
    (node.d / "alias").symlink_to("real")
    node.apply("""
        class a { file { ["${d}/moved", "${d}/titled", "${d}/alias/spelled", "${d}/parts"]: content => x } }
        include a
        host { old: name => h, ip => '192.0.2.1', target => "${d}/alias/hosts" }
        exec { old: command => "touch ${d}/ran", creates => "${d}/ran" }
    """)
    before = node.names()
    moved = node.apply(
        """
        define b() { file { "${d}/moved": content => x; new: path => "${d}//titled", content => x } }
        b { one: } file { "${d}/real/spelled": content => x }
        concat_file { whole: path => "${d}/parts" } concat_fragment { part: target => whole, content => x }
        host { h: ip => '192.0.2.1', target => "${d}/real/hosts" }
        exec { new: command => "touch ${d}/ran", creates => "${d}/ran" }
        """,
        "--prune",
    )
    assert (moved.status, moved.orphans, node.names()) == (0, {}, before)
    node.apply("", "--prune")
    assert (node.names(), node.read("real/hosts")) == (["alias", "ran", "real", "real/hosts"], "")


def test_the_new_comes_before_the_old_goes(node):
    code = """file { conf: path => "${d}/%s", content => x } ~> exec { "ls ${d} >${d}/../saw": refreshonly => true }"""
    node.apply(code % "old")
    pruned = node.apply(code % "new", "--prune")
    assert (node.read("../saw"), node.names()) == ("new\nold\n", ["new"])
    assert {"File[conf]", f"File[{node.d}/old]"} < pruned.having("changed")


@settings(max_examples=4)
@given(st.permutations("abcde"), st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2, max_size=6))
def test_dependents_go_first_through_classes_and_through_what_stays(tmp_path_factory, order, pairs):
    node = Node(tmp_path_factory.mktemp("order"))
    edges = {(order[min(pair)], order[max(pair)]) for pair in pairs if pair[0] != pair[1]}
    code = "".join(f'class {name} {{ file {{ "${{d}}/{name}": content => x }} }} include {name} ' for name in "abcde")
    for first, then in edges:
        node.write(f"{first}{then}", "")
        code += f'Class[{first}] -> file {{ "${{d}}/{first}{then}": ensure => file }} -> Class[{then}] '
    node.apply(code)
    gone = removed(node.apply("", "--prune"))
    assert sorted(gone) == list("abcde")
    assert all(gone.index(then) < gone.index(first) for first, then in edges)


def test_what_remains_keeps_what_it_uses(node):
    remains = """
        file { "${d}/dir/inner": content => "include ${d}/included\\n"; "${d}/link": ensure => link, target => linked }
        exec { "${d}/tool": refreshonly => true }
    """
    going = """
        file { "${d}/dir": ensure => directory;
          ["${d}/tool", "${d}/included", "${d}/linked", "${d}/too", "${d}/base"]: content => x }
        File["${d}/base"] -> File["${d}/tool"]
    """
    node.apply(going + remains)
    pruned = node.apply(remains, "--prune")
    assert removed(pruned) == ["too"]
    assert pruned.orphans[f"File[{node.d}/tool]"] == f"Exec[{node.d}/tool] still uses it"
    assert pruned.orphans[f"File[{node.d}/base]"] == f"File[{node.d}/tool] stays, and depends on it"


@pytest.mark.parametrize(
    ("code", "flags", "message"),
    [
        ("fail('no catalog')", [], "no catalog"),
        ("exec { 'false': }", [], "because a resource failed"),
        ("notify { n: }", ["--tags", "notify"], "because tags select"),
        ("notify { n: }", ["--skip_tags", "x"], "because tags select"),
        ("notify { n: }", ["--target", "Notify[n]"], "because the run is targeted"),
        ("", ["--environment", "staging"], "in environment production, so it goes only if --remove names it"),
        ("", ["--certname", "another"], "goes only if --remove names it"),
        ('schedule { off: period => never } file { "${d}/new": content => x, schedule => off }', [], "its schedule"),
        ("", ["--remove", "File[/typo]"], "nothing in what could be removed is File[/typo]"),
    ],
)
def test_nothing_is_inferred_from_a_doubtful_run(node, code, flags, message):
    node.apply(OLD)
    assert message in node.apply(code, "--prune", *flags).output
    assert node.names() == ["old"]
    assert removed(node.apply("", "--prune")) == ["old"]


def test_one_manifest_does_not_prune_or_destroy_what_another_wants(node):
    def apply(name, files, *flags):
        node.write(f"../{name}", "".join(f"file {{ '{node.d}/{each}': content => x }}" for each in files))
        return node.command("apply", node.d.parent / name, *flags)

    apply("a.pp", ["a", "both"])
    apply("b.pp", ["b", "both"])
    assert "Leaving alone what was created for" in apply("b.pp", [], "--prune").output
    apply("b.pp", ["b", "both"])
    apply("b.pp", [], "--destroy", "--yes")
    assert node.names() == ["a", "both"]
    assert (node.command("apply", "--destroy", "--yes").status, node.names()) == (0, [])


def test_many_removals_need_confirmation(node, monkeypatch):
    node.apply('Integer[1, 11].each |$n| { file { "${d}/f${n}": content => x } }')
    refused = node.apply("", "--prune")
    assert (refused.status, len(node.names())) == (1, 11) and "above max_removals (10)" in refused.output
    monkeypatch.setattr(sys, "stdin", Terminal("y\nyes\n"))
    assert [node.apply("", "--prune").status for _ in "12"] == [1, 2]
    assert node.names() == []


def test_an_edit_while_the_question_is_open_is_noticed(node, monkeypatch):
    class Slow(Terminal):
        def readline(self):
            node.write("old", "just edited")
            return "yes\n"

    node.apply(OLD)
    monkeypatch.setattr(sys, "stdin", Slow())
    assert (node.apply("", "--destroy").status, node.read("old")) == (4, "just edited")


def test_named_lines_go_but_not_an_edited_one_nor_the_last_key(node):
    node.d.chmod(0o755)
    node.write("hosts", "127.0.0.1 localhost\n")
    node.apply("""
        host { [plain, edited, doubled]: ip => '192.0.2.1', target => "${d}/hosts" }
        mailalias { ops: recipient => root, target => "${d}/aliases" }
        ssh_authorized_key { default: type => rsa, key => 'AAAA';
          one: target => "${d}/keys"; two: target => "${d}/keys"; only: target => "${d}/lone" }
    """)
    node.write("hosts", node.read("hosts").replace("edited", "edited alias") + "::1 doubled\n")
    kept = 'ssh_authorized_key { two: type => rsa, key => "AAAA", target => "${d}/keys" }'
    pruned = node.apply(kept, "--prune")
    assert {name for name, why in pruned.orphans.items() if why} == {
        *("Host[edited]", "Host[doubled]", "Ssh_authorized_key[only]")
    }
    assert "plain" not in node.read("hosts") and "localhost" in node.read("hosts")
    assert (node.read("aliases"), node.read("keys")) == ("", "ssh-rsa AAAA two\n")
    node.apply(kept, "--prune", "--remove", "Ssh_authorized_key[only]", "--remove", "Host[edited]")
    assert node.read("lone") == "" and "edited" in node.read("hosts")


def test_a_service_goes_on_request_and_before_its_files(node):
    node.apply('file { "${d}/conf": content => x } ->' + SERVICE)
    assert "Service[app] stays" in node.apply("", "--prune").orphans[f"File[{node.d}/conf]"]
    assert node.names() == ["conf", "running"]
    assert (node.apply("", "--prune", "--prune-also", "service").status, node.names()) == (2, [])


def test_a_service_that_was_running_already_is_not_stopped_even_after_a_restart(node):
    node.write("conf", "")
    node.write("running", "")
    node.apply(SERVICE)
    (node.d / "running").unlink()
    assert node.apply(SERVICE.replace("touch", "false")).status == 4
    assert node.apply(SERVICE).status == 2
    assert (node.apply("", "--destroy", "--yes").status, node.names()) == (0, ["conf", "running"])


def test_what_has_no_inverse_is_reported_once(node):
    node.write("conf", "")
    node.apply('exec { "touch ${d}/ran": } file_line { l: path => "${d}/conf", line => x }')
    first = node.apply("", "--prune").orphans
    assert first == dict.fromkeys([f"Exec[touch {node.d}/ran]", "File_line[l]"], "no way to undo it is known")
    assert (node.apply("", "--prune").orphans, node.read("conf"), node.names()) == ({}, "x\n", ["conf", "ran"])


def test_destroy_shows_the_list_and_asks(node, monkeypatch):
    node.write("found", "")
    code = 'file { "${d}/found": content => x; "${d}/conf": content => x } ->' + SERVICE
    node.apply(code)
    unasked = node.apply(code, "--destroy")
    assert unasked.status == 1 and f"  - Service[app]\n  - File[{node.d}/conf]\n" in unasked.output
    assert node.apply(code, "--destroy", "--noop").status == 0
    monkeypatch.setattr(sys, "stdin", Terminal("no\nyes\n"))
    assert (node.apply(code, "--destroy").status, node.names()) == (1, ["conf", "found", "running"])
    assert (node.apply(code, "--destroy").status, node.names(), node.ledger) == (2, ["found"], {})


def test_a_targeted_destroy_takes_dependents_and_not_dependencies(node):
    node.apply("""
        define site() { file { "${d}/${title}": content => x } }
        site { [base, middle, other]: } file { "${d}/top": content => x }
        Site[base] -> Site[middle] -> exec { 'true': } -> File["${d}/top"]
    """)
    assert node.apply("", "--destroy", "--yes", "--target", "Site[midle]").status == 1
    destroyed = node.apply("", "--destroy", "--yes", "--target", "Site[middle]")
    assert (removed(destroyed), destroyed.report["partial"]) == (["top", "middle"], True)


@pytest.mark.parametrize(
    "flags", [["--yes"], ["--remove", "User[a]"], ["--prune-also", "service"], ["--prune", "--destroy"]]
)
def test_a_flag_that_would_do_nothing_is_bad_usage(node, flags):
    with pytest.raises(SystemExit, match="1"):  # With detailed exit codes, 2 would mean changes.
        node.apply("", *flags)


def test_no_variable_destroys_or_confirms(node, monkeypatch):
    node.apply(OLD)
    for name in ("DESTROY", "YES", "PRUNE"):
        monkeypatch.setenv(f"BUNRAKU_{name}", "true")
    assert [node.apply("").status, node.apply("", "--destroy").status, node.names()] == [0, 1, ["old"]]
    assert "not user" in node.apply("", "--prune", "--prune-also", "user").output
    assert "use --target" in node.apply("", "--destroy", "--yes", "--tags", "a").output


@pytest.mark.parametrize(
    "user",
    [
        'file { "${d}/link": ensure => "./real/old" }',
        'file { "${d}/link": ensure => link, target => "${d}/way/old" }',
        'file_line { line: path => "${d}/way/old", line => x }',
        'exec { "cat ${d}/real//old": refreshonly => true }',
    ],
)
def test_what_is_used_under_another_spelling_stays(node, user):
    (node.d / "real").mkdir()
    (node.d / "way").symlink_to("real")
    node.apply('file { ["${d}/real/old", "${d}/old"]: content => "x\\n" }')
    pruned = node.apply(user, "--prune")
    assert pruned.orphans[f"File[{node.d}/real/old]"].endswith("still uses it")
    assert (node.read("real/old"), (node.d / "old").exists()) == ("x\n", False)
