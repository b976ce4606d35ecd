"""`bunraku node`. It works on the database, so a running server sees each change at its next request."""

import argparse
import json
import os
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, get_args
from urllib.parse import quote

from bunraku.commands.shared.admin import add_actions, local_actor, open_data
from bunraku.commands.shared.classifying import classifier_of
from bunraku.commands.shared.nodes import compiler_settings
from bunraku.commands.shared.remote import remote_server
from bunraku.commands.shared.searches import from_flags
from bunraku.commands.shared.server_settings import adopt_server_settings, compile_as_the_server
from bunraku.commands.shared.tables import print_records
from bunraku.settings import flag_type, load_settings
from bunraku_ca.settings import AuthoritySettings
from bunraku_catalog.wire import Json
from bunraku_catalog.wording import printable
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.fleet.health.rules import Health

if TYPE_CHECKING:
    from bunraku.commands.shared.client import Client

_NODE = "web1.example.com"
_ACTIONS = {
    "status": ("Show the health of these nodes, or of all.", "--health failed --health compile-failed"),
    "explain": ("Say why a node gets its environment, classes and parameters.", _NODE),
    "pin": ("Hold a node in an environment, whatever classifies it.", f"{_NODE} --environment feature_ntp --until 2h"),
    "unpin": ("End a node's pin.", _NODE),
    "disable": ("Keep a node, or with --all the fleet, from applying catalogs.", f"{_NODE} --reason repair --until 2h"),
    "enable": ("End a node's lock, or with --all the freeze.", _NODE),
    "locks": ("List the disabled nodes and the freeze, with who set them.", "--json"),
    "deactivate": ("Hide a node from queries and withdraw its exports, until it runs again.", _NODE),
    "purge": (
        "Retire a node: revoke and clean its certificate, and delete its data, exports, pin, lock and backed-up files.",
        _NODE,
    ),
}
_NAMES_TAKEN: dict[str, str | int] = {"status": "*", "explain": 1, "disable": "*", "enable": "*"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"example:\n  bunraku node status\n  bunraku node explain {_NODE}\n  bunraku node purge {_NODE}"
    actions = add_actions(parser, _ACTIONS)
    for name, action in actions.items():
        action.set_defaults(names=[], all=False, usage_error=action.error)
        if name != "locks":
            action.add_argument("names", nargs=_NAMES_TAKEN.get(name, "+"), metavar="CERTNAME")
    actions["status"].add_argument(
        "--health",
        action="append",
        default=[],
        choices=get_args(Health),
        metavar="HEALTH",
        help=f"Only nodes with this health: {', '.join(get_args(Health))}. It may be repeated.",
    )
    actions["disable"].add_argument("--all", action="store_true", help="Freeze the fleet, new nodes too.")
    actions["disable"].add_argument("--reason", metavar="TEXT", help="Why. The node and every viewer see it.")
    actions["enable"].add_argument("--all", action="store_true", help="End the freeze. Nodes disabled by name stay so.")
    actions["pin"].add_argument("-E", "--environment", required=True, metavar="NAME", help="The environment.")
    for name in ("pin", "disable"):
        actions[name].add_argument(
            "--until",
            type=_moment,
            metavar="TIME",
            help="When it ends: a duration such as 2h, or a time such as 2030-01-31T18:00. Default: never.",
        )


def _moment(text: str) -> datetime:
    """A time without a zone is this host's."""
    try:
        if text.endswith(tuple("smhdy")):
            duration: timedelta = flag_type(timedelta)(text)
            return datetime.now(UTC) + duration
        return datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError(
            f"'{text}' is neither a duration such as 2h, nor a time such as 2030-01-31T18:00"
        ) from None


def run(arguments: argparse.Namespace) -> int:
    names = list(dict.fromkeys(arguments.names))
    if arguments.action in ("disable", "enable") and bool(names) == arguments.all:
        arguments.usage_error("give either certnames or --all")
    server = remote_server(arguments)
    answer = _ask(server, arguments, names) if server else _act(arguments, names)
    is_explanation = arguments.action == "explain"
    if arguments.json:
        print(json.dumps(answer, indent=2))
    elif is_explanation:
        print(*map(printable, _lines(answer)), sep="\n")
    elif answer:
        print_records([row | {"certname": row["certname"] or "(every node)"} for row in answer])
    return int(is_explanation and answer["error"] is not None)


def _ask(server: "Client", arguments: argparse.Namespace, names: list[str]) -> Json:
    path = "/bunraku/v1/nodes"
    with server:
        match arguments.action:
            case "status":
                return server.get(path, name=names, health=arguments.health)
            case "locks":
                return server.get("/bunraku/v1/locks")
            case "disable" if arguments.all:
                return server.post("/bunraku/v1/freeze", _terms(arguments))
            case "enable" if arguments.all:
                return server.post("/bunraku/v1/unfreeze", None)
            case "disable":
                return server.post(f"{path}/disable", {"names": names, **_terms(arguments)})
            case "explain":
                return server.get(f"{path}/{quote(os.fsencode(names[0]), safe='')}/classification")
            case "pin":
                until = arguments.until and arguments.until.isoformat()
                return server.post(
                    f"{path}/pin", {"names": names, "environment": arguments.environment, "until": until}
                )
        return server.post(f"{path}/{arguments.action}", {"names": names})


def _terms(arguments: argparse.Namespace) -> dict[str, Json]:
    terms = {"reason": arguments.reason, "until": arguments.until and arguments.until.isoformat()}
    return {name: value for name, value in terms.items() if value is not None}


def _act(arguments: argparse.Namespace, names: list[str]) -> Json:
    from bunraku_server.fleet import nodes
    from bunraku_server.fleet.locks import Locks, Terms

    if arguments.action == "explain":
        return _explain(arguments)
    with open_data(arguments) as data:
        adopt_server_settings(arguments, CompilerSettings)
        actor = local_actor()
        match arguments.action:
            case "pin":
                return nodes.pin(
                    data, actor, names, arguments.environment, arguments.until, compiler_settings(arguments)
                )
            case "unpin":
                return nodes.unpin(data, actor, names)
            case "locks":
                return Locks(data).listed()
            case "disable" if arguments.all:
                return Locks(data).freeze(actor, from_flags(Terms, _terms(arguments)))
            case "enable" if arguments.all:
                return Locks(data).unfreeze(actor)
            case "disable":
                return nodes.disable(data, actor, names, from_flags(Terms, _terms(arguments)))
            case "enable":
                return nodes.enable(data, actor, names)
            case "deactivate":
                return nodes.deactivate(data, actor, names)
            case "purge":
                return nodes.purge(data, actor, names, compiler_settings(arguments))
        return nodes.statuses(data, names, nodes.NodeSearch(health=arguments.health))


def _explain(arguments: argparse.Namespace) -> Json:
    from bunraku_server.fleet.explanation import explain

    compile_as_the_server(arguments)
    adopt_server_settings(arguments, AuthoritySettings)
    oids = load_settings(AuthoritySettings, arguments).trusted_oids
    with open_data(arguments) as data:
        return explain(data, arguments.names[0], classifier_of(arguments), oids)


def _lines(told: dict[str, Json]) -> Iterator[str]:
    if pin := told["pin"]:
        yield f"Pinned to {pin['environment']}" + (f" until {pin['until']}" if pin["until"] else "")
    for group in sorted(told["groups"], key=lambda each: not each["matches"]):
        verdict = {True: "In", False: "Not in", None: "Perhaps in"}[group["matches"]]
        yield f"{verdict} the group {group['name']} (line {group['line']}): {'; '.join(group['reasons'])}"
    if external := told["external_classifier"]:
        given = [f"the environment {external['environment']}"] if external["environment"] else []
        given += [f"the {kind} {', '.join(external[kind])}" for kind in ("classes", "parameters") if external[kind]]
        yield f"The external classifier gives {'; '.join(given) or 'nothing'}"
    if told["error"]:
        yield f"It gets no catalog: {told['error']}"
        return
    if environment := told["environment"]:
        yield f"Environment {environment['name']}, from {environment['from'] or 'the pin'}"
    else:
        yield "Environment: the one that it asks for"
    for name, origin in told["classes"].items():
        yield f"Class {name}, from {', '.join(origin['from'])}"
        yield from (f"  ${parameter}, from {source}" for parameter, source in origin["parameters"].items())
    yield from (f"Parameter ${name}, from {source}" for name, source in told["parameters"].items())
