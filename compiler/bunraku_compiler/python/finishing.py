"""What is left to do for Python code once every resource is known."""

from collections.abc import Iterator

from bunraku_catalog.types import CALL_TYPE
from bunraku_catalog.values import Deferred, Sensitive, Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.state import Compilation
from bunraku_compiler.python.entries import settle_amendments
from bunraku_compiler.python.requisites import STOCK_AGENT, Requisites
from bunraku_compiler.python.session import session_of
from bunraku_compiler.python.uses import settle_uses


def finish_python(compilation: Compilation) -> None:
    session = session_of(compilation)
    # Code may choose among verbs and call only one, so this is no error.
    for declaration, (method, position) in session.uncalled.items():
        compilation.log("warning", f"{declaration}: {method} is never called. To call it, write {method}()", position)
    settle_amendments(session)
    for amendment in session.amendments:
        raise CompileError(f"Could not find {amendment.address} to extend: it is never declared", amendment.position)
    settle_uses(session, session.links, final=True)
    Requisites(session).write()
    for resource in compilation.catalog.resources:
        if resource.virtual or resource.schema is None:
            continue
        needs = [
            f"the deferred Python function {name}"
            for attribute in resource.attributes.values()
            for name in _deferred(attribute.value)
            if compilation.codebase.plugins.python_file("functions", name)
            and not compilation.loader.function_files.find(name)
        ]
        if resource.schema.python:
            needs = ["cmd.call" if resource.schema is CALL_TYPE else f"the Python type {resource.schema.name}"]
        if needs and not session.serves_own_agent():
            error = CompileError(f"{resource.reference} needs {needs[0]}, which {STOCK_AGENT} cannot run")
            error.frames = resource.ancestry()[1:]
            raise error.at(resource.position)


def _deferred(value: Value) -> Iterator[str]:
    kind = type(value)
    if kind is Deferred:
        yield value.name
        yield from _deferred(value.arguments)
    elif kind is Sensitive:
        yield from _deferred(value.value)
    elif kind is list or kind is dict:
        for item in value.values() if kind is dict else value:
            yield from _deferred(item)
