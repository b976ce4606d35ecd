"""The last steps of a compile, and the catalog's wire form."""

from collections.abc import Callable, Iterable

import orjson

from bunraku_catalog.schemas import METAPARAMETERS, RELATIONSHIPS
from bunraku_catalog.uuids import new_uuid
from bunraku_catalog.values import Sensitive, Value
from bunraku_catalog.wire import Json, WireCatalog, WireResource
from bunraku_compiler.datatypes.references import EntryType
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.catalog import CatalogBuilder
from bunraku_compiler.evaluator.containers import check_parameters
from bunraku_compiler.evaluator.resource import Attribute, Resource
from bunraku_compiler.evaluator.rich_data import encode, encode_strictly
from bunraku_compiler.evaluator.secret_marks import SecretMarks
from bunraku_compiler.evaluator.state import Compilation
from bunraku_compiler.loading.config_version import catalog_version
from bunraku_compiler.values.basic import flatten
from bunraku_compiler.values.binary_strings import BinaryStrings

_PLAIN = frozenset({str, bool, int})
_KINDS = {"Class": "class", "Node": "unknown"}
_INHERITED = sorted(METAPARAMETERS - set(RELATIONSHIPS))


def finish(compilation: Compilation) -> WireCatalog:
    catalog = compilation.catalog
    compilation.relationships.apply()
    compilation.overrides.apply_waiting()
    compilation.extensions.finish(compilation)
    for resource in catalog.resources[3:]:  # after Stage[main], Class[Settings] and Class[main]
        if not resource.evaluated:
            resource.tags |= resource.container.resource.tags
        if resource.definition and not resource.checked:
            check_parameters(resource, compilation.top)
    _pass_down(catalog, compilation.top.container.resource)
    compilation.collectors.check_realized()
    compilation.relationships.check_targets()
    for resource in catalog.renamed:
        catalog.claim_aliases(resource)
    kept = {
        resource: str(resource.reference) for resource in catalog.resources if resource.exported or not resource.virtual
    }
    marks = SecretMarks(kept, compilation.secrets) if compilation.secrets.active else None
    if compilation.binary_strings:
        _mark_binary(kept, compilation)
    encoder = encode_strictly if compilation.settings.strict and compilation.codebase.host is None else encode
    resources = [_to_wire(resource, encoder) for resource in kept]
    if not _is_encodable(resources):
        _mark_bytes(kept)
        resources = [_to_wire(resource, encoder) for resource in kept]
        _check_encodable(list(kept), resources)
    if ("rich_data", False) in compilation.codebase.layout.own_settings:
        _refuse_rich_data(list(kept), resources)
    if marks:
        marks.write(resources)
    return WireCatalog(
        name=compilation.node.name,
        version=catalog_version(compilation.codebase),
        code_id=None,
        catalog_uuid=new_uuid(),
        catalog_format=2,
        environment=compilation.node.environment,
        tags=list(catalog.tags),
        classes=catalog.classes,
        resources=resources,
        edges=[
            {"source": kept[container], "target": kept[resource]}
            for container, contents in catalog.contents.items()
            for resource in contents
            if resource in kept
        ],
    )


def _pass_down(catalog: CatalogBuilder, main: Resource) -> None:
    """Tags and metaparameters flow along the edges from Class[main], breadth first."""
    inherited: dict[Resource, dict[str, Value]] = {}
    waiting, seen = [main], {main}
    for source in waiting:
        values = inherited.get(source) or _metaparameters(source)
        for target in catalog.contents.get(source, ()):
            if values:
                inherited[target] = values | _metaparameters(target)
                for name, value in values.items():
                    if target.get(name) is None:
                        target.set(Attribute(name, value, target.owner, None, origin="container"))
            target.tags |= source.tags
            if target not in seen and target in catalog.contents:
                seen.add(target)
                waiting.append(target)


def _metaparameters(resource: Resource) -> dict[str, Value]:
    given = resource.attributes
    return {name: value for name in _INHERITED if name in given and (value := given[name].value) is not None}


def _mark_binary(resources: Iterable[Resource], compilation: Compilation) -> None:
    # `puppet apply` never writes its catalog down, so its providers get such strings as they are.
    keep_text = compilation.codebase.host is not None
    for resource in resources:
        for name, old in resource.attributes.items():
            value = compilation.binary_strings.for_catalog(old.value, keep_text)
            resource.attributes[name] = Attribute(name, value, old.owner, old.position, origin=old.origin)


