"""Answers what Ruby code asks of the compile while it runs."""

from collections.abc import Sequence
from dataclasses import dataclass

from bunraku_catalog.schemas import TypeSchema
from bunraku_catalog.values import Value
from bunraku_catalog.versions import compare_versions
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.ruby import about_catalog, about_code, about_scopes, about_types
from bunraku_compiler.ruby.errors import NotProvided, in_ruby, misused
from bunraku_compiler.ruby.files import find_library
from bunraku_compiler.ruby.session import Session
from bunraku_compiler.values.basic import MISSING
from bunraku_ruby.fork import Raise

_SUBJECTS = {
    "scope": about_scopes.answer,
    "catalog": about_catalog.answer,
    "resource": about_catalog.answer_for_resource,
    "code": about_code.answer,
}
# What a journal shows anyway, or is the same whenever a body runs.
_OF_SCOPES = "bound? call child evaluate exist? find global resource source top unknown variables visible".split()
_JOURNALED = {("resource", "settings"), *(("scope", question) for question in _OF_SCOPES)}
_RUN_MODES = {"agent": "agent", "apply": "user"}


@dataclass(slots=True)
class Answers:
    """The answers during one call. `given` holds a function's arguments, or a template's text."""

    session: Session
    call: Call
    given: Sequence[Value]

    def answer(self, question: str, arguments: list[Value]) -> Value:
        call = self.call
        if question in _SUBJECTS and (question, arguments[0]) not in _JOURNALED and question != "code":
            call.compilation.spoil_journal()
        if about := _SUBJECTS.get(question):
            return about(self.session, call, arguments[0], arguments[1:])
        match question, arguments:
            case "type", [asked, *details]:
                return about_types.answer(call, asked, details)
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
                return call.compilation.functions.defined_by_ruby.add(name)
            case "file", [use, path]:
                return self.session.files.note(use, path)
            case "outside", ["variable", name]:
                return call.inputs.environment_variable(name)
            case "outside", ["changing", what]:
                return call.inputs.changing(f"{self.session.running} uses {what}")
            case "outside", ["effect", what]:
                return call.inputs.unwatched(f"{self.session.running} uses {what}")
            case "library", [name]:
                return find_library(name, call.compilation.codebase)
            case "log", [level, message]:
                return call.log(level, message)
            case "setting", [name]:
                value = call.compilation.setting(name)
                if vardir := call.compilation.puppet_settings.vardir_of(name):
                    self.session.use_vardir(vardir)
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
