"""The resource types that the agent applies. A type's module is imported when a catalog first uses it."""

from functools import cache
from importlib import import_module
from typing import Any

from bunraku_agent.provider import Provider

TYPES = {
    "alternatives": "alternatives.Alternatives",
    "anchor": "markers.Anchor",
    "apt_key": "apt_key.AptKey",
    "augeas": "augeas.Augeas",
    "concat_file": "concat.ConcatFile",
    "concat_fragment": "concat.ConcatFragment",
    "cron": "cron.Cron",
    "exec": "exec.Exec",
    "file": "file.File",
    "file_line": "file_line.FileLine",
    "filebucket": "filebucket.Filebucket",
    "firewall": "firewall.Firewall",
    "firewallchain": "firewall.FirewallChain",
    "group": "group.Group",
    "host": "host.Host",
    "ini_setting": "ini.IniSetting",
    "ini_subsetting": "ini.IniSubsetting",
    "mailalias": "mailalias.Mailalias",
    "mount": "mount.Mount",
    "notify": "markers.Notify",
    "package": "package.Package",
    "python_call": "python_call.PythonCall",
    "resources": "purge.Resources",
    "schedule": "schedule.Schedule",
    "selboolean": "selboolean.Selboolean",
    "service": "service.Service",
    "ssh_authorized_key": "ssh.AuthorizedKey",
    "sshkey": "ssh.KnownHost",
    "sysctl": "sysctl.Sysctl",
    "sysctl_runtime": "sysctl.SysctlRuntime",
    "tidy": "tidy.Tidy",
    "user": "user.User",
    "yumrepo": "yumrepo.Yumrepo",
}


@cache
def provider_class(type_name: str) -> type[Provider[Any]]:
    module, name = TYPES[type_name].split(".")
    found: type[Provider[Any]] = getattr(import_module(f"{__name__}.{module}"), name)
    return found
