"""What every resource type implements. A provider reads the host and plans; only the transaction changes it."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.log import LEVELS
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.deferred import Resolver, is_deferred
from bunraku_agent.providers.inverse import Inverse
from bunraku_agent.providers.setup import Setup
from bunraku_catalog.references import Reference
from bunraku_catalog.reports import Event
from bunraku_catalog.resources import Catalog, Resource
from bunraku_catalog.schemas import METAPARAMETERS
from bunraku_catalog.types import secret_attributes
from bunraku_catalog.values import Sensitive, Value
from bunraku_catalog.wire import Json

State = TypeVar("State")
Loaded = TypeVar("Loaded")
# A command's arguments, or a function that raises Failure or OSError.
Action: TypeAlias = Sequence[str] | Callable[[], object]


class Wording(NamedTuple):
    """How a module's type words a change. It may be hiding a secret, so nothing else is shown."""

    before: str
    after: str
    whole: Callable[[], str]
    # Whether `whole` is the module's own, and so also stands for a change under noop.
    is_own: bool


@dataclass(frozen=True, slots=True)
class Change:
    property: str
    before: Json
    after: Json
    action: Action
    # What to log once it is done, where "changed X to Y" would not say it.
    message: str = ""
    # Attributes besides `property` whose values the fields above give away.
    reveals: tuple[str, ...] = ()
    diff: Callable[[], str] | None = None
    # A service that was just started needs no restart.
    satisfies_refresh: bool = False
    wording: Wording | None = None
    # Why the property could not be compared. It then fails, even under noop.
    fault: str = ""
    # A digest of the present value, where `before` may hide it. A plan keeps only a keyed digest of this.
    before_digest: str = ""


class Reported(Exception):
    """Raised by an action that alone can tell what it did. These events, if any, stand in place of the usual one."""

    def __init__(self, events: list[Event]) -> None:
        self.events = events


def creation(action: Action) -> Change:
    return Change("ensure", "absent", "present", action, "created")


def removal(action: Action) -> Change:
    return Change("ensure", "present", "absent", action, "removed")


class Providers(Protocol):
    """The providers of one catalog."""

    def knows(self, type_name: str) -> bool: ...
    def kind_named(self, type_name: str) -> "type[Provider[Any]]": ...
    def kind_of(self, resource: Resource) -> "type[Provider[Any]]": ...
    def provider_of(self, resource: Resource) -> "Provider[Any]": ...
    def build(self, resource: Resource) -> "Provider[Any]": ...
    def build_native(self, resource: Resource) -> "Provider[Any]": ...
    def rebuild(self, resource: Resource) -> None: ...


class Context:
    """What the providers of one catalog share: the run's setup, each other, and what they have read of the host."""

    def __init__(self, setup: Setup, catalog: Catalog, resolver: Resolver, providers: Providers) -> None:
        self.setup = setup
        self.settings = setup.settings
        self.log = setup.log
        self.facts = setup.facts
        self.sources = setup.sources
        self.catalog = catalog
        self.resolver = resolver
        self.providers = providers
        # Set by a resource after which no other may be applied, such as a reboot.
        self.cancelled = False
        self._kept: dict[Hashable, Any] = {}
        self._listings: dict[Hashable, Any] = {}

    def provider_of(self, resource: Resource) -> "Provider[Any]":
        """Another resource's provider, with its deferred values resolved."""
        return self.providers.provider_of(resource)

    def once(self, key: Hashable, load: Callable[[], Loaded]) -> Loaded:
        """Loads at most once in a run."""
        return _remembered(self._kept, key, load)

    def listing(self, key: Hashable, load: Callable[[], Loaded]) -> Loaded:
        """Loads again only after a change that may have touched anything, such as an exec or a package."""
        return _remembered(self._listings, key, load)

    def resolve_names(self, type_name: str) -> None:
        """Deferred names are resolved ahead of their turns, or a purge would take their things for strays."""
        for resource in self.catalog.by_type[type_name]:
            if is_deferred([resource.parameters.get("name"), resource.parameters.get("path")]):
                self.resolver.resolve(resource, ("name", "path"))
                self.catalog.learn_names(resource)

    def forget(self, key: Hashable) -> None:
        self._listings.pop(key, None)

    def forget_listings(self) -> None:
        self._listings.clear()

    @property
    def family(self) -> str:
        system = self.facts.get("os")
        return str(system.get("family", "")) if isinstance(system, dict) else ""


def _remembered(store: dict[Hashable, Any], key: Hashable, load: Callable[[], Loaded]) -> Loaded:
    if key not in store:
        store[key] = load()
    loaded: Loaded = store[key]
    return loaded


