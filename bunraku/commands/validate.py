"""`bunraku validate`: every error in some code, and with facts, what only compiles can show."""

import argparse
import json
import os
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from bunraku.commands.shared.classifying import classified_fleet, environments_served_by
from bunraku.commands.shared.nodes import (
    add_node_settings,
    compiler_settings,
    follow_the_server,
    load_population,
    progress_bar,
)
from bunraku.help import flag_group
from bunraku.settings import load_settings
from bunraku_catalog.errors import BunrakuError, Location
from bunraku_server.settings import ServerSettings

if TYPE_CHECKING:
    from bunraku_compiler.analysis.validate.code_files import CodeFile
    from bunraku_compiler.analysis.validate.file_checks import FileChecks
    from bunraku_compiler.analysis.validate.findings import Finding


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "examples:\n"
        "  bunraku validate manifests site-modules data\n"
        "  bunraku validate --environmentpath environments --facts-dir facts"
    )
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="Default: the environment, or this folder.")
    parser.add_argument("--environment", metavar="NAME", help="Default: the one that holds PATH, or production.")
    nodes = flag_group(parser, "Nodes and their facts")
    nodes.add_argument("--stored-facts", action="store_true", help="Compile the server's nodes, as --facts-dir would.")
    parser.add_argument("--strict", action="store_true", help="Exit with 1 for warnings too.")
    parser.add_argument("--json", action="store_true", help="Print JSON.")
    add_node_settings(parser)


def run(arguments: argparse.Namespace) -> int:
    from bunraku_compiler.analysis.validate.code_files import code_files
    from bunraku_compiler.analysis.validate.file_checks import FileChecks
    from bunraku_compiler.analysis.validate.modules import module_findings
    from bunraku_compiler.compiler import Compiler
    from bunraku_compiler.layout import find_layout
    from bunraku_compiler.request import Node

    if arguments.facts_dir and arguments.stored_facts:
        arguments.usage_error("give --facts-dir or --stored-facts, not both")
    follow_the_server(arguments, needs_facts=arguments.stored_facts)
    settings, paths = compiler_settings(arguments), arguments.paths
    if not paths:
        name = arguments.environment or "production"
        paths = [Path(str(find_layout(settings, name).root) if settings.environmentpath else ".")]
    with closing(Compiler(settings)) as compiler:
        codebase = compiler.open(Node(name=""))
        files, checks = code_files(paths, codebase), FileChecks(codebase)
        if not files:
            raise BunrakuError(f"there is no manifest, template or Hiera file in {', '.join(map(str, paths))}")
        findings: dict[Finding, list[str]] = {finding: [] for file in files for finding in checks.check(file)}
    findings |= {finding: [] for finding in module_findings(paths, settings, arguments.environment)}
    if arguments.facts_dir or arguments.stored_facts or arguments.puppetdb_export:
        checked = {finding.location: finding for finding in findings}
        for finding, nodes in _audit(arguments, paths, files, checks).items():
            same = checked.get(finding.location)
            findings[same if same and same.message == finding.message else finding] = nodes
    _report(findings, len(files), arguments.json)
    failing = ("error", "warning") if arguments.strict else ("error",)
    return int(any(finding.severity in failing for finding in findings))


def _audit(
    arguments: argparse.Namespace, paths: list[Path], files: list["CodeFile"], checks: "FileChecks"
) -> dict["Finding", list[str]]:
    from bunraku_compiler.analysis.fleet.enclosing_environment import environment_around
    from bunraku_compiler.analysis.fleet.run import Fleet
    from bunraku_compiler.analysis.validate.audit import Auditor
    from bunraku_compiler.analysis.validate.run import audit_fleet

    with (
        environment_around(paths[0], compiler_settings(arguments), arguments.environment) as code,
        closing(Auditor(code)) as auditor,
        progress_bar() as progress,
    ):
        nodes = load_population(arguments, code.folder)
        environments = environments_served_by(code.folder)
        holds_groups = code.settings.node_groups_environment in environments
        nodes = classified_fleet(nodes, arguments, environments, code.home if holds_groups else "")
        with Fleet(nodes, progress) as fleet:
            return audit_fleet(fleet, auditor, files, checks, load_settings(ServerSettings, arguments).mounts)


def _report(findings: dict["Finding", list[str]], files: int, as_json: bool) -> None:
    from bunraku_catalog.wording import counted, printable, some_of

    ordered = sorted(findings, key=lambda each: (each.severity == "error", each.location or Location(""), each.message))
    if as_json:
        rows = [
            {"severity": each.severity, "kind": each.kind, "code": each.code}
            | {"message": each.message, "nodes": findings[each]}
            | {name: part or None for name, part in (each.location or Location(""))._asdict().items()}
            for each in ordered
        ]
        print(json.dumps({"files": files, "findings": rows}, indent=2))
        return
    here = os.path.join(os.getcwd(), "")
    for each in ordered:
        place = f"{str(each.location).removeprefix(here)}: " if each.location else ""
        lines = [f"{place}{each.severity}: {each.message} [{each.kind}]", *filter(None, each.detail.split("\n"))]
        lines += [f"  on {some_of(findings[each], 3)}"] * bool(findings[each])
        print("\n".join(map(printable, lines)))
    counts = Counter(each.severity for each in ordered)
    print(f"{counted(files, 'file')}: {counted(counts['error'], 'error')}, {counted(counts['warning'], 'warning')}")
