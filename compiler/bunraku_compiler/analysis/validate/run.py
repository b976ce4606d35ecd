"""What is wrong with an environment, as all its nodes' compiles show it."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from bunraku_catalog.errors import Location
from bunraku_catalog.wording import counted
from bunraku_compiler.analysis.fleet.run import Fleet
from bunraku_compiler.analysis.fleet.served_files import existing
from bunraku_compiler.analysis.fleet.snapshot import is_inside
from bunraku_compiler.analysis.validate.audit import Audited, Auditor, Usage
from bunraku_compiler.analysis.validate.code_files import CodeFile, ruby_function_name
from bunraku_compiler.analysis.validate.file_checks import FileChecks
from bunraku_compiler.analysis.validate.findings import Finding
from bunraku_compiler.layout import Layout

_NOUNS = {"ClassDefinition": "class", "DefineDefinition": "defined type", "FunctionDefinition": "function"}


def audit_fleet(
    fleet: Fleet, auditor: Auditor, files: Sequence[CodeFile], checks: FileChecks, mounts: Collection[str]
) -> dict[Finding, list[str]]:
    """Each finding, with the nodes that it was seen on. Dead code is looked for among `files`."""
    found: dict[Finding, list[str]] = defaultdict(list)
    first: dict[object, Finding] = {}
    usage, failed = Usage(), len(fleet.population.unclassified)
    for name, reason in fleet.population.unclassified.items():
        found[Finding("compile", None, reason)].append(name)
    for name, environment in fleet.population.elsewhere.items():
        found[Finding("pinned", None, f"Not compiled, as the classifier chooses {environment}")].append(name)
    settled = fleet.settle(auditor, auditor.code.folder, {}, fleet.population.stored_exports)
    for name, outcome in settled.outcomes.items():
        assert isinstance(outcome, Audited)
        failed += outcome.error is not None
        own = (_at_home(each, auditor) for each in _of_node(outcome, auditor.layout, mounts))
        for finding in dict.fromkeys(first.setdefault(each[:3], each) for each in own):
            found[finding].append(name)
        _add(usage, outcome.usage)
    if failed:
        message = f"Dead code and idle knockouts were not looked for, as {counted(failed, 'node')} did not compile"
        return found | {Finding("incomplete", None, message): []}
    idle = [_at_home(finding, auditor) for finding, effective in usage.knockouts.items() if not effective]
    return found | {finding: [] for finding in (*idle, *_unused(files, checks, usage, auditor.layout))}


def _at_home(finding: Finding, auditor: Auditor) -> Finding:
    def moved(text: str) -> str:
        return text.replace(f"{auditor.root}/", f"{auditor.code.home}/")

    kind, location, message, detail, cause = finding
    return Finding(
        kind, location and location._replace(file=moved(location.file)), moved(message), moved(detail), cause
    )


def _of_node(outcome: Audited, layout: Layout, mounts: Collection[str]) -> Iterator[Finding]:
    for finding in filter(None, [outcome.error, *outcome.findings]):
        # The lack of a store is no fault of the code.
        yield finding._replace(kind="incomplete") if finding.cause == "no_store" else finding
    for cycle in outcome.cycles:
        places = outcome.contents()["places"]
        file, _, line = next(filter(None, map(places.get, cycle)), "").rpartition(":")
        location = Location(file, int(line)) if file else None
        yield Finding("cycle", location, f"Dependency cycle: {' => '.join(cycle)}")
    for resource, location, fetch, others, has_others in outcome.served:
        if has_others or existing(fetch, layout) or not set(others).isdisjoint(mounts):
            continue
        if not others:
            urls = "its source" if fetch.secret else " or ".join(fetch.urls)
            yield Finding("source", location, f"{resource}: there is no file for {urls}")
        elif others[0] in layout.modules:
            yield Finding("source", location, f"{resource}: a module's files are at puppet:///modules/{others[0]}/")
        else:
            yield Finding("incomplete", location, f"{resource}: the setting mounts has no '{others[0]}'")


def _add(total: Usage, usage: Usage) -> None:
    total.containers |= usage.containers
    total.functions |= usage.functions
    total.files |= usage.files
    total.keys |= usage.keys
    for finding, effective in usage.knockouts.items():
        total.knockouts[finding] = effective or total.knockouts.get(finding, False)


def _unused(files: Sequence[CodeFile], checks: FileChecks, usage: Usage, layout: Layout) -> Iterator[Finding]:
    # The same file can be named through a symlink, and not.
    used_files = set(map(os.path.realpath, usage.files))
    used_keys = {(os.path.realpath(path), key) for path, key in usage.keys}
    folders = [os.path.realpath(folder) for folder in (str(layout.root), *layout.modules.values())]
    for path, form in files:
        real, unused = os.path.realpath(path), list[tuple[int, str]]()
        if real not in used_files and not any(is_inside(real, folder) for folder in folders):
            continue  # Another environment's nodes may use it.
        for kind, name, line in checks.definitions.get(path, ()):
            if kind in _NOUNS and name not in (usage.functions if kind == "FunctionDefinition" else usage.containers):
                unused.append((line, f"the {_NOUNS[kind]} {name}"))
        for key, line in checks.keys.get(path, {}).items():
            if key != "lookup_options" and (real, key) not in used_keys:
                unused.append((line, f"the Hiera key {key}" + ", nor this file" * (real not in used_files)))
        if form in ("epp", "erb", "template") and real not in used_files:
            unused.append((0, "this template"))
        elif form == "ruby function" and ruby_function_name(path) not in usage.functions:
            unused.append((0, f"the function {ruby_function_name(path)}"))
        yield from (Finding("unused", Location(path, line), f"No node uses {what}") for line, what in unused)
