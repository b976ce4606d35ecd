"""What people do with rollouts, for the command and the routes alike. The servers do the rest."""

from sqlalchemy import delete, func, insert, select
from sqlalchemy.exc import IntegrityError

from bunraku_catalog.wording import counted
from bunraku_compiler.releases import commit_of
from bunraku_compiler.settings import CompilerSettings
from bunraku_pdb.jsontext import clean
from bunraku_server.data.folder import DataDir
from bunraku_server.deploy.records import DeployRecords
from bunraku_server.deploy.releases import Releases
from bunraku_server.errors import Conflict, NotFound
from bunraku_server.fleet.audit import Actor, AuditLog
from bunraku_server.fleet.clock import shared_now
from bunraku_server.fleet.rollouts import records
from bunraku_server.fleet.rollouts.model import Plan, Rollout, RolloutRequest, RolloutSummary, State, Verb
from bunraku_server.fleet.rollouts.tables import nodes, rollouts
from bunraku_server.settings import ServerSettings

_ROLLOUTS_KEPT = 100
_MOVES: dict[Verb, tuple[tuple[State, ...], State]] = {
    "start": (("planned",), "running"),
    "pause": (("running",), "paused"),
    "resume": (("paused",), "running"),
    "abort": (("planning", "planned", "running", "paused"), "aborted"),
}


def create(
    data: DataDir, actor: Actor, request: RolloutRequest, settings: ServerSettings, code: CompilerSettings
) -> Rollout:
    environment = request.environment
    if not settings.control_repo:
        raise Conflict("a rollout needs a server that has control_repo")
    targets = DeployRecords(data.engine, data.ssl.certname).publish(Releases(code).targets().values())
    if not (environment in targets and (base := targets[environment].release)):
        raise Conflict(f"a rollout moves an environment that `bunraku deploy` made: deploy {environment} first")
    row = {"environment": environment, "holds": environment, "request": request.model_dump_json(), "base": base}
    start = {"state": "planning", "reason": "", "plan": Plan().model_dump_json(), "stage": 1, "is_dry_run": True}
    try:
        with data.engine.execution_options(write=True, durable=True).begin() as connection:
            moment = shared_now(connection)
            adding = insert(rollouts).values(**row, **start, created=moment, touched=moment, age=0, revision=0)
            number = connection.execute(adding.returning(rollouts.c.id)).scalar_one()
            connection.execute(
                delete(rollouts).where(rollouts.c.id <= number - _ROLLOUTS_KEPT, rollouts.c.holds.is_(None))
            )
            detail = f"rollout {number}, of {request.branch}"
            if allowed := request.allow_noop_failure:
                detail += f", in which {counted(len(allowed), 'resource')} may fail under noop"
            AuditLog(data).record_in(connection, actor, "rollout", [environment], detail)
    except IntegrityError:
        raise Conflict(f"{environment} has a rollout under way: see `bunraku rollout --status`") from None
    return get(data, number)


def get(data: DataDir, rollout: int) -> Rollout:
    with data.engine.connect() as connection:
        if (row := connection.execute(select(rollouts).where(rollouts.c.id == rollout)).first()) is None:
            raise NotFound(f"there is no rollout {rollout}")
        return records.described(connection, row)


def latest(data: DataDir, environment: str) -> Rollout:
    query = select(rollouts).where(rollouts.c.environment == clean(environment)).order_by(rollouts.c.id.desc())
    with data.engine.connect() as connection:
        if (row := connection.execute(query.limit(1)).first()) is None:
            raise NotFound(f"{environment} has had no rollout")
        return records.described(connection, row)


def recent(data: DataDir, limit: int) -> list[RolloutSummary]:
    """The newest comes first."""
    members = select(func.count()).where(nodes.c.rollout == rollouts.c.id)
    counts = members.scalar_subquery(), members.where(nodes.c.state == "applied").scalar_subquery()
    query = select(*rollouts.c["id", "created", "request", "state", "release"], *counts).order_by(rollouts.c.id.desc())
    with data.engine.connect() as connection:
        rows = connection.execute(query.limit(limit)).all()
    return [
        RolloutSummary(
            number, created, RolloutRequest.model_validate_json(request), state, release and commit_of(release), *tally
        )
        for number, created, request, state, release, *tally in rows
    ]


def verbs_for(rollout: Rollout) -> list[Verb]:
    return [verb for verb, (allowed, _) in _MOVES.items() if rollout.state in allowed]


def steer(data: DataDir, actor: Actor, rollout: int, verb: Verb) -> Rollout:
    allowed, state = _MOVES[verb]
    with data.engine.execution_options(write=True, durable=True).begin() as connection:
        if (row := records.locked(connection, rollout)) is None or row.state not in allowed:
            raise Conflict(
                f"cannot {verb} rollout {rollout}, as it is {row.state if row else get(data, rollout).state}"
            )
        if state == "aborted":
            records.end(connection, row, state, f"{actor.name} aborted it")
        else:
            records.next_step(connection, row, state=state)
        AuditLog(data).record_in(connection, actor, "rollout", [row.environment], f"{verb} rollout {rollout}")
    return get(data, rollout)
