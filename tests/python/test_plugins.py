"""Modules' functions, facts and types in Python."""

import subprocess
import sys

import pytest

from support.agent import run_command

FUNCTION = "modules/m/lib/bunraku/functions/m/f.py"
OVERLOADS = """
    from typing import Annotated
    from bunraku.dsl import Check, facts, state
    from bunraku.plugins import function

    @function
    def of_text(text: str, times: Annotated[int, Check(bool, "is zero")] = 2) -> str:
        return text * times + facts["kernel"]

    @function
    def of_numbers(first: int, *others: int) -> int:
        if first < 0:
            state("a").notify.declared()
        return sum(others) // first if others else "none"
"""


def test_puppet_code_calls_a_function_by_its_signatures(site):
    site.python("", {FUNCTION: OVERLOADS})
    assert site.value("[m::f('a'), m::f('a', 1), m::f(2, 4, 6)]") == ["aaLinux", "aLinux", 5]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("m::f([])", "site.pp:1:6: 'm::f' expects (String, Integer) or (Integer, Integer), got (Array)"),
        ("m::f('a', 0)", "parameter 'times' is zero"),
        ("m::f(1)", "has the wrong type: it expects Integer"),
        ("m::f(0, 1)", "f.py:14:5: ZeroDivisionError"),
        ("m::f(-1)", "A function cannot declare resources"),
    ],
)
def test_a_faulty_call(site, call, message):
    assert message in site.python("", {FUNCTION: OVERLOADS}).error(f"$a = {call}")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({FUNCTION: ""}, "must have a @function"),
        ({FUNCTION: OVERLOADS, "modules/m/functions/f.pp": "function m::f($a) {}"}, "'m::f' is also defined in"),
        ({"modules/m/lib/bunraku/types/m.py": ""}, "must have one class with @resource_type"),
        ({"modules/m/lib/bunraku/types/m.py": "", "modules/m/manifests/init.pp": "define m {}"}, "is also defined in"),
        ({"modules/m/lib/bunraku/types/m.py": "@resource_type('tag')\nclass M: pass"}, "metaparameter"),
    ],
)
def test_a_faulty_plugin(site, files, message):
    assert message in site.python("", files).error("m::f(1)" if FUNCTION in files else "m { a: }")


def test_the_server_reads_a_type_without_running_it(site):
    site.write({"modules/m/lib/bunraku/types/t.py": "import only_on_nodes\n@resource_type('size')\nclass T: pass"})
    own = {"bunraku_agent": 1}
    assert site.resources("t { a: size => 1 }", facts=own)["T[a]"] == {"size": 1}
    assert "has no parameter named 'colour'" in site.error("t { a: colour => 1 }", facts=own)
    assert "site.pp:1:1: T[a] needs the Python type t, which a stock Puppet agent" in site.error("t { a: }")


FAULTY_TYPE = """
    from bunraku.plugins import Change, Provider, resource_type

    @resource_type("where", "number", "unread")
    class Faulty(Provider):
        def parse(self, given):
            self.where, self.name = given.text("where"), given.text("name")
            int(given.text("number", "1"))

        def read(self):
            return {"plan": 1, "action": 1}[self.where]

        def plan(self, have):
            yield Change("size", 1, 2 // (self.where != "plan"), lambda: [][0])
"""


def test_a_mistake_in_a_provider_fails_its_resource_at_its_line(machine):
    machine.write({"m/lib/bunraku/types/faulty.py": FAULTY_TYPE})
    outcome = machine.apply("""
        state("f").faulty.declared(for_each=["read", "plan", "action"], where=lambda each: each.key)
        probe("goes on", "changed")
    """)
    assert outcome.status == 6 and len(outcome.having("failed")) == 3 and "Traceback" not in outcome.output
    for text in ("faulty.py:11:9: KeyError", "faulty.py:14:9: ZeroDivisionError", "faulty.py:14:9: IndexError"):
        assert text in outcome.output


def test_what_a_provider_cannot_parse_refuses_the_catalog_and_shows_no_secret(machine):
    machine.write({"m/lib/bunraku/types/faulty.py": FAULTY_TYPE})
    outcome = machine.apply("""
        probe("never", "changed")
        state("a").faulty.declared(number=Sensitive("hunter2"))
        state("b").faulty.declared(unread=1)
    """)
    assert (outcome.status, outcome.calls) == (1, [])
    assert "faulty.py:8:9: ValueError" in outcome.output and "does not implement 'unread'" in outcome.output
    assert "hunter2" not in outcome.output


def test_a_fact_that_fails_or_hangs_costs_only_itself(machine):
    facts = """
        import threading
        from bunraku.plugins import fact

        @fact
        def good(known):
            return {"kernel": known["kernel"], "list": (1, 2)}

        @fact
        def raises():
            raise OSError("no")

        @fact
        def hangs():
            threading.Event().wait(5)

        @fact
        def odd():
            return object()
    """
    machine.write({"m/lib/bunraku/facts/a.py": facts, "m/lib/bunraku/facts/b.py": "def ("})
    flags = ["--modulepath", machine.folder / "modules", "--fact-timeout", "1", "--json"]
    outcome = run_command(machine.folder / "data", "facts", "good", *flags)
    assert outcome.status == 0 and '"kernel":"Linux","list":[1,2]' in "".join(outcome.output.split())
    for text in ("a.py:11:5: OSError: no", "hangs is left out: it took over", "of type object", "b.py:1:5"):
        assert text in outcome.output


def test_the_public_modules_need_no_server_library_and_puppet_code_needs_no_python_engine(tmp_path):
    def imported(code):
        script = f"import sys\n{code}\nprint(*sys.modules)"
        return subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert {"pydantic", "fastapi", "sqlalchemy", "httpx", "lark"}.isdisjoint(
        imported("import bunraku.dsl, bunraku.plugins")
    )
    plain = imported(
        f"from bunraku.cli import main; main(['apply', '-e', 'notify {{a:}}', '--data-dir', '{tmp_path}'])"
    )
    assert "bunraku_agent.transaction.walk" in plain
    assert not [
        name for name in plain if name.startswith(("bunraku_compiler.python", "bunraku_agent.transaction.requisites"))
    ]
