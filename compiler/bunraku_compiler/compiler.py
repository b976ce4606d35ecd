"""The compiler's front: keeps environments loaded, and sees that each catalog comes from one version of the code."""

import sys
import time
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple, TypeVar

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import WireCatalog
from bunraku_compiler.deploy_marks import DeployMarks
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.run import compile_catalog
from bunraku_compiler.evaluator.state import Compilation
from bunraku_compiler.generation import CODE, Generation
from bunraku_compiler.inputs import Inputs
from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.loading.config_version import catalog_version
from bunraku_compiler.packed_reads import PackedReads, unpacked
from bunraku_compiler.questions import OUTSIDE, Question
from bunraku_compiler.request import (
    Compiled,
    LogEntry,
    ManifestDescription,
    Node,
    ProgramRuns,
    Results,
    Standalone,
    Store,
    VardirGuard,
)
from bunraku_compiler.settings import CompilerSettings
from bunraku_compiler.syntax.cache import TreeCache
from bunraku_compiler.wiring import new_compilation
from bunraku_ruby.interpreter import Interpreter

_Result = TypeVar("_Result")

_ATTEMPTS = 20
# A folder that lacks something may be busy for reasons of its own, so the wait for quiet has an end.
_SETTLES = 8
_FRAMES_IN_A_CALL = 24
_ABOUT_FILES = frozenset({*OUTSIDE, *OUTSIDE.values()})


def _with_roomy_stack(work: Callable[[Codebase], _Result], codebase: Codebase) -> _Result:
    return work(codebase)


# CPython keeps frames in 16 KiB chunks, and maps and unmaps one for each call that crosses a chunk's end. A frame of
# just over 512 KiB gets a chunk of 1 MiB, whose other half then holds all the calls of a compile.
_with_roomy_stack.__code__ = _with_roomy_stack.__code__.replace(co_stacksize=2**16)


class Conditions(NamedTuple):
    """What a compile sees of the world. An analysis changes these, to compile code that is not deployed."""

    new_generation: Callable[[], Generation] = Generation
    clock: Callable[[], int] = time.time_ns
    # The folder on the environmentpath that holds the code, if it is not the environment's own.
    folder: str | None = None
    # Whether the config_version command runs.
    versioned: bool = True
    vardir_guard: VardirGuard | None = None


_LIVE = Conditions()


def _key_of(node: Node, source: Standalone | None) -> Hashable:
    """A live release takes the place of the one before it. Any other is loaded beside that."""
    if node.release and not node.release.is_live:
        return node.environment, node.release
    return source or node.environment


