"""Outcomes kept on disk between runs. Each is checked against the code and the facts before it is used."""

import contextlib
import os
import zlib
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from bunraku_catalog.atomic import atomic_write
from bunraku_compiler.analysis.fleet.outcome import Outcome
from bunraku_compiler.analysis.fleet.snapshot import SnapshotCompiler
from bunraku_compiler.generation import digest
from bunraku_compiler.program import program_digest
from bunraku_compiler.syntax.cache import dump_checked, load_checked, private_folder

MAX_BYTES = 512 * 2**20
# About so many at most. Nodes in one file share what they read, and are written again together.
NODES_IN_A_FILE = 128


class OutcomeCache:
    """The outcomes that earlier runs of `impact` had for these nodes."""

    def __init__(self, compiler: SnapshotCompiler, certnames: Collection[str]) -> None:
        cache = private_folder(compiler.settings.cache_folder)
        self._folder = cache and private_folder(cache / "impact")
        # A revision is checked out in a new place each time.
        settings = replace(compiler.settings, environmentpath=())
        count = 2 ** (len(certnames) // NODES_IN_A_FILE).bit_length()
        key = digest((program_digest(), settings, compiler.code.home, compiler.shape, count))
        self._files: dict[str, list[str]] = defaultdict(list)
        for certname in certnames:
            self._files[f"{key}-{zlib.crc32(os.fsencode(certname)) % count}"].append(certname)

    def load(self) -> dict[str, Outcome]:
        outcomes: dict[str, Outcome] = {}
        if self._folder:
            for file, certnames in self._files.items():
                path = self._folder / file
                with contextlib.suppress(OSError):
                    kept = load_checked(path)
                    outcomes |= {name: kept[name] for name in certnames if name in kept}
                    path.touch()
        return outcomes

    def save(self, outcomes: Mapping[str, Outcome], compiled: Collection[str]) -> None:
        """Writes the files that gain something from the nodes which were `compiled`."""
        news = {name for name in compiled if _is_worthwhile(outcomes[name])}
        if self._folder is None or not news:
            return
        # A full disk, or another run that is trimming, costs only speed.
        with contextlib.suppress(OSError):
            for file, certnames in self._files.items():
                if not news.isdisjoint(certnames):
                    kept = {name: _sealed(outcomes[name]) for name in certnames if _is_worthwhile(outcomes[name])}
                    with atomic_write(self._folder / file, durable=False) as draft:
                        draft.write(dump_checked(kept))
        with contextlib.suppress(OSError):
            _trim(self._folder)


def _is_worthwhile(outcome: Outcome) -> bool:
    return not (
        outcome.failure
        or outcome.volatile
        or outcome.asks_with_secret
        or any(each.fetch.secret for each in outcome.served)
    )


def _sealed(outcome: Outcome) -> Outcome:
    return replace(outcome, exports=[export.sealed() for export in outcome.exports])


def _trim(folder: Path) -> None:
    total = 0
    for entry in sorted(os.scandir(folder), key=lambda each: -each.stat().st_mtime_ns):
        total += entry.stat().st_size
        if total > MAX_BYTES:
            os.unlink(entry)
