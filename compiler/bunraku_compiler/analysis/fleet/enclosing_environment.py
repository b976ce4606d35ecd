"""The environment and the modules around a path that a user names."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.analysis.fleet.snapshot import Code
from bunraku_compiler.layout import find_layout
from bunraku_compiler.settings import CompilerSettings

MARKS_OF_A_ROOT = ("environment.conf", "manifests/site.pp", "manifests/site.py")


@contextmanager
def environment_around(path: Path, settings: CompilerSettings, name: str | None) -> Iterator[Code]:
    """The one that is named, or holds the path. Without an environmentpath, the path is in a control repository."""
    places, instant = [Path(os.path.abspath(path)), *Path(os.path.abspath(path)).parents], time.time_ns()
    if settings.environmentpath:
        holders = (each.name for each in places if each.parent in settings.environmentpath)
        name = name or next(holders, "production")
        yield Code(settings=settings, folder=name, home=str(find_layout(settings, name).root), instant=instant)
        return
    root = next((each for each in places if any((each / mark).exists() for mark in MARKS_OF_A_ROOT)), None)
    if root is None:
        raise BunrakuError(f"no {' or '.join(MARKS_OF_A_ROOT[:2])} lies at or above {path}: give --environmentpath")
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
