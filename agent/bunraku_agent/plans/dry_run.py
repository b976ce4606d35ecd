"""What a run would do, as a trial run shows it, and which parts of that cannot be known yet."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from bunraku_agent.errors import Failure
from bunraku_agent.ledger.digests import KeyedDigest
from bunraku_agent.ledger.file import Ledger
from bunraku_agent.ledger.inverses import inverse_of
from bunraku_agent.ledger.recording import key_of
from bunraku_agent.plans.file import Step
from bunraku_agent.providers.attributes import Attributes, as_text
from bunraku_agent.providers.base import Change, Passive, Provider, Wording
from bunraku_agent.providers.deferred import Resolver, deferred_parameters
from bunraku_agent.providers.exec import Exec
from bunraku_agent.providers.file.concat import fragments_by_file
from bunraku_agent.providers.file.provider import File
from bunraku_agent.providers.setup import Setup
from bunraku_agent.transaction.hooks import Hook
from bunraku_agent.transaction.preparation import Prepared
from bunraku_agent.transaction.refreshes import receivers
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.masking import hides_content
from bunraku_catalog.reports import Report
from bunraku_catalog.resources import Catalog, Resource
from bunraku_catalog.steps import End
from bunraku_catalog.steps import Step as Node
from bunraku_catalog.values import flattened

_NEVER_SECRET = ("ensure", "enable", "mode", "owner", "group")


def digest_of(provider: Provider[Any], changes: Sequence[Change], keyed_digest: KeyedDigest) -> str:
    """With all of the thing's state: `file => absent` alone would not tell that the file was edited."""
    kind = inverse_of(provider)
    values = [(change.property, change.before_digest or change.before, change.after) for change in changes]
    try:
        return keyed_digest(ascii((values, kind and kind.state(provider))))
    except (Failure, OSError):
        return keyed_digest(ascii(values))


class _Unresolved(Passive):
    """Stands in for a resource whose Deferred fails for now, as one does that reads what the run has yet to make."""

    disturbs = True
    problem = ""

    def read(self) -> None:
        raise Failure(self.problem)


class _Tolerant(Prepared):
    def provider_of(self, resource: Resource) -> Provider[Any]:
        try:
            return super().provider_of(resource)
        except BunrakuError as error:
            stand_in = self._providers[resource] = _Unresolved(resource, Attributes({}), self.context)
            stand_in.problem = str(error)
            return stand_in


@dataclass(slots=True)
class _Turn:
    provider: Provider[Any]
    changes: Sequence[Change]
    digest: str
    # The files of its tree that change.
    parts: list["_Turn"] = field(default_factory=list)


@dataclass(slots=True)
class _Past:
    """The latest of what will have happened by some point of the run."""

    change: str = ""
    # A change that can touch anything, such as a command's or a package's.
    disturbance: str = ""
    files: dict[str, str] = field(default_factory=dict)


