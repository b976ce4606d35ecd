"""Runs git, r10k and g10k for a deploy."""

import os
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.variables import environment_without_secrets
from bunraku_server.processes import kill_tree

# A git hook sets these for its own repository.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_QUARANTINE_PATH")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_LINES_SHOWN = 20


def without_credentials(text: str) -> str:
    return _CREDENTIALS.sub("", text)


def run_program(
    command: Sequence[str | Path],
    folder: Path,
    limit: timedelta,
    *,
    variables: Mapping[str, str] | None = None,
    given: bytes = b"",
) -> str:
    """Gives what it printed."""
    inherited = {name: value for name, value in environment_without_secrets().items() if name not in _LOCATING}
    environment = {**inherited, "GIT_TERMINAL_PROMPT": "0", **(variables or {})}
    # Files, since a daemon that the program starts would keep a pipe open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            program = subprocess.Popen(
                command, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=output, stderr=errors
            )
        except FileNotFoundError:
            raise BunrakuError(f"a deploy needs {command[0]}, which is not installed") from None
        with program:
            try:
                program.communicate(given, limit.total_seconds())
            except subprocess.TimeoutExpired:
                kill_tree(program.pid)
                seconds = limit.total_seconds()
                raise BunrakuError(f"{command[0]} took longer than deploy_timeout ({seconds:g} s)") from None
        output.seek(0)
        errors.seek(0)
        if program.returncode:
            said = (output.read() + errors.read()).decode(errors="replace").strip().splitlines()[-_LINES_SHOWN:]
            raise BunrakuError(without_credentials("\n  ".join([f"{command[0]} failed:", *said])))
        return os.fsdecode(output.read())
