"""Deploys that somebody orders, and their entries in the audit log."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta

from bunraku_compiler.settings import CompilerSettings
from bunraku_server.data.folder import DataDir
from bunraku_server.deploy.deployer import Order, Outcome
from bunraku_server.deploy.job import Job, run_job
from bunraku_server.deploy.listing import EnvironmentState, list_environments
from bunraku_server.deploy.records import DeployRecords, PastDeploy
from bunraku_server.deploy.releases import Releases
from bunraku_server.deploy.repository import remote_heads
from bunraku_server.errors import Conflict
from bunraku_server.fleet.audit import Actor, AuditLog
from bunraku_server.settings import ServerSettings
from bunraku_server.turns import turn

_MOST_WAITING = 8
_LONGEST_LISTING = timedelta(seconds=30)
_WITHHELD = "an operator can see why"  # An error may quote a file.


def environments(data: DataDir, compiler: CompilerSettings, *, withholds: bool) -> list[EnvironmentState]:
    listed = list_environments(Releases(compiler), DeployRecords(data.engine, data.ssl.certname))
    for environment in listed if withholds else ():
        environment["failure"] = environment["failure"] and _WITHHELD
        for server in environment["servers"]:
            server["problem"] = server["problem"] and _WITHHELD
    return listed


def past_deploys(data: DataDir, limit: int, *, withholds: bool) -> list[PastDeploy]:
    past = DeployRecords(data.engine, data.ssl.certname).history(limit)
    if not withholds:
        return past
    return [each._replace(outcome=each.outcome._replace(detail=each.outcome.detail and _WITHHELD)) for each in past]


def branches(settings: ServerSettings) -> dict[str, str]:
    """Each one's commit, as the control repository has it now."""
    return remote_heads(_repository_of(settings), min(settings.deploy_timeout, _LONGEST_LISTING))


def check_order(order: Order, settings: ServerSettings) -> None:
    if not order.rollback:
        _repository_of(settings)


def _repository_of(settings: ServerSettings) -> str:
    if not settings.control_repo:
        raise Conflict("this server has no control_repo to deploy from")
    return settings.control_repo


async def deploy_from_a_front(
    data: DataDir,
    actor: Actor,
    order: Order,
    settings: ServerSettings,
    compiler: CompilerSettings,
    say: Callable[[str], None],
) -> list[Outcome]:
    records = DeployRecords(data.engine, data.ssl.certname)
    async with turn(data.path, "deploy", 1, _MOST_WAITING, lambda: say("Waiting for another deploy")):
        say(f"{data.ssl.certname} is deploying")
        outcomes = await run_job(Job(settings, compiler, await asyncio.to_thread(records.known), order))
        await asyncio.to_thread(announce, data, actor, order, outcomes, compiler)
    return outcomes


def announce(
    data: DataDir, actor: Actor, order: Order, outcomes: Sequence[Outcome], compiler: CompilerSettings
) -> None:
    """Tells the database, and so the other servers, what has been done on this host's disk."""
    records = DeployRecords(data.engine, data.ssl.certname)
    audit_outcomes(data, actor, order, outcomes)
    records.publish(Releases(compiler).targets().values())
    records.note(outcomes)


def audit_outcomes(data: DataDir, actor: Actor, order: Order, outcomes: Iterable[Outcome]) -> None:
    for each in outcomes:
        detail = " ".join(filter(None, (each.result, each.commit, "with --force" if order.force else None)))
        AuditLog(data).record(actor, "rollback" if order.rollback else "deploy", [each.environment], detail)
