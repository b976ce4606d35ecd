"""`lookup_options`: how each key is merged and converted."""

from collections.abc import Sequence
from typing import Self

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.state import Compilation
from bunraku_compiler.hiera.interpolation import Context
from bunraku_compiler.hiera.layers import Layer
from bunraku_compiler.hiera.merging import HASH
from bunraku_compiler.values.basic import MISSING
from bunraku_compiler.values.regexp import Regexp

_KEY = "lookup_options"


class LookupOptions:
    def __init__(self, entries: dict[str, Value]) -> None:
        self._entries = entries
        self._patterns = [name for name in entries if name.startswith("^")]

    @classmethod
    def of(cls, layers: Sequence[Layer], context: Context) -> Self:
        entries: dict[str, Value] = {}
        for layer in layers:
            found = layer.lookup([_KEY], context, HASH)
            if found is None and layer.module:
                return cls({})  # As in Puppet, a module's empty options hide all others from its keys.
            if found is not None and found is not MISSING:
                entries = _checked(found, layer) | entries
        return cls(entries)

    def for_key(self, key: str, compilation: Compilation) -> dict[str, Value]:
        entry = self._entries.get(key)
        if entry is None:
            entry = next((self._entries[each] for each in self._patterns if Regexp(each).search(key)), None)
        if type(entry) is dict:
            return entry
        if entry is None or entry is False:
            return {}
        if type(entry) is not str:
            raise CompileError(f"The {_KEY} of '{key}' must be a hash, such as {{merge: deep}}")
        compilation.log("warning", f"The {_KEY} of '{key}' have no effect. Did you mean {{merge: {entry}}}?", None)
        return {}


def _checked(found: object, layer: Layer) -> dict[str, Value]:
    if type(found) is not dict or not all(type(name) is str for name in found):
        raise CompileError(f"{_KEY} must be a hash of keys and their options (in the data of {layer.path})")
    prefix = f"{layer.module}::"
    for name in found if layer.module else ():
        if not name.removeprefix("^").startswith(prefix):
            raise CompileError(f"The {_KEY} of the module {layer.module} name '{name}', which must start with {prefix}")
    return found
