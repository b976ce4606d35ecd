"""Resource types that modules bring in Python."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from bunraku_agent.attributes import Attributes
from bunraku_agent.errors import Failure, Invalid, describe
from bunraku_agent.provider import Action, Change, Provider
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.schemas import TypeSchema
from bunraku_compiler.errors import CompileError
from bunraku_compiler.python.files import PythonFile, explained, marked
from bunraku_compiler.python.resource_types import schema_of


def load_type(path: Path) -> tuple[TypeSchema, type[Provider[Any]]]:
    file = PythonFile.of(str(path), path.read_bytes())
    schema, module = schema_of(path.stem, file), file.new_module()
    _guarded(file, BunrakuError, lambda: exec(file.code, vars(module)))()
    kind = next(iter(marked(module, "type")), None)
    if not (isinstance(kind, type) and issubclass(kind, Provider)):
        raise CompileError("@resource_type goes on a subclass of Provider", (file.source, 0))
    return schema, _contained(kind, file)


def _guarded(file: PythonFile, as_error: type[BunrakuError], work: Callable[..., Any]) -> Callable[..., Any]:
    """A mistake in a module's code fails its resource with its file and line. It is no reason to end the run."""

    def attempt(*arguments: Any) -> Any:
        try:
            return work(*arguments)
        except (Exception, SystemExit) as error:
            if isinstance(error, as_error):
                raise
            if isinstance(error, Failure | Invalid):
                raise as_error(describe(error)) from None
            fault = explained(error, {file.source.path: file.source})
            raise as_error(f"{fault.location or file.source.path}: {fault.message}") from None

    return attempt


def _contained(kind: type[Provider[Any]], file: PythonFile) -> type[Provider[Any]]:
    def action(given: Action) -> Action:
        return _guarded(file, Failure, given) if callable(given) else given

    def parse(provider: Provider[Any], given: Attributes) -> None:
        try:
            _guarded(file, Invalid, kind.parse)(provider, given)
        except Invalid as error:
            raise Invalid(given.scrub(str(error)), error.attribute) from None

    def plan(provider: Provider[Any], have: object) -> list[Change]:
        return [replace(each, action=action(each.action)) for each in kind.plan(provider, have) or ()]

    def refresh(provider: Provider[Any]) -> list[Action]:
        return [action(each) for each in kind.refresh(provider) or ()]

    def lacks(provider: Provider[Any]) -> str | None:
        try:
            lacking: str | None = _guarded(file, Failure, kind.lacks)(provider)
        except Failure as error:
            return f"a working provider: {error}"
        return lacking

    methods = {
        "parse": parse,
        "read": _guarded(file, Failure, kind.read),
        "plan": _guarded(file, Failure, plan),
        "refresh": _guarded(file, Failure, refresh),
        "lacks": lacks,
        "refreshable": kind.refreshable or kind.refresh is not Provider.refresh,
    }
    return type(kind.__name__, (kind,), methods)
