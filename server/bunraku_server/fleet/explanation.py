"""Why a node gets what it gets. No value of a parameter or a fact is told, as any may be a secret."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bunraku_ca.extensions import by_name, puppet_extensions
from bunraku_catalog.wire import Json
from bunraku_compiler.node_groups.groups import ENVIRONMENT, EXTERNAL, Assignment, Conflict, Group, Subject, class_name
from bunraku_compiler.request import Node
from bunraku_compiler.settings import CompilerSettings
from bunraku_pdb.times import format_time
from bunraku_server.data.folder import DataDir
from bunraku_server.fleet.nodes import check_known
from bunraku_server.fleet.pins import Pins
from bunraku_server.worker.classifier import Classified, Classifier, data_of, missing_environment
from bunraku_server.worker.environments import has_environment


def explain(data: DataDir, certname: str, classifier: Classifier, trusted_oids: Mapping[str, str]) -> dict[str, Json]:
    """From the node's last facts and its certificate."""
    check_known(data, [certname])
    facts = data.pdb.latest_facts(certname)
    node = classifier.with_trusted_data(_node(data, certname, facts or {}, trusted_oids))
    file = classifier.groups.read()
    told: dict[str, Json] = {"environment": None, "classes": {}, "parameters": {}, "error": None}
    try:
        classified = classifier.classify(node, file, has_facts=facts is not None)
    except Conflict as conflict:
        assignments = conflict.assignments
        told["error"] = str(conflict)
    else:
        assignments = classified.assignments
        told |= _result(classified, classifier.code)
    external = next((each for each in assignments if each.name == EXTERNAL), None)
    pin = node.pin
    return {
        "certname": certname,
        **told,
        "pin": pin and {"environment": pin.environment, "until": pin.until and format_time(pin.until)},
        "external_classifier": external and _gifts(external),
        "groups_file": None if file.content is None else file.path,
        "groups": [_group(group, node, assignments, facts is not None) for group in file.groups()],
    }


def _node(data: DataDir, certname: str, facts: dict[str, Json], trusted_oids: Mapping[str, str]) -> Node:
    stored = facts.get("trusted") or {}
    node = Node(
        name=certname,
        facts={name: value for name, value in facts.items() if name != "trusted"},
        authenticated="remote",
        extensions=stored.get("extensions") or {},
        pin=Pins(data.engine).get(certname),
    )
    if certificate := data.authority.certificate(certname):
        return replace(node, extensions=by_name(puppet_extensions(certificate.extensions), trusted_oids))
    return node


def _result(classified: Classified, code: CompilerSettings) -> dict[str, Json]:
    node, origins, environment = classified.node, classified.origins, classified.pinned_to
    classes = {
        name: {
            "from": [each.name for each in classified.assignments if name in map(class_name, each.classes)],
            "parameters": {parameter: origins[Subject(parameter, name)] for parameter in given or {}},
        }
        for name, given in node.classes.items()
    }
    is_missing = environment is not None and not has_environment(code, environment)
    return {
        "environment": environment
        and {"name": environment, "from": origins.get(ENVIRONMENT), "pinned": bool(node.pin)},
        "classes": classes,
        "parameters": {name: origins[Subject(name)] for name in node.parameters},
        "error": str(missing_environment(str(environment))) if is_missing else None,
    }


def _group(group: Group, node: Node, assignments: Sequence[Assignment], has_facts: bool) -> dict[str, Json]:
    if has_facts or not group.rule.reads_facts:
        matches: bool | None = any(each.name == group.assignment.name for each in assignments)
        reasons = group.rule.reasons(data_of(node)) or ["it is for every node"]
    else:
        matches = None
        reasons = ["the node has sent no facts yet"]
    head = {"name": group.assignment.name, "line": group.line, "matches": matches, "reasons": reasons}
    return head | _gifts(group.assignment)


def _gifts(assignment: Assignment) -> dict[str, Json]:
    return {
        "environment": assignment.environment,
        "classes": list(assignment.classes),
        "parameters": list(assignment.parameters),
    }
