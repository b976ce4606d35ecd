"""Where an environment's manifests and modules lie."""

import os
import re
import stat
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple, Protocol

from bunraku_catalog.values import Value
from bunraku_compiler.environment_conf import EnvironmentConf
from bunraku_compiler.errors import CompileError
from bunraku_compiler.settings import CompilerSettings

ENVIRONMENT_NAME = re.compile(r"\w+", re.ASCII)
QUALIFIED_NAME = re.compile(r"[a-z]\w*(?:::[a-z_]\w*)*", re.ASCII)
_MODULE_NAME = re.compile(r"[a-z][a-z0-9_]*")

Kind = Literal["file", "directory"]


class UnknownEnvironment(CompileError):
    pass


class Disk(Protocol):
    """The questions that finding an environment asks of the disk."""

    def kind(self, path: str) -> Kind | None: ...
    def names(self, folder: str) -> tuple[str, ...]: ...
    def read(self, path: str) -> bytes | None: ...
    def resolve(self, path: str) -> str:
        """Where a folder of code really is. A compile keeps to that place, even if a symlink is swapped under it."""


class LiveDisk:
    """The disk as it is now, with nothing recorded."""

    def kind(self, path: str) -> Kind | None:
        try:
            return "directory" if stat.S_ISDIR(os.stat(path).st_mode) else "file"
        except (OSError, ValueError):
            return None

    def names(self, folder: str) -> tuple[str, ...]:
        try:
            return tuple(sorted(os.listdir(folder)))
        except (FileNotFoundError, NotADirectoryError):
            return ()
        except OSError as error:
            raise CompileError(f"cannot list {folder}: {error.strerror}") from None

    def read(self, path: str) -> bytes | None:
        try:
            with open(path, "rb", buffering=0) as file:
                return file.readall()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
            return None
        except OSError as error:
            raise CompileError(f"cannot read {path}: {error.strerror}") from None

    def resolve(self, path: str) -> str:
        return os.path.realpath(path)


LIVE = LiveDisk()


class LeftOut(NamedTuple):
    """A module that is not used, because of its metadata.json."""

    folder: str
    message: str


class Layout(NamedTuple):
    """The folders of an environment and its modules, and what its environment.conf says."""

    name: str
    root: str | None  # None for standalone code
    manifest: str | None
    modulepath: tuple[str, ...]
    # Each module's folder, in the order of the module path. The first of a name hides the others.
    modules: dict[str, str]
    config_version: str | None = None
    warnings: tuple[str, ...] = ()
    # What environment.conf says of Puppet's other settings.
    own_settings: tuple[tuple[str, Value], ...] = ()
    # Filled by `without_faulty_modules`, which takes them out of `modules`.
    left_out: Mapping[str, LeftOut] = {}

    @property
    def left_out_folders(self) -> list[str]:
        return [each.folder for each in self.left_out.values()]


def environment_names(settings: CompilerSettings, disk: Disk = LIVE) -> list[str]:
    return sorted(
        {
            name
            for folder in settings.environmentpath
            for name in disk.names(str(folder))
            if ENVIRONMENT_NAME.fullmatch(name) and disk.kind(f"{folder}/{name}") == "directory"
        }
    )


def find_layout(settings: CompilerSettings, name: str, disk: Disk = LIVE) -> Layout:
    if not ENVIRONMENT_NAME.fullmatch(name):
        raise UnknownEnvironment(f"'{name}' cannot name an environment: use letters, digits and underscores")
    candidates = (f"{folder.absolute()}/{name}" for folder in settings.environmentpath)
    root = next((path for path in candidates if disk.kind(path) == "directory"), None)
    if not settings.environmentpath:
        raise UnknownEnvironment(f"Could not find environment '{name}': give --environmentpath, the folder above it")
    if root is None:
        searched = os.pathsep.join(map(str, settings.environmentpath))
        raise UnknownEnvironment(f"Could not find environment '{name}' in {searched}")
    return layout_at(root, name, settings, disk)


def layout_at(root: str, name: str, settings: CompilerSettings, disk: Disk = LIVE) -> Layout:
    """The environment in a folder, whatever that is called."""
    disk.resolve(root)
    conf = EnvironmentConf(root, name, disk.read(f"{root}/environment.conf"), settings)
    modulepath = tuple(folder for pattern in conf.modulepath() for folder in glob(pattern, disk))
    return Layout(
        name=name,
        root=root,
        manifest=conf.manifest(),
        modulepath=modulepath,
        modules=find_modules(modulepath, disk),
        config_version=conf.config_version(),
        own_settings=tuple(conf.other_settings().items()),
        warnings=tuple(conf.warnings),
    )


def find_modules(modulepath: Iterable[str], disk: Disk = LIVE) -> dict[str, str]:
    modules: dict[str, str] = {}
    for folder in modulepath:
        disk.resolve(folder)
        for name in disk.names(folder):
            if name not in modules and _MODULE_NAME.fullmatch(name) and disk.kind(f"{folder}/{name}") == "directory":
                modules[name] = f"{folder}/{name}"
    return modules


def glob(pattern: str, disk: Disk) -> list[str]:
    """The sorted paths that an absolute pattern matches, by Ruby's rules. A plain path is returned unchecked."""
    if braces := re.search(r"\{([^{}]*)\}", pattern):
        options = (pattern[: braces.start()] + option + pattern[braces.end() :] for option in braces[1].split(","))
        return [path for option in options for path in glob(option, disk) if is_listed(path, disk)]
    if not re.search(r"[*?\[]", pattern):
        return [pattern]
    return sorted(_matches("", pattern.strip("/").split("/"), disk), key=lambda path: path.split("/"))


def is_listed(path: str, disk: Disk) -> bool:
    """Whether a glob finds a path. It also finds a link that leads nowhere."""
    folder, name = os.path.split(path)
    return disk.kind(path) is not None or name in disk.names(folder)


def _matches(folder: str, segments: list[str], disk: Disk) -> Iterable[str]:
    if not segments:
        return [folder] if is_listed(folder, disk) else []
    first, *rest = segments
    if not re.search(r"[*?\[]", first):
        return _matches(f"{folder}/{first}", rest, disk)
    names = [name for name in disk.names(folder or "/") if first.startswith(".") or not name.startswith(".")]
    if first == "**" and rest:
        inside = (f"{folder}/{name}" for name in names if not os.path.islink(f"{folder}/{name}"))
        deeper = [path for each in inside if disk.kind(each) == "directory" for path in _matches(each, segments, disk)]
        return [*_matches(folder, rest, disk), *deeper]
    wanted = first.replace("[^", "[!")
    return [path for name in names if fnmatchcase(name, wanted) for path in _matches(f"{folder}/{name}", rest, disk)]
