"""dpkg and apt."""

import os
import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from bunraku_agent.errors import Failure
from bunraku_agent.host.disk import read_text
from bunraku_agent.host.processes import run
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.package.manager import Installed, Manager, options
from bunraku_agent.providers.package.versions import compare_debian

_UNATTENDED = {"DEBIAN_FRONTEND": "noninteractive", "APT_LISTBUGS_FRONTEND": "none", "APT_LISTCHANGES_FRONTEND": "none"}
_FORMAT = r"${Package}\t${Architecture}\t${Status}\t${Version}\t${Provides}\n"


class _Database(NamedTuple):
    packages: dict[str, Installed]
    provided: dict[str, Installed]
    held: set[str]


def _query() -> _Database:
    database = _Database({}, {}, set())
    rows = [line.split("\t") for line in run(["dpkg-query", "--show", f"--showformat={_FORMAT}"]).output.splitlines()]
    native = next((architecture for name, architecture, *_ in rows if name == "dpkg"), None)
    foreign = {}
    for name, architecture, status, version, provides in rows:
        selection, _, state = status.split()
        if state == "not-installed" and selection != "hold":
            continue
        is_native = architecture in (native, "all", "")
        names = [name, f"{name}:{architecture}"] if is_native else [f"{name}:{architecture}"]
        database.held.update(names if selection == "hold" else ())
        if state != "not-installed":
            works = state in ("installed", "triggers-awaited", "triggers-pending")
            package = Installed(names[0], (version,) if works else ())
            database.packages.update(dict.fromkeys(names, package))
            database.provided.update({each.split()[0]: package for each in provides.split(",") if works and each})
            if not is_native and (works or name not in foreign):
                foreign[name] = package
    # A name without an architecture means another's package only where the host's own has none.
    for name, package in foreign.items():
        database.packages.setdefault(name, package)
    return database


class Dpkg(Manager):
    program = "dpkg"
    database = "dpkg"
    holds = True
    versionable = False

    def parse(self, given: Attributes) -> None:
        self.virtual = given.flag("allow_virtual")
        self.conffiles = "confnew" if given.choice("configfiles", ("keep", "replace")) == "replace" else "confold"

    @property
    def _database(self) -> _Database:
        return self.context.listing("dpkg", _query)

    def everything(self) -> dict[str, Installed]:
        return self._database.packages

    def find(self) -> Installed | None:
        found = self.everything().get(self.name.lower()) or self._matching_pattern()
        if self.virtual and not (found and found.versions):
            return self._database.provided.get(self.name, found)
        return found

    def _matching_pattern(self) -> Installed | None:
        """dpkg and apt take a name such as `libreoffice*` for all that it matches."""
        if "*" not in self.name and "?" not in self.name:
            return None
        matched = [each for name, each in self.everything().items() if fnmatchcase(name, self.name)]
        return Installed(self.name, max(each.versions for each in matched)) if matched else None

    def compare(self, left: str, right: str) -> int:
        return compare_debian(left, right)

    def _file(self) -> str:
        if not self.source:
            raise Failure("dpkg cannot install a package without a source")
        return os.path.abspath(self.source)

    def newest(self, have: Installed) -> str:
        return run(["dpkg-deb", "--field", self._file(), "Version"]).output.strip()

    def install(self, version: str | None, have: Installed | None) -> None:
        run(["dpkg", f"--force-{self.conffiles}", "--install", self._file()], variables=_UNATTENDED)

    def remove(self, have: Installed, purge: bool) -> None:
        names = {each.name for name, each in self.everything().items() if fnmatchcase(name, have.name)}
        if names:
            run(["dpkg", "--purge" if purge else "--remove", *sorted(names)], variables=_UNATTENDED)

    def dependents(self, have: Installed) -> list[str]:
        result = run(["dpkg", "--dry-run", "--remove", have.name], ok=None)
        names = re.findall(r"(?m)^ (\S+) (?:pre-)?depends on ", result.errors)
        if result.status and not names:
            raise Failure(f"dpkg would not remove {have.name}: {result.complaint}")
        return names

    def is_held(self) -> bool:
        return self._own_name() in self._database.held

    def _own_name(self) -> str:
        """With the architecture, if that is not the host's."""
        found = self.everything().get(self.name.lower())
        return found.name if found else self.name

    def hold(self, held: bool) -> None:
        run(["dpkg", "--set-selections"], stdin=f"{self._own_name()} {'hold' if held else 'install'}\n".encode())


