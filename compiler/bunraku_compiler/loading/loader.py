"""Finds the classes, types and functions that one compile names. What it loads is shared through `Inputs.memo`."""

import codecs
import os
import re
from typing import TYPE_CHECKING, TypeVar

from bunraku_catalog.known_types import CORE_TYPES, MODULE_TYPES
from bunraku_catalog.references import capitalized
from bunraku_catalog.schemas import PLUGIN_FOLDER, TypeSchema
from bunraku_compiler.datatypes.base import Alias, DataType
from bunraku_compiler.datatypes.builtin import BUILTIN
from bunraku_compiler.datatypes.references import ResourceType
from bunraku_compiler.errors import CompileError, Source, did_you_mean, locate
from bunraku_compiler.functions.registry import Function
from bunraku_compiler.inputs import Inputs
from bunraku_compiler.layout import QUALIFIED_NAME, Layout, find_layout, find_modules, glob
from bunraku_compiler.loading.aliases import resolve_alias
from bunraku_compiler.loading.beside import Beside
from bunraku_compiler.loading.functions import Functions
from bunraku_compiler.loading.site import Site, add_definition
from bunraku_compiler.module_metadata import without_faulty_modules
from bunraku_compiler.request import Host, LogEntry, Standalone
from bunraku_compiler.settings import CompilerSettings
from bunraku_compiler.syntax.cache import TreeCache
from bunraku_compiler.syntax.definitions import (
    AliasDefinition,
    ClassDefinition,
    ContainerDefinition,
    DefineDefinition,
    Definition,
    NodeDefinition,
    Program,
)
from bunraku_compiler.values.basic import from_bytes
from bunraku_ruby.interpreter import Interpreter

if TYPE_CHECKING:
    from bunraku_compiler.python.files import PythonFile
    from bunraku_compiler.python.session import Session

_Kind = TypeVar("_Kind", bound=Definition)

# Among manifests, a .py file without this import is somebody's script, and is left alone.
_IMPORTS_DSL = re.compile(
    r"(?:^|[\r\n\ufeff])[ \t]*"
    r"(?:(?:from|import)\b[^#\r\n]*\bbunraku\.dsl|from +bunraku +import(?: *\([^)]*|\b[^#\r\n]*)\bdsl)\b"
)


def is_python_manifest(data: bytes | None) -> bool:
    wide = data is not None and data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data is not None and bool(_IMPORTS_DSL.search(data.decode("utf-16" if wide else "utf-8", "replace")))


