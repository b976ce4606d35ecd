"""Comparing, deploying, rolling back and rolling out."""

from functools import partial
from typing import Annotated, get_args

from pydantic import Field
from starlette.responses import Response

from bunraku_catalog.wire import Json
from bunraku_compiler.layout import environment_names
from bunraku_server.console.actions.model import Action, Form, Input, Proposal
from bunraku_server.console.links import url
from bunraku_server.console.rendering import redirect
from bunraku_server.console.visit import Given, Visit, checked, parsed
from bunraku_server.console.wording import counted, short
from bunraku_server.deploy.deployer import Order
from bunraku_server.deploy.listing import EnvironmentState
from bunraku_server.deploy.repository import environment_of
from bunraku_server.errors import Conflict, NotFound
from bunraku_server.fleet.deploys import branches, check_order, deploy_from_a_front, environments
from bunraku_server.fleet.inventory import count_by_environment
from bunraku_server.fleet.rollouts import operations
from bunraku_server.fleet.rollouts.model import Rollout, RolloutRequest, Verb
from bunraku_server.impact.child import Tell
from bunraku_server.impact.question import Question

_Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]+$", max_length=255, title="a branch's name")]
_HAVE_IT = ("reported", "applied")
_UNDONE = "It does not undo what has been applied."


class _Branch(Given):
    branch: _Name


class _Comparison(_Branch):
    against: _Name = "production"


class _Commit(Given):
    commit: str


class _Baseline(Given):
    against: _Name


class _RolloutTerms(_Baseline):
    stages: str
    concurrency: int
    minutes: Annotated[int, Field(ge=1, le=7 * 24 * 60)]
    allow_noop_failure: str = ""


class _RolloutChoice(Given):
    rollout: Annotated[int, Field(ge=0, lt=2**63)]


def _nodes_in(visit: Visit, environment: str) -> str:
    return counted(count_by_environment(visit.data)[environment], "node")


def _state_of(visit: Visit, environment: str) -> EnvironmentState | None:
    listed = environments(visit.data, visit.parts.compiler, withholds=False)
    return next((each for each in listed if each["environment"] == environment), None)


def _rollouts_in_the_way(visit: Visit, environment: str) -> list[str]:
    return [
        f"This halts rollout {each.id}, of {each.request.branch}."
        for each in operations.recent(visit.data, 100)
        if each.request.environment == environment and not each.has_ended
    ]


def _head_of(visit: Visit, branch: str) -> str:
    """A deploy of a branch that is gone would remove its environment."""
    if (head := branches(visit.parts.settings).get(branch)) is None:
        raise NotFound(
            f"the control repository has no branch {branch!r}. "
            "To remove the environment of a deleted branch, use the command bunraku deploy"
        )
    return head


def _environment_input(visit: Visit, label: str, default: str) -> Input:
    options = {name: name for name in sorted({default, *environment_names(visit.parts.compiler)})}
    return Input("against", label, "select", default, options=options)


def _propose_impact(visit: Visit) -> Proposal:
    wanted = visit.parameters(_Comparison)
    fleet = counted(count_by_environment(visit.data).total(), "node")
    return Proposal(
        heading=f"Show the impact of {wanted.branch}",
        effects=[
            f"This compiles up to {fleet} with {wanted.branch}, and shows how their catalogs would change.",
            "It runs the branch's code on the server. It changes no node and no environment.",
        ],
        inputs=[_environment_input(visit, "Compare with", wanted.against)],
        button="Compare",
        back="/deploys",
    )


def _impact(visit: Visit, form: Form) -> Response:
    branch, against = visit.parameters(_Comparison).branch, parsed(_Baseline, form).against
    question = Question.model_validate({"from": against, "to": branch, "formats": ["outline"]})

    async def compare(tell: Tell) -> Json:
        answer = await visit.parts.comparisons.run(visit.actor, question, tell)
        return answer["outline"] | {"branch": branch, "against": against}

    task = visit.parts.background.start(visit.actor, "impact", f"{branch} against {against}", compare)
    return redirect(url("/deploys/tasks", task))


def _propose_deploy(visit: Visit) -> Proposal:
    branch = visit.parameters(_Branch).branch
    head, environment = _head_of(visit, branch), environment_of(branch)
    state, nodes = _state_of(visit, environment), _nodes_in(visit, environment)
    present = f" from {short(state['commit'])}" if state and state["commit"] else ""
    return Proposal(
        heading=f"Deploy {branch}",
        effects=[
            f"This takes the environment {environment}{present} to {short(head)}, the head of {branch}.",
            f"{nodes} last ran in {environment}. Each gets the new code at its next run.",
            "If the code does not validate, or the branch moves first, nothing changes.",
        ],
        warnings=_rollouts_in_the_way(visit, environment),
        button=f"Deploy to {environment}",
        back="/deploys",
        agreed={"commit": head},
    )


def _deploy(visit: Visit, form: Form) -> Response:
    branch = visit.parameters(_Branch).branch
    return _carry_out(visit, Order([branch], agreed={branch: parsed(_Commit, form).commit}))


def _rollback_state(visit: Visit) -> EnvironmentState:
    environment = environment_of(visit.parameters(_Branch).branch)
    if not ((state := _state_of(visit, environment)) and state["rollback_to"]):
        raise Conflict(f"this server has no earlier release of {environment}")
    return state


