"""stdlib's functions that declare or inspect resources."""

from bunraku_catalog.references import Reference
from bunraku_catalog.values import Deferred, Value, to_key
from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.datatypes.references import EntryType, as_passed, entry_of
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.legacy_api import legacy_arguments
from bunraku_compiler.evaluator.relationships import to_reference
from bunraku_compiler.evaluator.state import Call, step
from bunraku_compiler.functions.catalog import create_resources
from bunraku_compiler.functions.stdlib.deprecations import deprecate
from bunraku_compiler.functions.stdlib.hashes import nested_values
from bunraku_compiler.functions.stdlib.native import BUILT_IN, Unhandled, stdlib
from bunraku_compiler.loading.function_files import LEGACY
from bunraku_compiler.syntax.definitions import ClassDefinition
from bunraku_compiler.values.basic import as_array, flatten, pairs_of
from bunraku_compiler.values.comparison import ruby_equal
from bunraku_compiler.values.text import ruby_text

_REFERENCE = r"Variant[Pattern[/\A[^\[\]]+\[.+\]\z/], Type[CatalogEntry]]"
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
@step
def defined_with_params(
    call: Call, reference: str | DataType, attributes: dict[str, object] | str | None = None
) -> bool:
    return _declared_with(
        call, reference.reference if isinstance(reference, EntryType) else to_reference(reference), attributes
    )


@stdlib("getparam", _REFERENCE, "String", legacy=True, lenient=True)
@step
def getparam(call: Call, reference: str | DataType, name: str) -> object:
    if isinstance(reference, EntryType) and reference.title is None:
        raise Unhandled(f"getparam(): {reference} has no title")
    resource = call.compilation.catalog.find(to_reference(reference))
    value = resource and resource.get(name)
    return "" if value is None else as_passed(value)


@stdlib("stdlib::str2resource", "String")
@step
def str2resource(call: Call, text: str) -> EntryType:
    if (resource := call.compilation.catalog.find(to_reference(text))) is None:
        raise CompileError(f"stdlib::str2resource(): {text} has not been declared")
    return entry_of(*resource.reference).as_passed()


@stdlib("ensure_resource", "String[1]", "Any", optional=["Hash[String, Any]"], legacy=True, lenient=True)
@step
def ensure_resource(call: Call, type_name: str, titles: object, attributes: dict[str, object] | None = None) -> None:
    if not all(type(title) is int or (type(title) is str and title) for title in flatten([titles])):
        raise Unhandled("ensure_resource(): a title must be a String that is not empty")
    for title in flatten([titles]):
        # stdlib never finds a resource whose type it was given with an @.
        if type_name[0] == "@" or not _declared_with(call, Reference.of(type_name, ruby_text(title)), attributes):
            create_resources(call, type_name, {to_key(title): attributes or {}})


@stdlib(
    "ensure_resources",
    "String[1]",
    "Hash[Variant[String[1], Integer], Optional[Hash[String, Any]]]",
    optional=["Hash[String, Any]"],
    legacy=True,
)
def ensure_resources(
    call: Call, type_name: str, instances: dict[object, object], defaults: dict[str, object] | None = None
) -> None:
    for title, attributes in pairs_of(instances):
        ensure_resource(call, type_name, title, (defaults or {}) | (attributes or {}))


_PACKAGE_NAMES = "Variant[String[1], Array[String[1]]]"
_PACKAGE_ATTRIBUTES = "Hash[String, Any]"
_PACKAGES = f"Variant[{_PACKAGE_NAMES}, Hash[String[1], {_PACKAGE_ATTRIBUTES}]]"
_PACKAGES_OR_UNDEF = f"Variant[{_PACKAGE_NAMES}, Hash[String[1], Optional[{_PACKAGE_ATTRIBUTES}]]]"


def _packages(packages: object) -> list[tuple[str, Value]]:
    return list(packages.items()) if type(packages) is dict else [(name, None) for name in as_array(packages)]


@stdlib("ensure_packages", _PACKAGES_OR_UNDEF, optional=[_PACKAGE_ATTRIBUTES], before=(8, 6))
def ensure_installed(
    call: Call, packages: str | list[str] | dict[str, object], defaults: dict[str, object] | None = None
) -> None:
    shared = {"ensure": "installed"} | (defaults or {})
    if shared["ensure"] == "present":
        shared["ensure"] = "installed"
    for name, own in _packages(packages):
        ensure_resource(call, *legacy_arguments(["package", name, shared | (own or {})]))


@stdlib("ensure_packages", _PACKAGES, optional=[_PACKAGE_ATTRIBUTES], since=(8, 6), before=BUILT_IN)
@stdlib("ensure_packages", _PACKAGES_OR_UNDEF, optional=[_PACKAGE_ATTRIBUTES], since=BUILT_IN)
@step
def ensure_packages(
    call: Call, packages: str | list[str] | dict[str, object], defaults: dict[str, object] | None = None
) -> None:
    """`present` and `installed` mean the same, so it takes the word that the package already has."""
    for name, own in _packages(packages):
        attributes = {"ensure": "installed"} | (defaults or {}) | (own or {})
        if attributes["ensure"] in ("present", "installed"):
            present = _declared_with(call, Reference("Package", name), {"ensure": "present"})
            attributes["ensure"] = "present" if present else "installed"
        ensure_resource(call, *legacy_arguments(["package", name, attributes]))


@stdlib("assert_private", optional=["String"], legacy=True)
def assert_private(call: Call, message: str | None = None) -> None:
    if call.scope.lookup("module_name") != call.scope.lookup("caller_module_name"):
        definition = call.scope.container.definition
        raise CompileError(
            message
            or f"{'Class' if isinstance(definition, ClassDefinition) else 'Definition'} {definition.name} is private"
        )


@stdlib("stdlib::ensure", "Variant[Boolean, Enum[present, absent]]", optional=["Optional[String]"], since=BUILT_IN)
def ensure(call: Call, wanted: str | bool, resource: str | None = None) -> str:
    present = wanted in (True, "present")
    states = {"service": ("running", "stopped"), "package": ("installed", "absent")}.get(
        resource or "", (resource or "present", "absent")
    )
    return states[not present]


@stdlib("stdlib::deferrable_epp", "String", "Hash", since=BUILT_IN)
def deferrable_epp(call: Call, template: str, variables: dict[object, object]) -> object:
    if not any(type(value) is Deferred for value in nested_values(call, variables)):
        return call.function("epp", template, variables)
    return Deferred("inline_epp", [call.function("file", call.function("find_template", template)), variables])


@stdlib("stdlib::has_function", "String[1]")
def has_function(call: Call, name: str) -> bool:
    return call.compilation.functions.find(name) is not None


@stdlib("is_function_available", "Any", legacy=True, since=BUILT_IN)
def is_function_available(call: Call, name: object) -> bool:
    """Of the legacy API's functions only, as in stdlib."""
    if type(name) is not str:
        return False
    if name in _CORE_STUBS or name in call.compilation.codebase.plugins.ruby_files(LEGACY):
        return True
    functions = call.compilation.functions
    found = functions.core(name) or functions.find(name)
    return found is not None and found.legacy


@stdlib("deprecation", "String", "String", before=(9, 2))
@stdlib("deprecation", "String", "String", optional=["Boolean"], since=(9, 2))
def deprecation(call: Call, key: str, message: str, follows_strictness: bool = True) -> None:
    deprecate(call, key, message, follows_strictness)
