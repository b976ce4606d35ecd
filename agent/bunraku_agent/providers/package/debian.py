"""dpkg and apt."""

import os
import re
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
    for name, architecture, status, version, provides in rows:
        selection, _, state = status.split()
        names = [name] * (architecture in (native, "all", "")) + [f"{name}:{architecture}"]
        database.held.update(names if selection == "hold" else ())
        if state != "not-installed":
            works = state in ("installed", "triggers-awaited", "triggers-pending")
            package = Installed(names[0], (version,) if works else ())
            database.packages.update(dict.fromkeys(names, package))
            database.provided.update({each.split()[0]: package for each in provides.split(",") if works and each})
    return database


class Dpkg(Manager):
    program = "dpkg"
    holds = True
    versionable = False

    def parse(self, given: Attributes) -> None:
        self.virtual = given.flag("allow_virtual")
        self.conffiles = "confnew" if given.choice("configfiles", ("keep", "replace")) == "replace" else "confold"
        self.answers = given.path("responsefile")
        self.install_options = options(given, "install_options")
        self.uninstall_options = options(given, "uninstall_options")

    @property
    def _database(self) -> _Database:
        return self.context.listing("dpkg", _query)

    def everything(self) -> dict[str, Installed]:
        return self._database.packages

    def find(self) -> Installed | None:
        found = super().find()
        return (
            self._database.provided.get(self.name, found) if self.virtual and not (found and found.versions) else found
        )

    def compare(self, left: str, right: str) -> int:
        return compare_debian(left, right)

    def _file(self) -> str:
        if not self.source:
            raise Failure("dpkg cannot install a package without a source")
        return os.path.abspath(self.source)

    def newest(self, have: Installed) -> str:
        return run(["dpkg-deb", "--field", self._file(), "Version"]).output.strip()

    def _change(self, *command: str) -> None:
        if self.answers and os.path.exists(self.answers):
            run(["debconf-set-selections", self.answers])
        elif self.answers:
            raise Failure(f"The responsefile {self.answers} does not exist")
        run(command, variables=_UNATTENDED)

    def install(self, version: str | None, have: Installed | None) -> None:
        self._change("dpkg", f"--force-{self.conffiles}", *self.install_options, "--install", self._file())

    def reinstall(self, have: Installed) -> None:
        self.install(None, have)

    def remove(self, have: Installed, purge: bool) -> None:
        self._change("dpkg", *self.uninstall_options, "--purge" if purge else "--remove", have.name)

    def dependents(self, have: Installed) -> list[str]:
        result = run(["dpkg", "--dry-run", "--remove", have.name], ok=None)
        names = re.findall(r"(?m)^ (\S+) (?:pre-)?depends on ", result.errors)
        if result.status and not names:
            raise Failure(f"dpkg would not remove {have.name}: {result.complaint}")
        return names

    def is_held(self) -> bool:
        return self.name in self._database.held

    def hold(self, held: bool) -> None:
        run(["dpkg", "--set-selections"], stdin=f"{self.name} {'hold' if held else 'install'}\n".encode())


class Apt(Dpkg):
    program = "apt-get"
    versionable = True

    def parse(self, given: Attributes) -> None:
        super().parse(given)
        self.allow_cdrom = given.flag("allowcdrom")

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

    def _install(self, *words: str) -> None:
        if not self.allow_cdrom and re.search(r"(?m)^[^#\n]*cdrom:", read_text("/etc/apt/sources.list") or ""):
            raise Failure(
                "/etc/apt/sources.list has a cdrom source, which apt may wait for. Set 'allowcdrom' to go on."
            )
        conffiles = f"DPkg::Options::=--force-{self.conffiles}"
        self._change("apt-get", "-q", "-y", "-o", conffiles, *self.install_options, "install", *words)

    def install(self, version: str | None, have: Installed | None) -> None:
        name = have.name if have else self.name
        target = self._file() if self.source else f"{name}={version}" if version else name
        self._install(*(["--allow-downgrades"] if version else []), target)

    def reinstall(self, have: Installed) -> None:
        self._install("--reinstall", self._file() if self.source else f"{have.name}={have.versions[0]}")

    def remove(self, have: Installed, purge: bool) -> None:
        if have.versions or not purge:
            self._change("apt-get", "-q", "-y", *self.uninstall_options, "purge" if purge else "remove", have.name)
        else:
            # apt does not know a package that no source offers and of which only configuration is left.
            self._change("dpkg", "--purge", have.name)

    def dependents(self, have: Installed) -> list[str]:
        output = run(["apt-get", "--simulate", "remove", have.name]).output
        return [name for name in re.findall(r"(?m)^(?:Remv|Purg|Inst) (\S+)", output) if name != have.name]


def _candidates(names: list[str]) -> dict[str, str]:
    output = run(["apt-cache", "policy", *names]).output
    return dict(re.findall(r"(?m)^(\S+):\n  Installed: .*\n  Candidate: ([^(\s]\S*)", output))
