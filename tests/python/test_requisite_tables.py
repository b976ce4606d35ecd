"""What bunraku's agent does for each requisite. D has the requisite, and T is its target."""

import pytest

from support.python import Machine, done

TARGETS = ("same", "changed", "failed", "blocked", "half", "gated")
ONE_TARGET = {
    "require": ("runs", "runs", "fails", "fails", "fails", "runs"),
    "watch": ("runs", "runs refresh", "fails", "fails", "fails", "runs"),
    "listen": ("runs", "runs refresh", "runs", "runs", "runs refresh", "runs"),
    "onchanges": ("idle", "runs", "fails", "fails", "fails", "idle"),
    "onfail": ("idle", "idle", "runs", "runs", "runs", "idle"),
    # A dry run cannot foresee that a change will fail, so `half` is a predicted change.
    "prereq": ("idle", "runs", "fails", "fails", "runs", "idle"),
}
CELLS = [
    (kind, target, wanted) for kind, row in ONE_TARGET.items() for target, wanted in zip(TARGETS, row, strict=True)
]
SEVERAL = [
    ({"require": "same failed"}, "fails"),
    ({"watch": "changed failed"}, "fails"),
    ({"watch": "changed same changed"}, "runs refresh"),
    ({"listen": "changed failed changed"}, "runs refresh"),
    ({"onchanges": "same changed"}, "runs"),
    ({"onchanges": "changed failed"}, "fails"),
    ({"onfail": "same failed"}, "runs"),
    ({"onfail": "same changed"}, "idle"),
    ({"prereq": "changed same changed"}, "runs"),
    ({"prereq": "changed failed"}, "fails"),
    ({"onchanges": "changed", "onfail": "failed"}, "runs"),
    ({"onchanges": "same", "onfail": "failed"}, "idle"),
    ({"onchanges": "changed", "onfail": "same"}, "idle"),
    ({"require": "failed", "onfail": "failed"}, "fails"),
    ({"require": "failed", "onchanges": "same"}, "fails"),
]
# D is declared first, so that only a requisite can put T before it.
TABLES = f"""
def target(id, kind):
    if kind == "blocked":
        return probe(id, "changed").require(probe(id + " cause", "failed"))
    if kind == "gated":
        return probe(id, "changed").onchanges(probe(id + " cause"))
    return probe(id, kind)

for kind, behaviour, _ in {CELLS}:
    name = f"{{kind}} {{behaviour}}"
    getattr(probe("D " + name), kind)(target("T " + name, behaviour))
    holder = probe("D in " + name)
    getattr(target("T in " + name, behaviour), kind + "_in")(holder)

for number, (requisites, _) in enumerate({SEVERAL}):
    holder = probe(f"D {{number}}")
    for kind, behaviours in requisites.items():
        for index, behaviour in enumerate(behaviours.split()):
            getattr(holder, kind)(target(f"T {{number}} {{kind}} {{index}}", behaviour))
probe("last")
"""


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return Machine(tmp_path_factory.mktemp("tables")).apply(TABLES)


def fate(outcome, name):
    status = outcome.report["resource_statuses"][f"Probe[{name}]"]
    if calls := done(outcome, name):
        return " ".join(calls).replace("read", "runs")
    return "fails" if status["failed"] or status["skipped"] else "idle"


@pytest.mark.parametrize("form", ["", "in "])
@pytest.mark.parametrize(("kind", "target", "wanted"), CELLS)
def test_one_target(tables, form, kind, target, wanted):
    assert fate(tables, f"D {form}{kind} {target}") == wanted


@pytest.mark.parametrize("number", range(len(SEVERAL)), ids=[str(each[0]) for each in SEVERAL])
def test_several_targets(tables, number):
    assert fate(tables, f"D {number}") == SEVERAL[number][1]


def sequence(outcome, name):
    return [f"{what} {who[0]}" for what, who in outcome.calls if who[2:] == name]


@pytest.mark.parametrize(
    ("name", "order"),
    [
        ("require changed", "read T, change T, read D"),
        ("watch changed", "read T, change T, read D, refresh D"),
        ("listen changed", "read D, read T, change T, refresh D"),
        ("onchanges changed", "read T, change T, read D"),
        ("onfail failed", "read T, read D"),
        ("prereq changed", "read T, read D, read T, change T"),
        ("prereq same", "read T, read T"),
        ("prereq failed", "read T"),
        ("prereq blocked", ""),
        ("prereq gated", ""),
    ],
)
def test_order(tables, name, order):
    assert ", ".join(sequence(tables, name)) == order


def test_listeners_come_at_the_very_end_as_results_of_their_own(tables):
    after = tables.calls[tables.calls.index(("read", "last")) + 1 :]
    assert ("refresh", "D listen changed") in after
    assert "Probe[listener_D listen changed]" in tables.having("changed")
    assert "Probe[D listen changed]" not in tables.having("changed")


def test_one_failed_dry_run_fails_the_prereq_and_no_target_is_applied(tables):
    number = SEVERAL.index(({"prereq": "changed failed"}, "fails"))
    assert f"Probe[D {number}]" in tables.having("failed")
    assert done(tables, f"T {number} prereq 0") == ["read"]


