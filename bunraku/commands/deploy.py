"""`bunraku deploy`: takes branches of the control repository to environments."""

import argparse
import contextlib
import json
import os
import sys
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from bunraku.commands.shared.admin import local_actor, open_data
from bunraku.commands.shared.remote import remote_server
from bunraku.commands.shared.server_settings import become_owner_of, compile_as_the_server
from bunraku.commands.shared.tables import print_columns
from bunraku.settings import add_settings, is_given, load_settings
from bunraku_catalog.wire import Json
from bunraku_catalog.wording import printable
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.data.note import NOTE_FILE
from bunraku_server.data.running_settings import read_running_settings
from bunraku_server.settings import ClientSettings, DataSettings, ServerSettings

if TYPE_CHECKING:
    from bunraku.commands.shared.client import Client
    from bunraku_server.data.folder import DataDir
    from bunraku_server.deploy.listing import EnvironmentState


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "examples:\n"
        "  bunraku deploy production\n"
        "  bunraku deploy --all --repo git@git.example.com:ops/control.git --environmentpath /srv/environments\n"
        "  bunraku deploy production --rollback"
    )
    parser.add_argument("branches", nargs="*", metavar="BRANCH")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--all", action="store_true", help="Deploy every branch, and remove those that are gone.")
    action.add_argument("--rollback", action="store_true", help="Go back to the release before the live one.")
    action.add_argument("--list", action="store_true", help="Show each environment's commit, and where servers are.")
    parser.add_argument(
        "--repo", dest="control_repo", metavar="URL", default=argparse.SUPPRESS, help="Default: control_repo."
    )
    parser.add_argument("--force", action="store_true", help="Deploy code that does not validate.")
    parser.add_argument("--json", action="store_true", help="Print JSON.")
    add_settings(parser, ServerSettings, ("puppetfile_installer", "keep_releases", "deploy_timeout"))
    add_settings(parser, DataSettings)
    add_settings(parser, ClientSettings)
    add_settings(parser, CompilerSettings)
    parser.set_defaults(usage_error=parser.error)


def run(arguments: argparse.Namespace) -> int:
    branches = _checked_branches(arguments)
    server = remote_server(arguments)
    answer = _ask(server, arguments, branches) if server else _do_here(arguments, branches)
    if arguments.list:
        named = [each for each in answer if {each["branch"], each["environment"]}.intersection(branches)]
        _show_list(named if branches else answer, arguments.json)
        return 0
    return int(any(each["result"] == "failed" for each in answer))


def _ask(server: "Client", arguments: argparse.Namespace, branches: list[str]) -> Json:
    with server:
        if arguments.list:
            return server.get("/bunraku/v1/deploys")
        order = {"branches": branches, "all": arguments.all, "rollback": arguments.rollback, "force": arguments.force}
        outcomes = server.stream("/bunraku/v1/deploys", order)
    _show_outcomes(outcomes, arguments.json)
    return outcomes


def _do_here(arguments: argparse.Namespace, branches: list[str]) -> Json:
    from bunraku_server.deploy.deployer import Deployer, Known, Order
    from bunraku_server.deploy.listing import list_environments
    from bunraku_server.deploy.records import DeployRecords
    from bunraku_server.deploy.releases import Releases
    from bunraku_server.fleet.deploys import announce
    from bunraku_server.settings import with_absolute_commands

    with _data_of_the_server(arguments) as data:
        records = DeployRecords(data.engine, data.ssl.certname) if data else None
        compiler = load_settings(CompilerSettings, arguments)
        if arguments.list:
            return list_environments(Releases(compiler), records)
        settings = with_absolute_commands(load_settings(ServerSettings, arguments))
        order = Order(None if arguments.all else branches, arguments.rollback, arguments.force)
        outcomes = Deployer(settings, compiler, records.known() if records else Known(), _say).carry_out(order)
        rows = [each._asdict() for each in outcomes]
        _show_outcomes(rows, arguments.json)  # First, as it has happened even if the database now fails.
        if data:
            announce(data, local_actor(), order, outcomes, compiler)
    return rows


def _checked_branches(arguments: argparse.Namespace) -> list[str]:
    if arguments.all and arguments.branches:
        arguments.usage_error("give branches or --all, not both")
    if not (arguments.branches or arguments.all or arguments.list):
        arguments.usage_error("name a branch" if arguments.rollback else "name a branch, or give --all or --list")
    if arguments.force and (arguments.rollback or arguments.list):
        arguments.usage_error("--force goes only with a deploy")
    return list(dict.fromkeys(arguments.branches))


@contextlib.contextmanager
def _data_of_the_server(arguments: argparse.Namespace) -> Iterator["DataDir | None"]:
    """Only a server that serves this environmentpath has to do with the deploy."""
    folder = load_settings(DataSettings, arguments).data_dir
    given = load_settings(CompilerSettings, arguments).environmentpath
    running = read_running_settings(folder) if os.path.exists(folder / NOTE_FILE) else {}
    served = running.get("environmentpath", [])
    if not served or (given and given[0].resolve() != Path(served[0]).resolve()):
        if is_given("data_dir", arguments):
            _say(f"No server of {folder} serves this environmentpath yet, so only the disk is changed")
        yield None
        return
    if os.geteuid() == 0:
        become_owner_of(folder)  # The server must be able to deploy after this.
    compile_as_the_server(arguments)
    if not is_given("cache_dir", arguments) and "cache_folder" in running:
        arguments.cache_dir = Path(running["cache_folder"])
    with open_data(arguments) as data:
        yield data


def _say(text: str) -> None:
    print("\n".join(map(printable, text.split("\n"))), file=sys.stderr, flush=True)


def _show_outcomes(outcomes: list[dict[str, Json]], as_json: bool) -> None:
    if as_json:
        print(json.dumps(outcomes, indent=2))
        return
    for environment, result, commit, detail in map(itemgetter("environment", "result", "commit", "detail"), outcomes):
        if result == "failed":
            _say(f"Error: {environment} stays as it was: {detail}")
        else:
            verb = {"unchanged": "is still at", "rolled back": "rolled back to"}.get(result, result)
            words = filter(None, (f"{environment}:", verb, commit and commit[:12]))
            print(printable(" ".join(words) + (f" ({detail})" if detail else "")))


def _show_list(listed: "list[EnvironmentState]", as_json: bool) -> None:
    if as_json:
        print(json.dumps(listed, indent=2))
        return
    if not listed:
        print("Nothing has been deployed here.")
        return
    rows = [["environment", "branch", "commit", "deployed", "rollback to", "servers"]]
    notes = []
    for each in listed:
        name, states = each["environment"], []
        for server in each["servers"]:
            lag = "" if server["state"] == "current" else f" at {_short(server['commit'])}"
            states.append(f"{server['server']} ({server['state']}{lag})")
            if server["problem"]:
                notes.append(f"{name} on {server['server']}: {server['problem']}")
        if each["failure"]:
            notes.append(f"The last deploy of {name} failed: {each['failure']}")
        commits = _short(each["commit"]), each["deployed"] or "-", _short(each["rollback_to"])
        rows.append([name, each["branch"] or "-", *commits, ", ".join(states) or "-"])
    print_columns(rows)
    for line in "".join(f"\n{note}" for note in notes).splitlines():
        print(printable(line))


def _short(commit: str | None) -> str:
    return commit[:12] if commit else "-"
