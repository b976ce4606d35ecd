"""A node's facts, under Facter 4's names. One that fails or hangs costs a warning, never the run."""

import math
import os
import re
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bunraku_agent.errors import Failure, describe
from bunraku_agent.facts import distribution, hardware, network, storage, system, virtual
from bunraku_agent.facts.external import external_facts
from bunraku_agent.facts.legacy import legacy_facts
from bunraku_agent.facts.machine import Facts, Machine
from bunraku_agent.log import Log, printable
from bunraku_agent.settings import FactSettings
from bunraku_catalog.schemas import AGENT_FACT, PLUGIN_FOLDER
from bunraku_catalog.values import Value
from bunraku_catalog.wire import Json

# The Facter release whose facts these are. Modules compare it to choose between fact names.
FACTER_VERSION = "4.3.0"
# Raised when this agent comes to follow more than Puppet's catalogs, requisites and Python plugins.
_CATALOG_LEVEL = 1
_VARIABLE = re.compile(r"facter_?(\w+)", re.IGNORECASE)

Resolver = Callable[[Machine], Facts]
RESOLVERS: tuple[Resolver, ...] = (
    *(distribution.operating_system, system.kernel, system.identity, system.uptime, system.ssh, system.augeas),
    *(hardware.processors, hardware.memory, hardware.dmi, virtual.virtualisation),
    *(storage.disks, storage.partitions, storage.mountpoints, network.names, network.interfaces),
)


@dataclass(frozen=True, kw_only=True)
class Plugins:
    """What modules add, and what their Ruby code is told."""

    libraries: Sequence[Path] = ()
    external: Sequence[Path] = ()
    ruby: str = "ruby"
    puppet_version: str
    puppet_settings: Mapping[str, Value] = field(default_factory=dict)
    # The one that the node's settings ask for, if they do.
    specified_environment: str | None = None

    @staticmethod
    def folders(modules: Mapping[str, str], name: str) -> list[Path]:
        return [Path(module, name) for module in modules.values() if os.path.isdir(f"{module}/{name}")]


def collect(settings: FactSettings, plugins: Plugins, log: Log, machine: Machine | None = None) -> Facts:
    machine, timeout = machine or Machine(), settings.fact_timeout.total_seconds()
    resolvers = list(RESOLVERS)
    if settings.cloud_metadata and (provider := virtual.cloud_provider(machine)):

        def cloud_metadata(machine: Machine) -> Facts:
            from bunraku_agent.facts.cloud import metadata

            return metadata(provider, settings.cloud_metadata_url)

        resolvers.append(cloud_metadata)
    core = resolve(resolvers, machine, timeout, log)
    core |= {"facterversion": FACTER_VERSION, "puppetversion": plugins.puppet_version}
    if plugins.specified_environment:
        core["agent_specified_environment"] = plugins.specified_environment
    # The host's own files win over modules', and an earlier module over a later one.
    external = _plain(external_facts([*reversed(plugins.external), *settings.external_dir], timeout, log))
    fixed = {found[1].lower(): value for name, value in os.environ.items() if (found := _VARIABLE.fullmatch(name))}
    custom: Facts = {}
    if files := _ruby_fact_files(plugins.libraries):
        from bunraku_agent.facts.custom import Known, custom_facts

        puppet = {**plugins.puppet_settings, **_default_providers(core)}
        known = Known(core | legacy_facts(core), external, fixed)
        custom = custom_facts(files, plugins.libraries, known, puppet, plugins.ruby, timeout, log)
    if paths := [path for each in plugins.libraries for path in sorted(each.glob(f"{PLUGIN_FOLDER}/facts/*.py"))]:
        from bunraku_agent.facts.python import python_facts

        custom |= python_facts(paths, core | custom, external | fixed, timeout, log)
    if settings.include_legacy_facts is not False:
        core |= legacy_facts(core | ({"ruby": custom["ruby"]} if "ruby" in custom else {}))
    facts = core | external | custom | fixed
    return {name: _plain(value) for name, value in sorted(facts.items()) if value is not None}


def _ruby_fact_files(libraries: Sequence[Path]) -> list[str]:
    folders = [Path(folder) for folder in os.environ.get("FACTERLIB", "").split(os.pathsep) if folder]
    folders += [library / "facter" for library in libraries]
    return [str(file.absolute()) for folder in folders for file in sorted(folder.glob("*.rb"))]


def resolve(resolvers: Sequence[Resolver], machine: Machine, timeout: float, log: Log) -> Facts:
    """Each runs in a thread, since nothing can interrupt a call that waits on a dead NFS mount or on DNS."""
    outcomes: dict[Resolver, Facts | str] = {}

    def attempt(resolver: Resolver) -> None:
        try:
            outcomes[resolver] = resolver(machine)
        except (Failure, OSError) as error:
            outcomes[resolver] = describe(error)
        except (ValueError, LookupError) as error:
            outcomes[resolver] = f"what the host reports is not in the usual form ({error!r})"

    facts: Facts = {}
    for resolver in resolvers:
        thread = threading.Thread(target=attempt, args=[resolver], daemon=True)
        start = time.monotonic()
        thread.start()
        thread.join(timeout)
        outcome = outcomes.get(resolver, f"no answer after {time.monotonic() - start:.0f} seconds")
        if isinstance(outcome, str):
            log.warning(f"The facts about {resolver.__name__.replace('_', ' ')} are left out: {outcome}")
        else:
            facts |= {name: facts[name] | value if name in facts else value for name, value in outcome.items()}
    return facts


def default_certname(settings: FactSettings, log: Log) -> str:
    found = resolve([network.names], Machine(), settings.fact_timeout.total_seconds(), log)
    if not found:
        raise Failure("this host's name could not be found: give --certname")
    return str(found["networking"]["fqdn"]).lower()


def with_legacy_facts(facts: Facts) -> Facts:
    return legacy_facts(facts) | facts


def client_facts(certname: str, puppet_version: str, noop: bool) -> Facts:
    return {"clientcert": certname, "clientversion": puppet_version, "clientnoop": noop, AGENT_FACT: _CATALOG_LEVEL}


def _default_providers(core: Facts) -> Facts:
    from bunraku_agent.host.init_systems import default_init_system
    from bunraku_agent.providers.package.managers import default_manager

    family = core.get("os", {}).get("family", "")
    return {"package_provider": default_manager(family), "service_provider": default_init_system()}


def _plain(value: Json, depth: int = 0) -> Json:
    """As Puppet sends facts: inside a structure, what JSON lacks becomes text, and null becomes empty text."""
    if isinstance(value, dict) and depth < 100:
        return {str(key): _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list) and depth < 100:
        return [_plain(item, depth + 1) for item in value]
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return "" if value is None else printable(str(value))
