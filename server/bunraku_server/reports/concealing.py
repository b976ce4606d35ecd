"""Takes out of a report what may be a secret. The secrets are not known, only which resources hold them."""

import re
from collections.abc import Callable
from functools import cache
from itertools import count, islice
from typing import Any

import msgspec

from bunraku_catalog.outputs import OUTPUT_TYPE
from bunraku_catalog.rich_text import as_text
from bunraku_catalog.wire import Json
from bunraku_pdb.secrecy import safe_text
from bunraku_pdb.secrecy.holders import Holder
from bunraku_pdb.secrecy.marks import NodeSecrets
from bunraku_server.errors import BadRequest
from bunraku_server.reports.concealed_events import concealed_event

_DIFF = "[diff redacted]"
# A line's source is a resource's path, perhaps with a property, or a resource with its provider.
_SOURCE = re.compile(r"(.*\])(?:/(\w+)|\(provider=\w+\))?", re.DOTALL)
_STEP = re.compile(r"(?:^|/)(?=[A-Z][\w:]*+\[)")
_MOST_STEPS = 100
_PROPAGATION = re.compile(r"The container (.*) will propagate my \w+ event", re.DOTALL)
_OUTPUT = re.compile(r"Output: ([\w:.-]+) = ")
_DIFFED_FILE = re.compile(r"^--- \"?([^\t\n\"]+)", re.MULTILINE)


class _Event(msgspec.Struct):
    status: str | None = None
    property: str | None = None


class _Status(msgspec.Struct):
    events: list[_Event] = []
    tags: list[str] | None = None
    containment_path: list[str] | None = None


class _Log(msgspec.Struct):
    source: str = ""
    tags: list[str] | None = None


class _Orphan(msgspec.Struct):
    resource: str
    kept_because: Any = None


class _Shape(msgspec.Struct):
    """What concealing relies on."""

    resource_statuses: dict[str, _Status] = {}
    logs: list[_Log] = []
    orphans: list[_Orphan] = []
    targets: list[str] = []


def concealed_report(report: dict[str, Json], secrets: NodeSecrets) -> dict[str, Json]:
    try:
        msgspec.convert(report, _Shape)
        return _Concealer(secrets).report(report)
    except (msgspec.ValidationError, RecursionError) as error:
        raise BadRequest(f"the report's secrets cannot be concealed: {error}") from None


