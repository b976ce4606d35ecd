"""Tries a Python file's imports, and those of the helpers that they lead to. Nothing else of any of them is run."""

import ast
import dis
import re
from functools import cached_property
from pathlib import Path
from types import CodeType, ModuleType

from bunraku_compiler.analysis.fleet.enclosing_environment import MARKS_OF_A_ROOT
from bunraku_compiler.layout import layout_at
from bunraku_compiler.python.files import HELPERS_FOLDER, PythonFile, explained
from bunraku_compiler.python.helpers import Helpers, is_helper_import
from bunraku_compiler.settings import CompilerSettings

# These may run on nodes alone, which have their own libraries.
_FOR_NODES = re.compile(r"/lib/bunraku/(?:types|facts|helpers)/")


class _OutOfSight(Exception):
    """A helper of another module, where no environment says which modules there are."""


class _Outlines(Helpers):
    """Helpers that have their imports, and a stand-in for each other name."""

    def __init__(self, path: str, settings: CompilerSettings) -> None:
        super().__init__(self._folders)
        self._path = path
        self._settings = settings
        self._tries_libraries = not _FOR_NODES.search(path)

    @cached_property
    def _modules_around(self) -> dict[str, str] | None:
        """Those of the environment that holds the file, which may not be deployed yet."""
        for folder in Path(self._path).parents:
            is_deployed = folder.parent in self._settings.environmentpath
            if is_deployed or any((folder / mark).exists() for mark in MARKS_OF_A_ROOT):
                return layout_at(str(folder), folder.name, self._settings).modules
        return None

    def _folders(self) -> list[str]:
        """Its own module and its environment lie above it."""
        roots = [*map(str, Path(self._path).parents), *(self._modules_around or {}).values()]
        return [f"{root}/lib/bunraku" for root in roots]

    def missing(self, names: tuple[str, ...]) -> Exception:
        return _OutOfSight() if len(names) == 1 and self._modules_around is None else super().missing(names)

    def run(self, file: PythonFile, module: ModuleType) -> None:
        imports = [
            compile(ast.Module([each], []), file.source.path, "exec", dont_inherit=True)
            for each in file.tree.body
            if isinstance(each, ast.Import | ast.ImportFrom) and (self._tries_libraries or is_helper_import(each))
        ]
        imported = {name for code in imports for name in _assigned(code)}
        vars(module).update(dict.fromkeys(_assigned(file.code) - imported, _stand_in))
        for code in imports:
            try:
                exec(code, vars(module))
            except _OutOfSight:
                vars(module).update(dict.fromkeys(_assigned(code), _stand_in))


def _stand_in(name: str) -> None:
    """It can be called, in case it stands for a module's `__getattr__`."""


def _assigned(code: CodeType) -> set[str]:
    names = {each.argval for each in dis.get_instructions(code) if each.opname in ("STORE_NAME", "STORE_GLOBAL")}
    return {name for name in names if name not in ("__all__", "__builtins__", "__file__", "__name__")}


def try_imports(file: PythonFile, settings: CompilerSettings) -> None:
    _, is_helper, inside = file.source.path.rpartition(HELPERS_FOLDER)
    outlines = _Outlines(file.source.path, settings)
    try:
        outlines.run(file, outlines.new_module(file, tuple(inside.split("/")[:-1]) if is_helper else None))
    except Exception as error:
        raise explained(error, outlines.sources) from None
