"""`bunraku apply`: compile here, then apply."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache, partial

from bunraku_agent.errors import Unfinished
from bunraku_agent.facts import Plugins, client_facts, collect, default_certname, with_legacy_facts
from bunraku_agent.facts.machine import Facts
from bunraku_agent.log import Log
from bunraku_agent.options import DESTROY_NEEDS_CATALOG, RunOptions
from bunraku_agent.providers.deferred import Functions
from bunraku_agent.providers.setup import RubySetup, Setup
from bunraku_agent.providers.sources import ModuleFiles, Origin, Sources
from bunraku_agent.runs.converge import apply_catalog, timed
from bunraku_agent.runs.destinations import open_log
from bunraku_agent.runs.frame import Frame
from bunraku_agent.runs.immediate import ThisHost
from bunraku_agent.runs.puppet_settings import puppet_settings_of
from bunraku_agent.settings import FactSettings, RunSettings
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.reports import Report
from bunraku_catalog.uuids import new_uuid
from bunraku_catalog.wire import WireCatalog, for_agent
from bunraku_compiler.layout import find_modules
from bunraku_compiler.puppet_settings import SettingValues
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
    version = compiling.full_puppet_version
    planned = options.plan and options.plan["request"]["environment"]
    environment = specified_environment or planned or "production"
    certname = run.certname or default_certname(about_facts, log)
    report = Report(
        host=certname,
        environment=environment,
        puppet_version=version,
        transaction_uuid=new_uuid(),
        noop=run.noop or options.save_plan is not None,
        logs=log.lines,
    )
    run.data_dir.mkdir(0o750, parents=True, exist_ok=True)
    compiling = replace(compiling, cache_dir=compiling.cache_dir or run.data_dir / "cache")
    compiling = compiling.with_puppet_defaults(name="apply", **puppet_settings_of(run, certname))
    if about_facts.include_legacy_facts is None:
        about_facts = replace(about_facts, include_legacy_facts=not compiling.strict)

    modules = find_modules(map(str, source.modulepath))
    plugins = Plugins(
        libraries=Plugins.folders(modules, "lib"),
        external=Plugins.folders(modules, "facts.d"),
        ruby=compiling.ruby,
        puppet_version=version,
        puppet_settings=SettingValues(compiling, {"environment": environment}).all(),
        specified_environment=specified_environment,
    )
    facts: Facts = {}
    has_code = source.manifest is not None or source.code is not None
    if has_code:
        with timed(report, "fact_generation"):
            facts = collect(about_facts, plugins, log) | client_facts(certname, version, run.noop)

    @cache
    def web() -> Origin:
        from bunraku_agent.providers.web import WebFiles

        return WebFiles(run.http_timeout.total_seconds())

    def functions() -> Functions:
        from bunraku_compiler.deferred import DeferredFunctions

        return DeferredFunctions(compiling, certname=certname, facts=facts, modulepath=source.modulepath)

    sources = Sources(ModuleFiles(modules), web)
    ruby = RubySetup(
        program=compiling.ruby,
        puppet_version=version,
        puppet_settings=lambda: plugins.puppet_settings,
        facts=partial(with_legacy_facts, facts),
    )
    setup = Setup(
        settings=run,
        log=log,
        facts=facts,
        sources=sources,
        ruby=ruby,
        at_exit=at_exit,
        plugin_folders=plugins.libraries,
    )
    with ExitStack() as stack:
        # Plain runs may overlap, as Puppet's may.
        if options.prune or not options.is_ordinary:
            from bunraku_agent.runs.locks import exclusive

            stack.enter_context(exclusive(run.data_dir / "run.lock", "another run"))
        catalog = None
        if has_code:
            source = replace(source, host=_host(setup, report, functions, options))
            node = Node(name=certname, environment=environment, facts=facts)
            try:
                with timed(report, "config_retrieval"):
                    catalog = _compile(node, source, compiling, log)
            except BunrakuError as error:
                if options.destroy:
                    raise Unfinished(f"{error}\n{DESTROY_NEEDS_CATALOG}") from None
                raise
            log.notice(f"Compiled catalog for {certname} in {report.phases['config_retrieval']:.2f} seconds")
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
