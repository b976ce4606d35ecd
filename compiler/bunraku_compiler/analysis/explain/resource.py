"""Where a resource of a catalog comes from, and what set each of its attributes."""

from collections.abc import Iterator
from typing import NamedTuple

from bunraku_catalog.references import Reference
from bunraku_catalog.secrets import StandIns
from bunraku_catalog.wording import printable
from bunraku_compiler.analysis.explain.showing import shown_text
from bunraku_compiler.errors import CompileError, Position, did_you_mean, locate
from bunraku_compiler.evaluator.resource import Attribute, Resource
from bunraku_compiler.evaluator.run import compile_catalog
from bunraku_compiler.evaluator.state import Compilation
from bunraku_compiler.functions.finder import functions_of


class Setting(NamedTuple):
    """An attribute, and what gave it its value."""

    name: str
    value: str
    origin: str


class Provenance(NamedTuple):
    """All of it is printable, and without secrets unless they were asked for."""

    reference: str
    path: list[str]  # how it came into the catalog, from the inside out
    remark: str | None
    attributes: list[Setting]
    functions: list[str]


def trace_resource(compilation: Compilation, reference: Reference, show_sensitive: bool) -> Provenance:
    catalog = compile_catalog(compilation)
    secrets = None if show_sensitive else compilation.secrets
    stand_ins = StandIns(() if show_sensitive else catalog["resources"])
    resource = _find(compilation, reference, stand_ins)

    def shown(text: str) -> str:
        return printable(stand_ins.within(text))

    return Provenance(
        reference=shown(str(resource.reference)),
        path=list(map(shown, _path(resource))),
        remark=_remark(resource),
        attributes=[
            Setting(shown(name), shown(shown_text(each.value, secrets)), shown(_origin(resource, each, compilation)))
            for name, each in resource.attributes.items()
        ],
        functions=list(map(shown, _functions(compilation))),
    )


def explain_resource(compilation: Compilation, reference: Reference, show_sensitive: bool) -> str:
    found = trace_resource(compilation, reference, show_sensitive)
    lines = [found.reference, *(f"  {step}" for step in found.path)]
    if found.remark:
        lines.append(found.remark)
    lines.append("Attributes:" if found.attributes else "It has no attributes.")
    for name, value, origin in found.attributes:
        lines += [f"  {name} => {value}", f"    {origin}"]
    if found.functions:
        lines += ["Functions in this compile:", *(f"  {each}" for each in found.functions)]
    return "".join(f"{line}\n" for line in lines)


def _path(resource: Resource) -> Iterator[str]:
    yield _arrival(resource)
    holder = resource.container.resource
    while holder is not holder.container.resource:
        yield f"in {holder.reference}, {_arrival(holder)}"
        holder = holder.container.resource
    yield "in the main manifest"


def _remark(resource: Resource) -> str | None:
    form = "exported" if resource.exported else "virtual"
    if resource.virtual:
        return f"It is {form}, and this node does not apply it."
    return "It is exported." if resource.exported else None


def _functions(compilation: Compilation) -> list[str]:
    """Whether each function that a module writes in Ruby ran natively or not."""
    reasons = {name: functions_of(compilation).explanation(name) for name in sorted(compilation.functions_called)}
    return [f"{name}: {reason}" for name, reason in reasons.items() if reason]


def _find(compilation: Compilation, reference: Reference, stand_ins: StandIns) -> Resource:
    catalog, title = compilation.catalog, reference.title
    unquoted = title[1:-1] if len(title) > 1 and title[0] == title[-1] and title[0] in "'\"" else title
    if found := catalog.find(reference) or catalog.find(Reference.of(reference.type, unquoted)):
        return found
    kin = {stand_ins.title(*each.reference): each for each in catalog.by_type.get(reference.type, ())}
    if unquoted in kin:
        return kin[unquoted]
    hint = did_you_mean(unquoted, (title for title in kin if not compilation.secrets.within(title)))
    raise CompileError(f"The catalog of {compilation.node.name} has no {reference}.{hint}")


def _at(position: Position | None) -> str:
    return f" at {locate(position)}" if position else ""


def _arrival(holder: Resource) -> str:
    if holder.type == "Node":
        return f"defined{_at(holder.position)}"
    if holder.exporter:
        return f"exported by {holder.exporter}, and collected{_at(holder.position)}"
    if holder.position is None:
        return (
            "given by the node classifier" if holder.definition and holder.definition.name else "part of every catalog"
        )
    included = holder.type == "Class" and holder.owner is holder.definition
    return f"{'included' if included else 'declared'}{_at(holder.position)}"


def _origin(resource: Resource, attribute: Attribute, compilation: Compilation) -> str:
    if attribute.origin == "Hiera" and resource.definition:
        scope = compilation.classes[resource.definition.name]
        places = compilation.hiera.origin(f"{resource.definition.name}::{attribute.name}", scope)
        return f"from Hiera, which has it in {places}"
    if attribute.origin == "container":
        return "inherited from what contains it"
    within = f", in {attribute.owner.name}" if attribute.owner.name and attribute.owner is not resource.owner else ""
    return f"set by {attribute.origin}{_at(attribute.position)}{within}"
