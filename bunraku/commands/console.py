"""`bunraku console`: makes a link that signs in to the console, and lists or ends sessions."""

import argparse
import json
import sys

from bunraku.commands.shared.admin import add_actions, local_actor, open_data
from bunraku.commands.shared.remote import remote_server
from bunraku.commands.shared.server_settings import adopt_server_settings
from bunraku.commands.shared.tables import print_records
from bunraku.settings import load_settings
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_catalog.wording import printable
from bunraku_server.settings import ServerSettings

_ROUTES = "/bunraku/v1/console"
_ACTIONS = {
    "link": ("Print a URL that signs in to the console. It works once, and soon expires.", "--role viewer"),
    "sessions": ("Show who is signed in.", "--json"),
    "end": ("End sessions at once, on every server.", "--name alice"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example:\n  bunraku console link\n  bunraku console end --all"
    actions = add_actions(parser, _ACTIONS)
    link, end = actions["link"].add_argument, actions["end"].add_argument
    link("--role", choices=("viewer", "operator", "admin"), help="What it may do. Default: admin, or your token's.")
    link("--name", metavar="NAME", help="Whom it signs in, for the audit log. Default: you, or your token's name.")
    end("ids", nargs="*", metavar="ID", help="As `console sessions` shows them.")
    end("--name", metavar="NAME", help="End this person's sessions and unused links.")
    end("--all", action="store_true", help="End everybody's sessions and unused links.")


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "end" and [bool(arguments.ids), arguments.name is not None, arguments.all].count(True) != 1:
        raise BunrakuError("say which sessions to end, in one way: by their ids, with --name, or with --all")
    answer = _act(arguments)
    if arguments.json:
        print(json.dumps(answer, indent=2))
    elif arguments.action == "link":
        told = f"This link signs in {answer['name']} as {answer['role']}. It works once, until {answer['expires']}."
        print(printable(told), file=sys.stderr)
        print(printable(answer["url"]))
    elif answer:
        print_records(answer)
    else:
        print("No session was open." if arguments.action == "end" else "Nobody is signed in.", file=sys.stderr)
    return 0


def _act(arguments: argparse.Namespace) -> Json:
    if server := remote_server(arguments):
        with server:
            if arguments.action == "link":
                return server.post(f"{_ROUTES}/links", {"name": arguments.name, "role": arguments.role})
            if arguments.action == "sessions":
                return server.get(f"{_ROUTES}/sessions")
            if arguments.ids:
                return server.post(f"{_ROUTES}/sessions/end", {"ids": arguments.ids})
            return server.post(f"{_ROUTES}/sessions/end-all", {"name": arguments.name})
    from bunraku_server.fleet.sessions import NewLink, Sessions

    with open_data(arguments) as data:
        if arguments.action == "link":
            adopt_server_settings(arguments, ServerSettings)
            wanted = NewLink(name=arguments.name, role=arguments.role)
            return Sessions(data).make_link(local_actor(), wanted, load_settings(ServerSettings, arguments))
        if arguments.action == "sessions":
            return Sessions(data).listed()
        if arguments.ids:
            return Sessions(data).end(local_actor(), arguments.ids)
        return Sessions(data).end_all(local_actor(), arguments.name)
