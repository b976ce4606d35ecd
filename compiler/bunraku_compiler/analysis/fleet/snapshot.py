"""One version of the code, compiled as if it were deployed as a given environment."""

import json
import os
import pickle
import re
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from typing import Any

import orjson

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.secrets import scalars_in
from bunraku_catalog.wire import WireCatalog
from bunraku_compiler.analysis.fleet.exports import FleetStore
from bunraku_compiler.analysis.fleet.outcome import CodeRead, Failure, Outcome, summarise
from bunraku_compiler.compiler import Compiler, Conditions
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.run import compile_catalog
from bunraku_compiler.evaluator.secrets import Secrets
from bunraku_compiler.evaluator.state import Compilation
from bunraku_compiler.generation import CODE, Generation, Survey, digest
from bunraku_compiler.layout import find_layout
from bunraku_compiler.questions import Question, Subject, about
from bunraku_compiler.releases import reached_by_links
from bunraku_compiler.request import Node
from bunraku_compiler.settings import CompilerSettings


@dataclass(frozen=True, kw_only=True)
class Code:
    """One version of an environment, and the settings to compile it with."""

    settings: CompilerSettings
    folder: str  # its name on the environmentpath
    home: str  # the folder of the environment that it stands in for
    instant: int  # what the clock says in every compile, in nanoseconds
    temporary: bool = False  # whether its environmentpath and codedir are only a place to check it out


def is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(f"{folder}/")


class Snapshot(dict[tuple[Subject, str], tuple[Any, str]]):
    """Each answer about the disk, with its digest, as it was first given. Two versions can share one."""

    def __missing__(self, question: tuple[Subject, str]) -> tuple[Any, str]:
        subject, path = question
        answer = CODE[subject](path)
        self[question] = found = answer, digest(answer)
        return found


class _Moved(Generation):
    """What names the environment's usual folder, as a global hiera.yaml may, is led to this version's."""

    def __init__(self, code: Code, root: str, snapshot: Snapshot) -> None:
        super().__init__()
        self._home, self._root, self._snapshot = code.home, root, snapshot
        self._unmoved = [str(folder.absolute()) for folder in code.settings.basemodulepath]
        self.pin(root)

    def ask(self, kind: Subject, path: str) -> tuple[Any, str]:
        return self._snapshot[kind, self.real(path) or path]

    def survey(self, reads: Mapping[Question, str]) -> Survey:
        """Nothing moves in a snapshot."""
        return Survey(None, 0)

    def swapped(self) -> bool:
        return False

    def real(self, path: str) -> str | None:
        return super().real(self.stand_in(path))

    def stand_in(self, path: str) -> str:
        if self._home == self._root or any(is_inside(path, folder) for folder in self._unmoved):
            return path
        if is_inside(path, self._home):
            return self._root + path[len(self._home) :]
        below = None if is_inside(path, self._root) else reached_by_links(path, self._home)
        return path if below is None else self._root + below


