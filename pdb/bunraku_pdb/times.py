"""The store keeps a time as whole milliseconds since 1970, which both databases compare alike."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache

_EPOCH = datetime(1970, 1, 1)
_MILLISECOND = timedelta(milliseconds=1)
# Data that is dated within this many milliseconds of the clock has just been made.
_FRESH = 5 * 60_000
# Looking these up is three times as quick as a format with a width.
_SECONDS = [f":{second:02}" for second in range(60)]
_THOUSANDTHS = [f".{thousandth:03}Z" for thousandth in range(1000)]


def milliseconds(moment: datetime) -> int:
    """A time without a zone is in UTC."""
    if moment.tzinfo is not None:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return (moment - _EPOCH) // _MILLISECOND


def now() -> int:
    return milliseconds(datetime.now(UTC))


def is_outdated(time: int, stored: int | None) -> bool:
    """Whether what is stored is newer. A date in the future came from a wrong clock, and gives way to fresh data."""
    if stored is None or stored <= time:
        return False
    present = now()
    return stored <= present or abs(time - present) > _FRESH


def parse_time(text: object) -> int:
    try:
        if isinstance(text, str):
            # A year, or a month, stands for its first day.
            return milliseconds(datetime.fromisoformat(text + {4: "-01-01", 7: "-01"}.get(len(text), "")))
    except (ValueError, OverflowError):
        pass
    raise ValueError("expected a time in ISO 8601, such as 2030-01-31T12:00:00Z")


def moment_of(time: int) -> datetime:
    return _EPOCH + time * _MILLISECOND


def format_time(time: int) -> str:
    return f"{_minute(time // 60_000)}{_SECONDS[time // 1000 % 60]}{_THOUSANDTHS[time % 1000]}"


@lru_cache(1024)
def _minute(minute: int) -> str:
    """A list of the fleet has three times for each node, and nearly all are in the last hour."""
    return moment_of(minute * 60_000).isoformat(timespec="minutes")
