"""The state of a compile: the `Compilation`, its scopes, and the `Call` that a function gets.

These refer to each other, so they share a file. What they need from the layers above is declared at its end.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property, lru_cache, wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, Protocol, TypeVar

from bunraku_catalog.references import Reference
from bunraku_catalog.types import CORE_TYPES
from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.errors import CompileError, Position, did_you_mean, locate
from bunraku_compiler.evaluator.catalog import CatalogBuilder
from bunraku_compiler.evaluator.collectors import Collectors
from bunraku_compiler.evaluator.jumps import Jump
from bunraku_compiler.evaluator.observer import Observer
from bunraku_compiler.evaluator.overrides import Overrides
from bunraku_compiler.evaluator.puppet_settings import CompileSettings
from bunraku_compiler.evaluator.relationships import Relationships
from bunraku_compiler.evaluator.resource import Attribute, Container, Resource
from bunraku_compiler.evaluator.secrets import Secrets
from bunraku_compiler.inputs import Inputs
from bunraku_compiler.loading.loader import Loader
from bunraku_compiler.request import LogEntry, Node
from bunraku_compiler.syntax.definitions import ContainerDefinition, empty_definition
from bunraku_compiler.values.basic import MISSING, Symbol
from bunraku_compiler.values.binary_strings import BinaryStrings

_Part = TypeVar("_Part")
_Where = TypeVar("_Where", "Scope", "Call")
_Rest = ParamSpec("_Rest")

# Stands for $0, $1 and so on among the variables that others have read. No journal shows them.
GROUPS = "0"

_MAX_LOGS = 10_000
_RESERVED = ("facts", "trusted", "server_facts")
_ALWAYS_KNOWN = ("module_name", "caller_module_name")


@lru_cache(maxsize=8192)
def _split(name: str) -> tuple[str, str, str]:
    owner, _, leaf = name.removeprefix("::").rpartition("::")
    return owner, owner.lower(), leaf


class Compilation:
    """The state of the compile of one node's catalog. `evaluator/run.py` carries it out."""

    def __init__(self, node: Node, loader: Loader, extensions: "Extensions") -> None:
        self.node = node
        self.loader = loader
        self.extensions = extensions
        self.codebase = loader.codebase
        self.inputs = self.codebase.inputs
        self.settings = self.codebase.settings
        self.logs = self.codebase.logs
        self.catalog = CatalogBuilder(self.settings.max_resources)
        self.scopes: dict[Container, Scope] = {}  # of each body that has begun to run
        self.classes: dict[str, Scope] = {}  # the same for classes, by name
        self.overrides = Overrides(self.catalog, loader.containers, self.settings.strict, self.log)
        self.secrets = Secrets()
        self.collectors = Collectors(self.catalog, self.overrides, self.inputs, self.secrets, node.name)
        self.relationships = Relationships(self.catalog)
        self.puppet_settings = CompileSettings(self.codebase)
        self.annotations: dict[Hashable, tuple[Value, Value]] = {}  # each with what it annotates, kept alive
        self.binary_strings = BinaryStrings()
        self.observer: Observer | None = None
        self.journal: Journal | None = None  # of the body that is running, if journals are kept
        self.changed_in_place: list[object] = []  # by Ruby
        self.ran_python = False
        self.parts: dict[Hashable, Any] = {}  # see `per_compile`
        self.on_close: list[Callable[[], None]] = []
        self._depth = 0
        self._functions: dict[str, Function] = {}
        self._types: dict[str, DataType] = {}
        self.top = self._open_main()

    def _open_main(self) -> "Scope":
        definition = empty_definition("")
        stage = Resource(Reference("Stage", "main"), CORE_TYPES["stage"], None).titled(Symbol("main"))
        settings, main = (Resource(Reference("Class", title), definition, None) for title in ("Settings", "main"))
        container = Container(main, definition, None, self.loader.resource_types)
        container.enclosing = container
        variables = {"module_name": "", "title": "main", "name": "main"}
        scope = self.scopes[container] = Scope(self, container, None, variables)
        for resource in (stage, settings, main):
            resource.container, resource.owner = container, definition
            resource.evaluated = resource.checked = resource is not stage
            self.catalog.add(resource)
        for resource in (settings, main.titled(Symbol("main"))):
            self.catalog.contain(stage, resource)
        self.catalog.classes.append("settings")
        self.catalog.tags["settings"] = None
        return scope

    @cached_property
    def functions(self) -> "FunctionFinder":
        return self.extensions.functions(self)

    @cached_property
    def hiera(self) -> "ClassData":
        return self.extensions.hiera(self)

    def close(self) -> None:
        for close in self.on_close:
            close()

    def function(self, name: str) -> "Function":
        if name not in self._functions or self.inputs.is_sharing:
            self._functions[name] = self.functions.required(name)
        return self._functions[name]

    @property
    def functions_called(self) -> list[str]:
        return list(self._functions)

    def data_type(self, name: str) -> DataType:
        if self.inputs.is_sharing:
            return self.loader.data_types.required(name)
        if name not in self._types:
            self._types[name] = self.loader.data_types.required(name)
        return self._types[name]

    def spoil_journal(self) -> None:
        """Says that the running body uses the compile in a way that no journal shows."""
        if self.journal:
            self.journal.spoil()

    def setting(self, name: str) -> Value:
        """Ruby's `Puppet[name]`, or MISSING."""
        return self.puppet_settings.for_ruby(name)

    def log(self, level: str, message: str, position: Position | None) -> None:
        if len(self.logs) < _MAX_LOGS:
            self.logs.append(LogEntry(level, message, position and locate(position)))

    def concealed_logs(self, start: int = 0) -> list[LogEntry]:
        """Secrets are taken out late, as a value may be logged before it is known to be one."""
        return [entry._replace(message=self.secrets.conceal(entry.message)) for entry in self.logs[start:]]

    @contextmanager
    def deeper(self, description: str | None, position: Position | None) -> Iterator[None]:
        """Runs a function, template or class, which an error inside then names."""
        if self._depth >= self.settings.max_call_depth:
            raise CompileError(
                f"Calls nest deeper than max_call_depth ({self._depth}). Does a recursion never end?",
                position,
                code="limit",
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
                raise CompileError("A value or an expression nests too deeply", code="limit") from None
        except CompileError as error:
            error.secrets = self.secrets.texts
            raise


def per_compile(make: Callable[[Compilation], _Part]) -> Callable[[Compilation], _Part]:
    """Like `functools.cache`, for state that a layer above keeps as long as one compile lasts."""

    def get(compilation: Compilation) -> _Part:
        if make not in compilation.parts:
            compilation.parts[make] = make(compilation)
        part: _Part = compilation.parts[make]
        return part

    return get


class Scope:
    """The variables of one body or block, and the way to those around it."""

    __slots__ = ("compilation", "container", "groups", "journal", "outer", "output", "variables")

    def __init__(
        self, compilation: Compilation, container: Container, outer: "Scope | None", variables: dict[str, Value]
    ) -> None:
        self.compilation = compilation
        self.container = container
        self.outer = outer
        self.variables = variables
        self.groups: Sequence[str | None] | None = None  # $0, $1 and so on
        self.output: list[Value] = outer.output if outer else []  # of the template that is being rendered
        self.journal: Journal | None = None  # only of a body's own scope

    def child(self, variables: dict[str, Value]) -> "Scope":
        return Scope(self.compilation, self.container, self, variables)

    def call(self, name: str, arguments: list[Value], position: Position | None, block: "Block | None" = None) -> Value:
        return self.compilation.function(name).invoke(Call(self, position, block), arguments)

    def group(self, index: int) -> str | None:
        if self.journal and self.journal is not self.compilation.journal:
            self.journal.exposed.add(GROUPS)
            self.compilation.spoil_journal()
        if self.groups is None:
            return self.outer.group(index) if self.outer else None
        return self.groups[index] if index < len(self.groups) else None

    def lookup(self, name: str) -> Value:
        """A variable's value, or MISSING."""
        return self.lookup_path(name, ())[0]

    def lookup_path(self, name: str, keys: Sequence[Value]) -> tuple[Value, int]:
        """A variable, and how many of the keys were followed already. Only facts and their kin are dug into here."""
        holder, owner, leaf = self._holder(name)
        value = MISSING if holder is None else holder.variables[leaf]
        if (journal := self.compilation.journal) and (holder is None or holder.journal not in (None, journal)):
            if holder and holder.journal:
                holder.journal.exposed.add(leaf)
            value = journal.variable(self, name, value)
        if value is not MISSING:
            return value, 0
        if owner:
            return self.compilation.puppet_settings.variable(leaf) if owner == "settings" else MISSING, 0
        return self.compilation.inputs.variable(leaf, keys)

    def _holder(self, name: str) -> tuple["Scope | None", str, str]:
        """The scope that has a variable, the class that its name starts with, and the rest of its name."""
        holder: Scope | None = self
        if "::" in name:
            owner, class_name, name = _split(name)
            if owner:
                holder = self.compilation.classes.get(class_name)
                while holder is not None and name not in holder.variables:
                    inherited = holder.container.inherited
                    holder = self.compilation.scopes[inherited] if inherited else None
                return holder, owner, name
            holder = self.compilation.top
        while holder is not None and name not in holder.variables:
            holder = holder.outer
        return holder, "", name

    def rebind(self, name: str, value: object) -> None:
        """A template changed a value in place: the variable and its parameter follow, in this compile alone."""
        holder, _, leaf = self._holder(name)
        if holder is not None:
            self.compilation.spoil_journal()
            self.compilation.changed_in_place += [holder.variables[leaf], value]
            attributes = holder.container.resource.attributes
            if (old := attributes.get(leaf)) and old.value is holder.variables[leaf]:
                attributes[leaf] = Attribute(leaf, value, old.owner, old.position)
            holder.variables[leaf] = value

    def required(self, name: str, position: Position | None) -> Value:
        """A variable's value. An unknown one is an error in Puppet 8, and undef in 7."""
        try:
            if (value := self.lookup_path(name, ())[0]) is not MISSING:
                return value
        except CompileError as error:
            raise error.at(position) from None
        if name not in _ALWAYS_KNOWN:
            if self.compilation.settings.strict:
                raise CompileError(
                    f"Unknown variable '${name}'.{self._why_unknown(name)}", position, code="unknown_variable"
                )
            message = f"Unknown variable '${name}'."
            self.compilation.log("warning", message, position)
            if observer := self.compilation.observer:
                observer.variable_unknown(message, position)
        return None

    def _why_unknown(self, name: str) -> str:
        owner, _, leaf = name.removeprefix("::").rpartition("::")
        if not owner:
            return did_you_mean(leaf, [*self.assigned(), *self.compilation.inputs.variable_names()], "$")
        if scope := self.compilation.classes.get(owner):
            return did_you_mean(leaf, scope.variables, f"${owner}::")
        exists = self.compilation.loader.containers.find(owner)
        return f" The class {owner} has not been included yet." if exists else f" There is no class {owner}."

    def assigned(self) -> dict[str, Value]:
        """Every variable that is visible here, but for facts and their kin."""
        journal = self.compilation.journal
        own: dict[str, Value] = {}
        outer: dict[str, Value] = {}
        scope: Scope | None = self
        while scope and not (journal and scope.journal not in (None, journal)):
            own = scope.variables | own
            scope = scope.outer
        if not (journal and scope):
            return own
        while scope:
            outer = scope.variables | outer
            if scope.journal:
                scope.journal.exposed.update(scope.variables)
            scope = scope.outer
        return dict(journal.variable(self, "*", outer)) | own

    def own_variables(self) -> dict[str, Value]:
        if self.journal and self.journal is not self.compilation.journal:
            self.journal.exposed.update(self.variables)
            self.compilation.spoil_journal()
        return dict(self.variables)

    def locals(self) -> list[dict[str, Value]]:
        """The variables of the blocks, functions and templates that it is in, for a journal."""
        if self.journal or not (self.outer and self.compilation.journal):
            return []
        return [dict(self.variables), *self.outer.locals()]

    def assign(self, name: str, value: object) -> None:
        if name in _RESERVED:
            raise CompileError(f"${name} is a reserved variable, and cannot be assigned")
        if name in self.variables:
            raise CompileError(f"Cannot reassign variable '${name}'")
        if self.outer is None and self.compilation.inputs.variable(name)[0] is not MISSING:
            origin = "a fact" if name in self.compilation.node.facts else "given by the server or the node classifier"
            raise CompileError(f"Cannot reassign variable '${name}': that name is {origin}")
        self.variables[name] = value


class Journal:
    """Hears how a body deals with the rest of the compile. `journals.py` says why. This one only lets it."""

    def __init__(self) -> None:
        self.exposed: set[str] = set()  # the body's variables that others have read
        self.leaves_state = False  # whether its Ruby may have left a value for later calls
        self.follows: set[Journal] = set()  # those whose values its Ruby may have used
        self.number = 0  # Bodies are replayed in the order in which they began.
        self.is_interleaved = False  # whether it shared such values with a body that ran in its midst

    def body(self, scope: Scope) -> AbstractContextManager[None]:
        """Around the run of a class, a defined type, a node or the main manifest."""
        return nullcontext()

    def step(self, effect: Callable[..., _Part], arguments: tuple[object, ...]) -> _Part:
        return effect(*arguments)

    def variable(self, reader: Scope, name: str, value: Value) -> Value:
        """A variable that is not the body's own. `value` may be MISSING."""
        return value

    def change(self, container: Value, content: Value) -> None:
        """The body is about to give an array or a hash this content."""

    def spoil(self) -> None:
        """The body cannot be run alone."""


def step(effect: Callable[Concatenate[_Where, _Rest], _Part]) -> Callable[Concatenate[_Where, _Rest], _Part]:
    """Marks a function that reads or changes the catalog, or other state that outlasts a body.

    Given that state, its positional arguments must decide all that it does. It takes no block.
    """

    @wraps(effect)
    def run(where: Any, *arguments: Any) -> Any:
        journal = where.compilation.journal
        return journal.step(effect, (where, *arguments)) if journal else effect(where, *arguments)  # type: ignore[call-arg]

    return run  # type: ignore[return-value]


class Block(Protocol):
    """The lambda that a function is called with."""

    @property
    def arity(self) -> int: ...

    def takes(self, count: int) -> bool:
        """Whether it can take this many arguments, or more."""

    def needs(self, count: int) -> bool:
        """Whether it must have this many arguments, or more."""

    def __call__(self, *arguments: object) -> Value: ...


class Call:
    """What a function may know of where it was called."""

    __slots__ = ("block", "position", "scope")

    def __init__(self, scope: Scope, position: Position | None, block: Block | None) -> None:
        self.scope = scope
        self.position = position
        self.block = block

    @property
    def compilation(self) -> Compilation:
        return self.scope.compilation

    @property
    def inputs(self) -> Inputs:
        return self.scope.compilation.inputs

    @property
    def closure(self) -> Block:
        """The block of a function that requires one."""
        assert self.block is not None
        return self.block

    def function(self, name: str, *arguments: object) -> Value:
        return self.scope.call(name, list(arguments), self.position)

    def log(self, level: str, message: str) -> None:
        self.scope.compilation.log(level, message, self.position)


class Function(ABC):
    """A function in any language."""

    legacy = False  # whether it follows Puppet's older API

    @abstractmethod
    def invoke(self, call: Call, arguments: list[Value]) -> Value: ...

    def invoke_as_given(self, call: Call, arguments: list[Value]) -> Value:
        """As Ruby calls it. A legacy function then gets its arguments unconverted."""
        return self.invoke(call, arguments)

    def return_type(self, scope: Scope) -> DataType | None:
        """None if it states none."""
        return None


class FunctionFinder(Protocol):
    """Finds the function that a name stands for."""

    defined_by_ruby: set[str]  # the legacy functions that this compile's Ruby has defined so far

    def find(self, name: str) -> Function | None: ...
    def required(self, name: str) -> Function: ...

    def core(self, name: str) -> Function | None:
        """Puppet's own, even if the code hides it."""

    def is_built_in(self, name: str) -> bool:
        """Whether it is Puppet's own, or stands in for a stdlib that the module path lacks."""


class ClassData(Protocol):
    """Hiera, as far as the parameters of classes need it."""

    def class_parameters(self, definition: ContainerDefinition, names: Sequence[str], scope: Scope) -> dict[str, Value]:
        """The values of those names that have data."""

    def origin(self, key: str, scope: Scope) -> str:
        """The places that hold a key, for an error."""


class Extensions(NamedTuple):
    """What the layers above add to a compile. `wiring.py` fills it."""

    functions: Callable[[Compilation], FunctionFinder]
    hiera: Callable[[Compilation], ClassData]
    # It runs once every resource is known, before they are checked.
    finish: Callable[[Compilation], None]
