"""Classes, defined types and nodes in Python: how they are found, checked, isolated and reused."""

import sys

import pytest

from bunraku_compiler.request import Node
from support.agent import run_command
from support.compiling import FACTS
from support.python import OWN_AGENT, PythonSite, manifest

HIERA = {"hiera.yaml": "version: 5"}
CLASS = "modules/app/manifests/init.py"
TWINS = {
    "pp": """
        class app (Integer $port = 80, Array[String] $names = ['a'], Optional[Sensitive[String]] $key = undef) {
          include app::base
          package { 'app': ensure => installed }
          file { '/etc/app': ensure => file, content => "${facts['os']['family']} ${port}", require => Package['app'] }
          service { 'app': ensure => running, subscribe => [File['/etc/app'], Package['app']] }
          $names.each |$name| { app::site { $name: key => $key } }
          @@host { 'app': ensure => present, tag => 'pool' }
        }
        class app::base { notify { 'base': } }
        define app::site (Optional[Sensitive[String]] $key) {
          file { "/srv/${title}": ensure => file, content => $key }
        }
    """,
    "py": manifest("""
        @puppet_class
        def app(port: int = 80, names: list[str] = ["a"], key: Sensitive[str] | None = None):
            include("app::base")
            package = state("app").pkg.installed()
            conf = state("/etc/app").file.managed(content=f"{facts['os']['family']} {port}").require(package)
            state("app").service.running().watch(conf, package)
            for name in names:
                state(name)["app::site"].declared(key=key)
            state("app").host.present(tag="pool", exported=True)

        @puppet_class
        def base():
            state("base").notify.declared()

        @define
        def site(title: str, key: Sensitive[str] | None):
            state(f"/srv/{title}").file.managed(content=key)
    """),
}


def test_a_puppet_class_and_its_python_twin_give_equal_catalogs(tmp_path):
    data = "{app::port: 81, app::key: hunter2, lookup_options: {app::key: {convert_to: Sensitive}}}"
    catalogs = []
    for suffix, code in TWINS.items():
        site = PythonSite(tmp_path / suffix)
        site.write(HIERA | {f"modules/app/manifests/init.{suffix}": code, "data/common.yaml": data})
        catalog = site.compile("class { 'app': names => ['a', 'b'], tag => 'extra' }").catalog
        for resource in catalog["resources"]:
            resource.pop("file", None), resource.pop("line", None)
        catalogs.append(catalog | {"catalog_uuid": "", "version": 0})
    assert catalogs[0] == catalogs[1]
    assert {"File[/srv/b]", "Host[app]"} <= {f"{each['type']}[{each['title']}]" for each in catalogs[1]["resources"]}


def with_parameter(site, parameter, declaration="include app", data=""):
    code = f"""
        import annotated_types as at
        class Limits(TypedDict):
            low: Annotated[int, at.Ge(0)]
            high: NotRequired[int]

        @puppet_class
        def app({parameter}):
            state("r").notify.declared(message=x)
    """
    files = {CLASS: manifest(code), "manifests/site.pp": declaration, "data/common.yaml": data or "{}"}
    return site.write(HIERA | files | {"modules/app/types/port.pp": "type App::Port = Integer[1, 9]"})


