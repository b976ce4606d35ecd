"""The fleet's failures by cause, and the resources that are corrected run after run."""

import hmac
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, select

from bunraku_catalog.wire import Json
from bunraku_pdb.times import format_time
from bunraku_server.data.folder import DataDir
from bunraku_server.fleet.health import history
from bunraku_server.fleet.health.causes import fingerprints
from bunraku_server.fleet.health.history import Fault, Resource, Run
from bunraku_server.fleet.health.survey import Survey
from bunraku_server.fleet.tables import compile_failures

Kind = Literal["compile", "resource", "run"]

_CORRECTIONS_IN_A_ROW = 2
_IDS_PURPOSE = "bunraku causes of failure"


class FailureSearch(BaseModel):
    """Which causes are wanted. Those of the most nodes come first."""

    model_config = ConfigDict(extra="forbid")
    environment: str | None = None
    offset: Annotated[int, Field(ge=0, description="How many causes, and resources that drift, to pass over.")] = 0
    limit: Annotated[int, Field(ge=1, le=1000)] = 50


class _Case(NamedTuple):
    """One fault of one node."""

    certname: str
    kind: Kind
    fault: Fault
    # For a compile, when this fault began. For a run, the earliest that it can have.
    since: Run | None


# A fingerprint, and the cases that have it.
_Group = tuple[str, list[_Case]]


def failures(data: DataDir, search: FailureSearch, *, withholds: bool, survey: Survey | None = None) -> dict[str, Json]:
    """A viewer gets no message, and no title that may be a secret."""
    survey = survey or Survey(data)
    with data.engine.connect() as connection:
        return _Inquiry(connection, survey, search, withholds).answer(data.authority.derive_key(_IDS_PURPOSE))


def nodes_with(data: DataDir, survey: Survey, cause: str) -> set[str]:
    """Those that have the failure or the drift with this id."""
    with data.engine.connect() as connection:
        groups = chain(*_Inquiry(connection, survey, FailureSearch(), withholds=True).groups())
    key = data.authority.derive_key(_IDS_PURPOSE)
    return {case.certname for group in groups if _id(key, *group) == cause for case in group[1]}


