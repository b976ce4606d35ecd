"""Puppet's settings as code sees them: Puppet's defaults, then what follows from bunraku's, then `puppet_settings`."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.puppet_defaults import DEBIAN_CODEDIR, DEBIAN_DEFAULTS, DEFAULTS, DEFAULTS_OF_7
from bunraku_compiler.settings import CompilerSettings

_REFERENCE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_RUN_MODES = {"server": "server", "agent": "agent"}


class SettingValues:
    """Settings by name, with each `$name` in a value filled in."""

    def __init__(self, settings: CompilerSettings, defaults: Mapping[str, Value] | None = None) -> None:
        stock = DEFAULTS if settings.strict else DEFAULTS_OF_7
        self._literal = _from_bunraku(settings) | dict(defaults or {})
        self._written = stock | self._literal | settings.puppet_settings
        for name in settings.puppet_settings:
            self._literal.pop(name, None)

    def __contains__(self, name: str) -> bool:
        return name in self._written

    def names(self) -> list[str]:
        return list(self._written)

    def all(self) -> dict[str, Value]:
        return {name: self.get(name) for name in self._written}

    def replace(self, name: str, value: object) -> None:
        """Sets one, whatever `puppet_settings` says. The value is taken as it is."""
        self._written[name] = self._literal[name] = value

    def get(self, name: str, asking: tuple[str, ...] = ()) -> Value:
        value = self._written[name]
        if type(value) is not str or "$" not in value or name in self._literal:
            return value
        if name in asking:
            raise CompileError(f"puppet_settings: ${name} refers to itself")
        # A number or a list that stands alone keeps its type.
        if (whole := _REFERENCE.fullmatch(value)) and (other := whole[1] or whole[2]) in self:
            return self.get(other, (*asking, name))
        return self.fill(value, f"puppet_settings: {name}", (*asking, name))

    def fill(self, text: str, origin: str, asking: tuple[str, ...] = ()) -> str:
        def value_of(found: re.Match[str]) -> str:
            name = found[1] or found[2]
            if name == "run_mode":
                return _RUN_MODES.get(self._written["name"], "user")
            value = self.get(name, asking) if name in self else None
            if value is None:
                raise CompileError(f"{origin}: ${name} is not a setting of Puppet's that has a value")
            return str(value).lower() if type(value) is bool else str(value)

        return _REFERENCE.sub(value_of, text)


def with_code_in(folder: Path, settings: CompilerSettings) -> CompilerSettings:
    """Environments are found in this folder, while code still sees the usual `$codedir` and all that follows it."""
    return replace(settings.with_puppet_defaults(**_from_bunraku(settings)), environmentpath=(folder,))


def _from_bunraku(settings: CompilerSettings) -> dict[str, Value]:
    values: dict[str, Value] = {
        "basemodulepath": os.pathsep.join(str(folder.absolute()) for folder in settings.basemodulepath),
        "http_user_agent": f"Puppet/{settings.full_puppet_version}",
    }
    if settings.environmentpath:
        values["environmentpath"] = os.pathsep.join(str(folder.absolute()) for folder in settings.environmentpath)
        values["codedir"] = str(settings.environmentpath[0].absolute().parent)
    if values.get("codedir") == DEBIAN_CODEDIR:
        values |= DEBIAN_DEFAULTS
    if settings.hiera_config:
        values["hiera_config"] = str(settings.hiera_config.absolute())
    return values
