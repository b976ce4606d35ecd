"""EPP: templates in the Puppet language."""

from bunraku_catalog.values import Sensitive, Value
from bunraku_compiler.datatypes.inference import parameter_mismatch
from bunraku_compiler.errors import CompileError, Source, did_you_mean
from bunraku_compiler.evaluator.closures import NotYet, declared_type, evaluate_default
from bunraku_compiler.evaluator.dispatch import evaluate
from bunraku_compiler.evaluator.expressions import interpolated
from bunraku_compiler.evaluator.jumps import Next
from bunraku_compiler.evaluator.state import Call, Scope
from bunraku_compiler.syntax.definitions import Parameter, Program
from bunraku_compiler.values.basic import to_bytes


def render_epp_file(call: Call, path: str, arguments: dict[str, Value]) -> Value:
    codebase = call.compilation.codebase

    def load() -> Program:
        return codebase.parse(codebase.source(path) or Source(path), template=True)

    with call.compilation.deeper("in the template, rendered", call.position):
        # It sees the node's scope and top scope, and not its caller's.
        scope = call.compilation.scopes[call.scope.container.enclosing].child({})
        scope.groups = ()
        return _render(call.inputs.memo(("epp", path), load), scope, arguments, call)


def render_epp_text(call: Call, text: str, arguments: dict[str, Value]) -> Value:
    def load() -> Program:
        call.inputs.generation.weigh(len(text))
        return call.compilation.codebase.parse(Source("inline_epp", text), template=True, keep=is_in_file(text, call))

    with call.compilation.deeper("in the template, rendered", call.position):
        return _render(call.inputs.memo(("inline epp", text), load), call.scope.child({}), arguments, call)


def is_in_file(text: str, call: Call) -> bool:
    """Whether an inline template is part of the code. Other text may hold a secret, so nothing of it is kept."""
    caller = call.position[0] if call.position else Source()
    return (caller.path.startswith("/") and text in caller.templates) or call.inputs.has_read(to_bytes(text))


def _render(program: Program, scope: Scope, arguments: dict[str, Value], call: Call) -> Value:
    output: list[Value] = []
    scope.output = output
    scope.variables |= arguments
    if program.parameters is not None:
        _bind({parameter.name: parameter for parameter in program.parameters}, scope, program.source.path)
    try:
        evaluate(program.body, scope)
    except Next as jump:
        return jump.value
    if all(type(part) is str for part in output):
        return call.compilation.secrets.joined("".join(output), output)
    call.compilation.secrets.add_wrapped(output, inside=False)
    return Sensitive("".join(part if type(part) is str else interpolated(part.value) for part in output))


def _bind(parameters: dict[str, Parameter], scope: Scope, path: str) -> None:
    variables, guard = scope.variables, NotYet(parameters)
    for name in [name for name in variables if name not in parameters]:
        if variables.pop(name) is not None:
            raise CompileError(
                f"The template {path} has no parameter named '{name}'.{did_you_mean(name, parameters)}",
                code="unknown_parameter",
            )
    for name, parameter in parameters.items():
        if parameter.default and variables.get(name) is None:
            variables.pop(name, None)
            variables[name] = evaluate_default(parameter, guard, scope)
        elif name not in variables:
            raise CompileError(f"The template {path} expects a value for parameter '{name}'", code="missing_parameter")
        kind, value = declared_type(parameter.type, scope), variables[name]
        if not kind.accepts(value) and (fault := parameter_mismatch(kind, value)):
            raise CompileError(f"The template {path}: parameter '{name}' {fault}", code="type_mismatch")
