"""user: an account, through the shadow tools."""

import os
import pwd
import re
from collections.abc import Collection, Iterator
from datetime import date, timedelta
from functools import partial

from bunraku_agent.errors import Failure
from bunraku_agent.host import accounts, libuser
from bunraku_agent.host.disk import to_bytes
from bunraku_agent.host.processes import run
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Change, Context, Provider, creation, removal
from bunraku_agent.providers.features import ignore_unsupported
from bunraku_agent.providers.group import local_entries, local_groups, refuse_duplicate
from bunraku_agent.providers.inverse import Inverse
from bunraku_catalog.paths import clean_path
from bunraku_catalog.references import Reference
from bunraku_catalog.resources import Resource
from bunraku_catalog.values import Sensitive, Value
from bunraku_catalog.wire import Json

# Each property, in the order in which they are changed, with the option that useradd and usermod take for it.
_OPTIONS = {"uid": "-u", "gid": "-g", "comment": "-c", "home": "-d", "shell": "-s", "groups": "-G", "expiry": "-e"}
# Each with chage's option, and its column in /etc/shadow.
_AGES = {"password_min_age": ("-m", 3), "password_max_age": ("-M", 4), "password_warn_days": ("-W", 5)}
_IN_SHADOW = frozenset({"password", "expiry", *_AGES})
_FIELD = r"[^:\r\n]*"
_FOR_OTHER_SYSTEMS = frozenset(
    "attribute_membership attributes auth_membership auths ia_load_module iterations key_membership keys loginclass "
    "profile_membership profiles project role_membership roles salt".split()
)


class _Inverse(Inverse):
    goes = "by name"
    locating = ("name", "forcelocal")
    named_in = ("owner", "user", "members")

    def state(self, provider: "User") -> dict[str, Json]:
        have = provider.read()
        return {name: have[name] for name in ("uid", "gid", "comment", "home", "shell")} if have else {}

    def names(self, provider: "User") -> list[str]:
        return [provider.name, str(accounts.find_uid(provider.name))]

    def trees(self, provider: "User") -> list[str]:
        return [have["home"]] if provider.managehome and (have := provider.read()) else []

    def rank(self, provider: "User") -> tuple[int, int]:
        return 6, 0


