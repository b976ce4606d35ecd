"""Stores nodes' runs, at chosen times."""

from datetime import UTC, datetime, timedelta

from bunraku_pdb.times import format_time, parse_time
from support.store import change, report


def minutes_ago(minutes):
    return (datetime.now(UTC) - timedelta(minutes=minutes)).isoformat()


def ran(data, certname, minutes, *resources, **changes):
    """Gives its time, as the store spells it."""
    time = minutes_ago(minutes)
    data.pdb.submit(*report(certname, *resources, producer_timestamp=time, **changes))
    return format_time(parse_time(time))


def failing(title, message):
    resource = change(title, "failure")
    resource["events"][0]["message"] = message
    return resource


def corrected(title):
    resource = change(title)
    resource["events"][0]["corrective_change"] = True
    return resource
