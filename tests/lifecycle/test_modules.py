"""`bunraku modules`, and the same warnings from `validate`."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bunraku.cli import main
from bunraku_compiler.analysis.validate.requirements import Address, Requirement, intersection
from bunraku_compiler.values.versions import SemVerRange
from support.server import write_files


def metadata(name, version="1.0.0", **needs):
    dependencies = [{"name": on, "version_requirement": versions} for on, versions in needs.items()]
    return json.dumps({"name": name, "version": version, "dependencies": dependencies})


@pytest.fixture
def modules(tmp_path, capsys, monkeypatch):
    def run(*words, **texts):
        files = {f"repo/modules/{name}/metadata.json": text for name, text in texts.items()}
        write_files(tmp_path, files | {"repo/manifests/site.pp": ""})
        monkeypatch.chdir(tmp_path / "repo")
        return main(list(words)), capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    "text",
    ["zoë/lib", "Zoë-Lib", "ZOE\u0308/lib", "\uff5aoë-lib", "Mods.Example.com:443/zoë/lib", "mods.example.com/zoë-lib"],
)
def test_spellings_of_one_address(text):
    host, *rest = Address.parse(text)
    assert rest == ["zoë", "lib"] and host == ("mods.example.com" if "." in text else None)


def test_ranges_are_intersected_under_one_address(modules):
    status, shown = modules(
        "modules",
        lib="\ufeff" + metadata("Acme-lib", "2.5.0").replace(", ", ",\r\n"),
        a=metadata("x-a", **{"acme/lib": ">= 1.0.0 < 3.0.0"}),
        b=metadata("x/b", **{"ACME-lib": "2.x || 4.x"}),
    )
    assert status == 0
    assert shown.splitlines()[3:] == ["acme/lib  2.5.0    >= 2.0.0 < 3.0.0  x/a, x/b", "3 modules: 0 problems"]


@pytest.mark.parametrize(
    ("lib", "of_b", "kind", "message"),
    [
        ("acme-lib", {"acme/lib": ">= 2.0.0"}, "conflict", "x/a needs acme/lib 1.x; x/b needs acme/lib >= 2.0.0"),
        ("acme-lib", {"acme/lib": "> 1.0.0"}, "version", "acme/lib is at 1.0.0: x/b needs acme/lib > 1.0.0"),
        ("acme-lib", {"other/lib": "1.x"}, "conflict", "only one module named lib: x/a needs acme/lib 1.x; x/b"),
        ("acme-lib", {"acme/gone": "1.x"}, "missing", "acme/gone is missing: x/b needs acme/gone 1.x"),
        ("fork-lib", {}, "author", "The module lib is fork/lib: x/a needs acme/lib 1.x"),
        ("one.example/acme/lib", {"two.example/acme/lib": "*"}, "author", "x/b needs two.example/acme/lib"),
        ("acme-lib", {"acme/lib": "newest"}, "metadata", "b/metadata.json: 'newest' is not a version range"),
        ("acme-lib", {"acme//lib": "1.x"}, "metadata", "is not a module's name"),
        ("acme-other", {}, "metadata", "it describes acme/other"),
    ],
)
def test_each_problem_names_its_parties(modules, lib, of_b, kind, message):
    texts = {"lib": metadata(lib), "a": metadata("x-a", **{"acme/lib": "1.x"}), "b": metadata("x-b", **of_b)}
    status, shown = modules("modules", "--json", **texts)
    (problem,) = json.loads(shown)["problems"]
    assert (status, problem["kind"]) == (1, kind) and message in problem["message"]
    status, shown = modules("validate")
    assert status == 0 and f"warning: {problem['message']} [modules]" in shown


def test_validate_keeps_to_its_paths(modules, tmp_path):
    write_files(tmp_path, {"repo/modules/fine/manifests/init.pp": "class fine {}"})
    status, shown = modules("validate", "--strict", broken="{")
    assert status == 1 and "modules/broken/metadata.json: warning: broken/metadata.json: it is not JSON" in shown
    assert modules("validate", "--strict", "modules/fine", "manifests")[0] == 0


versions = st.tuples(*[st.integers(0, 2)] * 3).map(lambda parts: ".".join(map(str, parts)))
bounds = st.tuples(st.sampled_from([">=", ">", "<", "<=", "~", "^", ""]), versions).map("".join)
ranges = st.lists(st.lists(bounds, min_size=1, max_size=2).map(" ".join), min_size=1, max_size=2).map(" || ".join)


@given(st.lists(ranges, min_size=1, max_size=3), versions)
def test_an_intersection_and_its_text_allow_what_every_range_allows(texts, version):
    parsed = list(map(SemVerRange.parse, texts))
    common = intersection([Requirement(None, None, each) for each in parsed])
    allowed = all(version in each for each in parsed)
    assert (version in common) == allowed
    assert not common.spans or (version in SemVerRange.parse(str(common))) == allowed
