"""mount: a line of fstab, and whether it is mounted."""

import os
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

from bunraku_agent.host.disk import read_text
from bunraku_agent.host.mounts import escaped, parse_mounts, unescaped
from bunraku_agent.host.processes import run
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Action, Change, Context
from bunraku_agent.providers.features import ignore_unsupported
from bunraku_agent.providers.lines.records import Fields, LineInverse, Record, Records
from bunraku_catalog.paths import clean_path
from bunraku_catalog.wire import Json

_COLUMNS = ("device", "name", "fstype", "options", "dump", "pass")
_DEFAULTS = {"options": "defaults", "dump": "0", "pass": "0"}


def _mount_points() -> set[str]:
    return {mount.path for mount in parse_mounts(read_text("/proc/mounts") or "")}


class _Inverse(LineInverse):
    goes = "by name"
    named_by_path = True

    def exists(self, provider: Any, have: Any) -> bool:
        return have is not None or provider.mounted

    def rank(self, provider: Any) -> tuple[int, int]:
        return 3, -len(provider.name)


class Mount(Records):
    inverse = _Inverse()
    default_target = "/etc/fstab"
    required = ("device", "fstype")
    refreshable = True
    refreshes_itself = True

    def parse(self, given: Attributes) -> None:
        self.name = clean_path(unescaped(given.operand("name")))
        self.ensure = given.choice("ensure", ("defined", "present", "unmounted", "mounted", "absent"))
        self.absent, self.remounts = self.ensure == "absent", given.flag("remounts", True)
        self.target = given.path("target") or self.default_target
        fields = {"device": given.line("device"), "fstype": given.word("fstype"), "options": given.word("options")}
        fields |= {"dump": given.choice("dump", ("0", "1", "2"), "0"), "pass": given.word("pass") or "0"}
        # A manifest may give a space as fstab has it.
        self.wanted = {name: unescaped(value) for name, value in fields.items() if value is not None}
        ignore_unsupported(self, ("atboot", "blockdevice"))

    @classmethod
    def parse_line(cls, line: str) -> Fields | None:
        if len(words := line.partition(" #")[0].split()) < 3:
            return None
        fields = _DEFAULTS | dict(zip(_COLUMNS, map(unescaped, words), strict=False))
        return fields | {"name": clean_path(fields["name"])}

    def format(self, fields: Fields) -> str:
        return "\t".join(escaped((_DEFAULTS | fields)[column]) for column in _COLUMNS)

    def _is_mounted(self) -> bool:
        """Never through a link, behind which another file system may be mounted."""
        return self.name in _mount_points()

    def _is_mounted_behind_link(self, have: Record | None) -> bool:
        """`mount` itself follows links, and would mount this line once more on each run."""
        if not (have and self.ensure == "mounted" and self.name.startswith("/")):
            return False
        real = os.path.realpath(self.name)
        return real != self.name and real in _mount_points() and real not in self.records(self.target, self.context)

    def read(self) -> Record | None:
        have = self._best(self.target)
        self.mounted = self._is_mounted() or self._is_mounted_behind_link(have)
        return have

    def current_properties(self, needed: Collection[str] = ()) -> dict[str, Json]:
        found = super().current_properties(needed)
        if found["ensure"] == "absent":
            return {"ensure": "ghost" if self.mounted else "absent"}
        return found | {"ensure": "mounted" if self.mounted else "unmounted"}

    @classmethod
    def on_host(cls, type_name: str, context: Context) -> Iterator[tuple[str, Fields]]:
        return ((name, {}) for name in cls.records(cls.default_target, context))

    def plan(self, have: Record | None) -> Iterator[Change]:
        state = ("mounted" if self.mounted else "unmounted") if have else "ghost" if self.mounted else "absent"
        if self.ensure in (None, state) or (have and self.ensure in ("defined", "present")):
            yield from super().plan(have) if have else ()
        else:
            mounts = self.ensure == "mounted" and not self.mounted
            message = f"defined in {self.target}" if mounts else ""
            yield Change("ensure", state, self.ensure, partial(self._bring_about, have), message)
            if mounts:
                yield Change("mounted", False, True, self._mount(), "mounted", satisfies_refresh=True)

    def _bring_about(self, have: Record | None) -> None:
        if not self.absent:
            self.write(have.fields if have else {})
        if self.ensure in ("unmounted", "absent") and self.mounted:
            run(["umount", self.name])
        if self.absent and have:
            self.erase(self.target)

    def _mount(self, *options: str) -> list[str]:
        return ["mount", *options, *(["--fstab", self.target] if self.target != self.default_target else []), self.name]

    def refresh(self) -> list[Action]:
        if self.wanted.get("fstype") == "swap" or not self._is_mounted():
            return []
        return [self._mount("-o", "remount")] if self.remounts else [["umount", self.name], self._mount()]
