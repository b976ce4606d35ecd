"""`bunraku apply`: compile here, then apply."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

from bunraku_agent.errors import Unfinished
from bunraku_agent.facts.machine import Facts
from bunraku_agent.log import Log
from bunraku_agent.options import DESTROY_NEEDS_CATALOG, RunOptions
from bunraku_agent.providers.deferred import Functions
from bunraku_agent.providers.setup import Setup
from bunraku_agent.runs.converge import apply_catalog, timed
from bunraku_agent.runs.destinations import open_log
from bunraku_agent.runs.frame import Frame
from bunraku_agent.runs.immediate import ThisHost
from bunraku_agent.runs.local import LocalNode
from bunraku_agent.settings import FactSettings, RunSettings
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.reports import Report
from bunraku_catalog.wire import WireCatalog, for_agent
from bunraku_compiler.layout import find_modules
from bunraku_compiler.request import Node, Standalone
from bunraku_compiler.settings import CompilerSettings


def apply_manifest(
    source: Standalone,
    specified_environment: str | None,
    run: RunSettings,
    about_facts: FactSettings,
    compiling: CompilerSettings,
    options: RunOptions,
) -> int:
    log = open_log(run, "user")
    try:
        with ExitStack() as at_exit:
            return _apply(source, specified_environment, run, about_facts, compiling, options, log, at_exit)
    except BunrakuError as error:
        log.error(str(error))
        return 1


def _apply(
    source: Standalone,
    specified_environment: str | None,
    run: RunSettings,
    about_facts: FactSettings,
    compiling: CompilerSettings,
    options: RunOptions,
    log: Log,
    at_exit: ExitStack,
) -> int:
    planned = options.plan and options.plan["request"]["environment"]
    environment = specified_environment or planned or "production"
    modules = find_modules(map(str, source.modulepath))
    local = LocalNode(modules, environment, specified_environment, run, about_facts, compiling, log)
    report = local.new_report(run.noop or options.save_plan is not None)
    run.data_dir.mkdir(0o750, parents=True, exist_ok=True)
    facts: Facts = {}
    has_code = source.manifest is not None or source.code is not None
    if has_code:
        with timed(report, "fact_generation"):
            facts = local.collect_facts()
    functions = partial(local.functions, facts, source.modulepath)
    setup = local.setup(facts, at_exit)
    with ExitStack() as stack:
        # Plain runs may overlap, as Puppet's may.
        if options.prune or not options.is_ordinary:
            from bunraku_agent.runs.locks import exclusive

            stack.enter_context(exclusive(run.data_dir / "run.lock", "another run"))
        catalog = None
        if has_code:
            source = replace(source, host=_host(setup, report, functions, options))
            node = Node(name=local.certname, environment=environment, facts=facts)
            try:
                with timed(report, "config_retrieval"):
                    catalog = _compile(node, source, local.compiling, log)
            except BunrakuError as error:
                if options.destroy:
                    raise Unfinished(f"{error}\n{DESTROY_NEEDS_CATALOG}") from None
                raise
            log.notice(f"Compiled catalog for {local.certname} in {report.phases['config_retrieval']:.2f} seconds")
        frame = Frame(run, None, report, log)
        if frame.begin(catalog):
            apply_catalog(catalog, setup, report, functions, options)
        frame.end()
    return frame.exit_status()


def _host(setup: Setup, report: Report, functions: Callable[[], Functions], options: RunOptions) -> ThisHost | None:
    if options.destroy:
        return ThisHost(replace(setup, settings=replace(setup.settings, noop=True)), report, functions)
    if options.plan or options.save_plan:
        return None  # A plan must see every change before any is made, and cannot hold a function.
    return ThisHost(setup, report, functions, "--target cannot limit what is applied at once" * bool(options.targets))


def _compile(node: Node, source: Standalone, settings: CompilerSettings, log: Log) -> WireCatalog:
    from bunraku_compiler.compiler import Compiler

    with closing(Compiler(settings)) as compiler:
        compiled = compiler.compile(node, source=source)
    for level, message, location in compiled.logs:
        log.say(level, f"{message} ({location})" if location and level == "warning" else message, location=location)
    return for_agent(compiled.catalog)
