"""Parsed trees on disk, by the digest of their text. Loading one is ten times quicker than parsing."""

import contextlib
import hashlib
import os
import pickle
import sys
from pathlib import Path

from bunraku_compiler.errors import Source
from bunraku_compiler.settings import CompilerSettings
from bunraku_compiler.syntax.definitions import Program
from bunraku_compiler.values.basic import to_bytes

_SHARDS, _FILES_IN_A_SHARD = 256, 128


class TreeCache:
    def __init__(self, settings: CompilerSettings) -> None:
        self._max_nesting = settings.max_nesting
        self._folder = private_folder(settings.cache_dir)
        # Trees are pickles of these classes, so any change to them must miss.
        stats = sorted(
            (each.name, each.stat().st_mtime_ns) for each in os.scandir(Path(__file__).parent) if each.is_file()
        )
        self._salt = hashlib.blake2b(repr((stats, sys.version, self._max_nesting)).encode(), digest_size=16).digest()

    def preload(self) -> None:
        from bunraku_compiler.syntax.parser import load_tables

        load_tables(self._tables())

    def _tables(self) -> Path | None:
        return self._folder / f"tables-{sys.implementation.cache_tag}" if self._folder else None

    def parse(self, source: Source, template: bool = False, keep: bool = True) -> Program:
        key = hashlib.blake2b(
            to_bytes(source.text), digest_size=20, salt=self._salt, person=b"%d" % template
        ).hexdigest()
        file = f"{self._folder}/{int(key[:4], 16) % _SHARDS}/{key}" if self._folder and keep else None
        if file:
            with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError), open(file, "rb") as stored:
                program: Program = pickle.load(stored)
                program.source.path, program.source.text = source.path, source.text
                return program
        from bunraku_compiler.syntax.parser import parse

        program = parse(source, template, self._max_nesting, self._tables())
        if file:
            # A full disk, or a tree too deep to pickle, costs only speed.
            with contextlib.suppress(OSError, RecursionError):
                _store(Path(file), pickle.dumps(program, pickle.HIGHEST_PROTOCOL))
        return program


def _store(file: Path, data: bytes) -> None:
    file.parent.mkdir(exist_ok=True)
    if len(others := list(os.scandir(file.parent))) >= _FILES_IN_A_SHARD:
        os.unlink(min(others, key=lambda entry: entry.stat().st_mtime))
    partial = file.with_suffix(f".{os.getpid()}")
    partial.write_bytes(data)
    partial.replace(file)


def private_folder(named: Path | None) -> Path | None:
    """A pickle can run code, so the folder is used only if nobody else can reach into it."""
    folder = named or Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "bunraku")
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except OSError:
        return None
    return folder if status.st_uid == os.geteuid() and not status.st_mode & 0o077 else None
