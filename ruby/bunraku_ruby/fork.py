"""One Ruby process with a clean state, and the protocol that it speaks.

Each message is a line of JSON: an array whose first item is its kind. While one side serves a `call`, it may make
calls of its own, to any depth. `ok` or `error` ends the innermost call. A `notice` from Ruby gets no reply.
"""

import json
import select
import socket
import time
from collections.abc import Collection
from typing import NamedTuple, Protocol

from bunraku_catalog.errors import Location
from bunraku_catalog.values import Value
from bunraku_catalog.wire import Json
from bunraku_ruby.errors import RubyError, RubyTimeout, RubyUnavailable
from bunraku_ruby.values import Exchange

_CHUNK_BYTES = 2**16
_to_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode


class Raise(NamedTuple):
    """How a Python exception appears to the Ruby code whose question caused it."""

    class_name: str
    message: str
    original: RubyError | None = None  # raised again as it was, if the exception began in Ruby


class Answerer(Protocol):
    """The Python side of a call."""

    def answer(self, question: str, arguments: list[Value]) -> Value:
        """Serves a call or a notice from Ruby."""

    def in_ruby(self, error: Exception) -> Raise | None:
        """None for an exception that Ruby code must not rescue, which ends the process."""


class Parent(Protocol):
    """What a fork needs of the interpreter that it came from."""

    def preload(self, kind: str, *about: str) -> None: ...
    def kill(self, number: int) -> None: ...
    def release(self, number: int) -> None: ...


class Fork:
    """A Ruby process in which no module's code has run before."""

    def __init__(
        self, parent: Parent, number: int, connection: socket.socket, exchange: Exchange, timeout: float
    ) -> None:
        self._parent = parent
        self._number = number
        self._connection = connection
        self._exchange = exchange
        self._timeout = timeout
        # Whether a signal to Python leaves it to finish the program that it is running, such as a package manager.
        self.outlives_signals = False
        # The notices that give a call its whole time anew, as it turns to another piece of code.
        self.timed_apart: Collection[str] = ()
        self._unread = bytearray()
        self._readable = select.poll()
        self._readable.register(connection, select.POLLIN)

    @property
    def closed(self) -> bool:
        return self._connection.fileno() < 0

    def call(self, what: str, answerer: Answerer, operation: str, *arguments: Value) -> Value:
        """Runs one of the shim's operations. `what` names the code that runs, for errors."""
        if self.closed:
            raise RubyUnavailable(f"Ruby ended before it could run {what}")
        raised: list[Exception] = []
        try:
            self._send(["call", operation, *map(self._exchange.encode, arguments)], what)
            kind, *rest = self._serve(what, answerer, raised)
            if kind == "ok":
                return self._exchange.decode(rest[0])
        except BaseException as cause:
            # It is in the middle of a call that nobody will finish.
            if self.outlives_signals and not isinstance(cause, Exception):
                self.release()
            self._abort()
            raise
        message, class_name, backtrace, number, passed = rest
        if passed is not None and passed < len(raised):
            raise raised[passed]
        raise RubyError(message, class_name, [Location(*place) for place in backtrace], number)

    def _serve(self, what: str, answerer: Answerer, raised: list[Exception]) -> list[Json]:
        """Answers Ruby until it ends the call, and gives that message."""
        deadline = time.monotonic() + self._timeout
        while True:
            message = self._receive(what, deadline)
            if message[0] in ("ok", "error"):
                return message
            kind, question, *encoded = message
            arguments = list(map(self._exchange.decode, encoded))
            if question == "preload":
                self._parent.preload(*arguments)
            elif kind == "notice":
                answerer.answer(question, arguments)
                if question in self.timed_apart:
                    deadline = time.monotonic() + self._timeout
            else:
                asked = time.monotonic()
                self._send(self._reply(answerer, question, arguments, raised), what)
                deadline += time.monotonic() - asked  # An answer may take a whole class's evaluation.

    def _reply(self, answerer: Answerer, question: str, arguments: list[Value], raised: list[Exception]) -> list[Json]:
        try:
            value = answerer.answer(question, arguments)
        except Exception as error:
            shown = None if self.closed else answerer.in_ruby(error)
            if shown is None:
                raise
            # Ruby may rescue it. If not, it comes back by its place in `raised`, and goes on as it was.
            raised.append(error)
            message = shown.message.encode(errors="replace").decode()
            return ["error", shown.class_name, message, len(raised) - 1, shown.original and shown.original.number]
        return ["ok", self._exchange.encode(value)]

    def _send(self, message: list[Json], what: str) -> None:
        try:
            self._connection.sendall(f"{_to_json(message)}\n".encode())
        except ConnectionError:
            raise RubyUnavailable(f"Ruby ended before it could run {what}") from None

    def _receive(self, what: str, deadline: float) -> list[Json]:
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            self._unread += self._read(what, deadline)
        message: list[Json] = json.loads(self._unread[:end].decode())
        del self._unread[: end + 1]
        return message

    def _read(self, what: str, deadline: float) -> bytes:
        left = deadline - time.monotonic()
        if left <= 0 or not self._readable.poll(left * 1000):
            raise RubyTimeout(f"Ruby ran {what} for longer than {self._timeout:g} seconds, and was stopped")
        try:
            chunk = self._connection.recv(_CHUNK_BYTES)
        except ConnectionError:
            chunk = b""
        if not chunk:
            raise RubyUnavailable(f"Ruby ended while it ran {what}")
        return chunk

    def _abort(self) -> None:
        if not self.closed:
            self._parent.kill(self._number)
            self.close()

    def release(self) -> None:
        """Closes it, and lets the programs that it started outlive the interpreter."""
        self._parent.release(self._number)
        self.close()

    def close(self) -> None:
        """The process ends by itself when it sees this."""
        self._connection.close()
