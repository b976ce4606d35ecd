"""`bunraku impact`: what a change to the code does to every node."""

import argparse
import gc
import json
import os
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from bunraku.commands.shared.classifying import classified_fleet
from bunraku.commands.shared.nodes import (
    add_node_settings,
    compiler_settings,
    follow_the_server,
    load_population,
    progress_bar,
)
from bunraku.help import flag_group
from bunraku_catalog.errors import BunrakuError

if TYPE_CHECKING:
    from bunraku_compiler.analysis.fleet.run import Population
    from bunraku_compiler.analysis.fleet.snapshot import Code
    from bunraku_compiler.analysis.impact.compare import Impact

_ATTEMPTS = 3
_USUAL_ENVIRONMENTPATH = Path("/etc/puppetlabs/code/environments")
# Loaded code lives to the end, so frequent collections only cost time.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 1_000_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The exit status is 0 for no change, 2 for changes or unknowns, and 1 if a node fails.\n\n"
        "examples:\n"
        "  bunraku impact --environmentpath environments --from production --to feature --facts-dir facts\n"
        "  bunraku impact --repo . --from origin/main --to HEAD --facts-dir facts --html impact.html"
    )
    parser.add_argument("--from", dest="before", required=True, metavar="ENV", help="The code as it is.")
    parser.add_argument("--to", dest="after", required=True, metavar="ENV", help="The code with the change.")
    parser.add_argument("--repo", type=Path, metavar="DIR", help="Take --from and --to as this repository's revisions.")
    parser.add_argument(
        "--environment", metavar="NAME", help="`$environment` for both. Default: --from, or with --repo, production."
    )
    output = flag_group(parser, "Output")
    output.add_argument("--json", action="store_true", help="Print JSON.")
    output.add_argument("--markdown", type=Path, metavar="FILE", help="Also write a comment for a merge request.")
    output.add_argument("--html", type=Path, metavar="FILE", help="Also write one page with a filter.")
    parser.add_argument("--no-cache", action="store_true", help="Neither use nor keep earlier compiles of --from.")
    add_node_settings(parser)


def run(arguments: argparse.Namespace) -> int:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    from bunraku_compiler.analysis.impact.compare import CodeMoved

    follow_the_server(arguments, needs_facts=not arguments.facts_dir)
    environment = arguments.environment or ("production" if arguments.repo else arguments.before)
    population = classified_fleet(load_population(arguments, environment), arguments, [environment])
    for _ in range(_ATTEMPTS):
        try:
            impact = _compare(arguments, environment, population)
        except CodeMoved as moved:
            print(f"Warning: {moved}. Starting again.", file=sys.stderr)
        else:
            _report(impact, arguments)
            return impact.exit_status
    raise BunrakuError(f"the code changed during each of {_ATTEMPTS} comparisons. Wait for the deploy, or use --repo")


def _compare(arguments: argparse.Namespace, environment: str, population: "Population") -> "Impact":
    from bunraku_compiler.analysis.fleet.run import Fleet
    from bunraku_compiler.analysis.fleet.snapshot import Snapshot, SnapshotCompiler
    from bunraku_compiler.analysis.impact.compare import Comparison

    with ExitStack() as stack:
        codes, snapshot = _codes(arguments, environment, stack), Snapshot()
        before, after = (stack.enter_context(closing(SnapshotCompiler(code, snapshot))) for code in codes)
        fleet = stack.enter_context(Fleet(population, stack.enter_context(progress_bar())))
        return Comparison(before, after, (arguments.before, arguments.after)).run(fleet, not arguments.no_cache)


def _codes(arguments: argparse.Namespace, environment: str, stack: ExitStack) -> list["Code"]:
    from bunraku_compiler.analysis.fleet.snapshot import Code
    from bunraku_compiler.layout import ENVIRONMENT_NAME, find_layout

    if arguments.environment and not ENVIRONMENT_NAME.fullmatch(environment):
        arguments.usage_error("--environment takes letters, digits and underscores")
    settings, folders = compiler_settings(arguments), (arguments.before, arguments.after)
    if arguments.repo:
        from tempfile import TemporaryDirectory

        from bunraku_compiler.analysis.impact.revisions import check_out, require_same_modules

        home = (*settings.environmentpath, _USUAL_ENVIRONMENTPATH)[0] / environment
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="bunraku-"))).resolve() / "environments"
        settings, folders = replace(settings, environmentpath=(scratch,)), ("from", "to")
        check_out(arguments.repo, arguments.before, scratch / "from")
        check_out(arguments.repo, arguments.after, scratch / "to")
        require_same_modules(scratch / "from", scratch / "to")
    else:
        home = Path(str(find_layout(settings, arguments.before).root)).with_name(environment)
    code = Code(settings=settings, folder="", home=str(home), instant=time.time_ns(), temporary=bool(arguments.repo))
    return [replace(code, folder=folder) for folder in folders]


def _report(impact: "Impact", arguments: argparse.Namespace) -> None:
    from bunraku_compiler.analysis.impact.report import as_json
    from bunraku_compiler.analysis.impact.text import as_markdown, as_text

    if arguments.json:
        print(json.dumps(as_json(impact), indent=2))
    else:
        sys.stdout.write(as_text(impact, colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR")))
    if arguments.markdown:
        arguments.markdown.write_text(as_markdown(impact), "utf-8")
    if arguments.html:
        from bunraku_compiler.analysis.impact.html import as_html

        arguments.html.write_text(as_html(impact), "utf-8")