class Loader:
    def __init__(
        self,
        settings: CompilerSettings,
        inputs: Inputs,
        trees: TreeCache,
        ruby: Interpreter,
        environment: str,
        source: Standalone | None,
    ) -> None:
        self.settings = settings
        self.inputs = inputs
        self.ruby = ruby
        self.logs: list[LogEntry] = []
        self._trees = trees
        self._environment = environment
        self._source = source
        # As in Puppet, a file's other definitions are known once any name has led to it.
        self._containers: dict[str, ContainerDefinition] = {}
        self.beside = Beside()
        self.functions = Functions(self)
        self.python: Session | None = None  # made when Python code first runs

    @property
    def layout(self) -> Layout:
        return self.inputs.memo("layout", self._usable_layout)

    def _usable_layout(self) -> Layout:
        return without_faulty_modules(self._find_layout(), self.settings, self.inputs)

    def _find_layout(self) -> Layout:
        if self._source is None:
            return find_layout(self.settings, self._environment, self.inputs)
        modulepath = tuple(str(folder.absolute()) for folder in self._source.modulepath)
        manifest = str(self._source.manifest.absolute()) if self._source.manifest else None
        return Layout(self._environment, None, manifest, modulepath, find_modules(modulepath, self.inputs))

    @property
    def host(self) -> Host | None:
        return self._source.host if self._source else None

    @property
    def has_python(self) -> bool:
        """Whether this compile ran Python code, or could have named a Python plugin."""
        return bool(self.python or self._python_roots())

    def _python_roots(self) -> list[str]:
        return self.inputs.memo("python roots", self._find_python_roots)

    def _find_python_roots(self) -> list[str]:
        return list(filter(self.inputs.kind, (f"{root}/lib/{PLUGIN_FOLDER}" for root in self.plugin_roots())))

    def python_plugin(self, kind: str, name: str) -> str | None:
        """The file of a function, type or report processor that is written in Python. The first of a name wins."""
        paths = (f"{root}/{kind}/{name.replace('::', '/')}.py" for root in self._python_roots())
        return next(filter(self.inputs.kind, paths), None) if QUALIFIED_NAME.fullmatch(name) else None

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

    @property
    def site(self) -> Site:
        return self.inputs.memo("site", self._load_site)

    def _load_site(self) -> Site:
        if self._source and self._source.code is not None:
            return Site.of([self.parse(Source("(command line)", self._source.code), keep=False)], self.settings)
        programs = [self.manifest(path, None) for path in self.main_files()]
        if self._source and self._source.manifest and not self.inputs.kind(str(self.layout.manifest)):
            raise CompileError(f"There is no manifest {self._source.manifest}")
        return Site.of(filter(None, programs), self.settings)

    def main_files(self) -> list[str]:
        manifest = self.layout.manifest
        if manifest and self.inputs.kind(manifest) == "directory":
            return sorted(glob(re.sub(r"([*?\[])", r"[\1]", manifest) + "/**/*.p[py]", self.inputs))
        return [manifest] if manifest else []

    def manifest(self, path: str, namespace: str | None) -> Program | None:
        """A file in either language. `namespace` is what its path stands for, if it is a module's."""
        if not path.endswith(".py"):
            return self._program(path)
        data = self.inputs.read(path)
        if data is None or not (path == self.layout.manifest or is_python_manifest(data)):
            return None
        from bunraku_compiler.python.manifests import program_of

        return program_of(self.python_file(path), namespace)

    def namespace_of(self, path: str) -> str | None:
        """What the path of a module's manifest stands for."""
        for module, folder in self.layout.modules.items():
            if path.startswith(prefix := f"{folder}/manifests/"):
                return f"{module}::{path[len(prefix) : -3].replace('/', '::')}".removesuffix("::init")
        return None

    def python_file(self, path: str) -> "PythonFile":
        from bunraku_compiler.python.files import PythonFile

        return self.inputs.memo(("python", path), lambda: PythonFile.of(path, self.inputs.read(path) or b""))

    def definition(self, name: str) -> ContainerDefinition | None:
        """A class or defined type, by its name in lower case."""
        found = self._containers.get(name)
        if found is None:
            found, neighbours = self.inputs.memo(("definition", name), self._find_definition, name)
            for each in neighbours:
                add_definition(self._containers, each)
                if each.beside:
                    self.beside.add(each.beside)
        return found

    def _find_definition(self, name: str) -> tuple[ContainerDefinition | None, list[ContainerDefinition]]:
        if found := self.site.containers.get(name):
            return found, [found]
        module, *parts = name.split("::")
        loaded: list[ContainerDefinition] = []
        if (folder := self.layout.modules.get(module)) and QUALIFIED_NAME.fullmatch(name):
            for count in reversed(range(len(parts) + 1)):
                path = f"{folder}/manifests/{'/'.join(parts[:count]) or 'init'}"
                namespace = "::".join([module, *parts[:count]])
                loaded += self.inputs.memo(("definitions", path), self._load_definitions, path, namespace)
                if found := next((each for each in loaded if each.name == name), None):
                    break
        return found, [each for each in loaded if isinstance(each, ContainerDefinition)]

    def _load_definitions(self, stem: str, namespace: str) -> list[ContainerDefinition]:
        program = self._program(f"{stem}.pp")
        for statement in program.body.statements if program else ():
            if not isinstance(statement, Definition) or isinstance(statement, NodeDefinition):
                raise CompileError("A module's manifest can hold only classes and defined types", statement.position)
        containers = [each for each in program.definitions if isinstance(each, ContainerDefinition)] if program else []
        if python := self.manifest(f"{stem}.py", namespace):
            containers += [each for each in python.definitions if isinstance(each, ContainerDefinition)]
            known: dict[str, ContainerDefinition] = {}
            for definition in containers:
                add_definition(known, definition)
        beside = (
            tuple(each for each in program.definitions if not isinstance(each, ContainerDefinition)) if program else ()
        )
        for each in (*containers, *beside):
            if not isinstance(each, AliasDefinition) and not each.name.startswith(namespace):
                raise CompileError(f"'{each.name}' does not belong in the file for '{namespace}'", each.position)
        for definition in containers:
            definition.module = namespace.partition("::")[0]
            definition.beside = beside
        return containers

    def _program(self, path: str) -> Program | None:
        source = self.source(path)
        return self.parse(source) if source else None

    def required_class(self, name: str) -> ClassDefinition:
        found = self.definition(name)
        if isinstance(found, ClassDefinition):
            return found
        hint = f" It is a defined type: declare it as {name} {{ 'title': }}." if found else self._hint(name)
        raise CompileError(f"Could not find class '{name}'.{hint}")

    def _hint(self, name: str, *others: str) -> str:
        module = name.partition("::")[0]
        if module in self.layout.left_out:
            return f" {self.layout.left_out[module].message}."
        known = [*others, *self.site.containers, *self.layout.modules]
        if folder := self.layout.modules.get(module):
            files = glob(f"{folder}/manifests/**/*.p[py]", self.inputs)
            known += [f"{module}::" + file[len(folder) + 11 : -3].replace("/", "::") for file in files]
        hint = did_you_mean(name, set(known) - {name})
        return hint or (f" No module '{module}' is on the module path." if not folder else "")

    def resource_type(self, name: str) -> TypeSchema | DefineDefinition | None:
        name = name.lower().removeprefix("::")
        if name in CORE_TYPES:
            return CORE_TYPES[name]
        found = self.inputs.memo(("resource type", name), self._find_resource_type, name)
        if found is None and isinstance(known := self._containers.get(name), DefineDefinition):
            self.inputs.keep_private()
            return known
        if type(found) is DefineDefinition and found.beside:
            self.beside.add(found.beside)
        return found

    def _find_resource_type(self, name: str) -> TypeSchema | DefineDefinition | None:
        if path := self.plugins("lib/puppet/type").get(name):
            from bunraku_compiler.ruby.resource_types import load_schema

            return load_schema(name, path, self)
        found, _ = self.inputs.memo(("definition", name), self._find_definition, name)
        if "::" not in name and (path := self.python_plugin("types", name)):
            from bunraku_compiler.python.resource_types import schema_of

            if isinstance(found, DefineDefinition):
                raise CompileError(f"'{name}' is also defined in {path}", found.position)
            return schema_of(name, self.python_file(path))
        return found if isinstance(found, DefineDefinition) else MODULE_TYPES.get(name)

    def provider_attributes(self, type_name: str) -> set[str]:
        """Those that providers' files add to a type. Few do, so ask only about an attribute that the type lacks."""
        from bunraku_compiler.ruby.resource_types import added_attributes

        paths = self.plugins(f"lib/puppet/provider/{type_name}").values()
        sources = filter(None, map(self.source, paths))
        return {name for source in sources for name in added_attributes(source.text)}

    def required_resource_type(self, name: str) -> TypeSchema | DefineDefinition:
        if found := self.resource_type(name):
            return found
        lowered = name.lower()
        hint = self._hint(lowered, *CORE_TYPES, *MODULE_TYPES, *self.plugins("lib/puppet/type"))
        hint = " It is a class: use include." if self.definition(lowered) else hint
        raise CompileError(f"Unknown resource type '{name}'.{hint}")

    def data_type(self, name: str) -> DataType | None:
        lowered = name.lower().removeprefix("::")
        if lowered in BUILTIN:
            return BUILTIN[lowered]
        if lowered in self.beside.aliases:
            return self.beside.alias(lowered, self)
        key = ("alias", lowered)
        if alias := self.inputs.in_progress(key) or self.inputs.memo(key, self._load_alias, lowered):
            return alias
        known = (
            self.resource_type(lowered)
            or lowered == "node"
            or self.inputs.memo(("definition", lowered), self._find_definition, lowered)[0]
        )
        return ResourceType(capitalized(lowered)) if known else None

    def _load_alias(self, name: str) -> Alias | None:
        paths = self._paths(name, "types", ".pp", keep_module=False)
        definition = self.site.aliases.get(name) or self.sole_definition(name, paths, AliasDefinition)
        if definition:
            return resolve_alias(definition, self)
        if path := next(
            filter(self.inputs.kind, self._paths(name, "lib/puppet/datatypes", ".rb", keep_module=True)), None
        ):
            from bunraku_compiler.ruby.data_types import load_data_type

            return load_data_type(path, self)
        return None

    def required_type(self, name: str) -> DataType:
        if found := self.data_type(name):
            return found
        known = [*(kind.name for kind in BUILTIN.values()), *(each.name for each in self.site.aliases.values())]
        hint = did_you_mean(name, [*known, *map(capitalized, CORE_TYPES)]) or self._hint(name.lower())
        raise CompileError(f"Resource type not found: {name}. It is not a data type either.{hint}")

    def _paths(self, name: str, subfolder: str, suffix: str, keep_module: bool) -> list[str]:
        """Where the environment, and then the module, would keep a file for a name."""
        module, *parts = name.split("::")
        paths = [f"{self.layout.root}/{subfolder}/{'/'.join([module, *parts])}{suffix}"] if self.layout.root else []
        if parts and (folder := self.layout.modules.get(module)):
            paths.append(f"{folder}/{subfolder}/{'/'.join([module] * keep_module + parts)}{suffix}")
        return paths if QUALIFIED_NAME.fullmatch(name) else []

    def sole_definition(self, name: str, paths: list[str], kind: type[_Kind]) -> _Kind | None:
        """What the first of these files that exists defines."""
        for program in filter(None, map(self._program, paths)):
            only = program.body.statements[0] if len(program.body.statements) == 1 else None
            if not isinstance(only, kind) or only.name.lower() != name:
                raise CompileError(f"This file must define '{name}' and nothing else", (only or program.body).position)
            return only
        return None

    def plugin_roots(self) -> list[str]:
        libdir = self._source and self._source.libdir
        roots = [self.layout.root, libdir and os.path.dirname(libdir.absolute()), *self.layout.modules.values()]
        # Puppet finds resource types and legacy functions by the module path alone.
        roots += self.layout.left_out_folders
        return [root for root in roots if root]

    def plugins(self, subfolder: str) -> dict[str, str]:
        """The Ruby files in one subfolder of every module, by name. The first of a name wins."""
        return self.inputs.memo(("plugins", subfolder), self._list_plugins, subfolder)

    def _list_plugins(self, subfolder: str) -> dict[str, str]:
        files: dict[str, str] = {}
        for root in self.plugin_roots():
            for name in self.inputs.names(f"{root}/{subfolder}"):
                if name.endswith(".rb"):
                    files.setdefault(name[:-3], f"{root}/{subfolder}/{name}")
        return files

    def function(self, name: str) -> Function | None:
        found = self.functions.choice(name).function
        return found or self.beside.function(name.removeprefix("::"), self.inputs)

    def required_function(self, name: str) -> Function:
        return self.functions.required(name)

    def module_file(self, name: str, subfolder: str) -> str | None:
        """The path for `module/file` in a module's files or templates, or an absolute path as it is."""
        if name.startswith("/"):
            return name
        module, _, rest = name.partition("/")
        folder = self.layout.modules.get(module)
        return f"{folder}/{subfolder}/{rest}" if folder and rest else None
