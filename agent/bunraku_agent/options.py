"""What a run is asked for beyond applying its catalog."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bunraku_agent.plans.file import Plan

DESTROY_NEEDS_CATALOG = (
    "Nothing was destroyed, because there is no catalog to say what is protected. "
    "`bunraku apply --destroy`, with no manifest, goes by the ledger alone."
)


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The flags that make a run prune, destroy, keep to targets, or save or follow a plan."""

    # Whose catalog it is: AGENT, INLINE or a manifest's path. None destroys whatever any of them created.
    source: str | None
    # With `source`, what a plan needs to compile the same code again.
    modulepath: tuple[str, ...] = ()
    prune: bool = False
    destroy: bool = False
    targets: tuple[str, ...] = ()
    # Addresses of things that go only when they are named.
    names: tuple[str, ...] = ()
    confirmed: bool = False
    # False in a daemon, which must never wait for an answer.
    may_ask: bool = False
    save_plan: Path | None = None
    plan: "Plan | None" = None
    # Of the job that a server asked for this run in.
    job_id: str | None = None

    @property
    def is_ordinary(self) -> bool:
        """Whether the run applies its whole catalog, as Puppet's does, whatever it prunes afterwards."""
        return not (self.destroy or self.targets or self.save_plan or self.plan)
