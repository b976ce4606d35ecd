"""Running the body of a class, defined type or node."""

from collections.abc import Sequence
from contextlib import nullcontext
from types import NoneType

from bunraku_catalog.references import Reference
from bunraku_catalog.values import Deferred, Value
from bunraku_compiler.datatypes.base import DataType, assignable, unaliased
from bunraku_compiler.datatypes.inference import parameter_mismatch
from bunraku_compiler.datatypes.references import as_passed
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.closures import NotYet, declared_type, evaluate_default
from bunraku_compiler.evaluator.dispatch import evaluate
from bunraku_compiler.evaluator.jumps import Break, Next, Return
from bunraku_compiler.evaluator.resource import Attribute, Container, Resource
from bunraku_compiler.evaluator.state import Compilation, Scope, step
from bunraku_compiler.syntax.definitions import (
    ClassDefinition,
    ContainerDefinition,
    DefineDefinition,
    NodeDefinition,
    Parameter,
)
from bunraku_compiler.syntax.expressions import ConstantType, Literal, Name, TypeName
from bunraku_compiler.values.basic import MISSING, copied
from bunraku_compiler.values.text import to_text

_NO_VALUE = object()


def evaluate_container(
    resource: Resource, compilation: Compilation, groups: Sequence[str | None] | None = None
) -> Container:
    definition = resource.definition
    assert definition is not None
    resource.evaluated = True
    resource.tags |= resource.container.resource.tags
    try:
        scope = _open(resource, definition, compilation)
        scope.groups = groups
        _bind(resource, definition, scope)
        with compilation.journal.body(scope) if compilation.journal else nullcontext():
            run_body(scope)
    except CompileError as error:
        if not error.traced:
            error.traced = True
            error.frames += resource.ancestry()
        raise error.at(resource.position or definition.position) from None
    return scope.container


def run_body(scope: Scope) -> None:
    _fill_defaults(scope)
    _admit(scope)
    try:
        evaluate(scope.container.definition.body, scope)
    except Break as jump:
        raise jump.misplaced() from None
    except (Next, Return):
        pass  # Either ends the body.


@step
def _admit(scope: Scope) -> None:
    """Checks the parameters, and puts a class in its stage."""
    compilation, resource = scope.compilation, scope.container.resource
    check_parameters(resource, scope)
    if isinstance(resource.definition, ClassDefinition):
        _join_stage(resource, compilation)


def _open(resource: Resource, definition: ContainerDefinition, compilation: Compilation) -> Scope:
    inherited = None
    if isinstance(definition, ClassDefinition) and definition.parent:
        parent = compilation.catalog.find(Reference.of("Class", definition.parent))
        if parent and not parent.evaluated:
            evaluate_container(parent, compilation)
        if (inherited := compilation.classes.get(definition.parent)) is None:
            raise CompileError(
                f"{definition.name} is needed while its parent {definition.parent} waits for its own parent"
            )
    declarer = inherited.container if inherited else resource.container
    container = Container(resource, definition, declarer, declarer.resource_types)
    variables = {"module_name": definition.module, "caller_module_name": declarer.definition.module}
    outer = inherited or compilation.scopes[declarer.enclosing]
    scope = compilation.scopes[container] = Scope(compilation, container, outer, variables)
    container.enclosing = container if isinstance(definition, NodeDefinition) else declarer.enclosing
    container.inherited = inherited.container if inherited else None
    if not isinstance(definition, DefineDefinition):
        compilation.catalog.classes.append(definition.name)
    return scope


def _bind(resource: Resource, definition: ContainerDefinition, scope: Scope) -> None:
    """Sets the parameters that were given, or are in Hiera."""
    attributes = resource.attributes
    variables = scope.variables
    given = {name: as_passed(attribute.value) for name, attribute in attributes.items()}
    names = {
        "title": resource.given_title,
        "name": resource.given_title if given.get("name") is None else given["name"],
    }
    if isinstance(definition, ClassDefinition):
        names = {key: to_text(value).lower() for key, value in names.items()}
        unset = [name for name in definition.parameters if given.get(name) is None]
        for name, value in scope.compilation.hiera.class_parameters(definition, unset, scope).items():
            if value is not None or definition.parameters[name].default is None:
                resource.set(Attribute(name, value, resource.owner, None, origin="Hiera"))
                given[name] = value
        scope.compilation.classes[definition.name] = scope
    variables |= given | names


