"""`bunraku failures`: why nodes fail, and what drifts."""

import argparse
import json
import sys
from collections.abc import Iterator

from bunraku.commands.shared.admin import open_data
from bunraku.commands.shared.remote import remote_server
from bunraku.commands.shared.searches import from_flags
from bunraku.commands.shared.tables import print_paragraphs
from bunraku.settings import add_settings
from bunraku_catalog.wire import Json
from bunraku_catalog.wording import counted, some_of
from bunraku_server.settings import ClientSettings, DataSettings

_WHAT_FAILS = {"compile": "The compile", "run": "The run"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "examples:\n  bunraku failures\n  bunraku failures --environment production --json"
    parser.add_argument("-E", "--environment", metavar="NAME", help="Only in this environment.")
    parser.add_argument("--limit", type=int, default=50, metavar="N", help="Show the N widest causes. Default: 50.")
    parser.add_argument("--offset", type=int, default=0, metavar="N", help="Pass over the first N.")
    parser.add_argument("--json", action="store_true", help="Print JSON, which names every node.")
    add_settings(parser, DataSettings)
    add_settings(parser, ClientSettings)


def run(arguments: argparse.Namespace) -> int:
    search = {name: getattr(arguments, name) for name in ("environment", "limit", "offset")}
    if server := remote_server(arguments):
        with server:
            answer = server.get("/bunraku/v1/failures", **search)
    else:
        answer = _read(arguments, search)
    total = max(answer["total_failures"], answer["total_drift"])
    if arguments.json:
        print(json.dumps(answer, indent=2))
    elif total:
        print_paragraphs([*map(_cause_lines, answer["failures"]), *map(_drift_lines, answer["drift"])])
    else:
        print("No node fails, and nothing is corrected run after run.")
    if total > (shown := arguments.offset + arguments.limit):
        print(f"There are more: give --offset {shown}.", file=sys.stderr)
    return 0


def _read(arguments: argparse.Namespace, given: dict[str, Json]) -> Json:
    from bunraku_server.fleet.health.failures import FailureSearch, failures

    search = from_flags(FailureSearch, given)
    with open_data(arguments) as data:
        return failures(data, search, withholds=False)


def _cause_lines(cause: dict[str, Json]) -> Iterator[str]:
    since = f", since {cause['began']}" if cause["began"] else ""
    code = f" at {cause['began_version']}" if cause["began_version"] else ""
    what = cause["resource"] or _WHAT_FAILS[cause["kind"]]
    yield f"{what} fails on {counted(len(cause['nodes']), 'node')}{since}{code}"
    if cause["message"]:
        yield f"  {cause['message']}"
    yield f"  Nodes: {some_of(cause['nodes'])}"


def _drift_lines(drift: dict[str, Json]) -> Iterator[str]:
    yield f"Drift: {drift['resource']} is corrected run after run on {counted(len(drift['nodes']), 'node')}"
    yield f"  Nodes: {some_of(drift['nodes'])}"
