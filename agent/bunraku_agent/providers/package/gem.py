"""RubyGems: for the system's Ruby, for the one that runs modules' code, and for Puppet Server's."""

import operator
import os
import re

from bunraku_agent.errors import Failure, without_credentials
from bunraku_agent.host.processes import run, which
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.package.manager import Installed, Manager, options
from bunraku_agent.providers.package.versions import compare_gem

_BOUND = r"(~>|!=|[<>]=?|=)?\s*([0-9][\w.-]*)"
_OPERATORS = {
    "": operator.eq,
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}


def _bounds(wanted: str) -> list[tuple[str, str]]:
    """Puppet parts them by spaces, and RubyGems by commas."""
    if re.sub(_BOUND, "", wanted).strip(", "):
        raise Failure(f"'{wanted}' is not a version that gem understands")
    return re.findall(_BOUND, wanted)


def _is_within(version: str, sign: str, bound: str) -> bool:
    if sign != "~>":
        return bool(_OPERATORS[sign](compare_gem(version, bound), 0))
    # `~> 1.2.3` allows only the last number to grow.
    numbers = _release(bound)
    *kept, last = numbers[:-1] or numbers
    limit = ".".join([*kept, str(int(last) + 1)])
    return compare_gem(version, bound) >= 0 and compare_gem(".".join(_release(version)), limit) < 0


def _release(version: str) -> list[str]:
    return re.findall(r"[0-9]+", re.split(r"[A-Za-z-]", version)[0])


def _listed(output: str) -> dict[str, Installed]:
    """Of rows such as `json (2.7.0 ruby java, default: 2.6.1)`."""
    return {
        name: Installed(name, tuple(each.removeprefix("default: ").split()[0] for each in versions.split(", ")))
        for name, versions in re.findall(r"(?m)^(\S+) \((.+)\)$", output)
    }


class Gem(Manager):
    program = "gem"
    database = "gem"
    subcommand: tuple[str, ...] = ()

    def parse(self, given: Attributes) -> None:
        self.program = self._locate(given)
        self.install_options = options(given, "install_options")
        self.uninstall_options = options(given, "uninstall_options")

    def _locate(self, given: Attributes) -> str:
        return given.path("command") or self.program

    def _run(self, *words: str) -> str:
        result = run([self.program, *self.subcommand, *words])
        if re.search(r"(?m)^ERROR", result.complaint):  # It does not always fail when it says so.
            raise Failure(without_credentials(f"gem {words[0]} failed: {result.complaint}"))
        return result.output

    def everything(self) -> dict[str, Installed]:
        return self.context.listing(("gems", self.program), lambda: _listed(self._run("list", "--local")))

    def _file(self) -> str | None:
        """The source, unless that is a repository."""
        if self.source and self.source.startswith("puppet:"):
            raise Failure("gem cannot install from a puppet URL")
        path = re.sub(r"\Afile:(//)?", "", self.source or "")
        return os.path.abspath(path) if path and "://" not in path else None

    def _repository(self) -> list[str]:
        return ["--source", self.source] if self.source else []

    def newest(self, have: Installed) -> str:
        if file := self._file():
            return self._run("specification", file, "version").rpartition("version:")[2].strip().strip("'\"")
        listing = self._run("list", "--remote", *self._repository(), f"^{re.escape(self.name)}$")
        if not (found := _listed(listing).get(self.name)):
            raise Failure(f"No source of gems has {self.name}")
        return found.versions[0]

    def satisfies(self, version: str, wanted: str) -> bool:
        return all(_is_within(version, sign, bound) for sign, bound in _bounds(wanted))

    def choose(self, wanted: str) -> str:
        return ", ".join(map("".join, _bounds(wanted)))

    def install(self, version: str | None, have: Installed | None) -> None:
        target = [file] if (file := self._file()) else [*self._repository(), self.name]
        requirement = ["--version", version] if version else []
        # Options come last, since those after `--` are for the gem's own build.
        self._run("install", "--no-document", *requirement, *target, *self.install_options)

    def may_miss_version(self) -> bool:
        return self._file() is not None

    def remove(self, have: Installed, purge: bool) -> None:
        self._run("uninstall", "--executables", "--all", have.name, *self.uninstall_options)

    def dependents(self, have: Installed) -> list[str]:
        gems = re.findall(r"(?m)^Gem (\S+?)-[0-9].*\n((?:  .*\n)*)", self._run("dependency", "--local"))
        needs = rf"(?m)^  {re.escape(have.name)} \((?!.*development)"
        return list(dict.fromkeys(name for name, dependencies in gems if re.search(needs, dependencies)))


class PuppetGem(Gem):
    """Gems for modules' own Ruby, which this agent runs with the system's Ruby."""

    def _locate(self, given: Attributes) -> str:
        return self.program


class PuppetserverGem(Gem):
    database = "puppetserver_gem"
    subcommand = ("gem",)

    def _locate(self, given: Attributes) -> str:
        # Debian's package puts it on the path, and Puppet's does not.
        return which("puppetserver") or "/opt/puppetlabs/bin/puppetserver"
