"""`bunraku audit`: who did what."""

import argparse
import json
import sys
from datetime import timedelta

from bunraku.commands.shared.admin import open_data
from bunraku.commands.shared.remote import remote_server
from bunraku.commands.shared.searches import from_flags
from bunraku.commands.shared.tables import print_records
from bunraku.settings import add_settings, flag_type
from bunraku_catalog.wire import Json
from bunraku_server.settings import ClientSettings, DataSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "examples:\n  bunraku audit --since 12h\n  bunraku audit --action sign --subject web1.example.com"
    parser.add_argument("--since", type=flag_type(timedelta), metavar="TIME", help="Only this far back, such as 7d.")
    parser.add_argument("--actor", metavar="NAME", help="Only by this user, certname or token.")
    parser.add_argument("--action", metavar="ACTION", help="Only this action, such as sign, purge or deploy.")
    parser.add_argument("--subject", metavar="NAME", help="Only to this node, environment or token.")
    parser.add_argument("--limit", type=int, default=100, metavar="N", help="Show the newest N. Default: 100.")
    parser.add_argument("--before", type=int, metavar="ID", help="Only entries older than this one.")
    parser.add_argument("--json", action="store_true", help="Print JSON.")
    add_settings(parser, DataSettings)
    add_settings(parser, ClientSettings)


def run(arguments: argparse.Namespace) -> int:
    search = {name: getattr(arguments, name) for name in ("actor", "action", "subject", "limit", "before")}
    search["since"] = None if arguments.since is None else arguments.since.total_seconds()
    if server := remote_server(arguments):
        with server:
            entries = server.get("/bunraku/v1/audit", **search)
    else:
        entries = _read(arguments, search)
    if arguments.json:
        print(json.dumps(entries, indent=2))
    elif entries:
        print_records(entries)
    else:
        print("Nothing matches.", file=sys.stderr)
    if len(entries) == arguments.limit:
        print(f"There may be older entries: give --before {entries[0]['id']}.", file=sys.stderr)
    return 0


def _read(arguments: argparse.Namespace, given: dict[str, Json]) -> Json:
    from bunraku_server.fleet.audit import AuditLog, Search

    search = from_flags(Search, given)
    with open_data(arguments) as data:
        return AuditLog(data).entries(search)
