"""Values that a node publishes. Each travels as an empty instance of a defined type, which any agent passes over."""

from bunraku_catalog.secrets import StandIns, redacted
from bunraku_catalog.wire import Json, WireCatalog

OUTPUT_TYPE = "Bunraku::Output"
# An agent sends this fact once it has destroyed what it created. The catalog that it is then given has no outputs.
DESTROYED_FACT = "bunraku_destroyed"


def outputs_of(catalog: WireCatalog) -> dict[str, Json]:
    found = (redacted(resource, StandIns(())) for resource in catalog["resources"] if resource["type"] == OUTPUT_TYPE)
    return {resource["title"]: resource.get("parameters", {}).get("value") for resource in found}
