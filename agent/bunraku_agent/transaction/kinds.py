"""Which code applies each resource: the agent's own, or a module's Python or Ruby.

A module's definition wins. The native provider stands in only for the very files that it was tested equal to.
"""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from bunraku_agent.errors import Failure
from bunraku_agent.providers import TYPES, provider_class
from bunraku_agent.providers.base import Context, Provider
from bunraku_agent.providers.ruby.modules import ModuleTypes, may_be_default
from bunraku_agent.providers.setup import Setup
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.resources import Catalog, Resource
from bunraku_catalog.schemas import PLUGIN_FOLDER, TypeSchema
from bunraku_catalog.types import CORE_TYPES
from bunraku_catalog.values import flattened

if TYPE_CHECKING:
    from bunraku_agent.providers.ruby.session import Session

Kind: TypeAlias = type[Provider[Any]]


class Kinds:
    """Ruby starts when the first resource that needs it is asked about."""

    def __init__(self, setup: Setup, context: Callable[[], Context]) -> None:
        self._setup = setup
        self._context = context
        self._modules = ModuleTypes(setup.plugin_folders)
        self._by_type: dict[str, Kind] = {}
        self._in_ruby: dict[str, Kind] = {}
        # Of each type with a native provider: the providers that modules add to it, with their files.
        self._added: dict[str, dict[str, str]] = {}
        self._defaults: dict[str, str | None] = {}
        self._schemas: dict[str, TypeSchema] = {}

    @cached_property
    def session(self) -> "Session":
        from bunraku_agent.providers.ruby.session import Session

        return Session(self._context())

    @property
    def uses_ruby(self) -> bool:
        return bool(self._in_ruby)

    def load_python_types(self, catalog: Catalog) -> bool:
        """As in the compile, a module's own type wins over the agent's of the same name, unless that is Puppet's."""
        folders = [folder / PLUGIN_FOLDER / "types" for folder in self._setup.plugin_folders]
        wanted = [name for name, resources in catalog.by_type.items() if resources and name not in CORE_TYPES]
        for folder in filter(os.path.isdir, folders):
            for name in wanted:
                file = folder / f"{name}.py"
                if name not in self._by_type and file.is_file() and not self._modules.type_file(name):
                    from bunraku_agent.providers.python import load_type

                    self._schemas[name], self._by_type[name] = load_type(file)
                    for resource in catalog.by_type[name]:
                        resource.own_schema = self._schemas[name]
        return bool(self._by_type)

    def knows(self, type_name: str) -> bool:
        return type_name in TYPES or type_name in self._by_type or self._modules.type_file(type_name) is not None

    def refuse_unknown(self, catalog: Catalog) -> None:
        if unknown := {name: found for name, found in catalog.by_type.items() if found and not self.knows(name)}:
            lines = [f"  {name}: {len(found)}, such as {found[0]}" for name, found in sorted(unknown.items())]
            advice = "Add the module of each to the environment. Puppet's bundled types are in modules named *_core."
            raise BunrakuError("\n".join(["no module on this node defines these resource types:", *lines, advice]))

    def named(self, type_name: str) -> Kind:
        """For the resources of a type that name no provider of a module's."""
        if type_name not in self._by_type:
            if not self.knows(type_name):
                raise Failure(f"no module defines the resource type {type_name}")
            self._by_type[type_name] = self._choose(type_name)
        return self._by_type[type_name]

    def of(self, resource: Resource) -> Kind:
        name = resource.type
        if resource.always_native:
            return provider_class(name)
        kind = self._by_type.get(name) or self.named(name)
        if added := self._added.get(name):
            chosen = next(iter(flattened(resource.parameters.get("provider"))), None) or self._default_of(name)
            if isinstance(chosen, str) and chosen in added:
                return self._ruby(name, added[chosen])
        return kind

    def give_schema(self, resource: Resource) -> None:
        """A Ruby type's attributes, names and relationships are its own, whatever the agent knows of that name."""
        if self.of(resource).in_ruby and resource.type not in CORE_TYPES:
            resource.own_schema = replace(_ANY_TYPE, name=resource.type)
        elif resource.type in self._schemas:
            resource.own_schema = self._schemas[resource.type]

    def leave_to_ruby(self, type_name: str) -> bool:
        """For a native provider that stands in for a module, and refuses a resource. Returns whether Ruby can try."""
        file = self._own_definition(type_name)
        release = file and not self.named(type_name).in_ruby and self._modules.tested_release(type_name)
        if not (file and release and self.session.has_ruby):
            return False
        self._by_type |= {name: self._ruby(name, file) for name in release["types"]}
        return True

    def _own_definition(self, type_name: str) -> str | None:
        return None if type_name in CORE_TYPES else self._modules.type_file(type_name)

    def _choose(self, type_name: str) -> Kind:
        tested: set[str] = set()
        if file := self._own_definition(type_name):
            if not (release := self._modules.tested_release(type_name)):
                return self._ruby(type_name, file)
            tested.update(release["files"])
        providers = self._modules.provider_files(type_name).items()
        self._added[type_name] = {
            name: path for name, path in providers if f"puppet/provider/{type_name}/{name}.rb" not in tested
        }
        return provider_class(type_name)

    def _default_of(self, type_name: str) -> str | None:
        """Ruby is asked only if a module's provider claims to be a default, and there is a type for it to load."""
        if type_name not in self._defaults:
            has_type = type_name in _WITH_PROVIDERS or self._own_definition(type_name)
            file = next(filter(may_be_default, self._added[type_name].values()), None) if has_type else None
            self._defaults[type_name] = file and self.session.call(file, "default_provider", type_name)
        return self._defaults[type_name]

    def _ruby(self, type_name: str, file: str) -> Kind:
        if type_name not in self._in_ruby:
            from bunraku_agent.providers.ruby.provider import ruby_kind

            self._in_ruby[type_name] = ruby_kind(type_name, file, self.session)
        return self._in_ruby[type_name]


_ANY_TYPE = TypeSchema("", attributes=None, isomorphic=False)
# Those of Puppet's own types that the shim defines in Ruby.
_WITH_PROVIDERS = ("exec", "group", "package", "service", "user")