class Provider(Generic[State]):
    """Made for one resource. `parse` takes what is wanted from its attributes, without touching the host."""

    # The values that the `provider` attribute may have. The first is the default.
    names: ClassVar[tuple[str, ...]] = ()
    # Whether its changes can alter what other providers have listed.
    disturbs: ClassVar[bool] = False
    refreshable: ClassVar[bool] = False
    refreshes_itself = False
    # Where the resources from `generate` go: before it, after it, or inside it.
    generates: Literal["before", "after", "inside"] = "after"
    # Whether a module's Ruby applies it.
    in_ruby: ClassVar[bool] = False
    # Whether `resources` may purge it. It then implements `unmanaged`.
    purgeable: ClassVar[bool] = False
    # How `--prune` and `--destroy` undo it, if they can.
    inverse: ClassVar[Inverse | None] = None

    def __init__(self, resource: Resource, given: Attributes, context: Context) -> None:
        self.resource, self.given, self.context = resource, given, context
        for name in secret_attributes(resource.type):
            given.conceal(name)
        self.wants_noop = given.flag("noop", context.settings.noop)
        self.noop = self.wants_noop or context.setup.dry_run
        self.loglevel = given.choice("loglevel", (*LEVELS, "verbose"), "notice").replace("verbose", "info")
        self.schedule = given.text("schedule")
        self.provider_name = given.choice("provider", self.names, self.names[0]) if self.names else None
        # Whatever decides the wanted state besides the attributes, such as a source's checksum.
        self.outside_input = ""
        self.audited = self._audited() if "audit" in given else []
        self.parse(given)

    def _audited(self) -> list[str]:
        names = self.given.texts("audit") or []
        schema = self.resource.schema
        if names and type(self).current_properties is Provider.current_properties:
            raise Invalid(f"this agent cannot audit the type {self.resource.type}", "audit")
        if schema and not all(name == "all" or schema.accepts(name) for name in names):
            self.given.refuse("audit", f"all, or attributes of {self.resource.type}")
        return names

    def parse(self, given: Attributes) -> None:
        given.raw("name")

    def lacks(self) -> str | None:
        """A program that the host does not have yet. The resource waits, in case the run installs it."""
        return None

    def read(self) -> State:
        raise NotImplementedError

    def plan(self, have: State) -> Iterable[Change]:
        raise NotImplementedError

    def commit_changes(self) -> None:
        """After changes were made, for a provider that gathers them."""

    def current_properties(self, needed: Collection[str] = ()) -> dict[str, Json]:
        """What the host has of its properties, managed or not: those `needed` at least, or else all.

        A secret is wrapped in Sensitive. Raises Failure or OSError.
        """
        raise Failure(f"the type {self.resource.type} has no state that can be read by itself")

    def refresh(self) -> Iterable[Action]:
        return ()

    @classmethod
    def may_generate(cls, resource: Resource) -> bool:
        """Whether `generate` is worth resolving the resource's deferred values ahead of its turn."""
        return True

    def generate(self) -> Iterable[Resource]:
        """More resources for the catalog, found before the run starts."""
        return ()

    def expand(self) -> Iterable[tuple[Resource, Resource]]:
        """More resources, found in this one's turn and applied right after it, each with the one that it needs."""
        return ()

    @classmethod
    def unmanaged(cls, context: Context) -> Iterable[tuple[str, dict[str, Value]]]:
        """For purging: a title and the identifying attributes of each that the host has and the catalog has not."""
        raise NotImplementedError

    @classmethod
    def on_host(cls, type_name: str, context: Context) -> Iterable[tuple[str, dict[str, Value]]]:
        """A title and the identifying attributes of each that the host has. Raises Failure or OSError."""
        if not cls.purgeable:
            raise Failure(f"the things of the type {type_name} cannot be listed: give a title")
        return cls.unmanaged(Context(context.setup, Catalog([]), context.resolver, context.providers))

    def as_reported(self) -> Resource:
        return self.resource

    def say(self, level: str, message: str, about: str = "", *, is_outcome: bool = False) -> None:
        """`is_outcome` marks a line that only tells what became of the resource, which a plan leaves out."""
        if self.context.log.shows(level):
            source = "/".join(["", *self.resource.containment_path(), *([about] if about else [])])
            self.context.log.say(
                level, self.given.scrub(message), source, self.resource.tags, self.resource.location, is_outcome
            )

    def derived(self, type_name: str, title: str, parameters: dict[str, Value], related: bool = True) -> Resource:
        """A resource that works for this one. It has the same metaparameters, or all but the relationships."""
        names = METAPARAMETERS - {"alias"} if related else {"noop", "schedule", "loglevel"}
        inherited = {name: value for name, value in self.resource.parameters.items() if name in names}
        tags = [*dict.fromkeys([type_name, *self.resource.tags])]
        own = self.resource
        if type_name == "file" and "path" in self.given.sensitive:
            # Titles are logged and reported.
            parameters = parameters | {"path": Sensitive(title)}
            title = title.replace(self.given.required_path("path"), str(own), 1)
        return Resource(
            Reference.of(type_name, title), inherited | parameters, tags, own.location, False, own.containers
        )


class Passive(Provider[None]):
    """A resource that changes nothing by itself."""

    def read(self) -> None:
        return None

    def plan(self, have: None) -> Iterable[Change]:
        return ()
