"""The types that have an inverse: how each is named, found again, seen to be edited, and what can stand in its way."""

import os
import stat
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

from bunraku_agent.host import accounts
from bunraku_agent.host.checksums import checksum_of
from bunraku_agent.host.disk import status_of
from bunraku_agent.ledger.file import LedgerEntry
from bunraku_agent.providers import provider_class
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Context, Provider
from bunraku_agent.providers.sources import kind_of
from bunraku_catalog.references import Reference
from bunraku_catalog.resources import Resource
from bunraku_catalog.wire import Json

if TYPE_CHECKING:
    from bunraku_agent.providers.file.provider import File
    from bunraku_agent.providers.lines.records import Records
    from bunraku_agent.providers.package.provider import Package
    from bunraku_agent.providers.service import Service

# The same for any two resources that manage one thing, however each spells it.
Place: TypeAlias = tuple[str, ...]


class Inverse:
    """How to find and remove what one type of resource created."""

    goes: ClassVar[Literal["freely", "on request", "by name"]] = "freely"
    # The attributes that `locator` is made from.
    locating: ClassVar[tuple[str, ...]] = ("name",)
    # Other resources' attributes that name a thing of this kind. Paths are looked for in all attributes.
    named_in: ClassVar[tuple[str, ...]] = ()

    def identity(self, provider: Any) -> tuple[str, ...]:
        """From the declaration alone."""
        return (provider.name,)

    def locator(self, provider: Any) -> dict[str, Json]:
        given = provider.given
        return {name: given.text(name) for name in self.locating if name in given} | {"name": provider.name}

    def removing(self, locator: dict[str, Json]) -> dict[str, Json]:
        """The attributes that ask for its removal."""
        return locator | {"ensure": "absent"}

    def exists(self, provider: Any, have: Any) -> bool:
        return have is not None

    def place(self, provider: Any) -> Place:
        """May read the host."""
        return (provider.resource.type, *self.identity(provider))

    def state(self, provider: Any) -> dict[str, Json]:
        """What an edit would change, under the names of the properties that manage it."""
        return {}

    def names(self, provider: Any) -> list[str]:
        """What `named_in` may call it."""
        return [provider.name]

    def rank(self, provider: Any) -> tuple[int, int]:
        """The order of removal, where no dependency gives one."""
        return 1, 0

    def obstacle(self, provider: Any, going: Collection[Place], named: bool) -> str | None:
        """Why it has to stay, even if all that is `going` goes."""
        return None


