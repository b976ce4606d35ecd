"""Python manifests: their requisites in plans and targets, their calls, and their outputs."""

import textwrap

import pytest

SITE = """
    conf = state("conf").file.managed(path=f"{d}/conf", content="x")
    state("changed").cmd.run(f"/bin/touch {d}/changed").onchanges(conf)
    state("heard").cmd.wait(f"/bin/touch {d}/heard").listen(conf)
    state("rescued").cmd.run(f"/bin/touch {d}/rescued").onfail(conf)
    state("other").file.managed(path=f"{d}/other", content="x")
    output("where", d)
"""


@pytest.fixture
def apply(node):
    def run(code, *flags):
        head = f"from bunraku.dsl import output, state\nd = {str(node.d)!r}\n"
        node.write("../site.py", head + textwrap.dedent(code))
        return node.command("apply", "--detailed-exitcodes", node.d.parent / "site.py", *flags)

    return run


def test_requisites_are_marked_in_a_plan_and_followed_when_it_is_applied(node, apply):
    plan = node.d.parent / "plan"
    shown = apply(SITE, "--save-plan", plan)
    assert node.names() == [] and "its requisites decide in its turn" in shown.output
    applied = apply(SITE, "--plan", plan)
    assert (applied.status, node.names()) == (2, ["changed", "conf", "heard", "other"])
    assert f'Output: where = "{node.d}"' in applied.output


def test_what_reacts_to_a_target_takes_part(node, apply):
    assert (apply(SITE, "--target", "File[conf]").status, node.names()) == (2, ["changed", "conf", "heard"])


def test_what_reacts_to_a_refreshed_resource_takes_part(node, apply):
    code = """
        conf = state("conf").file.managed(path=f"{d}/conf", content="x")
        reload = state("reload").cmd.wait("/bin/false").watch(conf)
        state("rollback").cmd.run(f"/bin/touch {d}/rolled-back").onfail(reload)
    """
    assert (apply(code, "--target", "File[conf]").status, node.names()) == (6, ["conf", "rolled-back"])


@pytest.mark.parametrize("flags", [["--save-plan", "plan"], ["--target", "File[conf]"]])
def test_nothing_is_applied_ahead_of_a_plan_or_a_target(node, apply, flags, monkeypatch):
    monkeypatch.chdir(node.d)
    refused = apply('state("conf").file.managed(path=f"{d}/conf", content="x")()', *flags)
    assert (refused.status, node.names()) == (1, [])


def test_what_is_applied_at_once_is_no_orphan_and_respects_protection(node, apply):
    host = 'state("db").host.{}(ip="192.0.2.1", target=f"{{d}}/hosts"{})'
    apply(host.format("present", ""))
    assert apply(host.format("present", "") + "()", "--prune").orphans == {}
    apply(host.format("present", ', tag="prevent_destroy"'))
    assert "which is protected" in apply(host.format("absent", "") + "()").output
    assert "db" in node.read("hosts")
    (node.data_dir / "ledger.json").write_text("{")
    assert "it may be protected" in apply(host.format("absent", "") + "()").output
    assert "db" in node.read("hosts")


def test_destroy_applies_nothing_at_once(node, apply):
    apply('state("old").file.managed(path=f"{d}/old", content="x")')
    code = 'state("new").file.managed(path=f"{d}/new", content="x")()'
    assert (apply(code, "--destroy", "--yes").status, node.names()) == (2, [])
