"""Finds the function that a name stands for, in the order of Puppet's loaders.

The main manifest comes first, then Puppet's own functions, the environment's folders, and the modules. A module's Ruby
gives way to a native version only if its files are, by digest, those that the native version was tested equal to.
"""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.errors import BadArgument, CompileError, Position, did_you_mean, locate
from bunraku_compiler.evaluator.closures import UserFunction
from bunraku_compiler.functions.registry import Call, Function, core_function, extension_function, native_names
from bunraku_compiler.functions.stdlib.deprecations import is_silenced
from bunraku_compiler.functions.stdlib.native import Original, StdlibFunction, has_native
from bunraku_compiler.functions.stdlib.releases import Definition, file_digest, name_for, tested_definitions, variant_of
from bunraku_compiler.layout import QUALIFIED_NAME
from bunraku_compiler.syntax.definitions import FunctionDefinition

if TYPE_CHECKING:
    from bunraku_compiler.evaluator.state import Scope
    from bunraku_compiler.loading.loader import Loader

MODERN = "lib/puppet/functions"
LEGACY = "lib/puppet/parser/functions"
# Within one module or environment, the first of these wins.
_PLACES: tuple[tuple[str, str], ...] = ((MODERN, ".rb"), ("functions", ".pp"), (LEGACY, ".rb"))
_RUBY_PLACES = ((MODERN, ".rb"), (LEGACY, ".rb"))


class FunctionFile(NamedTuple):
    root: str  # the folder of a module or of the environment
    relative: str

    @property
    def path(self) -> str:
        return f"{self.root}/{self.relative}"

    @property
    def legacy(self) -> bool:
        return self.relative.startswith(LEGACY)


class Choice(NamedTuple):
    function: Function | None
    reason: str | None = None  # what runs and why, for a function that has Ruby or a native version of stdlib's


