"""The flags for pruning, destroying, targets and plans, which `apply` and `agent` share.

They are not settings: no variable or file can make every run destroy, or answer yes.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from bunraku.help import flag_group
from bunraku_agent.options import RunOptions
from bunraku_agent.settings import RunSettings
from bunraku_catalog.errors import BunrakuError

_IN_A_PLAN = ("prune", "destroy", "target", "remove", "prune_also", "tags", "skip_tags")


def add_lifecycle(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    group = flag_group(parser, "Plans, targets and removal")
    group.add_argument(
        "--target",
        action="append",
        default=[],
        metavar="ADDRESS",
        help="Apply only this resource, class or defined type, with what it depends on. Can be repeated.",
    )
    group.add_argument("--destroy", action="store_true", help="Remove what earlier runs created, after asking.")
    group.add_argument(
        "--remove",
        action="append",
        default=[],
        metavar="ADDRESS",
        help="With --prune or --destroy: also remove what they would keep, such as User[app]. Can be repeated.",
    )
    group.add_argument("--yes", action="store_true", help="Confirm --destroy, or pruning more than --max-removals.")
    plans = group.add_mutually_exclusive_group()
    plans.add_argument("--save-plan", type=Path, metavar="FILE", help="Change nothing: print a plan, and save it.")
    plans.add_argument(
        "--plan", type=Path, metavar="FILE", help="Apply this plan, unless the code or host has changed."
    )
    parser.set_defaults(usage_error=parser.error)
    return group


def asks_for_one_run(arguments: argparse.Namespace) -> bool:
    return any(getattr(arguments, name) for name in ("target", "destroy", "remove", "yes", "save_plan", "plan"))


def load_run_options(
    arguments: argparse.Namespace, settings: RunSettings, base: RunOptions
) -> tuple[RunOptions, RunSettings]:
    """With the settings as a plan fixes them, if there is one."""
    if unknown := set(settings.prune_also) - {"service", "package"}:
        raise BunrakuError(f"prune_also takes service and package, not {min(unknown)}: name any other with --remove")
    if arguments.plan:
        return _from_plan(arguments, settings, replace(base, confirmed=arguments.yes))
    if arguments.destroy and getattr(arguments, "prune", False):
        arguments.usage_error("give --prune or --destroy, not both")
    if arguments.destroy and (settings.tags or settings.skip_tags):
        raise BunrakuError("--destroy does not select by tags: use --target")
    for flag in ("remove", "prune_also", "yes"):
        if getattr(arguments, flag, None) and not (base.prune or arguments.destroy):
            arguments.usage_error(f"--{flag.replace('_', '-')} needs --prune or --destroy")
    if arguments.yes and arguments.save_plan:
        arguments.usage_error("give --yes when the plan is applied")
    if arguments.target or arguments.remove:
        from bunraku_agent.transaction.selectors import Selector

        list(map(Selector, arguments.target + arguments.remove))
    if arguments.save_plan:
        from bunraku_agent.plans.file import require_writable

        require_writable(arguments.save_plan.absolute())
    options = replace(
        base,
        prune=base.prune and not arguments.destroy,
        destroy=arguments.destroy,
        targets=tuple(arguments.target),
        names=tuple(arguments.remove),
        confirmed=arguments.yes,
        save_plan=arguments.save_plan and arguments.save_plan.absolute(),
    )
    return options, settings


def _from_plan(
    arguments: argparse.Namespace, settings: RunSettings, base: RunOptions
) -> tuple[RunOptions, RunSettings]:
    from bunraku_agent.ledger.digests import KeyedDigest
    from bunraku_agent.ledger.sources import AGENT, described
    from bunraku_agent.plans.file import read_plan

    plan = read_plan(arguments.plan, KeyedDigest(settings.data_dir))
    request = plan["request"]
    planned = {**request, "target": request["targets"], "remove": request["names"]}
    for flag in _IN_A_PLAN:
        given = getattr(arguments, flag, None)
        # The flags that are also settings are absent unless they were given, even as --no-prune.
        if (given or (flag == "prune" and given is not None)) and given != planned[flag]:
            raise BunrakuError(
                f"the plan was made with another --{flag.replace('_', '-')}: leave it out, or plan again"
            )
    source = request["source"]
    if base.source not in (None, source) or (source == AGENT and base.source != AGENT):
        made_for = described(source) if source else "all that the ledger holds"
        raise BunrakuError(f"the plan was made for {made_for}, not for {described(base.source or 'apply')}")
    options = replace(
        base,
        source=source,
        modulepath=base.modulepath or tuple(request["modulepath"]),
        prune=request["prune"],
        destroy=request["destroy"],
        targets=tuple(request["targets"]),
        names=tuple(request["names"]),
        plan=plan,
    )
    tags, skip_tags, also = map(tuple, (request["tags"], request["skip_tags"], request["prune_also"]))
    return options, replace(settings, tags=tags, skip_tags=skip_tags, prune_also=also)
