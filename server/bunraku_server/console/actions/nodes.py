"""Running, pinning and disabling nodes, stopping a job, and freezing the fleet."""

import json
from collections import Counter
from collections.abc import Container
from datetime import UTC, datetime, timedelta
from typing import Annotated

import pydantic
from pydantic import Field
from starlette.responses import Response

from bunraku_compiler.layout import environment_names
from bunraku_server.console.actions.model import Action, Form, Input, Proposal
from bunraku_server.console.links import url
from bunraku_server.console.pages.nodes import NodeList
from bunraku_server.console.rendering import redirect
from bunraku_server.console.visit import Given, Visit, checked, parsed
from bunraku_server.console.wording import counted
from bunraku_server.errors import BadRequest, Conflict
from bunraku_server.fleet import nodes
from bunraku_server.fleet.health.survey import count_by_health
from bunraku_server.fleet.inventory import Inventory
from bunraku_server.fleet.jobs.model import JobRequest
from bunraku_server.fleet.jobs.operations import start_job, stop_job
from bunraku_server.fleet.jobs.records import JobRecords
from bunraku_server.fleet.locks import Locks, Terms
from bunraku_server.fleet.pins import Pins

_FLEET = ""  # what stands for a freeze among the names of locked nodes
_SPANS = {"": "Until somebody ends it", "1": "1 hour", "4": "4 hours", "24": "1 day", "168": "1 week"}
_SPAN = Input("hours", "For how long", "select", options=_SPANS)
_REASON = Input("reason", "Reason", help="The nodes and every viewer see it.", is_required=True)


class _Choice(NodeList):
    """Nodes by name, or with `all`, every one that the list's filters select."""

    node: list[str] = Field([])
    all: bool = False


class _Chosen:
    """The nodes that an action is for."""

    def __init__(self, visit: Visit, among: Container[str] | None = None, otherwise: str = "") -> None:
        """With `among`, only those. If that leaves none, `otherwise` is the refusal."""
        choice = visit.parameters(_Choice)
        self.names = Inventory(visit.data, choice).names if choice.all else list(dict.fromkeys(choice.node))
        if not self.names:
            raise BadRequest("no node is chosen: tick some in the list of nodes")
        if among is not None:
            self.names = [name for name in self.names if name in among]
            if not self.names:
                raise Conflict(otherwise)
        self.statuses = nodes.statuses(visit.data, self.names)
        self.count = counted(len(self.names), "node")
        self.subject = self.names[0] if len(self.names) == 1 else self.count

    def proposal(
        self, visit: Visit, heading: str, button: str, *effects: str, inputs: list[Input], warnings: list[str]
    ) -> Proposal:
        return Proposal(
            heading=heading,
            effects=effects,
            button=f"{button} {self.count}",
            back=_way_back(visit),
            nodes=self.names,
            inputs=inputs,
            warnings=warnings,
            agreed={"names": json.dumps(self.names)},
        )


class _Agreed(Given):
    names: pydantic.Json[Annotated[tuple[str, ...], Field(min_length=1)]]


class _Lasting(Given):
    hours: Annotated[int, Field(ge=1, le=24 * 366)] | None = None

    @property
    def until(self) -> datetime | None:
        return datetime.now(UTC) + timedelta(hours=self.hours) if self.hours else None


class _Run(_Agreed):
    noop: bool = False
    environment: str | None = None
    concurrency: int = 10
    max_failures: int | None = None


class _Pin(_Agreed, _Lasting):
    environment: str


class _Freeze(_Lasting):
    reason: str

    @property
    def terms(self) -> Terms:
        return checked(Terms, reason=self.reason, until=self.until)


class _Disable(_Agreed, _Freeze):
    pass


class _JobChoice(Given):
    job: str


def _way_back(visit: Visit) -> str:
    choice = visit.parameters(_Choice)
    filters = choice.model_dump(exclude={"node", "all"}, exclude_defaults=True)
    return url("/nodes", choice.node[0]) if len(choice.node) == 1 and not filters else url("/nodes", **filters)


