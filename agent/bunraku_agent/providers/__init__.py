"""The resource types that the agent applies. A type's module is imported when a catalog first uses it."""

from functools import cache
from importlib import import_module
from typing import Any

from bunraku_agent.providers.base import Provider

TYPES = {
    "alternatives": "alternatives.Alternatives",
    "anchor": "markers.Anchor",
    "apt_key": "apt_key.AptKey",
    "augeas": "augeas.provider.Augeas",
    "concat_file": "file.concat.ConcatFile",
    "concat_fragment": "file.concat.ConcatFragment",
    "cron": "lines.cron.Cron",
    "exec": "exec.Exec",
    "file": "file.provider.File",
    "file_line": "lines.file_line.FileLine",
    "filebucket": "file.filebucket.Filebucket",
    "group": "group.Group",
    "host": "lines.host.Host",
    "ini_setting": "lines.ini.IniSetting",
    "ini_subsetting": "lines.ini.IniSubsetting",
    "mailalias": "lines.mailalias.Mailalias",
    "mount": "lines.mount.Mount",
    "notify": "markers.Notify",
    "package": "package.provider.Package",
    "python_call": "python_call.PythonCall",
    "resources": "purge.Resources",
    "schedule": "schedule.Schedule",
    "selboolean": "selboolean.Selboolean",
    "service": "service.Service",
    "ssh_authorized_key": "lines.ssh.AuthorizedKey",
    "sshkey": "lines.ssh.KnownHost",
    "sysctl": "lines.sysctl.Sysctl",
    "sysctl_runtime": "lines.sysctl.SysctlRuntime",
    "tidy": "file.tidy.Tidy",
    "user": "user.User",
    "yumrepo": "lines.yumrepo.Yumrepo",
}


@cache
def provider_class(type_name: str) -> type[Provider[Any]]:
    module, name = TYPES[type_name].rsplit(".", 1)
    found: type[Provider[Any]] = getattr(import_module(f"{__name__}.{module}"), name)
    return found
