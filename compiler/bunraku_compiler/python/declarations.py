"""`state(id).TYPE.VERB(...)`: the objects that users hold. They are only addresses; the compile has the resources."""

from collections.abc import Callable
from enum import Enum
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias, TypeVar

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.references import entry_of
from bunraku_compiler.errors import CompileError
from bunraku_compiler.python import entries
from bunraku_compiler.python.calls import Result, call_attributes, run_now
from bunraku_compiler.python.resolving import find
from bunraku_compiler.python.session import calling, current, note_method
from bunraku_compiler.python.targets import Address, Addressed, Collection, targets_of
from bunraku_compiler.python.values import Convertible
from bunraku_compiler.python.verbs import type_of

_Kind = TypeVar("_Kind", bound="Declaration")
Target: TypeAlias = "Declaration | State | Collection | str | list[Any] | tuple[Target, ...]"
Names: TypeAlias = str | list[str] | tuple[str, ...]


class Verb(Protocol):
    """A method such as `installed`, which declares its resource when it is called."""

    def __call__(self, name: object = None, /, **attributes: object) -> "Declaration": ...


class Declaration(Addressed, Convertible):
    """One id's resource of one type. Any method that is not listed is a verb, which becomes its `ensure`."""

    def __init__(self, state: "State", address: Address) -> None:
        self._state, self._address = state, address

    def __repr__(self) -> str:
        return str(self._address)

    def _as_value(self) -> Value:
        found = find(self._address, current().session)
        if found is None:
            return entry_of(str(self._address.type), self._address.title)
        references = [entry_of(each.type, each.title) for each in found]
        return references[0] if len(references) == 1 else references

    def __getitem__(self, key: str | int) -> Self:
        """One instance of a `count` or a `for_each`."""
        key = key.value if isinstance(key, Enum) else key
        if type(key) not in (str, int):
            raise CompileError(f"The key of an instance is a string or a number, not a {type(key).__name__}")
        return type(self)(self._state, self._address._replace(key=key))

    __iter__ = None  # With __getitem__ alone, a loop over it would never end.

    if not TYPE_CHECKING:

        def __getattribute__(self, name: str) -> Any:
            if not name.startswith("_"):
                note_method(self, name)
            return super().__getattribute__(name)

    def __getattr__(self, verb: str) -> Verb:
        if verb.startswith("_"):
            raise AttributeError(verb)
        return lambda name=None, /, **attributes: self._declare(verb, name, attributes)

    def __call__(self, *, check: bool = True) -> Result:
        """Applies it now, under `apply` only. A failure ends the compile, unless `check` is false."""
        with calling(declares=True) as body:
            return run_now(body, self._address, check)

    def _declare(self, verb: str, name: object, attributes: dict[str, Any]) -> Self:
        with calling(declares=True) as body:
            body.session.uncalled.pop(self, None)
            if name is not None and "name" in attributes:
                raise CompileError("The name is given twice")
            arguments = attributes if name is None else {"name": name, **attributes}
            if self._state._extending:
                entries.extend(body, self._address, verb, arguments)
            else:
                entries.declare(body, self._address, verb, arguments, self._state._anonymous)
        return self

    def _link(self, word: str, targets: object, by_type: dict[str, Names]) -> Self:
        with calling(declares=True) as body:
            body.session.uncalled.pop(self, None)
            if not targets and not by_type:
                raise CompileError(f"{word}() needs a target")
            entries.add_link(body, word, self._address, tuple(targets_of([targets, by_type])), self._state._extending)
        return self

    def declared(self, name: object = None, /, **attributes: object) -> Self:
        """Exactly these attributes, as a declaration in Puppet's language gives them."""
        return self._declare("declared", name, attributes)

    def require(self, *targets: Target, **by_type: Names) -> Self:
        """Comes after its targets, and is not applied if one of them fails."""
        return self._link("require", targets, by_type)

    def watch(self, *targets: Target, **by_type: Names) -> Self:
        """As `require`. It is also refreshed if a target changed and it did not."""
        return self._link("watch", targets, by_type)

    def listen(self, *targets: Target, **by_type: Names) -> Self:
        """Is refreshed at the very end of the run if a target changed. It gives no order."""
        return self._link("listen", targets, by_type)

    def prereq(self, *targets: Target, **by_type: Names) -> Self:
        """Comes before its targets, and is applied only if one of them is about to change."""
        return self._link("prereq", targets, by_type)

    def use(self, *targets: Target, **by_type: Names) -> Self:
        """Takes the attributes that its targets state and it lacks."""
        return self._link("use", targets, by_type)

    def onchanges(self, *targets: Target, **by_type: Names) -> Self:
        """As `require`, and is applied only if a target changed."""
        return self._link("onchanges", targets, by_type)

    def onfail(self, *targets: Target, **by_type: Names) -> Self:
        """Comes after its targets, and is applied only if one of them failed."""
        return self._link("onfail", targets, by_type)

    def require_in(self, *targets: Target, **by_type: Names) -> Self:
        """Gives each target a `require` of this one."""
        return self._link("require_in", targets, by_type)

    def watch_in(self, *targets: Target, **by_type: Names) -> Self:
        """Gives each target a `watch` of this one."""
        return self._link("watch_in", targets, by_type)

    def listen_in(self, *targets: Target, **by_type: Names) -> Self:
        """Gives each target a `listen` of this one."""
        return self._link("listen_in", targets, by_type)

    def prereq_in(self, *targets: Target, **by_type: Names) -> Self:
        """Gives each target a `prereq` of this one."""
        return self._link("prereq_in", targets, by_type)

    def use_in(self, *targets: Target, **by_type: Names) -> Self:
        """Gives each target a `use` of this one."""
        return self._link("use_in", targets, by_type)

    def onchanges_in(self, *targets: Target, **by_type: Names) -> Self:
        """Gives each target a `onchanges` of this one."""
        return self._link("onchanges_in", targets, by_type)

    def onfail_in(self, *targets: Target, **by_type: Names) -> Self:
        """Gives each target a `onfail` of this one."""
        return self._link("onfail_in", targets, by_type)


