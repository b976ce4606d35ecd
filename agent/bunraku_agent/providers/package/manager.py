"""What the package type needs of a package manager."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cmp_to_key
from typing import ClassVar, NamedTuple

from bunraku_agent.errors import Failure
from bunraku_agent.host.processes import which
from bunraku_agent.providers.attributes import Attributes, as_text
from bunraku_agent.providers.base import Context
from bunraku_agent.providers.package.versions import in_range, is_range
from bunraku_catalog.values import flattened


class Installed(NamedTuple):
    name: str
    # Empty when only configuration files are left, or an installation was cut short.
    versions: tuple[str, ...]


def options(given: Attributes, name: str) -> list[str]:
    """Each is a word, or a hash that stands for `--option=value`."""
    words = []
    for each in flattened(given.raw(name)):
        if isinstance(each, dict):
            words += [f"{key}={as_text(each[key])}" for key in sorted(each, key=str)]
        else:
            words.append(as_text(each))
    return words


def only(words: Sequence[str], names: tuple[str, ...]) -> list[str]:
    """The options that have these names. An option's value is in the same word, or in the next."""
    return [
        word
        for before, word in zip(["", *words], words, strict=False)
        if word.partition("=")[0] in names or (before in names and not word.startswith("-"))
    ]


class Manager:
    """Made for one package. It reads the attributes that it supports, and the others are ignored."""

    program: str
    # Managers that share a database see the same packages.
    database: ClassVar[str]
    disables: ClassVar[bool] = False
    holds: ClassVar[bool] = False
    # Whether `ensure` can name a version.
    versionable: ClassVar[bool] = True

    def __init__(self, name: str, given: Attributes, context: Context) -> None:
        self.name, self.context = name, context
        self._scrub = given.scrub
        self.source = given.text("source")
        self.parse(given)

    def parse(self, given: Attributes) -> None:
        raise NotImplementedError

    def lacks(self) -> str | None:
        return None if which(self.program) else self.program

    def everything(self) -> dict[str, Installed]:
        """Every package by each of its names, from one command that is shared by all resources."""
        raise NotImplementedError

    def find(self) -> Installed | None:
        return self.everything().get(self.name)

    def newest(self, have: Installed) -> str:
        """The version that `latest` means."""
        raise NotImplementedError

    def available(self) -> Sequence[str]:
        raise NotImplementedError

    def compare(self, left: str, right: str) -> int:
        raise NotImplementedError

    def satisfies(self, version: str, wanted: str) -> bool:
        if "*" in wanted:
            return fnmatchcase(version, wanted)
        return in_range(version, wanted, self.compare) if is_range(wanted) else self.compare(version, wanted) == 0

    def choose(self, wanted: str) -> str:
        """The version to install, for one that may be a range."""
        if not is_range(wanted):
            return wanted
        fitting = [version for version in self.available() if self.satisfies(version, wanted)]
        if not fitting:
            raise Failure(f"No available version of {self.name} is {wanted}")
        return max(fitting, key=cmp_to_key(self.compare))

    def install(self, version: str | None, have: Installed | None) -> None:
        """No version means the newest."""
        raise NotImplementedError

    def may_miss_version(self) -> bool:
        """yum succeeds when it skips a package, and a source may hold another version than the one that is wanted."""
        return True

    def other_flavor(self, have: Installed) -> tuple[str, str] | None:
        """The flavor that is installed and the one that is wanted, if they differ."""
        return None

    def remove(self, have: Installed, purge: bool) -> None:
        raise NotImplementedError

    def dependents(self, have: Installed) -> list[str]:
        """The other packages that its removal would remove, break or bring in. Nothing is changed to find out."""
        raise NotImplementedError

    def canonical(self, name: str) -> str:
        return name

    def can_hold(self) -> bool:
        return self.holds

    def is_held(self) -> bool:
        return False

    def hold(self, held: bool) -> None:
        raise NotImplementedError