def _propose_rollback(visit: Visit) -> Proposal:
    state = _rollback_state(visit)
    environment, commit, earlier = state["environment"], str(state["commit"]), str(state["rollback_to"])
    return Proposal(
        heading=f"Roll {environment} back",
        effects=[
            f"This takes {environment} from {short(commit)} back to {short(earlier)}, on every server.",
            f"{_nodes_in(visit, environment)} last ran in {environment}. Each gets the old code at its next run.",
            f"{_UNDONE} The next deploy of the branch brings its head back.",
        ],
        warnings=_rollouts_in_the_way(visit, environment),
        button=f"Roll back {_nodes_in(visit, environment)}",
        back="/deploys",
        agreed={"commit": commit},
        is_dangerous=True,
    )


def _rollback(visit: Visit, form: Form) -> Response:
    state = _rollback_state(visit)
    if state["commit"] != parsed(_Commit, form).commit:
        raise Conflict(f"{state['environment']} has moved since that page was shown: read this one again")
    return _carry_out(visit, Order([visit.parameters(_Branch).branch], rollback=True))


def _carry_out(visit: Visit, order: Order) -> Response:
    settings, compiler = visit.parts.settings, visit.parts.compiler
    check_order(order, settings)

    async def deploy(tell: Tell) -> Json:
        outcomes = await deploy_from_a_front(
            visit.data, visit.actor, order, settings, compiler, lambda text: tell({"message": text})
        )
        return [each._asdict() for each in outcomes]

    subject = ", ".join(order.branches or ())
    task = visit.parts.background.start(visit.actor, "rollback" if order.rollback else "deploy", subject, deploy)
    return redirect(url("/deploys/tasks", task))


def _propose_rollout(visit: Visit) -> Proposal:
    wanted = visit.parameters(_Comparison)
    head = _head_of(visit, wanted.branch)
    return Proposal(
        heading=f"Plan a rollout of {wanted.branch}",
        effects=[
            f"This finds which of the environment's nodes the branch, now at {short(head)}, would change, and how.",
            "It runs the branch's code on the server. No node changes until you have read the plan and started it.",
        ],
        inputs=[
            _environment_input(visit, "The environment to move", wanted.against),
            Input("stages", "Stages", default="1,10%,100%", help="How many nodes each has reached.", is_required=True),
            Input("concurrency", "Nodes at a time", "number", "10", is_required=True),
            Input("minutes", "Minutes to wait for a node's report", "number", "60", is_required=True),
            Input(
                "allow_noop_failure",
                "Resources that may fail in the dry runs",
                "lines",
                help="One on each line, such as Service[nginx] when its package is new.",
            ),
        ],
        button="Make the plan",
        back="/rollouts",
    )


def _rollout(visit: Visit, form: Form) -> Response:
    wanted, terms = visit.parameters(_Comparison), parsed(_RolloutTerms, form)
    request = checked(
        RolloutRequest,
        branch=wanted.branch,
        environment=terms.against,
        stages=terms.stages,
        concurrency=terms.concurrency,
        timeout=60.0 * terms.minutes,
        allow_noop_failure=list(filter(None, map(str.strip, terms.allow_noop_failure.splitlines()))),
    )
    rollout = operations.create(visit.data, visit.actor, request, visit.parts.settings, visit.parts.compiler)
    return redirect(url("/rollouts", rollout.id))


def _propose_steering(verb: Verb, visit: Visit) -> Proposal:
    rollout = operations.get(visit.data, visit.parameters(_RolloutChoice).rollout)
    if verb not in operations.verbs_for(rollout):
        raise Conflict(f"cannot {verb} rollout {rollout.id}, as it is {rollout.state}")
    effects, names = _steering(verb, rollout)
    return Proposal(
        heading=f"{verb.capitalize()} the rollout of {rollout.request.branch}",
        effects=effects,
        nodes=names,
        button=f"{verb.capitalize()} the rollout",
        back=url("/rollouts", rollout.id),
        is_dangerous=verb == "abort",
    )


def _steering(verb: Verb, rollout: Rollout) -> tuple[list[str], list[str]]:
    """What it does, and to which nodes."""
    environment, reached = rollout.request.environment, rollout.reached
    left = [node.certname for node in rollout.nodes if node.state not in _HAVE_IT]
    if verb == "abort":
        ran = f"The new code ran, or may have, on {counted(len(reached), 'node')}."
        return [f"Every node goes back to the code of {environment}.", f"{ran} {_UNDONE}" if reached else ran], reached
    if verb == "pause":
        kept = counted(len(rollout.nodes) - len(left), "node")
        return [f"The new code stays on {kept}, and does not reach the other {counted(len(left), 'node')}."], left
    stages = counted(len({node.stage for node in rollout.nodes if node.state not in _HAVE_IT}), "stage")
    return [
        f"This applies {rollout.request.branch} to {counted(len(left), 'node')}, in {stages}.",
        "It halts by itself on a failure, on a change that was not predicted, or when a node does not report back.",
        f"If every stage passes, {environment} moves to {short(str(rollout.commit))} for all of its nodes.",
    ], left


def _steer(verb: Verb, visit: Visit, form: Form) -> Response:
    parsed(Given, form)
    rollout = operations.steer(visit.data, visit.actor, visit.parameters(_RolloutChoice).rollout, verb)
    return redirect(url("/rollouts", rollout.id))


ACTIONS = {
    "impact": Action("impact", _propose_impact, _impact),
    "deploy": Action("deploy", _propose_deploy, _deploy),
    "rollback": Action("deploy", _propose_rollback, _rollback),
    "rollout": Action("rollout", _propose_rollout, _rollout),
    **{
        f"{verb}-rollout": Action("rollout", partial(_propose_steering, verb), partial(_steer, verb))
        for verb in get_args(Verb)
    },
}
