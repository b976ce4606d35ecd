"""For a Ruby fact that reads the host through a resource type, as `Puppet::Type.type(:service)` lets it."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import NoReturn

from bunraku_agent.errors import Failure
from bunraku_agent.facts.machine import Facts
from bunraku_agent.log import Log
from bunraku_agent.providers.deferred import Resolver
from bunraku_agent.providers.ruby.answers import Answers
from bunraku_agent.providers.ruby.declarations import Declarations
from bunraku_agent.providers.setup import RubySetup, Setup
from bunraku_agent.providers.sources import ModuleFiles, Sources
from bunraku_agent.settings import RunSettings
from bunraku_agent.transaction.preparation import lone_context
from bunraku_catalog.values import Value


def answers_for_facts(facts: Facts, puppet: Mapping[str, Value], log: Log) -> Answers:
    """The types' Ruby runs in the facts' own process, so Python is asked only about the agent's own types."""

    def unavailable() -> NoReturn:
        raise Failure("a fact cannot do that")

    ruby = RubySetup(program="", puppet_version="", puppet_settings=lambda: puppet, facts=lambda: facts)
    sources = Sources(ModuleFiles({}), unavailable)
    setup = Setup(
        settings=RunSettings(noop=True), log=log, facts=facts, sources=sources, ruby=ruby, at_exit=ExitStack()
    )
    return Answers(lone_context(setup, Resolver(unavailable, log)), Declarations())
