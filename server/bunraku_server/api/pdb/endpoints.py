"""What a path under /pdb/query/v4 asks for."""

from dataclasses import dataclass, replace

from bunraku_pdb.query.entities import ENTITIES

# The field that the next segment of a path names one of, and what can follow that.
_PARENTS = {
    "nodes": ("certname", ("facts", "resources")),
    "environments": ("name", ("facts", "resources", "reports", "events")),
    "producers": ("name", ("factsets", "catalogs", "reports")),
    "factsets": ("certname", ("facts",)),
    "catalogs": ("certname", ("edges", "resources")),
    "reports": ("hash", ("events", "logs", "metrics")),
}
# The field by which children refer to such a parent.
_REFERENCES = {"environments": "environment", "producers": "producer", "reports": "report"}
_SUFFIXES = {"facts": ("name", "value"), "resources": ("type", "title"), "package_inventory": ("certname",)}
_COUNTS = ("event_counts", "aggregate_event_counts")
_SHOW_INACTIVE = {"reports", "events", "catalogs", *_COUNTS}


@dataclass(frozen=True)
class Endpoint:
    """The entity that a path queries, and the restrictions that it implies."""

    entity: str | None
    restrictions: tuple[tuple[str, str], ...] = ()
    active_only: bool = True
    # The entity, field and value of a row that must exist.
    parent: tuple[str, str, str] | None = None
    # The answer is the one row, not a list.
    single: bool = False
    # The answer is the `data` of this field of the one row.
    part: str | None = None


def find_endpoint(segments: list[str]) -> Endpoint | None:
    if not segments:
        return Endpoint(None)
    entity, rest = segments[0].replace("-", "_"), segments[1:]
    if entity not in ENTITIES and entity not in _COUNTS:
        return None
    if rest and entity in _PARENTS:
        return _below(entity, rest[0], rest[1:])
    fields = _SUFFIXES.get(entity, ())
    if rest and not fields:
        return None
    # Some clients leave the slashes of a title unescaped.
    last = len(fields) - 1
    values = [*rest[:last], "/".join(rest[last:])] if len(rest) > len(fields) else rest
    return Endpoint(entity, tuple(zip(fields, values, strict=False)), entity not in _SHOW_INACTIVE)


def _below(entity: str, name: str, rest: list[str]) -> Endpoint | None:
    field, children = _PARENTS[entity]
    of_any_type = (("type", "any"),) if entity == "reports" else ()
    own = Endpoint(entity, ((field, name), *of_any_type), active_only=False, parent=(entity, field, name))
    match entity, rest:
        case _, []:
            return replace(own, single=True)
        case "factsets", ["facts"]:
            return own
        case "reports", ["logs" | "metrics" as part]:
            return replace(own, single=True, part=part)
    if rest[0] not in children or (child := find_endpoint(rest)) is None:
        return None
    restrictions = ((_REFERENCES.get(entity, "certname"), name), *child.restrictions)
    return replace(child, restrictions=restrictions, parent=child.parent or own.parent)
