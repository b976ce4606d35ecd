import re

import pytest

from support.analysis import SITE, bunraku

DATA = {
    "data/common.yaml": "lookup_options: {users: {merge: deep}, token: {convert_to: Sensitive}}\n"
    "users: {ann: {uid: 1}}\ntoken: hunter-low",
    "data/roles/web.yaml": "# Web\nusers: {ann: {shell: zsh}}\ntoken: hunter-high",
    SITE: "",
}


def lookup(site, *words):
    return site.run("lookup", *words, "--node", "a")


def test_each_level_each_line_and_the_merge(site):
    site.deploy(DATA)
    assert lookup(site, "users", "--explain").out.splitlines()[1:] == [
        "hiera.yaml",
        "  Node (nodes/%{trusted.certname}.yaml)",
        "    data/nodes/a.yaml: no such file",
        "  Role (roles/%{facts.role}.yaml)",
        '    data/roles/web.yaml:2: found {"ann": {"shell": "zsh"}}',
        "  Common (common.yaml)",
        '    data/common.yaml:2: found {"ann": {"uid": 1}}',
        '      merged so far: {"ann": {"uid": 1, "shell": "zsh"}}',
        'Result: {"ann": {"uid": 1, "shell": "zsh"}}',
    ]
    assert lookup(site, "users.ann", "--merge", "first", "--json").json == {"shell": "zsh"}
    assert lookup(site, "users.ann").out == "uid: 1\nshell: zsh\n"


def test_a_merge_that_only_lookup_options_can_name(site):
    options = "lookup_options: {k: {merge: reverse_deep}}\nk: {a: low}"
    site.deploy({"data/common.yaml": options, "data/roles/web.yaml": "k: {a: high}", SITE: ""})
    out = lookup(site, "k", "--explain").out
    assert "the lower value wins" in out and out.endswith('Result: {"a": "low"}\n')


def test_compile_takes_the_certificate_from_stored_facts_as_impact_does(site):
    site.deploy({SITE: "notify { $trusted['extensions']['pp_role']: }"})
    site.nodes(a={"trusted": {"extensions": {"pp_role": "signed-role"}}})
    assert "signed-role" in site.compile().out


def test_facts_from_one_file_or_none(site, monkeypatch):
    site.deploy(DATA)
    monkeypatch.setenv("BUNRAKU_DATA_DIR", str(site.root / "none"))
    words = ["lookup", "users.ann", "--node", "a", "--json", *site.flags]
    assert bunraku(*words, "--facts", site.facts / "a.json").json == {"uid": 1, "shell": "zsh"}
    run = bunraku(*words)
    assert run.json == {"uid": 1} and "has no facts" in run.err


def test_a_key_without_a_value(site):
    site.deploy(DATA)
    plain, explained = lookup(site, "absent"), lookup(site, "absent", "--explain")
    assert (plain.status, plain.out, explained.status) == (1, "", 1)
    assert "no value of 'absent'" in plain.err and explained.out.count("no such key") == 2


@pytest.mark.parametrize("flags", [[], ["--explain"], ["--explain", "--json", "--merge", "unique"]])
def test_secrets_are_shown_only_on_request(site, flags):
    site.deploy(DATA)
    out = lookup(site, "token", *flags).out
    assert "hunter" not in out and "redacted" in out
    assert "hunter-high" in lookup(site, "token", *flags, "--show-sensitive").out


def test_variables_of_the_main_manifest_and_a_modules_defaults(site):
    module = (
        "version: 5\nhierarchy: [{name: G, glob: 'none/*.yaml'}]\ndefault_hierarchy: [{name: D, path: '%{tier}.yaml'}]"
    )
    files = {"modules/m/hiera.yaml": module, "modules/m/data/gold.yaml": "m::k: 7"}
    site.deploy(files | {SITE: "node default { $tier = gold notify { n: } fail('later') }"})
    run = lookup(site, "m::k", "--explain")
    assert "no file matches\nNothing was found" in run.out and "modules/m/data/gold.yaml:1: found 7" in run.out
    assert run.status == 0 and "a does not compile" in run.err


def test_a_resource_is_explained(site):
    code = """File { owner => root }
      class base { file { '/etc/motd': content => Sensitive('hunter'), group => adm } }
      class special inherits base { File['/etc/motd'] { group => wheel } }
      class role { include special }
      node default { class { role: } }
      File <| title == '/etc/motd' |> { mode => '0600' }"""
    site.deploy({SITE: code})
    out = site.compile("--explain", "file['/etc/motd']").out
    assert re.sub(rf"{site.production}/{SITE}:(\d+):\d+", r"\1", out).splitlines() == [
        "File[/etc/motd]",
        "  declared at 2",
        "  in Class[Base], included at 4",
        "  in Class[Role], declared at 5",
        "  in Node[default], defined at 5",
        "  in the main manifest",
        "Attributes:",
        *("  content => Sensitive [value redacted]", "    set by declaration at 2"),
        *('  group => "wheel"', "    set by override at 3, in special"),
        *('  owner => "root"', "    set by resource default at 1"),
        *('  mode => "0600"', "    set by collector at 6"),
    ]
    assert "Did you mean '/etc/motd'?" in site.compile("--explain", "File[/etc/mod]").err


def test_the_graph_is_reduced_and_keeps_refreshes(site):
    code = r"""notify { a: } -> notify { b: } -> notify { c: } -> notify { 'd" -> \\': }
      Notify[a] -> Notify[c]
      Notify[a] ~> Notify['d" -> \\']
      class held { notify { x: } -> service { y: } } include held
      Notify[a] ~> Class[held]
      file { ['/d', '/d/f']: }"""
    site.deploy({SITE: code})
    text = r'"((?:[^"\\]|\\.)*)"'
    edges = {
        (a, b): bool(style)
        for a, b, style in re.findall(rf"(?m)^  {text} -> {text}(.*);$", site.compile("--graph").out)
    }
    odd = r"Notify[d\" -> \\]"
    assert {edge: style for edge, style in edges.items() if all(each.startswith("Notify") for each in edge)} == {
        ("Notify[a]", "Notify[b]"): False,
        ("Notify[b]", "Notify[c]"): False,
        ("Notify[c]", odd): False,
        ("Notify[a]", odd): True,
    }
    assert edges["Class[Held]", "Service[y]"] and not edges["File[/d]", "File[/d/f]"]
    assert ("Class[main]", "Notify[b]") not in edges
    site.deploy({SITE: "notify { a: } -> notify { b: } -> Notify[a]"})
    run = site.compile("--graph")
    assert "Notify[a] => Notify[b] => Notify[a]" in run.err and '"Notify[b]" -> "Notify[a]" [color=red];' in run.out
