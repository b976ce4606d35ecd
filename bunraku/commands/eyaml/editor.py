"""Runs a person's editor on clear text, and sees that none of it is left behind."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bunraku_catalog.errors import BunrakuError

_ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
# A person's settings may send swap, backup, undo and history files to any folder. These flags turn them off.
_DISCREET = {
    r"[gnr]?vim(\..*)?": ["-n", "-i", "NONE", "-c", "set nobackup nowritebackup noundofile noswapfile viminfo="],
    r"nano": ["--ignorercfiles"],
    r"emacs(-.*)?": ["--eval", "(setq make-backup-files nil auto-save-default nil)"],
}
_SECONDS_TO_QUIT = 2


class Interrupted(BunrakuError):
    """A signal asked the program to end."""


@contextmanager
def signals_as_errors() -> Iterator[None]:
    """So that cleaning up happens. Only the first one counts, as a second would cut that short."""

    def interrupt(number: int, _: object) -> None:
        for each in _ENDING_SIGNALS:
            signal.signal(each, signal.SIG_IGN)
        raise Interrupted(f"stopped by {signal.Signals(number).name}")

    before = {each: signal.signal(each, interrupt) for each in _ENDING_SIGNALS}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


@contextmanager
def private_folder() -> Iterator[Path]:
    """In memory if possible. A second process removes it if this one is killed outright."""
    places = (os.environ.get("XDG_RUNTIME_DIR", ""), "/dev/shm")
    memory = next((place for place in places if os.access(place, os.W_OK | os.X_OK)), None)
    with TemporaryDirectory(prefix="bunraku-secret-", dir=memory) as folder:
        if memory is None:
            print(f"Warning: there is no /dev/shm, so the clear text is on disk for now, in {folder}.", file=sys.stderr)
        sweep = ["/bin/sh", "-c", 'read -r _; rm -rf -- "$0"', folder]
        with subprocess.Popen(sweep, stdin=subprocess.PIPE, start_new_session=True):
            yield Path(folder)


def editor_command() -> list[str]:
    try:
        words = shlex.split(os.environ.get("EDITOR") or os.environ.get("VISUAL") or "") or ["vi"]
    except ValueError as error:
        raise BunrakuError(f"EDITOR cannot be split into words: {error}") from None
    program = shutil.which(os.path.expanduser(words[0]))
    if program is None:
        raise BunrakuError(f"there is no editor '{words[0]}': set EDITOR")
    name = Path(program).resolve().name
    flags = next((flags for pattern, flags in _DISCREET.items() if re.fullmatch(pattern, name)), [])
    return [program, *words[1:], *flags]


def run_editor(command: list[str], draft: Path) -> None:
    editor = subprocess.Popen([*command, draft], env=os.environ | {"TMPDIR": str(draft.parent)})
    # On a terminal these come from keys, which are the editor's to answer.
    keyed = (signal.SIGINT, signal.SIGQUIT) if sys.stdin.isatty() else ()
    before = {each: signal.signal(each, signal.SIG_IGN) for each in keyed}
    try:
        status = editor.wait()
    except BaseException:
        _end(editor)
        raise
    for each, handler in before.items():
        signal.signal(each, handler)
    if status:
        raise BunrakuError(f"the editor failed, with status {status}")


def _end(editor: "subprocess.Popen[bytes]") -> None:
    editor.terminate()
    try:
        editor.wait(_SECONDS_TO_QUIT)
    except subprocess.TimeoutExpired:
        editor.kill()
        editor.wait()
