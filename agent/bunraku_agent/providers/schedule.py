"""schedule: the hours, days and intervals in which other resources are applied."""

import re
from datetime import datetime, time, timedelta

from bunraku_agent.errors import Invalid
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Context, Passive
from bunraku_catalog.references import Reference
from bunraku_catalog.resources import Catalog, Resource

_PERIODS = {"hourly": 3600, "daily": 86400, "weekly": 7 * 86400, "monthly": 30 * 86400, "never": float("inf")}
# For `periodmatch => number`: two moments are in one period if they are written alike.
_CALENDAR = {"hourly": "%Y%j%H", "daily": "%Y%j", "weekly": "%Y%U", "monthly": "%Y%m", "never": ""}
_BUILT_IN = {**_PERIODS, "puppet": 1800}
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_DAY = r"(?i)[0-6]|(Mon|Tues?|Wed(nes)?|Thu(rs)?|Fri|Sat(ur)?|Sun)(day)?"
_CLOCK = r"([01]?[0-9]|2[0-3])(:[0-5]?[0-9]){0,2}"


class Schedule(Passive):
    def parse(self, given: Attributes) -> None:
        given.raw("name")
        self.period = given.choice("period", _PERIODS)
        self.by_number = given.choice("periodmatch", ("number", "distance")) == "number"
        self.repeat = given.integer("repeat", least=1) or 1
        days = given.each_matching("weekday", _DAY, "days of the week, by name or from 0 to 6") or _DAYS
        self.days = {int(day) if day.isdigit() else _DAYS.index(day[:3].lower()) for day in days}
        ranges = given.each_matching("range", rf"\s*{_CLOCK}\s*-\s*{_CLOCK}\s*", "like '2:00 - 4:30'") or []
        self.ranges = [[_clock(end) for end in each.split("-")] for each in ranges]
        if self.by_number and self.repeat != 1:
            raise Invalid("'repeat' must be 1 unless periodmatch is distance")

    def allows(self, now: datetime, last: float) -> bool:
        if self.period and self.by_number:
            if f"{now:{_CALENDAR[self.period]}}." == f"{datetime.fromtimestamp(last):{_CALENDAR[self.period]}}.":
                return False
        elif self.period and now.timestamp() - last < _PERIODS[self.period] / self.repeat:
            return False
        if self.period == "never":
            return False
        return any(self._within(now, *each) for each in self.ranges) if self.ranges else self._on_day(now)

    def _within(self, now: datetime, start: time, end: time) -> bool:
        clock = now.time().replace(microsecond=0)
        if start < end:
            return start <= clock <= end and self._on_day(now)
        # A range that passes midnight belongs to the day on which it began.
        return self._on_day(now) if clock >= start else clock <= end and self._on_day(now - timedelta(days=1))

    def _on_day(self, moment: datetime) -> bool:
        return moment.isoweekday() % 7 in self.days


def _clock(text: str) -> time:
    hour, minute, second = [*map(int, re.findall(r"[0-9]+", text)), 0, 0][:3]
    return time(hour, minute, second)


def find_schedule(name: str, catalog: Catalog) -> Resource | None:
    """None for one that is built in."""
    declared = catalog.find(Reference("Schedule", name))
    if declared is None and name not in _BUILT_IN:
        raise Invalid(f"could not find schedule '{name}'", "schedule")
    return declared


def is_due(name: str, context: Context, last: float) -> bool:
    now = datetime.now()
    if (declared := find_schedule(name, context.catalog)) is None:
        return now.timestamp() - last >= _BUILT_IN[name]
    schedule = context.provider_of(declared)
    assert isinstance(schedule, Schedule)
    return schedule.allows(now, last)
