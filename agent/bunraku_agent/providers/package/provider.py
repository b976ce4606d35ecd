"""package: installed, at a version, held or gone."""

from collections.abc import Callable, Iterator
from functools import partial

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Action, Change, Provider
from bunraku_agent.providers.package.manager import Installed
from bunraku_agent.providers.package.managers import MANAGERS, default_manager, manager_class

_STATES = ("present", "absent", "purged", "latest")
_SYNONYMS = {"installed": "present", "true": "present", "false": "absent"}


class Package(Provider[Installed | None]):
    names = tuple(MANAGERS)
    disturbs = True
    refreshable = True

    def parse(self, given: Attributes) -> None:
        if "provider" not in given:
            self.provider_name = self.context.once("package manager", lambda: default_manager(self.context.family))
        if self.provider_name is None:
            raise Invalid(f"this system has no default provider for packages: name one of {', '.join(MANAGERS)}")
        kind = manager_class(self.provider_name)
        # Any of several values will do. The first is what is installed.
        self.ensure = [_SYNONYMS.get(each, each) for each in given.texts("ensure") or ["present"]]
        for each in self.ensure:
            if each in ("", "held", "disabled") or (each not in _STATES and not kind.versionable):
                given.refuse("ensure", f"one of {', '.join(_STATES)}{', or a version' * kind.versionable}")
        self.mark = given.choice("mark", ("hold", "none")) if kind.holds else None
        self.reinstall_on_refresh = given.flag("reinstall_on_refresh")
        self.manager = kind(given.operand("name"), given, self.context)
        if self.mark == "hold" and self.ensure[0] in ("absent", "purged"):
            raise Invalid("a package that is absent or purged cannot be held")

    def lacks(self) -> str | None:
        return self.manager.lacks()

    def read(self) -> Installed | None:
        return self.manager.find()

    def plan(self, have: Installed | None) -> Iterator[Change]:
        if not any(self._is_met(wanted, have) for wanted in self.ensure):
            yield self._ensure_change(self.ensure[0], have)
        elif self.mark and have and self.manager.is_held() != (self.mark == "hold"):
            holds = self.mark == "hold"
            yield Change("mark", "none" if holds else "hold", self.mark, partial(self.manager.hold, holds))

    def _is_met(self, wanted: str, have: Installed | None) -> bool:
        if not (have and have.versions):
            return wanted == "absent" or (wanted == "purged" and not have)
        if wanted == "latest":
            self.outside_input = self.manager.newest(have)
            return self.outside_input in have.versions
        if wanted in _STATES:
            return wanted == "present"
        return any(self.manager.satisfies(version, wanted) for version in have.versions)

    def _ensure_change(self, wanted: str, have: Installed | None) -> Change:
        before = have.versions[0] if have and have.versions else "absent"
        if have and wanted in ("absent", "purged"):
            remove = partial(self.manager.remove, have, wanted == "purged")
            return Change(
                "ensure", before, wanted, partial(self._unheld, remove), "removed" if wanted == "absent" else ""
            )
        install = partial(self._unheld, partial(self._install, wanted, have if before != "absent" else None))
        after = self.outside_input or wanted
        return Change("ensure", before, after, install, "created" * (before == "absent"), satisfies_refresh=True)

    def _unheld(self, change: Callable[[], None]) -> None:
        """A hold is lifted for the change, and put back only if `mark` asks for it."""
        # Asking an RPM manager for its locks needs a plugin that few hosts have.
        if (self.mark or self.provider_name in ("apt", "dpkg")) and self.manager.is_held():
            self.manager.hold(False)
        try:
            change()
        finally:
            self.context.forget_listings()
            if self.mark == "hold" and self.manager.find():
                self.manager.hold(True)

    def _install(self, wanted: str, have: Installed | None) -> None:
        version = None if wanted in _STATES else self.manager.choose(wanted)
        self.manager.install(version, have)
        self.context.forget_listings()
        # yum succeeds when it skips a package, and a source may hold another version than the one that is wanted.
        if version and not self._is_met(wanted, found := self.manager.find()):
            raise Failure(
                f"Failed to reach version {wanted}: it is {found.versions[0] if found and found.versions else 'absent'}"
            )

    def refresh(self) -> Iterator[Action]:
        if self.reinstall_on_refresh and (have := self.manager.find()) and have.versions:
            yield partial(self.manager.reinstall, have)
