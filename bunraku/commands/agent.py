"""`bunraku agent`."""

import argparse
from dataclasses import replace

from bunraku.commands.apply import add_verbosity
from bunraku.commands.shared.lifecycle import add_lifecycle, asks_for_one_run, load_run_options
from bunraku.settings import add_settings, load_settings
from bunraku_agent.ledger.sources import AGENT
from bunraku_agent.options import RunOptions
from bunraku_agent.settings import AgentSettings, FactSettings, RunSettings
from bunraku_compiler.settings import CompilerSettings

_TEST = {
    "onetime": True,
    "log_level": "info",
    "show_diff": True,
    "detailed_exitcodes": True,
    "usecacheonfailure": False,
    "splay": False,
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-t",
        "--test",
        action="store_true",
        help="One run now, with --verbose, --show-diff and --detailed-exitcodes, and never from the cached catalog.",
    )
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--disable", nargs="?", const="", metavar="REASON", help="Stop runs until --enable.")
    instead.add_argument("--enable", action="store_true", help="Allow runs again.")
    instead.add_argument(
        "--fingerprint", action="store_true", help="Print the fingerprint of the node's certificate or request."
    )
    parser.add_argument("--no-daemonize", action="store_true", help="Stay in the foreground, as the agent always does.")
    for kind in (AgentSettings, RunSettings, FactSettings):
        add_settings(parser, kind)
    add_verbosity(parser)
    add_lifecycle(parser)
    add_settings(parser, CompilerSettings, {"puppet_version", "ruby", "ruby_timeout"})
    parser.epilog = (
        "Without --test, --onetime, a plan, a target or --destroy it keeps running.\n"
        "SIGUSR1 starts a run, and SIGHUP rereads the settings.\n\n"
        "example:\n  bunraku agent --test --server puppet.example.com --waitforcert 30"
    )


def run(arguments: argparse.Namespace) -> int:
    from bunraku_agent.client.configuration import Configuration
    from bunraku_agent.runs import locks

    if arguments.test:
        vars(arguments).update(_TEST | vars(arguments))
    if asks_for_one_run(arguments):
        if not getattr(arguments, "onetime", True):
            arguments.usage_error("plans, targets, --destroy, --remove and --yes are for one run, not for --no-onetime")
        vars(arguments).update({"onetime": True, "splay": False, "usecacheonfailure": False} | vars(arguments))

    def load() -> Configuration:
        agent = load_settings(AgentSettings, arguments)
        base = RunOptions(source=AGENT, prune=agent.prune, may_ask=agent.onetime)
        options, running = load_run_options(arguments, load_settings(RunSettings, arguments), base)
        if options.plan and not agent.environment:
            agent = replace(agent, environment=options.plan["request"]["environment"])
        facts, compiler = load_settings(FactSettings, arguments), load_settings(CompilerSettings, arguments)
        return Configuration(agent, running, facts, compiler, options)

    configuration = load()
    if arguments.disable is not None:
        if earlier := locks.disable(configuration.run.data_dir, arguments.disable):
            print(f"The agent was disabled already, and keeps that reason: {earlier}")
    elif arguments.enable:
        locks.enable(configuration.run.data_dir)
        locks.require_enabled(configuration.run.data_dir, configuration.stock_lock)
    elif arguments.fingerprint:
        print(configuration.credentials.own_fingerprint())
    else:
        from bunraku_agent.client.daemon import serve

        return serve(configuration, load)
    return 0
