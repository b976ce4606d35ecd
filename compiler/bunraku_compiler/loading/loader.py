"""Reads and parses the code of one compile, and holds what finds things in it by name. `Inputs.memo` shares both."""

import codecs
import re
from typing import TYPE_CHECKING, TypeVar

from bunraku_compiler.errors import CompileError, Source, locate
from bunraku_compiler.functions.finder import Functions
from bunraku_compiler.inputs import Inputs
from bunraku_compiler.layout import Layout, find_layout, find_modules, glob
from bunraku_compiler.loading.beside import Beside
from bunraku_compiler.loading.containers import Containers
from bunraku_compiler.loading.data_types import DataTypes
from bunraku_compiler.loading.plugins import Plugins
from bunraku_compiler.loading.resource_types import ResourceTypes
from bunraku_compiler.loading.site import Site
from bunraku_compiler.module_metadata import without_faulty_modules
from bunraku_compiler.request import Host, LogEntry, Standalone
from bunraku_compiler.settings import CompilerSettings
from bunraku_compiler.syntax.cache import TreeCache
from bunraku_compiler.syntax.definitions import Definition, Program
from bunraku_compiler.values.basic import from_bytes
from bunraku_ruby.interpreter import Interpreter

if TYPE_CHECKING:
    from bunraku_compiler.evaluator.observer import Observer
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
    """One compile's view of an environment's code."""

    def __init__(
        self,
        settings: CompilerSettings,
        inputs: Inputs,
        trees: TreeCache,
        ruby: Interpreter,
        environment: str,
        source: Standalone | None,
        versioned: bool,
    ) -> None:
        self.settings = settings
        self.inputs = inputs
        self.ruby = ruby
        self.logs: list[LogEntry] = []
        self._trees = trees
        self._environment = environment
        self.standalone = source
        self._versioned = versioned
        self.containers = Containers(self)
        self.resource_types = ResourceTypes(self)
        self.data_types = DataTypes(self)
        self.plugins = Plugins(self)
        self.beside = Beside()
        self.functions = Functions(self)
        self.observer: Observer | None = None
        self.python: Session | None = None  # made when Python code first runs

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
        return Layout(self._environment, None, manifest, modulepath, find_modules(modulepath, self.inputs))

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

    @property
    def site(self) -> Site:
        return self.inputs.memo("site", self._load_site)

    def _load_site(self) -> Site:
        if self.standalone and self.standalone.code is not None:
            return Site.of([self.parse(Source("(command line)", self.standalone.code), keep=False)], self.settings)
        programs = [self.manifest(path, None) for path in self.main_files()]
        if self.standalone and self.standalone.manifest and not self.inputs.kind(str(self.layout.manifest)):
            raise CompileError(f"There is no manifest {self.standalone.manifest}")
        return Site.of(filter(None, programs), self.settings)

    def main_files(self) -> list[str]:
        manifest = self.layout.manifest
        if manifest and self.inputs.kind(manifest) == "directory":
            return sorted(glob(re.sub(r"([*?\[])", r"[\1]", manifest) + "/**/*.p[py]", self.inputs))
        return [manifest] if manifest else []

    def manifest(self, path: str, namespace: str | None) -> Program | None:
        """A file in either language. `namespace` is what its path stands for, if it is a module's."""
        if not path.endswith(".py"):
            return self.program(path)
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
