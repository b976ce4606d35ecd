"""The file of node groups: its rules, its conflicts and its faults."""

import json

import pytest

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.deploy_marks import DeployUnderWay
from bunraku_compiler.node_groups import source
from bunraku_compiler.node_groups.source import GroupsFile, LiveGroups
from bunraku_compiler.request import Node, Pin
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.settings import ServerSettings
from bunraku_server.worker.classifier import Classifier
from support.classifying import GROUPS, examples
from support.server import write_files

FACTS = {
    "os": {"name": "Ubuntu", "release": {"major": "22.10"}},
    "cores": 8,
    "virtual": True,
    "roles": ["web", "db"],
    "a.b": {"0": "key"},
}
NODE = Node(name="web1.example.com", facts=FACTS, extensions={"pp_role": "web"})


def classify(text, node=NODE, program=None, **options):
    settings = CompilerSettings()
    file = GroupsFile(settings, GROUPS, text if isinstance(text, bytes) else text.encode())
    return Classifier(ServerSettings(external_nodes=program and str(program)), settings).classify(node, file, **options)


@pytest.mark.parametrize(
    ("holds", "fails"),
    [
        ("facts.os.name: Ubuntu", "facts.os.name: ubuntu"),
        ("facts.os.release.major: 22.10", "facts.os.release.major: 22.1"),
        ("facts.cores: '8'", "facts.cores: 9"),
        ("facts.virtual: True", "facts.virtual: 1"),
        ("facts.roles: db", "facts.os: Ubuntu"),
        ("facts.roles.0: web", "facts.roles.2: web"),
        ("""'facts."a.b".0': key""", "facts.a.b.0: key"),
        (r"trusted.certname: /\Aweb\d\./", "trusted.certname: /^eb/"),
        ("trusted.hostname: [db1, /^w/]", "trusted.hostname: []"),
        ("trusted.extensions.pp_role: web", "trusted.external.pp_role: web"),
        ("facts.cores: {at_least: 8, at_most: 8}", "facts.cores: {above: 8}"),
        ("facts.os.release.major: {above: 22.04}", "facts.os.name: {below: 1}"),
        ("facts.nothing: {exists: false}", "facts.cores.deeper: {exists: true}"),
        ("not: {facts.nothing: x}", "not: {facts.nothing: x, facts.cores: 8}"),
        ("not: [{facts.nothing: x, facts.cores: 8}]", "not: [{facts.nothing: x}, {facts.cores: 8}]"),
        ("any: {facts.cores: 1, facts.roles: web}", "any: [{facts.cores: 1, facts.roles: web}]"),
        ("all: [{facts.roles: db}, {facts.roles: web}]", "facts.cores: 8, facts.roles: lb"),
    ],
)
def test_conditions(holds, fails):
    text = f"a: {{match: {{{holds}}}, classes: [a]}}\nb: {{match: {{{fails}}}, classes: [b]}}"
    assert classify(text).node.classes == {"a": None}


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff---\n" + text.replace("\n", " \r\n")])
def test_the_manuals_groups(saved):
    text = saved("\n".join(examples("yaml")[:2]))
    old = {"os": {"family": "Debian", "name": "Ubuntu", "release": {"major": "20.04"}}, "processors": {"count": 8}}
    node = classify(text, Node(name="web1.example.com", facts=old, extensions={"pp_role": "web"})).node
    assert node.environment == "staging"
    assert node.classes == {"ntp": {"servers": ["ntp-next.example.com"]}, "role::web": None, "tuning": None}
    assert node.parameters == {"datacenter": "fra", "upgrade_due": True}
    assert classify(text, Node(name="build1.example.com", facts=old)).node.classes.keys() == {"ntp"}


@pytest.mark.parametrize(
    ("one", "other", "subject"),
    [
        ("environment: x", "environment: y", r"the environment \(x and y\)"),
        ("parameters: {p: [1]}", "parameters: {p: [true]}", "the parameter 'p'"),
        ("classes: {ntp: {p: hunter2}}", "classes: {'::Ntp': {p: other}}", "the parameter 'p' of the class ntp"),
    ],
)
def test_a_conflict_names_both_groups_and_no_secret(one, other, subject):
    text = f"a: {{match: all, {one}}}\nb: {{match: all, {other}}}\n"
    with pytest.raises(BunrakuError, match=f"the group 'a' and the group 'b' disagree on {subject}") as raised:
        classify(text)
    assert "hunter2" not in str(raised.value)
    assert classify(text.replace(other, one)).assignments
    # Through a group that the node is not in.
    text = text.replace("a: {", "a: {overrides: c, ") + "c: {match: {facts.cores: 1}, overrides: b}"
    assert set(classify(text).origins.values()) == {"a"}


def test_overriding_one_of_two_settles_nothing():
    with pytest.raises(BunrakuError, match="'b' and the group 'c'"):
        classify(
            "a: {match: all, environment: a}\nb: {match: all, environment: b}\n"
            "c: {match: all, environment: c, overrides: a}"
        )


def test_a_pin_settles_the_environment_alone():
    text = "a: {match: all, environment: x, classes: [a]}\nb: {match: all, environment: y}"
    node = classify(text, Node(name="n", pin=Pin("fix", None))).node
    assert (node.environment, node.classes) == ("fix", {"a": None})


