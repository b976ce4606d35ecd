"""package: installed, at a version, held or gone."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any, ClassVar

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Action, Change, Provider
from bunraku_agent.providers.inverse import Inverse, Place
from bunraku_agent.providers.package.manager import Installed
from bunraku_agent.providers.package.managers import MANAGERS, default_manager, manager_class
from bunraku_catalog.resources import Resource
from bunraku_catalog.wire import Json

_STATES = ("present", "absent", "purged", "latest")
_SYNONYMS = {"installed": "present", "true": "present", "false": "absent"}


class _Inverse(Inverse):
    goes = "on request"
    locating = ("name", "command", "allow_virtual")
    _DATABASES: ClassVar = {"apt": "dpkg", "dnf": "rpm", "yum": "rpm", "zypper": "rpm", "pip3": "pip"}

    def _database(self, provider: "Package") -> str:
        own = provider.given.text("command") if "command" in provider.given else None
        return own or self._DATABASES.get(provider.provider_name or "", provider.provider_name or "")

    def identity(self, provider: "Package") -> tuple[str, ...]:
        return self._database(provider), provider.manager.name

    def locator(self, provider: "Package") -> dict[str, Json]:
        given = provider.given
        return {name: given.text(name) for name in self.locating if name in given}

    def exists(self, provider: "Package", have: Any) -> bool:
        return bool(have and have.versions)

    def place(self, provider: "Package") -> Place:
        found = None if provider.lacks() else provider.read()
        return "package", self._database(provider), provider.manager.canonical((found or provider.manager).name)

    def state(self, provider: "Package") -> dict[str, Json]:
        """A new version is no edit. A virtual name that has come to mean another package is."""
        found = provider.read()
        held = provider.provider_name in ("apt", "dpkg") and provider.manager.is_held()
        return {"providing package": found.name, "mark": held} if found else {}

    def is_used_by(self, name: str, resource: Resource) -> bool:
        return resource.type == "service" and resource.name == name

    def casualties(self, provider: "Package") -> list[Place]:
        context, found, database = provider.context, provider.read(), self._database(provider)
        names = context.listing(("dependents", database, found), lambda: found and provider.manager.dependents(found))
        return [("package", database, name) for name in names or ()]

    def rank(self, provider: "Package") -> tuple[int, int]:
        return 5, len(self.casualties(provider))

    def obstacle(self, provider: "Package", going: Collection[Place], named: bool) -> str | None:
        others = [place[-1] for place in self.casualties(provider) if place not in going]
        return f"removing it would also affect {', '.join(others)}" if others else None


class Package(Provider[Installed | None]):
    inverse = _Inverse()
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
