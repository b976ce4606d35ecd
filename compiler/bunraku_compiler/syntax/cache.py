"""What is read out of code, kept on disk by the digest of its text. Loading a tree is much quicker than parsing."""

import contextlib
import hashlib
import os
import pickle
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from bunraku_catalog.atomic import atomic_write
from bunraku_compiler.errors import CompileError, Source
from bunraku_compiler.settings import CompilerSettings
from bunraku_compiler.syntax.definitions import Program
from bunraku_compiler.values.basic import to_bytes

_Made = TypeVar("_Made")

_SHARDS, _FILES_IN_A_SHARD = 256, 128


class TreeCache:
    """Parses manifests and templates, and keeps their trees on disk."""

    def __init__(self, settings: CompilerSettings) -> None:
        self._max_nesting = settings.max_nesting
        self._folder = private_folder(settings.cache_folder)

    def preload(self) -> None:
        from bunraku_compiler.syntax.parser import load_tables

        load_tables(self._tables())

    def _tables(self) -> Path | None:
        return self._folder / f"tables-{sys.implementation.cache_tag}" if self._folder else None

    def parse(self, source: Source, template: bool = False, keep: bool = True) -> Program:
        def parse_anew() -> Program:
            from bunraku_compiler.syntax.parser import parse

            try:
                return parse(source, template, self._max_nesting, self._tables())
            except CompileError as error:
                raise error.coded("syntax") from None

        maker = f"{_edition(__file__)} {template} {self._max_nesting}"
        program = _kept(self._folder if keep else None, maker, source.text, parse_anew)
        program.source.path, program.source.text = source.path, source.text
        return program


def remembered(read: Callable[[str], _Made], code: str, settings: CompilerSettings) -> _Made:
    """`read(code)`, which must depend on nothing else."""
    maker = f"{_edition(read.__code__.co_filename)} {read.__name__}"
    return _kept(private_folder(settings.cache_folder), maker, code, lambda: read(code))


@cache
def _edition(module: str) -> str:
    """What is kept are pickles of a package's classes, so any change to that package must miss."""
    files = sorted((each.name, each.stat().st_mtime_ns) for each in os.scandir(Path(module).parent) if each.is_file())
    return hashlib.blake2b(repr((files, sys.version)).encode(), digest_size=16).hexdigest()


def _kept(folder: Path | None, maker: str, text: str, make: Callable[[], _Made]) -> _Made:
    if folder is None:
        return make()
    key = hashlib.blake2b(to_bytes(f"{maker}\n{text}"), digest_size=20).hexdigest()
    file = f"{folder}/{int(key[:4], 16) % _SHARDS}/{key}"
    with contextlib.suppress(OSError):
        made: _Made = load_checked(file)
        return made
    made = make()
    # A full disk, or a tree too deep to pickle, costs only speed.
    with contextlib.suppress(OSError, RecursionError):
        _store(Path(file), dump_checked(made))
    return made


def dump_checked(made: object) -> bytes:
    data = pickle.dumps(made, pickle.HIGHEST_PROTOCOL)
    return data + zlib.crc32(data).to_bytes(4)


def load_checked(file: str | Path) -> Any:
    """A damaged file could otherwise give a wrong catalog."""
    with open(file, "rb", buffering=0) as stored:
        data = memoryview(stored.readall())
    if len(data) <= 4 or zlib.crc32(data[:-4]).to_bytes(4) != data[-4:]:
        raise OSError(f"{file} is damaged")
    return pickle.loads(data)


def _store(file: Path, data: bytes) -> None:
    file.parent.mkdir(exist_ok=True)
    if len(others := list(os.scandir(file.parent))) >= _FILES_IN_A_SHARD:
        os.unlink(min(others, key=lambda entry: entry.stat().st_mtime))
    with atomic_write(file, durable=False) as draft:
        draft.write(data)


def private_folder(folder: Path) -> Path | None:
    """A pickle can run code, so the folder is used only if nobody else can reach into it."""
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except OSError:
        return None
    return folder if status.st_uid == os.geteuid() and not status.st_mode & 0o077 else None
