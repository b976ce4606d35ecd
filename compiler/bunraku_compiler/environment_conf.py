"""An environment's environment.conf."""

import os
import re
from functools import cached_property
from typing import TYPE_CHECKING

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.settings import CompilerSettings

if TYPE_CHECKING:
    from bunraku_compiler.puppet_settings import SettingValues

_LINE = re.compile(r"(\w+)\s*=\s*(.*)")
_QUOTES = re.compile(r"""\A["']|["']\Z""")
_ENVIRONMENT = re.compile(r"(\$environment\b|\$\{environment\})")
_SWITCHES = ("static_catalogs", "rich_data")
SETTINGS = ("modulepath", "manifest", "config_version", "environment_timeout", "environment_data_provider", *_SWITCHES)


class EnvironmentConf:
    """Its settings, with the defaults of those that it leaves out."""

    def __init__(self, root: str, name: str, data: bytes | None, settings: CompilerSettings) -> None:
        # The number and the name of each line that sets nothing, and why.
        self.idle_lines: list[tuple[int, str, str]] = []
        self._numbers: dict[str, int] = {}
        self._root = root
        self._name = name
        self._settings = settings
        self._path = f"{root}/environment.conf"
        self._lines = self._parse((data or b"").decode("utf-8-sig", "replace"))
        self.warnings = [f"{self._path}:{number}: '{name}' {reason}" for number, name, reason in self.idle_lines]

    def _parse(self, text: str) -> dict[str, str]:
        lines: dict[str, str] = {}
        section = "[main]"
        for number, line in enumerate(map(str.strip, text.splitlines()), 1):
            if not line or line.startswith("#"):
                continue
            if line.startswith("["):
                section = line
            elif not (found := _LINE.fullmatch(line)):
                raise CompileError(f"{self._path}:{number}: expected `setting = value`")
            elif section != "[main]" or found[1] not in SETTINGS:
                self.idle_lines.append((number, found[1], "has no effect here"))
            elif found[1] in lines:
                self.idle_lines.append((number, found[1], "has no effect, as an earlier line sets it"))
            else:
                lines[found[1]] = _QUOTES.sub("", found[2])
                self._numbers[found[1]] = number
        return lines

    def line_of(self, name: str) -> int | None:
        return self._numbers.get(name)

    def modulepath(self) -> list[str]:
        """Absolute paths, which may be patterns."""
        if "modulepath" not in self._lines:
            base = (os.path.normpath(folder.absolute()) for folder in self._settings.basemodulepath)
            return [self._absolute("modules"), *base]
        entries = self._filled("modulepath", self._lines["modulepath"]).split(os.pathsep)
        return [self._absolute(entry) for entry in entries if entry]

    def manifest(self) -> str:
        given = self._settings.puppet_settings
        manifest = given.get("default_manifest", "manifests")
        if not given.get("disable_per_environment_manifest"):
            manifest = self._lines.get("manifest", manifest)
        return self._absolute(self._filled("manifest", manifest))

    def config_version(self) -> str | None:
        command = _ENVIRONMENT.sub(self._name, self._lines.get("config_version", ""))
        return os.path.join(self._root, self._filled("config_version", command)) if command else None

    def other_settings(self) -> dict[str, Value]:
        values: dict[str, Value] = {name: self._lines[name] == "true" for name in _SWITCHES if name in self._lines}
        if provider := self._lines.get("environment_data_provider"):
            values["environment_data_provider"] = provider
        return values

    def _absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._root, os.path.expanduser(path)))

    def _filled(self, name: str, text: str) -> str:
        if "$" not in text:
            return text
        parts = _ENVIRONMENT.split(text)
        if len(parts) > 1:
            self.warnings.append(f"{self._path}: as in Puppet, $environment is not filled in within {name}")
        parts[::2] = [self._values.fill(part, self._path) for part in parts[::2]]
        return "".join(parts)

    @cached_property
    def _values(self) -> "SettingValues":
        from bunraku_compiler.puppet_settings import SettingValues

        return SettingValues(self._settings)