class Compiler:
    """Long-lived, and for one thread."""

    def __init__(self, settings: CompilerSettings, conditions: Conditions = _LIVE) -> None:
        self.settings = settings
        self._conditions = conditions
        self.dropped = 0  # how many loaded environments have become garbage
        self._trees = TreeCache(settings)
        self._marks = DeployMarks(settings.deploy_wait.total_seconds())
        self._ruby = Interpreter(settings.ruby, settings.full_puppet_version)
        self._generations: dict[Hashable, Generation] = {}  # the least recently used first
        sys.setrecursionlimit(max(sys.getrecursionlimit(), settings.max_call_depth * _FRAMES_IN_A_CALL))

    @property
    def loaded(self) -> int:
        return len(self._generations)

    def preload(self) -> None:
        """Does now what the first compile would otherwise wait for."""
        from bunraku_compiler.functions.finder import native_names

        self._trees.preload()
        native_names()

    def compile(
        self, node: Node, store: Store | None = None, source: Standalone | None = None, *, log_secrets: bool = False
    ) -> Compiled:
        def work(compilation: Compilation) -> tuple[WireCatalog, list[LogEntry]]:
            catalog = compile_catalog(compilation)
            return catalog, compilation.logs if log_secrets else compilation.concealed_logs()

        (catalog, logs), reads = self.examine(node, work, store, source)
        return Compiled(catalog, logs, reads)

    def compile_for_reuse(
        self, node: Node, store: Store | None, moved: Collection[Question], runs: ProgramRuns | None = None
    ) -> Compiled:
        """With its `results`. They cover the facts that move on any node, and those that have `moved` on this one."""
        from bunraku_compiler.reuse import compile_with_results

        compiled, reads = self.examine(node, partial(compile_with_results, moved, runs or {}), store)
        return compiled._replace(reads=reads)

    def examine(
        self,
        node: Node,
        work: Callable[[Compilation], _Result],
        store: Store | None = None,
        source: Standalone | None = None,
    ) -> tuple[_Result, dict[Question, str]]:
        """Gives `work` a compile that has not run yet, and again if the code moves. Also returns what it read."""

        def in_a_compile(codebase: Codebase) -> _Result:
            with closing(new_compilation(node, codebase)) as compilation:
                return work(compilation)

        return self._consistently(in_a_compile, node, store, source)

    def first_change(
        self,
        reads: Mapping[Question, str] | PackedReads,
        node: Node,
        store: Store | None = None,
        results: Results | None = None,
        runs: ProgramRuns | None = None,
    ) -> Question | None:
        """What an earlier compile read that makes a difference now. With None, its catalog is still right.

        The programs that it runs go into `runs`, for `compile_for_reuse`.
        """
        covered = results.questions() if results else set()
        changed = set()
        codebase = self.open(node, store)
        try:
            # Finding the layout ties the generation to the folders that symlinks lead to at this moment.
            for question in codebase.inputs.changes(reads) if codebase.layout else ():
                if question not in covered:
                    return question
                changed.add(question)
            if not (results and changed):
                return None
            from bunraku_compiler.reuse import first_that_matters

            runs = {} if runs is None else runs
            matters, _ = self.examine(node, partial(first_that_matters, changed, results, runs), store)
            if runs and not matters:
                # A generator may have written a file that another body reads.
                whole = unpacked(reads)
                files = {each: whole[each] for each in whole.keys() - changed if each[0] in _ABOUT_FILES}
                matters = self.open(node, store).inputs.first_change(files)
            if matters or not any(question[0] in CODE for question in changed):
                return matters
            # The new data may be the start of a deploy, which the wait for quiet has seen out.
            rest = {question: summary for question, summary in unpacked(reads).items() if question not in changed}
            codebase = self.open(node, store)
            return codebase.inputs.generation.survey(rest).changed if codebase.layout else None
        except BunrakuError:
            return ("volatile", "a read that now fails")

    def moved_facts(self, reads: Mapping[Question, str], node: Node) -> set[Question]:
        """Those among an earlier compile's reads that differ now."""
        facts = {question: summary for question, summary in reads.items() if question[0] == "variable"}
        return set(self.open(node).inputs.changes(facts))

    def version(self, node: Node) -> int | str:
        """What a catalog of this node would have as its `version` now."""
        return self._consistently(catalog_version, node, None, None)[0]

    def classes(self, environment: str) -> list[ManifestDescription]:
        from bunraku_compiler.class_inventory import describe_classes

        return self._consistently(describe_classes, Node(name="", environment=environment), None, None)[0]

    def open(self, node: Node, store: Store | None = None, source: Standalone | None = None) -> Codebase:
        conditions, key = self._conditions, _key_of(node, source)
        generation = self._generations.pop(key, None)
        if generation and (
            generation.overgrown or generation.broken or generation.release != node.release or generation.swapped()
        ):
            generation.close()
            generation, self.dropped = None, self.dropped + 1
        if generation is None:
            generation = conditions.new_generation()
            if node.release:
                generation.hold(node.release)
        self._generations[key] = generation
        while len(self._generations) > max(self.settings.max_environments, 1):
            self._drop(next(iter(self._generations)))
        inputs = Inputs(generation, node, store, self.settings.full_puppet_version, conditions.clock)
        folder = conditions.folder or node.environment
        return Codebase(
            self.settings,
            inputs,
            self._trees,
            self._ruby,
            folder,
            source,
            conditions.versioned,
            conditions.vardir_guard,
        )

    def _consistently(
        self, work: Callable[[Codebase], _Result], node: Node, store: Store | None, source: Standalone | None
    ) -> tuple[_Result, dict[Question, str]]:
        """Works from what is cached, then checks that all it read is still so. If not, it starts afresh."""
        roots = (
            [] if source or node.release else [f"{each}/{node.environment}" for each in self.settings.environmentpath]
        )
        for _ in range(_ATTEMPTS):
            self._marks.wait(roots)
            codebase = self.open(node, store, source)
            try:
                result = _with_roomy_stack(work, codebase)
            except Exception:  # of any kind, since old code may be its cause
                if self._still_current(codebase.inputs.generation, codebase.inputs.reads(), source, roots):
                    raise
            else:
                if self._still_current(codebase.inputs.generation, reads := codebase.inputs.reads(), source, roots):
                    return result, reads
            self._drop(_key_of(node, source))
        raise CompileError(f"The code of the environment '{node.environment}' kept changing while it was compiled")

    def _still_current(
        self, generation: Generation, reads: Mapping[Question, str], source: Standalone | None, roots: Sequence[str]
    ) -> bool:
        settle = 0 if source else self.settings.deploy_settle.total_seconds()
        deadline = time.monotonic() + settle * _SETTLES
        # The marks come first: if a deploy has ended by then, the survey finds what it changed.
        while not self._marks.is_deploying(roots) and not (survey := generation.survey(reads)).changed:
            age = time.time() - survey.newest
            if not 0 <= age < settle or time.monotonic() >= deadline:
                return True
            # A deploy in place may have written or removed one file, and not yet written the next.
            time.sleep(settle - age)
        return False

    def _drop(self, key: Hashable) -> None:
        if generation := self._generations.pop(key, None):
            generation.close()
            self.dropped += 1

    def flush(self, environment: str | None = None) -> None:
        for key in list(self._generations):
            if environment in (None, key[0] if type(key) is tuple else key):
                self._drop(key)

    def close(self) -> None:
        self.flush()
        self._ruby.close()
