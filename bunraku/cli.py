"""The command line. A command's module is imported only when it runs, so that each starts quickly."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from keyword import iskeyword
from types import ModuleType

from bunraku.help import Formatter
from bunraku_catalog.errors import BunrakuError

COMMANDS = {
    "server": "Serve catalogs, the CA and the PuppetDB API on one port.",
    "agent": "Fetch this node's catalog and apply it.",
    "apply": "Compile a manifest here and apply it.",
    "deploy": "Take branches of the control repository to environments.",
    "compile": "Print a node's catalog, or compile every node's.",
    "impact": "Show what a change to the code does to every node.",
    "validate": "Check manifests, templates and Hiera files.",
    "lookup": "Print what Hiera gives a node for a key.",
    "secret": "Encrypt, decrypt and edit Hiera's eyaml values, and make or rotate their keys.",
    "modules": "List an environment's modules, and check what they require of each other.",
    "facts": "Print this node's facts.",
    "resource": "Show what this node has of a resource type, or change one thing.",
    "ledger": "Show what the agent manages on this node, or lift a protection.",
    "ca": "List, sign, revoke and clean certificates, or import a CA.",
    "query": "Run a PQL query.",
    "node": "Show nodes' health, or pin, disable or retire a node.",
    "report": "Print a node's run as its agent did.",
    "failures": "Group the fleet's failures by cause, and list what drifts.",
    "run": "Have agents run now, and show each result.",
    "rollout": "Move an environment to a new commit, some nodes at a time.",
    "console": "Make a link that signs in to the console, or list and end sessions.",
    "token": "Make, list or revoke the tokens of people and programs.",
    "audit": "Show who signed, deployed or changed what.",
    "import": "Take in a PuppetDB export, or turn puppet.conf into settings.",
    "backup": "Write the CA, its keys and the database to one file.",
    "restore": "Make a server's data from a backup.",
    "config": "Print each setting's value, and where it came from.",
    "migrate": "Move a stopped server's SQLite database to PostgreSQL.",
}
# What the agent's package leaves out, with the name by which each is imported.
SERVER_LIBRARIES = {
    name: name.replace("-", "_")
    for name in (
        "alembic authlib fastapi httptools httpx2 isal jinja2 joserfc msgspec prometheus-client "
        "pydantic sqlalchemy uvicorn uvloop"
    ).split()
}
_DETAILED = frozenset({"-t", "--test", "--detailed-exitcodes", "--detailed_exitcodes"})


def parser_for(command: str | None) -> argparse.ArgumentParser:
    """It lists every command, and knows the flags of this one."""
    parser = argparse.ArgumentParser(prog="bunraku", description="Puppet Server, its CA, PuppetDB and an agent.")
    parser.add_argument("--version", action="store_true", help="Print the version.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(
            name,
            help=summary,
            description=summary,
            allow_abbrev=False,
            formatter_class=Formatter,
        )
        if name == command:
            _module(name).configure(subparser)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        return _main(argv)
    except SystemExit as stop:
        # Where the detailed exit codes are asked for, argparse's 2 would read as a run that made changes.
        if stop.code == 2 and not _DETAILED.isdisjoint(argv) and argv[0] in ("agent", "apply"):
            raise SystemExit(1) from None
        raise


def _main(argv: Sequence[str]) -> int:
    parser = parser_for(argv[0] if argv else None)
    arguments = parser.parse_args(argv)
    if arguments.version:
        from importlib.metadata import version

        print(version("bunraku"))
        return 0
    if arguments.command is None:
        parser.error("name a command")
    return _run(arguments)


def program() -> int:
    """`main`, for a process that ends with it."""
    if sys.argv[1:2] == ["agent"]:
        import signal

        # Until the daemon listens for these, they would end it.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP, signal.SIGUSR1})
    else:
        gc.set_threshold(50_000)  # Loading the libraries makes many objects and little garbage.
    status = main()
    gc.freeze()  # Python would look for garbage in all that was loaded, only to exit.
    return status


def _module(command: str) -> ModuleType:
    return import_module(f"bunraku.commands.{command}{'_' * iskeyword(command)}")


def _run(arguments: argparse.Namespace) -> int:
    try:
        status: int = _module(arguments.command).run(arguments)
        sys.stdout.flush()
    except BunrakuError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        if error.name not in SERVER_LIBRARIES.values():
            raise
        print(
            f"Error: only the agent is installed, and this needs {error.name}: install bunraku-server", file=sys.stderr
        )
        return 1
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        if error.filename is None:
            raise
        print(f"Error: {error.filename}: {error.strerror}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status
