"""What the database holds of deploys."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Engine, delete, func, insert, or_, select
from sqlalchemy.dialects import postgresql, sqlite

from bunraku_pdb.jsontext import clean
from bunraku_pdb.times import now
from bunraku_server.deploy import tables
from bunraku_server.deploy.deployer import Known, Outcome
from bunraku_server.deploy.releases import Target
from bunraku_server.errors import Busy

_DEPLOYS_KEPT = 1000
_MOST_REQUESTS = 1000
_LONGEST_DETAIL = 4000
_SILENT_SERVERS_KEPT = 7 * 86_400_000


class Copy(NamedTuple):
    """One server's copy of an environment."""

    server: str
    environment: str
    release: str | None
    problem: str | None  # why it is not what it should be
    seen: int


class PastDeploy(NamedTuple):
    time: int
    server: str
    outcome: Outcome


class Request(NamedTuple):
    id: int
    branch: str


class DeployRecords:
    """As one server reads and writes them."""

    def __init__(self, engine: Engine, server: str) -> None:
        self.server = server
        self._engine = engine
        self._writing = engine.execution_options(write=True)
        self._insert = sqlite.insert if engine.name == "sqlite" else postgresql.insert

    def known(self) -> Known:
        pins = tables.pins
        query = select(pins.c.environment, pins.c.certname).where(tables.PIN_HOLDS).order_by(pins.c.certname)
        pinned: dict[str, list[str]] = {}
        with self._engine.connect() as connection:
            for environment, certname in connection.execute(query, {"now": now()}):
                pinned.setdefault(environment, []).append(certname)
        return Known(targets=self.targets(), pinned=pinned)

    def targets(self) -> dict[str, Target]:
        with self._engine.connect() as connection:
            return {row.environment: Target(*row) for row in connection.execute(select(tables.targets))}

    def publish(self, own: Iterable[Target]) -> dict[str, Target]:
        """Those that are newer than the database's take their place. Gives what it holds then."""
        agreed = self.targets()
        newer = [each for each in own if each.stamp > (agreed.get(each.environment) or Target("", -1)).stamp]
        if not newer:
            return agreed
        with self._writing.begin() as connection:
            self.publish_in(connection, newer)
        return self.targets()

    def publish_in(self, connection: Connection, targets: Iterable[Target]) -> None:
        for target in targets:
            row = target._asdict() | {"branch": target.branch and clean(target.branch)}
            statement = self._insert(tables.targets).values(row)
            is_older = tables.targets.c.stamp < target.stamp
            connection.execute(
                statement.on_conflict_do_update(index_elements=["environment"], set_=row, where=is_older)
            )

    def copies(self) -> list[Copy]:
        with self._engine.connect() as connection:
            return sorted(Copy(*row) for row in connection.execute(select(tables.copies)))

    def report(self, own: Sequence[Copy]) -> None:
        table = tables.copies
        with self._writing.begin() as connection:
            long_ago = now() - _SILENT_SERVERS_KEPT
            connection.execute(delete(table).where(or_(table.c.server == self.server, table.c.seen < long_ago)))
            if own:
                rows = [each._asdict() | {"problem": each.problem and _stored(each.problem)} for each in own]
                connection.execute(insert(table), rows)

    def request(self, branch: str) -> None:
        table = tables.requests
        with self._writing.begin() as connection:
            waiting = connection.scalar(select(func.count()).where(table.c.server == self.server))
            if (waiting or 0) >= _MOST_REQUESTS:
                raise Busy(f"{waiting} deploys are waiting")
            connection.execute(insert(table).values(server=self.server, branch=branch))

    def requests(self) -> list[Request]:
        table = tables.requests
        query = select(table.c.id, table.c.branch).where(table.c.server == self.server).order_by(table.c.id)
        with self._engine.connect() as connection:
            return [Request(*row) for row in connection.execute(query)]

    def note(self, outcomes: Iterable[Outcome], answered: Iterable[Request] = ()) -> None:
        with self._writing.begin() as connection:
            self.note_in(connection, outcomes)
            connection.execute(delete(tables.requests).where(tables.requests.c.id.in_([each.id for each in answered])))

    def note_in(self, connection: Connection, outcomes: Iterable[Outcome]) -> None:
        table = tables.history
        for outcome in outcomes:
            texts = {"branch": _stored(outcome.branch), "detail": _stored(outcome.detail)}
            connection.execute(insert(table).values(outcome._asdict() | texts | {"time": now(), "server": self.server}))
        newest = connection.scalar(select(func.max(table.c.id))) or 0
        connection.execute(delete(table).where(table.c.id <= newest - _DEPLOYS_KEPT))

    def history(self, limit: int) -> list[PastDeploy]:
        """The newest comes first. Those that changed nothing are left out."""
        table = tables.history
        query = select(*table.c["time", "server"], *table.c[Outcome._fields]).where(table.c.result != "unchanged")
        with self._engine.connect() as connection:
            rows = connection.execute(query.order_by(table.c.id.desc()).limit(limit))
            return [PastDeploy(time, server, Outcome(*outcome)) for time, server, *outcome in rows]

    def last_outcomes(self) -> dict[str, Outcome]:
        """By environment."""
        table = tables.history
        last = select(func.max(table.c.id)).group_by(table.c.environment)
        with self._engine.connect() as connection:
            rows = connection.execute(select(*table.c[Outcome._fields]).where(table.c.id.in_(last)))
            return {row.environment: Outcome(*row) for row in rows}


def _stored(text: str) -> str:
    return clean(text[:_LONGEST_DETAIL])