class _Concealer:
    """For one report. Its resources come first, as its log repeats their events."""

    def __init__(self, secrets: NodeSecrets) -> None:
        self._secrets = secrets
        self._renamed = cache(secrets.renamed)
        self._is_secret_tag = cache(secrets.is_secret_tag)
        self._source = cache(self._shown_source)
        self._subject = cache(self._subject_of)
        # By property and message, what a holder's event says in its place.
        self._rewritten: dict[tuple[str | None, str], str] = {}
        # What an agent logs for an event without naming the resource: for holders, and for the other resources.
        self._secret_echoes: set[str] = set()
        self._plain_echoes: set[str] = set()

    def report(self, report: dict[str, Json]) -> dict[str, Json]:
        parts: dict[str, Callable[[Json], Json]] = {
            "resource_statuses": self._statuses,
            "logs": self._logs,
            "orphans": lambda orphans: list(map(self._orphan, orphans)),
            "targets": lambda targets: list(map(self._renamed, targets)),
        }
        return report | {key: conceal(report[key]) for key, conceal in parts.items() if key in report}

    def _statuses(self, statuses: dict[str, Json]) -> dict[str, Json]:
        shown: dict[str, Json] = {}
        numbers = count(2)
        for reference, status in statuses.items():
            name = self._renamed(reference)
            if name in shown:  # A title that has left the catalog may have the stand-in of one that is in it.
                name = f"{name[:-1]} ({next(numbers)})]"
            shown[name] = self._status(reference, name, status)
        return shown

    def _status(self, reference: str, name: str, status: dict[str, Json]) -> dict[str, Json]:
        shown = self._without_tags(status)
        if name != reference:
            shown |= {"resource": name, "title": name.partition("[")[2][:-1]}
        if path := status.get("containment_path"):
            shown["containment_path"] = list(map(self._renamed, path))
        if events := status.get("events"):
            holder = self._secrets.holder(reference)
            shown["events"] = [self._event(event, holder) for event in events]
        return shown

    def _event(self, event: dict[str, Json], holder: Holder | None) -> dict[str, Json]:
        message = as_text(event.get("message"))
        (self._secret_echoes if holder else self._plain_echoes).update(_echoes(event, message))
        if holder is None:
            renamed = self._renamed(message)
            return event if renamed == message else event | {"message": renamed}
        shown = concealed_event(event, holder)
        if message:
            self._rewritten[event.get("property"), message] = shown["message"]
        return shown

    def _logs(self, lines: list[dict[str, Json]]) -> list[dict[str, Json]]:
        shown: list[dict[str, Json]] = []
        for line in lines:
            source, message = line.get("source", "Puppet"), as_text(line.get("message"))
            own = self._without_tags(line)
            if (name := self._source(source)) != source:
                own["source"] = name
            if (text := self._message(source, message)) != message:
                own["message"] = text
            # A command's output is many lines, and one `[redacted]` says as much as they all do.
            if not (text == safe_text.HIDDEN and shown and _is_repeat(own, shown[-1])):
                shown.append(own)
        return shown

    def _shown_source(self, source: str) -> str:
        """Puppet calls the step after a resource and all that it generates by that resource's bare title."""
        return source if source == "Puppet" else self._renamed(self._secrets.renamed_title(source))

    def _message(self, source: str, message: str) -> str:
        subject = self._subject(source)
        if subject is None:
            is_safe = source == "Facter" or (source != "Puppet" and safe_text.is_routine_for_resource(message))
            return self._renamed(message) if is_safe else self._message_of_run(message)
        is_holder, name = subject
        if container := _PROPAGATION.fullmatch(message):
            message = message.replace(container[1], self._source(container[1]), 1)
        diffed = _DIFFED_FILE.findall(message)
        if diffed and (is_holder or any(map(self._secrets.is_secret_file, diffed))):
            return _DIFF
        if not is_holder or (name is None and safe_text.is_routine_for_resource(message)):
            return self._renamed(message)
        return self._rewritten.get((name, message)) or safe_text.reasons_in(message)

    def _message_of_run(self, message: str) -> str:
        """Such a line may be about any resource, so it stays only if it is known to be about no holder."""
        first = message.partition("\nWrapped exception:")[0]
        if message in self._secret_echoes or first in self._secret_echoes:
            return safe_text.reasons_in(first)
        if message in self._plain_echoes or first in self._plain_echoes or safe_text.is_routine_for_run(message):
            return self._renamed(message)
        if output := _OUTPUT.match(message):
            reference = f"{OUTPUT_TYPE}[{output[1]}]"
            name = self._renamed(reference).partition("[")[2][:-1]
            return f"Output: {name} = {safe_text.HIDDEN}" if self._secrets.holder(reference) else message
        holders = self._secrets.holders_in(message)
        if not holders and safe_text.names_its_resources(message):
            return message
        return safe_text.reasons_in(message) + (f" ({', '.join(holders)})" if holders else "")

    def _subject_of(self, source: str) -> tuple[bool, str | None] | None:
        """Whether a line is about a holder, and about which property. None if it is about no resource."""
        found = _SOURCE.fullmatch(source)
        if found is None:
            return None
        # A title may look like several steps, so each is tried as the start of the last.
        steps = list(islice(_STEP.finditer(found[1]), _MOST_STEPS))
        is_holder = len(steps) == _MOST_STEPS or any(
            self._secrets.holder(found[1][step.end() :]) for step in steps[::-1]
        )
        return (is_holder, found[2]) if steps else None

    def _orphan(self, orphan: dict[str, Json]) -> dict[str, Json]:
        shown = orphan | {"resource": self._renamed(orphan["resource"])}
        if reason := as_text(orphan.get("kept_because")):
            is_holder = self._secrets.holder(orphan["resource"])
            shown["kept_because"] = safe_text.reasons_in(reason) if is_holder else self._renamed(reason)
        return shown

    def _without_tags(self, part: dict[str, Json]) -> dict[str, Json]:
        if not (self._secrets.has_secret_names and part.get("tags")):
            return part.copy()
        return part | {"tags": [tag for tag in part["tags"] if not self._is_secret_tag(tag)]}


def _echoes(event: dict[str, Json], message: str) -> list[str]:
    """A failure's cause, or a notify's message."""
    if event.get("status") == "failure":
        return [message, message.removesuffix(" (corrective)").partition(" failed: ")[2]]
    return [as_text(event.get("desired_value"))] if event.get("property") == "message" else []


def _is_repeat(line: dict[str, Json], before: dict[str, Json]) -> bool:
    return all(line.get(key) == before.get(key) for key in ("level", "source", "message"))
