"""Choosing among a function's signatures, and saying why none fits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.base import ANY, Bounds, DataType
from bunraku_compiler.datatypes.collections import TupleType
from bunraku_compiler.datatypes.inference import mismatch, type_name
from bunraku_compiler.datatypes.parsing import builtin_type
from bunraku_compiler.errors import BadArgument

BlockUse = Literal["none", "optional", "required"]


@dataclass(eq=False, repr=False)
class Signature:
    """Types given as text are built-in ones, and are parsed at the first call."""

    body: Any
    required: Sequence[str | DataType] = ()
    optional: Sequence[str | DataType] = ()
    repeated: str | DataType | None = None
    block: BlockUse = "none"
    returns: str | DataType | None = None
    names: Sequence[str] = ()

    @cached_property
    def parameters(self) -> TupleType:
        kinds = [*self.required, *self.optional, *([self.repeated] if self.repeated else [])]
        size = Bounds(len(self.required), math.inf if self.repeated else len(kinds))
        return TupleType((builtin_type(kind) if isinstance(kind, str) else kind for kind in kinds), size)

    def fits(self, arguments: Sequence[Value]) -> bool:
        parameters = self.parameters
        kinds, size = parameters.elements, parameters.size
        if not size[0] <= len(arguments) <= size[1]:
            return False
        place, last = 0, len(kinds) - 1
        for argument in arguments:
            if kinds[place] is not ANY and not kinds[place].accepts(argument):
                return False
            place += place < last
        return True

    def complaint(self, arguments: Sequence[Value]) -> str:
        if not self.parameters.size.holds(len(arguments)):
            return f"expects {count_of(self.parameters.size)}, got {len(arguments)}"
        for index, argument in enumerate(arguments):
            if not (kind := self.parameters.element_at(index)).accepts(argument):
                name = f"parameter '{self.names[index]}'" if index < len(self.names) else f"argument {index + 1}"
                return f"{name} {mismatch(kind, argument)}"
        return "expects a block" if self.block == "required" else "takes no block"


def count_of(size: Bounds) -> str:
    low, high = size
    count = f"at least {low}" if high == math.inf else str(low) if low == high else f"{low} to {high}"
    return f"{count} argument{'' if count in ('1', 'at least 1') else 's'}"


@dataclass(eq=False, repr=False)
class Overloads:
    """All the signatures of one function."""

    name: str
    signatures: list[Signature] = field(default_factory=list)

    def select(self, arguments: Sequence[Value], has_block: bool = False) -> Signature:
        unfit = "none" if has_block else "required"
        for signature in self.signatures:
            if signature.block != unfit and signature.fits(arguments):
                return signature
        near = [each for each in self.signatures if each.fits(arguments)]
        near = near[:1] or [each for each in self.signatures if each.parameters.size.holds(len(arguments))]
        if len(near) == 1 or len(self.signatures) == 1:
            raise BadArgument(f"'{self.name}' {(near or self.signatures)[0].complaint(arguments)}")
        forms = dict.fromkeys(f"({', '.join(map(str, each.parameters.elements))})" for each in self.signatures)
        raise BadArgument(f"'{self.name}' expects {' or '.join(forms)}, got ({', '.join(map(type_name, arguments))})")
