"""Which commit each environment is at, and where each server is."""

from typing import Literal, TypedDict

from bunraku_compiler.releases import commit_of
from bunraku_pdb.times import format_time, now
from bunraku_server.deploy.deployer import NO_SUCH_BRANCH, NOT_DEPLOYED
from bunraku_server.deploy.records import Copy, DeployRecords
from bunraku_server.deploy.releases import Releases, Target

SILENCE = 5 * 60_000
_OF_A_WRONG_NAME = (NO_SUCH_BRANCH, NOT_DEPLOYED)


class ServerState(TypedDict):
    server: str
    commit: str | None
    state: Literal["current", "behind", "failed", "silent"]
    problem: str | None


class EnvironmentState(TypedDict):
    environment: str
    branch: str | None
    commit: str | None
    deployed: str | None
    rollback_to: str | None
    servers: list[ServerState]
    failure: str | None  # of its last deploy, if that failed


def list_environments(releases: Releases, records: DeployRecords | None) -> list[EnvironmentState]:
    own = releases.targets()
    targets = records.publish(own.values()) if records else own
    copies = records.copies() if records else []
    failures = {
        name: each for name, each in (records.last_outcomes() if records else {}).items() if each.result == "failed"
    }
    # A branch whose first deploy failed has no environment yet.
    refused = {name: each for name, each in failures.items() if not each.detail.startswith(_OF_A_WRONG_NAME)}
    listed = []
    for name in sorted({*targets, *refused}):
        target = targets.get(name) or Target(name, 0)
        of_it = {each.server: each for each in copies if each.environment == name}
        if records and name in own and own[name].stamp == target.stamp:
            of_it[records.server] = Copy(records.server, name, target.release, None, now())
        servers = [_server_state(of_it[server], target) for server in sorted(of_it)]
        if target.release or name in refused or any(each["commit"] for each in servers):
            live = releases.live(name)
            earlier = releases.record(name, live.previous) if live and live.previous else None
            listed.append(
                EnvironmentState(
                    environment=name,
                    branch=target.branch or (refused[name].branch if name in refused else None),
                    commit=target.commit,
                    deployed=format_time(target.stamp) if target.stamp else None,
                    rollback_to=earlier.commit if earlier else None,
                    servers=servers,
                    failure=failures[name].detail if name in failures else None,
                )
            )
    return listed


def _server_state(copy: Copy, target: Target) -> ServerState:
    state = ServerState(
        server=copy.server, commit=copy.release and commit_of(copy.release), state="current", problem=None
    )
    if now() - copy.seen > SILENCE:
        state["state"] = "silent"
    elif copy.release != target.release:
        state["state"] = "failed" if copy.problem else "behind"
        state["problem"] = copy.problem
    return state
