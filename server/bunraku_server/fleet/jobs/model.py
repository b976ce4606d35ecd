"""What a job is asked to do, and what comes of it."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

# A run goes from "pending" through "offered" and "running" to one of the others.
RunState = Literal["pending", "offered", "running", "succeeded", "failed", "unreachable", "lost", "skipped"]
JobState = Literal["running", "stopping", "finished", "stopped"]
UNDER_WAY: tuple[RunState, ...] = ("offered", "running")
FAILURES: tuple[RunState, ...] = ("failed", "lost")


class JobRequest(BaseModel):
    """Give either `nodes`, or a PQL `query` whose rows have a certname."""

    model_config = ConfigDict(extra="forbid", strict=True)

    nodes: list[str] = []
    query: str | None = None
    noop: bool = False
    environment: Annotated[str | None, Field(pattern=r"^[A-Za-z0-9_]+$", title="an environment's name")] = None
    concurrency: Annotated[int, Field(ge=1, le=100_000)] = 10
    max_failures: Annotated[int, Field(ge=1, le=10**9)] | None = None
    timeout: Annotated[float, Field(gt=0, le=7 * 86400, description="Seconds for one node's run.")] = 3600


class Run(BaseModel):
    """One node's part in a job."""

    certname: str
    state: RunState
    detail: str


class Job(BaseModel):
    id: str
    created: str
    state: JobState
    noop: bool
    environment: str | None
    is_stalled: bool = Field(description="No server has worked on it for some seconds.")
    runs: list[Run]

    @property
    def is_over(self) -> bool:
        return self.state in ("finished", "stopped")

    def for_a_viewer(self) -> "Job":
        runs = [run.model_copy(update={"detail": without_titles(run.detail)}) for run in self.runs]
        return self.model_copy(update={"runs": runs})


def without_titles(detail: str) -> str:
    """A report's titles may be made on the node, from what a viewer must not see. A title may hold any bracket."""
    start, bracket, _ = detail.partition("[")
    return f"{start}[withheld]: an operator can see the rest" if bracket else detail


class JobSummary(NamedTuple):
    """A job in a list, with how many of its runs are in each state."""

    id: str
    created: int
    state: JobState
    noop: bool
    environment: str | None
    counts: dict[RunState, int]


class Order(NamedTuple):
    """All that a node can be told."""

    job: str
    noop: bool
    environment: str | None
