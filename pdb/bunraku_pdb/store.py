"""PuppetDB, without HTTP. Every method is synchronous and thread-safe, and returns once its work is committed."""

import threading
from collections.abc import Callable, Iterator
from datetime import datetime

from sqlalchemy import Engine, case, func, select
from sqlalchemy.exc import DBAPIError

from bunraku_catalog.wire import Json, WireResource
from bunraku_pdb import retention
from bunraku_pdb.collecting import Collecting
from bunraku_pdb.errors import CommandError, brief
from bunraku_pdb.ingest import payloads
from bunraku_pdb.ingest.agent_reports import report_payload, stated_interval
from bunraku_pdb.ingest.catalogs import CatalogStore, store_inputs
from bunraku_pdb.ingest.facts import WHOLE_FACTS, store_facts
from bunraku_pdb.ingest.nodes import configure_expiration, deactivate
from bunraku_pdb.ingest.payloads import validated
from bunraku_pdb.ingest.reports import store_report
from bunraku_pdb.ingest.secret_marks import SecretRecords
from bunraku_pdb.ingest.slowest import slowest_rows
from bunraku_pdb.ingest.transaction import Writer
from bunraku_pdb.jsontext import clean, loads
from bunraku_pdb.prepare import CatalogHead, PreparedCatalog, prepare_facts
from bunraku_pdb.query.reader import Reader
from bunraku_pdb.query.request import Request
from bunraku_pdb.sealing import Sealer, mend_exports
from bunraku_pdb.settings import StoreSettings
from bunraku_pdb.sql.postgresql import POSTGRESQL
from bunraku_pdb.sql.sqlite import SQLITE
from bunraku_pdb.tables import factsets, nodes, reports
from bunraku_pdb.times import format_time, milliseconds, now
from bunraku_pdb.uptime import Uptime

COMMAND_VERSIONS = {
    "replace facts": range(4, 6),
    "replace catalog": range(6, 10),
    "replace catalog inputs": range(1, 2),
    "store report": range(5, 9),
    "deactivate node": range(3, 4),
    "configure expiration": range(1, 2),
}
_STATES = ("changed", "unchanged", "failed", "unreported", "inactive")


