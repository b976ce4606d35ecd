"""Reads the JSON of an agent's report. Nearly all of it is about resources that were in order, which are not stored."""

import msgspec

from bunraku_catalog.wire import Json
from bunraku_pdb.ingest.slowest import slowest_of
from bunraku_pdb.jsontext import loads


class _Outcome(msgspec.Struct, gc=False):
    """What decides whether a resource is stored."""

    events: tuple[msgspec.Raw, ...] = ()
    skipped: bool = False
    evaluation_time: float | None = None


_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_OUTCOMES = msgspec.json.Decoder(dict[str, _Outcome])
_STATUSES = "resource_statuses"


def parse_report(body: bytes) -> Json:
    """Raises ValueError for what is not JSON.

    It may leave out resources that have no event and were not skipped. Of the slowest of those it keeps the time.
    """
    try:
        body.decode()  # What is passed over below is not checked for UTF-8.
        members = _MEMBERS.decode(body)
        statuses = members.pop(_STATUSES)
        outcomes = _OUTCOMES.decode(statuses)
    except (msgspec.MsgspecError, KeyError, RecursionError, UnicodeDecodeError):
        return loads(body)  # An odd report is read whole, so that its fault can be named.
    eventful = [name for name, outcome in outcomes.items() if outcome.events or outcome.skipped]
    texts = _MEMBERS.decode(statuses) if eventful else {}
    kept: dict[str, Json] = {name: texts[name] for name in eventful}
    for seconds, name in slowest_of((name, outcome.evaluation_time) for name, outcome in outcomes.items()):
        kept.setdefault(name, {"evaluation_time": seconds})
    return loads(msgspec.json.encode(members | {_STATUSES: kept}))
