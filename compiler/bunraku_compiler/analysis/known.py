"""Outcomes kept on disk between runs. Each is checked against the code and the facts before it is used."""

import contextlib
import hashlib
import os
import pickle
import sys
import tempfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import bunraku_catalog
import bunraku_compiler
from bunraku_compiler.analysis.outcome import Outcome
from bunraku_compiler.analysis.version import Version
from bunraku_compiler.generation import digest
from bunraku_compiler.syntax.cache import private_folder

MAX_BYTES = 512 * 2**20


class KnownOutcomes:
    def __init__(self, version: Version) -> None:
        cache = private_folder(version.settings.cache_dir)
        self._folder = cache and private_folder(cache / "impact")
        # A revision is checked out in a new place each time.
        settings = replace(version.settings, environmentpath=())
        self._key = digest((_program_digest(), settings, version.code.home, version.shape))

    def load(self, certname: str) -> Outcome | None:
        if self._folder:
            with contextlib.suppress(OSError, zlib.error):
                file = self._folder / digest((self._key, certname))
                outcome: Outcome = pickle.loads(zlib.decompress(file.read_bytes()))
                file.touch()
                return outcome
        return None

    def save(self, outcomes: Mapping[str, Outcome]) -> None:
        worthwhile = {
            name: outcome
            for name, outcome in outcomes.items()
            if not (outcome.failure or outcome.volatile or any(each.fetch.secret for each in outcome.served))
        }
        if self._folder is None or not worthwhile:
            return
        # A full disk, or another run that is trimming, costs only speed.
        with contextlib.suppress(OSError):
            for certname, outcome in worthwhile.items():
                sealed = replace(outcome, exports=[export.sealed() for export in outcome.exports])
                with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as partial:
                    partial.write(zlib.compress(pickle.dumps(sealed), 1))
                os.replace(partial.name, self._folder / digest((self._key, certname)))
        with contextlib.suppress(OSError):
            _trim(self._folder)


def _trim(folder: Path) -> None:
    total = 0
    for entry in sorted(os.scandir(folder), key=lambda each: -each.stat().st_mtime_ns):
        total += entry.stat().st_size
        if total > MAX_BYTES:
            os.unlink(entry)


def _program_digest() -> str:
    """Any change to the compiler may change a catalog."""
    summary = hashlib.blake2b(sys.version.encode())
    for package in (bunraku_catalog, bunraku_compiler):
        for folder, folders, names in os.walk(package.__path__[0]):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            for name in sorted(names):
                summary.update(Path(folder, name).read_bytes())
    return summary.hexdigest()
