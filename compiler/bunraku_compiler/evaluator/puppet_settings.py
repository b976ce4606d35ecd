"""`$settings::NAME` and Ruby's `Puppet[:name]`, for one compile."""

import os
from functools import cached_property

from bunraku_catalog.values import Value
from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.puppet_settings import SettingValues
from bunraku_compiler.values.basic import MISSING


class CompileSettings:
    """Puppet's settings as one compile sees them. Each method gives MISSING for a name that is no setting."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._settings = codebase.settings

    def variable(self, name: str) -> Value:
        """What a manifest sees."""
        values = self._values
        if name == "all_local":
            return {each: values.get(each) for each in values.names() if each != "name"}
        if name in ("name", "title"):
            return "settings"  # as in any class
        return values.get(name) if name in values else MISSING

    def for_ruby(self, name: str) -> Value:
        """Ruby may write in the vardir, so that folder is there, and only a server or a node gets the real one."""
        if name not in self._values:
            return MISSING
        value, vardir = self._values.get(name), self.vardir_of(name)
        if vardir is None:
            return value
        from bunraku_compiler import vardir as folders

        writable = folders.stand_in(vardir, self._settings) if self._settings.is_preview else folders.real(vardir)
        return str(value).replace(vardir, writable)

    def vardir_of(self, name: str) -> str | None:
        """The vardir, if this setting is a path in it."""
        if name not in self._values:
            return None
        value, vardir = self._values.get(name), str(self._values.get("vardir"))
        return vardir if type(value) is str and f"{value}/".startswith(f"{vardir}/") else None

    @cached_property
    def _values(self) -> SettingValues:
        inputs, layout = self._codebase.inputs, self._codebase.layout
        defaults: dict[str, Value] = {
            "environment": inputs.variable("environment")[0],
            "modulepath": os.pathsep.join(layout.modulepath),
            "manifest": layout.manifest,
            "config_version": layout.config_version or "",
            "storeconfigs": layout.root is not None,
        }
        server, _ = inputs.variable("server_facts", ["servername"])
        if type(server) is str:
            defaults |= {"server": server, "certname": server}
        if "vardir" not in self._settings.puppet_settings:
            from bunraku_compiler.vardir import without_server

            defaults["vardir"] = without_server(self._settings)
        values = SettingValues(self._settings, defaults)
        for name, value in layout.own_settings:
            values.replace(name, value)
        return values
