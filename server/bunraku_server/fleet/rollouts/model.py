"""What a rollout is asked to do, and how far it has come."""

from itertools import groupby
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from bunraku_server.fleet.jobs.model import without_titles

State = Literal["planning", "planned", "running", "paused", "promoting", "promoted", "halted", "aborted"]
# A node is "checked" once its dry run has passed, and "reported" from its real run until it has connected again.
NodeState = Literal["waiting", "checked", "reported", "applied", "failed"]
Verb = Literal["start", "pause", "resume", "abort"]

_SIZE = r"([1-9][0-9]{0,8}|([1-9][0-9]?|100)%)"


class RolloutRequest(BaseModel):
    """The branch to roll out, and how."""

    model_config = ConfigDict(extra="forbid", strict=True)

    branch: Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]+$", max_length=255, title="a branch's name")]
    environment: Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$", title="an environment's name")] = "production"
    stages: Annotated[
        str,
        Field(pattern=rf"^{_SIZE}(,{_SIZE}){{0,19}}$", title="a list of sizes, such as 1,10%,100%"),
    ] = "1,10%,100%"
    concurrency: Annotated[int, Field(ge=1, le=100_000)] = 10
    timeout: Annotated[float, Field(gt=0, le=7 * 86400, description="Seconds to wait for a node's report.")] = 3600
    allow_noop_failure: Annotated[
        list[Annotated[str, Field(pattern=r"^[A-Z][\w:]*\[[^\x00-\x1f\x7f]+\]$", max_length=1000)]],
        Field(
            max_length=100,
            title="a resource, such as Service[nginx]",
            description="Resources that may fail in a dry run, though not in a real one. `*` stands for any text.",
        ),
    ] = []
    is_confirmed: Annotated[bool, Field(description="Start as soon as there is a plan.")] = False


class Plan(BaseModel):
    """What the operator is asked to agree to, besides the stages."""

    impact: str = ""  # as `bunraku impact` prints it
    distinct_changes: int = 0
    has_exporters_first: bool = False  # so that the second stage can try what it collects from them
    unchanged: int = 0
    left_out: dict[str, str] = {}  # nodes that change but are not tried, each with why


class RolloutNode(BaseModel):
    certname: str
    stage: int
    state: NodeState
    detail: str


class Rollout(BaseModel):
    id: int
    created: str
    request: RolloutRequest
    state: State
    reason: str = Field(description="Why it was halted or aborted.")
    is_over: bool = Field(description="It has ended, and every server knows.")
    is_frozen: bool = Field(description="A freeze of the fleet holds it, until that ends.")
    is_stalled: bool = Field(description="No server has worked on it for some seconds.")
    base_commit: str
    commit: str | None
    plan: Plan
    stage: int
    is_dry_run: bool
    job: str | None
    still_exporting: list[str] = Field(description="After a halt, the nodes whose stored exports are the new code's.")
    nodes: list[RolloutNode]

    @property
    def stages(self) -> dict[int, list[RolloutNode]]:
        return {stage: list(nodes) for stage, nodes in groupby(self.nodes, lambda node: node.stage)}

    @property
    def reached(self) -> list[str]:
        """Where the new code ran, or may have. In a real stage a node may be applying it, or have cut itself off."""
        real_stage = None if self.is_dry_run else self.stage
        return [node.certname for node in self.nodes if node.state == "applied" or node.stage == real_stage]

    def for_a_viewer(self) -> "Rollout":
        """The impact has diffs, and an error in planning may quote a file."""
        reason = "an operator can see why" if self.reason and self.commit is None else without_titles(self.reason)
        nodes = [node.model_copy(update={"detail": without_titles(node.detail)}) for node in self.nodes]
        plan = self.plan.model_copy(update={"impact": ""})
        allowed = list(map(without_titles, self.request.allow_noop_failure))
        request = self.request.model_copy(update={"allow_noop_failure": allowed})
        return self.model_copy(update={"request": request, "plan": plan, "reason": reason, "nodes": nodes})


class RolloutSummary(NamedTuple):
    """A rollout in a list."""

    id: int
    created: int
    request: RolloutRequest
    state: State
    commit: str | None
    nodes: int
    applied: int

    @property
    def has_ended(self) -> bool:
        return self.state in ("promoted", "halted", "aborted")
