"""`bunraku resource`: the things of one type as the host has them, and a change to one of them."""

from collections.abc import Callable, Iterator
from contextlib import closing

from bunraku_agent.errors import Failure, Invalid, describe
from bunraku_agent.providers.base import Context, Provider
from bunraku_agent.providers.deferred import Functions, Resolver
from bunraku_agent.providers.setup import Setup
from bunraku_agent.runs.immediate import apply_at_once
from bunraku_agent.transaction.preparation import Prepared
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.references import Reference
from bunraku_catalog.reports import Report
from bunraku_catalog.resources import Catalog, Resource
from bunraku_catalog.values import Value
from bunraku_catalog.wire import Json

Properties = dict[str, Json]


def change(
    reference: Reference, values: dict[str, Value], setup: Setup, report: Report, functions: Callable[[], Functions]
) -> None:
    setup.settings.data_dir.mkdir(0o750, parents=True, exist_ok=True)
    apply_at_once(Catalog([Resource(reference, dict(values), [reference.type.lower()])]), setup, report, functions)
    report.completed = True


def read(
    type_name: str, title: str | None, values: dict[str, Value], setup: Setup, functions: Callable[[], Functions]
) -> Iterator[tuple[str, Properties]]:
    """Each thing's title and properties. Without a title, all that the host has."""
    with closing(Resolver(functions, setup.log)) as resolver:
        prepared = Prepared(Catalog([]), setup, resolver, False)
        context = prepared.context
        is_readable = prepared.kind_named(type_name).current_properties is not Provider.current_properties
        if not (is_readable or prepared.leave_to_ruby(type_name)) and values:
            return  # Such as an exec, whose log has said what it did.
        kind = prepared.kind_named(type_name)
        if title is not None:
            yield title, _properties(Resource(Reference.of(type_name, title), values), context)
            return
        for found, identity in list(kind.on_host(type_name, context)):
            try:
                yield found, _properties(Resource(Reference.of(type_name, found), identity), context)
            except BunrakuError as error:
                setup.log.warning(str(error))


def _properties(resource: Resource, context: Context) -> Properties:
    try:
        provider = context.providers.build(resource)
        if lacking := provider.lacks():
            raise Failure(f"this host does not have {lacking}")
        found = provider.current_properties() | {"provider": provider.provider_name}
    except (Failure, Invalid, OSError) as error:
        raise BunrakuError(resource.problem(describe(error))) from None
    unset: tuple[Json, ...] = (None, "", [], "absent")
    shown = {name: found[name] for name in sorted(found) if found[name] not in unset}
    return {"ensure": found["ensure"]} | shown if "ensure" in found else shown
