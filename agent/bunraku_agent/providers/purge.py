"""resources: removing everything of a type that the catalog does not name."""

import re
from collections.abc import Iterator

from bunraku_agent.host import accounts
from bunraku_agent.host.disk import read_text
from bunraku_agent.providers import TYPES, provider_class
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Passive
from bunraku_agent.providers.features import ignore_unsupported
from bunraku_catalog.resources import Resource

_NEVER_PURGED_USERS = ("root", "nobody", "bin", "noaccess", "daemon", "sys")


class Resources(Passive):
    def parse(self, given: Attributes) -> None:
        self.kind, self.purge = given.required("name").lower(), given.flag("purge")
        providers = self.context.providers
        if self.purge and not (providers.knows(self.kind) and providers.kind_named(self.kind).purgeable):
            purgeable = ", ".join(name for name in TYPES if provider_class(name).purgeable)
            given.refuse("name", f"a type that can be purged: {purgeable}, or a module's Ruby type with `ensure`")
        if self.kind == "user":
            self.system_limit = given.matching("unless_system_user", r"true|false|[0-9]+", "true, false or a uid")
            self.spared = set(map(int, given.each_matching("unless_uid", r"[0-9]+", "uids") or ()))
        ignore_unsupported(self, ("unless_system_user", "unless_uid"))

    def generate(self) -> Iterator[Resource]:
        if not self.purge:
            return
        self.context.resolve_names(self.kind)
        for title, identity in list(self.context.providers.kind_named(self.kind).unmanaged(self.context)):
            if self.kind != "user" or not self._spares(title):
                yield self.derived(self.kind, title, {**identity, "ensure": "absent"})

    def _spares(self, name: str) -> bool:
        uid = accounts.uid_of(name)
        if name in _NEVER_PURGED_USERS or uid in self.spared:
            return True
        if self.system_limit in (None, "true"):
            first = re.search(r"(?m)^\s*UID_MIN\s+(\d+)", read_text("/etc/login.defs") or "")
            return uid < (int(first[1]) if first else 1000)
        return self.system_limit != "false" and uid <= int(self.system_limit or 0)
