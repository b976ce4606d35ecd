"""The texts of secrets, which errors then leave out."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from bunraku_catalog.values import Sensitive, Value
from bunraku_compiler.values.text import literal

# Hiding every `a` or `1` would leave no message to read.
_SHORTEST_SECRET = 4

_unwrapped: ContextVar[set[str]] = ContextVar("unwrapped")


def add_secrets(secrets: set[str], value: Value, inside: bool = True) -> None:
    """`inside` says that the value itself is secret, and not only any Sensitive within it."""
    if type(value) is Sensitive:
        add_secrets(secrets, value.value)
    elif type(value) in (list, tuple, dict):
        for item in value.values() if type(value) is dict else value:
            add_secrets(secrets, item, inside)
    elif inside and type(value) in (str, int) and len(str(value)) >= _SHORTEST_SECRET:
        secrets |= {str(value), literal(value).strip("'\"")}


@contextmanager
def noting_secrets(secrets: set[str] | None = None) -> Iterator[set[str]]:
    """Gathers what Python code in this thread unwraps."""
    token = _unwrapped.set(set() if secrets is None else secrets)
    try:
        yield _unwrapped.get()
    finally:
        _unwrapped.reset(token)


def note_unwrapped(value: object) -> None:
    add_secrets(_unwrapped.get(set()), value)
