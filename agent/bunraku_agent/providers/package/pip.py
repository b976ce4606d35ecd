"""pip, for the system's Python or, with `command`, a virtual environment's."""

import json
import re

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from bunraku_agent.errors import Failure
from bunraku_agent.host.processes import run
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.package.manager import Installed, Manager, only, options

_INDEX_OPTIONS = (
    "-i",
    "-f",
    "--index-url",
    "--extra-index-url",
    "--find-links",
    "--no-index",
    "--trusted-host",
    "--proxy",
    "--pre",
)


def _specifier(wanted: str) -> str:
    """Puppet separates bounds by spaces, and pip by commas."""
    return re.sub(r"(?<=[\w*])\s+", ",", wanted.strip()) if wanted[0] in "<>=!~" else f"=={wanted}"


class Pip(Manager):
    program = "pip"
    database = "pip"

    def parse(self, given: Attributes) -> None:
        self.program = given.path("command") or self.program
        self.install_options = options(given, "install_options")

    def _run(self, *words: str) -> str:
        return run([self.program, "--disable-pip-version-check", "--no-input", *words]).output

    def _list(self, field: str, *words: str) -> dict[str, Installed]:
        def load() -> dict[str, Installed]:
            try:
                rows = json.loads(self._run("list", "--format=json", *words))
            except ValueError:
                raise Failure(f"{self.program} list did not answer in JSON") from None
            return {canonicalize_name(row["name"]): Installed(row["name"], (row[field],)) for row in rows}

        return self.context.listing((self.program, *words), load)

    def everything(self) -> dict[str, Installed]:
        return self._list("version")

    def find(self) -> Installed | None:
        return self.everything().get(self.canonical(self.name))

    def newest(self, have: Installed) -> str:
        index = only(self.install_options, _INDEX_OPTIONS)
        return self._list("latest_version", "--outdated", *index).get(canonicalize_name(have.name), have).versions[0]

    def satisfies(self, version: str, wanted: str) -> bool:
        try:
            return SpecifierSet(_specifier(wanted)).contains(version, prereleases=True)
        except InvalidSpecifier:
            # With a source, the "version" can be a branch or a commit, which pip does not report.
            if self.source:
                return True
            raise Failure(f"'{wanted}' is not a version that pip understands") from None

    def choose(self, wanted: str) -> str:
        return wanted

    def install(self, version: str | None, have: Installed | None) -> None:
        requirement = self.name + (_specifier(version) if version else "")
        if self.source:
            is_repository = re.match(r"(git|hg|svn|bzr)\+", self.source)
            requirement = (
                f"{self.source}{f'@{version}' if version else ''}#egg={self.name}" if is_repository else self.source
            )
        self._run("install", "--quiet", *(["--upgrade"] if have else []), *self.install_options, requirement)

    def remove(self, have: Installed, purge: bool) -> None:
        self._run("uninstall", "--quiet", "--yes", have.name)

    def dependents(self, have: Installed) -> list[str]:
        # The last such line, since the text of a licence comes before it.
        listed = re.findall(r"(?m)^Required-by:(.*)", self._run("show", have.name))
        if not listed:
            raise Failure(f"{self.program} does not say what requires {have.name}")
        return [self.canonical(name.strip()) for name in listed[-1].split(",") if name.strip()]

    def canonical(self, name: str) -> str:
        return canonicalize_name(name.partition("[")[0])


class Pip2(Pip):
    program = "pip2"
    database = "pip2"


class Pip3(Pip):
    program = "pip3"
