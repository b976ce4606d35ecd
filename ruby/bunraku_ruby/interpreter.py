"""A long-lived `ruby` that has the shim loaded, and forks a clean process for each piece of work.

It never runs a module's code. It only loads Ruby's own libraries and compiles the files that earlier forks needed, so
that later ones start with that work done.
"""

import contextlib
import itertools
import json
import os
import shutil
import socket
import subprocess
from collections.abc import Mapping
from pathlib import Path

from bunraku_catalog.wire import Json
from bunraku_ruby.errors import RubyUnavailable
from bunraku_ruby.fork import Fork
from bunraku_ruby.values import Exchange

_SHIM = Path(__file__).with_name("shim") / "main.rb"
_MAX_PRELOADED_BYTES = 16 * 2**20


class _ForkServer:
    """The process itself. It takes orders on its standard input, and each fork's socket over `sockets`."""

    def __init__(self, command: list[str], environment: Mapping[str, str] | None) -> None:
        self.owner = os.getpid()
        self.sockets, theirs = socket.socketpair()
        with theirs:
            # In a session of its own it outlives a kill of this process's group, and can then end its forks.
            self.process = subprocess.Popen(
                [*command, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=environment,
                start_new_session=True,
            )

    @property
    def usable(self) -> bool:
        return self.owner == os.getpid() and self.process.poll() is None

    def order(self, *message: Json) -> None:
        assert self.process.stdin is not None
        # If it has ended, the fork's first call says so.
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(f"{json.dumps(message)}\n".encode())
            self.process.stdin.flush()

    def close(self) -> None:
        self.sockets.close()
        if self.owner == os.getpid():
            # Told, since a fork of this Python process may keep the pipe open.
            self.order("exit")
            with contextlib.suppress(BrokenPipeError), self.process:
                pass  # Leaving closes its pipe, and waits for it.


class Interpreter:
    """Starts its process when first needed, and again if that has ended."""

    def __init__(self, program: str, puppet_version: str, environment: Mapping[str, str] | None = None) -> None:
        self._program = program
        self._puppet_version = puppet_version
        self._environment = environment
        self._path = shutil.which(program, path=environment.get("PATH") if environment else None)
        self._server: _ForkServer | None = None
        self._numbers = itertools.count()
        self._preloaded: set[int] = set()  # by hash
        self._preloaded_bytes = 0
        self._to_preload: list[tuple[str, ...]] = []

    @property
    def installed(self) -> bool:
        return self._path is not None

    def start(self) -> None:
        """Returns at once, so that Ruby can start beside other work."""
        if self._server and not self._server.usable:
            self.close()
        if self._server is None and self._path:
            command = [self._path, "--disable-gems", "-W0", "-EUTF-8:UTF-8", str(_SHIM), self._puppet_version]
            self._server = _ForkServer(command, self._environment)

    def fork(self, what: str, exchange: Exchange, timeout: float) -> Fork:
        """`what` names the code that needs Ruby. `timeout` is how many seconds the fork may work on one call."""
        try:
            self.start()
        except OSError as error:
            raise RubyUnavailable(f"{what} needs Ruby, and {self._path} cannot be run: {error.strerror}") from None
        if self._server is None:
            raise RubyUnavailable(
                f"{what} needs Ruby, and '{self._program}' is not on the PATH. Install the package ruby"
            )
        # Only now, so that a command which needs a single fork pays nothing for it.
        if self._to_preload:
            self._server.order("preload", self._to_preload)
            self._to_preload = []
        number = next(self._numbers)
        ours, theirs = socket.socketpair()
        with theirs, contextlib.suppress(ConnectionError):
            socket.send_fds(self._server.sockets, [b"."], [theirs.fileno()])
        self._server.order("fork", number)
        return Fork(self, number, ours, exchange, timeout)

    def preload(self, kind: str, *about: str) -> None:
        """Has later forks start with a `library` loaded, or with a piece of code compiled."""
        item = (kind, *about)
        if hash(item) in self._preloaded or self._server is None:
            return
        if self._preloaded_bytes > _MAX_PRELOADED_BYTES:
            self._forget()
            self._server.order("forget")
        self._preloaded.add(hash(item))
        self._preloaded_bytes += sum(map(len, about))
        self._to_preload.append(item)

    def _forget(self) -> None:
        self._preloaded.clear()
        self._preloaded_bytes = 0
        self._to_preload = []

    def kill(self, number: int) -> None:
        """Ends a fork, with the programs that it started."""
        if self._server:
            self._server.order("kill", number)

    def release(self, number: int) -> None:
        if self._server:
            self._server.order("release", number)

    def close(self) -> None:
        if self._server:
            self._server.close()
        self._server = None
        self._forget()
