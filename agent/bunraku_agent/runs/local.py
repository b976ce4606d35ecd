"""This node without a server: its modules, its facts, and the setup of a run."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from bunraku_agent.facts import Plugins, client_facts, collect, default_certname, with_legacy_facts
from bunraku_agent.facts.machine import Facts
from bunraku_agent.log import Log
from bunraku_agent.providers.deferred import Functions
from bunraku_agent.providers.setup import RubySetup, Setup
from bunraku_agent.providers.sources import ModuleFiles, Origin, Sources
from bunraku_agent.runs.puppet_settings import puppet_settings_of
from bunraku_agent.settings import FactSettings, RunSettings
from bunraku_catalog.reports import Report
from bunraku_catalog.uuids import new_uuid
from bunraku_compiler.puppet_settings import SettingValues
from bunraku_compiler.settings import CompilerSettings


class LocalNode:
    """What `apply` and `resource` share. `modules` has the folder of each, by name."""

    def __init__(
        self,
        modules: Mapping[str, str],
        environment: str,
        specified_environment: str | None,
        run: RunSettings,
        about_facts: FactSettings,
        compiling: CompilerSettings,
        log: Log,
    ) -> None:
        self._modules = modules
        self._environment = environment
        self._run = run
        self._log = log
        self.certname = run.certname or default_certname(about_facts, log)
        compiling = replace(compiling, cache_dir=compiling.cache_dir or run.data_dir / "cache")
        self.compiling = compiling.with_puppet_defaults(name="apply", **puppet_settings_of(run, self.certname))
        if about_facts.include_legacy_facts is None:
            about_facts = replace(about_facts, include_legacy_facts=not compiling.strict)
        self._about_facts = about_facts
        self._plugins = Plugins(
            libraries=Plugins.folders(modules, "lib"),
            external=Plugins.folders(modules, "facts.d"),
            ruby=compiling.ruby,
            puppet_version=compiling.full_puppet_version,
            puppet_settings=SettingValues(self.compiling, {"environment": environment}).all(),
            specified_environment=specified_environment,
        )

    def new_report(self, noop: bool) -> Report:
        return Report(
            host=self.certname,
            environment=self._environment,
            puppet_version=self._plugins.puppet_version,
            transaction_uuid=new_uuid(),
            noop=noop,
            logs=self._log.lines,
        )

    def collect_facts(self) -> Facts:
        own = client_facts(self.certname, self._plugins.puppet_version, self._run.noop)
        return collect(self._about_facts, self._plugins, self._log) | own

    def functions(self, facts: Facts, modulepath: tuple[Path, ...]) -> Functions:
        from bunraku_compiler.deferred import DeferredFunctions

        return DeferredFunctions(self.compiling, certname=self.certname, facts=facts, modulepath=modulepath)

    def setup(self, facts: Facts, at_exit: ExitStack) -> Setup:
        @cache
        def web() -> Origin:
            from bunraku_agent.providers.web import WebFiles

            return WebFiles(self._run.http_timeout.total_seconds())

        plugins = self._plugins
        ruby = RubySetup(
            program=plugins.ruby,
            puppet_version=plugins.puppet_version,
            puppet_settings=lambda: plugins.puppet_settings,
            facts=partial(with_legacy_facts, facts),
        )
        return Setup(
            settings=self._run,
            log=self._log,
            facts=facts,
            sources=Sources(ModuleFiles(self._modules), web),
            ruby=ruby,
            at_exit=at_exit,
            plugin_folders=plugins.libraries,
        )
