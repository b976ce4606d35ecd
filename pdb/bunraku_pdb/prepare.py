"""Turns facts and compiled catalogs into PuppetDB's form. It imports no database code, so workers can call it."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from bunraku_catalog.rich_text import as_text, readable
from bunraku_catalog.secrets import StandIns, redacted
from bunraku_catalog.types import CORE_TYPES, MODULE_TYPES
from bunraku_catalog.values import REDACTED
from bunraku_catalog.wire import Json, WireCatalog, WireResource
from bunraku_pdb.jsontext import clean, dumps, text_of
from bunraku_pdb.secrecy.holders import find_secrets

_Address = tuple[str, str]

# The metaparameter, its edge, and whether the resource that holds it comes first.
_ORDERINGS = (
    ("before", "before", True),
    ("require", "required-by", False),
    ("notify", "notifies", True),
    ("subscribe", "subscription-of", False),
)
# Raise this when `prepare_catalog` gives something else, or unchanged catalogs would keep their old rows.
_FORM = 1
_SCHEMAS = {**MODULE_TYPES, **CORE_TYPES}
_UNORDERED = frozenset({"alias", "audit", "before", "notify", "require", "subscribe", "tag"})


class PreparedFacts(dict[str, str]):
    """The JSON text of each fact."""


def prepare_facts(values: Mapping[str, Json]) -> PreparedFacts:
    if isinstance(values, PreparedFacts):
        return values
    return PreparedFacts({name if name.isidentifier() else clean(name): text_of(each) for name, each in values.items()})


@dataclass(frozen=True, slots=True)
class CatalogHead:
    """All that the store needs of a catalog which it already has."""

    certname: str
    environment: str
    code_id: str | None
    # Equal for two compiles that would be stored alike. It covers secrets, so only its keyed digest is stored.
    fingerprint: bytes = field(repr=False)
    # Which resources hold secrets, as `find_secrets` says.
    secrets: bytes | None = field(repr=False)


@dataclass(frozen=True, slots=True)
class PreparedCatalog(CatalogHead):
    # JSON, as the command `replace catalog` has them.
    resources: bytes = field(repr=False)
    edges: bytes = field(repr=False)
    # JSON: the exported resources as compiled, secrets included.
    exports: bytes = field(repr=False)
    has_secrets: bool


def head_of(catalog: WireCatalog) -> CatalogHead:
    fingerprint = hashlib.sha256(dumps([_FORM, catalog["resources"], catalog["edges"]])).digest()
    secrets = find_secrets(catalog["resources"])
    return CatalogHead(catalog["name"], catalog["environment"], catalog["code_id"], fingerprint, secrets)


def prepare_catalog(catalog: WireCatalog) -> PreparedCatalog:
    compiled = catalog["resources"]
    stand_ins = StandIns(compiled)
    resources = [stored_form(resource) for resource in compiled]
    edges = [
        {"source": _spec(source, stand_ins), "target": _spec(target, stand_ins), "relationship": relationship}
        for source, target, relationship in dict.fromkeys(_edges(catalog, resources))
    ]
    secret = [place for place, resource in enumerate(compiled) if "secrets" in resource]
    for place in secret:
        resources[place] = _without_secrets(compiled[place], stand_ins)
    exports = dumps([_exported(resource) for resource in catalog["resources"] if resource["exported"]])
    head = head_of(catalog)
    return PreparedCatalog(
        head.certname,
        head.environment,
        head.code_id,
        head.fingerprint,
        head.secrets,
        dumps(resources),
        dumps(edges),
        exports,
        bool(secret),
    )


def _exported(resource: WireResource) -> dict[str, Json]:
    return {key: value for key, value in resource.items() if key != "virtual"}


def _without_secrets(resource: WireResource, stand_ins: StandIns) -> dict[str, Json]:
    """As with Sensitive, a parameter that is secret as a whole is left out."""
    shown = redacted(resource, stand_ins)
    shown["parameters"] = {name: data for name, data in shown.get("parameters", {}).items() if data is not REDACTED}
    return stored_form(shown)


def stored_form(resource: WireResource) -> dict[str, Json]:
    """Without its Sensitive values, and with any other secret."""
    hidden = resource.get("sensitive_parameters", ())
    parameters = {
        name: value if type(value) is str else readable(value)
        for name, value in resource.get("parameters", {}).items()
        if name not in hidden
    }
    if aliases := _aliases(resource, parameters):
        parameters["alias"] = aliases
    for name in _UNORDERED.intersection(parameters):
        if type(parameters[name]) is list:
            parameters[name] = sorted(parameters[name], key=as_text)
    return {
        "type": resource["type"],
        "title": resource["title"],
        "exported": resource["exported"],
        "file": resource.get("file"),
        "line": resource.get("line"),
        "tags": resource["tags"],
        "parameters": parameters,
    }


def _aliases(resource: WireResource, parameters: dict[str, Json]) -> list[Json]:
    """The names other than its title by which a resource can be referred to."""
    schema = _SCHEMAS.get(resource["type"].lower())
    namevars = schema.namevars if schema else ("name",)
    if len(namevars) != 1:
        return []
    aliases = list(_flat(parameters.get("alias")))
    name = parameters.get(namevars[0])
    if (schema is None or schema.isomorphic) and name not in (None, resource["title"], *aliases):
        aliases.append(name)
    return aliases


def _edges(catalog: WireCatalog, resources: list[dict[str, Json]]) -> Iterator[tuple[_Address, _Address, str]]:
    known: dict[str, _Address] = {}
    for resource in resources:
        kind, title = address = resource["type"], resource["title"]
        known[f"{kind}[{title}]"] = address
        for alias in _flat(resource["parameters"].get("alias")):
            known.setdefault(f"{kind}[{alias}]", address)

    def find(reference: Json) -> _Address | None:
        text = str(reference)
        return known.get(text) or (known.get(text[:-1].rstrip("/") + "]") if text.startswith("File[") else None)

    for edge in catalog["edges"]:
        if (source := find(edge["source"])) and (target := find(edge["target"])):
            yield source, target, "contains"
    for resource, compiled in zip(resources, catalog["resources"], strict=True):
        if compiled.get("virtual"):
            continue
        own = resource["type"], resource["title"]
        for parameter, relationship, comes_first in _ORDERINGS:
            # The compiler has checked each reference. One that only a type's own title patterns resolve gets no edge.
            for other in filter(None, map(find, _flat(resource["parameters"].get(parameter)))):
                yield (own, other, relationship) if comes_first else (other, own, relationship)


def _flat(value: Json) -> Iterator[Json]:
    if type(value) is list:
        for item in value:
            yield from _flat(item)
    elif value is not None:
        yield value


def _spec(address: _Address, stand_ins: StandIns) -> dict[str, str]:
    return {"type": address[0], "title": stand_ins.title(*address)}
