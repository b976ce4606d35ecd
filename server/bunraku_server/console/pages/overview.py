"""The first page: the fleet at a glance."""

from collections import Counter
from typing import Literal

from fastapi import APIRouter, Response

from bunraku_pdb.times import milliseconds, now
from bunraku_server.console.chart import chart_of
from bunraku_server.console.visit import Given, Reading
from bunraku_server.fleet import certificates
from bunraku_server.fleet.deploys import past_deploys
from bunraku_server.fleet.health.activity import first_run, runs_over_time
from bunraku_server.fleet.health.failures import FailureSearch, failures
from bunraku_server.fleet.health.rules import WORST_FIRST
from bunraku_server.fleet.health.survey import Survey
from bunraku_server.fleet.rollouts import operations as rollouts

router = APIRouter()

_BARS, _SHOWN = 24, 5
_HOUR = 3_600_000
_SPANS = (2, 24)


class _View(Given):
    hours: Literal["2", "24"] | None = None


@router.get("/")
def overview(visit: Reading) -> Response:
    data, warning = visit.data, visit.parts.settings.expiry_warning
    # A new server's runs would all be in one bar of a day's chart.
    is_new = now() - (first_run(data) or now()) < _SPANS[0] * _HOUR
    hours = int(visit.parameters(_View).hours or _SPANS[0 if is_new else 1])
    survey = Survey(data)
    counts = Counter(survey.healths.values())
    standings = certificates.standings(data, warning, survey.certificates)
    authority_ends = min(map(milliseconds, data.authority.own_expiries()[0].values()))
    return visit.page(
        "overview.html",
        counts={health: counts[health] for health in WORST_FIRST},
        hours=hours,
        spans=_SPANS,
        chart=chart_of(runs_over_time(data, hours * _HOUR // _BARS, _BARS)),
        found=failures(data, FailureSearch(limit=_SHOWN), withholds=visit.withholds, survey=survey),
        deploys=past_deploys(data, _SHOWN, withholds=visit.withholds),
        rollouts=[each for each in rollouts.recent(data, _SHOWN) if not each.has_ended],
        certificates=Counter(standings.values()),
        waiting=sorted(name for name, standing in standings.items() if standing == "requested")[:_SHOWN],
        warning_days=warning.days,
        authority_ends=authority_ends if authority_ends - now() < 1000 * warning.total_seconds() else None,
        server=data.ssl.certname,
    )
