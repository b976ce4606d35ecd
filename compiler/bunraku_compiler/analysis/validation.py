"""What is wrong with an environment, as all its nodes' compiles show it."""

import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bunraku_catalog.errors import BunrakuError, Location
from bunraku_compiler.analysis.audit import Audited, Auditor, Usage
from bunraku_compiler.analysis.code_files import CodeFile, ruby_function_name
from bunraku_compiler.analysis.file_checks import FileChecks
from bunraku_compiler.analysis.findings import Finding
from bunraku_compiler.analysis.fleet import Fleet
from bunraku_compiler.analysis.requirements import Requirements
from bunraku_compiler.analysis.served import existing
from bunraku_compiler.analysis.version import Code, is_inside
from bunraku_compiler.analysis.wording import counted
from bunraku_compiler.layout import Layout, find_layout, find_modules
from bunraku_compiler.settings import CompilerSettings

_NOUNS = {"ClassDefinition": "class", "DefineDefinition": "defined type", "FunctionDefinition": "function"}
_MARKS_OF_A_ROOT = ("environment.conf", "manifests/site.pp")


@contextmanager
def environment_around(path: Path, settings: CompilerSettings, name: str | None) -> Iterator[Code]:
    """The one that is named, or holds the path. Without an environmentpath, the path is in a control repository."""
    places, instant = [Path(os.path.abspath(path)), *Path(os.path.abspath(path)).parents], time.time_ns()
    if settings.environmentpath:
        holders = (each.name for each in places if each.parent in settings.environmentpath)
        name = name or next(holders, "production")
        yield Code(settings=settings, folder=name, home=str(find_layout(settings, name).root), instant=instant)
        return
    root = next((each for each in places if any((each / mark).exists() for mark in _MARKS_OF_A_ROOT)), None)
    if root is None:
        raise BunrakuError(f"no {' or '.join(_MARKS_OF_A_ROOT)} lies at or above {path}: give --environmentpath")
    # A checkout's own name is seldom one that an environment can have.
    with TemporaryDirectory(prefix="bunraku-") as scratch:
        name = name or "production"
        Path(scratch, os.path.basename(name)).symlink_to(root)
        settings = replace(settings, environmentpath=(Path(scratch),))
        yield Code(settings=settings, folder=name, home=str(root), instant=instant)


def environment_modules(path: Path, settings: CompilerSettings, name: str | None) -> dict[str, str]:
    with environment_around(path, settings, name) as code:
        layout = find_layout(code.settings, code.folder)
    return {key: folder.replace(f"{layout.root}/", f"{code.home}/") for key, folder in layout.modules.items()}


def module_findings(paths: Sequence[Path], settings: CompilerSettings, name: str | None) -> Iterator[Finding]:
    """Unmet requirements that a module under `paths` is party to, and all those of an environment under them."""
    for path in paths:
        real = os.path.realpath(path)
        for root, modules in _module_sets(path, settings, name):
            whole = is_inside(os.path.realpath(root), real) or os.path.realpath(root) == real
            for problem in Requirements(modules).problems:
                if whole or any(is_inside(os.path.realpath(file), real) for file in problem.files):
                    yield Finding("modules", Location(problem.files[0]), problem.message)


def _module_sets(path: Path, settings: CompilerSettings, name: str | None) -> Iterator[tuple[str, dict[str, str]]]:
    """Of the environment around a path, or those just below it, or else of the path as a folder of modules."""

    def is_root(folder: Path) -> bool:
        marked = any((folder / mark).exists() for mark in _MARKS_OF_A_ROOT)
        return marked or (folder.parent in settings.environmentpath and folder.is_dir())

    path = Path(os.path.abspath(path))
    if not path.is_dir():
        return
    around = [each for each in (path, *path.parents) if is_root(each)]
    roots = around[:1] or [each for each in sorted(path.iterdir()) if is_root(each)]
    for root in roots:
        served = root.parent in settings.environmentpath
        own = settings if served else replace(settings, environmentpath=())
        yield str(root), environment_modules(root, own, None if served else name)
    # A module on its own is not expected to have its dependencies beside it.
    if not roots and not (path / "metadata.json").exists():
        holder = path / "modules" if (path / "modules").is_dir() else path
        yield str(path), find_modules(map(str, (holder, *settings.basemodulepath)))


def audit_fleet(
    fleet: Fleet, auditor: Auditor, files: Sequence[CodeFile], checks: FileChecks, mounts: Collection[str]
) -> dict[Finding, list[str]]:
    """Each finding, with the nodes that it was seen on. Dead code is looked for among `files`."""
    found: dict[Finding, list[str]] = defaultdict(list)
    first: dict[object, Finding] = {}
    usage, failed = Usage(), 0
    for name, outcome in fleet.settle(
        auditor, auditor.code.folder, {}, fleet.population.stored_exports
    ).outcomes.items():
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

    kind, location, message, detail = finding
    return Finding(kind, location and location._replace(file=moved(location.file)), moved(message), moved(detail))


def _of_node(outcome: Audited, layout: Layout, mounts: Collection[str]) -> Iterator[Finding]:
    yield from filter(None, [outcome.error, *outcome.findings])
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
    total.recipes |= usage.recipes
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
            if kind in _NOUNS and name not in (usage.functions if kind == "FunctionDefinition" else usage.recipes):
                unused.append((line, f"the {_NOUNS[kind]} {name}"))
        for key, line in checks.keys.get(path, {}).items():
            if key != "lookup_options" and (real, key) not in used_keys:
                unused.append((line, f"the Hiera key {key}" + ", nor this file" * (real not in used_files)))
        if form in ("epp", "erb", "template") and real not in used_files:
            unused.append((0, "this template"))
        elif form == "ruby function" and ruby_function_name(path) not in usage.functions:
            unused.append((0, f"the function {ruby_function_name(path)}"))
        yield from (Finding("unused", Location(path, line), f"No node uses {what}") for line, what in unused)