@pytest.mark.parametrize(
    ("annotation", "good", "bad", "expected"),
    [
        ("str", "'a'", "1", "String"),
        ("int", "1", "true", "Integer"),
        ("float", "1", "'1'", "Numeric"),
        ("bool", "false", "0", "Boolean"),
        ("'list[str]'", "['a']", "[1]", "index 0 expects String"),
        ("dict[str, int]", "{a => 1}", "{a => b}", "entry 'a' expects Integer"),
        ("tuple[str, int]", "[a, 1]", "[a, b]", "index 1 expects Integer"),
        ("tuple[str, ...]", "[a, b, c]", "a", "Array[String]"),
        ("int | str | None", "a", "[]", "Optional[Variant[Integer, String]]"),
        ("Optional[int]", "1", "a", "Optional[Integer]"),
        ("Literal['a', 'b']", "a", "c", "Enum['a', 'b']"),
        ("Literal[1, True]", "true", "2", "Variant[Integer[1, 1], Boolean[true]]"),
        ("Sensitive[str]", "Sensitive('a')", "1", "Sensitive[String]"),
        ("Limits", "{low => 1}", "{high => 1}", "a value for the key 'low'"),
        ("Annotated[int, PuppetType('App::Port')]", "9", "10", "App::Port"),
        ("Annotated[int, at.Interval(gt=1, le=3)]", "3", "4", "must be at most 3"),
        ("list[Annotated[str, at.MinLen(2)]] | None", "[ab]", "[ab, c]", "must have a length of at least 2"),
        ("Limits | None", "{low => 0}", "{low => -1}", "must be at least 0"),
        ("Annotated[int, Check(lambda n: 1 / n, 'must divide')]", "1", "0", "raised ZeroDivisionError"),
        ("Annotated[int, Check(bool, 'no')]", "1", "Deferred('f')", "its conditions cannot be checked"),
    ],
)
def test_annotations_are_checked(site, annotation, good, bad, expected):
    assert (
        "message" in with_parameter(site, f"x: {annotation}", f"class {{ 'app': x => {good} }}").declared()["Notify[r]"]
    )
    error = site.error(f"class {{ 'app': x => {bad} }}")
    assert "parameter 'x'" in error and expected in error


EVEN = "x: Annotated[int, Check(lambda n: n % 2 == 0, 'must be even'), Check(lambda n: n > 5, 'must be big')] = 3"


@pytest.mark.parametrize(
    ("declaration", "data", "origin"),
    [
        ("include app", "", "from the parameter default at modules/app/manifests/init.py:8"),
        ("include app", "app::x: 1", "from data/common.yaml"),
        ("\nclass { 'app': x => 1 }", "app::x: 8", "from the declaration at manifests/site.pp:2"),
    ],
)
def test_each_condition_has_its_message_and_names_where_the_value_came_from(site, declaration, data, origin):
    error = with_parameter(site, EVEN, declaration, data).error()
    assert f"'x' must be even ({origin}" in error and f"'x' must be big ({origin}" in error


@pytest.mark.parametrize("check", ["lambda s: len(s.unwrap()) > 20", "lambda s: int(s.unwrap())"])
def test_a_condition_never_shows_a_secret(site, check):
    data = "{app::x: hunter2, lookup_options: {app::x: {convert_to: Sensitive}}}"
    error = with_parameter(site, f"x: Annotated[Sensitive[str], Check({check}, 'is weak')]", data=data).error()
    assert "is weak" in error and "hunter2" not in error


def test_a_secret_that_lacks_its_wrapping_is_not_shown(site):
    error = with_parameter(site, "x: Sensitive[str]", data="app::x: hunter2").error()
    assert "expects Sensitive[String]" in error and "hunter2" not in error


def test_an_exception_shows_the_users_lines_and_no_secret(site):
    site.python("""
        def helper(secret):
            return int(secret.unwrap())

        helper(Sensitive("hunter2"))
    """)
    lines = site.error().splitlines()
    assert lines[0] == "manifests/site.py:3:5: ValueError: invalid literal for int() with base 10: '[redacted]'"
    assert lines[3:] == ["  in helper(), called at manifests/site.py:5:1"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def (", "init.py:2:5: SyntaxError"),
        ("raise SystemExit(0)\n@puppet_class\ndef app(): pass", "init.py:2:1: SystemExit"),
        ("state('a').pkg.installed()\n@puppet_class\ndef app(): pass", "declares nothing at its top level"),
        ("@puppet_class\ndef app(x): pass", "expects a value for parameter 'x'"),
        ("@puppet_class\ndef app(**x): pass", "Parameters are given by name"),
        ("@puppet_class\ndef app(x: set = 1): pass", "no type for the annotation set"),
        ("@puppet_class\ndef app(x: Annotated[int, len] = 1): pass", "would have no effect"),
        ("@puppet_class\ndef app(): yield", "would never run"),
        ("@puppet_class\ndef app(): facts['none']['at all']", "init.py:3:1: KeyError: 'facts.none'"),
        ("@puppet_class\ndef app(): app()", "is not called"),
        ("@puppet_class\ndef app():\n  @define\n  def inner(): pass", "at the top level"),
        ("@puppet_class\ndef app():\n  try: include('none')\n  except Exception: pass", "Could not find class 'none'"),
        ("@puppet_class('a' + 'pp')\ndef app(): pass", "literal values only"),
        ("@puppet_class('other')\ndef app(): pass", "does not belong in the file"),
        ("@node('a')\ndef app(): pass", "only classes and defined types"),
    ],
)
def test_a_faulty_class_is_refused(site, code, message):
    error = site.write({CLASS: manifest(code)}).error("include app")
    assert message in error and "bunraku_compiler" not in error


