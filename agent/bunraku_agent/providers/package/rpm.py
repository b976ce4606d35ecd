"""rpm, and the managers above it: dnf, yum and zypper."""

import os
import re
from functools import cmp_to_key
from typing import NamedTuple
from xml.etree import ElementTree

from bunraku_agent.errors import Failure
from bunraku_agent.host.processes import run
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.package.manager import Installed, Manager, only, options
from bunraku_agent.providers.package.versions import compare_rpm

_VERSION = r"%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}"
_LIST = ["rpm", "--query", "--all", "--nosignature", "--nodigest", "--queryformat"]
_REPOSITORY_OPTIONS = (
    *("--enablerepo", "--enable-repo", "--disablerepo", "--disable-repo", "--repo", "--repoid"),
    *("--disableexcludes", "--setopt", "--releasever"),
)
_ZYPPER_GLOBAL_OPTIONS = ("--no-gpg-check", "--no-gpg-checks", "--gpg-auto-import-keys")


class _Build(NamedTuple):
    name: str
    architecture: str
    version: str

    def labels(self) -> set[str]:
        """The names with a version in them that `rpm --query` knows it by."""
        short = self.version.rpartition(":")[2]
        labels = {
            f"{self.name}-{each}" for whole in (short, self.version) for each in (whole, whole.rpartition("-")[0])
        }
        return labels | {f"{label}.{self.architecture}" for label in labels}


class _Database(NamedTuple):
    packages: dict[str, Installed]
    provided: dict[str, str]
    builds: list[_Build]


def _query() -> _Database:
    database = _Database({}, {}, [])
    for line in run([*_LIST, rf"%{{NAME}}\t%{{ARCH}}\t{_VERSION}[\t%{{PROVIDENAME}}]\n"]).output.splitlines():
        name, architecture, version, *provides = line.split("\t")
        for key in (name, f"{name}.{architecture}"):
            others = database.packages[key].versions if key in database.packages else ()
            versions = sorted({version.removeprefix("0:"), *others}, key=cmp_to_key(compare_rpm), reverse=True)
            database.packages[key] = Installed(key, tuple(versions))
        database.provided.update(dict.fromkeys(provides, name))
        database.builds.append(_Build(name, architecture, version))
    return database


class Rpm(Manager):
    program = "rpm"
    database = "rpm"

    def parse(self, given: Attributes) -> None:
        self.virtual = given.flag("allow_virtual", True)
        self.side_by_side = self.program != "zypper" and given.flag("install_only")
        self.install_options = options(given, "install_options")
        self.uninstall_options = options(given, "uninstall_options") if self.program == "rpm" else []

    @property
    def _database(self) -> _Database:
        return self.context.listing("rpm", _query)

    def everything(self) -> dict[str, Installed]:
        return self._database.packages

    def find(self) -> Installed | None:
        found = self.everything().get(self.name) or self._named_with_version()
        return found or (self.everything().get(self._providing()) if self.virtual else None)

    def _named_with_version(self) -> Installed | None:
        builds = (each for each in self._database.builds if self.name.startswith(each.name))
        versions = tuple(each.version.removeprefix("0:") for each in builds if self.name in each.labels())
        return Installed(self.name, versions) if versions else None

    def _providing(self) -> str:
        """The package that has a capability, or a file, of this name."""
        if self.name in self._database.provided or not self.name.startswith("/"):
            return self._database.provided.get(self.name, "")
        result = run(["rpm", "--query", "--queryformat", r"%{NAME}\n", "--whatprovides", self.name], ok=None)
        return "" if result.status else result.output.partition("\n")[0]

    def compare(self, left: str, right: str) -> int:
        # A wanted version that gives no epoch takes any.
        return compare_rpm(left if ":" in right else left.split(":")[-1], right)

    def _file(self) -> str:
        if not self.source:
            raise Failure("rpm cannot install a package without a source")
        return self.source if "://" in self.source else os.path.abspath(self.source)

    def _version_of_file(self) -> str:
        return run(["rpm", "--query", "--nosignature", "--queryformat", _VERSION, "--package", self._file()]).output

    def newest(self, have: Installed) -> str:
        return self._version_of_file()

    def available(self) -> list[str]:
        return [self._version_of_file()]

    def install(self, version: str | None, have: Installed | None) -> None:
        verb = "--upgrade" if have and not self.side_by_side else "--install"
        run(["rpm", verb, *(["--oldpackage"] if have else []), *self.install_options, self._file()])

    def remove(self, have: Installed, purge: bool) -> None:
        run(["rpm", "--erase", "--allmatches", *self.uninstall_options, have.name])

    def dependents(self, have: Installed) -> list[str]:
        result = run(["rpm", "--erase", "--test", "--allmatches", have.name], ok=None)
        names = re.findall(r"(?m) is needed by \(installed\) (\S+)-[^-\s]+-[^-\s]+$", result.errors)
        if result.status and not names:
            raise Failure(f"rpm would not erase {have.name}: {result.complaint}")
        return list(dict.fromkeys(names))

    def _is_downgrade(self, version: str | None, have: Installed | None) -> bool:
        return bool(version and have and not self.side_by_side and self.compare(have.versions[0], version) > 0)


