"""Modules' Python helpers: `bunraku.helpers.app.net` is the file `lib/bunraku/helpers/app/net.py`.

Python's own import system never sees them. It would share them between compiles and environments through sys.modules,
and write bytecode into the code. Each user's file has an `__import__` of its own instead.
"""

import ast
import builtins
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Self

from bunraku_compiler.errors import Source
from bunraku_compiler.layout import LIVE, Disk
from bunraku_compiler.python.files import PythonFile

_PACKAGE = ("bunraku", "helpers")
_PLUGINS = "/lib/bunraku/"


def is_helper_import(statement: ast.Import | ast.ImportFrom) -> bool:
    if isinstance(statement, ast.Import):
        names = [alias.name for alias in statement.names]
    elif statement.level:
        return True
    else:
        names = [f"{statement.module}.{alias.name}" for alias in statement.names]
    return all(tuple(name.split(".")[:2]) == _PACKAGE for name in names)


class Helpers:
    """The helpers that some files share. `roots` gives the `lib/bunraku` folders, and the first with a name wins."""

    def __init__(self, roots: Callable[[], Sequence[str]], disk: Disk = LIVE, printer: Callable[..., None] = print):
        self._roots = roots
        self._disk = disk
        self._printer = printer
        self._modules = {tuple[str, ...](): ModuleType(".".join(_PACKAGE))}
        # Of every file that has been given a module here, for errors.
        self.sources: dict[str, Source] = {}

    @classmethod
    def beside(cls, plugin: PythonFile, printer: Callable[..., None] = print) -> Self:
        """For a fact, a type or a report processor, each of which lies one folder below `lib/bunraku`."""
        return cls(lambda: [str(Path(plugin.source.path).parents[1])], printer=printer)

    def read(self, path: str) -> PythonFile:
        return PythonFile.of(path, self._disk.read(path) or b"")

    def run(self, file: PythonFile, module: ModuleType) -> None:
        exec(file.code, vars(module))

    def new_module(self, file: PythonFile, package: tuple[str, ...] | None = None) -> ModuleType:
        """Fresh globals for a file. A helper has a `package`, from which its relative imports start."""
        self.sources[file.source.path] = file.source
        module = file.new_module(self._printer)
        vars(module)["__builtins__"]["__import__"] = partial(self._import, package)
        return module

    def module(self, names: tuple[str, ...]) -> ModuleType:
        """A helper, or a folder of them. It is run at its first import."""
        if names in self._modules:
            return self._modules[names]
        parent = self.module(names[:-1])
        if names in self._modules:  # Its package has imported it.
            return self._modules[names]
        if (path := self._find(names)) is None:
            raise self.missing(names)
        file = self.read(path) if path.endswith(".py") else None
        package = names if path.endswith("/__init__.py") else names[:-1]
        module = self.new_module(file, package) if file else ModuleType(_dotted(names))
        # Known before it runs, so that helpers can import each other in a circle.
        self._modules[names] = vars(parent)[names[-1]] = module
        try:
            if file:
                self.run(file, module)
        except BaseException:
            del self._modules[names]
            vars(parent).pop(names[-1], None)
            raise
        return module

    def missing(self, names: tuple[str, ...]) -> Exception:
        where = f"{_PLUGINS[1:]}helpers/{'/'.join(names)}.py"
        return ModuleNotFoundError(f"There is no helper {_dotted(names)}: no module has {where}", name=_dotted(names))

    def _find(self, names: tuple[str, ...]) -> str | None:
        """Its file, or else its folder."""
        stems = [f"{root}/helpers/{'/'.join(names)}" for root in self._roots()]
        files = (file for stem in stems for file in (f"{stem}/__init__.py", f"{stem}.py"))
        found = next((file for file in files if self._disk.kind(file) == "file"), None)
        return found or next((stem for stem in stems if self._disk.kind(stem) == "directory"), None)

    def _import(
        self,
        package: tuple[str, ...] | None,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        parts = tuple(name.split(".")) if name else ()
        if level:
            if package is None or level > len(package) + 1:
                raise ImportError("Only helpers can import each other so. Write: from bunraku.helpers.MODULE import X")
            return self._with_members(package[: len(package) + 1 - level] + parts, fromlist or ())
        if parts[:2] == _PACKAGE:
            module = self._with_members(parts[2:], fromlist or ())
            return module if fromlist else self._bunraku()
        module = builtins.__import__(name, globals, locals, fromlist or ())
        return self._bunraku() if module.__name__ == "bunraku" else module

    def _with_members(self, names: tuple[str, ...], wanted: Sequence[str]) -> ModuleType:
        """What `from ... import` takes may be a helper in a folder."""
        module = self.module(names)
        for name in wanted:
            if name == "*" or hasattr(module, name):
                continue
            if "__file__" in vars(module) and self._find((*names, name)) is None:
                raise ImportError(f"The helper {_dotted(names)} has no '{name}'", name=_dotted(names))
            self.module((*names, name))
        return module

    def _bunraku(self) -> ModuleType:
        """The real package, with these helpers in it."""
        package = ModuleType("bunraku")
        vars(package).update(helpers=self._modules[()], __getattr__=partial(getattr, builtins.__import__("bunraku")))
        return package


def _dotted(names: Sequence[str]) -> str:
    return ".".join((*_PACKAGE, *names))
