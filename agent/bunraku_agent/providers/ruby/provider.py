"""A resource that a module's Ruby applies. The transaction sees it as it sees any other."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import ClassVar

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Action, Change, Context, Provider, Wording
from bunraku_agent.providers.ruby.declarations import parameters_of
from bunraku_agent.providers.ruby.session import Session
from bunraku_catalog.resources import Resource
from bunraku_catalog.values import Value
from bunraku_catalog.wire import Json

_Differences = list[dict[str, Value]]


class RubyResource(Provider[_Differences]):
    """`ruby_kind` makes a subclass for each type. Ruby both reads and compares, so the state is what differs."""

    in_ruby = True
    disturbs = True
    session: ClassVar[Session]
    type_name: ClassVar[str]
    namevars: ClassVar[list[str]]
    expands: ClassVar[bool]

    def parse(self, given: Attributes) -> None:
        for name in given.unread():
            given.raw(name)
        self.session.conceal(given.secrets())
        # A provider finds its resources by name, some of them before their turns.
        self.context.resolver.resolve(self.resource, [*self.namevars, "name"])
        try:
            found = self.session.declare(self.resource)
        except Failure as error:
            raise Invalid(str(error), self.type_name) from None
        for name in found["sensitive"]:
            given.conceal(name)
        self.session.conceal(given.secrets())
        self.provider_name = found["provider"]
        # The process that found a thing to purge. Its name may be only a place in a list, as a firewall rule's is.
        self._found_in = self.session.starts if found["purges"] else None
        self.generates = "before" if found["first"] else "inside" if self.expands else "after"
        self.refreshes_itself = found["refreshes itself"]
        if found["name"] not in (None, self.resource.reference.title):
            self.context.catalog.add_alias(self.resource, found["name"])

    def lacks(self) -> str | None:
        try:
            lacking: str | None = self.session.ask(self.resource, "lack")
        except Failure as error:
            return f"a working provider: {error}"
        return lacking

    def expand(self) -> Iterable[tuple[Resource, Resource]]:
        made = self._made("expand", self.noop) if self.expands else []
        return [(child, self.resource) for child in made]

    def read(self) -> _Differences:
        found = self.session.ask(self.resource, "compare", self.noop)
        self._read_in = self.session.starts
        self.provider_name = found["provider"]
        self.noop = self.noop or found["noop"]
        self.refreshes_itself = self.refreshes_itself and not found["deleting"]
        differences: _Differences = found["differences"]
        if not differences and self._found_in not in (None, self._read_in):
            raise Failure("It may not be purged: Ruby has ended since it was found, and nothing has this name now")
        self.given.sensitive.update(each["property"] for each in differences if each["sensitive"])
        return differences

    def plan(self, have: _Differences) -> Iterator[Change]:
        for each in have:
            name = each["property"]
            before, after = each["values"]
            old_text, new_text = each["texts"]
            wording = Wording(old_text, new_text, partial(self._step, "word", name), each["own wording"])
            yield Change(
                name,
                before,
                after,
                partial(self._step, "sync", name),
                satisfies_refresh=each["satisfies refresh"],
                wording=wording,
                fault=self.session.scrub(each.get("error", "")),
                before_digest=each["digest"],
            )

    def commit_changes(self) -> None:
        self._step("flush")

    def refresh(self) -> Iterator[Action]:
        yield partial(self.session.ask, self.resource, "refresh")

    def current_properties(self, needed: Collection[str] = ()) -> dict[str, Json]:
        found: dict[str, Json] = self.session.ask(self.resource, "observe")
        return found

    @classmethod
    def unmanaged(cls, context: Context) -> Iterable[tuple[str, dict[str, Value]]]:
        offers = cls.session.call(f"the type {cls.type_name}", "unmanaged", cls.type_name)
        return [(offer["title"], parameters_of(offer)) for offer in offers]

    @classmethod
    def on_host(cls, type_name: str, context: Context) -> Iterable[tuple[str, dict[str, Value]]]:
        offers = cls.session.call(f"the type {type_name}", "instances", type_name)
        return [(offer["title"], parameters_of(offer)) for offer in offers]

    def _generate(self) -> list[Resource]:
        return self._made("generate")

    def _made(self, step: str, *arguments: Value) -> list[Resource]:
        offers = self.session.ask(self.resource, step, *arguments)
        return [self.session.declarations.offered(offer, self.resource) for offer in offers]

    def _step(self, step: str, *arguments: Value) -> Value:
        if self.session.ended_since(self._read_in):
            raise Failure("Ruby has ended since this resource was read")
        return self.session.ask(self.resource, step, *arguments)


def ruby_kind(type_name: str, file: str, session: Session) -> type[RubyResource]:
    """Loads a type and its providers. `file` is why it needs Ruby. Raises Failure."""
    try:
        traits = session.call(file, "describe", type_name)
    except Failure as error:
        raise Failure(f"Could not load the resource type {type_name}: {error}") from None
    generates = traits.pop("generates")
    members = traits | {"session": session, "type_name": type_name}
    return type(type_name, (RubyResource,), members | ({"generate": RubyResource._generate} if generates else {}))