class Apt(Dpkg):
    program = "apt-get"
    versionable = True
    # What lets it work with nobody to ask.
    unattended: tuple[str, ...] = ("-q", "-y")
    downgrading: tuple[str, ...] = ("--allow-downgrades",)

    def parse(self, given: Attributes) -> None:
        super().parse(given)
        self.allow_cdrom = given.flag("allowcdrom")
        self.answers = given.text("responsefile")
        self.install_options = options(given, "install_options") if self.program == "apt-get" else []

    def newest(self, have: Installed) -> str:
        if self.source:
            return super().newest(have)
        candidates = self.context.listing("apt candidates", lambda: _candidates(self._kept_latest()))
        if not (found := candidates.get(have.name) or _candidates([have.name]).get(have.name)):
            raise Failure(f"apt knows no version of {have.name}")
        return found

    def _kept_latest(self) -> list[str]:
        wanted = (
            each.name for each in self.context.catalog.by_type["package"] if each.parameters.get("ensure") == "latest"
        )
        return [name for name in wanted if name in self.everything()] or [self.name]

    def available(self) -> list[str]:
        rows = (line.split("|") for line in run(["apt-cache", "madison", self.name]).output.splitlines())
        return [row[1].strip() for row in rows if len(row) > 2 and row[2].rstrip().endswith("Packages")]

    def _change(self, *words: str) -> None:
        # A manifest may remove the file along with the package, or once it has served.
        if self.answers and os.path.exists(self.answers):
            run(["debconf-set-selections", self.answers])
        run([self.program, *self.unattended, *words], variables=_UNATTENDED)

    def install(self, version: str | None, have: Installed | None) -> None:
        if not self.allow_cdrom and re.search(r"(?m)^[^#\n]*cdrom:", read_text("/etc/apt/sources.list") or ""):
            raise Failure(
                "/etc/apt/sources.list has a cdrom source, which apt may wait for. Set 'allowcdrom' to go on."
            )
        name = self._name_for_apt(have)
        target = self._file() if self.source else f"{name}={version}" if version else name
        conffiles = f"DPkg::Options::=--force-{self.conffiles}"
        self._change("-o", conffiles, *self.install_options, "install", *(self.downgrading if version else ()), target)

    def _name_for_apt(self, have: Installed | None) -> str:
        """As in Puppet, apt decides which architecture a plain name means."""
        return have.name if have and self.virtual else self.name

    def may_miss_version(self) -> bool:
        return bool(self.source)

    def remove(self, have: Installed, purge: bool) -> None:
        if have.versions:
            self._change("purge" if purge else "remove", self._name_for_apt(have))
            self.context.forget("dpkg")
        if purge:
            # apt does not know a package that no source offers and of which only configuration is left.
            super().remove(have, purge)

    def dependents(self, have: Installed) -> list[str]:
        output = run(["apt-get", "--simulate", "remove", have.name]).output
        return [name for name in re.findall(r"(?m)^(?:Remv|Purg|Inst) (\S+)", output) if name != have.name]


class Aptitude(Apt):
    program = "aptitude"
    unattended = ("-y",)
    downgrading = ()

    def parse(self, given: Attributes) -> None:
        super().parse(given)
        self.source = None  # It cannot install a file, and Puppet then installs by name.

    def may_miss_version(self) -> bool:
        return True


def _candidates(names: list[str]) -> dict[str, str]:
    output = run(["apt-cache", "policy", *names]).output
    return dict(re.findall(r"(?m)^(\S+):\n  Installed: .*\n  Candidate: ([^(\s]\S*)", output))