class PuppetDB:
    def __init__(self, engine: Engine, settings: StoreSettings, *, secret_key: bytes, producer: str) -> None:
        dialect = SQLITE if engine.name == "sqlite" else POSTGRESQL
        self.settings = settings
        self.reader = Reader(engine, dialect, settings)
        self._engine = engine
        self._writer = Writer(engine, dialect)
        self.uptime = Uptime(self._writer)
        self._sealer = Sealer(secret_key)
        self.secrets = SecretRecords(self._writer, self._sealer)
        self._catalogs = CatalogStore(self._writer, self._sealer, settings.max_query_depth)
        self._collecting = Collecting(self.reader, engine, self._sealer)
        self._producer = producer
        self._pruning: Iterator[None] | None = None
        self._pruning_turn = threading.Lock()

    def on_write_failure(self, listener: Callable[[BaseException], None]) -> None:
        """For those failures of a write that do not pass through SQLAlchemy."""
        self._writer.failure_listeners.append(listener)

    def store_facts(self, certname: str, environment: str, values: dict[str, Json], timestamp: datetime) -> None:
        """`values` may have been through `prepare_facts` already."""
        facts = validated(payloads.Facts, self._origin(certname, environment, timestamp) | {"values": {}}, "the facts")
        store_facts(self._writer, facts, prepare_facts(values), self.settings)

    def store_catalog(
        self,
        catalog: CatalogHead,
        *,
        catalog_uuid: str | None,
        transaction_uuid: str | None,
        version: int | str,
        timestamp: datetime,
        job_id: str | None = None,
    ) -> bool:
        """False if it is only a head, and not that of the catalog which the store has."""
        stamps = {"catalog_uuid": catalog_uuid, "transaction_uuid": transaction_uuid, "job_id": job_id}
        stamps |= {"version": str(version), "code_id": catalog.code_id}
        origin = self._origin(catalog.certname, catalog.environment, timestamp)
        run = validated(payloads.CatalogRun, stamps | origin, "the catalog")
        if catalog.secrets:
            self.secrets.add(catalog.certname, catalog.secrets)
        if not isinstance(catalog, PreparedCatalog):
            return self._catalogs.renew(catalog.fingerprint, run)
        self._catalogs.store_prepared(catalog, run)
        return True

    def store_report(self, report: dict[str, Json], timestamp: datetime) -> None:
        """Takes Puppet's own report, as an agent sends it."""
        payload = report_payload(report, milliseconds(timestamp), self._producer)
        checked = validated(payloads.Report, payload, "the report")
        slowest = slowest_rows(report["resource_statuses"])
        store_report(self._writer, self._sealer, checked, self.settings, stated_interval(report), slowest)

    def submit(self, command: str, version: int, payload: Json) -> None:
        """Carries out one of PuppetDB's commands."""
        if command not in COMMAND_VERSIONS:
            raise CommandError(f"there is no command {brief(command)}; there are: {', '.join(COMMAND_VERSIONS)}")
        if version not in (versions := COMMAND_VERSIONS[command]):
            raise CommandError(f"'{command}' has the versions {', '.join(map(str, versions))}, not {brief(version)}")
        match command:
            case "replace facts":
                facts = validated(payloads.Facts, payload, "the facts")
                store_facts(self._writer, facts, prepare_facts(facts.values), self.settings)
            case "replace catalog":
                self._catalogs.store_command(payload)
            case "replace catalog inputs":
                store_inputs(self._writer, validated(payloads.CatalogInputs, payload, "the catalog inputs"))
            case "store report" if version == 5:
                of_events = validated(payloads.ReportOfEvents, payload, "the report")
                store_report(self._writer, self._sealer, of_events, self.settings)
            case "store report":
                report = validated(payloads.Report, payload, "the report")
                store_report(self._writer, self._sealer, report, self.settings)
            case "deactivate node":
                order = validated(payloads.Deactivation, payload, "the deactivation")
                with self._writer.transaction() as transaction:
                    deactivate(transaction, order.certname, _produced(order))
            case "configure expiration":
                change = validated(payloads.Expiration, payload, "the expiration")
                with self._writer.transaction() as transaction:
                    configure_expiration(transaction, change.certname, change.expire.facts, _produced(change))

    def deactivate(self, certname: str) -> None:
        """Deactivates a node as of now, and says so if newer data keeps it active."""
        with self._writer.transaction() as transaction:
            if not deactivate(transaction, clean(certname), now()):
                raise CommandError(f"{certname} stays active: it has just sent new data")

    def purge(self, certname: str) -> bool:
        """Deletes a node with all its data and exports. False if there was none."""
        which = nodes.c.certname == clean(certname)
        with self._engine.connect() as connection:
            known = connection.scalar(select(nodes.c.id).where(which)) is not None
        for _ in retention.delete_node(self._writer, which):
            pass
        return known

    def latest_facts(self, certname: str) -> dict[str, Json] | None:
        with self._engine.connect() as connection:
            node_id = connection.scalar(select(nodes.c.id).join(factsets).where(nodes.c.certname == clean(certname)))
            if node_id is None:
                return None
            rows = connection.execute(WHOLE_FACTS, {"node": node_id}).all()
        return {name: loads(text) for name, text in sorted(rows)}

    def exports(self, query: Json) -> list[tuple[str, WireResource]]:
        """Active nodes' exported resources that match a condition on `resources`, each as it was compiled."""
        return [(certname, resource) for certname, resource in loads(self.exports_as_json(query))]

    def exports_as_json(self, query: Json) -> bytes:
        """The same, without the cost of parsing it."""
        return self._collecting.collect(query)

    def kept_exports(self, query: Json) -> bytes | None:
        """The same, or None if it would take a search of the database."""
        return self._collecting.recall(query)

    def mend_exports(self, catalog: PreparedCatalog) -> None:
        """Takes from a catalog only the exports that the store has and cannot decrypt."""
        addresses = [(each["type"], each["title"]) for each in loads(catalog.resources) if each["exported"]]
        fresh = dict(zip(addresses, loads(catalog.exports), strict=True))
        with self._writer.transaction() as transaction:
            mend_exports(transaction.connection, self._sealer, catalog.certname, fresh)
            transaction.note_changed_exports()

    def query_all(self, query: Json) -> Json:
        """The answer of /pdb/query/v4 to PQL text or an AST query."""
        with self.reader.answer(Request(query=query)).body as body:
            return loads(body.read())

    def node_states(self) -> dict[str, int]:
        """How many nodes are inactive, and how many of the others have each status in their latest report."""
        state = case(
            (nodes.c.deactivated.is_not(None) | nodes.c.expired.is_not(None), "inactive"),
            (reports.c.status.in_(_STATES[:3]), reports.c.status),
            else_="unreported",
        ).label("state")
        latest = nodes.outerjoin(reports, reports.c.id == nodes.c.latest_report_id)
        with self._engine.connect() as connection:
            counted = connection.execute(select(state, func.count()).select_from(latest).group_by("state")).all()
        return dict.fromkeys(_STATES, 0) | dict(counted)

    def is_reachable(self) -> bool:
        try:
            with self._engine.connect() as connection:
                connection.execute(select(nodes.c.id).limit(1)).all()
        except DBAPIError:
            return False
        return True

    def prune(self) -> None:
        """Does a whole pass of retention."""
        for _ in self._new_pass():
            pass

    def prune_step(self) -> bool:
        """Does one small batch of retention. True while the pass has more to do."""
        with self._pruning_turn:
            # Taken out first, so that a pass that fails is begun afresh.
            batches, self._pruning = self._pruning or self._new_pass(), None
            for _ in batches:
                self._pruning = batches
                return True
            return False

    def _new_pass(self) -> Iterator[None]:
        return retention.prune(self._writer, self.settings, self.uptime, now())

    def _origin(self, certname: str, environment: str, timestamp: datetime) -> dict[str, Json]:
        time = format_time(milliseconds(timestamp))
        return {
            "certname": certname,
            "environment": environment,
            "producer": self._producer,
            "producer_timestamp": time,
        }


def _produced(order: payloads.Deactivation) -> int:
    return now() if order.producer_timestamp is None else order.producer_timestamp
