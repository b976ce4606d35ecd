"""All that happens before the first change: a provider for each resource, generated resources, and the graph."""

from collections.abc import Iterator
from typing import Any

from bunraku_agent.errors import Invalid, describe
from bunraku_agent.providers import provider_class
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Context, Provider
from bunraku_agent.providers.deferred import Resolver, deferred_parameters
from bunraku_agent.providers.setup import Setup
from bunraku_agent.transaction.kinds import Kind, Kinds
from bunraku_catalog.dependencies import Edge, dependency_graph
from bunraku_catalog.errors import BunrakuError, refuse_all
from bunraku_catalog.resources import Catalog, Resource
from bunraku_catalog.values import Sensitive


class Prepared:
    """A catalog that is known to be fit to apply. Making one raises BunrakuError if it is not."""

    def __init__(self, catalog: Catalog, setup: Setup, resolver: Resolver, eager: bool) -> None:
        self._kinds = kinds = Kinds(setup, lambda: self.context)
        self._resolver = resolver
        self._providers: dict[Resource, Provider[Any]] = {}
        # Why a resource could not find the resources that it stands for. It fails in its turn.
        self.failures: dict[Resource, str] = {}
        self._implied: list[Edge] = []
        self._parts: list[Edge] = []
        if kinds.load_python_types(catalog):
            catalog = Catalog(catalog.resources)  # Their schemas give them names.
        kinds.refuse_unknown(catalog)
        if eager and (deferred := list(filter(deferred_parameters, catalog.resources))):
            for resource in deferred:
                resolver.resolve(resource)
            catalog = Catalog(catalog.resources)  # A deferred path is a name too.
        self.context = Context(setup, catalog, resolver, self)
        self._check(catalog)
        if kinds.uses_ruby:
            self._generate_with_ruby(catalog)
        else:
            self._generate(catalog)
        self.graph = dependency_graph(catalog, self._implied, self._parts)

    def knows(self, type_name: str) -> bool:
        return self._kinds.knows(type_name)

    def kind_named(self, type_name: str) -> Kind:
        return self._kinds.named(type_name)

    def leave_to_ruby(self, type_name: str) -> bool:
        return self._kinds.leave_to_ruby(type_name)

    def kind_of(self, resource: Resource) -> Kind:
        return self._kinds.of(resource)

    def provider_of(self, resource: Resource) -> Provider[Any]:
        """Resolves what is still deferred. An error here ends the run."""
        if resource not in self._providers:
            self._resolver.resolve(resource)
            try:
                self._providers[resource] = self.build(resource)
            except Invalid as error:
                raise BunrakuError(resource.problem(str(error))) from None
        return self._providers[resource]

    def build(self, resource: Resource, leaving_out: list[str] | None = None) -> Provider[Any]:
        self._kinds.give_schema(resource)
        return self._built(self._kinds.of(resource), resource, leaving_out or [])

    def build_native(self, resource: Resource) -> Provider[Any]:
        return self._built(provider_class(resource.type), resource, [])

    def rebuild(self, resource: Resource) -> None:
        """After another resource has changed its attributes."""
        waiting = deferred_parameters(resource)
        provider = self.build(resource, waiting)
        if not waiting:
            self._providers[resource] = provider

    def conclude(self) -> None:
        """After the last resource's turn."""
        if self._kinds.uses_ruby:
            self._kinds.session.conclude()

    def _built(self, kind: Kind, resource: Resource, leaving_out: list[str]) -> Provider[Any]:
        given = Attributes({name: value for name, value in resource.attributes().items() if name not in leaving_out})
        schema = resource.schema
        assert schema is not None
        unknown = [name for name in leaving_out if not schema.accepts(name)]
        provider = kind(resource, given, self.context)
        if unread := unknown + given.unread():
            which = f"the {provider.provider_name} provider" if provider.provider_name else "this agent"
            raise Invalid(f"{which} does not implement {', '.join(map(repr, unread))}", unread[0])
        return provider

    def _check(self, catalog: Catalog) -> None:
        problems = dict(self._problems(catalog))
        refused_types = {resource.type for resource in problems}
        if [name for name in refused_types if self.leave_to_ruby(name)]:
            self._providers.clear()
            problems = dict(self._problems(catalog))
        refuse_all([resource.problem(problem) for resource, problem in problems.items()])

    def _problems(self, catalog: Catalog) -> Iterator[tuple[Resource, str]]:
        for resource in catalog.resources:
            if resource.is_container:
                continue
            waiting = deferred_parameters(resource)
            try:
                provider = self.build(resource, waiting)
                if provider.schedule is not None:
                    from bunraku_agent.providers.schedule import find_schedule

                    find_schedule(provider.schedule, catalog)
                if not waiting:
                    self._providers[resource] = provider
            except Invalid as error:
                # Rules that span attributes cannot be judged until the deferred ones are known.
                if not waiting or error.attribute:
                    yield resource, str(error)

    def _generate_with_ruby(self, catalog: Catalog) -> None:
        from bunraku_agent.providers.ruby import checks

        def in_ruby() -> list[Resource]:
            return [each for each in catalog.resources if not each.is_container and self.kind_of(each).in_ruby]

        session = self._kinds.session
        checks.take_step("finish", in_ruby(), session)
        self._generate(catalog)
        checks.take_step("check", in_ruby(), session)
        self._implied += checks.automatic_edges(in_ruby(), session)
        checks.learn_other_titles(catalog, session)

    def _generate(self, catalog: Catalog) -> None:
        ordered = [each for resource in list(catalog.resources) for each in self._with_generated(resource, catalog)]
        catalog.resources = ordered

    def _with_generated(self, resource: Resource, catalog: Catalog) -> list[Resource]:
        """The resource and the new ones that it makes, in the order that they take in the catalog."""
        if resource.is_container or self.kind_of(resource).generate is Provider.generate:
            return [resource]
        made = []
        generated = self._generated_by(resource)
        place = self._providers[resource].generates if generated else "after"
        for each in generated:
            known = catalog.find(each.reference)
            if known is None and isinstance(each.parameters.get("path"), Sensitive):  # Its title hides its path.
                known = catalog.find(each.reference._replace(title=each.name))
            if known is None:
                catalog.index(known := each)
                catalog.resources.append(each)  # The next resource to generate may look for it.
                made += self._with_generated(each, catalog)
            edge = Edge(known, resource) if place == "before" else Edge(resource, known)
            (self._parts if place == "inside" else self._implied).append(edge)
        return [*made, resource] if place == "before" else [resource, *made]

    def _generated_by(self, resource: Resource) -> list[Resource]:
        kind = self.kind_of(resource)
        # A user whose password is deferred keeps it deferred, unless it has keys to purge.
        if resource not in self._providers and not kind.may_generate(resource):
            return []
        provider = self.provider_of(resource)
        find = self.context.catalog.find
        try:
            made = list(provider.generate())
            self._providers |= {each: self.build(each) for each in made if find(each.reference) is not each}
        except (BunrakuError, OSError) as error:
            self.failures[resource] = f"Failed to generate additional resources: {describe(error)}"
            return []
        return made


def lone_context(setup: Setup, resolver: Resolver) -> Context:
    """For providers of things that no catalog holds, such as those of the ledger."""
    return Prepared(Catalog([]), setup, resolver, False).context
