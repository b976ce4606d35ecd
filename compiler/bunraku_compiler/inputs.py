"""The one way out of a compile. Every question is recorded with a digest of its answer, misses included."""

import json
import os
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar, assert_never

import orjson

from bunraku_catalog.values import Value
from bunraku_catalog.wire import Json
from bunraku_compiler.errors import CompileError
from bunraku_compiler.generation import CODE, Generation, Memo, digest
from bunraku_compiler.layout import LIVE, Kind
from bunraku_compiler.moving import is_moving
from bunraku_compiler.packed_reads import PackedReads
from bunraku_compiler.questions import OUTSIDE, AboutCode, Question, Subject
from bunraku_compiler.request import NO_STORE, EncodedExports, Export, Node, ProgramRun, ProgramRuns, Store
from bunraku_compiler.values.basic import MISSING

_Made = TypeVar("_Made")

_NULL = re.compile(rb"null[,\]}]")
_COSTLY = ("exports", "query")
# No digest equals this, so a question that got two answers in one compile counts as changed.
_TWO_ANSWERS = ""


class Inputs:
    """Answers a compile's questions about facts, files and the store, and records them."""

    def __init__(
        self, generation: Generation, node: Node, store: Store | None, server_version: str, clock: Callable[[], int]
    ) -> None:
        self.generation = generation
        self._clock = clock
        self._store = store
        self._classes = node.classes
        self._node = node
        self._server_version = server_version
        # Reads go to the compile's own entry, or to the shared one that is being made.
        self._own = self._open = Memo()
        self._unfinished: dict[Hashable, Memo] = {}
        # While journals are kept: the questions of the body that is running, and those of no body.
        self.asked: set[Question] | None = None
        self._unattributed: set[Question] = set()
        self._moved: Collection[Question] = ()
        # While bodies are replayed: what is called before an effect, to forbid it.
        self.before_effect: Callable[[], None] | None = None
        self.program_runs: ProgramRuns = {}

    @cached_property
    def _variables(self) -> dict[str, Value]:
        return _top_variables(self._node, self._server_version)

    @property
    def is_in_body(self) -> bool:
        return self.asked is not self._unattributed

    def moving_among(self, questions: Iterable[Question]) -> set[Question]:
        return {question for question in questions if is_moving(question) or question in self._moved}

    def attribute_reads(self, moved: Collection[Question]) -> set[Question]:
        """Starts to fill `asked`. Gives the set of the questions that belong to no body."""
        self._moved = moved
        self.asked = self._unattributed
        self.asked.update(self.reads())
        return self._unattributed

    def reads(self) -> dict[Question, str]:
        reads: dict[Question, str] = {}
        for entry in self._entries_used():
            for question, summary in entry.reads.items():
                if reads.setdefault(question, summary) != summary:
                    reads[question] = _TWO_ANSWERS
        return reads

    def _entries_used(self) -> list[Memo]:
        seen, used = {self._own}, [self._own]
        for entry in used:
            if entry.uses:
                used += entry.uses - seen
                seen |= entry.uses
        return used

    def read_only_by(self, readers: Mapping[Question, Hashable]) -> set[Question]:
        """Those questions that were asked for nothing but the memo whose key they map to."""
        alone = set(readers)
        for entry in self._entries_used():
            for question in entry.reads.keys() & alone:
                if entry is not self.generation.entries.get(readers[question]):
                    alone.remove(question)
        return alone

    def first_change(self, reads: Mapping[Question, str]) -> Question | None:
        return next(self.changes(reads), None)

    def changes(self, earlier: Mapping[Question, str] | PackedReads) -> Iterator[Question]:
        """Asks an earlier compile's questions again, and yields those with another answer."""
        reads = earlier.others if isinstance(earlier, PackedReads) else earlier
        for question in sorted((each for each in reads if each[0] not in CODE), key=lambda each: each[0] in _COSTLY):
            self._own.reads.pop(question, None)
            self._ask_again(*question)
            if self._own.reads.get(question) != reads[question]:
                yield question
        if isinstance(earlier, PackedReads):
            reads = self.generation.in_doubt(earlier.of_code)
        while changed := self.generation.survey(reads).changed:
            yield changed
            reads = {question: summary for question, summary in reads.items() if question != changed}

    def _ask_again(self, subject: Subject, *about: str) -> object:
        match subject:
            case "variable":
                return self.variable(about[0], about[1:])
            case "variables":
                return self.variables()
            case "variable names":
                return self.variable_names()
            case "odd variable names":
                return self.odd_variable_names()
            case "classes":
                return self.classes()
            case "environment variable":
                return self.environment_variable(about[0])
            case "exports":
                return self.exports(json.loads(about[0]))
            case "query":
                return self.query(json.loads(about[0]))
            case "file" | "outside file":
                return self.read(about[0])
            case "kind" | "outside kind":
                return self.kind(about[0])
            case "names" | "outside names":
                return self.names(about[0])
            case "target" | "outside target":
                return self.target(about[0])
            case "volatile" | "unwatched":
                return None  # It has no answer to compare.
        assert_never(subject)

    @property
    def is_sharing(self) -> bool:
        """Whether a memo is being made. Its reads must be asked anew, even if this compile has asked them before."""
        return self._open is not self._own

    def memo(self, key: Hashable, make: Callable[..., _Made], *arguments: Any) -> _Made:
        """Makes a thing once for the generation. Each later use counts as making all its reads again."""
        entry = self.generation.entries.get(key)
        if entry is None:
            return self._make(key, make, arguments)  # type: ignore[no-any-return]
        self._open.uses.add(entry)
        return entry.value  # type: ignore[no-any-return]

    def _make(self, key: Hashable, make: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        outer, entry = self._open, Memo()
        outer.uses.add(entry)
        self._open = self._unfinished[key] = entry
        try:
            entry.value = make(*arguments)
        except BaseException:
            self._forget_users_of(entry)
            raise
        finally:
            self._open = outer
            self._unfinished.pop(key, None)
        if entry.shareable:
            self.generation.entries[key] = entry
        else:
            outer.shareable = False
            self._forget_users_of(entry)
        return entry.value

    def _forget_users_of(self, entry: Memo) -> None:
        """What was made inside a recursive entry holds its value, and cannot outlive it."""
        if entry.recursive:
            self.generation.entries.clear()

    def in_progress(self, key: Hashable) -> Any:
        """The early value of a memo that is being made, which is how a recursive type finds itself."""
        if entry := self._unfinished.get(key):
            self._open.uses.add(entry)
            entry.recursive = True
        return entry and entry.value

    def offer_early(self, value: object) -> None:
        self._open.value = value

    def keep_private(self) -> None:
        """Says that what is being made depends on this compile."""
        self._open.shareable = False

    def _record(self, question: Question, answer: object) -> None:
        self._open.shareable = False
        if self.asked is not None:
            (self.asked if self._open is self._own else self._unattributed).add(question)
        if question not in self._open.reads:
            self._open.reads[question] = digest(answer)

    def variable(self, name: str, keys: Sequence[Value] = ()) -> tuple[Value, int]:
        """A fact or other given variable, dug into as far as the keys lead through hashes, and how many did."""
        value, used = self._variables.get(name, MISSING), 0
        for key in keys:
            if type(value) is not dict or type(key) is not str:
                break
            value, used = value.get(key), used + 1
        self._record(("variable", name, *keys[:used]), value)  # type: ignore[arg-type]
        return value, used

    def variables(self) -> dict[str, Value]:
        self._record(("variables",), self._variables)
        return self._variables

    def variable_names(self) -> list[str]:
        self._record(("variable names",), list(self._variables))
        return list(self._variables)

    def odd_variable_names(self) -> list[str]:
        """Those with a character that no variable's name can have."""
        self._record(("odd variable names",), self._odd_names)
        return self._odd_names

    @cached_property
    def _odd_names(self) -> list[str]:
        return [name for name in self._variables if not (name.isascii() and name.isidentifier())]

    def keep_only_variable(self, name: str) -> None:
        self._variables = {name: self._variables[name]}

    def classes(self) -> Mapping[str, Mapping[str, Json] | None]:
        """What the node classifier gave."""
        self._record(("classes",), dict(self._classes))
        return self._classes

    def environment_variable(self, name: str) -> str | None:
        self._record(("environment variable", name), os.environ.get(name))
        return os.environ.get(name)

    def _ask_disk(self, kind: AboutCode, path: str, live: Callable[[str], _Made]) -> _Made:
        if self._open is self._own and self.generation.real(path) is None:
            answer = live(path)
            self._record((OUTSIDE[kind], path), answer)
        else:
            answer, summary = self.generation.ask(kind, path)
            if self._open.reads.setdefault((kind, path), summary) != summary:
                self._open.reads[kind, path] = _TWO_ANSWERS
        return answer

    def kind(self, path: str) -> Kind | None:
        return self._ask_disk("kind", path, LIVE.kind)

    def names(self, folder: str) -> tuple[str, ...]:
        return self._ask_disk("names", folder, LIVE.names)

    def target(self, path: str) -> str:
        """Where a path's symbolic links lead."""
        return self._ask_disk("target", path, LIVE.resolve)

    def forget(self, path: str) -> None:
        """Drops this compile's reads of a file that it is about to change itself."""
        questions: list[Question] = [("file", path), ("kind", path), ("names", os.path.dirname(path))]
        for question in questions:
            self._own.reads.pop(question, None)

    def read(self, path: str) -> bytes | None:
        data = self._ask_disk("file", path, LIVE.read)
        if data and self._open is not self._own:
            self.generation.weigh(len(data))
        return data

    def has_read(self, data: bytes) -> bool:
        """Whether this compile has read a file of the code with this content."""
        summary = digest(data)
        return any(question[0] == "file" and each == summary for question, each in self._own.reads.items())

    def resolve(self, path: str) -> str:
        return self.generation.pin(path)

    def exports(self, query: object) -> Sequence[Export]:
        rows = self._store.exports(query) if self._store else ()
        text = rows.text if isinstance(rows, EncodedExports) else _as_text([tuple(row) for row in rows])
        self._record(("exports", json.dumps(query)), text)
        return rows

    def query(self, query: object) -> Json:
        if self._store is None:
            raise CompileError(NO_STORE, code="no_store")
        rows = self._store.query(query)
        self._record(("query", json.dumps(query)), rows)
        return rows

    def now(self) -> int:
        """The time, in nanoseconds."""
        self.changing("the clock")
        return self._clock()

    def volatile(self, reason: str) -> None:
        """Says that the catalog depends on something that cannot be asked again, such as chance or Ruby code."""
        if self.before_effect:
            self.before_effect()
        self.changing(reason)
        self._unattributed.add(("volatile", reason))

    def changing(self, reason: str) -> None:
        """The same, for something that does no harm if the body that asks is run once more."""
        self._record(("volatile", reason), None)

    def unwatched(self, reason: str) -> None:
        """Says that something ran which may have read any file, such as another program."""
        self.volatile(reason)
        self._record(("unwatched", reason), None)

    def run_program(self, reason: str, command: Sequence[str], run: Callable[[], ProgramRun]) -> ProgramRun:
        """A replay may run it too. The compile that follows then takes that run for its own, so none happens twice."""
        self.changing(reason)
        self._record(("unwatched", reason), None)
        runs = self.program_runs.setdefault(tuple(command), [])
        if self.before_effect:
            runs.append(run())
            return runs[-1]
        return runs.pop(0) if runs else run()


def _as_text(rows: object) -> bytes | str:
    """A fleet's exports are many, and JSON is much quicker to write than a repr."""
    try:
        return orjson.dumps(rows)
    except orjson.JSONEncodeError:
        return repr(rows)


def _top_variables(node: Node, server_version: str) -> dict[str, Value]:
    server = {"serverversion": server_version, **node.server_facts, "environment": node.environment}
    facts = dict(node.facts)
    if _may_hold_null(facts):
        facts = _without_null(facts)
    given = {**facts, **server, **node.parameters, "environment": node.environment}
    return given | {"trusted": node.trusted, "server_facts": server, "facts": facts}


def _may_hold_null(facts: object) -> bool:
    """Much quicker than walking them."""
    try:
        return _NULL.search(orjson.dumps(facts)) is not None
    except orjson.JSONEncodeError:
        return True


def _without_null(fact: object) -> Json:
    """As in Puppet, a null among the facts is an empty string."""
    if type(fact) is dict:
        return {name: _without_null(each) for name, each in fact.items()}
    if type(fact) is list:
        return [_without_null(each) for each in fact]
    return "" if fact is None else fact
