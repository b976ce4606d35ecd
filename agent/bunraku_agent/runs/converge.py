"""Applying one catalog from start to finish, the same under `agent` as under `apply`."""

import json
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from bunraku_agent.errors import Interrupted, Unfinished, describe
from bunraku_agent.host.disk import save_private
from bunraku_agent.log import Log
from bunraku_agent.options import RunOptions
from bunraku_agent.providers.deferred import Functions, Resolver
from bunraku_agent.providers.setup import Setup
from bunraku_agent.runs.stages import Run
from bunraku_agent.transaction.preparation import Prepared
from bunraku_agent.transaction.state import State
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.outputs import outputs_of
from bunraku_catalog.reports import Report
from bunraku_catalog.wire import WireCatalog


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


def apply_catalog(
    wire: WireCatalog | None, setup: Setup, report: Report, functions: Callable[[], Functions], options: RunOptions
) -> None:
    """A run that is refused, or cut short, leaves the report not `completed`. Only destroying may lack a `wire`."""
    log, settings = setup.log, setup.settings
    if wire:
        report.configuration_version, report.environment = wire["version"], wire["environment"]
        report.catalog_uuid, report.code_id = wire.get("catalog_uuid"), wire.get("code_id")
    settings.data_dir.mkdir(0o750, parents=True, exist_ok=True)
    state = State(settings.data_dir / "state.json", log)
    try:
        with closing(Resolver(functions, log)) as resolver, timed(report, "catalog_application"), _interruptible():
            # Until something says otherwise, so that `failed` tells of the resources alone.
            report.completed = True
            _pursue(Run(setup, report, state, resolver, options), wire)
        if wire and not (options.save_plan or options.destroy):
            for name, value in outputs_of(wire).items():
                log.notice(f"Output: {name} = {json.dumps(value, ensure_ascii=False)}")
            log.notice(f"Applied catalog in {report.phases['catalog_application']:.2f} seconds")
    except (BunrakuError, OSError) as error:
        report.completed = False
        told = isinstance(error, Unfinished) or options.destroy
        log.error(describe(error) if told else f"Failed to apply catalog: {describe(error)}")
    except Interrupted as cause:
        report.completed = False
        log.error(f"The run was cut short by {cause}")
    try:
        if not options.save_plan:
            state.save()
    except OSError as error:
        log.error(f"Could not save the state of this run: {describe(error)}")


def _pursue(run: Run, wire: WireCatalog | None) -> None:
    setup, options = run.setup, run.options
    eager = setup.settings.preprocess_deferred
    if eager is None:
        eager = run.report.puppet_version.startswith("7.")
    prepare = partial(Prepared, setup=setup, resolver=run.resolver, eager=eager)
    if options.save_plan or options.plan:
        from bunraku_agent.runs.plan import Planner

        if options.plan:
            Planner(run, wire).follow(options.plan, prepare)
        elif options.save_plan:
            Planner(run, wire).save(options.save_plan)
        return
    if wire and not options.destroy:
        run.converge(wire, prepare)
    if options.destroy or options.prune or run.left():
        from bunraku_agent.runs.prune import Cleanup

        cleanup = Cleanup(run)
        if options.destroy:
            cleanup.destroy(cleanup.doomed(wire))
        else:
            cleanup.prune(cleanup.orphans())


def finish_report(report: Report, data_dir: Path, log: Log) -> bytes:
    """Keeps the report as the node's last, and returns it as it is sent."""
    report.phases["total"] = time.time() - report.time
    # A file's name need not be UTF-8, and a server refuses JSON that is not.
    body = json.dumps(report.to_wire(), ensure_ascii=False).encode(errors="replace")
    try:
        save_private(data_dir / "last_run_report.json", body)
    except OSError as error:
        log.error(f"Could not save the report of this run: {describe(error)}")
    return body
