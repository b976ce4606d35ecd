"""`facts` and its kin, read by path so that a catalog depends only on the parts that its code looked at."""

from collections.abc import Iterator, Mapping
from typing import Any

from bunraku_catalog.values import Value
from bunraku_compiler.python.session import current
from bunraku_compiler.python.values import Convertible, to_python

# Asking for this key tells a hash from any other value, without recording all that the hash holds.
_NO_KEY = "\0"


class Facts(Convertible, Mapping[str, Any]):
    """A hash that cannot be changed. `copy()` gives a plain dict."""

    __slots__ = ("_path",)  # Every compile shares `facts`, so nothing may be kept on it.

    def __init__(self, *path: str) -> None:
        self._path = path

    def _dig(self, key: object) -> Any:
        if not isinstance(key, str):
            return None
        name, *keys = *self._path, key
        value, used = current().session.compilation.inputs.variable(name, [*keys, _NO_KEY])
        return Facts(name, *keys) if used > len(keys) else to_python(value)

    def _as_value(self) -> Value:
        return current().session.compilation.inputs.variable(self._path[0], self._path[1:])[0]

    def __getitem__(self, key: str) -> Any:
        if (value := self._dig(key)) is None and key not in self._as_value():
            raise KeyError(f"{'.'.join(self._path)}.{key}")
        return value

    def get(self, key: str, default: Any = None) -> Any:
        return default if (value := self._dig(key)) is None else value

    def __contains__(self, key: object) -> bool:
        return self._dig(key) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(list[str](self._as_value()))

    def __len__(self) -> int:
        return len(self._as_value())

    def copy(self) -> dict[str, Any]:
        return dict(to_python(self._as_value()))

    def __repr__(self) -> str:
        return repr(self.copy())
