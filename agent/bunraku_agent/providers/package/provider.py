"""package: installed, at a version, held or gone."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Change, Context, Provider
from bunraku_agent.providers.features import ignore_unsupported
from bunraku_agent.providers.inverse import Inverse, Place
from bunraku_agent.providers.package.manager import Installed
from bunraku_agent.providers.package.managers import MANAGERS, default_manager, manager_class
from bunraku_catalog.references import Reference
from bunraku_catalog.resources import Resource
from bunraku_catalog.values import Value
from bunraku_catalog.wire import Json

_STATES = ("present", "absent", "purged", "latest")
_SYNONYMS = {"installed": "present", "true": "present", "false": "absent"}
# Each manager reads those that Puppet's provider of its name supports.
_OPTIONAL = frozenset(
    "adminfile allow_virtual allowcdrom category command configfiles description enable_only flavor install_only "
    "install_options instance mark package_settings platform reinstall_on_refresh responsefile root status "
    "uninstall_options vendor".split()
)


class _Inverse(Inverse):
    goes = "on request"
    locating = ("name", "command", "allow_virtual")

    def _database(self, provider: "Package") -> str:
        manager = provider.manager
        # A pip or a gem that `command` names has packages of its own.
        return manager.program if manager.program.startswith("/") else manager.database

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
        held = provider.manager.database == "dpkg" and provider.manager.is_held()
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
            is_version = kind.versionable and each not in ("", "held", "disabled")
            if not (each in _STATES or is_version or (each == "disabled" and kind.disables)):
                given.refuse("ensure", f"one of {', '.join(_STATES)}{', or a version' * kind.versionable}")
        self.mark = given.choice("mark", ("hold", "none")) if kind.holds else None
        self.manager = kind(given.operand("name"), given, self.context)
        if self.mark == "hold" and self.ensure[0] in ("absent", "purged"):
            raise Invalid("a package that is absent or purged cannot be held")
        ignore_unsupported(self, _OPTIONAL)

    def lacks(self) -> str | None:
        return self.manager.lacks()

    def read(self) -> Installed | None:
        return self.manager.find()

    def current_properties(self, needed: Collection[str] = ()) -> dict[str, Json]:
        have = self.read()
        if not (have and have.versions):
            return {"ensure": "absent"}
        versions = have.versions[0] if len(have.versions) == 1 else list(have.versions)
        return {"ensure": versions} | ({"mark": "hold"} if self.manager.can_hold() and self.manager.is_held() else {})

    @classmethod
    def on_host(cls, type_name: str, context: Context) -> Iterator[tuple[str, dict[str, Value]]]:
        """Those of the system's own package manager."""
        any_package = Resource(Reference("Package", "any"), {})
        packages = cls(any_package, Attributes({"name": "any"}), context).manager.everything().values()
        return ((name, {}) for name in sorted({each.name for each in packages if each.versions}))

    def plan(self, have: Installed | None) -> Iterator[Change]:
        if not any(self._is_met(wanted, have) for wanted in self.ensure):
            yield self._ensure_change(self.ensure[0], have)
        elif have and (flavors := self.manager.other_flavor(have)):
            yield Change("flavor", *flavors, partial(self._install, self.ensure[0], have))
        elif have and self._manages_hold() and self.manager.is_held() != (self.mark == "hold"):
            holds = self.mark == "hold"
            yield Change("mark", "none" if holds else "hold", self.mark, partial(self.manager.hold, holds))

    def _manages_hold(self) -> bool:
        if self.mark and not self.manager.can_hold():
            self.say("warning", f"'mark' is ignored, since {self.provider_name} has no versionlock plugin")
            self.mark = None
        return self.mark is not None

    def _is_met(self, wanted: str, have: Installed | None) -> bool:
        if not (have and have.versions):
            return wanted == "absent" or (wanted == "purged" and not have)
        if have.versions == ("disabled",):
            return wanted == "disabled"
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
        if (self._manages_hold() or self.manager.database == "dpkg") and self.manager.is_held():
            self.manager.hold(False)
        try:
            change()
        except (Failure, OSError):
            # Not after a signal, when the manager is still at work.
            self._restore_hold()
            raise
        self._restore_hold()

    def _restore_hold(self) -> None:
        self.context.forget_listings()
        if self.mark == "hold" and self.manager.find():
            self.manager.hold(True)

    def _install(self, wanted: str, have: Installed | None) -> None:
        version = None if wanted in _STATES else self.manager.choose(wanted)
        self.manager.install(version, have)
        self.context.forget_listings()
        if version and self.manager.may_miss_version() and not self._is_met(wanted, found := self.manager.find()):
            raise Failure(
                f"Failed to reach version {wanted}: it is {found.versions[0] if found and found.versions else 'absent'}"
            )
