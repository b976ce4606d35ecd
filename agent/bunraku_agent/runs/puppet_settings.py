"""Puppet's settings as modules' Ruby code sees them on a node."""

import dataclasses
from datetime import timedelta
from pathlib import Path

from bunraku_agent.runs.layouts import run_files
from bunraku_agent.settings import AgentSettings, RunSettings
from bunraku_compiler.puppet_defaults import DEFAULTS


def puppet_settings_of(run: RunSettings, certname: str, agent: AgentSettings | None = None) -> dict[str, object]:
    """Each of the node's settings that Puppet has too, and the folders that follow from them."""
    own = dataclasses.asdict(run) | (dataclasses.asdict(agent) if agent else {})
    ssldir = agent.ssldir if agent else None
    own |= run_files(run, ssldir)._asdict() | {
        "certname": certname,
        "vardir": run.data_dir,
        "ssldir": ssldir or run.data_dir / "ssl",
        "logdir": "/var/log/puppetlabs/puppet",
        "rundir": "/var/run/puppetlabs",
        "http_read_timeout": run.http_timeout,
        "color": None if run.color == "auto" else run.color,
    }
    if agent:
        own["masterport"] = agent.serverport
        own["server_list"] = [_host_and_port(each) for each in agent.server_list]
        own["ca_server"], *port = _host_and_port(agent.ca_server or "")
        own["ca_port"] = int(port[0]) if port else None
    return {name: _in_puppet(value) for name, value in own.items() if name in DEFAULTS and value not in (None, "", ())}


def _host_and_port(address: str) -> list[str]:
    host, colon, port = address.rpartition(":")
    return [host, port] if colon and port.isdecimal() else [address]


def _in_puppet(value: object) -> object:
    if isinstance(value, timedelta):
        return int(value.total_seconds())
    if isinstance(value, Path):
        return str(value.absolute())
    return ",".join(value) if isinstance(value, tuple) else value
