"""One version of an environment's code: what was made from it, and how to tell that it has moved."""

import hashlib
import os
import pickle
import sys
import time
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from bunraku_compiler.layout import LIVE
from bunraku_compiler.questions import Question, Subject, about
from bunraku_compiler.releases import Release, reached_by_links
from bunraku_compiler.watch import Watch

# The kinds of question that are about code, each with how it is answered.
CODE: dict[Subject, Callable[[str], Any]] = {
    "file": LIVE.read,
    "names": LIVE.names,
    "kind": LIVE.kind,
    "target": LIVE.resolve,
}
# A file's times can stand still for a tick of the clock, so only an older file is known by its stamp alone.
_TICK_NS = 2 * 10**9
_MAX_ENTRIES, _MAX_BYTES = 100_000, 128 * 2**20
_MOST_CONFIRMED = 20_000


def digest(answer: object) -> str:
    """Typed and ordered, unlike `==`, for which 1 is 1.0 and true, and a hash has no order."""
    data = answer if isinstance(answer, bytes) else repr(answer).encode()
    return hashlib.blake2b(data, digest_size=12, person=type(answer).__name__.encode()[:16]).hexdigest()


@dataclass(slots=True, eq=False)
class Memo:
    """Something made from code, with the reads and the other entries that went into it."""

    value: Any = None
    reads: dict[Question, str] = field(default_factory=dict)
    uses: set["Memo"] = field(default_factory=set)
    shareable: bool = True
    recursive: bool = False  # whether it was used while it was still being made


class _Witness(NamedTuple):
    """While this path has this stamp, a question has this answer."""

    path: str
    stamp: tuple[int, ...]
    summary: str
    written: int  # when the answer may last have changed, if that is known


_NO_WITNESS = _Witness("", (), "", 0)


class Survey(NamedTuple):
    """What a check of the disk found."""

    changed: Question | None
    newest: float  # when any of it was last written


class Process(Protocol):
    """A helper process that something made from the code depends on."""

    @property
    def closed(self) -> bool: ...
    def close(self) -> None: ...


class QuietSpell:
    """The time since the last change to any code that a process has read. Its generations share one."""

    def __init__(self) -> None:
        self._watch: Watch | None = None

    def watch(self) -> Watch | None:
        """A new one after each change, and None if the kernel has none to give."""
        if self._watch is None or self._watch.has_changed():
            self._watch = None
            with suppress(OSError):
                self._watch = Watch()
        return self._watch


