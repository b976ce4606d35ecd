"""Which stored catalogs are of a rollout's release. Their exports must not outlast a halt."""

from typing import Literal

from sqlalchemy import Connection, Engine, exists, select, update

from bunraku_pdb import tables as store
from bunraku_server.fleet.clock import shared_now
from bunraku_server.fleet.rollouts.tables import nodes, rollouts

# "stuck" is for a node whose catalog does not compile with the live code.
Stored = Literal["new", "compiling", "stuck"]

_HAS_STOPPED = rollouts.c.state.in_(("halted", "aborted"))
_IS_DUE = nodes.c.stored_catalog.in_(("new", "compiling"))


def note(engine: Engine, rollout: int, certname: str) -> None:
    own = update(nodes).where(nodes.c.rollout == rollout, nodes.c.certname == certname)
    with engine.execution_options(write=True).begin() as connection:
        connection.execute(own.values(stored_catalog="new"))


def forget(connection: Connection, rollout: int) -> None:
    connection.execute(update(nodes).where(nodes.c.rollout == rollout).values(stored_catalog=None))


def are_due(connection: Connection, rollout: int) -> bool:
    return bool(connection.scalar(select(exists().where(nodes.c.rollout == rollout, _IS_DUE))))


def left_by(connection: Connection, rollout: int) -> list[str]:
    listed = select(nodes.c.certname).join(rollouts).where(rollouts.c.id == rollout, _HAS_STOPPED)
    return sorted(connection.scalars(listed.where(nodes.c.stored_catalog.is_not(None))))


def due(engine: Engine) -> list[tuple[int, str, str]]:
    """The rollout, its environment and the node, for each catalog that is to be compiled again."""
    query = select(*rollouts.c["id", "environment"], nodes.c.certname).join_from(nodes, rollouts)
    with engine.connect() as connection:
        return [
            (row.id, row.environment, row.certname) for row in connection.execute(query.where(_IS_DUE, _HAS_STOPPED))
        ]


def begin(engine: Engine, rollout: int, certname: str) -> bool:
    """False if the node is to be left alone: a catalog would bring a retired one back, or undo a newer rollout's."""
    is_active = exists().where(
        store.nodes.c.certname == certname, store.nodes.c.deactivated.is_(None), store.nodes.c.expired.is_(None)
    )
    is_tried_again = exists().where(
        nodes.c.rollout == rollouts.c.id,
        rollouts.c.holds.is_not(None),
        nodes.c.certname == certname,
        nodes.c.stored_catalog == "new",
    )
    own = update(nodes).where(nodes.c.rollout == rollout, nodes.c.certname == certname, _IS_DUE)
    with engine.execution_options(write=True).begin() as connection:
        connection.execute(update(rollouts).where(rollouts.c.id == rollout).values(touched=shared_now(connection)))
        stored = "compiling" if connection.scalar(select(is_active & ~is_tried_again)) else None
        return bool(connection.execute(own.values(stored_catalog=stored)).rowcount and stored)


def finish(engine: Engine, rollout: int, certname: str, stored: Stored | None) -> None:
    """A compile that began before the halt may have ended meanwhile. Then the node stays due."""
    own = update(nodes).where(nodes.c.rollout == rollout, nodes.c.certname == certname)
    with engine.execution_options(write=True).begin() as connection:
        connection.execute(own.where(nodes.c.stored_catalog == "compiling").values(stored_catalog=stored))