def test_nodes(site):
    site.python("""
        @node("db.example.test", matching=r"^web\\d+")
        def servers():
            state("server").notify.declared()

        @node("default")
        def others():
            state("other").notify.declared()
    """)
    names = ("web01.example.test", "db.example.test", "mail")
    assert [list(site.declared(name=name))[-1] for name in names] == ["Notify[server]"] * 2 + ["Notify[other]"]


def test_a_name_in_both_languages_is_an_error(site):
    site.write({CLASS: manifest("@define\ndef app(): pass"), "modules/app/manifests/init.pp": "define app {}"})
    assert "'app' is already defined" in site.error("app { 'a': }")


def test_scripts_among_manifests_and_libraries_are_left_alone(site):
    names = ("manifests/tool.py", CLASS, "modules/app/lib/tool.py", "modules/app/lib/facter/tool.py")
    site.write(dict.fromkeys(names, b"print 'python 2 \xff'") | {"modules/app/manifests/init.pp": "class app {}"})
    assert "Class[App]" in site.resources("include app")
    assert all("error" not in each for each in site.compiler.classes("production"))


@pytest.mark.parametrize(
    "imports", ["import os, bunraku.dsl as dsl", "from bunraku import (\n  dsl,\n)", "if 1:\n  from bunraku import dsl"]
)
def test_any_import_of_the_dsl_makes_a_file_a_manifest(site, imports):
    assert site.write({"manifests/a.py": f"{imports}\ndsl.state('a').notify.declared()"}).declared() == {
        "Notify[a]": {}
    }


@pytest.mark.parametrize(
    "change", [lambda t: "\ufeff" + t, lambda t: t.replace("\n", "\r\n"), lambda t: t.replace("\n", "\r")]
)
def test_line_ends_and_a_byte_order_mark_change_nothing(site, change):
    site.write({"manifests/site.py": change(manifest('state("é").notify.declared(message="""a\nb""")\n'))})
    assert site.declared() == {"Notify[é]": {"message": "a\nb"}}


def test_another_encoding_is_named(site):
    assert "UTF-16" in site.write({"manifests/site.py": manifest("").encode("utf-16")}).error()
    assert "not UTF-8" in site.write({"manifests/site.py": manifest("\n\n\nx = 'é'").encode("latin-1")}).error()


def test_nothing_outlives_a_compile_or_crosses_environments_and_a_deploy_is_noticed(site):
    code = """
        from dataclasses import dataclass
        SEEN = []

        @dataclass
        class Mark:
            text: "str"

        @puppet_class
        def app(given: list, own: list = []):
            for each in (SEEN, given, own, lookup("app::given"), facts["list"], facts["os"].copy().setdefault("l", [])):
                each.append(Mark("%s").text)
            state("r").notify.declared(message=[SEEN, given, own, lookup("app::given"), facts["list"]])
    """
    files = HIERA | {"data/common.yaml": "app::given: [0]", "manifests/site.pp": "include app"}
    for environment in ("production", "other"):
        site.write(files | {CLASS: manifest(code % environment)}, environment)
    facts = {"list": [1], "os": {}}

    def message(environment):
        return site.declared(facts=facts, environment=environment)["Notify[r]"]["message"]

    for mark in ("production", "other", "production"):
        assert message(mark) == [[mark], [0, mark], [mark], [0], [1]]
    site.write({CLASS: manifest(code % "deployed")})
    assert message("production")[0] == ["deployed"]
    assert facts == {"list": [1], "os": {}}
    assert not [each for each in list(sys.modules.values()) if str(site.root) in str(vars(each).get("__file__"))]


