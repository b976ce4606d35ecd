"""The `audit` metaparameter: telling when a property has changed since the last run, whoever changed it."""

import hashlib
from collections.abc import Collection
from typing import Any

from bunraku_agent.providers.base import Provider
from bunraku_agent.transaction.changes import HIDDEN, quoted, reported
from bunraku_agent.transaction.state import State
from bunraku_catalog.reports import Event
from bunraku_catalog.values import Sensitive
from bunraku_catalog.wire import Json


def audited_values(provider: Provider[Any]) -> dict[str, Json]:
    """Before the resource's changes. Raises Failure or OSError."""
    names = [] if "all" in provider.audited else provider.audited
    current = provider.current_properties(names)
    # What the host does not have now is recorded too, so that its coming is seen.
    wanted = names or list(current)
    return {name: _recorded(provider, name, current.get(name)) for name in wanted}


def _recorded(provider: Provider[Any], name: str, value: Json) -> Json:
    if not (isinstance(value, Sensitive) or name in provider.given.sensitive):
        return reported(value)
    secret = ascii((str(provider.resource), value.value if isinstance(value, Sensitive) else value))
    return {"digest": hashlib.sha256(secret.encode()).hexdigest()}


def audit_events(provider: Provider[Any], now: dict[str, Json], changed: Collection[str], state: State) -> list[Event]:
    """A property that this run `changed` has its own event."""
    before = state.audited.get(str(provider.resource), {})
    if not provider.noop:
        state.audited[str(provider.resource)] = now
    events = []
    for name, value in now.items():
        if name not in before:
            provider.say("notice", f"audit change: newly-recorded value {_shown(value)}", name)
        elif before[name] != value and name not in changed:
            message = (
                f"audit change: previously recorded value {_shown(before[name])} has been changed to {_shown(value)}"
            )
            provider.say(provider.loglevel, message, name, is_outcome=True)
            hidden = isinstance(value, dict)
            events.append(Event("audit", f"{name}_changed", message, name, HIDDEN if hidden else value, None, hidden))
    return events


def _shown(value: Json) -> str:
    return HIDDEN if isinstance(value, dict) else quoted(value)
