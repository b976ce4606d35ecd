"""Puppet Server's cache of facts: a file for each node in the vardir, which Foreman's classifier uploads."""

import os
from datetime import UTC, datetime
from pathlib import Path

import yaml

from bunraku_catalog.atomic import atomic_write
from bunraku_catalog.ruby_yaml import plain_scalar
from bunraku_catalog.wire import Json
from bunraku_compiler.puppet_settings import SettingValues
from bunraku_compiler.settings import CompilerSettings
from bunraku_pdb.jsontext import dumps
from bunraku_server.settings import ServerSettings

# For each form, Puppet's setting for the folder above `facts`. Puppet 7 changed from YAML to JSON.
_FOLDERS = {"json": "server_datadir", "yaml": "yamldir"}
_YAML_HEAD = b"--- !ruby/object:Puppet::Node::Facts\n"


def cached_forms(settings: ServerSettings) -> tuple[str, ...]:
    """Unless the setting says, only a site that may read the files pays for them."""
    choice = settings.facts_cache or ("both" if settings.external_nodes or "foreman" in settings.reports else "none")
    return tuple(form for form in _FOLDERS if choice in (form, "both"))


class FactsCache:
    def __init__(self, settings: ServerSettings, code: CompilerSettings) -> None:
        self._folders = {form: _folder(form, code) for form in cached_forms(settings)}

    def write(self, certname: str, facts: dict[str, Json]) -> str | None:
        """Gives a warning if it cannot. Most classifiers do not read the files, so that fails no catalog."""
        if not self._folders:
            return None
        values = {name: value for name, value in facts.items() if name != "trusted"}
        document = {"name": certname, "values": values, "timestamp": datetime.now(UTC).isoformat()}
        try:
            for form, folder in self._folders.items():
                for each in (folder.parent.parent, folder.parent, folder):
                    each.mkdir(0o750, parents=True, exist_ok=True)
                with atomic_write(folder / f"{certname}.{form}", 0o640, durable=False) as draft:
                    draft.write(dumps(document) if form == "json" else _as_yaml(document))
        except OSError as error:
            return f"the facts cache cannot be written: {error}"
        return None


def forget_facts(certname: str, code: CompilerSettings) -> None:
    if "/" in certname:  # The store takes such a name from a command. No file has it.
        return
    for form in _FOLDERS:
        if os.path.lexists(file := _folder(form, code) / f"{certname}.{form}"):
            file.unlink(missing_ok=True)


def _folder(form: str, code: CompilerSettings) -> Path:
    return Path(str(SettingValues(code).get(_FOLDERS[form])), "facts")


class _Dumper(yaml.CSafeDumper):
    """Also quotes the text that only Ruby would read as something else, such as `:name` and `1,000`."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if plain_scalar(text) == text else '"')


_Dumper.add_representer(str, _Dumper.represent_text)


def _as_yaml(document: Json) -> bytes:
    return _YAML_HEAD + yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True).encode()
