"""Replacing Deferred values by what their functions return."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol

from bunraku_agent.log import Log
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.resources import Resource
from bunraku_catalog.values import Binary, Deferred, Sensitive, Value, from_key, to_key

if TYPE_CHECKING:
    from bunraku_compiler.request import LogEntry


class Functions(Protocol):
    @property
    def logs(self) -> "list[LogEntry]": ...
    def call(self, deferred: Deferred) -> Value: ...
    def close(self) -> None: ...


def is_deferred(value: Value) -> bool:
    kind = type(value)
    if kind is list:
        return any(map(is_deferred, value))
    if kind is dict:
        return any(is_deferred(from_key(key)) or is_deferred(item) for key, item in value.items())
    return is_deferred(value.value) if kind is Sensitive else kind is Deferred


def deferred_parameters(resource: Resource) -> list[str]:
    return [name for name, value in resource.parameters.items() if type(value) is not str and is_deferred(value)]


class Resolver:
    """Starts the functions, which are slow to load, at the first Deferred."""

    def __init__(self, start: Callable[[], Functions], log: Log) -> None:
        self._start, self._log = start, log
        self._functions: Functions | None = None

    def resolve(self, resource: Resource, only: Sequence[str] = ()) -> None:
        for name in (each for each in deferred_parameters(resource) if each in only or not only):
            try:
                resource.parameters[name] = self._resolved(resource.parameters[name], False)
            except BunrakuError as error:
                raise BunrakuError(resource.problem(f"could not resolve the deferred '{name}': {error}")) from None

    def close(self) -> None:
        if self._functions:
            self._functions.close()

    def call(self, deferred: Deferred) -> Value:
        functions = self._functions = self._functions or self._start()
        said = len(functions.logs)
        try:
            return functions.call(deferred)
        finally:
            for level, message, location in functions.logs[said:]:
                self._log.say(level, message, location=location)

    def _resolved(self, value: Value, is_argument: bool) -> Value:
        if isinstance(value, Deferred):
            return self.call(Deferred(value.name, self._resolved(value.arguments, True)))
        if isinstance(value, Sensitive):
            inner = self._resolved(value.value, is_argument)
            return inner if isinstance(inner, Sensitive) else Sensitive(inner)
        if isinstance(value, list):
            return [self._resolved(item, is_argument) for item in value]
        if isinstance(value, dict):
            return {
                to_key(self._resolved(from_key(key), is_argument)): self._resolved(item, is_argument)
                for key, item in value.items()
            }
        # Puppet hands a function the bytes of a Binary as a String.
        return value.data.decode(errors="surrogateescape") if is_argument and isinstance(value, Binary) else value
