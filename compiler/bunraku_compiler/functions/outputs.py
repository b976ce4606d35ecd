"""`output`, which publishes a value with a node's catalog."""

from bunraku_catalog.outputs import DESTROYED_FACT, OUTPUT_TYPE
from bunraku_catalog.references import Reference
from bunraku_catalog.values import REDACTED, Deferred, Sensitive, Value, from_key, to_key
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.resource import Attribute, Resource
from bunraku_compiler.evaluator.state import Call, step
from bunraku_compiler.functions.registry import extension
from bunraku_compiler.syntax.definitions import empty_definition

_EMPTY_DEFINED_TYPE = empty_definition(OUTPUT_TYPE.lower())


@extension("output", "String[1]", "Any")
@step
def output(call: Call, name: str, value: object) -> None:
    if call.inputs.variable("facts", [DESTROYED_FACT])[0] is True:
        return
    resource = Resource(Reference(OUTPUT_TYPE, name), _EMPTY_DEFINED_TYPE, call.position)
    resource.evaluated = resource.checked = True
    resource.attributes["value"] = Attribute("value", _published(value), call.scope.container.definition, call.position)
    call.compilation.catalog.declare(resource, {}, call.scope.container)


def _published(value: Value) -> Value:
    """An output is there to be read by others, so a secret in it does not even enter the catalog."""
    kind = type(value)
    if kind is Deferred:
        raise CompileError("An output comes from the compile, so it cannot hold a Deferred")
    if kind is list:
        return list(map(_published, value))
    if kind is dict:
        return {to_key(_published(from_key(key))): _published(item) for key, item in value.items()}
    return REDACTED if kind is Sensitive else value
