"""An event of a resource that holds a secret, as it may be shown."""

from bunraku_catalog.rich_text import as_text
from bunraku_catalog.wire import Json
from bunraku_pdb.secrecy.holders import Holder
from bunraku_pdb.secrecy.safe_text import HIDDEN, is_routine_for_resource, reasons_in

_VALUES = ("previous_value", "desired_value", "historical_value")
_STATES = ("absent", "present", "file", "directory", "link", "running", "stopped", "purged")


def concealed_event(event: dict[str, Json], holder: Holder) -> dict[str, Json]:
    """Its message is written anew, as a provider may put anything into it."""
    name = event.get("property")
    values = {key: event[key] if _is_shown(event[key], name, holder) else HIDDEN for key in _VALUES if key in event}
    shown = event | values
    if HIDDEN in values.values():
        shown["redacted"] = True
    if event.get("message") is not None:
        shown["message"] = _message(shown, as_text(event["message"]))
    return shown


def _is_shown(value: Json, name: str | None, holder: Holder) -> bool:
    if value is None or holder.shows(name):
        return True
    if name in holder.secret:
        return False
    if name == "returns":
        return value in ("notrun", "need_to_run", 0, "0", ["0"])
    return name == "ensure" and value in _STATES


def _message(event: dict[str, Json], message: str) -> str:
    name, status = event.get("property"), event.get("status")
    # Of those, only the ones without a reference are an event's.
    if is_routine_for_resource(message) and "[" not in message:
        return message
    if name is None:
        return reasons_in(message)
    old, new = _quoted(event.get("previous_value")), _quoted(event.get("desired_value"))
    ending = " (corrective)" if message.endswith(" (corrective)") else ""
    match status:
        case "success":
            return f"{name} changed {old} to {new}{ending}"
        case "noop":
            return f"current_value {old}, should be {new} (noop){ending}"
        case "failure":
            cause = message.removesuffix(ending).partition(" failed: ")[2] or message
            return f"change from {old} to {new} failed: {reasons_in(cause)}{ending}"
    return f"{status}: {reasons_in(message)}"


def _quoted(value: Json) -> str:
    if isinstance(value, list):
        return as_text(value).replace('"', "'")
    return HIDDEN if value == HIDDEN else f"'{as_text(value)}'"
