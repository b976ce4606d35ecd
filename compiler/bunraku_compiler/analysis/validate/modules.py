"""Findings about what modules require of each other."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from bunraku_catalog.errors import Location
from bunraku_compiler.analysis.fleet.enclosing_environment import MARKS_OF_A_ROOT, environment_modules
from bunraku_compiler.analysis.fleet.snapshot import is_inside
from bunraku_compiler.analysis.validate.findings import Finding
from bunraku_compiler.analysis.validate.requirements import Requirements
from bunraku_compiler.errors import CompileError
from bunraku_compiler.layout import find_modules
from bunraku_compiler.settings import CompilerSettings


def module_findings(paths: Sequence[Path], settings: CompilerSettings, name: str | None) -> Iterator[Finding]:
    """Unmet requirements that a module under `paths` is party to, and all those of an environment under them."""
    for path in paths:
        real = os.path.realpath(path)
        for root, modules in _module_sets(path, settings, name):
            whole = is_inside(os.path.realpath(root), real)
            for problem in Requirements(modules).problems:
                if whole or any(is_inside(os.path.realpath(file), real) for file in problem.files):
                    yield Finding("modules", Location(problem.files[0]), problem.message)


def _module_sets(path: Path, settings: CompilerSettings, name: str | None) -> Iterator[tuple[str, dict[str, str]]]:
    """Of the environment around a path, or those just below it, or else of the path as a folder of modules."""

    def is_root(folder: Path) -> bool:
        marked = any((folder / mark).exists() for mark in MARKS_OF_A_ROOT)
        return marked or (folder.parent in settings.environmentpath and folder.is_dir())

    path = Path(os.path.abspath(path))
    if not path.is_dir():
        return
    around = [each for each in (path, *path.parents) if is_root(each)]
    roots = around[:1] or [each for each in sorted(path.iterdir()) if is_root(each)]
    for root in roots:
        served = root.parent in settings.environmentpath
        own = settings if served else replace(settings, environmentpath=())
        try:
            modules = environment_modules(root, own, None if served else name)
        except CompileError:
            if is_inside(str(root), str(path)):
                continue  # The check of its environment.conf reports it.
            raise
        yield str(root), modules
    # A module on its own is not expected to have its dependencies beside it.
    if not roots and not (path / "metadata.json").exists():
        holder = path / "modules" if (path / "modules").is_dir() else path
        yield str(path), find_modules(map(str, (holder, *settings.basemodulepath)))
