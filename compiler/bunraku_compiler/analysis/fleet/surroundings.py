"""The environment and the modules around a path that a user names."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bunraku_catalog.errors import BunrakuError, Location
from bunraku_compiler.analysis.fleet.snapshot import Code, is_inside
from bunraku_compiler.analysis.validate.findings import Finding
from bunraku_compiler.analysis.validate.requirements import Requirements
from bunraku_compiler.layout import find_layout, find_modules
from bunraku_compiler.settings import CompilerSettings

_MARKS_OF_A_ROOT = ("environment.conf", "manifests/site.pp", "manifests/site.py")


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
        raise BunrakuError(f"no {' or '.join(_MARKS_OF_A_ROOT[:2])} lies at or above {path}: give --environmentpath")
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
            whole = is_inside(os.path.realpath(root), real)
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
