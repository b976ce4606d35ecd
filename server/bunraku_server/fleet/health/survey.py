"""Reads all that a node's health depends on, for the whole fleet at once."""

import fnmatch
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from functools import cached_property
from typing import get_args

from sqlalchemy import func, select

from bunraku_pdb.jsontext import clean
from bunraku_pdb.tables import catalogs, factsets, nodes, reports
from bunraku_pdb.times import now
from bunraku_server.data.folder import DataDir
from bunraku_server.data.running_settings import read_running_settings
from bunraku_server.fleet import locks
from bunraku_server.fleet.health.rules import Evidence, Health, Verdict, judge
from bunraku_server.fleet.tables import compile_failures

_LATEST, _RUN = reports.alias("latest"), reports.alias("run")
_IS_THE_RUN = _RUN.c.id == func.coalesce(nodes.c.unlocked_report_id, nodes.c.latest_report_id)
_EVIDENCE = select(
    *nodes.c["certname", "id", "deactivated", "expired", "last_heard", "run_interval"],
    factsets.c.receive_time,
    catalogs.c.receive_time,
    *_LATEST.c["producer_timestamp", "start_time", "end_time", "status", "configuration_version"],
    *_RUN.c["id", "status", "noop_pending", "corrective_change", "cached_catalog_status"],
    func.coalesce(_RUN.c.environment, factsets.c.environment),
).select_from(
    nodes.outerjoin(factsets)
    .outerjoin(catalogs, catalogs.c.node_id == nodes.c.id)
    .outerjoin(_LATEST, _LATEST.c.id == nodes.c.latest_report_id)
    # SQLite may give a deleted report's id to another node's.
    .outerjoin(_RUN, _IS_THE_RUN & (_RUN.c.node_id == nodes.c.id))
)
_NO_AGENT = Verdict(None, "it is not expected to run an agent")
_UNSIGNED = Verdict(None, "it has no signed certificate")


class Survey:
    """The nodes that are named, or else all that have data, a lock or an agent's certificate."""

    def __init__(self, data: DataDir, names: Sequence[str] = ()) -> None:
        wanted = [clean(name) for name in names] or None
        query = _EVIDENCE.where(nodes.c.certname.in_(wanted)) if wanted else _EVIDENCE
        with data.engine.connect() as connection:
            self.evidence = {node.certname: node for node in map(Evidence._make, connection.execute(query).all())}
            self.locks = locks.holding(connection)
            failed = connection.execute(select(*compile_failures.c["certname", "time"])).all()
        self._failed_compiles = {row.certname: row.time for row in failed}
        self.certificates = data.authority.states(wanted)
        self._freeze = self.locks.pop(locks.EVERY_NODE, None)
        self._interval = data.pdb.settings.default_runinterval // timedelta(milliseconds=1)
        self._time = now()
        signed = [name for name, state in self.certificates.items() if state == "signed" and name not in self.evidence]
        self._non_agents = _non_agents(data, signed) - self._failed_compiles.keys() - self.locks.keys()
        agents = [name for name in signed if name not in self._non_agents]
        # Unlike a set, this keeps the order of the queries, which leaves little to sort.
        self.names = list(names) or sorted(dict.fromkeys([*self.evidence, *agents, *self.locks]))

    @cached_property
    def healths(self) -> dict[str, Health | None]:
        return {name: self.verdict(name).health for name in self.names}

    def healths_despite_locks(self) -> dict[str, Health | None]:
        locked = self.names if self._freeze else self.locks.keys() & self.healths.keys()
        return self.healths | {name: self.verdict(name, despite_locks=True).health for name in locked}

    def verdict(self, certname: str, *, despite_locks: bool = False) -> Verdict:
        node, certificate = self.evidence.get(certname), self.certificates.get(certname)
        lock = self.locks.get(certname)
        if certname in self._non_agents:
            return _NO_AGENT
        if node is None and certificate != "signed" and not lock:
            return _UNSIGNED
        holding = locks.longest((lock, self._freeze)) if lock else self._freeze
        return judge(
            node or Evidence(certname),
            certificate=certificate,
            lock=None if despite_locks else holding,
            failed_compile=self._failed_compiles.get(certname),
            interval=self._interval,
            time=self._time,
        )


def health_by_certname(data: DataDir, names: Sequence[str] = ()) -> dict[str, Verdict]:
    """Of these nodes, or of all. One that has no health is left out."""
    survey = Survey(data, names)
    return {name: verdict for name in survey.names if (verdict := survey.verdict(name)).health}


def count_by_health(data: DataDir) -> dict[str, int]:
    counts = Counter(Survey(data).healths.values())
    return {health: counts[health] for health in get_args(Health)}


def _non_agents(data: DataDir, unheard: list[str]) -> set[str]:
    """Servers, admins and the readers of the store have certificates too."""
    running = read_running_settings(data.path)
    globs = [*running.get("read_only_clients", ()), *running.get("non_agents", ())]
    named = {name for glob in globs for name in fnmatch.filter(unheard, glob)}
    return named | data.authority.privileged().intersection(unheard)
