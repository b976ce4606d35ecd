"""`bunraku report`: a node's runs, as its agent printed them."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from datetime import timedelta
from urllib.parse import quote

from bunraku.commands.shared.admin import open_data
from bunraku.commands.shared.remote import remote_server
from bunraku.commands.shared.searches import from_flags
from bunraku.commands.shared.tables import print_paragraphs
from bunraku.settings import add_settings, flag_type
from bunraku_agent.log import line_of
from bunraku_catalog.wire import Json
from bunraku_server.settings import ClientSettings, DataSettings

_MOST_IN_A_PERIOD = 100


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "examples:\n  bunraku report web1.example.com\n  bunraku report web1.example.com --failed --since 12h"
    )
    parser.add_argument("certname", metavar="CERTNAME")
    parser.add_argument("--failed", action="store_true", help="Only runs that failed.")
    parser.add_argument(
        "--since", type=flag_type(timedelta), metavar="TIME", help="The runs this far back, such as 12h."
    )
    parser.add_argument("--limit", type=int, metavar="N", help="Show the newest N. Default: 1, or 100 with --since.")
    parser.add_argument("--before", type=int, metavar="ID", help="Only runs older than this one.")
    parser.add_argument("--json", action="store_true", help="Print JSON.")
    add_settings(parser, DataSettings)
    add_settings(parser, ClientSettings)


def run(arguments: argparse.Namespace) -> int:
    search = {"failed": arguments.failed, "before": arguments.before, "limit": arguments.limit}
    if arguments.since is not None:
        search["since"] = arguments.since.total_seconds()
        if arguments.limit is None:
            search["limit"] = _MOST_IN_A_PERIOD
    if server := remote_server(arguments):
        with server:
            answer = server.get(f"/bunraku/v1/nodes/{quote(os.fsencode(arguments.certname), safe='')}/runs", **search)
    else:
        answer = _read(arguments, search)
    runs, failure = answer["runs"], answer["failed_compile"]
    if arguments.json:
        print(json.dumps(answer, indent=2))
    elif runs or failure:
        print_paragraphs([*map(_run_lines, runs), *([_compile_lines(failure)] if failure else [])])
    else:
        print("No stored run matches.", file=sys.stderr)
    if arguments.since is not None and len(runs) == search["limit"]:
        print(f"There may be older runs: give --before {runs[0]['id']}.", file=sys.stderr)
    return 0


def _read(arguments: argparse.Namespace, given: dict[str, Json]) -> Json:
    from bunraku_server.fleet.health.runs import RunSearch, runs_of

    search = from_flags(RunSearch, given)
    with open_data(arguments) as data:
        return runs_of(data, arguments.certname, search, withholds=False)


def _run_lines(run: dict[str, Json]) -> Iterator[str]:
    parts = [run["configuration_version"] if run["locked"] else run["status"] or "no status"]
    if run["noop"] or run["noop_pending"]:
        parts.append("noop held back changes" if run["noop_pending"] else "under noop")
    if run["cached_catalog_status"] in ("on_failure", "explicitly_requested"):
        parts.append("from its cached catalog")
    parts.append(f"in {run['environment']}")
    if not run["locked"] and (version := run["code_id"] or run["configuration_version"]):
        parts.append(f"at {version}")
    if run["job_id"]:
        parts.append(f"for the job {run['job_id']}")
    yield f"Run {run['id']} of {run['start_time']}: {', '.join(parts)}"
    if run["logs"] is None:
        yield "A viewer does not see what it printed."
    for line in run["logs"] or ():
        yield line_of(line["level"], line["source"], line["message"])


def _compile_lines(failure: dict[str, Json]) -> Iterator[str]:
    place = f", in {failure['environment']}" if failure["environment"] else ""
    code = f", at {failure['version']}" if failure["version"] else ""
    yield f"Its last compile, of {failure['time']}, failed{place}{code}. It has failed so since {failure['began']}"
    yield "A viewer does not see why." if failure["message"] is None else f"Error: {failure['message']}"
