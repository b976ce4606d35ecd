"""Deploying, rolling back and following another server. The command and the server both call this."""

import contextlib
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wording import some_of
from bunraku_compiler.releases import commit_of
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.deploy.releases import Record, Releases, Target
from bunraku_server.deploy.repository import Repository, check_is_unambiguous, environment_of
from bunraku_server.deploy.staging import Progress, Stager, Wanted
from bunraku_server.settings import ServerSettings

Result = Literal["deployed", "unchanged", "rolled back", "removed", "kept", "failed"]
NO_SUCH_BRANCH = "the control repository has no branch"
NOT_DEPLOYED = "it is not an environment that `bunraku deploy` made"


class Outcome(NamedTuple):
    """What came of a deploy for one environment."""

    environment: str
    branch: str
    result: Result
    commit: str | None = None
    detail: str = ""


class Order(NamedTuple):
    """What somebody wants deployed, or rolled back."""

    branches: Sequence[str] | None  # None is all of them.
    rollback: bool = False
    force: bool = False
    # The commit that somebody agreed to, for some of the branches. If one has another by now, nothing is deployed.
    agreed: Mapping[str, str] = {}


class Candidate(NamedTuple):
    """A release that a rollout tries before it is live."""

    environment: str
    branch: str
    name: str | None = None  # None: it is to be made from the branch's head.


@dataclass(frozen=True, kw_only=True)
class Known:
    """What the database says, if there is one."""

    targets: Mapping[str, Target] = field(default_factory=dict)
    pinned: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the nodes, by environment