class Package(Declaration):
    def installed(self, name: object = None, /, **attributes: object) -> Self:
        """`version=` asks for one version."""
        return self._declare("installed", name, attributes)

    def latest(self, name: object = None, /, **attributes: object) -> Self:
        return self._declare("latest", name, attributes)

    def removed(self, name: object = None, /, **attributes: object) -> Self:
        return self._declare("removed", name, attributes)

    def purged(self, name: object = None, /, **attributes: object) -> Self:
        return self._declare("purged", name, attributes)


class Service(Declaration):
    def running(self, name: object = None, /, **attributes: object) -> Self:
        return self._declare("running", name, attributes)

    def dead(self, name: object = None, /, **attributes: object) -> Self:
        return self._declare("dead", name, attributes)


class File(Declaration):
    def managed(self, name: object = None, /, **attributes: object) -> Self:
        """A plain file."""
        return self._declare("managed", name, attributes)

    def directory(self, name: object = None, /, **attributes: object) -> Self:
        return self._declare("directory", name, attributes)

    def symlink(self, name: object = None, /, **attributes: object) -> Self:
        """A link to `target=`."""
        return self._declare("symlink", name, attributes)

    def absent(self, name: object = None, /, **attributes: object) -> Self:
        return self._declare("absent", name, attributes)


class Account(Declaration):
    def present(self, name: object = None, /, **attributes: object) -> Self:
        return self._declare("present", name, attributes)

    def absent(self, name: object = None, /, **attributes: object) -> Self:
        return self._declare("absent", name, attributes)


class Command(Declaration):
    def run(self, name: object = None, /, **attributes: object) -> Self:
        """An exec. A string is a line of shell, and a list is a program and its arguments."""
        return self._declare("run", name, attributes)

    def wait(self, name: object = None, /, **attributes: object) -> Self:
        """An exec that runs only when it is refreshed."""
        return self._declare("wait", name, attributes)

    def call(self, function: Callable[..., object] | str, /, *arguments: object, **keywords: object) -> Self:
        """Calls a function on the node: a module's by its name, or under `apply` any callable."""
        return self._call("call", function, arguments, keywords)

    def wait_call(self, function: Callable[..., object] | str, /, *arguments: object, **keywords: object) -> Self:
        """As `call`, but only when it is refreshed."""
        return self._call("wait_call", function, arguments, keywords)

    def _call(self, verb: str, function: Any, arguments: tuple[object, ...], keywords: dict[str, object]) -> Self:
        with calling(declares=True) as body:
            self._declare(verb, None, call_attributes(body, function, arguments, keywords))
            if entry := body.session.entries.get(("exec", self._address.id)):
                entry.arguments = {"func": function, "args": list(arguments), "kws": keywords}
        return self


_KINDS = {"package": Package, "service": Service, "file": File, "user": Account, "group": Account, "exec": Command}


class State(Addressed):
    """An id. Each attribute is its declaration of that type; `["apache::vhost"]` reaches any type."""

    def __init__(self, id: str, anonymous: bool = False, extending: bool = False) -> None:
        self._address = Address(None, id)
        self._anonymous, self._extending = anonymous, extending
        self._declarations: dict[str, Any] = {}

    def __repr__(self) -> str:
        return f"state({self._address.id!r})"

    def _of(self, word: str, kind: type[_Kind]) -> _Kind:
        if (name := type_of(word)) not in self._declarations:
            title = self._address.id.lower().removeprefix("::") if name == "class" else self._address.id
            self._declarations[name] = kind(self, Address(name, title))
        declaration: _Kind = self._declarations[name]
        return declaration

    def __getitem__(self, type_name: str) -> Declaration:
        return self._of(type_name, _KINDS.get(type_of(type_name), Declaration))

    __iter__ = None

    def __getattr__(self, type_name: str) -> Declaration:
        if type_name.startswith("_"):
            raise AttributeError(type_name)
        return self[type_name]

    def __call__(self, *, check: bool = True) -> Result:
        """Applies all its declarations now, under `apply` only."""
        with calling(declares=True) as body:
            return run_now(body, self._address, check)

    @property
    def pkg(self) -> Package:
        return self._of("pkg", Package)

    @property
    def service(self) -> Service:
        return self._of("service", Service)

    @property
    def file(self) -> File:
        return self._of("file", File)

    @property
    def user(self) -> Account:
        return self._of("user", Account)

    @property
    def group(self) -> Account:
        return self._of("group", Account)

    @property
    def cmd(self) -> Command:
        return self._of("cmd", Command)

    @property
    def class_(self) -> Declaration:
        return self._of("class_", Declaration)
