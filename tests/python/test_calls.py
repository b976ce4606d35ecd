"""`cmd.call`, and declarations that are called."""

import pytest

from support.agent import run_command
from support.python import Machine, done

RETURNS = {
    "None": "changed",
    "'text'": "changed",
    "False": "changed failed",
    "0": "changed failed",
    "''": "changed failed",
    "1 / 0": "failed",
    "{'changes': {'a': 1}}": "failed",
    "{'result': True}": "",
    "{'result': True, 'changes': {'a': 1}}": "changed",
    "{'result': False, 'comment': 'no luck'}": "failed",
}
TOUCH = """
    from pathlib import Path
    from bunraku.dsl import Sensitive
    from bunraku.plugins import function

    @function
    def touch(path: str, secret: Sensitive[str]):
        Path(path).write_text(secret.unwrap())
        return {"result": True, "changes": {"path": path}, "comment": f"wrote {secret.unwrap()}"}
"""


@pytest.fixture(scope="module")
def returns(tmp_path_factory):
    code = "".join(f"state({each!r}).cmd.call(lambda: {each})\n" for each in RETURNS)
    return Machine(tmp_path_factory.mktemp("calls")).apply(code)


@pytest.mark.parametrize("returned", RETURNS)
def test_what_the_function_returns_is_the_result(returns, returned):
    states = [each for each in ("changed", "failed") if f"Python_call[{returned}]" in returns.having(each)]
    assert " ".join(states) == RETURNS[returned]


def test_an_exception_names_its_line(returns):
    assert "site.py:7:1: ZeroDivisionError" in returns.output and "no luck" in returns.output


CALLS = """
    def note(name, text):
        print("noting", name, facts["kernel"])
        with open(f"{d}/{name}", "a") as file:
            file.write(text)

    state("plain").cmd.call(note, "plain", text="x")
    state("woken").cmd.wait_call(note, "woken", "x").watch(probe("changed", "changed"))
    state("asleep").cmd.wait_call(note, "asleep", "x").watch(probe("same"))
    state("named").cmd.call("tools::touch", f"{d}/named", Sensitive("hunter" + "2"))
    load_highstate({"forced": {"cmd.call": [{"func": note}, {"args": ["forced", "x"]}, {"noop": False}]}})
    probe("after").onchanges(cmd="named")
"""


def test_calls_run_in_their_turn_and_never_under_noop(machine):
    machine.write({"tools/lib/bunraku/functions/tools/touch.py": TOUCH})
    predicted = machine.apply(CALLS, "--noop")
    assert "Python_call[plain]" in predicted.having("out_of_sync") and not list(machine.d.iterdir())
    outcome = machine.apply(CALLS)
    written = {path.name: path.read_text() for path in machine.d.iterdir()}
    assert written == {"plain": "x", "woken": "x", "forced": "x", "named": "hunter2"}
    assert outcome.status == 2 and done(outcome, "after") and "noting plain Linux" in outcome.output
    assert "hunter2" not in outcome.output + str(outcome.report)


AT_ONCE = """
    import os
    probe("in the run", "changed").require(file="early")
    result = state("early").file.managed(f"{d}/early", content="x")()
    print(result.ran, result.changed, result.failed, os.path.exists(f"{d}/early"))
    failure = probe("failed", "failed")(check=False)
    print(failure.failed, failure.messages)
"""


def test_a_declaration_that_is_called_runs_there_and_then_and_leaves_the_run(machine):
    outcome = machine.apply(AT_ONCE)
    assert "True True False True" in outcome.output and "True ('Could not evaluate: it broke',)" in outcome.output
    assert outcome.calls == [("read", "failed"), ("read", "in the run"), ("change", "in the run")]
    assert "File[early]" in outcome.having("changed") and outcome.status == 6


def test_it_runs_once_though_it_changes_the_code_and_the_compile_starts_afresh(machine):
    outcome = machine.apply("""
        state("fetch").cmd.run(f"echo x >> {d}/runs; mkdir -p {d}/../modules/new")()
        state("after").notify.declared()
    """)
    assert "Notify[after]" in outcome.having("changed") and (machine.d / "runs").read_text() == "x\n"


def test_a_saved_plan_follows_requisites(machine):
    code = """
        conf = state("conf").file.managed(f"{d}/conf", content="new")
        state("before").file.managed(f"{d}/before").prereq(conf)
        state("after").file.managed(f"{d}/after").onchanges(conf)
        state("never").file.managed(f"{d}/never").onfail(conf)
        state("last").cmd.wait(f"touch {d}/last").listen(conf)
    """
    plan = machine.folder / "plan"
    machine.apply(code, "--save-plan", plan)
    assert not list(machine.d.iterdir())
    outcome = run_command(machine.folder / "data", "apply", "--plan", plan)
    assert sorted(path.name for path in machine.d.iterdir()) == ["after", "before", "conf", "last"], outcome.output


def test_under_noop_it_does_not_run_and_its_change_is_predicted(machine):
    outcome = machine.apply(AT_ONCE, "--noop")
    assert "False False False False" in outcome.output and not list(machine.d.iterdir())
    assert "File[early]" in outcome.having("out_of_sync")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("probe('a', 'failed')()", "site.py:3:1: Probe[a] failed"),
        ("probe('a').require(probe('b'))()", "cannot be called with its 'require'"),
        ("probe('a')(); state('a')()", "has already run"),
        ("probe('a')(); probe('b').watch(probe='a')", "has already run, so 'watch' cannot name it"),
        ("a = probe('a'); a(); a.onfail_in(probe('b'))", "has already run, so it cannot have 'onfail_in'"),
        ("a = probe('a'); a(); a.require(probe('b'))", "has already run, so it cannot have 'require'"),
        ("a = probe('a', 'failed'); a(check=False); probe('b').require(a)", "was called and failed"),
        ("a = probe('a', 'failed'); a(check=False); a.require_in(probe('b'))", "was called and failed"),
    ],
)
def test_a_call_that_fails_or_cannot_be_honoured_ends_the_compile(machine, code, message):
    outcome = machine.apply(f"probe('never', 'changed')\n{code}")
    assert outcome.status == 1 and message in outcome.output and not done(outcome, "never")


@pytest.mark.parametrize("code", ["probe('a', 'changed')()", "state('a').cmd.call(print)"])
def test_saving_a_plan_runs_nothing(machine, code):
    outcome = machine.apply(code, "--save-plan", machine.d / "plan")
    assert outcome.status == 1 and "not when it saves a plan" in outcome.output and not outcome.calls


def test_a_listener_that_a_targeted_run_leaves_out_is_refreshed_by_the_next(machine):
    code = """
        conf = state("conf").file.managed(f"{d}/conf", content="new")
        probe("listens").listen(probe("service").watch(conf))
    """
    first = machine.apply(code, "--target", "File[conf]")
    assert "refresh" in done(first, "service"), first.output
    assert [*done(first, "listens"), *done(machine.apply(code), "listens")].count("refresh") == 1
    assert done(machine.apply(code), "listens") == ["read"]