class Generation:
    """What has been loaded from one version of an environment. Compiles share it until a file changes."""

    def __init__(self, spell: QuietSpell | None = None) -> None:
        self._spell = spell
        self._watch: Watch | None = None
        # The digests, and times of writing, that need no look at the disk while that watch is quiet.
        self._watched: dict[Question, tuple[str, int]] = {}
        # The keys of packed reads that all agree with those.
        self._confirmed: set[str] = set()
        self.started = int(time.time())
        self.entries: dict[Hashable, Memo] = {}
        self._processes: list[Process] = []
        self._pins: dict[str, str] = {}
        self.release: Release | None = None
        self._witnesses: dict[Question, _Witness] = {}
        self._bytes = 0

    @property
    def overgrown(self) -> bool:
        return len(self.entries) + len(self._witnesses) > _MAX_ENTRIES or self._bytes > _MAX_BYTES

    @property
    def broken(self) -> bool:
        return any(process.closed for process in self._processes)

    def keep_open(self, process: Process) -> None:
        self._processes.append(process)

    def weigh(self, size: int) -> None:
        self._bytes += size

    def hold(self, release: Release) -> None:
        """Reads the environment from there, wherever its link leads. Call it before anything is read."""
        self.release = release
        self._pins[release.home] = release.folder

    def pin(self, folder: str) -> str:
        if folder not in self._pins:
            self._pins = {folder: os.path.realpath(self.real(folder) or folder), **self._pins}
        return self._pins[folder]

    def real(self, path: str) -> str | None:
        """Where a path under a folder of code leads in this generation, or None for any other path."""
        return self._pinned(path) or self._linked(path)

    def _pinned(self, path: str) -> str | None:
        for folder, target in self._pins.items():
            if path.startswith(folder) and path[len(folder) : len(folder) + 1] in ("", "/"):
                return target + path[len(folder) :]
        return None

    def _linked(self, path: str) -> str | None:
        """A global hiera.yaml may name the environment by another way, which leads to the live release."""
        if self.release is None or path.startswith(self.release.folder):
            return None
        below = reached_by_links(path, self.release.home)
        return None if below is None else self.release.folder + below

    def stand_in(self, path: str) -> str:
        """The path to give another program. It differs only for code that is compiled away from its usual place."""
        if self.release is None:
            return path
        placed = self.release.place(path)
        return self._linked(placed) or placed

    def named(self, real_path: str) -> str | None:
        """The inverse of `real`. A path that is already in that form is given back."""
        if self.real(real_path):
            return real_path
        for folder, target in self._pins.items():
            if f"{real_path}/".startswith(f"{target}/"):
                return folder + real_path[len(target) :]
        return None

    def swapped(self) -> bool:
        return any(os.path.realpath(self.stand_in(folder)) != target for folder, target in self._pins.items())

    def ask(self, kind: Subject, path: str) -> tuple[Any, str]:
        answer, summary, _ = self._examine(kind, path)
        return answer, summary

    def _examine(self, kind: Subject, path: str) -> tuple[Any, str, int]:
        real = self.real(path) or path
        nearest, stamp = _nearest(real)
        answer = CODE[kind](real)
        summary = digest(answer)
        # What is absent may have just been removed, which moved the nearest folder above it.
        written = stamp[0] if stamp and (nearest != real or kind != "kind") else 0
        if stamp and time.time_ns() - stamp[0] > _TICK_NS and not self._is_linked(path):
            self._witnesses[kind, path] = _Witness(sys.intern(nearest), stamp, summary, written)
        return answer, summary, written

    def _is_linked(self, path: str) -> bool:
        """The link may be changed, and no stamp in the release would show it."""
        return bool(self.release and not self._pinned(path) and self._linked(path))

    def _follow_spell(self) -> None:
        if self._spell and (watch := self._spell.watch()) is not self._watch:
            self._watch = watch
            self._watched = {}
            self._confirmed = set()

    def in_doubt(self, parts: Mapping[str, bytes]) -> dict[Question, str]:
        """Unpacks reads of code for a survey, less the parts that the watch shows to be still as they were read."""
        self._follow_spell()
        if len(self._confirmed) > _MOST_CONFIRMED:
            self._confirmed.clear()
        doubtful: dict[Question, str] = {}
        for key, part in parts.items():
            if key in self._confirmed:
                continue
            reads = pickle.loads(part)
            if all(each in self._watched and self._watched[each][0] == summary for each, summary in reads.items()):
                self._confirmed.add(key)
            else:
                doubtful |= reads
        return doubtful

    def survey(self, reads: Mapping[Question, str]) -> Survey:
        """Whether the code among some reads is still as it was read."""
        self._follow_spell()
        newest, stamps, watched = 0, _Stamps(), self._watched
        for question, summary in reads.items():
            if question[0] in CODE:
                now, written = watched.get(question) or self._look_at(question, stamps)
                if now != summary:
                    return Survey(question, 0)
                if written > newest:
                    newest = written
        return Survey(None, newest / 1e9)

    def _look_at(self, question: Question, stamps: "_Stamps") -> tuple[str, int]:
        is_watched = self._start_watching(question)
        path, stamp, now, written = self._witnesses.get(question, _NO_WITNESS)
        # A stamp from earlier in this survey may be older than the watch.
        if not stamp or (_stamp(path) if is_watched else stamps[path]) != stamp:
            _, now, written = self._examine(question[0], about(question))
        if is_watched:
            self._watched[question] = now, written
        return now, written

    def _start_watching(self, question: Question) -> bool:
        if self._watch is None:
            return False
        try:
            self._watch.add(self.real(about(question)) or about(question), with_entries=question[0] == "names")
            if self._is_linked(about(question)):
                self._watch.add(about(question), with_entries=False)
        except (OSError, ValueError):
            return False
        return True

    def close(self) -> None:
        for process in self._processes:
            process.close()


class _Stamps(dict[str, tuple[int, ...] | None]):
    def __missing__(self, path: str) -> tuple[int, ...] | None:
        self[path] = stamp = _stamp(path)
        return stamp


def _nearest(path: str) -> tuple[str, tuple[int, ...] | None]:
    """The path, or the nearest above it that exists, and its stamp. Nothing appears in a folder without moving that."""
    while (stamp := _stamp(path)) is None:
        # A link that leads nowhere can come to life with no change to its own folder.
        if os.path.lexists(path) or (parent := os.path.dirname(path)) == path:
            break
        path = parent
    return path, stamp


def _stamp(path: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_ino, status.st_size
