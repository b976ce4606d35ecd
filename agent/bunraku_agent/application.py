"""Applying one catalog from start to finish, the same under `agent` as under `apply`."""

import json
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bunraku_agent.deferred import Functions, Resolver
from bunraku_agent.disk import save_private
from bunraku_agent.errors import Interrupted, describe
from bunraku_agent.log import Log
from bunraku_agent.oversight import Overseer
from bunraku_agent.preparation import Prepared
from bunraku_agent.provider import Context
from bunraku_agent.state import State
from bunraku_agent.transaction import Transaction
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.reports import Report
from bunraku_catalog.resources import Catalog
from bunraku_catalog.wire import WireCatalog


def new_uuid() -> str:
    from uuid import UUID

    return str(UUID(bytes=os.urandom(16), version=4))


@contextmanager
def timed(report: Report, phase: str) -> Iterator[None]:
    start = time.monotonic()
    try:
        yield
    finally:
        report.phases[phase] = report.phases.get(phase, 0) + time.monotonic() - start


@contextmanager
def _interruptible() -> Iterator[None]:
    def interrupt(number: int, frame: object) -> None:
        raise Interrupted(signal.Signals(number).name)

    before = {number: signal.signal(number, interrupt) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def apply_catalog(wire: WireCatalog, context: Context, report: Report, functions: Callable[[], Functions]) -> None:
    """Fills in the report. A catalog that is refused, or a run that is cut short, leaves it not `completed`."""
    log, settings = context.log, context.settings
    report.configuration_version, report.environment = wire["version"], wire["environment"]
    report.catalog_uuid, report.code_id = wire.get("catalog_uuid"), wire.get("code_id")
    eager = settings.preprocess_deferred
    if eager is None:
        eager = report.puppet_version.startswith("7.")
    settings.data_dir.mkdir(0o750, parents=True, exist_ok=True)
    state = State(settings.data_dir / "state.json", log)
    try:
        with closing(Resolver(functions, log)) as resolver, timed(report, "catalog_application"), _interruptible():
            prepared = Prepared(Catalog.from_wire(wire), context, resolver, eager)
            log.info(f"Applying configuration version '{wire['version']}'")
            Transaction(prepared, context, state, report, Overseer()).run()
        report.completed = True
        log.notice(f"Applied catalog in {report.phases['catalog_application']:.2f} seconds")
    except BunrakuError as error:
        log.error(f"Failed to apply catalog: {error}")
    except Interrupted as cause:
        log.error(f"The run was cut short by {cause}")
    try:
        state.save()
    except OSError as error:
        log.error(f"Could not save the state of this run: {describe(error)}")


def finish_report(report: Report, data_dir: Path, log: Log) -> bytes:
    """Keeps the report as the node's last, and returns it as it is sent."""
    report.phases["total"] = time.time() - report.time
    body = json.dumps(report.to_wire()).encode()
    try:
        save_private(data_dir / "last_run_report.json", body)
    except OSError as error:
        log.error(f"Could not save the report of this run: {describe(error)}")
    return body
