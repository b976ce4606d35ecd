"""libaugeas, through ctypes. The calls are those of augeas.h."""

import ctypes
from functools import cache
from typing import Any

from bunraku_agent.errors import Failure
from bunraku_agent.host.disk import to_bytes

TYPE_CHECK, NO_LOAD, NO_MODULE_AUTOLOAD = 1 << 2, 1 << 5, 1 << 6
_NO_CLOSE_ON_ERROR = 1 << 8


def library() -> Any:
    """None if it is not installed, which can change during a run."""
    try:
        return _load()
    except OSError:
        return None


@cache
def _load() -> Any:
    loaded = ctypes.CDLL("libaugeas.so.0")
    loaded.aug_init.restype = ctypes.c_void_p
    for name in ("aug_error_message", "aug_error_minor_message", "aug_error_details"):
        getattr(loaded, name).restype = ctypes.c_char_p
    return loaded


def _text(data: bytes | None) -> str:
    return (data or b"").decode(errors="surrogateescape")


class Tree:
    def __init__(self, root: str, load_path: str, flags: int) -> None:
        self._library = _load()
        self._handle = ctypes.c_void_p(
            self._library.aug_init(to_bytes(root), to_bytes(load_path), flags | _NO_CLOSE_ON_ERROR)
        )
        if not self._handle or self._library.aug_error(self._handle):
            raise Failure(f"Could not start Augeas: {self._complaint() if self._handle else 'out of memory'}")

    def close(self) -> None:
        self._library.aug_close(self._handle)

    def _complaint(self) -> str:
        parts = (
            getattr(self._library, f"aug_error_{name}")(self._handle)
            for name in ("message", "minor_message", "details")
        )
        return ": ".join(map(_text, filter(None, parts)))

    def attempt(self, name: str, *arguments: object) -> int:
        encoded = (to_bytes(each) if isinstance(each, str) else each for each in arguments)
        return int(getattr(self._library, f"aug_{name}")(self._handle, *encoded))

    def call(self, name: str, *arguments: object) -> int:
        if (result := self.attempt(name, *arguments)) < 0:
            raise Failure(f"Augeas could not {name} {arguments[0] if arguments else ''}: {self._complaint()}")
        return result

    def get(self, path: str) -> str:
        value = ctypes.c_char_p()
        self.call("get", path, ctypes.byref(value))
        return _text(value.value)

    def match(self, path: str) -> list[str]:
        found = ctypes.POINTER(ctypes.c_void_p)()
        addresses = [found[index] for index in range(self.call("match", path, ctypes.byref(found)))]
        paths = [_text(ctypes.string_at(address)) for address in addresses]
        free = ctypes.CDLL(None).free
        for address in addresses:
            free(ctypes.c_void_p(address))
        free(found)
        return paths