def _environments(visit: Visit) -> dict[str, str]:
    return {name: name for name in sorted(environment_names(visit.parts.compiler))}


def _propose_run(visit: Visit) -> Proposal:
    chosen = _Chosen(visit)
    health = Counter(each["health"] for each in chosen.statuses)
    warnings = []
    if health["disabled"]:
        warnings.append(f"{counted(health['disabled'], 'disabled node')} will apply nothing.")
    if health["overdue"]:
        warnings.append(f"{counted(health['overdue'], 'overdue node')} may not answer.")
    if shut_out := sum(each["certificate"] != "signed" or not each["health"] for each in chosen.statuses):
        warnings.append(
            f"{counted(shut_out, 'node')} may not answer: retired, no agent, or without a valid certificate."
        )
    effects = [f"This tells {chosen.count} to run now, and shows each result as it comes."]
    if not visit.parts.settings.run_command:
        effects.append("Only bunraku's own daemon can be told, as this server has no run_command for stock agents.")
    inputs = [
        Input("noop", "Dry run: report what would change, and change nothing", "checkbox"),
        Input("environment", "Environment", "select", options={"": "Each node's own", **_environments(visit)}),
    ]
    if len(chosen.names) > 1:
        inputs.append(Input("concurrency", "Nodes at a time", "number", "10", is_required=True))
        inputs.append(Input("max_failures", "Stop after this many failures", "number", help="Empty: never stop."))
    return chosen.proposal(visit, f"Run {chosen.subject} now", "Run", *effects, inputs=inputs, warnings=warnings)


def _run(visit: Visit, form: Form) -> Response:
    wanted = parsed(_Run, form)
    request = checked(JobRequest, nodes=list(wanted.names), **wanted.model_dump(exclude={"names"}))
    return redirect(url("/jobs", start_job(visit.data, visit.actor, request, visit.parts.compiler).id))


def _propose_pin(visit: Visit) -> Proposal:
    chosen = _Chosen(visit)
    pinned = sum(bool(each["pinned_to"]) for each in chosen.statuses)
    options = {"": "Choose one", **_environments(visit)}
    return chosen.proposal(
        visit,
        f"Pin {chosen.subject} to an environment",
        "Pin",
        f"From the next run on, this holds {chosen.count} in the environment, whatever else classifies them.",
        inputs=[Input("environment", "Environment", "select", options=options, is_required=True), _SPAN],
        warnings=[f"It replaces the present pin of {counted(pinned, 'node')}."] if pinned else [],
    )


def _pin(visit: Visit, form: Form) -> Response:
    wanted = parsed(_Pin, form)
    nodes.pin(visit.data, visit.actor, wanted.names, wanted.environment, wanted.until, visit.parts.compiler)
    return redirect(_way_back(visit), f"Pinned {counted(len(wanted.names), 'node')} to {wanted.environment}.")


def _propose_unpin(visit: Visit) -> Proposal:
    chosen = _Chosen(visit, Pins(visit.data.engine).all(), "none of the chosen nodes is pinned")
    effect = f"This ends the pin of {chosen.count}. From the next run on, they are classified as usual."
    return chosen.proposal(visit, f"Unpin {chosen.subject}", "Unpin", effect, inputs=[], warnings=[])


def _unpin(visit: Visit, form: Form) -> Response:
    names = parsed(_Agreed, form).names
    nodes.unpin(visit.data, visit.actor, names)
    return redirect(_way_back(visit), f"Unpinned {counted(len(names), 'node')}.")


def _locked(visit: Visit) -> set[str]:
    return {lock["certname"] or _FLEET for lock in Locks(visit.data).listed()}


def _propose_disable(visit: Visit) -> Proposal:
    chosen = _Chosen(visit)
    effect = f"From the next run on, {chosen.count} will apply no catalog. A run that has begun goes on."
    locked = len(_locked(visit).intersection(chosen.names))
    warnings = (
        [f"It replaces the present lock of {counted(locked, 'node')}, with its reason and its end."] if locked else []
    )
    return chosen.proposal(
        visit, f"Disable {chosen.subject}", "Disable", effect, inputs=[_REASON, _SPAN], warnings=warnings
    )


