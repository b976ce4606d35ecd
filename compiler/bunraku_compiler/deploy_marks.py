"""Tells from their marks that r10k or g10k is rewriting an environment in place.

Both check out the control repository first, and install its modules afterwards. r10k writes the commit to
.r10k-deploy.json when it is done. g10k empties the folder, and then writes .g10k-deploy.json twice: when the checkout
is there, and with `deploy_success` when the modules are.
"""

import os
import time
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import orjson

from bunraku_catalog.wire import Json
from bunraku_compiler.errors import CompileError
from bunraku_compiler.layout import LIVE

Program = Literal["r10k", "g10k"]

_SECONDS_BETWEEN_LOOKS = 0.1
# A process's time of start is counted from the boot, which is known to a second.
_SECONDS_OF_DOUBT = 2


class DeployUnderWay(CompileError):
    """The code is not whole yet, so a node should ask again soon."""


class _Mark(NamedTuple):
    program: Program
    made: float


class DeployMarks:
    """Watches the environments of one process."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._of_g10k: set[str] = set()
        self._abandoned: dict[str, _Mark] = {}

    def is_deploying(self, roots: Iterable[str]) -> bool:
        """`roots` are the places where an environment may be."""
        return bool(self._patience) and any(map(self._is_marked, roots))

    def wait(self, roots: Sequence[str]) -> None:
        deadline = time.monotonic() + self._patience + _SECONDS_OF_DOUBT
        while self.is_deploying(roots):
            if time.monotonic() > deadline:
                limit = f"deploy_wait ({self._patience:g} s)"
                raise DeployUnderWay(f"r10k or g10k has been deploying this environment for longer than {limit}")
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    def _is_marked(self, root: str) -> bool:
        """A mark that is old, and whose program has gone, comes from a change by hand or a deploy that died."""
        mark = _r10k_mark(root) or self._g10k_mark(root)
        if mark is None or self._abandoned.get(root) == mark:
            return False
        if 0 <= time.time() - mark.made < self._patience or _is_running(mark):
            return True
        self._abandoned[root] = mark
        return False

    def _g10k_mark(self, root: str) -> _Mark | None:
        path = f"{root}/.g10k-deploy.json"
        if (text := LIVE.read(path)) is None:
            return _marked("g10k", root) if root in self._of_g10k else None
        self._of_g10k.add(root)
        return None if _field(text, "deploy_success") else _marked("g10k", path)


def _r10k_mark(root: str) -> _Mark | None:
    if (head := LIVE.read(f"{root}/.git/HEAD")) is None:
        return None
    done = LIVE.read(f"{root}/.r10k-deploy.json")
    if done is None and b'[remote "cache"]' not in (LIVE.read(f"{root}/.git/config") or b""):
        return None
    if checking_out := _marked("r10k", f"{root}/.git/index.lock"):
        return checking_out
    # r10k checks out commits. A branch is somebody's own doing, unless it is that of a new clone.
    if done and (head.startswith(b"ref:") or _field(done, "signature") == head.decode(errors="replace").strip()):
        return None
    return _marked("r10k", f"{root}/.git/HEAD")


def _field(text: bytes, name: str) -> Json:
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError:  # g10k may be writing it.
        return None
    return document.get(name) if isinstance(document, dict) else None


def _marked(program: Program, path: str) -> _Mark | None:
    try:
        return _Mark(program, os.stat(path).st_mtime)
    except FileNotFoundError:
        return None


def _is_running(mark: _Mark) -> bool:
    import psutil

    return any(
        mark.program in map(os.path.basename, (process.info["cmdline"] or ())[:2])
        and process.info["create_time"] < mark.made + _SECONDS_OF_DOUBT
        for process in psutil.process_iter(["cmdline", "create_time"], ad_value=0)
    )
