"""Which nodes get a rollout's release in place of the live one."""

import time

from sqlalchemy import Engine, and_, or_, select

from bunraku_pdb.sql.alone import read_rows
from bunraku_server.executors import Executor
from bunraku_server.fleet.rollouts.records import TIME_TO_SPREAD
from bunraku_server.fleet.rollouts.tables import nodes, rollouts
from bunraku_server.pool.messages import Canary

_SECONDS_KEPT = TIME_TO_SPREAD / 2000
_UNDER_WAY = rollouts.c.holds.is_not(None) & rollouts.c.state.in_(("running", "paused", "promoting"))
_REVISIONS = select(rollouts.c.id, rollouts.c.revision).where(_UNDER_WAY).order_by(rollouts.c.id)
# Between its dry run and the real one, a node is on the old code, and so stays managed.
_IS_BEING_TRIED = and_(
    rollouts.c.state == "running",
    nodes.c.stage == rollouts.c.stage,
    or_(~rollouts.c.is_dry_run, nodes.c.state == "waiting"),
)
_CANARIES = (
    select(nodes.c.certname, nodes.c.state, *rollouts.c["id", "environment", "release", "is_dry_run"])
    .join_from(nodes, rollouts)
    .where(_UNDER_WAY, or_(nodes.c.state.in_(("reported", "applied")), _IS_BEING_TRIED))
    .order_by(rollouts.c.id.desc())
)


class Canaries:
    """A front's copy, so that a request costs no query. A rollout leaves time for it to be read again."""

    def __init__(self, engine: Engine, executor: Executor) -> None:
        self._engine = engine
        self._executor = executor
        self._known: tuple[object, dict[str, Canary]] = ([], {})
        self._read = -_SECONDS_KEPT

    async def get(self, certname: str) -> Canary | None:
        if (moment := time.monotonic()) - self._read >= _SECONDS_KEPT:
            known = await self._executor(self._load)
            if moment > self._read:  # A later request's query may have overtaken this one.
                self._known, self._read = known, moment
        return self._known[1].get(certname)

    def _load(self) -> tuple[object, dict[str, Canary]]:
        before = self._known
        if (revisions := read_rows(self._engine, _REVISIONS)) == before[0]:
            return before
        with self._engine.connect() as connection:
            return revisions, {
                row.certname: Canary(row.id, row.environment, row.release, row.is_dry_run and row.state != "applied")
                for row in connection.execute(_CANARIES)
            }
