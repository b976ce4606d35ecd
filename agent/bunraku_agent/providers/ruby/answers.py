"""Answers what a module's type asks about the catalog, the host and the agent's own types."""

from pathlib import Path

from bunraku_agent.errors import describe
from bunraku_agent.host.diffs import unified_diff
from bunraku_agent.host.disk import chunks_of, status_of
from bunraku_agent.providers import TYPES, provider_class
from bunraku_agent.providers.base import Context
from bunraku_agent.providers.ruby.declarations import Declarations, hidden_if
from bunraku_agent.providers.ruby.exchange import type_mismatch
from bunraku_agent.providers.sources import Query
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.references import Reference
from bunraku_catalog.resources import Resource
from bunraku_catalog.types import CORE_TYPES, known_schema
from bunraku_catalog.values import Sensitive, Value
from bunraku_catalog.versions import compare_versions
from bunraku_ruby.fork import Raise

# How specific Puppet's own default provider is on Linux: 100 for each fact that it names, and one for each ancestor.
_RANKS = {"package": 107, "service": 207, "exec": 105}


class _Unavailable(Exception):
    """Something that only a compile has."""


class Answers:
    """Serves the questions that need nothing of the Ruby process's state."""

    def __init__(self, context: Context, declarations: Declarations) -> None:
        self._context = context
        self._declarations = declarations

    def answer(self, question: str, arguments: list[Value]) -> Value:
        context = self._context
        match question, arguments:
            case "catalog", [about, *rest]:
                return self._about_catalog(about, rest)
            case "set", [number, name, value, sensitive]:
                return self._set(self._declarations.at(number), name, hidden_if(sensitive, value))
            case "resolve", [number, name]:
                context.resolver.resolve(resource := self._declarations.at(number), [name])
                value = resource.parameters[name]
                return value.value if isinstance(value, Sensitive) else value
            case "stop", []:
                context.cancelled = True
                return None
            case "mismatch", [type_text, value]:
                return type_mismatch(type_text, value)
            case "versioncmp", [left, right, ignore_trailing_zeroes]:
                return compare_versions(left, right, ignore_trailing_zeroes)
            case "facts", []:
                return dict(context.setup.ruby.facts())
            case "setting", [name]:
                return self._setting(name)
            case "run mode", []:
                return "user" if self._setting("name") == ["apply"] else "agent"
            case "label", [step, path, *parts]:
                return _about_label(step, path, *parts)
            case "source" | "download" | "diff" | "back up", _:
                return self._about_files(question, arguments)
        return self._about_types(question, arguments)

    def in_ruby(self, error: Exception) -> Raise | None:
        if isinstance(error, _Unavailable):
            return Raise("Bunraku::Unsupported", str(error))
        return Raise("Puppet::Error", describe(error)) if isinstance(error, BunrakuError | OSError) else None

    def _setting(self, name: str) -> list[Value]:
        setup = self._context.setup
        if name == "noop":
            return [setup.settings.noop or setup.dry_run]
        if name == "show_diff":
            return [setup.settings.show_diff]
        settings = self._context.once("puppet settings", setup.ruby.puppet_settings)
        return [settings[name]] if name in settings else []

    def _about_catalog(self, question: str, arguments: list[Value]) -> Value:
        catalog, declarations = self._context.catalog, self._declarations
        match question, arguments:
            case "find", [type_name, title]:
                found = catalog.find(Reference.of(type_name, title))
                return found and declarations.number_of(found)
            case "numbers", [known]:
                return None if known == len(catalog.resources) else list(map(declarations.number_of, catalog.resources))
            case "describe", [numbers]:
                native = (each for each in map(declarations.at, numbers) if not self._is_in_ruby(each))
                return [declarations.describe(each, each.attributes()) for each in native]
            case "container", [number]:
                containers = declarations.at(number).containers
                return declarations.number_of(containers[0]) if containers else None
        raise _Unavailable(f"catalog.{question}")

    def _is_in_ruby(self, resource: Resource) -> bool:
        return not resource.is_container and self._context.providers.kind_of(resource).in_ruby

    def _set(self, resource: Resource, name: str, value: Value) -> None:
        before = resource.parameters
        resource.parameters = before | {name: value}
        try:
            self._context.providers.rebuild(resource)
        except BunrakuError:
            resource.parameters = before
            raise

    def _about_files(self, question: str, arguments: list[Value]) -> Value:
        sources = self._context.sources
        match question, arguments:
            case "source", [url]:
                entry = sources.origin(url).describe(url, Query(follow_links=True))
                return entry and [entry.kind, str(entry.checksum or "")]
            case "download", [url, path]:
                with Path(path).open("wb") as file:
                    file.writelines(sources.content(url))
            case "diff", [old, new]:
                return unified_diff(old, chunks_of(old), chunks_of(new))
            case "back up", [path]:
                from bunraku_agent.providers.file.filebucket import back_up

                back_up(path, "puppet", self._context)
        return None

    def _about_types(self, question: str, arguments: list[Value]) -> Value:
        context = self._context
        match question, arguments:
            case "core type?", [name]:
                return name in CORE_TYPES
            case "type?", [name]:
                return context.providers.knows(name)
            case "native?", [name]:
                return not context.providers.kind_named(name).in_ruby
            case "schema", [name]:
                declared = context.catalog.by_type.get(name)
                schema = declared[0].schema if declared else known_schema(name)
                return schema and [sorted(schema.attributes or ()), list(schema.namevars)]
            case "providers", [name]:
                return [list(provider_class(name).names), self._default_provider(name), _RANKS.get(name, 7)]
            case "current", [name, title, given]:
                return context.providers.build_native(Resource(Reference.of(name, title), given)).current_properties()
            case "instances", [name] if name in TYPES:
                return [list(each) for each in provider_class(name).on_host(name, context)]
        raise _Unavailable(f"Asking for a {question} on a node")

    def _default_provider(self, type_name: str) -> str | None:
        try:
            return self._context.providers.build_native(Resource(Reference.of(type_name, "/any"), {})).provider_name
        except BunrakuError:
            return None  # The agent has none for this host.


def _about_label(step: str, path: str, parts: dict[str, str] | None = None) -> Value:
    from bunraku_agent.providers.file import selinux

    if not selinux.takes_labels(path):
        return None
    if step == "set":
        selinux.relabel(path, parts or {})
    elif step in ("current", "default"):
        status = status_of(path)
        label = selinux.default_label(path, status.st_mode if status else 0) if step == "default" else None
        label = selinux.label_of(path) if status and label is None else label
        return ":".join(label.values()) if label else None
    return True
