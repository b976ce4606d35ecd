"""Running programs: argument lists, a deadline, and no waiting for the daemons that they leave behind."""

import errno
import os
import re
import select
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from bunraku_agent.errors import CannotStart, Failure, TimedOut, without_credentials

# cron and some init systems start programs without these on the path.
_SYSTEM_FOLDERS = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_LOGIN_VARIABLES = ("HOME", "USER", "LOGNAME")
_MAX_OUTPUT = 64 * 2**20
_YIELDS = 200
_SHELL_SYNTAX = r"""[][*?{}<>()~&|\\$;'`"\n#]|\A[ \t]*[^ \t/]*="""
# POSIX's reserved words and special built-ins, which no program stands for.
_SHELL_WORDS = frozenset(
    "! . : break case continue do done elif else esac eval exec exit export fi for if in readonly return set shift "
    "then times trap unset until while".split()
)


class Result(NamedTuple):
    status: int
    output: str
    errors: str

    @property
    def complaint(self) -> str:
        return "\n".join(filter(None, (self.output.strip(), self.errors.strip())))[-4000:]


def search_path() -> str:
    return ":".join(dict.fromkeys(filter(None, f"{os.environ.get('PATH', '')}:{_SYSTEM_FOLDERS}".split(":"))))


def which(program: str) -> str | None:
    return shutil.which(program, path=search_path())


def shell(command: str) -> list[str]:
    """For attributes whose value is a line of shell. Nothing else is ever given to one."""
    return ["/bin/sh", "-c", command]


def command_line(line: str) -> list[str]:
    """As in Ruby's `exec`, only a line with shell syntax gets a shell. So `pgrep -f` does not find one of its own."""
    words = re.findall(r"[^ \t]+", line)
    return shell(line) if not words or words[0] in _SHELL_WORDS or re.search(_SHELL_SYNTAX, line) else words


def inherited_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _LOGIN_VARIABLES}


def run(
    command: Sequence[str],
    *,
    ok: Collection[int] | None = (0,),
    stdin: bytes | None = None,
    variables: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> Result:
    """Runs one of the host's tools, in the C locale so that its output can be read. `ok=None` takes any status."""
    environment = {**os.environ, "PATH": search_path(), "LC_ALL": "C", "LANGUAGE": "", **(variables or {})}
    result = spawn(command, environment, stdin=stdin, timeout=timeout)
    if ok is not None and result.status not in ok:
        message = f"'{' '.join(command)}' returned {result.status}: {result.complaint}"
        raise Failure(without_credentials(message.removesuffix(": ")))
    return result


def execute(command: Sequence[str], environment: Mapping[str, str], **options: Any) -> Result:
    """Runs a command that a manifest gives. As in Puppet, one that cannot be started has the status 1."""
    try:
        return spawn(command, environment, merged=True, **options)
    except CannotStart as error:
        return Result(1, str(error), "")


def spawn(
    command: Sequence[str],
    environment: Mapping[str, str],
    *,
    stdin: bytes | None = None,
    timeout: float | None = None,
    merged: bool = False,
    **popen: Any,
) -> Result:
    with _readable(stdin) as source:
        errors_to = subprocess.STDOUT if merged else subprocess.PIPE
        process = _start(command, env=environment, stdin=source, stdout=subprocess.PIPE, stderr=errors_to, **popen)
    try:
        output, *errors = _collect(process, time.monotonic() + timeout if timeout else None)
    except subprocess.TimeoutExpired:
        _end(process)
        raise TimedOut(f"Command exceeded its timeout of {timeout:g} seconds") from None
    except BaseException:
        _leave_running(process)
        raise
    finally:
        for pipe in filter(None, (process.stdout, process.stderr)):
            pipe.close()
    return Result(process.returncode, output, "".join(errors))


def _start(command: Sequence[str], **popen: Any) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(command, start_new_session=True, **popen)
    except OSError as error:
        if error.errno == errno.ENOEXEC:  # A script without #!, which the shell runs itself.
            return _start([*shell('exec "$@"'), "sh", *command], **popen)
        if error.filename != command[0]:
            raise
        if error.errno == errno.ENOENT:
            raise CannotStart(f"Could not find command '{command[0]}'") from None
        raise CannotStart(f"Could not run '{command[0]}': {error.strerror}") from None
    except ValueError as error:
        raise Failure(f"cannot run '{command[0]}': {error}") from None


@contextmanager
def _readable(data: bytes | None) -> Iterator[int]:
    if data is None:
        yield subprocess.DEVNULL
        return
    # A pipe, because the input may be a password, which must not reach a disk.
    reading, writing = os.pipe()
    threading.Thread(target=_feed, args=[writing, data], daemon=True).start()
    try:
        yield reading
    finally:
        os.close(reading)


def _feed(descriptor: int, data: bytes) -> None:
    with suppress(BrokenPipeError), open(descriptor, "wb") as pipe:
        pipe.write(data)


def _collect(process: "subprocess.Popen[bytes]", deadline: float | None) -> list[str]:
    buffers = {pipe.fileno(): bytearray() for pipe in (process.stdout, process.stderr) if pipe}
    poller, unread = select.poll(), set(buffers)
    for descriptor in buffers:
        poller.register(descriptor, select.POLLIN)
    ended = False
    while unread and not ended:
        if deadline and time.monotonic() > deadline:
            raise subprocess.TimeoutExpired(process.args, 0)
        # Asked before reading: once it has ended, one more read takes all that it wrote.
        ended = process.poll() is not None
        for descriptor, _ in poller.poll(0 if ended else 50):
            if chunk := os.read(descriptor, 2**20):
                buffers[descriptor] += chunk
                del buffers[descriptor][:-_MAX_OUTPUT]
            else:
                poller.unregister(descriptor)
                unread.remove(descriptor)
    # Its pipes close just before it ends, and a wait with a timeout would then sleep for a millisecond.
    for _ in range(_YIELDS if deadline else 0):
        if process.poll() is not None:
            break
        os.sched_yield()
    process.wait(deadline and max(deadline - time.monotonic(), 0.01))
    return [buffer.decode(errors="surrogateescape") for buffer in buffers.values()]


def _leave_running(process: "subprocess.Popen[bytes]") -> None:
    """A signal ends the run, but not the command: dpkg or rpm, stopped halfway, would need repair by hand."""
    for pipe in filter(None, (process.stdout, process.stderr)):
        # Without a reader, its next line of output would end it.
        with suppress(OSError):
            nowhere = subprocess.DEVNULL
            subprocess.Popen(["/bin/cat"], stdin=pipe, stdout=nowhere, stderr=nowhere, start_new_session=True)


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(5)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
