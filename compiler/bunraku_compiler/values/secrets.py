"""The texts of secrets, which messages then leave out."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from bunraku_catalog.values import Sensitive, Value
from bunraku_compiler.errors import SHORTEST_CONCEALED
from bunraku_compiler.values.text import inspect, quote

_on_unwrap: ContextVar[Callable[[Value], object]] = ContextVar("on_unwrap")


def spellings(text: str) -> set[str]:
    """As a message may have it: as it is, or between Puppet's or Ruby's quotes."""
    if len(text) < SHORTEST_CONCEALED:
        return {text} if any(map(str.isalnum, text)) else set()
    if text.isalnum():
        return {text}
    return {text, text.strip() or text, quote(text)[1:-1], inspect(text)[1:-1]}


def add_secrets(secrets: set[str], value: Value) -> None:
    if type(value) is Sensitive:
        add_secrets(secrets, value.value)
    elif type(value) in (list, tuple, dict):
        for item in value.values() if type(value) is dict else value:
            add_secrets(secrets, item)
    elif type(value) in (str, int) and len(str(value)) >= SHORTEST_CONCEALED:
        secrets |= spellings(str(value))


@contextmanager
def hearing_unwraps(listener: Callable[[Value], object]) -> Iterator[None]:
    """The listener gets what Python code in this thread unwraps."""
    token = _on_unwrap.set(listener)
    try:
        yield
    finally:
        _on_unwrap.reset(token)


def note_unwrapped(value: object) -> None:
    if listener := _on_unwrap.get(None):
        listener(value)