def _disable(visit: Visit, form: Form) -> Response:
    wanted = parsed(_Disable, form)
    nodes.disable(visit.data, visit.actor, wanted.names, wanted.terms)
    return redirect(_way_back(visit), f"Disabled {counted(len(wanted.names), 'node')}.")


def _propose_enable(visit: Visit) -> Proposal:
    locked = _locked(visit)
    chosen = _Chosen(visit, locked, "none of the chosen nodes is disabled by its name")
    effect = f"This ends the lock of {chosen.count}."
    warnings = ["The fleet is frozen, and that still holds them."] if _FLEET in locked else []
    return chosen.proposal(visit, f"Enable {chosen.subject}", "Enable", effect, inputs=[], warnings=warnings)


def _enable(visit: Visit, form: Form) -> Response:
    names = parsed(_Agreed, form).names
    nodes.enable(visit.data, visit.actor, names)
    return redirect(_way_back(visit), f"Enabled {counted(len(names), 'node')}.")


def _fleet_size(visit: Visit) -> str:
    visit.parameters(Given)
    return counted(sum(count_by_health(visit.data).values()), "node")


def _propose_freeze(visit: Visit) -> Proposal:
    size = _fleet_size(visit)
    return Proposal(
        heading="Freeze the fleet",
        effects=[
            f"From the next run on, none of the {size} will apply a catalog. Nor will any that joins later.",
            "A rollout is held until the freeze ends.",
        ],
        warnings=["It replaces the present freeze, with its reason and its end."] if _FLEET in _locked(visit) else [],
        button=f"Freeze {size}",
        back="/",
        inputs=[_REASON, _SPAN],
        is_dangerous=True,
    )


def _freeze(visit: Visit, form: Form) -> Response:
    Locks(visit.data).freeze(visit.actor, parsed(_Freeze, form).terms)
    return redirect("/")


def _propose_unfreeze(visit: Visit) -> Proposal:
    if _FLEET not in _locked(visit):
        raise Conflict("the fleet is not frozen")
    effects = [f"This ends the freeze of {_fleet_size(visit)}. Those that were disabled by name stay so."]
    return Proposal(heading="End the freeze", effects=effects, button="End the freeze", back="/")


def _unfreeze(visit: Visit, form: Form) -> Response:
    parsed(Given, form)
    Locks(visit.data).unfreeze(visit.actor)
    return redirect("/", "The freeze has ended.")


def _propose_stop(visit: Visit) -> Proposal:
    job = JobRecords(visit.data.engine).get(visit.parameters(_JobChoice).job)
    if job.is_over:
        raise Conflict("that job has ended already")
    states = Counter(run.state for run in job.runs)
    effects = [
        f"This skips {counted(states['pending'] + states['offered'], 'node')} whose run has not begun.",
        f"The runs that have begun, on {counted(states['running'], 'node')}, go on.",
    ]
    return Proposal(heading="Stop the job", effects=effects, button="Stop the job", back=url("/jobs", job.id))


def _stop(visit: Visit, form: Form) -> Response:
    parsed(Given, form)
    return redirect(url("/jobs", stop_job(visit.data, visit.actor, visit.parameters(_JobChoice).job).id))


ACTIONS = {
    "run": Action("run", _propose_run, _run),
    "stop-job": Action("run", _propose_stop, _stop),
    "pin": Action("pin", _propose_pin, _pin),
    "unpin": Action("pin", _propose_unpin, _unpin),
    "disable": Action("disable", _propose_disable, _disable),
    "enable": Action("disable", _propose_enable, _enable),
    "freeze": Action("disable", _propose_freeze, _freeze),
    "unfreeze": Action("disable", _propose_unfreeze, _unfreeze),
}
