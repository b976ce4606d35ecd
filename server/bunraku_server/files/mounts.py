"""Where the files behind puppet:/// URLs lie."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.served import MODULE_MOUNTS
from bunraku_compiler.layout import Layout, find_layout
from bunraku_compiler.module_metadata import metadata_fault
from bunraku_compiler.releases import Release, home_of, live_release, release_of_commit
from bunraku_compiler.settings import CompilerSettings
from bunraku_compiler.watch import WatchedDisk
from bunraku_server.errors import BadRequest, Forbidden, Gone, NotFound
from bunraku_server.settings import ServerSettings

# These show one folder of all modules as one tree.
_MERGED = {"plugins": "lib", "pluginfacts": "facts.d", "locales": "locales"}
_PLACEHOLDER = re.compile(r"%(.?)")


@dataclass(frozen=True)
class Fence:
    """The folders that a symlink may lead into, and those that nothing may. Each ends in a slash."""

    allowed: tuple[str, ...]
    barred: tuple[str, ...]

    def admits(self, path: str) -> bool:
        real = _folder(path)
        return real.startswith(self.allowed) and not real.startswith(self.barred)

    def check(self, path: str) -> None:
        if not self.admits(path):
            raise Forbidden(f"{path} leads outside the code and the mounts (see links_leave_mounts), or to a secret")


@dataclass(frozen=True)
class Found:
    """The places on disk that a URL leads to."""

    paths: list[str]  # Those that exist. In a merged mount, the first hides the others.
    fence: Fence
    disk: WatchedDisk
    # For a merged mount that no module fills: a folder to list as empty, as a 404 would end pluginsync.
    stand_in: str | None = None


class Mounts:
    """Finds the files behind a URL."""

    def __init__(self, settings: ServerSettings, compiler: CompilerSettings, data_dir: Path | None) -> None:
        self._compiler, self._own, self._unfenced = compiler, settings.mounts, settings.links_leave_mounts
        secrets = ("ca", "ssl/private_keys", "vardir", "server.json", "bunraku.db", "bunraku.db-wal", "bunraku.db-shm")
        self._barred = tuple(_folder(str(data_dir / name)) for name in secrets) if data_dir else ()
        for name, folder in self._own.items():
            if name in MODULE_MOUNTS or name in _MERGED or not re.fullmatch(r"[\w-]+", name):
                raise BunrakuError(f"mounts: '{name}' is reserved, or is not made of letters, digits, '_' and '-'")
            if not os.path.isabs(folder) or not set(_PLACEHOLDER.findall(folder)) <= set("Hhd%"):
                raise BunrakuError(f"mounts: '{name}' needs an absolute path, in which only %H, %h, %d and %% stand")
            if "%" not in folder and not os.path.isdir(folder):
                raise BunrakuError(f"mounts: '{name}' is {folder}, which is not a folder")

    def differs_by_node(self, path: str) -> bool:
        return "%" in self._own.get(_segments(path)[0], "")

    def release_for(self, environment: str, commit: str | None, path: str, disk: WatchedDisk) -> Release | None:
        """The one with that commit, or else the live one. A reply is read from one alone, even if a deploy lands."""
        disk.will_read(home_of(self._compiler, environment))
        if commit is None or _segments(path)[0] in self._own:
            return live_release(self._compiler, environment)
        if release := release_of_commit(self._compiler, environment, commit):
            return release
        raise Gone(f"this server does not have the commit {commit} of {environment}, which the catalog was made from")

    def in_module(self, environment: str, path: str, disk: WatchedDisk) -> str:
        """Takes a path in the environment, as a static catalog has it. Only modules' files are served."""
        layout = find_layout(self._compiler, environment, disk)
        wanted = "/".join([str(layout.root), *_segments(path)])
        for name, folder in layout.modules.items():
            if wanted.startswith(files := f"{folder}/files/"):
                return f"modules/{name}/{wanted.removeprefix(files)}"
        raise Forbidden(f"{path} is not among a module's files")

    def find(self, environment: str, certname: str, path: str, disk: WatchedDisk) -> Found:
        def is_used(module: str) -> bool:
            return metadata_fault(module, self._compiler, disk) is None

        layout = find_layout(self._compiler, environment, disk)
        mount, *below = _segments(path)
        if mount in MODULE_MOUNTS:
            if not below:
                raise BadRequest(f"the mount '{mount}' needs a module's name after it")
            module = layout.modules.get(below.pop(0))
            roots = [f"{module}/{MODULE_MOUNTS[mount]}"] if module and is_used(module) else []
        elif mount in _MERGED:
            roots = [f"{module}/{_MERGED[mount]}" for module in filter(is_used, layout.modules.values())]
        elif mount in self._own:
            roots = [_expanded(self._own[mount], certname)]
        else:
            raise NotFound(f"there is no mount {mount!r}; a module's files are at puppet:///modules/MODULE/")
        if mount not in self._own:
            roots = list(map(disk.place, roots))
        for root in roots:
            disk.will_read("/".join([root, *below]))
        roots = [root for root in roots if os.path.lexists("/".join([root, *below]))]
        trusted = (
            roots if mount in self._own else [*map(disk.place, _code_folders(layout)), *map(os.path.dirname, roots)]
        )
        fence = Fence(("/",) if self._unfenced else tuple(map(_folder, trusted)), self._barred)
        stand_in = layout.root if mount in _MERGED and not below else None
        return Found(["/".join([root, *below]) for root in roots], fence, disk, stand_in)


def _segments(path: str) -> list[str]:
    return [segment for segment in path.split("/") if segment] or [""]


def _code_folders(layout: Layout) -> list[str]:
    return [*filter(None, [layout.root]), *layout.modulepath]


def _folder(path: str) -> str:
    return os.path.join(os.path.realpath(path), "")


def _expanded(folder: str, certname: str) -> str:
    host, _, domain = certname.partition(".")
    parts = {"H": certname, "h": host, "d": domain or host, "%": "%"}
    if "%" in folder and any(part in ("", ".", "..") or "/" in part for part in parts.values()):
        raise Forbidden(f"the certname {certname!r} cannot stand in a mount's path")
    return _PLACEHOLDER.sub(lambda found: parts[found[1]], folder).rstrip("/")
