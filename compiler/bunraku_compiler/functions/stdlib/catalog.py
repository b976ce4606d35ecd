"""stdlib's functions that declare or inspect resources."""

from typing import NoReturn

from bunraku_catalog.references import Reference
from bunraku_catalog.values import Deferred, Value, to_key
from bunraku_compiler.datatypes.references import EntryType, entry_of
from bunraku_compiler.errors import CompileError
from bunraku_compiler.functions.catalog import create_resources
from bunraku_compiler.functions.registry import Call, core_function, stdlib
from bunraku_compiler.functions.stdlib.hashes import nested_values
from bunraku_compiler.functions.stdlib.release import stdlib_major
from bunraku_compiler.runtime.relationships import to_reference
from bunraku_compiler.syntax.definitions import ClassDefinition
from bunraku_compiler.values.basic import flatten, pairs_of
from bunraku_compiler.values.comparison import ruby_equal
from bunraku_compiler.values.text import ruby_text

_REFERENCE = "Variant[String, Type[CatalogEntry]]"
# Modern functions whose names Puppet's legacy API knows too.
_CORE_STUBS = frozenset(
    """
    assert_type binary_file break contain defined dig each epp filter find_file hiera hiera_array hiera_hash
    hiera_include include inline_epp lest lookup map match new next reduce regsubst require return reverse_each scanf
    slice split step strftime then type versioncmp with
    """.split()
)
_ATTRIBUTES = "Variant[Hash[String, Any], String[0, 0]]"


def _declared_with(call: Call, reference: Reference, attributes: Value) -> bool:
    catalog = call.compilation.catalog
    candidates = [catalog.find(reference)] if reference.title else list(catalog.by_type.get(reference.type, ()))
    return any(
        all(ruby_equal(resource.get(name), value) for name, value in (attributes or {}).items())
        for resource in candidates
        if resource and resource is not call.scope.container.resource
    )


@stdlib("defined_with_params", _REFERENCE, optional=[_ATTRIBUTES], legacy=True)
def defined_with_params(call: Call, reference: Value, attributes: Value = None) -> bool:
    return _declared_with(
        call, reference.reference if isinstance(reference, EntryType) else to_reference(reference), attributes
    )


@stdlib("getparam", _REFERENCE, "String", legacy=True, lenient=True)
def getparam(call: Call, reference: Value, name: str) -> Value:
    resource = call.compilation.catalog.find(to_reference(reference))
    value = resource and resource.get(name)
    return "" if value is None else value


@stdlib("stdlib::str2resource", "String")
def str2resource(call: Call, text: str) -> EntryType:
    if (resource := call.compilation.catalog.find(to_reference(text))) is None:
        raise CompileError(f"stdlib::str2resource(): {text} has not been declared")
    return entry_of(*resource.reference).as_passed()


@stdlib("ensure_resource", "String[1]", "Any", optional=[_ATTRIBUTES], legacy=True, lenient=True)
def ensure_resource(call: Call, type_name: str, titles: Value, attributes: Value = None) -> None:
    for title in flatten([titles]):
        if not _declared_with(call, Reference.of(type_name.lstrip("@"), ruby_text(title)), attributes):
            create_resources(call, type_name, {to_key(title): attributes or {}})


@stdlib("ensure_resources", "String[1]", "Hash[Any, Optional[Hash[String, Any]]]", optional=[_ATTRIBUTES], legacy=True)
def ensure_resources(call: Call, type_name: str, instances: dict[Value, Value], defaults: Value = None) -> None:
    for title, attributes in pairs_of(instances):
        ensure_resource(call, type_name, title, (defaults or {}) | (attributes or {}))


_PACKAGES = "Variant[String[1], Array[String[1]], Hash[String[1], Optional[Hash[String, Any]]]]"


@stdlib("ensure_packages", _PACKAGES, optional=["Hash[String, Any]"])
def ensure_packages(call: Call, packages: Value, defaults: Value = None) -> None:
    major = stdlib_major(call)
    for name, own in packages.items() if type(packages) is dict else dict.fromkeys(flatten([packages])).items():
        attributes = {"ensure": "installed"} | (defaults or {}) | (own or {})
        # `present` and `installed` mean the same, and each major version has its own way of choosing one.
        if attributes["ensure"] in ("present", "installed") and (major >= 9 or "ensure" not in (own or {})):
            present = major >= 9 and _declared_with(call, Reference("Package", name), {"ensure": "present"})
            attributes["ensure"] = "present" if present or major < 8 else "installed"
        ensure_resource(call, "package", name, attributes)


@stdlib("assert_private private", optional=["String"], legacy=True)
def assert_private(call: Call, message: str | None = None) -> None:
    if call.scope.lookup("module_name") != call.scope.lookup("caller_module_name"):
        recipe = call.scope.container.recipe
        raise CompileError(
            message or f"{'Class' if isinstance(recipe, ClassDefinition) else 'Definition'} {recipe.name} is private"
        )


@stdlib("stdlib::ensure", "Variant[Boolean, Enum[present, absent]]", optional=["Optional[String]"])
def ensure(call: Call, wanted: str | bool, resource: str | None = None) -> str:
    present = wanted in (True, "present")
    states = {"service": ("running", "stopped"), "package": ("installed", "absent")}.get(
        resource or "", (resource or "present", "absent")
    )
    return states[not present]


@stdlib("stdlib::deferrable_epp", "String", "Hash")
def deferrable_epp(call: Call, template: str, variables: dict[Value, Value]) -> Value:
    if not any(type(value) is Deferred for value in nested_values(call, variables)):
        return call.function("epp", template, variables)
    return Deferred("inline_epp", [call.function("file", call.function("find_template", template)), variables])


@stdlib("stdlib::has_function", "String[1]")
def has_function(call: Call, name: str) -> bool:
    return call.compilation.loader.function(name) is not None


@stdlib("is_function_available", "Any", legacy=True)
def is_function_available(call: Call, name: Value) -> bool:
    """Of the legacy API's functions only, as in stdlib."""
    if type(name) is not str:
        return False
    loader = call.compilation.loader
    return (
        name in _CORE_STUBS
        or name in loader.plugins("lib/puppet/parser/functions")
        or bool(getattr(core_function(name) or loader.function(name), "legacy", False))
    )


@stdlib("deprecation", "String", "String", optional=["Boolean"])
def deprecation(call: Call, key: str, message: str, follows_strictness: bool = True) -> None:
    if follows_strictness and call.compilation.settings.strict:
        raise CompileError(f"deprecation. {key}. {message}")
    call.log("warning", message)


@stdlib("pry", repeated="Any")
def pry(call: Call, *_: Value) -> NoReturn:
    raise CompileError("pry() opens a Ruby debugger, and there is none here. Remove the call")
