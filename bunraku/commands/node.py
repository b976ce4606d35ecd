"""`bunraku node`. It works on the database, so a running server sees each change at its next request."""

import argparse
import json
from typing import TYPE_CHECKING

from bunraku.commands.shared.admin import add_actions, open_data
from bunraku.commands.shared.tables import print_records
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json

if TYPE_CHECKING:
    from bunraku_server.data.folder import DataDir

_ACTIONS = {
    "status": "Show these nodes, or all of them.",
    "deactivate": "Hide a node from queries and withdraw its exports, until it runs again.",
    "purge": "Retire a node: revoke and clean its certificate, and delete its data, exports and backed-up files.",
}
_FIELDS = ("facts_timestamp", "catalog_timestamp", "report_timestamp", "latest_report_status")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example:\n  bunraku node status\n  bunraku node purge web1.example.com"
    actions = add_actions(parser, {name: (summary, "web1.example.com") for name, summary in _ACTIONS.items()})
    for name, action in actions.items():
        action.add_argument("names", nargs="*" if name == "status" else "+", metavar="CERTNAME")


def run(arguments: argparse.Namespace) -> int:
    names = list(dict.fromkeys(arguments.names))
    with open_data(arguments) as data:
        rows = _statuses(data, names)
        if arguments.action == "deactivate":
            for name in names:
                data.pdb.deactivate(name)
            rows = _statuses(data, names)
        elif arguments.action == "purge":
            rows = _purge(data, names)
    if arguments.json:
        print(json.dumps(rows, indent=2))
    elif rows:
        print_records(rows)
    return 0


def _statuses(data: "DataDir", names: list[str]) -> list[dict[str, Json]]:
    """Refuses all the names if one is unknown, so that a slip changes nothing."""
    named = [["in", "certname", ["array", names]]] if names else []
    query = ["from", "nodes", ["and", ["=", "node_state", "any"], *named], ["order_by", ["certname"]]]
    stored = {node["certname"]: node for node in data.pdb.query_all(query)}
    certificates = {status.name: status.state for status in data.authority.statuses(None)}
    if unknown := [name for name in names if name not in stored and not _has_traces(data, name)]:
        raise BunrakuError(f"neither the store nor the CA knows {', '.join(unknown)}")
    return [_row(name, stored.get(name, {}), certificates.get(name)) for name in names or stored]


def _has_traces(data: "DataDir", name: str) -> bool:
    return data.authority.knows(name) or (name.isprintable() and data.bucket.knows(name))


def _row(name: str, node: dict[str, Json], certificate: str | None) -> dict[str, Json]:
    state = next((state for state in ("deactivated", "expired") if node.get(state)), "active" if node else "no data")
    return {"certname": name, "state": state, "certificate": certificate, **{key: node.get(key) for key in _FIELDS}}


def _purge(data: "DataDir", names: list[str]) -> list[dict[str, Json]]:
    if data.ssl.certname in names:
        raise BunrakuError(f"{data.ssl.certname} is this server: purging it would revoke its own certificate")
    # The certificates first, so that no node can store anything afterwards.
    if certified := list(filter(data.authority.knows, names)):
        data.authority.clean(*certified)
    for name in names:
        data.bucket.empty(name)
        data.pdb.purge(name)
    return [
        {"certname": name, "state": "purged", "certificate": "cleaned" if name in certified else None} for name in names
    ]
