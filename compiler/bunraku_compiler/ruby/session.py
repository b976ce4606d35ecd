"""One compile's Ruby process, and the answers to what the code in it asks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bunraku_catalog.schemas import TypeSchema
from bunraku_catalog.values import Value
from bunraku_catalog.versions import compare_versions
from bunraku_compiler.errors import CompileError
from bunraku_compiler.functions.registry import Call
from bunraku_compiler.ruby import about_catalog, about_code, about_scopes, about_types
from bunraku_compiler.ruby.errors import NotProvided, in_ruby, misused
from bunraku_compiler.ruby.files import FileUses, find_library
from bunraku_compiler.ruby.values import CompileExchange
from bunraku_compiler.values.basic import MISSING
from bunraku_ruby.errors import RubyTimeout, RubyUnavailable
from bunraku_ruby.fork import Fork, Raise

if TYPE_CHECKING:
    from bunraku_compiler.evaluator.compilation import Compilation

_SUBJECTS = {
    "scope": about_scopes.answer,
    "catalog": about_catalog.answer,
    "resource": about_catalog.answer_for_resource,
    "code": about_code.answer,
    "type": about_types.answer,
}
_RUN_MODES = {"agent": "agent", "apply": "user"}


class Session:
    """The process starts clean when the compile first needs Ruby, and ends with the compile."""

    def __init__(self, compilation: "Compilation") -> None:
        self._compilation = compilation
        self._fork: Fork | None = None
        self.exchange = CompileExchange(compilation)
        self.files = FileUses(compilation.loader)
        self.calls: list[Call] = []  # those that Ruby is serving, outermost first
        self.loaded: dict[str, Value] = {}  # what each function's file gave, by its path
        self.legacy_functions: set[str] = set()
        self.helper_variables: set[str] = set()  # named by templates that define methods, which others may call

    def run(self, call: Call, file: str, operation: str, *arguments: Value, given: Sequence[Value] = ()) -> Value:
        """`file` is the code that runs, for errors. `given` holds a function's arguments, or a template's text."""
        compilation = self._compilation
        self.calls.append(call)
        try:
            if self._fork is None:
                self._fork = compilation.loader.ruby.fork(file, self.exchange, compilation.settings.ruby_timeout)
            with compilation.deeper(None, call.position):
                return self._fork.call(file, _Answers(self, call, given), operation, *arguments)
        except RubyTimeout as error:
            raise CompileError(f"{error}. The setting is ruby_timeout") from None
        except RubyUnavailable as error:
            raise CompileError(str(error)) from None
        finally:
            self.calls.pop()

    def close(self) -> None:
        if self._fork:
            self._fork.close()
        self.exchange.undo()


@dataclass(slots=True)
class _Answers:
    session: Session
    call: Call
    given: Sequence[Value]

    def answer(self, question: str, arguments: list[Value]) -> Value:
        call = self.call
        if about := _SUBJECTS.get(question):
            return about(call, arguments[0], arguments[1:])
        match question, arguments:
            case "changed", _:
                return None  # Decoding it has made the change.
            case "argument changed", [index, text]:
                return about_scopes.replace_string(call.scope, self.given[index], text)
            case "template", []:
                return self.given[0]
            case "block", [block, values]:
                return block(*values)
            case "lookup context", [context, "scope", []]:
                return context.context.scope
            case "lookup context", [context, method, values]:
                return context.call_method(method, values, None)
            case "legacy function", [name]:
                return self.session.legacy_functions.add(name)
            case "file", [use, path]:
                return self.session.files.note(use, path)
            case "library", [name]:
                return find_library(name, call.compilation.loader)
            case "log", [level, message]:
                return call.log(level, message)
            case "setting", [name]:
                value = call.compilation.setting(name)
                return [] if value is MISSING else [value]
            case "run mode", []:
                return _RUN_MODES.get(call.compilation.setting("name"), "server")
            case "versioncmp", [left, right, ignore_trailing_zeroes]:
                return compare_versions(left, right, ignore_trailing_zeroes)
            case "resource type", [name]:
                schema = call.compilation.loader.resource_types.find(name)
                return [name, list(schema.namevars), schema.isomorphic] if isinstance(schema, TypeSchema) else None
            case "facts", []:
                return self._host_facts()
            case "default provider", _:
                raise NotProvided("Making an instance of a resource type in a compile")
        raise misused("compiler", question)

    def _host_facts(self) -> Value:
        if self.call.compilation.setting("name") not in _RUN_MODES:
            raise NotProvided("Facter, which on a server gives its own facts and not the node's in $facts,")
        return self.call.inputs.variable("facts")[0]

    def in_ruby(self, error: Exception) -> Raise | None:
        return in_ruby(error, self.call.position)
