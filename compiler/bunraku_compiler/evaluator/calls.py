"""Evaluates calls of functions."""

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.values import Deferred, Value
from bunraku_compiler.datatypes.objects import Instance, LookupContextBase
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.closures import Closure
from bunraku_compiler.evaluator.dispatch import evaluate, evaluates
from bunraku_compiler.evaluator.dotted_keys import split_key
from bunraku_compiler.evaluator.expressions import evaluate_all
from bunraku_compiler.evaluator.state import Scope
from bunraku_compiler.syntax.calls import FunctionCall, MethodCall, Navigation
from bunraku_compiler.values.basic import MISSING, grafted
from bunraku_compiler.values.uri import Uri


@evaluates(FunctionCall)
def _function_call(node: FunctionCall, scope: Scope) -> object:
    return _invoke(node, evaluate_all(node.arguments, scope), scope)


def _invoke(node: FunctionCall, arguments: list[Value], scope: Scope) -> Value:
    try:
        return scope.call(node.name, arguments, node.position, Closure(node.block, scope) if node.block else None)
    except CompileError as error:
        raise error.at(node.position) from None
    except BunrakuError as error:
        raise CompileError(str(error), node.position, code=error.code) from None
    except RecursionError:
        raise CompileError(
            "This call nests too deeply. Does a recursion never end?", node.position, code="limit"
        ) from None


@evaluates(MethodCall)
def _method_call(node: MethodCall, scope: Scope) -> object:
    arguments = evaluate_all(node.arguments, scope)
    if arguments and isinstance(context := arguments[0], LookupContextBase):
        return context.call_method(node.name, arguments[1:], Closure(node.block, scope) if node.block else None)
    if len(arguments) == 1 and type(receiver := arguments[0]) in (Instance, Deferred, Uri):
        if type(receiver) is Instance:
            name = "msg" if node.name == "message" and receiver.type.name == "Error" else node.name
            if name in receiver.values:
                return receiver.values[name]
        elif node.name in receiver.__slots__:
            member = getattr(receiver, node.name)
            return scope.compilation.secrets.derived(member, receiver) if type(receiver) is Uri else member
    return _invoke(node, arguments, scope)


@evaluates(Navigation)
def _navigation(node: Navigation, scope: Scope) -> object:
    arguments = evaluate_all(node.arguments, scope)
    try:
        dotted = node.name == "get" and arguments and arguments[0] and type(arguments[0]) is str
        keys = arguments if node.name == "dig" else split_key(arguments[0]) if dotted else []
        value, used = scope.lookup_path(node.variable.name, keys)
    except CompileError as error:
        raise error.at(node.position) from None
    root = evaluate(node.variable, scope) if value is MISSING else grafted(None, keys[:used], value)
    return _invoke(node, [root, *arguments], scope)