def _mark_bytes(resources: Iterable[Resource]) -> None:
    """Text that is not UTF-8, which Puppet 7 sends as PSON, goes as Binary wherever that does the same on the node."""
    invalid = BinaryStrings(has_invalid=True)
    for resource in resources:
        # An exported instance of a defined type has yet to be evaluated, and needs its parameters as they are.
        inert = not resource.schema and not resource.exported
        for name, old in resource.attributes.items():
            if inert or (resource.type, name) == ("File", "content"):
                value = invalid.for_catalog(old.value, keep_text=True)
                resource.attributes[name] = Attribute(name, value, old.owner, old.position, origin=old.origin)


def _to_wire(resource: Resource, encoder: Callable[[Value], Json]) -> WireResource:
    schema = resource.schema
    namevar = schema.namevars[0] if schema and len(schema.namevars) == 1 else "name"
    parameters: dict[str, Json] = resource.title_attributes()
    sensitive = []
    for name, attribute in resource.attributes.items():
        if (value := attribute.value) is None:
            continue
        if type(value) is Sensitive:
            sensitive.append(name)
            value = value.value
        if value is not None:
            try:
                data = value if type(value) in _PLAIN else encoder(_flattened(name, value))
            except CompileError as error:
                error.message = f"The parameter '{name}' of {resource.reference}: {error.message}"
                raise error.at(attribute.position or resource.position) from None
            parameters[namevar if name == "name" else name.lower()] = data
    if parameters.get(namevar) == resource.given_title:
        del parameters[namevar]
    wire: WireResource = {
        "type": resource.type,
        "title": resource.title,
        "tags": list(resource.tags),
        "exported": resource.exported,
        "kind": "compilable_type" if schema else _KINDS.get(resource.type, "defined_type"),
    }
    if (
        resource.position
        and not resource.exporter
        and resource.owner is not resource.definition
        and resource.type != "Node"
    ):
        source, offset = resource.position
        wire["file"], wire["line"] = source.path, source.line_of(offset)
    if parameters:
        wire["parameters"] = parameters
    if sensitive:
        wire["sensitive_parameters"] = sensitive
    if resource.virtual:
        wire["virtual"] = True
    return wire


def _flattened(name: str, value: object) -> Value:
    if type(value) is list:
        flat = flatten(value)
        if name in RELATIONSHIPS:
            value = [item for item in flat if item is not None]
        elif any(isinstance(item, EntryType) for item in flat):
            value = flat
    return value


def _refuse_rich_data(resources: list[Resource], wires: list[WireResource]) -> None:
    """Puppet would put text in the value's place."""
    for resource, wire in zip(resources, wires, strict=True):
        for name, data in wire.get("parameters", {}).items():
            if b'{"__ptype":' in orjson.dumps(data):
                raise CompileError(
                    f"The parameter '{name}' of {resource.reference} needs rich data. "
                    "Remove `rich_data = false` from environment.conf",
                    resource.position,
                )


def _is_encodable(data: object) -> bool:
    try:
        orjson.dumps(data)
    except orjson.JSONEncodeError:
        return False
    return True


def _why_not_encodable(data: object) -> str:
    if type(data) is str:
        return "holds bytes that are not UTF-8. Only a File's content can: use that, or a source"
    if type(data) is int:
        return "holds an Integer beyond 64 bits"
    parts = [part for entry in data.items() for part in entry] if type(data) is dict else data
    for part in parts if type(parts) is list else ():
        if not _is_encodable(part):
            return _why_not_encodable(part)
    return "nests too deeply"


def _check_encodable(resources: list[Resource], wires: list[WireResource]) -> None:
    for resource, wire in zip(resources, wires, strict=True):
        for name, data in [*wire.get("parameters", {}).items(), ("title", wire)]:
            if not _is_encodable([[[data]]]):  # as deep as it lies in the list of resources
                fault = _why_not_encodable(data)
                attribute = resource.attributes.get(name)
                position = (attribute and attribute.position) or resource.position
                error = CompileError(f"The parameter '{name}' of {resource.reference} {fault}", position)
                error.frames = resource.ancestry()
                raise error
