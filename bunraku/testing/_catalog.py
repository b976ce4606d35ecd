"""A compiled catalog, as a test examines it."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import pairwise
from typing import Any

from bunraku.testing._matching import difference
from bunraku_catalog import resources as applied
from bunraku_catalog.dependencies import dependency_graph
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.references import Reference, capitalized
from bunraku_catalog.secrets import secret_parameters
from bunraku_catalog.steps import End, Step
from bunraku_catalog.wire import WireCatalog, WireResource, for_agent, from_wire
from bunraku_catalog.wording import some_of
from bunraku_compiler.errors import CompileError, conceal, did_you_mean
from bunraku_compiler.python.values import Sensitive, to_python
from bunraku_compiler.request import LogEntry

_QUOTED_TITLE = re.compile(r"""\[(['"])(.*)\1\]\Z""", re.DOTALL)


class Resource:
    """A resource of a catalog. `resource["mode"]` is one of its parameters."""

    def __init__(self, wire: WireResource, secrets: Collection[str]) -> None:
        self.type = wire["type"]
        self.title = wire["title"]
        self.tags: Sequence[str] = tuple(wire["tags"])
        sensitive = wire.get("sensitive_parameters", ())
        values = {name: to_python(from_wire(value)) for name, value in wire.get("parameters", {}).items()}
        self.parameters: Mapping[str, Any] = {
            name: Sensitive(value) if name in sensitive else value for name, value in values.items()
        }
        self._hidden = {*sensitive, *secret_parameters(wire)}
        self._secrets = secrets
        self._place = f" ({wire['file']}:{wire.get('line')})" if "file" in wire else ""

    def __getitem__(self, name: str) -> Any:
        __tracebackhide__ = True
        if name not in self.parameters:
            raise AssertionError(f"{self} has no '{name}'. It has: {', '.join(self.parameters) or 'no parameters'}")
        return self.parameters[name]

    def __contains__(self, name: str) -> bool:
        return name in self.parameters

    def __repr__(self) -> str:
        return conceal(f"{self.type}[{self.title}]", self._secrets)

    def _differences(self, wanted: Mapping[str, object]) -> Iterator[str]:
        for name, value in wanted.items():
            if found := difference(value, self.parameters.get(name), name in self._hidden):
                hint = "" if name in self else did_you_mean(name, self.parameters)
                yield conceal(f"  {name}: {found}{hint}", self._secrets)


class Catalog:
    """What a node would be sent. A resource is named as `File[/etc/motd]`, by its title, an alias or its namevar."""

    def __init__(self, wire: WireCatalog, logs: Sequence[LogEntry], secrets: Collection[str]) -> None:
        """Tests get one from a Site. It raises CompileError for what an agent would refuse, such as a cycle."""
        __tracebackhide__ = True
        self.certname = wire["name"]
        self.classes: Sequence[str] = tuple(wire["classes"])
        self.warnings: Sequence[str] = tuple(entry.message for entry in logs if entry.level == "warning")
        self._exports = [each for each in wire["resources"] if each["exported"]]
        self._exported = {Reference.of(each["type"], each["title"]): Resource(each, secrets) for each in self._exports}
        own = (each for each in wire["resources"] if "virtual" not in each)
        self._own = {Reference.of(each["type"], each["title"]): Resource(each, secrets) for each in own}
        try:
            self._applied = applied.Catalog.from_wire(for_agent(wire))
            self._graph = dependency_graph(self._applied)
        except BunrakuError as error:
            raise CompileError(conceal(str(error), secrets)) from None

    def __repr__(self) -> str:
        return f"<the catalog of {self.certname}, with {len(self._own)} resources>"

    def __contains__(self, reference: str) -> bool:
        return self._applied.find(_parse(reference)) is not None

    def __getitem__(self, reference: str) -> Resource:
        __tracebackhide__ = True
        return self._own[self._find(reference).reference]

    def resources(self, type: str | None = None, *, exported: bool = False) -> list[Resource]:
        """Those of a type or all, in the catalog's order. With `exported`, those that the node exports."""
        listed = self._exported if exported else self._own
        return [each for reference, each in listed.items() if type is None or reference.type == capitalized(type)]

    def assert_has(self, reference: str, /, **parameters: object) -> Resource:
        """Each parameter is a value, a regular expression to find, a function that judges it, or None for unset."""
        __tracebackhide__ = True
        return _having(self[reference], parameters)

    def assert_exports(self, reference: str, /, **parameters: object) -> Resource:
        """As `assert_has`, for a resource that the node exports."""
        __tracebackhide__ = True
        if (wanted := _parse(reference)) not in self._exported:
            hint = " It is in the catalog, but is not exported." if reference in self else ""
            raise AssertionError(f"{self.certname} exports no {wanted}.{hint}{_near(wanted, self._exported)}")
        return _having(self._exported[wanted], parameters)

    def precedes(self, first: str, then: str) -> bool:
        """Whether relationships put one before the other, by any way. The order of the manifest does not count."""
        __tracebackhide__ = True
        return self._find(then) in self._reached(first, by_refresh=False)

    def notifies(self, source: str, target: str) -> bool:
        """Whether a change of one refreshes the other: directly, through classes, or through other refreshes."""
        __tracebackhide__ = True
        return self._find(target) in self._reached(source, by_refresh=True)

    def assert_order(self, first: str, then: str, /, *later: str) -> None:
        """Each `precedes` the next."""
        __tracebackhide__ = True
        for one, other in pairwise([first, then, *later]):
            if not self.precedes(one, other):
                reason = "It comes after it" if self.precedes(other, one) else "No relationship orders the two"
                after = self._listed(self._reached(one, by_refresh=False))
                raise AssertionError(
                    f"{self[one]} does not come before {self[other]}. {reason}.\n  It precedes: {after}"
                )

    def assert_notifies(self, source: str, target: str, /) -> None:
        __tracebackhide__ = True
        if not self.notifies(source, target):
            hint = " It only comes before it." if self.precedes(source, target) else ""
            notified = self._listed(self._reached(source, by_refresh=True))
            raise AssertionError(f"{self[source]} does not notify {self[target]}.{hint}\n  It notifies: {notified}")

    def _find(self, reference: str) -> applied.Resource:
        __tracebackhide__ = True
        wanted = _parse(reference)
        if (found := self._applied.find(wanted)) is None:
            hint = " It is only exported." if wanted in self._exported else ""
            raise AssertionError(f"The catalog has no {wanted}.{hint}{_near(wanted, self._own)}")
        return found

    def _reached(self, reference: str, by_refresh: bool) -> dict[Step, None]:
        """What follows all that a resource holds, the nearest first."""
        __tracebackhide__ = True
        resource = self._find(reference)
        waiting: list[Step] = [End(resource) if End(resource) in self._graph.after else resource]
        reached: dict[Step, None] = {}
        for step in waiting:
            for then, refreshes in self._graph.after[step].items():
                if then not in reached and (refreshes or not by_refresh):
                    reached[then] = None
                    if not by_refresh or _passes_refreshes(then):
                        waiting.append(then)
        return reached

    def _listed(self, steps: Collection[Step]) -> str:
        return some_of([repr(self._own[each.reference]) for each in steps if not isinstance(each, End)]) or "nothing"


def _passes_refreshes(step: Step) -> bool:
    """Of a module's own type nothing is known here, so it is taken to have a refresh."""
    return isinstance(step, End) or step.schema is None or step.schema.refreshable


def _parse(reference: str) -> Reference:
    """The title may be in quotes, as in a manifest."""
    try:
        return Reference.parse(_QUOTED_TITLE.sub(r"[\2]", reference))
    except BunrakuError as error:
        raise ValueError(str(error)) from None


def _having(resource: Resource, parameters: Mapping[str, object]) -> Resource:
    __tracebackhide__ = True
    if differences := list(resource._differences(parameters)):
        raise AssertionError("\n".join([f"{resource}{resource._place} differs:", *differences]))
    return resource


def _near(wanted: Reference, among: Mapping[Reference, Resource]) -> str:
    """Those with its title, and those of its type with the most alike titles."""
    kin = {each.title: each for each in among if each.type == wanted.type}
    near = [each for each in among if each.title == wanted.title]
    near += [kin[title] for title in get_close_matches(wanted.title, kin, 5, 0)]
    if not near:
        return f"\n  Its types: {', '.join(sorted({each.type for each in among})) or 'none'}"
    return "".join(["\n  The nearest:", *(f"\n    {among[each]}" for each in near)])
