"""`$settings::NAME` and Ruby's `Puppet[:name]`, for one compile."""

import os
from functools import cached_property
from typing import TYPE_CHECKING

from bunraku_catalog.values import Value
from bunraku_compiler.puppet_settings import SettingValues
from bunraku_compiler.values.basic import MISSING

if TYPE_CHECKING:
    from bunraku_compiler.evaluator.compilation import Compilation


class CompileSettings:
    """Each method gives MISSING for a name that is no setting."""

    def __init__(self, compilation: "Compilation") -> None:
        self._compilation = compilation
        self._settings = compilation.settings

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
        value, vardir = self._values.get(name), str(self._values.get("vardir"))
        if type(value) is not str or not f"{value}/".startswith(f"{vardir}/"):
            return value
        from bunraku_compiler import vardir as folders

        writable = folders.stand_in(vardir, self._settings) if self._settings.is_preview else folders.real(vardir)
        return value.replace(vardir, writable)

    @cached_property
    def _values(self) -> SettingValues:
        inputs, layout = self._compilation.inputs, self._compilation.loader.layout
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
