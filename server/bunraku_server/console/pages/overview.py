"""The first page: the fleet at a glance."""

from collections import Counter

from fastapi import APIRouter, Response

from bunraku_pdb.times import milliseconds, now
from bunraku_server.console.chart import chart_of
from bunraku_server.console.visit import Given, Reading
from bunraku_server.fleet import certificates
from bunraku_server.fleet.deploys import past_deploys
from bunraku_server.fleet.health.activity import runs_by_hour
from bunraku_server.fleet.health.failures import FailureSearch, failures
from bunraku_server.fleet.health.rules import WORST_FIRST
from bunraku_server.fleet.health.survey import Survey
from bunraku_server.fleet.rollouts import operations as rollouts

router = APIRouter()

_HOURS = 24
_SHOWN = 5


@router.get("/")
def overview(visit: Reading) -> Response:
    visit.parameters(Given)
    data, warning = visit.data, visit.parts.settings.expiry_warning
    survey = Survey(data)
    counts = Counter(survey.healths.values())
    standings = certificates.standings(data, warning, survey.certificates)
    authority_ends = min(map(milliseconds, data.authority.own_expiries()[0].values()))
    return visit.page(
        "overview.html",
        counts={health: counts[health] for health in WORST_FIRST},
        chart=chart_of(runs_by_hour(data, _HOURS)),
        found=failures(data, FailureSearch(limit=_SHOWN), withholds=visit.withholds, survey=survey),
        deploys=past_deploys(data, _SHOWN, withholds=visit.withholds),
        rollouts=[each for each in rollouts.recent(data, _SHOWN) if not each.has_ended],
        certificates=Counter(standings.values()),
        waiting=sorted(name for name, standing in standings.items() if standing == "requested")[:_SHOWN],
        warning_days=warning.days,
        authority_ends=authority_ends if authority_ends - now() < 1000 * warning.total_seconds() else None,
        server=data.ssl.certname,
    )
