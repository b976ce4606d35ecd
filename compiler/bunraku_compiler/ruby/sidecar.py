"""A persistent `ruby` process. Each side may call the other while it serves a call, to any depth."""

import contextlib
import json
import os
import select
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from bunraku_catalog.wire import Json
from bunraku_compiler.errors import CompileError
from bunraku_compiler.runtime.closures import Break, Jump
from bunraku_compiler.settings import CompilerSettings

_SHIM = Path(__file__).with_name("shim") / "main.rb"
_PIPE_BYTES = 2**16


class RubyError(CompileError):
    """An exception in a module's Ruby code."""

    def __init__(self, message: str, backtrace: Sequence[tuple[str, int]]) -> None:
        super().__init__(message)
        self.backtrace = backtrace


class _Lost(CompileError):
    pass


class Sidecar:
    def __init__(self, settings: CompilerSettings, load_path: Sequence[str]) -> None:
        self._settings = settings
        self._load_path = load_path
        self._process: subprocess.Popen[bytes] | None = None
        self._unread = b""
        self.program = shutil.which(settings.ruby)
        # The modules' files that Ruby has loaded by itself, with `require`.
        self.required: set[str] = set()

    def call(self, file: str, request: list[Json], serve: Callable[[str, list[Json]], Json]) -> Json:
        """`file` is the code that needs Ruby, for errors. `serve` answers what Ruby asks meanwhile."""
        raised: list[Exception] = []
        try:
            self._send(["call", *request], file)
            while (message := self._receive(file))[0] not in ("ok", "error"):
                if message[0] == "required":
                    self.required.update(message[1])
                    continue
                try:
                    reply = ["ok", serve(message[1], message[2:])]
                except _Lost:
                    raise
                except (CompileError, Jump) as error:
                    # Ruby may rescue it. If not, it comes back by its number, and goes on as it was.
                    kind = "break" if isinstance(error, Break) else "jump" if isinstance(error, Jump) else "error"
                    reply = ["error", getattr(error, "message", kind), kind, len(raised)]
                    raised.append(error)
                self._send(reply, file)
        except BaseException:
            self.close()  # It is in the middle of a call that nobody will finish.
            raise
        if message[0] == "ok":
            return message[1]
        _, text, backtrace, number = message
        raise raised[number] if number is not None and number < len(raised) else RubyError(text, backtrace)

    def start(self) -> None:
        """Returns at once, so that Ruby can start up beside the compile."""
        if self._process is None and self.program:
            command = [self.program, "--disable-gems", "-W0", "-EUTF-8:UTF-8", str(_SHIM), *self._load_path]
            environment = {**os.environ, "BUNRAKU_PUPPET_RELEASE": self._settings.full_puppet_version}
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)

    def _send(self, message: list[Json], file: str) -> None:
        self.start()
        if self._process is None:
            raise CompileError(
                f"{file} needs Ruby, and '{self._settings.ruby}' is not on the PATH. Install the package ruby"
            )
        assert self._process.stdin is not None
        try:
            self._process.stdin.write(json.dumps(message, check_circular=False).encode() + b"\n")
            self._process.stdin.flush()
        except BrokenPipeError:
            raise _Lost(f"Ruby ended before it could run {file}") from None

    def _receive(self, file: str) -> Json:
        assert self._process is not None and self._process.stdout is not None
        pipe, chunks = self._process.stdout.fileno(), [self._unread]
        waiting = select.poll()
        waiting.register(pipe, select.POLLIN)
        while b"\n" not in chunks[-1]:
            if not waiting.poll(self._settings.ruby_timeout * 1000):
                raise _Lost(
                    f"Ruby ran {file} for longer than ruby_timeout ({self._settings.ruby_timeout:g} s), and was stopped"
                )
            chunks.append(os.read(pipe, _PIPE_BYTES))
            if not chunks[-1]:
                raise _Lost(f"Ruby ended while it ran {file}")
        line, _, self._unread = b"".join(chunks).partition(b"\n")
        return json.loads(line)

    def close(self) -> None:
        process, self._process, self._unread = self._process, None, b""
        if process:
            process.kill()
            with contextlib.suppress(BrokenPipeError), process:
                pass  # Leaving closes its pipes, and waits for it.