def first_change(site, before, after):
    reads = site.compile(facts=before).reads
    return site.compiler.first_change(reads, Node(name="web01.example.test", facts=after))


def test_a_catalog_depends_only_on_the_facts_that_were_read(site):
    site.python("state(facts['os']['name']).notify.declared(message=facts['os'].get('none'))")
    facts = {"os": {"name": "a", "release": 1}, "uptime": 1}
    assert first_change(site, facts, {"os": {"name": "a", "release": 2}, "uptime": 2, "bunraku_agent": 1}) is None
    for other in ({"os": {"name": "b"}}, {"os": {"name": "a", "none": 1}}, {"os": "a"}, {"os": {"name": {}}}, {}):
        assert first_change(site, facts, other)


def test_the_kind_of_agent_ends_reuse_where_a_requisite_depends_on_it(site):
    site.python("state('a').cmd.run().onchanges(state('b').pkg.installed())")
    assert first_change(site, OWN_AGENT, FACTS) == ("variable", "facts", "bunraku_agent")


@pytest.mark.parametrize(
    ("code", "reused"),
    [
        ("import json, re\nfrom textwrap import dedent\nx = json.dumps(sorted(re.split('a', dedent('b'))))", True),
        ("def f(id, input):\n  raise ValueError(id + input)", True),
        ("import os\n__pure__ = True", True),
        ("import os", False),
        ("def f():\n  from time import time", False),
        ("def f(): open('/etc/hostname')", False),
        ("def f(open): pass\ng = open", False),
        ("import json\nx = json.codecs", False),
        ("import json\nx = json", False),
        ("from shlex import os", False),
        ("x = state.__globals__", False),
        ("x = __import__", False),
        ("x = getattr", False),
        ("def f(x: 'open(1)'): pass", False),
        ("def f(x: list['state.__globals__']): pass", False),
        ("from typing import *", False),
        ("from typing import Annotated, Literal\ndef f(x: Annotated[Literal['open'], 'input']) -> 'int': pass", True),
        ("state.seen = 1", False),
        ("class A:\n  def __init__(self): self.seen = 1", True),
        ("x = '{0.__globals__}'.format(state)", False),
    ],
)
def test_a_catalog_is_reused_only_if_its_python_is_proven_or_declared_pure(site, code, reused):
    site.write({"manifests/site.py": f"from bunraku.dsl import state\n{code}"})
    change = first_change(site, FACTS, FACTS)
    assert change is None if reused else change[0] == "volatile" and "site.py" in change[1]


def test_a_postponed_annotation_that_reads_a_file_ends_reuse(site):
    code = "from __future__ import annotations\nfrom bunraku.dsl import Check\nfrom typing import Annotated\n"
    site.write({"manifests/site.py": code + "def f(x: Annotated[str, Check(lambda x: x in open('/a'), 'no')]): pass"})
    assert "uses open" in first_change(site, FACTS, FACTS)[1]


def test_the_list_of_classes_and_validate_know_python(site, tmp_path):
    site.write({CLASS: TWINS["py"], "modules/app/manifests/bad.py": manifest("def (")})
    bad, good = site.compiler.classes("production")
    assert "SyntaxError" in bad["error"]
    assert [each["name"] for each in good["classes"]] == ["app", "app::base"]
    assert good["classes"][0]["params"][0] == {"name": "port", "default_source": "80", "default_literal": 80}
    outcome = run_command(tmp_path / "data", "validate", site.root)
    assert outcome.status == 1 and "bad.py:2:5" in outcome.output and "init.py" not in outcome.output
