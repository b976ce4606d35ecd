"""All that happens before the first change: a provider for each resource, generated resources, and the graph."""

import os
from typing import Any

from bunraku_agent.errors import Invalid, describe
from bunraku_agent.providers import TYPES, provider_class
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Context, Provider
from bunraku_agent.providers.deferred import Resolver, deferred_parameters
from bunraku_agent.providers.setup import Setup
from bunraku_catalog.dependencies import Edge, dependency_graph
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.resources import Catalog, Resource
from bunraku_catalog.schemas import PLUGIN_FOLDER
from bunraku_catalog.types import CORE_TYPES
from bunraku_catalog.values import Sensitive

_MOST_PROBLEMS_SHOWN = 20


class Prepared:
    """A catalog that is known to be fit to apply. Making one raises BunrakuError if it is not."""

    def __init__(self, catalog: Catalog, setup: Setup, resolver: Resolver, eager: bool) -> None:
        if python_types := _python_types(catalog, setup):
            catalog = Catalog(catalog.resources)  # Their schemas give them names.
        self._python_types = python_types
        _refuse_unknown_types(catalog, python_types)
        self._resolver = resolver
        self._providers: dict[Resource, Provider[Any]] = {}
        # Why a resource could not find the resources that it stands for. It fails in its turn.
        self.failures: dict[Resource, str] = {}
        if eager and (deferred := list(filter(deferred_parameters, catalog.resources))):
            for resource in deferred:
                resolver.resolve(resource)
            catalog = Catalog(catalog.resources)  # A deferred path is a name too.
        self.context = Context(setup, catalog, resolver, self)
        self._check(catalog)
        self.graph = dependency_graph(catalog, *self._generate(catalog))

    def kind_of(self, resource: Resource) -> type[Provider[Any]]:
        return self._python_types.get(resource.type) or provider_class(resource.type)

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
        values = resource.attributes()
        given = Attributes({name: value for name, value in values.items() if name not in (leaving_out or ())})
        schema = resource.schema
        assert schema is not None
        unknown = [name for name in leaving_out or () if not schema.accepts(name)]
        provider = self.kind_of(resource)(resource, given, self.context)
        if unread := unknown + given.unread():
            which = f"the {provider.provider_name} provider" if provider.provider_name else "this agent"
            raise Invalid(f"{which} does not implement {', '.join(map(repr, unread))}", unread[0])
        return provider

    def _check(self, catalog: Catalog) -> None:
        problems = []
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
                    problems.append(resource.problem(str(error)))
        if len(problems) > _MOST_PROBLEMS_SHOWN:
            problems[_MOST_PROBLEMS_SHOWN:] = [f"and {len(problems) - _MOST_PROBLEMS_SHOWN} more"]
        if problems:
            raise BunrakuError("\n".join(problems))

    def _generate(self, catalog: Catalog) -> tuple[list[Edge], list[Edge]]:
        ordered: list[Resource] = []
        implied: list[Edge] = []
        parts: list[Edge] = []
        for resource in catalog.resources:
            if resource.is_container or self.kind_of(resource).generate is Provider.generate:
                ordered.append(resource)
                continue
            place, made = self.kind_of(resource).generates, []
            for each in self._generated_by(resource):
                known = catalog.find(each.reference)
                if known is None and isinstance(each.parameters.get("path"), Sensitive):  # Its title hides its path.
                    known = catalog.find(each.reference._replace(title=each.name))
                if known is None:
                    catalog.index(known := each)
                    made.append(each)
                edge = Edge(known, resource) if place == "before" else Edge(resource, known)
                (parts if place == "inside" else implied).append(edge)
            ordered += [*made, resource] if place == "before" else [resource, *made]
        catalog.resources = ordered
        return implied, parts

    def _generated_by(self, resource: Resource) -> list[Resource]:
        kind = self.kind_of(resource)
        # A user whose password is deferred keeps it deferred, unless it has keys to purge.
        if resource not in self._providers and not kind.may_generate(resource):
            return []
        provider = self.provider_of(resource)
        try:
            made = {each: self.build(each) for each in provider.generate()}
        except (BunrakuError, OSError) as error:
            self.failures[resource] = f"Failed to generate additional resources: {describe(error)}"
            return []
        self._providers |= made
        return list(made)


def lone_context(setup: Setup, resolver: Resolver) -> Context:
    """For providers of things that no catalog holds, such as those of the ledger."""
    return Prepared(Catalog([]), setup, resolver, False).context


def _python_types(catalog: Catalog, setup: Setup) -> dict[str, type[Provider[Any]]]:
    """As in the compile, a module's own type wins over the agent's of the same name, unless that is Puppet's."""
    kinds = {}
    folders = [folder / PLUGIN_FOLDER / "types" for folder in setup.plugin_folders]
    for folder in filter(os.path.isdir, folders):
        for name, resources in catalog.by_type.items():
            if resources and name not in CORE_TYPES and name not in kinds and (folder / f"{name}.py").is_file():
                from bunraku_agent.providers.python import load_type

                schema, kinds[name] = load_type(folder / f"{name}.py")
                for resource in resources:
                    resource.own_schema = schema
    return kinds


def _refuse_unknown_types(catalog: Catalog, python_types: dict[str, type[Provider[Any]]]) -> None:
    known = TYPES.keys() | python_types.keys()
    unknown = {name: found for name, found in catalog.by_type.items() if found and name not in known}
    if unknown:
        lines = [f"  {name}: {len(found)}, such as {found[0]}" for name, found in sorted(unknown.items())]
        advice = "A node that needs them can run the stock Puppet agent against the same server."
        raise BunrakuError("\n".join(["this agent cannot apply resources of these types:", *lines, advice]))
