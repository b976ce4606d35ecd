"""Reads and parses the files of an environment. `Inputs.memo` shares the results between compiles."""

import os
from typing import TypeVar

from bunraku_compiler.errors import CompileError, Source, locate
from bunraku_compiler.inputs import Inputs
from bunraku_compiler.layout import Layout, find_layout, find_modules, layout_at
from bunraku_compiler.loading.plugins import Plugins
from bunraku_compiler.module_metadata import without_faulty_modules
from bunraku_compiler.request import Host, LogEntry, Standalone, VardirGuard
from bunraku_compiler.settings import CompilerSettings
from bunraku_compiler.syntax.cache import TreeCache
from bunraku_compiler.syntax.definitions import Definition, Program
from bunraku_compiler.values.basic import from_bytes
from bunraku_ruby.interpreter import Interpreter

_Kind = TypeVar("_Kind", bound=Definition)


class Codebase:
    """One compile's view of an environment's files."""

    def __init__(
        self,
        settings: CompilerSettings,
        inputs: Inputs,
        trees: TreeCache,
        ruby: Interpreter,
        environment: str,
        source: Standalone | None,
        versioned: bool,
        vardir_guard: VardirGuard | None,
    ) -> None:
        self.settings = settings
        self.inputs = inputs
        self.ruby = ruby
        self.vardir_guard = vardir_guard
        self.logs: list[LogEntry] = []
        self._trees = trees
        self._environment = environment
        self.standalone = source
        self._versioned = versioned
        self.plugins = Plugins(inputs, self._plugin_roots)

    @property
    def layout(self) -> Layout:
        return self.inputs.memo("layout", self._usable_layout)

    def _usable_layout(self) -> Layout:
        return without_faulty_modules(self._find_layout(), self.settings, self.inputs)

    def _find_layout(self) -> Layout:
        if self.standalone is None:
            layout = find_layout(self.settings, self._environment, self.inputs)
            return layout if self._versioned else layout._replace(config_version=None)
        modulepath = tuple(str(folder.absolute()) for folder in self.standalone.modulepath)
        manifest = str(self.standalone.manifest.absolute()) if self.standalone.manifest else None
        modules = find_modules(modulepath, self.inputs)
        if self.standalone.root:
            layout = layout_at(str(self.standalone.root), self._environment, self.settings, self.inputs)
            modules = layout.modules | {name: each for name, each in modules.items() if name not in layout.modules}
            return layout._replace(modulepath=layout.modulepath + modulepath, modules=modules, config_version=None)
        if self.standalone.module:
            name, folder = self.standalone.module
            self.inputs.resolve(str(folder))
            modules.pop(name, None)
            modules = {name: str(folder)} | modules
        return Layout(self._environment, None, manifest, modulepath, modules)

    def _plugin_roots(self) -> list[str]:
        layout = self.layout
        libdir = self.standalone and self.standalone.libdir
        roots = [layout.root, libdir and os.path.dirname(libdir.absolute()), *layout.modules.values()]
        # Puppet finds resource types and legacy functions by the module path alone.
        roots += layout.left_out_folders
        return [root for root in roots if root]

    @property
    def host(self) -> Host | None:
        return self.standalone.host if self.standalone else None

    def source(self, path: str) -> Source | None:
        data = self.inputs.read(path)
        return None if data is None else Source(path, from_bytes(data))

    def parse(self, source: Source, template: bool = False, keep: bool = True) -> Program:
        program = self._trees.parse(source, template, keep)
        for kind, message, position in program.findings:
            if self.settings.strict if kind == "duplicate_key" else not self.settings.allow_append:
                raise CompileError(message, position)
            if kind == "duplicate_key":
                self.logs.append(LogEntry("warning", message, locate(position)))
        return program

    def namespace_of(self, path: str) -> str | None:
        """What the path of a module's manifest stands for."""
        for module, folder in self.layout.modules.items():
            if path.startswith(prefix := f"{folder}/manifests/"):
                return f"{module}::{path[len(prefix) : -3].replace('/', '::')}".removesuffix("::init")
        return None

    def program(self, path: str) -> Program | None:
        source = self.source(path)
        return self.parse(source) if source else None

    def sole_definition(self, name: str, paths: list[str], kind: type[_Kind]) -> _Kind | None:
        """What the first of these files that exists defines."""
        for program in filter(None, map(self.program, paths)):
            only = program.body.statements[0] if len(program.body.statements) == 1 else None
            if not isinstance(only, kind) or only.name.lower() != name:
                raise CompileError(f"This file must define '{name}' and nothing else", (only or program.body).position)
            return only
        return None

    def module_file(self, name: str, subfolder: str) -> str | None:
        """The path for `module/file` in a module's files or templates, or an absolute path as it is."""
        if name.startswith("/"):
            return name
        module, _, rest = name.partition("/")
        folder = self.layout.modules.get(module)
        return f"{folder}/{subfolder}/{rest}" if folder and rest else None