class Forecaster(Hook):
    def __init__(
        self, ledger: Ledger, keyed_digest: KeyedDigest, name: Callable[[object], str], scrub: Callable[[str], str]
    ):
        """`name` gives an address as a plan may hold it."""
        self._ledger, self._keyed_digest, self._name, self._scrub = ledger, keyed_digest, name, scrub
        self._turns: dict[Resource, _Turn] = {}
        self._top: _Turn | None = None
        self._refreshed = set[Resource]()
        self._deferred = set[Resource]()
        self._held_secrets = {key for key, entry in ledger.entries.items() if entry.secret}
        self.sources: dict[str, str] = {}
        # For the screen only: the content of a file can be secret with nobody having said so.
        self.diffs: dict[str, str] = {}

    def prepare(self, catalog: Catalog, setup: Setup, resolver: Resolver) -> Prepared:
        self._deferred = set(filter(deferred_parameters, catalog.resources))
        self._prepared = prepared = _Tolerant(catalog, setup, resolver, False)
        context = prepared.context
        for whole, fragments in fragments_by_file(context).items():
            if self._deferred.intersection([whole, *fragments]):
                self._deferred.update(each for each in context.catalog.by_type["file"] if each.name == whole.name)
        return prepared

    def planned(self, provider: Provider[Any], have: object, changes: Sequence[Change]) -> None:
        resource = provider.resource
        is_part = resource not in self._prepared.graph.after
        top = self._top if is_part else None
        deferred = (top.provider.resource if top else resource) in self._deferred
        changes = () if deferred or provider.wants_noop else changes
        turn = _Turn(provider, changes, digest_of(provider, changes, self._keyed_digest) if changes or deferred else "")
        if top:
            top.parts += [turn] if changes else []
        else:
            self._turns[resource] = self._top = turn
        if provider.outside_input and not deferred:
            self.sources[self._name(resource)] = self._keyed_digest(provider.outside_input)
        if changes:
            self._keep_diff(provider, changes)

    def refreshing(self, provider: Provider[Any]) -> None:
        turn = self._turns.get(provider.resource)
        if not (provider.wants_noop or (turn and any(change.satisfies_refresh for change in turn.changes))):
            self._refreshed.add(provider.resource)

    def _is_secret(self, provider: Provider[Any]) -> bool:
        """What the host has now may be an earlier run's secret."""
        if provider.given.sensitive or hides_content(provider.resource.parameters):
            return True
        return key_of(provider, inverse_of(provider)) in self._held_secrets

    def _keep_diff(self, provider: Provider[Any], changes: Sequence[Change]) -> None:
        diffs = [change.diff for change in changes if change.diff]
        if isinstance(provider, File) and provider.checksum and changes[0].after in ("file", "present"):
            diffs.append(provider.diff_from_nothing)
        # A source that cannot be read has failed its resource already, or does so in its turn.
        with suppress(Failure, OSError):
            if diffs:
                text = "[diff redacted]" if self._is_secret(provider) else "".join(diff() for diff in diffs)
                self.diffs[self._name(provider.resource)] = self._scrub(text)

    def steps(self, report: Report) -> dict[str, Step]:
        graph, past = self._prepared.graph, _Past()
        statuses = {str(status.resource): status for status in report.statuses}
        # For each node, a disturbance among all that it depends on, and a resource there that could not be examined.
        upstream: dict[Node, str] = {}
        blocked: dict[Node, str] = {}
        notified: dict[Resource, str] = {}
        # The trial also sends refreshes that a run may not: from Deferred values, and from `noop => true`.
        refreshed, only_in_trial = set[Resource](), set[Resource]()
        steps: dict[str, Step] = {}
        for node in graph.in_order():
            for table in (upstream, blocked):
                table[node] = next(filter(None, map(table.get, graph.before[node])), "")
            if isinstance(node, End) or node.is_container:
                continue
            provider, name = self._prepared.provider_of(node), self._name(node)
            status, turn = statuses.get(str(provider.as_reported())), self._turns.get(node, _Turn(provider, (), ""))
            if node in self._refreshed or (status and status.events):
                only_in_trial.update(receivers(self._prepared, node))
            if provider.wants_noop or not provider.context.settings.selects(node.tags):
                continue
            step = self._step(turn)
            step["refresh"] = node in self._refreshed and (node in refreshed or node not in only_in_trial)
            if turn.changes or turn.parts or step["refresh"]:
                refreshed.update(receivers(self._prepared, node))
            if status and status.failed:
                blocked[node], step["digest"] = name, self._keyed_digest("unexamined")
                step["changes"] = [self._scrub(status.events[-1].message)]
                step["unknown"] = f"it cannot be examined until {past.change} is applied" if past.change else ""
            elif status and status.skipped:
                step["unknown"] = f"it comes after {blocked[node]}" if blocked[node] else ""
            else:
                step["unknown"] = self._doubt(turn, past, upstream[node])
            if node in notified and not (step["unknown"] or step["refresh"]):
                step["unknown"] = f"{notified[node]} may refresh it"
            if not (turn.changes or step["refresh"]):
                step["action"] = "?" if step["unknown"] else "!"
            if turn.changes or step["refresh"] or step["unknown"] or step["changes"]:
                steps[name] = step
            if step["unknown"] and not turn.changes:
                notified |= dict.fromkeys(receivers(self._prepared, node), name)
            steps |= {self._name(each.provider.resource): self._part(each, step, past) for each in turn.parts}
            if (name in steps or turn.parts) and self._affects_host(provider):
                self._note(past, turn, name)
                upstream[node] = name if provider.disturbs else upstream[node]
        return steps

    def _affects_host(self, provider: Provider[Any]) -> bool:
        return provider.disturbs or not isinstance(provider, Passive)

    def _note(self, past: _Past, turn: _Turn, name: str) -> None:
        past.change = name
        past.disturbance = name if turn.provider.disturbs else past.disturbance
        # Lines of one file that each have a name of their own leave each other alone.
        if isinstance(turn.provider, File):
            past.files |= {each.provider.resource.name: name for each in (turn, *turn.parts)}
        elif inverse_of(turn.provider) is None:
            past.files |= dict.fromkeys(_files_read(turn.provider), name)

    def _doubt(self, turn: _Turn, past: _Past, upstream: str) -> str:
        provider = turn.provider
        if provider.resource in self._deferred:
            return "it has a Deferred value"
        if provider.resource.requisites and past.change:
            return "its requisites decide in its turn"
        if not self._affects_host(provider):
            return ""
        folders = tuple(f"{path.rstrip('/')}/" for path in getattr(provider, "sources", None) or () if path[0] == "/")
        inside = (name for path, name in past.files.items() if path.startswith(folders)) if folders else iter(())
        writer = next(filter(None, map(past.files.get, _files_read(provider))), None) or next(inside, "")
        if isinstance(provider, Exec):
            guarded = past.change if provider.unless or provider.onlyif else ""
            cause = "" if provider.refreshonly else writer or guarded or (past.disturbance if provider.creates else "")
            return cause and f"its guards may answer otherwise after {cause}"
        cause = writer or upstream or (past.disturbance if turn.changes else "")
        return cause and f"it is examined again after {cause}"

    def _part(self, turn: _Turn, whole: Step, past: _Past) -> Step:
        step = self._step(turn)
        step["unknown"] = whole["unknown"] or self._doubt(turn, past, "")
        return step

    def _step(self, turn: _Turn) -> Step:
        step = Step(action="~", changes=list(self._lines(turn)), refresh=False, unknown="", digest=turn.digest)
        for change in turn.changes:
            if change.property == "ensure" and change.after in ("absent", "purged"):
                step["action"] = "-"
            elif change.property == "ensure" and change.before in ("absent", None):
                step["action"] = "+"
        return step

    def _lines(self, turn: _Turn) -> Iterator[str]:
        provider = turn.provider
        for change in turn.changes:
            name = change.property
            if name == "returns":
                yield "runs"
            elif name == "content":
                yield "content changes"  # Its checksum would confirm a guess.
            elif name in provider.given.sensitive or (name not in _NEVER_SECRET and self._is_secret(provider)):
                yield f"{name} changes [redacted]"
            elif change.wording and change.wording.is_own and name != "ensure":
                yield f"{name}: {self._scrub(_worded(change.wording))}"
            else:
                before, after = (self._spelled(each) for each in (change.before, change.after))
                yield f"{name}: {before} -> {after}"

    def _spelled(self, value: object) -> str:
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(self._spelled, value))}]"
        return "absent" if value is None else self._scrub(as_text(value))


def _worded(wording: Wording) -> str:
    try:
        return wording.whole()
    except Failure:
        return "changes"  # The trial has reported why its type cannot say more.


def _files_read(provider: Provider[Any]) -> list[str]:
    given = provider.resource.attributes()
    values = [getattr(provider, "path", None), *flattened(given.get("source")), *flattened(given.get("creates"))]
    values += [] if isinstance(provider, File) else [getattr(provider, "target", None), given.get("incl")]
    return [value for value in values if isinstance(value, str)]
