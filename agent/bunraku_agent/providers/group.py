"""group: a group of the system's, through the shadow tools."""

import grp
from collections.abc import Collection, Iterator
from functools import partial

from bunraku_agent.errors import Failure
from bunraku_agent.host import accounts, libuser
from bunraku_agent.host.disk import read_text
from bunraku_agent.host.processes import run
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Change, Context, Provider, creation, removal
from bunraku_agent.providers.features import ignore_unsupported
from bunraku_agent.providers.inverse import Inverse, Place
from bunraku_catalog.references import Reference
from bunraku_catalog.values import Value
from bunraku_catalog.wire import Json


def local_entries(path: str) -> dict[str, list[str]]:
    """The fields of each line of /etc/passwd or its like, with no directory service asked."""
    rows = (line.split(":") for line in (read_text(path) or "").splitlines())
    return {row[0]: row for row in rows if len(row) > 3 and not row[0].startswith(("+", "-", "#"))}


def refuse_duplicate(path: str, number: int | None) -> None:
    """libuser's tools would let two accounts share a number."""
    for name, row in local_entries(path).items():
        if row[2] == str(number):
            raise Failure(f"{name} already has the number {number}. Set 'allowdupe' to share it.")


def local_groups() -> list[grp.struct_group]:
    # The C library too passes over a line without a number.
    rows = (row for row in local_entries("/etc/group").values() if row[2].isdecimal())
    return [grp.struct_group((row[0], row[1], int(row[2]), row[3].split(",") if row[3] else [])) for row in rows]


class _Inverse(Inverse):
    goes = "by name"
    locating = ("name", "forcelocal")
    named_in = ("group", "gid", "groups")

    def state(self, provider: "Group") -> dict[str, Json]:
        return {"gid": have.gr_gid} if (have := provider.read()) else {}

    def names(self, provider: "Group") -> list[str]:
        return [provider.name, str(accounts.find_gid(provider.name))]

    def rank(self, provider: "Group") -> tuple[int, int]:
        return 7, 0

    def obstacle(self, provider: "Group", going: Collection[Place], named: bool) -> str | None:
        import pwd

        group = provider.read()
        if group is None:
            return None
        members = [*group.gr_mem, *(user.pw_name for user in pwd.getpwall() if user.pw_gid == group.gr_gid)]
        return next((f"the user {name} is in it" for name in members if ("user", name) not in going), None)


class Group(Provider[grp.struct_group | None]):
    purgeable = True
    inverse = _Inverse()
    names = ("groupadd",)
    disturbs = True

    def parse(self, given: Attributes) -> None:
        self.name = given.operand("name")
        self.gid = None if given.text("gid") == "absent" else given.integer("gid")
        self.members = given.each_matching("members", r"[^-\s,][^\s,]*", "an array of users' names")
        self.only_members = given.flag("auth_membership")
        self.system, self.allowdupe, self.local = map(given.flag, ("system", "allowdupe", "forcelocal"))
        self.ensure = given.choice("ensure", ("present", "absent"), "present")
        ignore_unsupported(self, ("attribute_membership", "attributes", "ia_load_module"))

    def read(self) -> grp.struct_group | None:
        if self.local:
            found = next((group for group in local_groups() if group.gr_name == self.name), None)
            # Without libuser, a directory's group has to do, as it does in Puppet.
            if found or self.ensure == "absent" or libuser.is_installed():
                return found
        try:
            return grp.getgrnam(self.name)
        except KeyError:
            return None

    def current_properties(self, needed: Collection[str] = ()) -> dict[str, Json]:
        have = self.read()
        return (
            {"ensure": "present", "gid": have.gr_gid, "members": sorted(have.gr_mem)} if have else {"ensure": "absent"}
        )

    def plan(self, have: grp.struct_group | None) -> Iterator[Change]:
        number = [] if self.gid is None else ["--gid", str(self.gid), *(["--non-unique"] * self.allowdupe)]
        if have and self.ensure == "absent":
            yield removal(["groupdel", self.name])
        elif have:
            if self.gid not in (None, have.gr_gid):
                yield Change("gid", have.gr_gid, self.gid, partial(self._renumber, number))
            members = sorted({*(self.members or ()), *(() if self.only_members else have.gr_mem)})
            if self.members is not None and members != sorted(have.gr_mem):
                yield Change("members", sorted(have.gr_mem), members, self._set_members(members))
        elif self.ensure == "present":
            yield creation(partial(self._create, number))

    def _create(self, number: list[str]) -> None:
        self._run("groupadd", *number, *(["-r"] * self.system))
        if self.members:
            run(self._set_members(self.members))

    def _renumber(self, number: list[str]) -> None:
        self._run("groupmod", *number)

    def _run(self, program: str, *options: str) -> None:
        if not (self.local and libuser.is_installed()):
            run([program, *options, self.name])
            return
        if not self.allowdupe:
            refuse_duplicate("/etc/group", self.gid)
        libuser.run_on_local_files([f"l{program}", *(each for each in options if each != "--non-unique"), self.name])

    def _set_members(self, members: list[str]) -> list[str]:
        return ["gpasswd", "--members", ",".join(members), self.name]

    @classmethod
    def unmanaged(cls, context: Context) -> Iterator[tuple[str, dict[str, Value]]]:
        names = local_entries("/etc/group")
        return ((name, {}) for name in names if not context.catalog.find(Reference("Group", name)))