class _Refused(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class Deployer:
    """A failure for one environment is an `Outcome`. One that stops them all is raised."""

    def __init__(self, settings: ServerSettings, compiler: CompilerSettings, known: Known, say: Progress) -> None:
        self.releases = Releases(compiler)
        self._repository = Repository(
            self.releases.store / ".repository", settings.control_repo, settings.deploy_timeout
        )
        self._stager = Stager(self.releases, self._repository, settings, compiler, say)
        self._keep = settings.keep_releases
        self._holder_of_groups = compiler.node_groups_environment
        self._known = known
        self._say = say

    def carry_out(self, order: Order) -> list[Outcome]:
        if order.branches is None:
            return self.deploy_all(force=order.force)
        if order.rollback:
            return self.roll_back(order.branches)
        return self.deploy(order.branches, order.agreed, force=order.force)

    def deploy(self, branches: Sequence[str], agreed: Mapping[str, str], *, force: bool = False) -> list[Outcome]:
        """If one of them fails, none changes."""
        with self._turn() as stamp:
            heads = self._fetch()
            for branch, commit in agreed.items():
                if heads.get(branch) != commit:
                    raise BunrakuError(f"the branch {branch} is no longer at {commit[:10]}, so nothing was deployed")
            return self._together(branches, heads, stamp, force)

    def deploy_all(self, *, force: bool = False) -> list[Outcome]:
        """Each branch on its own, so that one which is broken holds no other back."""
        with self._turn() as stamp:
            heads = self._fetch()
            if not heads:
                raise BunrakuError("the control repository has no branch")
            present = set(map(environment_of, heads))
            gone = [branch for branch in self._deployed_branches() if environment_of(branch) not in present]
            ordered = sorted([*heads, *gone], key=lambda branch: (branch != "production", branch))
            return [outcome for branch in ordered for outcome in self._together([branch], heads, stamp, force)]

    def roll_back(self, branches: Sequence[str]) -> list[Outcome]:
        with self._turn() as stamp:
            try:
                earlier = [self._earlier(branch, stamp) for branch in branches]
                return [self._activate(record, stamp, "rolled back") for record in earlier]
            except _Refused as refusal:
                return [refusal.outcome]

    def converge(self, target: Target) -> None:
        """Does here what another server has done."""
        with self._turn():
            own = self.releases.targets().get(target.environment)
            if own and own.stamp >= target.stamp:
                return
            if not (target.release and target.branch and target.source):
                self.releases.remove(target.environment, target.stamp)
                return
            record = self.releases.record(target.environment, target.release)
            live = self.releases.live(target.environment)
            if record is None or not (record == live or self.releases.is_intact(record)):
                record = self._again(Wanted(target.environment, target.release, target.branch, target.source), record)
            self._go_live(record, target.stamp)

    def prepare(self, candidate: Candidate) -> Target:
        """Makes the release, or the same one as another server has made, and leaves the environment as it is."""
        environment, branch, name = candidate
        with self._turn() as stamp:
            if name and (record := self.releases.record(environment, name)):
                return record.target
            if name:
                record = self._again(Wanted(environment, name, branch, self._repository.identity), None)
            elif commit := self._fetch().get(branch):
                wanted = Wanted(environment, f"{stamp}-{commit}", branch, self._repository.identity)
                record = self._stager.stage(wanted, force=False, may_keep_live=False)
            else:
                raise BunrakuError(f"the control repository has no branch {branch!r}")
            self.releases.save(record)
            self.releases.prune(environment, self._keep, spared=[record.name])
            return record.target

    @contextlib.contextmanager
    def _turn(self) -> Iterator[int]:
        """The stamp is taken before the fetch, so that of two servers the one that fetched later wins."""
        with self.releases.locked(lambda: self._say("Waiting for another deploy")):
            targets = (*self._known.targets.values(), *self.releases.targets().values())
            yield max([time.time_ns() // 10**6, *(each.stamp + 1 for each in targets)])

    def _fetch(self) -> dict[str, str]:
        self._say("Fetching the control repository")
        return self._repository.fetch()

    def _deployed_branches(self) -> list[str]:
        targets = {**self._known.targets, **self.releases.targets()}.values()
        ours = [each for each in targets if each.source == self._repository.identity]
        # A rollout leaves another environment's branch in one.
        return [each.branch for each in ours if each.branch and environment_of(each.branch) == each.environment]

    def _together(self, branches: Sequence[str], heads: Mapping[str, str], stamp: int, force: bool) -> list[Outcome]:
        try:
            staged = [self._stage(branch, heads, stamp, force) for branch in branches]
            return [
                self._activate(record, stamp, "deployed") if record else self._remove(branch, stamp)
                for branch, record in zip(branches, staged, strict=True)
            ]
        except _Refused as refusal:
            return [refusal.outcome]

    def _stage(self, branch: str, heads: Mapping[str, str], stamp: int, force: bool) -> Record | None:
        """None for a branch that was deployed, and has been deleted."""
        with _on_behalf_of(branch, heads.get(branch)):
            if branch not in heads:
                if branch not in self._deployed_branches():
                    raise BunrakuError(f"{NO_SUCH_BRANCH} {branch!r}")
                return None
            check_is_unambiguous(branch, heads)
            wanted = Wanted(environment_of(branch), f"{stamp}-{heads[branch]}", branch, self._repository.identity)
            return self._stager.stage(wanted, force=force, may_keep_live=True)

    def _earlier(self, branch: str, stamp: int) -> Record:
        environment = environment_of(branch)
        with _on_behalf_of(branch):
            if (live := self.releases.live(environment)) is None:
                raise BunrakuError(NOT_DEPLOYED)
            if not (earlier := self.releases.record(environment, live.previous) if live.previous else None):
                raise BunrakuError("no earlier release of it is kept")
            if self.releases.is_intact(earlier):
                return earlier
            self._say(f"{environment}: files of {earlier.commit[:12]} were changed by hand, so it is made again")
            return self._again(
                Wanted(environment, f"{stamp}-{earlier.commit}", earlier.branch, earlier.source), earlier
            )

    def _again(self, wanted: Wanted, damaged: Record | None) -> Record:
        """A release that has been accepted before."""
        self._repository.obtain(commit_of(wanted.name))
        if damaged and damaged.name == wanted.name:
            self.releases.forget(damaged)
        record = self._stager.stage(wanted, force=True, may_keep_live=False)
        return record.model_copy(update={"previous": damaged.previous}) if damaged else record

    def _activate(self, record: Record, stamp: int, result: Result) -> Outcome:
        live = self.releases.live(record.environment)
        with _on_behalf_of(record.branch, record.commit):
            note = self._go_live(record, stamp)
        is_same = live is not None and live.name == record.name
        return Outcome(record.environment, record.branch, "unchanged" if is_same else result, record.commit, note)

    def _go_live(self, record: Record, stamp: int) -> str:
        record = record.model_copy(update={"stamp": stamp})
        self.releases.save(record)
        replaced = self.releases.activate(record)
        self.releases.prune(record.environment, self._keep)
        return f"the folder that was there is now {replaced}" if replaced else ""

    def _remove(self, branch: str, stamp: int) -> Outcome:
        environment = environment_of(branch)
        if environment == "production":
            return Outcome(environment, branch, "kept", detail="its branch is gone, but nodes fall back on it")
        if environment == self._holder_of_groups:
            return Outcome(environment, branch, "kept", detail="its branch is gone, but it holds the node groups")
        if nodes := self._known.pinned.get(environment):
            detail = f"its branch is gone, but nodes are pinned to it: {some_of(nodes, 3)}"
            return Outcome(environment, branch, "kept", detail=detail)
        with _on_behalf_of(branch):
            self.releases.remove(environment, stamp)
        return Outcome(environment, branch, "removed", detail="its branch is gone")


@contextlib.contextmanager
def _on_behalf_of(branch: str, commit: str | None = None) -> Iterator[None]:
    try:
        yield
    except (BunrakuError, OSError) as error:
        raise _Refused(Outcome(environment_of(branch), branch, "failed", commit, str(error))) from None