def test_the_external_classifier_is_one_more_group(tmp_path):
    program = write_files(tmp_path, {"enc": f"#!/bin/sh\ncat <<END\n{examples('yaml')[2]}END"}) / "enc"
    text = "a: {match: all, environment: test, classes: {ntp: {iburst: true}}}"
    with pytest.raises(BunrakuError, match="the group 'a' and the external classifier disagree on the environment"):
        classify(text, program=program)
    node = classify(text.replace("all,", "all, overrides: external_nodes,"), program=program).node
    assert (node.environment, node.parameters) == ("test", {"datacenter": "fra"})
    assert node.classes == {"ntp": {"iburst": True, "servers": ["ntp.example.com"]}}


def test_a_node_without_facts_is_in_no_group_that_reads_them():
    text = "a: {match: {not: {facts.virtual: true}}, classes: [a]}\nb: {match: {trusted.certname: n}, classes: [b]}"
    assert classify(text, Node(name="n"), has_facts=False).node.classes == {"b": None}


def test_anchors_and_merge_keys_and_values_that_stay_apart():
    text = "a: &a {match: all, parameters: {p: [1]}}\nb: {<<: *a, environment: x}"
    classify(text).node.parameters["p"].append(2)
    node = classify(text).node
    assert (node.environment, node.parameters) == ("x", {"p": [1]})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("  clases: [x]", "Unknown key 'clases'. Did you mean 'classes'?"),
        ("  match: all", "The key 'match' is already on line 2"),
        ("a: {match: all}", "The key 'a' is already on line 1"),
        ("  parameters: {p: {q: 1, q: 2}}", "The key 'q' is already"),
        ("b: {classes: [x]}", "has no `match`"),
        ("b: {match: {}}", "no condition"),
        ("b: {match: }", "Expected conditions"),
        ("b: {match: {os.name: x}}", "Unknown key 'os.name'"),
        ("b: {match: {trusted.extension.pp_role: x}}", "Trusted data has no 'extension'"),
        ("b: {match: {facts.trusted.certname: x}}", "not among the facts"),
        ("b: {match: {facts.a: /(/}}", "not a valid regular expression"),
        ("b: {match: {facts.a: }}", "{exists: false}"),
        ("b: {match: {facts.a: {above: 4GB}}}", "Expected a number"),
        ("b: {match: {facts.a: {family: x}}}", "Unknown key 'family'"),
        ("on: {match: all}", "Put quotes around the key 'on'"),
        ("  environment: feature/x", "cannot name an environment"),
        ("  classes: [ntp, Ntp]", "twice"),
        ("  classes: ntp, ssh", "cannot name a class"),
        ("  classes: {ntp: [a]}", "Expected a map"),
        ("  parameters: {trusted: x}", "The server sets $trusted"),
        ("  overrides: b", "There is no group 'b'"),
        ("  overrides: a", "These override each other: a => a"),
        ("---\nb: {match: all}", "A second YAML document"),
        ("\tclasses: [x]", "not tabs"),
        ("  parameters: {p: \udce9}", "not UTF-8"),
    ],
)
def test_a_fault_has_its_line(line, message):
    with pytest.raises(BunrakuError) as raised:
        classify(f"a:\n  match: all\n{line}\n".encode(errors="surrogateescape"))
    assert str(raised.value).startswith(f"{GROUPS}:3:")
    assert message in str(raised.value)


def test_a_file_that_was_cut_to_nothing_is_no_site_without_groups():
    assert classify("# None yet.").assignments == classify("{}").assignments == []
    with pytest.raises(BunrakuError, match="The file is empty"):
        classify("\n")


def test_the_file_is_parsed_once_for_each_content(tmp_path):
    live = LiveGroups(CompilerSettings(environmentpath=(tmp_path,)))
    assert live.read().groups() == ()
    write_files(tmp_path, {f"production/{GROUPS}": "a: {match: all}"})
    first = live.read()
    assert live.read().groups() is first.groups()
    write_files(tmp_path, {f"production/{GROUPS}": "b: {match: all}"})
    assert live.has_changed(first)
    assert live.read().groups()[0].assignment.name == "b"


def test_a_file_that_a_setting_names_must_be_there(tmp_path):
    write_files(tmp_path, {"admin/site/groups.yaml": "a: {match: all}"})
    named = {"environmentpath": (tmp_path,), "node_groups_environment": "admin"}
    for file in ("site/groups.yaml", f"{tmp_path}/admin/site/groups.yaml"):
        assert LiveGroups(CompilerSettings(**named, node_groups_file=file)).read().groups()
    with pytest.raises(BunrakuError, match="there is no file of node groups"):
        LiveGroups(CompilerSettings(**named)).read().groups()


def test_groups_that_g10k_has_taken_away_are_waited_for(tmp_path, monkeypatch):
    def give_up(marks, roots):
        raise DeployUnderWay("still deploying")

    monkeypatch.setattr(source.DeployMarks, "wait", give_up)
    files = {GROUPS: "a: {match: all}", ".g10k-deploy.json": json.dumps({"deploy_success": True})}
    root = write_files(tmp_path / "production", files)
    live = LiveGroups(CompilerSettings(environmentpath=(tmp_path,)))
    assert live.read().groups()
    for name in files:
        (root / name).unlink()
    with pytest.raises(DeployUnderWay):
        live.read()
