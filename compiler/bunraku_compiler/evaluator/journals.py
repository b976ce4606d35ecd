"""Journals: what each body took from the rest of the compile, and what it did to it.

A body that read a moving fact keeps its journal. When that fact has changed, `replay.py` runs the body alone. If it
does the same again, so would the rest of the compile, and the old catalog is still right.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple, TypeVar

from bunraku_catalog.values import Sensitive, Value
from bunraku_compiler.evaluator.fingerprints import Unkeepable, fingerprint, kept
from bunraku_compiler.evaluator.resource import Attribute
from bunraku_compiler.evaluator.state import GROUPS, Compilation, Journal, Scope
from bunraku_compiler.questions import Question
from bunraku_compiler.request import KeptBody
from bunraku_ruby.values import refill

_Result = TypeVar("_Result")

_ABOUT_FACTS = ("variable", "variables")


class Past(NamedTuple):
    """All that a body needs to run alone, and what it must do then."""

    definition: tuple[str, str, int]  # its name, file and offset
    reference: tuple[str, str]
    given: dict[str, Value]  # its variables, before the defaults
    is_in_node: bool
    outer: dict[Hashable, Value]  # by `key_of`
    steps: list[tuple[bytes, Value]]  # each one's fingerprint and result
    names: list[str]  # of its variables, in the order of their assignment


def key_of(reader: Scope, name: str, body: Scope, steps: int) -> Hashable:
    """Tells apart the reads of a name that can have different answers."""
    if name.rfind("::") > 0:
        return name, steps  # Any step may run that class.
    while reader.journal is None and reader.outer:
        reader = reader.outer
    if reader is body:
        return name, "body"
    return name, "top" if reader.outer is None else "node"


class Journals(Journal):
    """The journals of one compile. It is itself the journal of all that runs outside a body, and records nothing."""

    def __init__(self, compilation: Compilation, moved: Collection[Question]) -> None:
        super().__init__()
        self.compilation = compilation
        self.unattributed = compilation.inputs.attribute_reads(moved)
        self._kept: list[tuple[Recorder, set[Question], bytes, dict[str, bytes | None]]] = []
        compilation.journal = self

    @contextmanager
    def body(self, scope: Scope) -> Iterator[None]:
        recorder = Recorder(self, scope)
        with recorder.running():
            yield
        moving = self.compilation.inputs.moving_among(recorder.asked)
        if (moving or recorder.leaves_state) and not self._keep(recorder, scope, moving):
            self.unattributed |= moving
        recorder.forget()

    def _keep(self, recorder: "Recorder", scope: Scope, moving: set[Question]) -> bool:
        try:
            past = recorder.past()
        except Unkeepable:
            return False
        values = {name: _fingerprint_or_none(value) for name, value in scope.variables.items()} | {GROUPS: None}
        self._kept.append((recorder, moving, past, values))
        return True

    def kept_bodies(self) -> list[KeptBody]:
        """Once the compile has ended, and so no one else will read a body's variables."""
        bodies: dict[Journal, KeptBody] = {}
        for recorder, moving, past, values in sorted(self._kept, key=lambda each: each[0].number):
            exposed = {name: value for name, value in values.items() if name in recorder.exposed}
            if None in exposed.values():
                self.unattributed |= moving
            else:
                bodies[recorder] = KeptBody(frozenset(moving), past, exposed)
        self._add_forerunners(bodies)
        for journal, body in bodies.items():
            if journal.is_interleaved:
                # Replays run one after the other, so each would find other values in Ruby than it did.
                self.unattributed |= {each for each in body.questions if each[0] in _ABOUT_FACTS}
        return [
            body._replace(questions=own)
            for body in bodies.values()
            if (own := body.questions.difference(self.unattributed))
        ]

    def _add_forerunners(self, bodies: dict[Journal, KeptBody]) -> None:
        """A body needs the values that others have left in Ruby, so they are replayed whenever it is."""
        waiting = list(bodies)
        while waiting:
            journal = waiting.pop()
            questions = bodies[journal].questions
            for earlier in journal.follows:
                if earlier not in bodies:
                    self.unattributed |= questions
                elif not questions <= bodies[earlier].questions:
                    bodies[earlier] = bodies[earlier]._replace(questions=bodies[earlier].questions | questions)
                    waiting.append(earlier)


