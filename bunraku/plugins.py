"""What a module can ship in `lib/bunraku`: functions, facts, resource types and report processors."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.host.processes import run
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Action, Change, Provider, creation, removal
from bunraku_compiler.python.files import MARK as _MARK

__all__ = [
    "Action",
    "Attributes",
    "Change",
    "Failure",
    "Invalid",
    "Provider",
    "creation",
    "fact",
    "function",
    "removal",
    "report_processor",
    "resource_type",
    "run",
]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Processor = TypeVar("_Processor", bound=Callable[[Mapping[str, Any]], object])
_Provider = TypeVar("_Provider", bound=type[Provider[Any]])


def _mark(plugin: _Function, kind: str) -> _Function:
    setattr(plugin, _MARK, kind)
    return plugin


def function(body: _Function, /) -> _Function:
    """In `functions/MODULE/NAME.py`: one signature of `MODULE::NAME`. The first that fits a call is used."""
    return _mark(body, "function")


def fact(body: _Function, /) -> _Function:
    """In `facts/*.py`: a fact with the function's name. A parameter, if it has one, gets the facts known so far."""
    return _mark(body, "fact")


def resource_type(*attributes: str, namevar: str = "name") -> Callable[[_Provider], _Provider]:
    """In `types/NAME.py`: makes a Provider the type NAME. The arguments must be literal."""
    return lambda provider: _mark(provider, "type")


def report_processor(body: _Processor, /) -> _Processor:
    """In `reports/NAME.py`: gets each report, if the server's setting `reports` lists NAME."""
    return _mark(body, "report")
