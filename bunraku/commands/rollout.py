"""`bunraku rollout`: moves an environment to a branch's commit, stage by stage."""

import argparse
import contextlib
import json
import sys
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, Protocol

from bunraku.commands.shared.admin import local_actor, open_data, request_from
from bunraku.commands.shared.remote import remote_server
from bunraku.commands.shared.rollout_text import Narrator, ending, plan_of, standing
from bunraku.commands.shared.server_settings import adopt_server_settings
from bunraku.help import flag_group
from bunraku.settings import add_settings, flag_type, load_settings
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.settings import ClientSettings, DataSettings, ServerSettings

if TYPE_CHECKING:
    from bunraku.commands.shared.client import Client
    from bunraku_server.data.folder import DataDir
    from bunraku_server.fleet.rollouts.model import Rollout, RolloutRequest, Verb

_SECONDS_BETWEEN_LOOKS = 0.25
_ROUTE = "/bunraku/v1/rollouts"
_ACTIONS = {
    "status": "Show where it is.",
    "follow": "Show its progress until it ends.",
    "pause": "Start no more runs. Nodes that have the new code keep it.",
    "resume": "Go on, and follow it.",
    "abort": "End it, and put every node back on the old code.",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "examples:\n"
        "  bunraku rollout feature/ntp\n"
        "  bunraku rollout release --to production --stages 2,25%,100% --yes\n"
        "  bunraku rollout --pause"
    )
    parser.add_argument("branch", nargs="?", metavar="BRANCH")
    parser.add_argument("--to", dest="environment", default="production", metavar="ENV", help="Default: production.")
    parser.add_argument("--stages", metavar="A,B", help="How many nodes each stage reaches. Default: 1,10%%,100%%.")
    parser.add_argument("--concurrency", type=int, metavar="N", help="How many run at once. Default: 10.")
    parser.add_argument(
        "--timeout", type=flag_type(timedelta), metavar="TIME", help="For a node's report. Default: 1h."
    )
    parser.add_argument(
        "--allow-noop-failure",
        action="append",
        metavar="TYPE[TITLE]",
        help="A resource that may fail in the dry runs, though not in the real ones. Repeat it, or use *.",
    )
    parser.add_argument("--yes", dest="is_confirmed", action="store_true", default=None, help="Start without asking.")
    parser.add_argument("--json", action="store_true", help="Print JSON at the end, and all else on stderr.")
    actions = flag_group(parser, "The environment's last rollout").add_mutually_exclusive_group()
    for name, summary in _ACTIONS.items():
        actions.add_argument(f"--{name}", dest="action", action="store_const", const=name, help=summary)
    add_settings(parser, DataSettings)
    add_settings(parser, ClientSettings)
    parser.set_defaults(usage_error=parser.error)


class _Rollouts(Protocol):
    def create(self, request: "RolloutRequest") -> "Rollout": ...
    def get(self, rollout: int) -> "Rollout": ...
    def latest(self, environment: str) -> "Rollout": ...
    def steer(self, rollout: int, verb: "Verb") -> "Rollout": ...


class _Here:
    def __init__(self, data: "DataDir", arguments: argparse.Namespace) -> None:
        from bunraku_server.fleet.rollouts import operations

        adopt_server_settings(arguments, CompilerSettings, ServerSettings)
        self._settings = load_settings(ServerSettings, arguments), load_settings(CompilerSettings, arguments)
        self._data = data
        self._operations = operations

    def create(self, request: "RolloutRequest") -> "Rollout":
        return self._operations.create(self._data, local_actor(), request, *self._settings)

    def get(self, rollout: int) -> "Rollout":
        return self._operations.get(self._data, rollout)

    def latest(self, environment: str) -> "Rollout":
        return self._operations.latest(self._data, environment)

    def steer(self, rollout: int, verb: "Verb") -> "Rollout":
        return self._operations.steer(self._data, local_actor(), rollout, verb)


class _There:
    def __init__(self, server: "Client") -> None:
        from bunraku_server.fleet.rollouts.model import Rollout

        self._server = server
        self._parsed = Rollout.model_validate

    def create(self, request: "RolloutRequest") -> "Rollout":
        return self._parsed(self._server.post(_ROUTE, request.model_dump()))

    def get(self, rollout: int) -> "Rollout":
        return self._parsed(self._server.get_patiently(f"{_ROUTE}/{rollout}"))

    def latest(self, environment: str) -> "Rollout":
        return self._parsed(self._server.get(_ROUTE, environment=environment))

    def steer(self, rollout: int, verb: "Verb") -> "Rollout":
        return self._parsed(self._server.post(f"{_ROUTE}/{rollout}/{verb}", {}))


@contextlib.contextmanager
def _rollouts(arguments: argparse.Namespace) -> Iterator[_Rollouts]:
    if server := remote_server(arguments):
        with server:
            yield _There(server)
    else:
        with open_data(arguments) as data:
            yield _Here(data, arguments)


def run(arguments: argparse.Namespace) -> int:
    from bunraku_server.fleet.rollouts.model import RolloutRequest

    options = ("branch", "stages", "concurrency", "timeout", "allow_noop_failure", "is_confirmed")
    action = arguments.action
    if action and any(getattr(arguments, name) is not None for name in options):
        arguments.usage_error(f"--{action} is about the rollout that there is, and takes only --to")
    if not (action or arguments.branch):
        arguments.usage_error("name a branch")
    request = None if action else request_from(RolloutRequest, arguments, ("environment", *options))
    with _rollouts(arguments) as rollouts, contextlib.redirect_stdout(sys.stderr if arguments.json else sys.stdout):
        rollout = rollouts.create(request) if request else rollouts.latest(arguments.environment)
        if action in ("pause", "resume", "abort"):
            rollout = rollouts.steer(rollout.id, action)
        if action in ("status", "pause"):
            print(standing(rollout))
        else:
            rollout = _follow(rollouts, rollout, shows_plan=action is None)
            print(ending(rollout))
    if arguments.json:
        print(json.dumps(rollout.model_dump(), indent=2))
    return int(action not in ("status", "pause", "abort") and rollout.state != "promoted")


def _follow(rollouts: _Rollouts, rollout: "Rollout", *, shows_plan: bool) -> "Rollout":
    narrator = Narrator()
    try:
        while True:
            if rollout.commit and (shows_plan or rollout.state == "planned"):
                print(plan_of(rollout), flush=True)
                shows_plan = False
            if rollout.state == "planned":
                rollout = rollouts.steer(rollout.id, "start" if _is_agreed() else "abort")
            for line in narrator.news(rollout):
                print(line, flush=True)
            if rollout.is_over:
                return rollout
            time.sleep(_SECONDS_BETWEEN_LOOKS * (1 + len(rollout.nodes) / 500))
            rollout = rollouts.get(rollout.id)
    except KeyboardInterrupt:
        if rollout.state in ("planning", "planned") and not rollout.request.is_confirmed:
            rollouts.steer(rollout.id, "abort")
        else:
            print("\nThe rollout goes on. `bunraku rollout` has --follow, --pause and --abort.", file=sys.stderr)
        raise


def _is_agreed() -> bool:
    print("Start the rollout? [y/N] ", end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        print("\nThere is nobody to ask. --yes starts without asking.", file=sys.stderr)
    return answer.strip().lower() in ("y", "yes")
