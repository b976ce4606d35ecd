"""An agent's settings taken together, and what follows from them."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bunraku_agent.facts import default_certname
from bunraku_agent.log import Log
from bunraku_agent.options import RunOptions
from bunraku_agent.runs.layouts import layout_with
from bunraku_agent.settings import AgentSettings, FactSettings, RunSettings
from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.settings import CompilerSettings

if TYPE_CHECKING:
    from bunraku_agent.client.credentials import Credentials


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str, default: "Address") -> "Address":
        """HOST, HOST:PORT, [IPV6]:PORT or :PORT."""
        found = re.fullmatch(r"([\w.-]*|\[[0-9a-fA-F:]+\])(?::([0-9]{0,5}))?", text)
        if not found or not 0 < (port := int(found[2] or default.port)) < 65536:
            raise BunrakuError(f"'{text}' is not a server's HOST or HOST:PORT, with a port from 1 to 65535")
        return cls(found[1] or default.host, port)

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Configuration:
    agent: AgentSettings
    run: RunSettings
    facts: FactSettings
    compiler: CompilerSettings
    options: RunOptions

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w+", self.agent.environment or "production", re.ASCII):
            raise BunrakuError(f"'{self.agent.environment}' cannot name an environment: use letters, digits and '_'")
        if self.agent.runinterval.total_seconds() < 1 and not self.agent.onetime:
            raise BunrakuError("runinterval must be at least 1s")
        self.authority_for(self.servers[0])

    @cached_property
    def certname(self) -> str:
        return self.run.certname or default_certname(self.facts, Log("warning"))

    @property
    def servers(self) -> list[Address]:
        default = Address("puppet", self.agent.serverport)
        named = self.agent.server_list or [self.agent.server]
        return list(dict.fromkeys(Address.parse(each, default) for each in named))

    @property
    def stock_lock(self) -> Path | None:
        """The file that `puppet agent --disable` makes, if this agent stands in for a stock one."""
        layout = layout_with(self.agent.ssldir)
        return self.agent.agent_disabled_lockfile or (layout and layout.statedir / "agent_disabled.lock")

    def authority_for(self, server: Address) -> Address:
        return Address.parse(self.agent.ca_server, server) if self.agent.ca_server else server

    @cached_property
    def credentials(self) -> "Credentials":
        from bunraku_agent.client.credentials import Credentials

        return Credentials(self.agent.ssldir or self.run.data_dir / "ssl", self.certname)
