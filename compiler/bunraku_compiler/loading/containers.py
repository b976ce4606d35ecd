"""Finds classes and defined types, in the main manifest and in modules."""

from bunraku_compiler.errors import CompileError, did_you_mean
from bunraku_compiler.layout import QUALIFIED_NAME, glob
from bunraku_compiler.loading.beside import Beside
from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.loading.manifests import Manifests
from bunraku_compiler.loading.site import add_definition
from bunraku_compiler.syntax.definitions import (
    AliasDefinition,
    ClassDefinition,
    ContainerDefinition,
    Definition,
    NodeDefinition,
)


class Containers:
    """The classes and defined types of one compile."""

    def __init__(self, codebase: Codebase, manifests: Manifests, beside: Beside) -> None:
        self._codebase = codebase
        self._inputs = codebase.inputs
        self._manifests = manifests
        self._beside = beside
        # As in Puppet, a file's other definitions are known once any name has led to it.
        self.loaded: dict[str, ContainerDefinition] = {}

    def find(self, name: str) -> ContainerDefinition | None:
        """A class or defined type, by its name in lower case."""
        found = self.loaded.get(name)
        if found is None:
            found, neighbours = self._search(name)
            for each in neighbours:
                add_definition(self.loaded, each)
                if each.beside:
                    self._beside.add(each.beside)
        return found

    def peek(self, name: str) -> ContainerDefinition | None:
        """Unlike `find`, it does not make the other definitions in the file known."""
        return self._search(name)[0]

    def _search(self, name: str) -> tuple[ContainerDefinition | None, list[ContainerDefinition]]:
        return self._inputs.memo(("definition", name), self._find_definition, name)

    def _find_definition(self, name: str) -> tuple[ContainerDefinition | None, list[ContainerDefinition]]:
        if found := self._manifests.site.containers.get(name):
            return found, [found]
        module, *parts = name.split("::")
        loaded: list[ContainerDefinition] = []
        if (folder := self._codebase.layout.modules.get(module)) and QUALIFIED_NAME.fullmatch(name):
            for count in reversed(range(len(parts) + 1)):
                path = f"{folder}/manifests/{'/'.join(parts[:count]) or 'init'}"
                namespace = "::".join([module, *parts[:count]])
                loaded += self._inputs.memo(("definitions", path), self._load_definitions, path, namespace)
                if found := next((each for each in loaded if each.name == name), None):
                    break
        return found, [each for each in loaded if isinstance(each, ContainerDefinition)]

    def _load_definitions(self, stem: str, namespace: str) -> list[ContainerDefinition]:
        program = self._codebase.program(f"{stem}.pp")
        for statement in program.body.statements if program else ():
            if not isinstance(statement, Definition) or isinstance(statement, NodeDefinition):
                raise CompileError("A module's manifest can hold only classes and defined types", statement.position)
        containers = [each for each in program.definitions if isinstance(each, ContainerDefinition)] if program else []
        if python := self._manifests.read(f"{stem}.py", namespace):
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

    def required_class(self, name: str) -> ClassDefinition:
        found = self.find(name)
        if isinstance(found, ClassDefinition):
            return found
        hint = f" It is a defined type: declare it as {name} {{ 'title': }}." if found else self.hint(name)
        raise CompileError(f"Could not find class '{name}'.{hint}", code="unknown_class")

    def hint(self, name: str, *others: str) -> str:
        module = name.partition("::")[0]
        if module in self._codebase.layout.left_out:
            return f" {self._codebase.layout.left_out[module].message}."
        known = [*others, *self._manifests.site.containers, *self._codebase.layout.modules]
        if folder := self._codebase.layout.modules.get(module):
            files = glob(f"{folder}/manifests/**/*.p[py]", self._inputs)
            known += [f"{module}::" + file[len(folder) + 11 : -3].replace("/", "::") for file in files]
        hint = did_you_mean(name, set(known) - {name})
        return hint or (f" No module '{module}' is on the module path." if not folder else "")
