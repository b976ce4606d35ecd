"""The package managers. Each lists what is installed with one command, and changes one package at a time."""

from importlib import import_module
from typing import TYPE_CHECKING

from bunraku_agent.host.processes import which

if TYPE_CHECKING:
    from bunraku_agent.providers.package.manager import Manager

MANAGERS = {
    "apt": "debian.Apt",
    "aptitude": "debian.Aptitude",
    "dpkg": "debian.Dpkg",
    "dnf": "rpm.Dnf",
    "dnfmodule": "dnf_module.DnfModule",
    "yum": "rpm.Yum",
    "zypper": "rpm.Zypper",
    "rpm": "rpm.Rpm",
    "pip": "pip.Pip",
    "pip2": "pip.Pip2",
    "pip3": "pip.Pip3",
    "gem": "gem.Gem",
    "puppet_gem": "gem.PuppetGem",
    "puppetserver_gem": "gem.PuppetserverGem",
}


def manager_class(name: str) -> "type[Manager]":
    module, kind = MANAGERS[name].split(".")
    found: type[Manager] = getattr(import_module(f"{__package__}.{module}"), kind)
    return found


def default_manager(family: str) -> str | None:
    if family == "RedHat":
        return "dnf" if which("dnf") else "yum"
    return {"Debian": "apt", "Suse": "zypper"}.get(family)
