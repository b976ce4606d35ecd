"""How values from several places become one."""

from collections.abc import Iterable
from typing import NamedTuple

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.inference import described, mismatch
from bunraku_compiler.datatypes.parsing import builtin_type
from bunraku_compiler.errors import CompileError
from bunraku_compiler.values.basic import MISSING, copied, flatten, is_true
from bunraku_compiler.values.comparison import ruby_includes, ruby_sorted, unique
from bunraku_compiler.values.regexp import Regexp

_OPTIONS = (
    "Struct[{strategy => String, knockout_prefix => Optional[String[1]], merge_debug => Optional[Boolean],"
    "merge_hash_arrays => Optional[Boolean], sort_merged_arrays => Optional[Boolean]}]"
)
_MERGEABLE = {
    "hash": "Hash[String, Data]",
    "unique": "Variant[Scalar, Array[Data]]",
    "deep": "Any",
    "reverse_deep": "Any",
}


class Merge(NamedTuple):
    """A merge strategy and its options."""

    strategy: str = "first"
    knockout_prefix: str | None = None
    merge_hash_arrays: bool | None = False
    sort_merged_arrays: bool | None = False

    @classmethod
    def of(cls, given: object) -> "Merge":
        if given is None:
            return FIRST
        options: dict[str, Value] = given if type(given) is dict else {"strategy": given}
        if not builtin_type(_OPTIONS).accepts(options):
            raise CompileError(f"The merge option {mismatch(builtin_type(_OPTIONS), options)}")
        strategy = {"default": "first", "unconstrained_deep": "deep"}.get(options["strategy"], options["strategy"])
        if strategy not in ("first", *_MERGEABLE) or (not strategy.endswith("deep") and len(options) > 1):
            raise CompileError(
                f"The merge '{strategy}' is unknown or takes no options. Use first, unique, hash or deep"
            )
        return cls(strategy, *map(options.get, ("knockout_prefix", "merge_hash_arrays", "sort_merged_arrays")))

    def combine(self, values: Iterable[Value], count: int) -> Value:
        """`values` come from `count` places, the most important first. Each may be MISSING."""
        found = (value for value in values if value is not MISSING)
        result = next(found, MISSING)
        if self.strategy == "first" or result is MISSING:
            return result
        if self.strategy == "unique":
            if count == 1:
                return unique(result) if type(result) is list else result
            result = flatten([result])
        for lower in found:
            for value in (result, lower):
                if not builtin_type(_MERGEABLE[self.strategy]).accepts(value):
                    raise CompileError(
                        f"A {self.strategy} merge expects {_MERGEABLE[self.strategy]}, got {described(value)}"
                    )
            if self.strategy == "deep":
                result = self._deep(result, copied(lower))
            elif self.strategy == "reverse_deep":
                result = self._deep(lower, copied(result))
            else:
                result = lower | result if self.strategy == "hash" else unique(flatten([result, lower]))
        return result

    def _knocked_out(self, item: object) -> str | None:
        """What an item knocks out, if it has the prefix."""
        if self.knockout_prefix and type(item) is str:
            target = Regexp(f"^{self.knockout_prefix}").replace(item, "")
            return None if target == item else target
        return None

    def _deep(self, upper: object, lower: Value) -> Value:
        if upper is None or not is_true(lower):
            return lower if upper is None else upper
        if type(upper) is dict and (type(lower) is dict or not upper):
            # A value with nothing below it is merged with itself, which drops its repeats and its knockouts.
            merged = {
                key: self._deep(value, lower[key] if is_true(lower.get(key)) else value) for key, value in upper.items()
            }
            return lower | merged if upper else lower
        if type(upper) is not list:
            return upper if self._knocked_out(upper) is None else ""
        kept = [item for item in upper if self._knocked_out(item) is None]
        if type(lower) is not list:
            return kept
        gone = [each for item in upper if (target := self._knocked_out(item)) is not None for each in (item, target)]
        lower = [] if self.knockout_prefix and self.knockout_prefix in upper else lower
        lower = [item for item in lower if not ruby_includes(gone, item)]
        if self.merge_hash_arrays and all(type(item) is dict for item in kept + lower):
            items = [*map(self._deep, kept, lower), *kept[len(lower) :], *lower[len(kept) :]]
        else:
            items = unique(lower + kept)
        return ruby_sorted(items) if self.sort_merged_arrays else items


FIRST, HASH = Merge(), Merge("hash")
