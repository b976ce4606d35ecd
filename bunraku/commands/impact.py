"""`bunraku impact`: what a change to the code does to every node."""

import argparse
import json
import os
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bunraku.commands.shared.classifying import classifier_of
from bunraku.commands.shared.nodes import (
    add_node_settings,
    answer_about,
    compiler_settings,
    follow_the_server,
    load_population,
    progress_bar,
)
from bunraku.commands.shared.remote import remote_server
from bunraku.help import flag_group
from bunraku.settings import add_settings
from bunraku_catalog.wire import Json
from bunraku_server.settings import ClientSettings

if TYPE_CHECKING:
    from bunraku.commands.shared.client import Client
    from bunraku_compiler.analysis.impact.operation import Side

_USUAL_ENVIRONMENTPATH = Path("/etc/puppetlabs/code/environments")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The exit status is 0 for no change, 2 for changes or unknowns, and 1 if a node fails.\n\n"
        "examples:\n"
        "  bunraku impact --url https://puppet.example.com:8140 --to feature/ntp --markdown impact.md\n"
        "  bunraku impact --environmentpath environments --from production --to feature --facts-dir facts\n"
        "  bunraku impact --repo . --from origin/main --to HEAD --facts-dir facts --html impact.html"
    )
    parser.add_argument(
        "--from", dest="before", default="production", metavar="ENV", help="The code as it is. Default: production."
    )
    parser.add_argument(
        "--to", dest="after", required=True, metavar="ENV", help="The code with the change. With --url, a branch."
    )
    parser.add_argument("--repo", type=Path, metavar="DIR", help="Take --from and --to as this repository's revisions.")
    parser.add_argument(
        "--environment", metavar="NAME", help="`$environment` for both. Default: --from, or with --repo, production."
    )
    parser.add_argument("--query", metavar="PQL", help="Only the nodes whose certnames this gives.")
    output = flag_group(parser, "Output")
    output.add_argument("--json", action="store_true", help="Print JSON.")
    output.add_argument("--markdown", type=Path, metavar="FILE", help="Also write a comment for a merge request.")
    output.add_argument("--html", type=Path, metavar="FILE", help="Also write one page with a filter.")
    parser.add_argument("--no-cache", action="store_true", help="Neither use nor keep earlier compiles of --from.")
    add_settings(parser, ClientSettings)
    add_node_settings(parser)


def run(arguments: argparse.Namespace) -> int:
    from bunraku_compiler.layout import ENVIRONMENT_NAME

    if arguments.environment and not ENVIRONMENT_NAME.fullmatch(arguments.environment):
        arguments.usage_error("--environment takes letters, digits and underscores")
    is_coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    shown = "json" if arguments.json else "terminal" if is_coloured else "text"
    files = {name: file for name in ("markdown", "html") if (file := getattr(arguments, name))}
    server = remote_server(arguments, "repo", "facts_dir", "puppetdb_export")
    answer = _ask(server, arguments, [shown, *files]) if server else _compare(arguments, [shown, *files])
    sys.stdout.write(json.dumps(answer[shown], indent=2) + "\n" if arguments.json else answer[shown])
    for name, file in files.items():
        file.write_text(answer[name], "utf-8")
    return int(answer["exit_status"])


def _ask(server: "Client", arguments: argparse.Namespace, formats: list[str]) -> Json:
    question = {
        "from": arguments.before,
        "to": arguments.after,
        "environment": arguments.environment,
        "query": arguments.query,
        "cache": not arguments.no_cache,
        "formats": formats,
    }
    with server, progress_bar() as progress:
        return server.stream("/bunraku/v1/impact", question, progress)


def _compare(arguments: argparse.Namespace, formats: list[str]) -> Json:
    from bunraku_compiler.analysis.impact.formats import written
    from bunraku_compiler.analysis.impact.operation import Assessment, selected_by
    from bunraku_server.worker.populations import classify_for_comparison

    follow_the_server(arguments, needs_facts=not arguments.facts_dir)
    environment = arguments.environment or ("production" if arguments.repo else arguments.before)
    population = load_population(arguments, environment)
    selected = None if arguments.query is None else selected_by(answer_about(population, arguments.query))
    with ExitStack() as stack:
        sides = _sides(arguments, environment, stack)
        assessment = Assessment(
            classify=partial(classify_for_comparison, classifier_of(arguments), environment),
            use_cache=not arguments.no_cache,
            progress=stack.enter_context(progress_bar()),
            warn=lambda text: print(text, file=sys.stderr),
        )
        return written(assessment.run(sides, population, selected), formats)


def _sides(arguments: argparse.Namespace, environment: str, stack: ExitStack) -> list["Side"]:
    from bunraku_compiler.analysis.fleet.snapshot import Code
    from bunraku_compiler.analysis.impact.operation import Side
    from bunraku_compiler.layout import find_layout

    settings = compiler_settings(arguments)
    labels = folders = arguments.before, arguments.after
    commits: list[str | None] = [None, None]
    if arguments.repo:
        from tempfile import TemporaryDirectory

        from bunraku_compiler.analysis.impact.revisions import check_out, require_same_modules

        home = (*settings.environmentpath, _USUAL_ENVIRONMENTPATH)[0] / environment
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="bunraku-"))).resolve() / "environments"
        settings, folders = replace(settings, environmentpath=(scratch,)), ("from", "to")
        commits = [
            check_out(arguments.repo, label, scratch / name) for label, name in zip(labels, folders, strict=True)
        ]
        require_same_modules(scratch / "from", scratch / "to")
    else:
        home = Path(str(find_layout(settings, arguments.before).root)).with_name(environment)
    code = Code(settings=settings, folder="", home=str(home), instant=time.time_ns(), temporary=bool(arguments.repo))
    return [
        Side(label, replace(code, folder=folder), commit)
        for label, folder, commit in zip(labels, folders, commits, strict=True)
    ]
