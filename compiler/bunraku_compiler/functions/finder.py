"""Finds the function that a name stands for, in the order of Puppet's loaders.

The main manifest comes first, then Puppet's own functions, the environment's folders, and the modules. A module's Ruby
gives way to a native version only if its files are, by digest, those that the native version was tested equal to.
"""

from collections.abc import Iterator
from typing import NamedTuple

from bunraku_catalog.values import Value
from bunraku_compiler.errors import BadArgument, CompileError, Position, did_you_mean, locate
from bunraku_compiler.evaluator.closures import UserFunction
from bunraku_compiler.evaluator.state import Call, Compilation, Function, per_compile
from bunraku_compiler.functions.core import core_function, core_names, extension_function
from bunraku_compiler.functions.stdlib.deprecations import is_silenced
from bunraku_compiler.functions.stdlib.native import Original, handed_over
from bunraku_compiler.functions.stdlib.releases import Definition, file_digest, name_for, tested_definitions, variant_of
from bunraku_compiler.loading.function_files import LEGACY, MODERN, FunctionFile


class Choice(NamedTuple):
    """The function that a name stands for, and why."""

    function: Function | None
    reason: str | None = None  # what runs and why, for a function that has Ruby or a native version of stdlib's


class Functions:
    """The functions of one compile."""

    def __init__(self, compilation: Compilation) -> None:
        self._compilation = compilation
        self._inputs = compilation.inputs
        self._codebase = compilation.codebase
        self._manifests = compilation.loader.manifests
        self._beside = compilation.loader.beside
        self._files = compilation.loader.function_files
        self.defined_by_ruby: set[str] = set()
        # For each name that several modules define, the files that have run.
        self._settled: dict[str, list[FunctionFile]] = {}

    def core(self, name: str) -> Function | None:
        return core_function(name)

    def is_built_in(self, name: str) -> bool:
        return core_function(name) is not None or self._stands_in_for_stdlib(name)

    def _stands_in_for_stdlib(self, name: str) -> bool:
        return "stdlib" not in self._codebase.layout.modules and _has_native(name)

    def choice(self, name: str) -> Choice:
        return self._inputs.memo(("function", name), self._choose, name.removeprefix("::"))

    def find(self, name: str) -> Function | None:
        if observer := self._compilation.observer:
            observer.function_named(name.removeprefix("::"))
        return self.choice(name).function or self._function_beside(name.removeprefix("::"))

    def _function_beside(self, name: str) -> Function | None:
        if name not in self._beside.functions:
            return None
        self._inputs.keep_private()
        return UserFunction(self._beside.functions[name])

    def required(self, name: str) -> Function:
        if found := self.find(name):
            return found
        if name in self.defined_by_ruby:
            # A legacy file that this compile has run defined it beside its own.
            return _in_ruby(name, name, legacy=True)
        known = [
            *native_names(),
            *self._manifests.site.functions,
            *self._codebase.plugins.ruby_files(MODERN),
            *self._codebase.plugins.ruby_files(LEGACY),
        ]
        hint = did_you_mean(name, set(known) - {name})
        if _has_native(name):
            hint = f" The stdlib in {self._codebase.layout.modules['stdlib']} does not have it."
        if left_out := self._codebase.layout.left_out.get(name.partition("::")[0]):
            hint = f" {left_out.message}."
        raise BadArgument(f"Unknown function '{name}'.{hint}", code="unknown_function")

    def explanation(self, name: str) -> str | None:
        """What ran for a name in this compile, and why."""
        choices = [self._of_file(name, file) for file in self._settled.get(name, ())] or [self.choice(name)]
        reasons = [choice.reason for choice in choices if choice.reason]
        if name in (calls := handed_over(self._compilation)):
            position = calls[name]
            place = f", first at {locate(position)}" if position else ""
            reasons.append(f"that file ran in Ruby for arguments that the native version does not take{place}")
        return "; ".join(reasons) or None

    def _choose(self, name: str) -> Choice:
        definition = self._manifests.site.functions.get(name)
        if definition is None and (core := core_function(name)):
            return Choice(core)
        if path := self._codebase.plugins.python_file("functions", name):
            return Choice(self._in_python(name, path))
        if definition:
            return Choice(UserFunction(definition))
        files = self._files.find(name)
        if len(files) > 1 and files[0].root in self._codebase.layout.modules.values():
            return Choice(_Contested(name, files))
        if files:
            return self._of_file(name, files[0])
        if self._stands_in_for_stdlib(name):
            return Choice(_native(name), "native, as the module path has no stdlib")
        return Choice(extension_function(name))

    def _in_python(self, name: str, path: str) -> Function:
        from bunraku_compiler.python.files import load_file
        from bunraku_compiler.python.functions import PythonFunction

        rivals = (
            self._files.definition(name, file) for file in self._files.find(name) if file.relative.endswith(".pp")
        )
        if rival := self._manifests.site.functions.get(name) or next(rivals, None):
            raise CompileError(f"'{name}' is also defined in {path}", rival.position)
        return PythonFunction(name, load_file(path, self._inputs))

    def _of_file(self, name: str, file: FunctionFile) -> Choice:
        return self._inputs.memo(("function", name, file), self._load, name, file)

    def _load(self, name: str, file: FunctionFile) -> Choice:
        if file.relative.endswith(".pp"):
            definition = self._files.definition(name, file)
            return Choice(UserFunction(definition) if definition else None)
        why = "it has no native version"
        if tested := tested_definitions().get(file.relative):
            why = "it is not the file of a release that the native version was tested against"
            digest = file_digest(self._inputs.read(file.path) or b"")
            for each in (each for each in tested if each["digest"] == digest):
                if (difference := self._difference(file.root, each)) is None:
                    native = _native(name, Original(file.path, file.legacy, variant_of(each)))
                    return Choice(native, f"native, as {file.path} is that of stdlib {_span(each['releases'])}")
                why = difference
        return Choice(_in_ruby(name, file.path, file.legacy), f"{file.path} in Ruby, as {why}")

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
        name = name_for(used.relative)
        if name is None or (name == "deprecation" and is_silenced(self._manifests.site)):
            return
        if name in (
            self._manifests.site.aliases if used.relative.startswith("types/") else self._manifests.site.functions
        ):
            yield "the main manifest"
        if not used.relative.startswith("types/"):
            yield from (
                file.path for file in self._files.find(name) if file.root == self._codebase.layout.root != used.root
            )
        # `function_NAME` searches every module in order.
        if used.legacy and (first := self._codebase.plugins.ruby_files(LEGACY).get(name, used.path)) != used.path:
            yield first

    def settle(self, name: str, files: list[FunctionFile], position: Position | None) -> Function:
        """Which of several modules' functions runs for a call at this position."""
        caller = position[0].path if position else ""
        file = self._inputs.memo(("function for", name, caller), self._files.nearest, files, caller)
        settled = self._settled.setdefault(name, [])
        if file.legacy:
            # The legacy API has one table for the environment, and the first to be loaded stays in it.
            file = next((each for each in settled if each.legacy), file)
        if file not in settled:
            settled.append(file)
        function = self._of_file(name, file).function
        assert function is not None
        return function


functions_of = per_compile(Functions)


class _Contested(Function):
    """A name that several modules define. Which one runs depends on who calls."""

    def __init__(self, name: str, files: list[FunctionFile]) -> None:
        self._name = name
        self._files = files

    def invoke(self, call: Call, arguments: list[Value]) -> Value:
        return functions_of(call.compilation).settle(self._name, self._files, call.position).invoke(call, arguments)


def native_names() -> list[str]:
    """It imports every native function, to learn them."""
    from bunraku_compiler.functions.stdlib.table import stdlib_names

    return [*core_names(), *stdlib_names()]


# The three below import what they need when it is first needed, since a small manifest needs none of it.
def _has_native(name: str) -> bool:
    from bunraku_compiler.functions.stdlib.table import has_native

    return has_native(name)


def _native(name: str, original: Original | None = None) -> Function:
    from bunraku_compiler.functions.stdlib.table import native_function

    return native_function(name, original)


def _in_ruby(name: str, path: str, legacy: bool) -> Function:
    from bunraku_compiler.ruby.functions import RubyFunction

    return RubyFunction(name, path, legacy)


def _span(releases: list[str]) -> str:
    return releases[0] if len(releases) == 1 else f"{releases[0]} to {releases[-1]}"