class _Inquiry:
    """One reading of the failures."""

    def __init__(self, connection: Connection, survey: Survey, search: FailureSearch, withholds: bool) -> None:
        self._connection, self._evidence = connection, survey.evidence
        self._search, self._withholds = search, withholds
        # A fleet is often frozen because it fails, and then its causes are needed most.
        self._health = survey.healths_despite_locks()

    def groups(self) -> tuple[list[_Group], list[_Group]]:
        """Of failures, and of drift."""
        return self._grouped([*self._failed_compiles(), *self._failed_runs()]), self._grouped(list(self._corrections()))

    def answer(self, key: bytes) -> dict[str, Json]:
        page = slice(self._search.offset, self._search.offset + self._search.limit)
        causes, drift = self.groups()
        return {
            "failures": [{"id": _id(key, *group), **self._cause(*group)} for group in causes[page]],
            "drift": [{"id": _id(key, *group), **self._drift(group[1])} for group in drift[page]],
            "total_failures": len(causes),
            "total_drift": len(drift),
        }

    def _failed_compiles(self) -> Iterator[_Case]:
        for row in self._connection.execute(select(compile_failures)):
            if self._health.get(row.certname) == "compile-failed" and self._is_wanted(row.environment):
                yield _Case(row.certname, "compile", Fault(None, row.message), Run(row.began, 0, row.began_version))

    def _failed_runs(self) -> Iterator[_Case]:
        failed = self._last_runs("failed")
        faults = history.faults_of(self._connection, [run for _, run in failed.values()])
        since = history.failing_since(self._connection, list(failed))
        for node_id, (certname, run) in failed.items():
            for fault in faults[run]:
                yield _Case(certname, "resource" if fault.resource else "run", fault, since.get(node_id))

    def _corrections(self) -> Iterator[_Case]:
        nodes = self._last_runs("drifted", "noop-pending", "failed", "compile-failed")
        correcting = [node_id for node_id, (certname, _) in nodes.items() if self._evidence[certname].corrective]
        recent = history.recent_runs(self._connection, correcting, _CORRECTIONS_IN_A_ROW)
        corrected = history.corrected_in(self._connection, [run for runs in recent.values() for run in runs])
        for node_id, runs in recent.items():
            if len(runs) == _CORRECTIONS_IN_A_ROW:
                for resource in set.intersection(*(corrected[run] for run in runs)):
                    yield _Case(nodes[node_id][0], "resource", Fault(resource, ""), None)

    def _last_runs(self, *healths: str) -> dict[int, tuple[str, int]]:
        """By a node's id, its certname and its last run."""
        chosen = [self._evidence.get(name) for name, health in self._health.items() if health in healths]
        return {
            node.node_id: (node.certname, node.run_id)
            for node in filter(None, chosen)
            if node.node_id and node.run_id and self._is_wanted(node.environment)
        }

    def _is_wanted(self, environment: str | None) -> bool:
        return self._search.environment in (None, environment)

    def _fingerprints(self, certname: str, fault: Fault) -> tuple[str, str]:
        return fingerprints(str(fault), certname, self._health)

    def _grouped(self, cases: list[_Case]) -> list[_Group]:
        """Each case goes by whichever of its fingerprints more cases share."""
        cases.sort(key=lambda case: (case.certname, str(case.fault)))
        choices = [self._fingerprints(case.certname, case.fault) for case in cases]
        shared = Counter(fingerprint for choice in choices for fingerprint in set(choice))
        groups: dict[tuple[Kind, str], list[_Case]] = defaultdict(list)
        for case, choice in zip(cases, choices, strict=True):
            groups[case.kind, max(choice, key=shared.__getitem__)].append(case)
        listed = [(fingerprint, members) for (_, fingerprint), members in groups.items()]
        return sorted(listed, key=lambda group: -len({case.certname for case in group[1]}))

    def _cause(self, fingerprint: str, cases: list[_Case]) -> dict[str, Json]:
        example, began = cases[0], self._beginning(fingerprint, cases)
        return {
            "kind": example.kind,
            "resource": self._named(example.fault.resource),
            "message": None if self._withholds else example.fault.message,
            "began": format_time(began.time) if began else None,
            "began_version": (began.version or None) if began else None,
            **_nodes(cases),
        }

    def _drift(self, cases: list[_Case]) -> dict[str, Json]:
        return {"resource": self._named(cases[0].fault.resource), **_nodes(cases)}

    def _beginning(self, fingerprint: str, cases: list[_Case]) -> Run | None:
        """The earliest on any of the nodes. Most are passed over, as they still succeeded at that time."""
        candidates = sorted(((case.since, case) for case in cases if case.since), key=lambda pair: pair[0].time)
        earliest: Run | None = None
        for since, case in candidates:
            if case.kind == "compile":
                return since
            if earliest and since.time >= earliest.time:
                break
            earliest = self._first_with(fingerprint, case.certname, since, earliest) or earliest
        return earliest

    def _first_with(self, fingerprint: str, certname: str, since: Run, before: Run | None) -> Run | None:
        def has_it(run: Run) -> bool:
            faults = history.faults_of(self._connection, [run.id])[run.id]
            return any(fingerprint in self._fingerprints(certname, fault) for fault in faults)

        node_id = self._evidence[certname].node_id
        assert node_id is not None
        runs = history.runs_from(self._connection, node_id, since.id, before.time if before else None)
        return runs[bisect_left(runs, True, key=has_it)] if runs and has_it(runs[-1]) else None

    def _named(self, resource: Resource | None) -> str | None:
        if resource and self._withholds and not history.is_public(self._connection, resource):
            resource = resource._replace(title="withheld")
        return str(resource) if resource else None


def _id(key: bytes, fingerprint: str, cases: list[_Case]) -> str:
    """Keyed, or a viewer could check a guess at the message."""
    return hmac.digest(key, f"{cases[0].kind} {fingerprint}".encode(), "sha256").hex()[:16]


def _nodes(cases: list[_Case]) -> dict[str, Json]:
    """The first is the one whose words are shown."""
    return {"nodes": list(dict.fromkeys(case.certname for case in cases))}
