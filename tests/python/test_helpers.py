"""Helpers that manifests and plugins import from modules."""

import sys

import pytest

from bunraku_compiler.request import Node
from support.agent import run_command
from support.analysis import Site, bunraku
from support.compiling import FACTS, parameters_of
from support.python import manifest

HELPERS = "modules/app/lib/bunraku/helpers/app"
NET = f"{HELPERS}/net.py"
USE = "from bunraku.helpers.app import net\nstate('r').notify.declared(message=net.PORT)"


def message(compiled):
    return parameters_of(compiled.catalog)["Notify[r]"]["message"]


def change_since(site, compiled):
    return site.compiler.first_change(compiled.reads, Node(name="web01.example.test", facts=FACTS))


@pytest.mark.parametrize(
    "code",
    [
        "from bunraku.helpers.app.net import PORT as port",
        "import bunraku.helpers.app.net as net; port = net.PORT",
        "import bunraku.helpers.app.net, bunraku.dsl; port = bunraku.helpers.app.net.PORT; assert bunraku.dsl.state",
        "from bunraku.helpers.app import port",
        "from bunraku.helpers.app import *",
        "port = call('app::port')",
    ],
)
def test_each_way_to_import(site, code):
    files = {
        f"{HELPERS}/__init__.py": "from . import net\nport = net.PORT",
        NET: "from .deep.base import BASE\nPORT = BASE + 80",
        f"{HELPERS}/deep/base.py": "from .. import net\nBASE = 8000",
        "modules/app/lib/bunraku/functions/app/port.py": "from bunraku.plugins import function\n"
        "from bunraku.helpers.app import net\n@function\ndef port(): return net.PORT",
    }
    assert message(site.python(f"{code}\nstate('r').notify.declared(message=port)", files).compile()) == 8080
    assert not [name for name in sys.modules if name.startswith("bunraku.helpers")]
    assert not list(site.root.rglob("__pycache__"))


def test_environments_and_compiles_share_nothing(site):
    counting = "SEEN = []\ndef count():\n    SEEN.append(1)\n    return '%s ' + str(len(SEEN))"
    code = manifest("from bunraku.helpers.app.net import count\ncount()\nstate('r').notify.declared(message=count())")
    for name in ("production", "other"):
        site.write({"manifests/site.py": code, NET: counting % name}, name)
    seen = [message(site.compile(environment=name)) for name in ("production", "other", "production")]
    assert seen == ["production 2", "other 2", "production 2"]


def test_a_change_ends_reuse_and_is_seen(site):
    before = site.python(USE, {NET: "PORT = 1"}).compile()
    assert change_since(site, before) is None
    site.write({NET: "PORT = 2"})
    assert change_since(site, before) == ("file", f"{site.root}/{NET}") and message(site.compile()) == 2
    site.write({NET: "import os\nPORT = 3"})
    assert "net.py imports os" in change_since(site, site.compile())[1]


def test_a_helper_that_appears_is_seen(site):
    code = "try:\n    from bunraku.helpers.app.net import PORT\nexcept ImportError:\n    PORT = 0\n"
    before = site.python(code + "state('r').notify.declared(message=PORT)").compile()
    site.write({NET: "PORT = 1"})
    assert change_since(site, before) and (message(before), message(site.compile())) == (0, 1)


@pytest.mark.parametrize(
    ("helper", "code", "words"),
    [
        ("def f():\n    1 / 0", "f()", [f"{NET}:2:5: ZeroDivisionError", "in f(), called at manifests/site.py:3"]),
        ("\n1 / 0", "", [f"{NET}:2:1: ZeroDivisionError", "imported at manifests/site.py:2"]),
        ("\ndef f(:", "", [f"{NET}:2:", "SyntaxError"]),
        ("from bunraku.dsl import state\nstate('a').notify.declared()", "", [f"{NET}:2:1: A helper declares nothing"]),
        ("", "from bunraku.helpers.app.net import values", ["site.py:3", "has no 'values'"]),
        ("", "from bunraku.helpers.app import values", ["no module has lib/bunraku/helpers/app/values.py"]),
        ("", "from . import net", ["Only helpers can"]),
    ],
)
def test_an_error_has_its_file_and_line(site, helper, code, words):
    error = site.python(f"from bunraku.helpers.app.net import *\n{code}", {NET: helper}).error()
    assert all(each in error for each in words), error


def test_a_secret_that_another_body_had_a_helper_read_stays_one(site):
    code = """
        @puppet_class
        def inner():
            from bunraku.helpers.app import net
        include("inner")
        from bunraku.helpers.app import net
        state("r").notify.declared(message=net.WORD.upper())
    """
    helper = "from bunraku.dsl import Sensitive\nWORD = Sensitive('hun' + 'ter'[:3] + str(2)).unwrap()"
    resources = site.python(code, {NET: helper}).compile().catalog["resources"]
    assert [each.get("secrets") for each in resources if each["type"] == "Notify"] == [["HUNTER2"]]


def test_a_fact_and_a_type_import_their_modules_helpers(machine):
    machine.write(
        {
            "app/lib/bunraku/helpers/app/net.py": "PORT = 80\ndef broken():\n    1 / 0",
            "app/lib/bunraku/facts/port.py": "from bunraku.plugins import fact\n"
            "from bunraku.helpers.app import net\n@fact\ndef app_port(): return net.PORT",
            "app/lib/bunraku/types/thing.py": """
                from bunraku.helpers.app.net import broken
                from bunraku.plugins import Provider, resource_type
                @resource_type()
                class Thing(Provider):
                    def parse(self, given): given.required("name")
                    def read(self): broken()
                    def plan(self, have): return []
            """,
        }
    )
    code = "thing { \"on ${facts['app_port']}\": }"
    output = run_command(
        machine.folder / "data", "apply", "-e", code, "--modulepath", machine.folder / "modules"
    ).output
    assert "Thing[on 80]" in output and "helpers/app/net.py:3:5: ZeroDivisionError" in output


def test_impact_finds_the_nodes_that_use_a_helper(tmp_path):
    site = Site(tmp_path)
    files = {"manifests/site.py": manifest(f"if facts['role'] == 'db':\n    {USE.replace(chr(10), '; ')}")}
    site.deploy(files | {NET: "PORT = 1"}, {NET: "PORT = 2"})
    statuses = site.statuses()
    assert statuses["c"] == "changed" and {statuses["a"], statuses["b"]} <= {"unchanged", "unaffected"}, statuses
    assert "helpers/app/net.py" not in str(site.impact("--json").json["nodes"]["a"])


def test_validate_checks_helpers_without_running_them(site):
    def validate():
        return bunraku("validate", site.root)

    site.python("from bunraku.helpers.app.net import PORT", {NET: "from . import base\nPORT = 1 / 0"})
    assert "no module has lib/bunraku/helpers/app/base.py" in validate().out
    site.write({f"{HELPERS}/base.py": "", f"{HELPERS}/for_nodes.py": "import only_on_nodes"})
    assert validate().status == 0
    site.write({NET: "PROT = 1", f"{HELPERS}/base.py": "\ndef f(:"})
    assert "has no 'PORT'" in validate().out and "base.py:2" in validate().out
