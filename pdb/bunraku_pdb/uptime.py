"""Lifetimes count only the time in which a server ran, so that neither an outage nor a wrong clock ends them."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, and_, func, insert, select, update

from bunraku_pdb.ingest.transaction import Writer
from bunraku_pdb.tables import factsets, uptime

# Servers note the time every minute. A longer step than this, in milliseconds, is an outage or a jump of the clock.
_LONGEST_STEP = 10 * 60_000


@dataclass(frozen=True)
class Horizon:
    """Tells the times that are more than a lifetime old from those that are not."""

    cutoff: int
    # Spans that came after the cutoff, although the clock then gave an earlier time.
    misdated: tuple[tuple[int, int], ...]

    def has_passed(self, time: ColumnElement[Any]) -> ColumnElement[bool]:
        return and_(time < self.cutoff, *(~time.between(*span) for span in self.misdated))


class Uptime:
    """The record of when servers ran. All the servers of a database extend its last span."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._was_running = False

    def note(self, time: int) -> None:
        """Says that a server is running at this time."""
        with self._writer.transaction() as transaction:
            last = transaction.execute(select(uptime).order_by(uptime.c.id.desc()).limit(1)).first()
            if last is None:
                # All that is known of the past is when facts last arrived.
                heard = transaction.execute(select(func.max(factsets.c.receive_time))).scalar()
                transaction.execute(insert(uptime).values(began=0, ended=heard or time))
            if last and self._was_running and abs(time - last.ended) <= _LONGEST_STEP:
                transaction.execute(update(uptime).where(uptime.c.id == last.id).values(ended=max(time, last.ended)))
            else:
                transaction.execute(insert(uptime).values(began=time, ended=time))
        self._was_running = True

    def horizon(self, lifetime: timedelta) -> Horizon:
        with self._writer.engine.connect() as connection:
            spans = connection.execute(select(uptime.c.began, uptime.c.ended).order_by(uptime.c.id.desc())).all()
        left = lifetime // timedelta(milliseconds=1)
        cutoff = 0
        later = []
        for began, ended in spans:
            if ended - began >= left:
                cutoff = ended - left
                break
            left -= ended - began
            later.append((began, ended))
        # A server runs on for a while after its last note.
        misdated = ((began - _LONGEST_STEP, ended + _LONGEST_STEP) for began, ended in later if began < cutoff)
        return Horizon(cutoff, tuple(misdated))
