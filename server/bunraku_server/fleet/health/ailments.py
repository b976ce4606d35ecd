"""What is wrong with each node, in the terms that alerts compare."""

from typing import NamedTuple

from sqlalchemy import select

from bunraku_pdb.jsontext import digest
from bunraku_server.data.folder import DataDir
from bunraku_server.fleet.health.causes import fingerprints
from bunraku_server.fleet.health.history import Fault, faults_of
from bunraku_server.fleet.health.rules import Verdict
from bunraku_server.fleet.health.survey import Survey
from bunraku_server.fleet.tables import compile_failures

# Nobody wants to hear of a node that goes from one of these to another.
_WELL = ("ok", "changed", "never-ran")


class Ailment(NamedTuple):
    """A node's health as alerts name it. One that fails has causes, and each cause has one or two digests."""

    health: str
    reason: str
    causes: tuple[frozenset[str], ...] = ()
    # It has got a catalog since its last report, so a run is under way.
    is_running: bool = False

    @property
    def digests(self) -> frozenset[str]:
        return frozenset().union(*self.causes)


def ailments(data: DataDir) -> dict[str, Ailment]:
    """Of every node that has a health."""
    survey = Survey(data)
    verdicts = {name: verdict for name in survey.names if (verdict := survey.verdict(name)).health}
    runs = {name: survey.evidence[name].run_id or 0 for name, each in verdicts.items() if each.health == "failed"}
    with data.engine.connect() as connection:
        faults = faults_of(connection, list(runs.values()))
        errors = {row.certname: row.message for row in connection.execute(select(compile_failures))}

    def ailment_of(certname: str, verdict: Verdict) -> Ailment:
        if verdict.health == "compile-failed":
            own = [Fault(None, errors.get(certname, verdict.reason))]
            is_running = False
        elif verdict.health == "failed":
            node = survey.evidence[certname]
            own = faults[runs[certname]] or [Fault(None, verdict.reason)]
            is_running = (node.catalog_time or 0) > (node.arrived or 0)
        else:
            return Ailment("ok" if verdict.health in _WELL else str(verdict.health), verdict.reason)
        texts = (fingerprints(str(fault), certname, verdicts) for fault in own)
        causes = tuple(frozenset(digest(each.encode()) for each in either) for either in texts)
        return Ailment(verdict.health, verdict.reason, causes, is_running)

    return {name: ailment_of(name, verdict) for name, verdict in verdicts.items()}