class Dnf(Rpm):
    program = "dnf"
    holds = True

    def _run(self, *words: str, ok: tuple[int, ...] = (0,)) -> str:
        """The command comes first among the words, since dnf5 takes a command's own options only after it."""
        return run([self.program, "--quiet", "--assumeyes", *words], ok=ok).output

    @property
    def _repositories(self) -> list[str]:
        return only(self.install_options, _REPOSITORY_OPTIONS)

    def newest(self, have: Installed) -> str:
        if self.source:
            return super().newest(have)
        updates = self.context.listing((self.program, *self._repositories), self._updates)
        return updates.get(have.name, have.versions[0])

    def _updates(self) -> dict[str, str]:
        try:
            output = self._run("check-update", *self._repositories, ok=(0, 100))  # 100: there are some.
        except Failure as error:
            # One repository that is down must not stop all that depends on packages which are installed.
            self.context.log.warning(self._scrub(f"Could not check for updates: {error}"))
            return {}
        rows = _rows(re.split(r"(?m)^(?:Obsoleting|Security:|Update)", output)[0])
        return {name: version for full, version in rows for name in (full, full.rpartition(".")[0])}

    def available(self) -> list[str]:
        return [version for _, version in _rows(self._run("list", "--showduplicates", *self._repositories, self.name))]

    def _specification(self, version: str | None) -> str:
        name, architecture = re.split(
            r"(?=\.(?:noarch|x86_64|i[36]86|aarch64|ppc64le|s390x)$)|$", self.name, maxsplit=1
        )
        return self._file() if self.source else f"{name}-{version}{architecture}" if version else self.name

    def install(self, version: str | None, have: Installed | None) -> None:
        verb = "downgrade" if self._is_downgrade(version, have) else "upgrade" if have and not version else "install"
        self._run(verb, *self.install_options, self._specification(version))

    def remove(self, have: Installed, purge: bool) -> None:
        # As in Puppet, only `purged` takes with it what depends on the package.
        if purge:
            self._run("remove", have.name)
        else:
            super().remove(have, purge)

    def _locks(self) -> str | None:
        def load() -> str | None:
            try:
                return self._run("versionlock", "list")
            except Failure as error:
                if "No such command" in str(error):
                    return None
                raise

        return self.context.listing((self.program, "locks"), load)

    def can_hold(self) -> bool:
        return self._locks() is not None

    def is_held(self) -> bool:
        locks = self._locks() or ""
        name = re.escape(self.name)
        return re.search(rf"(?m)^(\d+:)?{name}-(\d+:)?[^-]+-[^-]+$|^Package name: {name}$", locks) is not None

    def hold(self, held: bool) -> None:
        self._run("versionlock", "add" if held else "delete", self.name)


class Yum(Dnf):
    program = "yum"


def _rows(listing: str) -> list[tuple[str, str]]:
    # Long names wrap their rows, so any white space parts the columns.
    return re.findall(r"(?m)^(\S+\.\w+)\s+(\S+-\S+)\s+\S+", listing)


class Zypper(Rpm):
    program = "zypper"
    holds = True

    def _run(self, *words: str) -> str:
        # From 100 to 103 it reports what else is due, such as a reboot. 106: another repository could not be read.
        return run(["zypper", "--non-interactive", "--quiet", *words], ok=(0, 100, 101, 102, 103, 106)).output

    def _xml(self, *words: str) -> ElementTree.Element:
        try:
            return ElementTree.fromstring(self._run("--xmlout", *words))
        except ElementTree.ParseError as error:
            raise Failure(f"zypper {words[0]} did not answer in XML: {error}") from None

    def newest(self, have: Installed) -> str:
        if self.source:
            return super().newest(have)
        updates = self.context.listing("zypper updates", lambda: list(self._xml("list-updates").iter("update")))
        return next((each.attrib["edition"] for each in updates if each.get("name") == have.name), have.versions[0])

    def available(self) -> list[str]:
        found = self._xml("search", "--details", "--match-exact", "--type", "package", self.name)
        return [each.attrib["edition"] for each in found.iter("solvable")]

    def _install(self, *words: str) -> None:
        early = [option for option in self.install_options if option in _ZYPPER_GLOBAL_OPTIONS]
        late = [option for option in self.install_options if option not in early]
        self._run(*early, "install", "--auto-agree-with-licenses", *late, *words)

    def install(self, version: str | None, have: Installed | None) -> None:
        target = self._file() if self.source else f"{self.name}={version}" if version else self.name
        by_name = [] if self.virtual or self.source else ["--name"]
        self._install(*(["--oldpackage"] if self._is_downgrade(version, have) else []), *by_name, target)

    def remove(self, have: Installed, purge: bool) -> None:
        self._run("remove", have.name)

    def is_held(self) -> bool:
        locks = self.context.listing("zypper locks", lambda: self._run("locks"))
        return re.search(rf"(?m)^\s*\d+\s*\|\s*{re.escape(self.name)}\s*\|", locks) is not None

    def hold(self, held: bool) -> None:
        self._run("addlock" if held else "removelock", self.name)
