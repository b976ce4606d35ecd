"""What a native template runs with."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NoReturn, TypeAlias

from bunraku_catalog.values import Value
from bunraku_compiler.errors import Position
from bunraku_compiler.evaluator.secrets import Flow
from bunraku_compiler.evaluator.state import Call, Scope
from bunraku_compiler.values.basic import MISSING


class NeedsRuby(Exception):
    """Something that the native engine does not do. It never guesses."""

    position: Position | None = None


class Frame:
    """The state of one rendering."""

    __slots__ = ("assigned", "call", "flow", "groups", "locals", "output")

    def __init__(self, call: Call) -> None:
        self.call = call
        self.flow = Flow(call.compilation.secrets)
        self.output: list[str] = []
        self.assigned: dict[str, Value] = {}  # instance variables that the template set
        self.locals: dict[int, Value] = {}
        self.groups: Sequence[str | None] = ()


Step: TypeAlias = Callable[[Frame], Value]


class _Output:
    """In Ruby, printing gives the output buffer. A template that uses that value is left to Ruby."""

    def __str__(self) -> NoReturn:
        raise NeedsRuby("The template uses its own output as a value.")


OUTPUT = _Output()


@dataclass(frozen=True, slots=True)
class RubyClass:
    name: str
    members: tuple[type, ...] = ()
    only: Value = MISSING  # the one instance of TrueClass or FalseClass

    def holds(self, value: object) -> bool:
        return type(value) in self.members or value is self.only

    def __str__(self) -> str:
        return self.name


CLASSES = {
    each.name: each
    for each in (
        *(
            RubyClass(name, (kind,))
            for name, kind in {"String": str, "Array": list, "Hash": dict, "Integer": int, "Float": float}.items()
        ),
        *(
            RubyClass(name, only=only)
            for name, only in {"TrueClass": True, "FalseClass": False, "NilClass": None}.items()
        ),
        RubyClass("Numeric", (int, float)),
    )
}


def template_variable(scope: Scope, name: str, keys: Sequence[Value]) -> tuple[Value, int]:
    """`@name`, and how many keys were followed. It may stand for a fact such as `a-b`, which is no name in Ruby."""
    value, used = scope.lookup_path(name, keys)
    if value is MISSING and "_" in name:
        spelled = scope.compilation.inputs.odd_variable_names()
        return next(
            (scope.lookup_path(each, keys) for each in spelled if re.sub(r"\W", "_", each, flags=re.ASCII) == name),
            (MISSING, 0),
        )
    return value, used