def _fill_defaults(scope: Scope) -> None:
    resource, definition = scope.container.resource, scope.container.definition
    variables, attributes = scope.variables, resource.attributes
    guard, defaults = scope.compilation.inputs.memo((definition, "defaults"), _defaults, definition)
    owner = resource.owner
    for name, parameter, value in defaults:
        if variables.get(name) is None:
            if value is MISSING:
                value = evaluate_default(parameter, guard, scope)
                if not isinstance(parameter.default, Literal):
                    value = as_passed(copied(value))
            variables[name] = value
            if name == "tag":
                resource.add_tags([value])
            attributes[name] = Attribute(name, value, owner, parameter.position, False, "parameter default")


def _defaults(definition: ContainerDefinition) -> tuple[NotYet, list[tuple[str, Parameter, Value]]]:
    """The parameters that have a default, each with its value if that is constant."""
    defaults = [(name, each, _constant_default(each)) for name, each in definition.parameters.items() if each.default]
    return NotYet(definition.parameters), defaults


def _constant_default(parameter: Parameter) -> Value:
    """MISSING for an array or a hash too, since each use gets its own."""
    default = parameter.default
    return default.value if isinstance(default, Literal) and type(default) in (Literal, Name) else MISSING


def check_parameters(resource: Resource, scope: Scope) -> None:
    assert resource.definition is not None
    faults = []
    checks = scope.compilation.inputs.memo((resource.definition, "types"), _checks, resource.definition, scope)
    for name, parameter, fixed, known_to_fit in checks:
        attribute = resource.attributes.get(name)
        value = attribute.value if attribute else MISSING
        if value is known_to_fit:
            continue
        if parameter.default and (value is MISSING or (value is None and not resource.evaluated)):
            continue
        if value is MISSING:
            faults.append(f"expects a value for parameter '{name}'")
        elif parameter.type and not (kind := fixed or declared_type(parameter.type, scope)).accepts(value):
            if type(value) is Deferred:
                fault = _deferred_mismatch(kind, value, scope)
            else:
                fault = parameter_mismatch(kind, value)
            if fault and attribute and attribute.origin == "Hiera":
                fault += f" (from {scope.compilation.hiera.origin(f'{resource.definition.name}::{name}', scope)})"
            faults += [f"parameter '{name}' {fault}"] if fault else []
    if faults:
        error = CompileError(f"{resource.reference}: {'; '.join(faults)}", resource.position)
        error.code = "missing_parameter" if faults[0].startswith("expects") else "type_mismatch"
        raise error.within(f"{resource.definition.name} is defined", resource.definition.position)
    resource.checked = True


def _checks(definition: ContainerDefinition, scope: Scope) -> list[tuple[str, Parameter, DataType | None, Value]]:
    """Each parameter, with its type if that is the same in every scope, and its default if that fits the type."""
    checks = []
    for name, parameter in definition.parameters.items():
        kind = declared_type(parameter.type, scope) if isinstance(parameter.type, TypeName | ConstantType) else None
        default = _constant_default(parameter)
        # Most are undef or a boolean, and only those can be told by identity.
        fits = type(default) in (NoneType, bool) and (kind.accepts(default) if kind else not parameter.type)
        checks.append((name, parameter, kind, default if fits else _NO_VALUE))
    return checks


def _deferred_mismatch(kind: DataType, value: Deferred, scope: Scope) -> str | None:
    """A function that only the agent has, or that states no return type, is taken on trust."""
    function = scope.compilation.functions.find(value.name)
    if returned := function and function.return_type(scope):
        wanted = unaliased(kind).generalized()
        if not assignable(wanted, returned.generalized()) and not assignable(returned, wanted):
            return f"expects {kind}, but the deferred function {value.name} returns {returned}"
    return None


def _join_stage(resource: Resource, compilation: Compilation) -> None:
    name = resource.get("stage") or resource.container.resource.get("stage") or "main"
    stage = compilation.catalog.find(Reference("Stage", to_text(name)))
    if stage is None:
        raise CompileError(f"Could not find stage '{to_text(name)}' for {resource.reference}")
    if stage.title != "main" and resource.get("stage") is None:
        resource.set(Attribute("stage", stage.title, resource.owner, None, origin="container"))
    compilation.catalog.contain(stage, resource)
