"""`%{...}` in data and in hiera.yaml."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

from bunraku_catalog.values import Value, from_key, to_key
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.dotted_keys import follow, split_key
from bunraku_compiler.evaluator.state import Scope
from bunraku_compiler.values.basic import MISSING
from bunraku_compiler.values.text import ruby_text

_PLACEHOLDER = re.compile(r"%\{([^}]*)\}")
_METHOD = re.compile(r"""(\w+)\((?:"([^"]+)"|'([^']+)')\)""")
_EMPTY = ("", "::", '""', "''", '"::"', "'::'")
_CALLERS = ("calling_class", "calling_class_path", "calling_module")


class Lookups(Protocol):
    """Answers the lookups that data and backends make."""

    def lookup(self, key: str, context: "Context") -> Value:
        """The value, or MISSING."""


@dataclass(slots=True)
class Context:
    """One lookup, and those that it leads to."""

    scope: Scope
    hiera: Lookups | None  # None while hiera.yaml is interpolated, which can look nothing up
    overrides: Mapping[str, Value] = field(default_factory=dict)
    defaults: Mapping[str, Value] = field(default_factory=dict)
    global_only: bool = False
    trail: tuple[str, ...] = ()
    # Set while hiera.yaml is interpolated: each variable that was used, with its value.
    used: dict[str, Value] | None = None
    # Set by `hiera` and its kin: the paths that the caller puts before a version 3 hierarchy.
    first_paths: tuple[str, ...] | None = None
    in_version_3: bool = False
    # Whether an unknown variable is empty, as it is in a path of version 5.
    is_lenient: bool = False

    def entering(self, name: str) -> "Context":
        if name in self.trail:
            raise CompileError(f"Recursive lookup: {' -> '.join([*self.trail, name])}")
        return Context(
            self.scope,
            self.hiera,
            self.overrides,
            self.defaults,
            self.global_only,
            (*self.trail, name),
            self.used,
            self.first_paths,
            self.in_version_3,
            self.is_lenient,
        )

    def variable(self, expression: str) -> Value:
        name, *segments = split_key(expression)
        name = str(name)
        if name in self.overrides:
            value, used = self.overrides[name], 0
        elif self.in_version_3 and name in _CALLERS:
            value, used = _caller(name, self.scope), 0
        else:
            value, used = self.scope.lookup_path(name, segments)
        if value is MISSING:
            value = self.defaults.get(name, MISSING)
        if value is MISSING and not self.is_lenient:
            value = self.scope.required(name, None)
        value = follow(value, segments[used:], expression)
        value = None if value is MISSING else value
        if self.used is not None and name not in self.overrides:
            self.used[expression] = value
        return value

    def interpolate(self, value: object) -> Value:
        if type(value) is list:
            return [self.interpolate(item) for item in value]
        if type(value) is dict:
            return {to_key(self.interpolate(from_key(key))): self.interpolate(item) for key, item in value.items()}
        if type(value) is not str or "%{" not in value:
            return value
        whole = _PLACEHOLDER.fullmatch(value)
        if whole and (method := _METHOD.fullmatch(whole[1].strip())) and method[1] == "alias" and self.used is None:
            return self._lookup(method[2] or method[3])
        secrets, parts = self.scope.compilation.secrets, []

        def expanded(found: re.Match[str]) -> str:
            inserted = self._expand(found[1].strip())
            text: str = secrets.derived(ruby_text(inserted), inserted)
            parts.append(text)
            return text

        return secrets.joined(secrets.derived(_PLACEHOLDER.sub(expanded, value), value), parts)

    def _expand(self, expression: str) -> Value:
        if expression in _EMPTY:
            return ""
        found = _METHOD.fullmatch(expression)
        method, argument = (found[1], found[2] or found[3]) if found else ("scope", expression)
        if found and self.used is not None:
            raise CompileError(f"hiera.yaml can interpolate only variables, not the method in %{{{expression}}}")
        if method == "literal":
            return argument
        if method == "alias":
            raise CompileError(f"%{{{expression}}} must be the entire string, as an alias keeps its value's type")
        if method not in ("scope", "lookup", "hiera"):
            raise CompileError(f"Unknown interpolation method '{method}'")
        value = self.variable(argument) if method == "scope" else self._lookup(argument)
        return self.entering(f"%{{{expression}}}").interpolate(value) if needs_interpolation(value) else value

    def _lookup(self, key: str) -> Value:
        assert self.hiera is not None
        context = replace(self, in_version_3=False) if self.in_version_3 else self
        value = self.overrides[key] if key in self.overrides else self.hiera.lookup(key, context)
        return self.defaults.get(key, "") if value is MISSING else value


def _caller(name: str, scope: Scope) -> Value:
    """Hiera 3's own variables."""
    if name == "calling_module":
        return scope.lookup_path("module_name", ())[0]
    container = scope.container
    while container.resource.type != "Class" and container.declarer:
        container = container.declarer
    return container.definition.name.replace("::", "/") if name == "calling_class_path" else container.definition.name


def needs_interpolation(value: object) -> bool:
    if type(value) is dict:
        return any(map(needs_interpolation, [*value, *value.values()]))
    return any(map(needs_interpolation, value)) if type(value) is list else type(value) is str and "%{" in value
