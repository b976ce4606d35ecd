"""yumrepo: a repository's section in the files of yum and dnf."""

import os
import re
from collections.abc import Collection, Iterator
from functools import partial
from glob import escape, glob

from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Change, Context, Provider, creation, removal
from bunraku_agent.providers.lines.ini_file import IniFile, Style
from bunraku_catalog.references import Reference
from bunraku_catalog.types import MODULE_TYPES, secret_attributes
from bunraku_catalog.values import Sensitive, Value
from bunraku_catalog.wire import Json

_STYLE = Style("=", indent_width=0, folds=True)
_MAIN_FILES = ("/etc/dnf/dnf.conf", "/etc/yum.conf")
_FOLDERS = "/etc/yum.repos.d /etc/yum/repos.d"
_SWITCHES = (
    *("assumeyes", "countme", "enabled", "enablegroups", "gpgcheck", "keepalive", "module_hotfixes"),
    *("payload_gpgcheck", "protect", "repo_gpgcheck", "s3_enabled", "skip_if_unavailable", "sslverify"),
)
_PROPERTIES = sorted((MODULE_TYPES["yumrepo"].attributes or frozenset()) - {"name", "ensure", "provider", "target"})


def _folders() -> list[str]:
    named = (IniFile(path, _STYLE).get("main", "reposdir") for path in _MAIN_FILES)
    return re.split(r"[\s,]+", next(filter(None, named), _FOLDERS))


def _files() -> Iterator[IniFile]:
    paths = [*_MAIN_FILES, *(path for folder in _folders() for path in sorted(glob(f"{escape(folder)}/*.repo")))]
    return (IniFile(path, _STYLE) for path in paths)


class Yumrepo(Provider[IniFile | None]):
    purgeable = True
    names = ("inifile",)
    disturbs = True

    def parse(self, given: Attributes) -> None:
        self.name = given.matching("name", r"(?!main\Z)[\w:-][\w.:-]*", "a repository's id") or given.required("name")
        self.target = None if given.text("target") == "absent" else given.path("target")
        self.wanted: dict[str, str | None] = {}
        # The description comes first, as people write it.
        for name in sorted(filter(given.__contains__, _PROPERTIES), key=lambda name: name != "descr"):
            if name in _SWITCHES:
                value = (given.matching(name, r"(?i)true|false|yes|no|0|1|absent", "a boolean") or "").capitalize()
            else:
                value = re.sub(r"\n(?![ \t])", "\n ", " ".join(given.texts(name) or ()).strip())
            self.wanted[name] = None if value.lower() == "absent" else value
        self.ensure = given.choice("ensure", ("present", "absent")) or ("present" if self.wanted else None)

    def read(self) -> IniFile | None:
        files = [IniFile(self.target, _STYLE), *_files()] if self.target else _files()
        return next((ini for ini in files if self.name in ini.sections()), None)

    def current_properties(self, needed: Collection[str] = ()) -> dict[str, Json]:
        if (have := self.read()) is None:
            return {"ensure": "absent"}
        found: dict[str, Json] = {name: have.get(self.name, _key(name)) for name in _PROPERTIES}
        secrets = {name: Sensitive(found[name]) for name in secret_attributes("yumrepo") if found[name]}
        return found | secrets | {"ensure": "present"}

    def plan(self, have: IniFile | None) -> Iterator[Change]:
        if have and self.ensure == "absent":
            yield removal(partial(self._remove, have))
        elif have:
            for name, value in self.wanted.items():
                if (current := have.get(self.name, _key(name))) != value:
                    yield Change(name, current, value, partial(self._write, have))
        elif self.ensure == "present":
            yield creation(self._create)

    def _create(self) -> None:
        folder = next(filter(os.path.isdir, _folders()), _folders()[0])
        self._write(IniFile(self.target or f"{folder}/{self.name}.repo", _STYLE))

    def _write(self, ini: IniFile) -> None:
        for name, value in self.wanted.items():
            if value is None:
                ini.remove(self.name, _key(name))
            else:
                ini.set(self.name, _key(name), value)
        ini.add_section(self.name)
        ini.file.save()

    def _remove(self, ini: IniFile) -> None:
        ini.remove_section(self.name)
        if any(map(str.strip, ini.file.lines)):
            ini.file.save()
        else:
            os.unlink(ini.file.path)

    @classmethod
    def unmanaged(cls, context: Context) -> Iterator[tuple[str, dict[str, Value]]]:
        names = dict.fromkeys(name for ini in _files() for name in ini.sections() if name not in ("", "main"))
        return ((name, {}) for name in names if not context.catalog.find(Reference("Yumrepo", name)))


def _key(attribute: str) -> str:
    return "name" if attribute == "descr" else attribute
