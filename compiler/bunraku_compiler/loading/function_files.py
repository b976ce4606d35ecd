"""Finds the files that define a function, in the order of Puppet's loaders."""

import json
from typing import NamedTuple

from bunraku_catalog.values import Value
from bunraku_compiler.layout import QUALIFIED_NAME
from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.syntax.definitions import FunctionDefinition

MODERN = "lib/puppet/functions"
LEGACY = "lib/puppet/parser/functions"
# Within one module or environment, the first of these wins.
_PLACES: tuple[tuple[str, str], ...] = ((MODERN, ".rb"), ("functions", ".pp"), (LEGACY, ".rb"))
_RUBY_PLACES = ((MODERN, ".rb"), (LEGACY, ".rb"))


class FunctionFile(NamedTuple):
    """A file that defines a function."""

    root: str  # the folder of a module or of the environment
    relative: str

    @property
    def path(self) -> str:
        return f"{self.root}/{self.relative}"

    @property
    def legacy(self) -> bool:
        return self.relative.startswith(LEGACY)


class FunctionFiles:
    """The files in Ruby or Puppet's language that an environment and its modules have for functions."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._inputs = codebase.inputs

    def find(self, name: str) -> list[FunctionFile]:
        """The file that the environment has for a name, and then that of each module that has one."""
        if "::" not in name:
            return self._inputs.memo("function files", self._list_unqualified).get(name, [])
        if not QUALIFIED_NAME.fullmatch(name):
            return []
        layout = self._codebase.layout
        module = name.partition("::")[0]
        # An environment's folders hold only `environment::` names. An agent's folder of plugins holds any.
        others = {layout.root if module != "environment" else None, *layout.modules.values(), *layout.left_out_folders}
        roots = [
            root for root in self._codebase.plugins.roots() if root not in others or root == layout.modules.get(module)
        ]
        return list(filter(None, (self._qualified_in(root, name) for root in roots)))

    def _list_unqualified(self) -> dict[str, list[FunctionFile]]:
        files: dict[str, list[FunctionFile]] = {}
        layout = self._codebase.layout
        places = {layout.root: _PLACES} | dict.fromkeys(layout.left_out_folders, ((LEGACY, ".rb"),))
        for root in self._codebase.plugins.roots():
            own: dict[str, FunctionFile] = {}
            for folder, suffix in places.get(root, _RUBY_PLACES):
                for file in self._inputs.names(f"{root}/{folder}"):
                    if file.endswith(suffix):
                        own.setdefault(file.removesuffix(suffix), FunctionFile(root, f"{folder}/{file}"))
            for name, found in own.items():
                files.setdefault(name, []).append(found)
        return files

    def _qualified_in(self, root: str, name: str) -> FunctionFile | None:
        stem = name.replace("::", "/")
        for folder, suffix in _PLACES:
            # A module's functions/ folder does not repeat the module's name.
            path = stem.partition("/")[2] if suffix == ".pp" and root != self._codebase.layout.root else stem
            file = FunctionFile(root, f"{folder}/{path}{suffix}")
            if self._inputs.kind(file.path):
                return file
        return None

    def definition(self, name: str, file: FunctionFile) -> FunctionDefinition | None:
        return self._codebase.sole_definition(name, [file.path], FunctionDefinition)

    def nearest(self, files: list[FunctionFile], caller: str) -> FunctionFile:
        """Of several modules' files, a caller gets its own module's, then a dependency's, then the first."""
        home = next((root for root in self._codebase.layout.modules.values() if caller.startswith(f"{root}/")), None)
        if home is None:
            return files[0]
        listed = self._metadata(home).get("dependencies")
        wanted = [_forge_name(each) for each in listed] if type(listed) is list else []
        own = [file for file in files if file.root == home]
        named = {_forge_name(self._metadata(file.root)): file for file in files}
        depended = [named[name] for name in wanted if name and name in named]
        return [*own, *depended, *files][0]

    def _metadata(self, root: str) -> dict[str, Value]:
        try:
            metadata = json.loads(self._inputs.read(f"{root}/metadata.json") or b"{}")
        except ValueError:
            return {}  # Puppet takes it that the module has none.
        return metadata if type(metadata) is dict else {}


def _forge_name(entry: object) -> str:
    name = entry.get("name") if type(entry) is dict else None
    return name.replace("-", "/") if type(name) is str else ""
