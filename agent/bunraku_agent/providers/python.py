"""Resource types that modules bring in Python."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.host.processes import run
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Action, Change, Provider
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.schemas import TypeSchema
from bunraku_compiler.errors import CompileError
from bunraku_compiler.python.files import PythonFile, explained, marked
from bunraku_compiler.python.helpers import Helpers
from bunraku_compiler.python.resource_types import schema_of

_Result = TypeVar("_Result")


def load_type(path: Path) -> tuple[TypeSchema, type[Provider[Any]]]:
    file = PythonFile.of(str(path), path.read_bytes())
    schema = schema_of(path.stem, file)
    helpers = Helpers.beside(file)
    module = helpers.new_module(file)
    _guarded(file, helpers, BunrakuError, lambda: exec(file.code, vars(module)))
    kind = next(iter(marked(module, "type")), None)
    if not (isinstance(kind, type) and issubclass(kind, Provider)):
        raise CompileError("@resource_type goes on a subclass of Provider", (file.source, 0))
    return schema, _contained(kind, file, helpers)


def _guarded(
    file: PythonFile,
    helpers: Helpers,
    as_error: type[BunrakuError],
    work: Callable[[], _Result],
    given: Attributes | None = None,
) -> _Result:
    """A mistake in a module's code fails its resource with its file and line. It is no reason to end the run."""
    try:
        return work()
    except (Exception, SystemExit) as error:
        # Short ones would match inside any word. `scrub` takes those out where they stand alone.
        secrets = [secret for secret in given.secrets() if len(secret) > 3] if given else []
        secrets += [repr(secret)[1:-1] for secret in secrets]
        fault = explained(error, helpers.sources, secrets)
        message = given.scrub(fault.message) if given else fault.message
        if isinstance(error, Invalid) and as_error is Invalid:
            raise Invalid(message, error.attribute) from None
        meant = isinstance(error, Failure | Invalid)
        raise as_error(message if meant else f"{fault.location or file.source.path}: {message}") from None


def _contained(kind: type[Provider[Any]], file: PythonFile, helpers: Helpers) -> type[Provider[Any]]:
    def attempt(provider: Provider[Any], work: Callable[[], _Result]) -> _Result:
        return _guarded(file, helpers, Failure, work, provider.given)

    def action(provider: Provider[Any], given: Action) -> Action:
        return partial(attempt, provider, given if callable(given) else partial(run, given))

    def parse(provider: Provider[Any], given: Attributes) -> None:
        _guarded(file, helpers, Invalid, partial(kind.parse, provider, given), given)

    def read(provider: Provider[Any]) -> object:
        return attempt(provider, partial(kind.read, provider))

    def plan(provider: Provider[Any], have: object) -> list[Change]:
        return attempt(
            provider,
            lambda: [replace(each, action=action(provider, each.action)) for each in kind.plan(provider, have) or ()],
        )

    def refresh(provider: Provider[Any]) -> list[Action]:
        return attempt(provider, lambda: [action(provider, each) for each in kind.refresh(provider) or ()])

    def lacks(provider: Provider[Any]) -> str | None:
        try:
            return attempt(provider, partial(kind.lacks, provider))
        except Failure as error:
            return f"a working provider: {error}"

    methods = {
        "parse": parse,
        "read": read,
        "plan": plan,
        "refresh": refresh,
        "lacks": lacks,
        "refreshable": kind.refreshable or kind.refresh is not Provider.refresh,
    }
    return type(kind.__name__, (kind,), methods)