class User(Provider[dict[str, Value] | None]):
    purgeable = True
    inverse = _Inverse()
    names = ("useradd",)
    disturbs = True

    def parse(self, given: Attributes) -> None:
        self.name = given.operand("name")
        self.gids = given.texts("gid") or []
        home = given.matching("home", _FIELD, "one line, without ':'")
        fields = {
            "uid": given.integer("uid"),
            "gid": self.gids[0] if self.gids else None,
            "comment": given.matching("comment", _FIELD, "one line, without ':'"),
            "home": home,
            "shell": given.matching("shell", _FIELD, "one line, without ':'"),
            "groups": given.each_matching("groups", r"(?!\d+\Z)[^,]+", "an array of groups' names"),
            "expiry": given.matching("expiry", r"absent|\d{4}-\d\d-\d\d", "YYYY-MM-DD or absent"),
            "password": given.matching("password", _FIELD, "a hash, without ':'"),
            **{name: -1 if given.text(name) == "absent" else given.integer(name, least=-1) for name in _AGES},
        }
        self.wanted: dict[str, Value] = {name: value for name, value in fields.items() if value is not None}
        self.ensure = given.choice("ensure", ("present", "absent")) or ("present" if self.wanted else None)
        self.only_groups = given.choice("membership", ("inclusive", "minimum")) == "inclusive"
        self.managehome, self.system = given.flag("managehome"), given.flag("system")
        self.allowdupe, self.local = given.flag("allowdupe"), given.flag("forcelocal")
        files = given.each_matching("purge_ssh_keys", r"true|false|(/|~/|%h/).*", "true, false or paths of key files")
        self.key_files = ["~/.ssh/authorized_keys" if each == "true" else each for each in files or ()]
        ignore_unsupported(self, _FOR_OTHER_SYSTEMS)

    def _entry(self) -> pwd.struct_passwd | None:
        is_missing = self.local and self.name not in local_entries("/etc/passwd")
        # Without libuser, a directory's user has to do, as it does in Puppet.
        if is_missing and (self.ensure == "absent" or libuser.is_installed()):
            return None
        try:
            return pwd.getpwnam(self.name)
        except KeyError:
            return None

    def read(self) -> dict[str, Value] | None:
        return self._read(self.wanted.keys())

    def _read(self, needed: Collection[str]) -> dict[str, Value] | None:
        if (entry := self._entry()) is None:
            return None
        have: dict[str, Value] = {"uid": entry.pw_uid, "gid": entry.pw_gid, "comment": entry.pw_gecos}
        have |= {"home": entry.pw_dir, "shell": entry.pw_shell}
        if "groups" in needed:
            # The file is read too, since groups that share a number hide each other from the C library.
            groups = self.context.listing("groups", local_groups)
            names = {group.gr_name for group in groups if self.name in group.gr_mem}
            have["groups"] = sorted(names if self.local else names | accounts.groups_listing(entry))
        if not _IN_SHADOW.isdisjoint(needed):
            row = local_entries("/etc/shadow").get(self.name, []) + [""] * 9
            have |= {"password": row[1], **{name: int(row[column] or -1) for name, (_, column) in _AGES.items()}}
            have["expiry"] = str(date(1970, 1, 1) + timedelta(int(row[7]))) if row[7].isdecimal() else "absent"
        return have

    def current_properties(self, needed: Collection[str] = ()) -> dict[str, Json]:
        readable = _IN_SHADOW if os.access("/etc/shadow", os.R_OK) else ()
        if (have := self._read({"groups", *readable})) is None:
            return {"ensure": "absent"}
        return have | {"ensure": "present"} | ({"password": Sensitive(have["password"])} if readable else {})

    def plan(self, have: dict[str, Value] | None) -> Iterator[Change]:
        if have and self.ensure == "absent":
            yield removal(["userdel", *(["--remove"] * self.managehome), self.name])
        elif have:
            for name, value in self.wanted.items():
                if name == "groups":
                    value = sorted({*value, *(() if self.only_groups else have[name])})
                if have[name] not in (map(accounts.find_gid, self.gids) if name == "gid" else [value]):
                    yield Change(name, have[name], value, partial(self._modify, name, value))
        elif self.ensure == "present":
            yield creation(self._create)

    def _option(self, name: str, value: Value) -> list[str]:
        if name == "shell" and not (os.path.isfile(value) and os.access(value, os.X_OK)):
            raise Failure(f"Shell {value} must exist and be executable")
        text = ",".join(value) if name == "groups" else "" if (name, value) == ("expiry", "absent") else str(value)
        return [_OPTIONS[name], text, *(["--non-unique"] if name == "uid" and self.allowdupe else [])]

    def _modify(self, name: str, value: Value) -> None:
        if name == "password":
            # On stdin, because anyone can read a process's arguments.
            run(["chpasswd", "--encrypted"], stdin=to_bytes(f"{self.name}:{value}\n"))
        elif name in _AGES:
            run(["chage", _AGES[name][0], str(value), self.name])
        elif name == "groups" and not self.only_groups:
            run(["usermod", "--append", *self._option(name, self.wanted[name]), self.name])
        elif name == "uid" and self._uses_libuser():
            self._run_libuser("lusermod", *self._option(name, value))
        else:
            run(["usermod", *self._option(name, value), self.name])

    def _uses_libuser(self) -> bool:
        return self.local and libuser.is_installed()

    def _run_libuser(self, program: str, *options: str) -> None:
        if not self.allowdupe:
            refuse_duplicate("/etc/passwd", self.wanted.get("uid"))
        libuser.run_on_local_files([program, *(each for each in options if each != "--non-unique"), self.name])

    def _create(self) -> None:
        uses_libuser = self._uses_libuser()
        at_once = _OPTIONS.keys() - ({"groups", "expiry"} if uses_libuser else set())
        options = [word for name, value in self.wanted.items() if name in at_once for word in self._option(name, value)]
        if not self.gids and accounts.find_group(self.name):
            options += ["-g", self.name]  # useradd would try to make that group, and fail.
        options += ["-r"] * self.system
        if uses_libuser:
            self._run_libuser("luseradd", *options, *([] if self.managehome else ["-M"]))
        else:
            run(["useradd", *options, "-m" if self.managehome else "-M", self.name])
        for name, value in self.wanted.items():
            if name not in at_once:
                self._modify(name, value)

    @classmethod
    def may_generate(cls, resource: Resource) -> bool:
        return resource.parameters.get("purge_ssh_keys") not in (None, False, "false")

    def generate(self) -> Iterator[Resource]:
        files = [each for each in self.key_files if each != "false"]
        entry = self._entry() if files else None
        home = self.wanted.get("home") or (entry and entry.pw_dir)
        if self.ensure == "absent" or not (entry or (files and self.ensure)):
            return
        from bunraku_agent.providers.lines.key_purge import stray_keys

        for file in files:
            if home or file.startswith("/"):
                yield from stray_keys(self, clean_path(re.sub(r"\A(~|%h)", lambda _: str(home), file)), home)

    @classmethod
    def unmanaged(cls, context: Context) -> Iterator[tuple[str, dict[str, Value]]]:
        names = local_entries("/etc/passwd")
        return ((name, {}) for name in names if not context.catalog.find(Reference("User", name)))
