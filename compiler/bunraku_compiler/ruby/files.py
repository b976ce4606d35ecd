"""The files that Ruby code loads and reads, which go on record like a compile's other inputs."""

import os

from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.ruby.digging import with_paths_marked

_LARGEST_OUTSIDE_FILE = 8 * 2**20


def source_of(path: str, codebase: Codebase) -> str:
    return (codebase.inputs.read(path) or b"").decode("utf-8-sig", "replace")


def plugin(path: str, codebase: Codebase) -> tuple[str, str]:
    """Where a plugin's file is in this version of the code, and its text for Ruby to run."""

    def load() -> tuple[str, str]:
        return _pinned(path, codebase), with_paths_marked(source_of(path, codebase))

    return codebase.inputs.memo(("ruby plugin", path), load)


def find_library(name: str, codebase: Codebase) -> str | None:
    """The file that `require name` means among the modules' own."""

    def find() -> str | None:
        paths = (f"{root}/lib/{name}.rb" for root in codebase.plugins.roots())
        found = next((path for path in paths if codebase.inputs.kind(path) == "file"), None)
        return found and _pinned(found, codebase)

    return codebase.inputs.memo(("ruby library", name), find)


def _pinned(path: str, codebase: Codebase) -> str:
    """Ruby finds other files from this one's path, so where its links lead is an input too."""
    pinned = codebase.inputs.generation.real(path) or path
    if os.path.realpath(pinned) != pinned:
        codebase.inputs.target(path)
    return pinned


def _can_be_read_again(path: str) -> bool:
    if os.path.realpath(path).startswith(("/dev/", "/proc/", "/sys/")):
        return False
    if os.path.isfile(path):
        return os.access(path, os.R_OK) and os.path.getsize(path) <= _LARGEST_OUTSIDE_FILE
    return not os.path.exists(path) or (os.path.isdir(path) and os.access(path, os.R_OK))


class FileUses:
    """Records what one Ruby process does with files."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._written: set[str] = set()
        self.libraries: dict[str, list[str]] = {}  # the paths of those that were loaded, by their bare names

    def note(self, use: str, real_path: str) -> str | None:
        """`use` is load, read, write, test or list. Gives the path of this version, if Ruby must use another."""
        inputs = self._codebase.inputs
        in_code = inputs.generation.named(real_path)
        path = in_code or real_path
        if use == "write":
            # What the compile itself changes is no sign of a deploy.
            self._written |= {path, os.path.dirname(path)}
            inputs.forget(path)
            inputs.volatile("Ruby code that writes a file")
        elif path in self._written:
            return None
        elif in_code or use == "load" or inputs.is_sharing:
            self._record(use, path)
            pinned = inputs.generation.real(path)
            return None if pinned == real_path else pinned
        elif _can_be_read_again(path):
            self._record(use, path)
        else:
            inputs.volatile(f"Ruby code that reads {path}")
        return None

    def _record(self, use: str, path: str) -> None:
        inputs = self._codebase.inputs
        if use == "list":
            inputs.names(path)
        elif use == "test" or not os.path.isfile(inputs.generation.real(path) or path):
            inputs.kind(path)
        else:
            inputs.read(path)
            if use == "load":
                _pinned(path, self._codebase)
                self.libraries.setdefault(os.path.basename(path).removesuffix(".rb"), []).append(path)
