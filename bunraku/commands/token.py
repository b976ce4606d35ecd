"""`bunraku token`: makes, lists and revokes the tokens by which people and programs call the server."""

import argparse
import json
import sys
from datetime import timedelta

from bunraku.commands.shared.admin import add_actions, local_actor, open_data
from bunraku.commands.shared.remote import remote_server
from bunraku.commands.shared.tables import print_records
from bunraku.settings import flag_type
from bunraku_catalog.wire import Json

_ACTIONS = {
    "create": ("Make a token, and print it. It is never shown again.", "ci --role operator --ttl 90d"),
    "list": ("Show the tokens' names, roles and expiries.", "--json"),
    "revoke": ("End tokens at once, on every server.", "ci"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example:\n  bunraku token create alice --role viewer\n  bunraku token revoke alice"
    actions = add_actions(parser, _ACTIONS)
    create = actions["create"].add_argument
    create("name", metavar="NAME", help="Whose it is. The audit log shows this.")
    create("--role", required=True, choices=("viewer", "operator", "admin"), help="What its holder may do.")
    create("--ttl", type=flag_type(timedelta), default="30d", metavar="TIME", help="How long it lasts. Default: 30d.")
    actions["revoke"].add_argument("names", nargs="+", metavar="NAME")


def run(arguments: argparse.Namespace) -> int:
    answer = _act(arguments)
    if arguments.json:
        print(json.dumps(answer, indent=2))
    elif arguments.action == "create":
        print(answer["token"])
    elif answer:
        print_records(answer)
    else:
        print("There are no tokens.", file=sys.stderr)
    return 0


def _act(arguments: argparse.Namespace) -> Json:
    if server := remote_server(arguments):
        with server:
            if arguments.action == "create":
                wanted = {"name": arguments.name, "role": arguments.role, "ttl": arguments.ttl.total_seconds()}
                return server.post("/bunraku/v1/tokens", wanted)
            if arguments.action == "revoke":
                return server.post("/bunraku/v1/tokens/revoke", {"names": arguments.names})
            return server.get("/bunraku/v1/tokens")
    from bunraku_server.fleet.tokens import Tokens

    with open_data(arguments) as data:
        if arguments.action == "create":
            return Tokens(data).create(local_actor(), arguments.name, arguments.role, arguments.ttl)
        if arguments.action == "revoke":
            return Tokens(data).revoke(local_actor(), arguments.names)
        return Tokens(data).listed()
