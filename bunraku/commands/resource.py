"""`bunraku resource`."""

import argparse
import json
import re
import sys
from contextlib import ExitStack
from functools import partial

from bunraku.commands.apply import add_modulepath, add_verbosity
from bunraku.settings import add_settings, load_settings
from bunraku_agent.settings import FactSettings, RunSettings
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.values import REDACTED, Sensitive
from bunraku_catalog.wire import Json
from bunraku_compiler.settings import CompilerSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("type", metavar="TYPE", type=str.lower, help="A resource type, such as user.")
    parser.add_argument("title", metavar="TITLE", nargs="?", help="One thing. Default: all that the host has.")
    parser.add_argument("values", metavar="ATTRIBUTE=VALUE", nargs="*", help="Change the thing first.")
    parser.add_argument("--json", action="store_true", help="Print one JSON object, by title.")
    parser.add_argument("--show-sensitive", action="store_true", help="Print secrets, such as a password's hash.")
    add_modulepath(parser)
    add_settings(parser, RunSettings, {"data_dir", "noop", "provider_timeout"})
    add_verbosity(parser)
    add_settings(parser, CompilerSettings, {"puppet_version", "ruby"})
    parser.epilog = (
        "Modules' types come from --modulepath, or else from what the agent last synced.\n\n"
        "examples:\n  bunraku resource user root\n  bunraku resource service cron ensure=running"
    )


def run(arguments: argparse.Namespace) -> int:
    from bunraku_agent.log import Log, show
    from bunraku_agent.runs import resource
    from bunraku_agent.runs.local import LocalNode
    from bunraku_catalog.references import Reference
    from bunraku_compiler.layout import find_modules

    values = dict(map(_pair, arguments.values))
    running = load_settings(RunSettings, arguments)
    log = Log("warning" if arguments.json else running.log_level)
    modules = (
        find_modules(map(str, arguments.modulepath)) if arguments.modulepath else {"synced": str(running.data_dir)}
    )
    about_facts, compiling = load_settings(FactSettings, arguments), load_settings(CompilerSettings, arguments)
    node = LocalNode(modules, "production", None, running, about_facts, compiling, log)
    facts = node.collect_facts()
    functions = partial(node.functions, facts, arguments.modulepath)
    report = node.new_report(running.noop)
    with ExitStack() as at_exit:
        setup = node.setup(facts, at_exit)
        if values:
            resource.change(Reference.of(arguments.type, arguments.title), values, setup, report, functions)
        things = dict(resource.read(arguments.type, arguments.title, values, setup, functions))
    shown = {title: _revealed(found, arguments.show_sensitive) for title, found in things.items()}
    if arguments.json:
        print(json.dumps(shown, indent=2))
    else:
        for title, properties in shown.items():
            show(_declaration(arguments.type, title, properties), sys.stdout)
    return 1 if values and report.failed else 0


def _pair(word: str) -> tuple[str, str]:
    if not (found := re.fullmatch(r"(?s)(\w+)=(.*)", word)):
        raise BunrakuError("after the title, give each attribute as NAME=VALUE")
    return found[1], found[2]


def _revealed(properties: dict[str, Json], show_secrets: bool) -> dict[str, Json]:
    def plain(value: Json) -> Json:
        if not isinstance(value, Sensitive):
            return value
        return value.value if show_secrets else REDACTED

    return {name: plain(value) for name, value in properties.items()}


def _declaration(type_name: str, title: str, properties: dict[str, Json]) -> str:
    from bunraku_compiler.values.text import literal

    width = max(map(len, properties), default=0)
    lines = [f"  {name:{width}} => {literal(value)}," for name, value in properties.items()]
    return "\n".join([f"{type_name} {{ {literal(title)}:", *lines, "}"])
