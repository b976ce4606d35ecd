"""What a run is given before it has a catalog."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from bunraku_agent.log import Log
from bunraku_agent.providers.sources import Sources
from bunraku_agent.settings import RunSettings
from bunraku_catalog.values import Value
from bunraku_catalog.wire import Json


@dataclass(frozen=True, kw_only=True)
class RubySetup:
    """What modules' Ruby types are run with, and told."""

    program: str
    puppet_version: str
    puppet_settings: Callable[[], Mapping[str, Value]]
    # With the legacy facts, which Facter has under Puppet 8 too.
    facts: Callable[[], Mapping[str, Json]]


@dataclass(frozen=True, kw_only=True)
class Setup:
    """The node as one run sees it. A run may apply several catalogs with it, such as one of removals."""

    settings: RunSettings
    log: Log
    facts: Mapping[str, Json]
    sources: Sources
    ruby: RubySetup
    # Closed when the run's report has been sent.
    at_exit: ExitStack
    # The `lib` folder of each module, or pluginsync's.
    plugin_folders: Sequence[Path] = ()
    # What the manifest under `apply` gave to `cmd.call`.
    callables: dict[str, Callable[[], object]] = field(default_factory=dict)
    # In the trial run behind a plan nothing is applied, not even with `noop => false`.
    dry_run: bool = False
