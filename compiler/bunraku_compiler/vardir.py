"""Puppet's vardir, where modules' Ruby keeps what must last, such as the passwords of `extlib::cache_data`."""

import hashlib
import os
import shutil
from functools import cache
from pathlib import Path

from bunraku_catalog.atomic import atomic_write
from bunraku_compiler.errors import CompileError
from bunraku_compiler.settings import CompilerSettings

# What Puppet Server itself keeps there. It can be huge, and is no module's.
PUPPETS_OWN = frozenset(
    "bucket reports yaml server_data state lib facts.d locales preview jars jruby-gems vendored-jruby-gems".split()
)


def real(vardir: str) -> str:
    """Makes the folder. One that cannot be read is an error, as a module would take it for empty."""
    try:
        os.makedirs(vardir, 0o700, exist_ok=True)
        os.listdir(vardir)
    except OSError as error:
        raise CompileError(f"Puppet's vardir, {vardir}, cannot be used: {error.strerror}") from None
    return vardir


def without_server(settings: CompilerSettings) -> str:
    """The vardir on a machine that has no server's."""
    return str(settings.cache_folder / "vardir/local")


def stand_in(vardir: str, settings: CompilerSettings) -> str:
    """A private copy, so that a preview finds the server's passwords and adds none to them.

    It lasts, so what one preview makes up is the same in the next, and on both sides of a comparison.
    """
    if vardir == without_server(settings):
        return real(vardir)
    name = hashlib.sha256(os.fsencode(vardir)).hexdigest()[:16]
    return _refreshed(Path(vardir), settings.cache_folder / "vardir" / name)


@cache
def _refreshed(vardir: Path, copy: Path) -> str:
    real(str(copy))
    try:
        _copy(vardir, copy, PUPPETS_OWN)
    except OSError as error:
        raise CompileError(
            f"Puppet's vardir cannot be copied for this preview: {error.filename}: {error.strerror}. "
            "Run this as the server's user"
        ) from None
    return str(copy)


def _copy(folder: Path, copy: Path, left_out: frozenset[str] = frozenset()) -> None:
    try:
        names = set(os.listdir(folder)) - left_out
    except FileNotFoundError:
        return
    copy.mkdir(0o700, exist_ok=True)
    for name in names:
        source = folder / name
        if source.is_dir():
            _copy(source, copy / name)
        elif source.is_file():
            # Another process of the same preview may be reading it.
            with (
                source.open("rb") as original,
                atomic_write(copy / name, durable=False, draft_folder=copy.parent) as draft,
            ):
                shutil.copyfileobj(original, draft)