def real_path(path: str) -> str:
    """Links on the way are followed, and one at the end is not."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


class _File(Inverse):
    locating = ("path",)

    def identity(self, provider: "File") -> tuple[str, ...]:
        return (provider.path,)

    def locator(self, provider: "File") -> dict[str, Json]:
        return {"path": provider.path}

    def removing(self, locator: dict[str, Json]) -> dict[str, Json]:
        return super().removing(locator) | {"backup": "puppet"}

    def exists(self, provider: "File", have: os.stat_result | None) -> bool:
        return have is not None or os.path.lexists(provider.path)

    def place(self, provider: "File") -> Place:
        return "file", real_path(provider.path)

    def state(self, provider: "File") -> dict[str, Json]:
        if (status := status_of(path := provider.path)) is None:
            return {}
        state = {"type": kind_of(status), "location": real_path(path), "mode": stat.S_IMODE(status.st_mode)}
        state |= {"owner": status.st_uid, "group": status.st_gid}
        if state["type"] == "file":
            state["content"] = checksum_of(path, "sha256").value
        return state | ({"target": os.readlink(path)} if state["type"] == "link" else {})

    def rank(self, provider: "File") -> tuple[int, int]:
        return 4 if _is_directory(provider.path) else 2, -len(provider.path)

    def obstacle(self, provider: "File", going: Collection[Place], named: bool) -> str | None:
        if not _is_directory(folder := real_path(provider.path)):
            return None
        staying = (name for name in sorted(os.listdir(folder)) if ("file", os.path.join(folder, name)) not in going)
        return next((f"it is not empty: it holds {name}" for name in staying), None)


def _is_directory(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


class _Line(Inverse):
    locating: ClassVar[tuple[str, ...]] = ("name", "target")

    def identity(self, provider: "Records") -> tuple[str, ...]:
        return provider.target, provider.name

    def _file(self, provider: Any) -> str:
        return str(provider.target)

    def place(self, provider: "Records") -> Place:
        return provider.resource.type, os.path.realpath(self._file(provider)), provider.name

    def state(self, provider: "Records") -> dict[str, Json]:
        found = provider.matching(self._file(provider))
        # Removal takes every line of the name.
        return {"number of lines": len(found), **found[0].fields} if found else {}


class _AuthorizedKey(_Line):
    locating = ("name", "user", "target", "drop_privileges")

    def identity(self, provider: Any) -> tuple[str, ...]:
        return provider.given.path("target") or f"~{provider.user}", provider.name

    def _file(self, provider: Any) -> str:
        user = accounts.find_user(provider.user) if provider.user else None
        return str(provider.target or os.path.join(user.pw_dir if user else "/nonexistent", ".ssh/authorized_keys"))

    def obstacle(self, provider: "Records", going: Collection[Place], named: bool) -> str | None:
        kind, file, _ = self.place(provider)
        if named or any((kind, file, name) not in going for name in provider.records(file, provider.context)):
            return None
        return f"it would leave {file} without a key, so it goes only if --remove names it"


class _Mount(_Line):
    goes = "by name"

    def exists(self, provider: Any, have: Any) -> bool:
        return have is not None or provider.mounted

    def rank(self, provider: "Records") -> tuple[int, int]:
        return 3, -len(provider.name)


class _Cron(Inverse):
    locating = ("name", "user", "target")

    def identity(self, provider: Any) -> tuple[str, ...]:
        return provider.user, provider.name

    def locator(self, provider: Any) -> dict[str, Json]:
        return {"name": provider.name, "user": provider.user}

    def state(self, provider: Any) -> dict[str, Json]:
        return dict(job.fields) if (job := provider.read()) else {}


class _Service(Inverse):
    goes = "on request"
    locating = ("name", "stop", "status", "hasstatus", "pattern", "binary", "path")

    def locator(self, provider: "Service") -> dict[str, Json]:
        given = {name: provider.given.texts(name) for name in self.locating if name in provider.given}
        return given | {"name": provider.name} | ({"enable": "true"} if provider.enable == "true" else {})

    def removing(self, locator: dict[str, Json]) -> dict[str, Json]:
        return locator | {"ensure": "stopped"} | ({"enable": "false"} if "enable" in locator else {})

    def exists(self, provider: "Service", have: Any) -> bool:
        return bool(have.ensure != "stopped")

    def place(self, provider: "Service") -> Place:
        return "service", provider.name.removesuffix(".service")

    def rank(self, provider: "Service") -> tuple[int, int]:
        return 0, 0


class _Package(Inverse):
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

    def casualties(self, provider: "Package") -> list[Place]:
        """The packages that removing it would remove or break."""
        context, found, database = provider.context, provider.read(), self._database(provider)
        names = context.listing(("dependents", database, found), lambda: found and provider.manager.dependents(found))
        return [("package", database, name) for name in names or ()]

    def rank(self, provider: "Package") -> tuple[int, int]:
        return 5, len(self.casualties(provider))

    def obstacle(self, provider: "Package", going: Collection[Place], named: bool) -> str | None:
        others = [place[-1] for place in self.casualties(provider) if place not in going]
        return f"removing it would also affect {', '.join(others)}" if others else None


class _User(Inverse):
    goes = "by name"
    locating = ("name", "forcelocal")
    named_in: ClassVar[tuple[str, ...]] = ("owner", "user", "members")

    def state(self, provider: Any) -> dict[str, Json]:
        have = provider.read()
        return {name: have[name] for name in ("uid", "gid", "comment", "home", "shell")} if have else {}

    def names(self, provider: Any) -> list[str]:
        return [provider.name, str(accounts.find_uid(provider.name))]

    def rank(self, provider: Any) -> tuple[int, int]:
        return 6, 0


class _Group(_User):
    named_in = ("group", "gid", "groups")

    def state(self, provider: Any) -> dict[str, Json]:
        return {"gid": have.gr_gid} if (have := provider.read()) else {}

    def names(self, provider: Any) -> list[str]:
        return [provider.name, str(accounts.find_gid(provider.name))]

    def rank(self, provider: Any) -> tuple[int, int]:
        return 7, 0

    def obstacle(self, provider: Any, going: Collection[Place], named: bool) -> str | None:
        import pwd

        group = provider.read()
        members = [*group.gr_mem, *(user.pw_name for user in pwd.getpwall() if user.pw_gid == group.gr_gid)]
        return next((f"the user {name} is in it" for name in members if ("user", name) not in going), None)


PACKAGE = _Package()
INVERSES: dict[str, Inverse] = {
    "cron": _Cron(),
    "file": _File(),
    "group": _Group(),
    "host": _Line(),
    "mailalias": _Line(),
    "mount": _Mount(),
    "package": PACKAGE,
    "service": _Service(),
    "ssh_authorized_key": _AuthorizedKey(),
    "user": _User(),
}


def inverse_of(provider: Provider[Any]) -> Inverse | None:
    """None for a type with no inverse, which a module's own type of a built-in name is too."""
    name = provider.resource.type
    return INVERSES[name] if name in INVERSES and type(provider) is provider_class(name) else None


def removing_resource(entry: LedgerEntry, title: str) -> Resource:
    assert entry.locator is not None
    attributes = INVERSES[entry.type].removing(entry.locator) | {"provider": entry.provider}
    return Resource(Reference.of(entry.type, title), attributes, [entry.type, "removal"])


def removing_provider(entry: LedgerEntry, context: Context) -> Provider[Any] | None:
    """None if the entry does not say where the thing is. Raises Invalid."""
    if entry.locator is None or entry.type not in INVERSES:
        return None
    resource = removing_resource(entry, entry.name or "")
    return provider_class(entry.type)(resource, Attributes(resource.attributes()), context)