class Functions:
    """The functions of one compile."""

    def __init__(self, loader: "Loader") -> None:
        self._loader = loader
        self._inputs = loader.inputs
        # Native functions that left a call to the module's Ruby, each with the first such call.
        self.handed_over: dict[str, Position | None] = {}
        # For each name that several modules define, the files that have run.
        self._settled: dict[str, list[FunctionFile]] = {}

    def choice(self, name: str) -> Choice:
        return self._inputs.memo(("function", name), self._choose, name.removeprefix("::"))

    def find(self, name: str) -> Function | None:
        if observer := self._loader.observer:
            observer.function_named(name.removeprefix("::"))
        return self.choice(name).function or self._loader.beside.function(name.removeprefix("::"), self._inputs)

    def required(self, name: str) -> Function:
        if found := self.find(name):
            return found
        loader = self._loader
        known = [
            *native_names(),
            *loader.site.functions,
            *loader.plugins.ruby_files(MODERN),
            *loader.plugins.ruby_files(LEGACY),
        ]
        hint = did_you_mean(name, set(known) - {name})
        if has_native(name):
            hint = f" The stdlib in {loader.layout.modules['stdlib']} does not have it."
        if left_out := loader.layout.left_out.get(name.partition("::")[0]):
            hint = f" {left_out.message}."
        raise BadArgument(f"Unknown function '{name}'.{hint}")

    def explanation(self, name: str) -> str | None:
        """What ran for a name in this compile, and why."""
        choices = [self._of_file(name, file) for file in self._settled.get(name, ())] or [self.choice(name)]
        reasons = [choice.reason for choice in choices if choice.reason]
        if name in self.handed_over:
            position = self.handed_over[name]
            place = f", first at {locate(position)}" if position else ""
            reasons.append(f"that file ran in Ruby for arguments that the native version does not take{place}")
        return "; ".join(reasons) or None

    def _choose(self, name: str) -> Choice:
        loader = self._loader
        definition = loader.site.functions.get(name)
        if definition is None and (core := core_function(name)):
            return Choice(core)
        if path := loader.plugins.python_file("functions", name):
            return Choice(self._in_python(name, path))
        if definition:
            return Choice(UserFunction(definition))
        files = self.files(name)
        if len(files) > 1 and files[0].root in loader.layout.modules.values():
            return Choice(_Contested(name, files))
        if files:
            return self._of_file(name, files[0])
        if "stdlib" not in loader.layout.modules and has_native(name):
            return Choice(StdlibFunction(name), "native, as the module path has no stdlib")
        return Choice(extension_function(name))

    def _in_python(self, name: str, path: str) -> Function:
        from bunraku_compiler.python.functions import PythonFunction

        rivals = (self._definition(name, file) for file in self.files(name) if file.relative.endswith(".pp"))
        if rival := self._loader.site.functions.get(name) or next(rivals, None):
            raise CompileError(f"'{name}' is also defined in {path}", rival.position)
        return PythonFunction(name, self._loader.python_file(path))

    def files(self, name: str) -> list[FunctionFile]:
        """The file that the environment has for a name, and then that of each module that has one."""
        if "::" not in name:
            return self._inputs.memo("function files", self._list_unqualified).get(name, [])
        if not QUALIFIED_NAME.fullmatch(name):
            return []
        layout = self._loader.layout
        module = name.partition("::")[0]
        # An environment's folders hold only `environment::` names. An agent's folder of plugins holds any.
        others = {layout.root if module != "environment" else None, *layout.modules.values(), *layout.left_out_folders}
        roots = [
            root for root in self._loader.plugins.roots() if root not in others or root == layout.modules.get(module)
        ]
        return list(filter(None, (self._qualified_in(root, name) for root in roots)))

    def _list_unqualified(self) -> dict[str, list[FunctionFile]]:
        files: dict[str, list[FunctionFile]] = {}
        layout = self._loader.layout
        places = {layout.root: _PLACES} | dict.fromkeys(layout.left_out_folders, ((LEGACY, ".rb"),))
        for root in self._loader.plugins.roots():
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
            path = stem.partition("/")[2] if suffix == ".pp" and root != self._loader.layout.root else stem
            file = FunctionFile(root, f"{folder}/{path}{suffix}")
            if self._inputs.kind(file.path):
                return file
        return None

    def _definition(self, name: str, file: FunctionFile) -> FunctionDefinition | None:
        return self._loader.sole_definition(name, [file.path], FunctionDefinition)

    def _of_file(self, name: str, file: FunctionFile) -> Choice:
        return self._inputs.memo(("function", name, file), self._load, name, file)

    def _load(self, name: str, file: FunctionFile) -> Choice:
        if file.relative.endswith(".pp"):
            definition = self._definition(name, file)
            return Choice(UserFunction(definition) if definition else None)
        why = "it has no native version"
        if tested := tested_definitions().get(file.relative):
            why = "it is not the file of a release that the native version was tested against"
            digest = file_digest(self._inputs.read(file.path) or b"")
            for each in (each for each in tested if each["digest"] == digest):
                if (difference := self._difference(file.root, each)) is None:
                    native = StdlibFunction(name, Original(file.path, file.legacy, variant_of(each)))
                    return Choice(native, f"native, as {file.path} is that of stdlib {_span(each['releases'])}")
                why = difference
        from bunraku_compiler.ruby.functions import RubyFunction

        return Choice(RubyFunction(name, file.path, file.legacy), f"{file.path} in Ruby, as {why}")

    def _difference(self, root: str, definition: Definition) -> str | None:
        """How what a function requires or calls differs from the release's."""
        for relative, digest in definition["uses"].items():
            used = FunctionFile(root, relative)
            if file_digest(self._inputs.read(used.path) or b"") != digest:
                return f"it uses {used.path}, which is not the release's"
            if other := next(self._replacements(used), None):
                return f"it uses {used.path}, and {other} takes that file's place"
        return None

    def _replacements(self, used: FunctionFile) -> Iterator[str]:
        """A module's code finds the module's own functions and types, unless these hide them."""
        loader = self._loader
        name = name_for(used.relative)
        if name is None or (name == "deprecation" and is_silenced(loader)):
            return
        if name in (loader.site.aliases if used.relative.startswith("types/") else loader.site.functions):
            yield "the main manifest"
        if not used.relative.startswith("types/"):
            yield from (file.path for file in self.files(name) if file.root == loader.layout.root != used.root)
        # `function_NAME` searches every module in order.
        if used.legacy and (first := loader.plugins.ruby_files(LEGACY).get(name, used.path)) != used.path:
            yield first

    def settle(self, name: str, files: list[FunctionFile], position: Position | None) -> Function:
        """Of several modules' functions, a module gets its own, then a dependency's, then the first."""
        caller = position[0].path if position else ""
        file = self._inputs.memo(("function for", name, caller), self._nearest, files, caller)
        settled = self._settled.setdefault(name, [])
        if file.legacy:
            # The legacy API has one table for the environment, and the first to be loaded stays in it.
            file = next((each for each in settled if each.legacy), file)
        if file not in settled:
            settled.append(file)
        function = self._of_file(name, file).function
        assert function is not None
        return function

    def _nearest(self, files: list[FunctionFile], caller: str) -> FunctionFile:
        home = next((root for root in self._loader.layout.modules.values() if caller.startswith(f"{root}/")), None)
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


class _Contested:
    """A name that several modules define. Which one runs depends on who calls."""

    def __init__(self, name: str, files: list[FunctionFile]) -> None:
        self._name = name
        self._files = files

    def invoke(self, call: Call, arguments: list[Value]) -> Value:
        return call.compilation.loader.functions.settle(self._name, self._files, call.position).invoke(call, arguments)

    def return_type(self, scope: "Scope") -> DataType | None:
        return None


def _forge_name(entry: Value) -> str:
    name = entry.get("name") if type(entry) is dict else None
    return name.replace("-", "/") if type(name) is str else ""


def _span(releases: list[str]) -> str:
    return releases[0] if len(releases) == 1 else f"{releases[0]} to {releases[-1]}"
