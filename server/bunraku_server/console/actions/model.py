"""What an action is made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from starlette.datastructures import ImmutableMultiDict
from starlette.responses import Response

from bunraku_catalog.wire import Json
from bunraku_server.console.permissions import Permission
from bunraku_server.console.visit import Visit

Form = ImmutableMultiDict[str, str]


class Input(NamedTuple):
    """A field of an action's form."""

    name: str
    label: str
    kind: Literal["text", "lines", "number", "checkbox", "select"] = "text"
    default: str = ""
    help: str = ""
    options: Mapping[str, str] = {}  # each value's label
    is_required: bool = False


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """What an action will do, for a person to agree to."""

    heading: str
    effects: Sequence[str]
    button: str
    back: str
    warnings: Sequence[str] = ()
    nodes: Sequence[str] = ()
    certificates: Sequence[Mapping[str, Json]] = ()
    inputs: Sequence[Input] = ()
    # The form sends these back, so that the action does what was shown and no more.
    agreed: Mapping[str, str] = field(default_factory=dict)
    is_dangerous: bool = False


class Action(NamedTuple):
    """Both halves read their subject from the URL."""

    permission: Permission
    propose: Callable[[Visit], Proposal]
    perform: Callable[[Visit, Form], Response]
