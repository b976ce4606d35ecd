"""Carrying out one resource's plan. Noop, events and redaction are written here, once for every type."""

from collections.abc import Sequence
from typing import Any, Literal

from bunraku_agent.errors import Failure, describe
from bunraku_agent.host import processes
from bunraku_agent.log import printable
from bunraku_agent.providers.attributes import as_text
from bunraku_agent.providers.base import Action, Change, Provider
from bunraku_catalog.reports import Event
from bunraku_catalog.wire import Json

HIDDEN = "[redacted]"


def perform(provider: Provider[Any], action: Action) -> None:
    try:
        if callable(action):
            action()
        else:
            processes.run(action)
    finally:
        if provider.disturbs:
            provider.context.forget_listings()


def carry_out(provider: Provider[Any], changes: Sequence[Change], corrective: Sequence[bool]) -> list[Event]:
    """One property that fails does not stop the others, unless it is `ensure`."""
    events = []
    for change, corrects in zip(changes, corrective, strict=True):
        events.append(event := _attempt(provider, change))
        event.corrective = corrects
        event.message = printable(provider.given.scrub(event.message)) + " (corrective)" * corrects
        level = "err" if event.status == "failure" else provider.loglevel
        provider.say(level, event.message, change.property, is_outcome=True)
        if event.status == "failure" and change.property == "ensure":
            break
    if any(event.status == "success" for event in events):
        try:
            perform(provider, provider.commit_changes)
        except (Failure, OSError) as error:
            events.append(failure(provider, f"Could not evaluate: {describe(error)}"))
    return events


def failure(provider: Provider[Any], message: str) -> Event:
    """A failure that belongs to no one property."""
    provider.say("err", message, is_outcome=True)
    return Event("failure", "resource_error", printable(provider.given.scrub(message)))


def _attempt(provider: Provider[Any], change: Change) -> Event:
    secret = not provider.given.sensitive.isdisjoint((change.property, *change.reveals))
    before, after = (HIDDEN, HIDDEN) if secret else (reported(change.before), reported(change.after))
    old, new = (HIDDEN, HIDDEN) if secret else (quoted(before), quoted(after))
    wording = None if secret else change.wording
    if wording:
        old, new = wording.before, wording.after
    status: Literal["success", "failure", "noop"]
    try:
        if change.diff and provider.context.settings.show_diff:
            hidden = secret or provider.given.sensitive
            provider.say(provider.loglevel, "[diff redacted]" if hidden else "\n" + change.diff(), change.property)
        if change.fault:
            raise Failure(change.fault)
        if provider.noop and wording and wording.is_own:
            status, message = "noop", f"{wording.whole()} (noop)"
        elif provider.noop:
            status, message = "noop", f"current_value {old}, should be {new} (noop)"
        else:
            perform(provider, change.action)
            status, message = "success", change.message or f"{change.property} changed {old} to {new}"
            if secret:
                message = f"changed {old} to {new}"
            elif wording:
                message = wording.whole()
    except (Failure, OSError) as error:
        status, message = "failure", f"change from {old} to {new} failed: {describe(error)}"
    return Event(status, _event_name(provider, change), message, change.property, before, after, secret)


def _event_name(provider: Provider[Any], change: Change) -> str:
    if change.property == "ensure" and "absent" in (change.before, change.after):
        return f"{provider.resource.type}_{'removed' if change.after == 'absent' else 'created'}"
    return f"{change.property}_changed"


def reported(value: Json) -> Json:
    if isinstance(value, list | tuple):
        return [reported(item) for item in value]
    # A module's own type may give any object, and a report is JSON.
    return "absent" if value is None else value if isinstance(value, int) else printable(as_text(value))


def quoted(value: Json) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(quoted, value))}]"
    return f"'{value}'" if isinstance(value, str) else as_text(value)
