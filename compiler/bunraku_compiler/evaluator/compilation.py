"""One compile: its state, and the order in which things happen."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from bunraku_catalog.references import Reference, capitalized
from bunraku_catalog.types import CORE_TYPES
from bunraku_catalog.values import Value
from bunraku_catalog.wire import WireCatalog
from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.datatypes.references import ClassType, EntryType, ResourceType
from bunraku_compiler.errors import CompileError, Position, locate
from bunraku_compiler.evaluator import calls, declarations, expressions, statements  # noqa: F401 (they fill EVALUATORS)
from bunraku_compiler.evaluator.catalog import CatalogBuilder
from bunraku_compiler.evaluator.collectors import Collector, Realization
from bunraku_compiler.evaluator.containers import evaluate_container
from bunraku_compiler.evaluator.dispatch import evaluate
from bunraku_compiler.evaluator.finishing import finish
from bunraku_compiler.evaluator.jumps import Jump
from bunraku_compiler.evaluator.overrides import Overrides
from bunraku_compiler.evaluator.puppet_settings import CompileSettings
from bunraku_compiler.evaluator.relationships import Relationships
from bunraku_compiler.evaluator.resource import Attribute, Resource, tags_for
from bunraku_compiler.evaluator.state import Container, Scope
from bunraku_compiler.functions.registry import Function
from bunraku_compiler.loading.loader import Loader
from bunraku_compiler.request import LogEntry, Node
from bunraku_compiler.syntax.definitions import ClassDefinition, empty_definition
from bunraku_compiler.syntax.resources import Form
from bunraku_compiler.values.basic import Symbol
from bunraku_compiler.values.binary_strings import BinaryStrings
from bunraku_compiler.values.secrets import add_secrets
from bunraku_compiler.values.text import to_text

if TYPE_CHECKING:
    from bunraku_compiler.hiera.lookup import Hiera
    from bunraku_compiler.ruby.session import Session

_MAX_ROUNDS = 1000
_MAX_LOGS = 10_000


class Compilation:
    """The compile of one node's catalog."""

    def __init__(self, node: Node, loader: Loader) -> None:
        self.node = node
        self.loader = loader
        self.inputs = loader.inputs
        self.settings = loader.settings
        self.logs = loader.logs
        self.catalog = CatalogBuilder(self.settings.max_resources)
        self.classes: dict[str, Container] = {}
        self.collectors: list[Collector | Realization] = []
        self.overrides = Overrides(self)
        self.relationships = Relationships(self.catalog)
        self.renamed: list[Resource] = []  # by an override, so that their names need claiming again
        self.secrets: set[str] = set()  # the texts inside Sensitive values, kept out of errors
        self.annotations: dict[Hashable, tuple[Value, Value]] = {}  # each with what it annotates, kept alive
        self._waiting: list[Resource] = []  # classes and defined types whose bodies have not run
        self.binary_strings = BinaryStrings()
        self._depth = 0
        self._ruby: Session | None = None
        self._functions: dict[str, Function] = {}
        self._types: dict[str, DataType] = {}
        self.top = self._open_main()

    def _open_main(self) -> Scope:
        definition = empty_definition("")
        stage = Resource(Reference("Stage", "main"), CORE_TYPES["stage"], None).titled(Symbol("main"))
        settings, main = (Resource(Reference("Class", title), definition, None) for title in ("Settings", "main"))
        container = Container(main, definition, None)
        variables = {"module_name": "", "title": "main", "name": "main"}
        container.scope = container.enclosing = Scope(self, container, None, variables)
        for resource in (stage, settings, main):
            resource.container, resource.owner = container, definition
            resource.evaluated = resource.checked = resource is not stage
            self.catalog.add(resource)
        for resource in (settings, main.titled(Symbol("main"))):
            self.catalog.contain(stage, resource)
        self.catalog.classes.append("settings")
        self.catalog.tags["settings"] = None
        return container.scope

    @cached_property
    def hiera(self) -> "Hiera":
        from bunraku_compiler.hiera.lookup import Hiera

        return Hiera(self)

    @property
    def ruby(self) -> "Session":
        if self._ruby is None:
            from bunraku_compiler.ruby.session import Session

            self._ruby = Session(self)
        return self._ruby

    def close(self) -> None:
        if self._ruby:
            self._ruby.close()

    def function(self, name: str) -> Function:
        if name not in self._functions or self.inputs.is_sharing:
            self._functions[name] = self._find_function(name)
        return self._functions[name]

    def _find_function(self, name: str) -> Function:
        # A legacy Ruby file that this compile has run may have defined it beside its own.
        if self._ruby and name in self._ruby.legacy_functions and self.loader.functions.find(name) is None:
            from bunraku_compiler.ruby.functions import RubyFunction

            return RubyFunction(name, name, legacy=True)
        return self.loader.functions.required(name)

    @property
    def functions_called(self) -> list[str]:
        return list(self._functions)

    def data_type(self, name: str) -> DataType:
        if self.inputs.is_sharing:
            return self.loader.data_types.required(name)
        if name not in self._types:
            self._types[name] = self.loader.data_types.required(name)
        return self._types[name]

    @cached_property
    def puppet_settings(self) -> CompileSettings:
        return CompileSettings(self)

    def setting(self, name: str) -> Value:
        """Ruby's `Puppet[name]`, or MISSING."""
        return self.puppet_settings.for_ruby(name)

    def log(self, level: str, message: str, position: Position | None) -> None:
        if len(self.logs) < _MAX_LOGS:
            self.logs.append(LogEntry(level, message, position and locate(position)))

    def note_secrets(self, value: Value, inside: bool = True) -> None:
        add_secrets(self.secrets, value, inside)

    @contextmanager
    def deeper(self, description: str | None, position: Position | None) -> Iterator[None]:
        """Runs a function, template or class, which an error inside then names."""
        if self._depth >= self.settings.max_call_depth:
            raise CompileError(
                f"Calls nest deeper than max_call_depth ({self._depth}). Does a recursion never end?", position
            )
        self._depth += 1
        try:
            yield
        except CompileError as error:
            if description and error.position and not error.traced:
                error.within(description, position)
            raise
        finally:
            self._depth -= 1

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Around anything that runs users' code: whatever goes wrong in it leaves as a CompileError, less secrets."""
        try:
            try:
                yield
            except Jump as jump:
                raise jump.misplaced() from None
            except RecursionError:
                raise CompileError("A value or an expression nests too deeply") from None
        except CompileError as error:
            error.secrets = self.secrets
            raise

    def run(self) -> WireCatalog:
        with self.guarded():
            for warning in self.loader.layout.warnings:
                self.log("warning", warning, None)
            site = self.loader.site
            for program in site.programs:
                evaluate(program.body, self.top)
            container = self.top.container
            if site.nodes:
                definition, groups = site.node_for(self.inputs.variable("trusted", ["certname"])[0])
                resource = Resource(Reference("Node", definition.name), definition, definition.position)
                container = evaluate_container(self._add_container(resource, {}, container), self, groups)
            self._add_classified(container)
            self._run_rounds()
            return finish(self)

    def _add_classified(self, container: Container) -> None:
        """The node classifier's classes, those with parameters first. They run in the first round."""
        for name, parameters in sorted(self.inputs.classes().items(), key=lambda item: not item[1]):
            definition = self.loader.containers.required_class(name.lower().removeprefix("::"))
            given = {
                key: Attribute(key, value, definition, None, origin="node classifier")
                for key, value in (parameters or {}).items()
            }
            self._add_class(definition, given or None, container, None)

    def _run_rounds(self) -> None:
        for _ in range(_MAX_ROUNDS):
            found = [collector.run(self) for collector in list(self.collectors)]
            ready = [resource for resource in self._waiting if not resource.virtual and not resource.evaluated]
            self._waiting = [resource for resource in self._waiting if resource.virtual]
            for resource in ready:
                if not resource.evaluated:
                    evaluate_container(resource, self)
            if not ready and not any(found):
                return
        error = CompileError(f"Defined types nest {_MAX_ROUNDS} deep. Does one declare itself without end?")
        raise error.at(self.catalog.resources[-1].position)

    def add(self, resource: Resource, attributes: Mapping[str, Attribute], container: Container) -> Resource:
        resource.container, resource.owner = container, container.definition
        resource.set_all(attributes.values())
        for layer in container.default_layers(resource.type):
            for name, attribute in layer.items():
                if name not in resource.attributes:
                    resource.set(attribute)
        if "stage" in resource.attributes and resource.type != "Class" and resource.get("stage") is not None:
            raise CompileError(f"Only a class can have a stage, and {resource.reference} is not one")
        self.catalog.add(resource)
        if resource.type not in ("Class", "Stage"):
            self.catalog.contain(container.resource, resource)
        if resource.definition:
            self._waiting.append(resource)
        return resource

    def _add_container(self, resource: Resource, attributes: Mapping[str, Attribute], container: Container) -> Resource:
        self.add(resource, attributes, container)
        self.catalog.tags |= resource.tags
        return resource

    def _add_class(
        self,
        definition: ClassDefinition,
        attributes: Mapping[str, Attribute] | None,
        container: Container,
        position: Position | None,
        children: tuple[ClassDefinition, ...] = (),
    ) -> Resource:
        """Without attributes, as `include` does it: a class that is already there is left as it is."""
        reference = Reference("Class", capitalized(definition.name))
        if attributes is None and (existing := self.catalog.find(reference)):
            return existing
        if definition in children:
            raise CompileError(f"The class {definition.name} inherits from itself", definition.position)
        if definition.parent:
            try:
                parent = self.loader.containers.required_class(definition.parent)
            except CompileError as error:
                raise error.within(f"as the parent of {definition.name}", definition.position) from None
            self._add_class(parent, None, container, position, (*children, definition))
        resource = self._add_container(Resource(reference, definition, position), attributes or {}, container)
        if attributes is None:
            resource.owner = definition
        return resource

    def _run_class(self, resource: Resource) -> None:
        if not resource.evaluated:
            with self.deeper(None, resource.position):
                evaluate_container(resource, self)

    def include(self, names: Sequence[str], scope: Scope, position: Position | None) -> list[Resource]:
        definitions = [self.loader.containers.required_class(name) for name in names if name != "settings"]
        resources = [self._add_class(definition, None, scope.container, position) for definition in definitions]
        for resource in resources:
            self._run_class(resource)
        return resources

    def add_class(
        self, name: str, given: Mapping[str, Attribute] | None, scope: Scope, position: Position | None, lazily: bool
    ) -> None:
        """With `lazily`, its body runs in the next round."""
        definition = self.loader.containers.required_class(name.lower().removeprefix("::"))
        resource = self._add_class(definition, given, scope.container, position)
        if not lazily:
            self._run_class(resource)

    def declare(
        self,
        type_name: str,
        titles: Sequence[Value],
        attributes: Mapping[str, Attribute],
        scope: Scope,
        position: Position | None,
        form: Form = "",
    ) -> list[EntryType]:
        if type_name.lower() != "class":
            kind = self.loader.resource_types.required(type_name)
            name = capitalized(kind.name)
            declared: list[EntryType] = []
            for title in titles:
                text = title if type(title) is str else to_text(title)
                resource = Resource(Reference(name, text), kind, position, form)
                self.add(resource if text is title else resource.titled(title), attributes, scope.container)
                declared.append(ResourceType(name, text))
            return declared
        if form:
            raise CompileError("A class cannot be virtual or exported")
        definitions = [
            self.loader.containers.required_class(to_text(title).lower().removeprefix("::")) for title in titles
        ]
        for definition in definitions:
            self._run_class(self._add_class(definition, attributes, scope.container, position))
        return [ClassType("Class", definition.name) for definition in definitions]

    def tagged(self, tag: str, scope: Scope) -> bool:
        return bool(tags_for(tag)) and (
            tag.lower() in self.catalog.tags or scope.container.resource.is_tagged(tag.lower())
        )