def _fingerprint_or_none(value: object) -> bytes | None:
    try:
        return fingerprint(value)
    except Unkeepable:
        return None


def _holds_any(held: object, sought: Collection[int]) -> bool:
    """`sought` has the `id` of each value."""
    seen = set()
    waiting = [held]
    for each in waiting:
        if id(each) in sought:
            return True
        if id(each) not in seen:
            seen.add(id(each))
            if isinstance(each, Attribute | Sensitive):
                waiting.append(each.value)
            elif isinstance(each, dict | list | tuple):
                waiting += each.values() if isinstance(each, dict) else each
    return False


def change_in_place() -> None:
    """Names that kind of step."""


@contextmanager
def _undone(originals: list[tuple[Value, Value]]) -> Iterator[None]:
    """A replay starts from the values as the body found them."""
    present = [(container, container.copy()) for container, _ in originals]
    for container, content in reversed(originals):
        refill(container, content)
    try:
        yield
    finally:
        for container, content in present:
            refill(container, content)


class Recorder(Journal):
    """Keeps one body's journal while it runs. It only holds on to values: most journals are thrown away."""

    def __init__(self, journals: Journals, scope: Scope) -> None:
        super().__init__()
        self.exposed.update(scope.container.definition.parameters)  # They are in the catalog.
        self.number = len(journals.compilation.scopes)
        self.asked: set[Question] = set()
        self._journals = journals
        self._scope = scope
        self._given = dict(scope.variables)
        self._outer: dict[Hashable, Value] = {}
        self._steps: list[tuple[object, Value]] = []
        self._fingerprints: list[bytes] = []
        self._originals: list[tuple[Value, Value]] = []  # of what it has changed in place
        self._changes = len(journals.compilation.changed_in_place)
        self._spoiled = False
        scope.journal = self

    @contextmanager
    def running(self) -> Iterator[None]:
        compilation = self._journals.compilation
        outer = compilation.journal, compilation.inputs.asked
        compilation.journal, compilation.inputs.asked = self, self.asked
        try:
            yield
        finally:
            compilation.journal, compilation.inputs.asked = outer

    def body(self, scope: Scope) -> AbstractContextManager[None]:
        self.spoil()  # A step would have been outside this journal.
        return self._journals.body(scope)

    def step(self, effect: Callable[..., _Result], arguments: tuple[object, ...]) -> _Result:
        compilation = self._journals.compilation
        compilation.journal, compilation.inputs.asked = self._journals, self._journals.unattributed
        try:
            result = effect(*arguments)
        except BaseException:
            self.spoil()  # Ruby may rescue it.
            raise
        finally:
            compilation.journal, compilation.inputs.asked = self, self.asked
        self._steps.append(((effect, arguments, len(self._scope.variables)), result))
        return result

    def variable(self, reader: Scope, name: str, value: Value) -> Value:
        self._outer[key_of(reader, name, self._scope, len(self._steps))] = value
        return value

    def change(self, container: Value, content: Value) -> None:
        self._steps.append(((change_in_place, (container, content), len(self._scope.variables)), None))
        self._originals.append((container, container.copy()))
        try:
            self._fingerprint_steps()  # Their arguments may hold the container.
        except Unkeepable:
            self.spoil()

    def _fingerprint_steps(self) -> None:
        self._fingerprints += [fingerprint(step) for step, _ in self._steps[len(self._fingerprints) :]]

    def spoil(self) -> None:
        self._spoiled = True

    def past(self) -> bytes:
        scope = self._scope
        compilation, container = scope.compilation, scope.container
        own = Counter(id(container) for container, _ in self._originals)
        changed = Counter(map(id, compilation.changed_in_place[self._changes :])) - own  # by other bodies
        if self._spoiled or (changed and _holds_any([self._given, self._outer, self._steps, scope.variables], changed)):
            raise Unkeepable
        source, offset = container.definition.position
        self._fingerprint_steps()
        past = Past(
            definition=(container.definition.name, source.path, offset),
            reference=(container.resource.type, container.resource.title),
            given=self._given,
            is_in_node=container.enclosing not in (container, compilation.top.container),
            outer=self._outer,
            steps=[(each, result) for each, (_, result) in zip(self._fingerprints, self._steps, strict=True)],
            names=list(scope.variables),
        )
        with _undone(self._originals):
            return kept(tuple(past))

    def forget(self) -> None:
        self._given, self._outer, self._steps = {}, {}, []
