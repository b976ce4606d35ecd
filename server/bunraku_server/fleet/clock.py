"""Time that counts only while a server runs, so that neither downtime nor a step of the clock ends a wait."""

from sqlalchemy import Connection, text

from bunraku_pdb.times import now

_LONGEST_STEP = 5000


def shared_now(connection: Connection) -> int:
    """In milliseconds. Servers' own clocks differ, so PostgreSQL's is used."""
    if connection.engine.name == "sqlite":
        return now()
    return int(connection.execute(text("SELECT extract(epoch FROM clock_timestamp()) * 1000")).scalar_one())


def aged(connection: Connection, age: int, touched: int) -> dict[str, int]:
    """The new values of those two columns."""
    moment = shared_now(connection)
    return {"age": age + min(max(moment - touched, 0), _LONGEST_STEP), "touched": moment}