class SnapshotCompiler(Compiler):
    """Compiles one version of the code, which it sees as it first read it, with the clock stopped."""

    def __init__(self, code: Code, snapshot: Snapshot | None = None) -> None:
        conditions = Conditions(
            new_generation=lambda: _Moved(code, self.root, self._snapshot),
            clock=lambda: code.instant,
            folder=code.folder,
            versioned=False,  # A catalog's version is nothing to compare.
        )
        super().__init__(code.settings, conditions)
        self._snapshot = Snapshot() if snapshot is None else snapshot
        self.code = code
        self.layout = find_layout(code.settings, code.folder)
        self.root = str(self.layout.root)
        self._roots = list(dict.fromkeys([self.root, os.path.realpath(self.root)]))
        self._paths = _Moved(code, self.root, self._snapshot)
        self._confirmed: set[CodeRead] = set()
        # Reads do not tell where environment.conf or a symlink leads, so this must be equal too.
        folders = [str(self.layout.manifest), *self.layout.modulepath, *self.layout.modules.values()]
        self.shape = [self._portable(each) for folder in folders for each in (folder, os.path.realpath(folder))]

    def assess(self, node: Node, store: FleetStore) -> Outcome:
        outcome, reads = self.examine(node, lambda compilation: self.attempt(compilation, store), store)
        code = []
        for question, summary in reads.items():
            if question[0] in CODE:
                code.append((question[0], self._portable(about(question)), summary))
            elif question[0] == "exports":
                outcome.reads[question] = store.table.digest(orjson.loads(about(question)))
            elif question[0] in ("volatile", "unwatched"):
                outcome.reads[question[0], self.shortened(about(question))] = summary
            else:
                outcome.reads[question] = summary
        outcome.code, outcome.node = code, _node_digest(node)
        return outcome

    def attempt(self, compilation: Compilation, store: FleetStore) -> Outcome:
        """A failure is an outcome too, so that what led to it stays on record."""
        try:
            return self.outcome_of(compilation)
        except BunrakuError as error:
            return self.failed(error)

    def outcome_of(self, compilation: Compilation) -> Outcome:
        with suppress(OSError):  # Code that needs Ruby meets it again.
            compilation.codebase.ruby.start()
        secrets = compilation.secrets
        outcome = summarise(self._rehomed(compile_catalog(compilation)), secrets.texts)
        if secrets.active:
            outcome.asks_with_secret = any(_has_secret(each, secrets) for each in compilation.inputs.reads())
        return outcome

    def failed(self, error: BunrakuError) -> Outcome:
        location = error.location if isinstance(error, CompileError) else None
        return Outcome(failure=Failure(self.shortened(str(location or error)), self.shortened(str(error)), error.code))

    def _rehomed(self, catalog: WireCatalog) -> WireCatalog:
        """With the paths that it would hold if this version lay in the environment's usual folder."""
        moves = dict.fromkeys(self._roots, self.code.home)
        if self.code.temporary:
            moves |= {str(Path(self.root).parents[up]): str(Path(self.code.home).parents[up]) for up in (0, 1)}
        spelled = {orjson.dumps(old)[1:-1]: orjson.dumps(new)[1:-1] for old, new in moves.items() if old != new}
        if not spelled:
            return catalog
        olds = b"|".join(map(re.escape, sorted(spelled, key=len, reverse=True)))
        text = re.sub(rb"(?:%s)(?![\w-])" % olds, lambda found: spelled[found[0]], orjson.dumps(catalog))
        rehomed: WireCatalog = orjson.loads(text)
        return rehomed

    def _portable(self, path: str) -> str:
        return next((f".{path[len(root) :]}" for root in self._roots if is_inside(path, root)), path)

    def shortened(self, text: str) -> str:
        """With the paths inside the environment as a repository has them."""
        for root in (*self._roots, self.code.home):
            text = text.replace(f"{root}/", "")
        return text

    def has_code(self, reads: Iterable[CodeRead]) -> bool:
        """Whether this version's files are as an earlier compile found them."""
        # Nodes read mostly the same code, so few of a node's reads are new here.
        for read in filterfalse(self._confirmed.__contains__, reads):
            kind, path, summary = read
            try:
                if self._paths.ask(kind, self.root + path[1:] if path.startswith(".") else path)[1] != summary:
                    return False
            except CompileError:
                return False  # The compile that follows reports it.
            self._confirmed.add(read)
        return True

    def is_as_read(self, outcomes: Iterable[Outcome]) -> bool:
        """Whether the disk still holds all that these compiles read, so that no deploy came between them."""
        with closing(SnapshotCompiler(self.code)) as afresh:
            same_place = (afresh.shape, afresh._roots) == (self.shape, self._roots)
            return same_place and all(afresh.has_code(outcome.code) for outcome in outcomes)

    def is_given(self, outcome: Outcome, node: Node, store: FleetStore) -> bool:
        """Whether facts and all else from outside the code are as an earlier compile found them, but for exports."""
        settled = ("exports", "variable") if outcome.node == _node_digest(node) else ("exports",)
        others = {question: summary for question, summary in outcome.reads.items() if question[0] not in settled}
        try:
            return self.open(node, store).inputs.first_change(others) is None
        except BunrakuError:
            return False


def _node_digest(node: Node) -> str:
    return digest(pickle.dumps(node))


def _has_secret(question: Question, secrets: Secrets) -> bool:
    if question[0] not in ("exports", "query"):
        return False
    return any(secrets.conceal(text) != text for text in map(str, scalars_in(json.loads(about(question)))))
