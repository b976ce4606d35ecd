"""Finding the inverse of a resource or of a ledger's entry, and the resource that removes its thing."""

from typing import Any

from bunraku_agent.ledger.file import LedgerEntry
from bunraku_agent.providers import TYPES, provider_class
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Context, Provider
from bunraku_agent.providers.inverse import Inverse
from bunraku_catalog.references import Reference
from bunraku_catalog.resources import Resource


def has_inverse(type_name: str) -> bool:
    return type_name in TYPES and provider_class(type_name).inverse is not None


def inverse_for(entry: LedgerEntry) -> Inverse:
    """Its type must have one."""
    inverse = provider_class(entry.type).inverse
    assert inverse is not None
    return inverse


def inverse_of(provider: Provider[Any]) -> Inverse | None:
    """None for a type with no inverse, which a module's own type of a built-in name is too."""
    name = provider.resource.type
    return provider.inverse if provider.inverse and name in TYPES and type(provider) is provider_class(name) else None


def removing_resource(entry: LedgerEntry, title: str) -> Resource:
    assert entry.locator is not None
    attributes = inverse_for(entry).removing(entry.locator) | {"provider": entry.provider}
    return Resource(Reference.of(entry.type, title), attributes, [entry.type, "removal"])


def removing_provider(entry: LedgerEntry, context: Context) -> Provider[Any] | None:
    """None if the entry does not say where the thing is. Raises Invalid."""
    if entry.locator is None or not has_inverse(entry.type):
        return None
    resource = removing_resource(entry, entry.name or "")
    return provider_class(entry.type)(resource, Attributes(resource.attributes()), context)
