"""`bunraku facts`."""

import argparse
import json
import sys

from bunraku.commands.apply import add_modulepath
from bunraku.settings import add_settings, load_settings
from bunraku_agent.settings import AgentSettings, FactSettings, RunSettings
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_compiler.settings import CompilerSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="A fact, or a part of one such as os.release.major.")
    parser.add_argument("--json", action="store_true", help="Print one JSON object.")
    add_modulepath(parser)
    add_settings(parser, RunSettings, {"data_dir"})
    add_settings(parser, FactSettings)
    add_settings(parser, CompilerSettings, {"puppet_version", "ruby"})
    parser.epilog = (
        "Modules' facts come from --modulepath, or else from what the agent last synced.\n\n"
        "example:\n  bunraku facts os.family networking.ip --json"
    )


def run(arguments: argparse.Namespace) -> int:
    from bunraku_agent.facts import Plugins, collect, default_certname
    from bunraku_agent.facts.legacy import dig
    from bunraku_agent.log import Log, show
    from bunraku_agent.runs.puppet_settings import puppet_settings_of
    from bunraku_compiler.layout import find_modules
    from bunraku_compiler.puppet_settings import SettingValues

    running, agent = load_settings(RunSettings, arguments), load_settings(AgentSettings, arguments)
    about_facts, compiling = load_settings(FactSettings, arguments), load_settings(CompilerSettings, arguments)
    synced, log = {"synced": str(running.data_dir)}, Log("warning")
    modules = find_modules(map(str, arguments.modulepath)) if arguments.modulepath else synced
    own = puppet_settings_of(running, running.certname or default_certname(about_facts, log), agent)
    plugins = Plugins(
        libraries=Plugins.folders(modules, "lib"),
        external=Plugins.folders(modules, "facts.d"),
        ruby=compiling.ruby,
        puppet_version=compiling.full_puppet_version,
        puppet_settings=SettingValues(compiling, {"name": "agent", **own}).all(),
        specified_environment=agent.environment,
    )
    facts = collect(about_facts, plugins, log)
    if arguments.names:
        facts = {name: dig(facts, name) for name in arguments.names}
    known = {name: value for name, value in facts.items() if value is not None}
    if arguments.json:
        print(json.dumps(facts, indent=2))
    else:
        for name, value in known.items():
            show(_shown(value) if len(arguments.names) == 1 else f"{name} => {_shown(value)}", sys.stdout)
    if missing := facts.keys() - known.keys():
        raise BunrakuError(f"this node has no fact {', '.join(sorted(missing))}")
    return 0


def _shown(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
