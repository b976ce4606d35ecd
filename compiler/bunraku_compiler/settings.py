"""How code is found and compiled."""

import os
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self


@dataclass(frozen=True, kw_only=True)
class CompilerSettings:
    environmentpath: Annotated[tuple[Path, ...], "Folders that hold one folder for each environment.", "Code"] = ()
    basemodulepath: Annotated[tuple[Path, ...], "Folders of modules that every environment sees."] = ()
    hiera_config: Annotated[Path | None, "The hiera.yaml of Hiera's global layer."] = None
    deploy_settle: Annotated[
        timedelta, "Compile only once the code has not changed for this long, as a deploy may be under way."
    ] = timedelta(milliseconds=250)
    deploy_wait: Annotated[
        timedelta, "How long a compile waits for r10k or g10k to finish a deploy in place; 0 is not at all."
    ] = timedelta(seconds=30)
    cache_dir: Annotated[Path | None, "Where parsed code is kept between runs. Default: ~/.cache/bunraku."] = None

    node_groups_environment: Annotated[str, "The environment that holds the node groups.", "Node groups"] = "production"
    node_groups_file: Annotated[str, "Their file in that environment, or an absolute path."] = "node_groups.yaml"

    puppet_version: Annotated[
        Literal[7, 8], "Compile as this Puppet does. Agents of both versions are served.", "Language"
    ] = 8
    allow_append: Annotated[bool, "Accept `$a += value`, which Puppet refuses."] = False
    puppet_settings: Annotated[
        dict[str, Any], "Puppet's settings, such as vardir, for `$settings::NAME`, Ruby and environment.conf."
    ] = field(default_factory=dict)

    max_nesting: Annotated[int, "How deep code and data may nest.", "Limits on code"] = 200
    max_call_depth: Annotated[int, "How deep functions, templates and includes may call each other."] = 500
    max_resources: Annotated[int, "The most resources in one catalog."] = 200_000
    max_environments: Annotated[int, "How many environments a process keeps loaded."] = 16

    ruby: Annotated[str, "The program that runs modules' Ruby code.", "Modules' Ruby"] = "ruby"
    ruby_timeout: Annotated[float, "Seconds that one call of Ruby code may take."] = 60

    @property
    def strict(self) -> bool:
        return self.puppet_version >= 8

    @property
    def strictness(self) -> str:
        """Puppet's setting `strict`: off, warning or error."""
        return str(self.puppet_settings.get("strict", "error" if self.strict else "warning"))

    @property
    def cache_folder(self) -> Path:
        return self.cache_dir or Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "bunraku")

    @property
    def is_preview(self) -> bool:
        """Whether no node gets these catalogs. A server, an agent and `apply` give Puppet's setting `name`."""
        return "name" not in self.puppet_settings

    def with_puppet_defaults(self, **defaults: Any) -> Self:
        return replace(self, puppet_settings=defaults | self.puppet_settings)

    @property
    def full_puppet_version(self) -> str:
        """The Puppet release that manifests and agents are told they are talking to."""
        return {7: "7.23.0", 8: "8.11.0"}[self.puppet_version]
