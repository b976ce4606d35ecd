"""`bunraku node`. It works on the database, so a running server sees each change at its next request."""

import argparse
import json
from typing import TYPE_CHECKING

from bunraku.commands.query import open_data, print_table
from bunraku.settings import add_settings
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_server.settings import DataSettings

if TYPE_CHECKING:
    from bunraku_server.data_dir import DataDir

_ACTIONS = {
    "status": "Show these nodes, or all of them.",
    "deactivate": "Hide a node from queries and withdraw its exports, until it runs again.",
    "purge": "Retire a node: revoke and clean its certificate, and delete its data and exports.",
}
_FIELDS = ("facts_timestamp", "catalog_timestamp", "report_timestamp", "latest_report_status")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example:\n  bunraku node status\n  bunraku node purge web1.example.com"
    add_settings(parser, DataSettings)
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    for name, summary in _ACTIONS.items():
        example = f"example: bunraku node {name} web1.example.com"
        action = actions.add_parser(name, help=summary, description=summary, epilog=example, allow_abbrev=False)
        action.add_argument("names", nargs="*" if name == "status" else "+", metavar="CERTNAME")
        action.add_argument("--json", action="store_true", help="Print JSON.")
        # Left unset unless given, so that it does not undo a --config before the action.
        action.add_argument("--config", metavar="FILE", default=argparse.SUPPRESS, help="The settings file.")
        add_settings(action, DataSettings)


def run(arguments: argparse.Namespace) -> int:
    names = list(dict.fromkeys(arguments.names))
    with open_data(arguments) as data:
        rows = _statuses(data, names)
        if arguments.action == "deactivate":
            for name in names:
                data.pdb.deactivate(name)
            rows = _statuses(data, names)
        elif arguments.action == "purge":
            rows = _purge(data, rows)
    if arguments.json:
        print(json.dumps(rows, indent=2))
    elif rows:
        print_table(rows)
    return 0


def _statuses(data: "DataDir", names: list[str]) -> list[dict[str, Json]]:
    """Refuses all the names if one is unknown, so that a slip changes nothing."""
    named = [["in", "certname", ["array", names]]] if names else []
    query = ["from", "nodes", ["and", ["=", "node_state", "any"], *named], ["order_by", ["certname"]]]
    stored = {node["certname"]: node for node in data.pdb.query_all(query)}
    certificates = {status.name: status.state for status in data.authority.statuses(None)}
    if unknown := [name for name in names if name not in stored and name not in certificates]:
        raise BunrakuError(f"neither the store nor the CA knows {', '.join(unknown)}")
    return [_row(name, stored.get(name, {}), certificates.get(name)) for name in names or stored]


def _row(name: str, node: dict[str, Json], certificate: str | None) -> dict[str, Json]:
    state = next((state for state in ("deactivated", "expired") if node.get(state)), "active" if node else "no data")
    return {"certname": name, "state": state, "certificate": certificate, **{key: node.get(key) for key in _FIELDS}}


def _purge(data: "DataDir", rows: list[dict[str, Json]]) -> list[dict[str, Json]]:
    if any(row["certname"] == data.ssl.certname for row in rows):
        raise BunrakuError(f"{data.ssl.certname} is this server: purging it would revoke its own certificate")
    # The certificates first, so that no node can store anything afterwards.
    if certified := [row["certname"] for row in rows if row["certificate"]]:
        data.authority.clean(*certified)
    for row in rows:
        data.pdb.purge(row["certname"])
    return [
        {"certname": row["certname"], "state": "purged", "certificate": row["certificate"] and "cleaned"}
        for row in rows
    ]