def test_the_rules_beside_the_tables(machine):
    outcome = machine.apply("""
        changed, failed = probe("changed", "changed"), probe("failed", "failed")
        probe("watches and changes", "changed").watch(changed)
        probe("also subscribes", "changed", subscribe=probe("other", "changed")).watch(changed)
        probe("watches and fails", "failed").watch(changed)
        state("no refresh").file.directory(d).watch(changed)
        probe("listens and changes", "changed").listen(changed)
        probe("listens and fails", "failed").listen(changed)
        probe("listens, blocked").listen(changed).require(failed)
        probe("after a listener").watch(probe("listens").listen(changed))
        state("deaf").notify.declared().listen(changed)
        probe("prereq fails", "failed").prereq(probe("spared", "changed"))
        probe("prereq stays", "changed").prereq(probe("fails for real", "late"))
        probe("first", "changed").prereq(probe("second", "changed").prereq(probe("third", "changed")))
        probe("first, idle", "changed").prereq(probe("second, idle", "changed").prereq(probe("third, same")))
        probe("before a restart").prereq(probe("restarts").watch(changed))
        probe("after the rollback").require(probe("rollback", "changed").onfail(failed))
        probe("both").require(failed).onfail(failed)
        probe("nothing to wait for").onchanges(probe("none", "changed", for_each=[]))
    """)
    calls = {name: " ".join(done(outcome, name)) for _, name in outcome.calls}
    assert calls["watches and changes"] == "read change"
    assert calls["also subscribes"] == "read change refresh"
    assert "Probe[watches and fails]" in outcome.having("failed")
    assert "File[no refresh]" not in outcome.having("failed")
    assert calls["listens and changes"] == "read change refresh"
    assert calls["listens and fails"] == "read refresh"
    assert calls["listens, blocked"] == "refresh"
    assert calls["after a listener"] == "read"
    assert "Notify[listener_deaf]" in outcome.having("failed")
    assert calls["spared"] == "read"
    assert calls["prereq stays"] == "read change"
    changes = [
        name for what, name in outcome.calls if what == "change" and name.startswith(("first", "second", "third"))
    ]
    assert changes == ["first", "second", "third"]
    assert calls["before a restart"] == calls["after the rollback"] == "read"
    assert calls.keys().isdisjoint(["both", "nothing to wait for"])


def test_noop_takes_a_predicted_change_for_a_change_and_only_predicts_refreshes(machine):
    outcome = machine.apply(
        """
        changed, same = probe("changed", "changed"), probe("same")
        for kind in ("watch", "listen", "onchanges"):
            getattr(probe(kind), kind)(changed)
        probe("idle").onchanges(same)
        probe("prereq").prereq(probe("later", "changed"))
        """,
        "--noop",
    )
    assert {what for what, _ in outcome.calls} == {"read"}
    assert [name for name in ("onchanges", "idle", "prereq") if done(outcome, name)] == ["onchanges", "prereq"]
    assert outcome.output.count("Would have triggered 'refresh'") == 2


def test_a_change_that_is_only_predicted_causes_no_real_one(machine):
    outcome = machine.apply("""
        held = probe("held", "changed", noop=True)
        probe("after", "changed").onchanges(held)
        probe("listens").listen(held)
        probe("before", "changed").prereq(probe("held too", "changed", noop=True))
    """)
    assert {what for what, _ in outcome.calls} == {"read"}
    assert {"Probe[after]", "Probe[before]"} <= outcome.having("out_of_sync")


def test_a_defined_type_stands_for_all_that_it_holds(machine):
    outcome = machine.apply("""
        @define
        def pair(title, does="same"):
            probe(f"{title} 1")
            probe(f"{title} 2", does)

        changed, same = state("changed").pair.declared(does="changed"), state("same").pair.declared()
        failed = state("failed").pair.declared(does="failed")
        state("on").pair.declared().onchanges(changed)
        state("off").pair.declared().onchanges(same)
        state("rollback").pair.declared().onfail(failed)
        state("listens").pair.declared().listen(changed)
        state("watches").pair.declared(does="changed").watch(changed)
        state("drain").pair.declared().prereq(state("later").pair.declared(does="changed"))
        state("no drain").pair.declared().prereq(state("later, same").pair.declared())
        state("bad drain").pair.declared().prereq(state("later, failed").pair.declared(does="failed"))
    """)
    names = ("on", "off", "rollback", "listens", "watches", "drain", "no drain", "bad drain")
    assert [" ".join(done(outcome, f"{name} 2")) for name in names] == [
        *("read", "", "read", "read refresh", "read change", "read", "", "")
    ]
    assert outcome.calls.index(("read", "drain 2")) < outcome.calls.index(("change", "later 2"))
    assert "Pair[bad drain]" in outcome.having("failed")


def test_tags_that_select_a_resource_and_not_its_container_open_no_gate(machine):
    code = """
        @define
        def rollback():
            probe("inside", "changed")

        state("r").rollback.declared().onfail(probe("fine"))
    """
    assert machine.apply(code, "--tags", "probe").calls == [("read", "fine")]


def test_ordered_mode_lets_one_failure_block_the_rest_and_keeps_explicit_requisites(machine):
    outcome = machine.apply("""
        other = probe("other")
        ordered()
        probe("a")
        probe("b", "failed")
        probe("c").require(other)
        probe("d")
    """)
    assert [name for _, name in outcome.calls] == ["other", "a", "b"]


def test_two_that_require_each_other_stop_everything_before_the_run(machine):
    outcome = machine.apply('probe("free"); probe("a").require(probe("b").onchanges(probe="a"))')
    assert (outcome.calls, outcome.status) == ([], 1)
    assert "dependency cycle" in outcome.output


def test_real_files_and_commands(machine):
    code = """
        conf = state("conf").file.managed(f"{d}/conf", content="new")
        state("drain").cmd.run(f"ls {d} > {d}/drained").prereq(conf)
        state("reload").cmd.wait(f"echo x >> {d}/reloads").watch(conf)
        state("once").cmd.run(f"echo x >> {d}/once", creates=f"{d}/once").watch(conf)
    """
    assert [machine.apply(code).status for _ in range(2)] == [2, 0]
    assert [(machine.d / name).read_text() for name in ("drained", "reloads", "once")] == ["drained\n", "x\n", "x\n"]
