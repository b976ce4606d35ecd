"""ssh_authorized_key and sshkey: who may log in, and which hosts are known."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.host import accounts
from bunraku_agent.host.text_files import TextFile
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Change, Context
from bunraku_agent.providers.inverse import Place
from bunraku_agent.providers.lines.records import Fields, LineInverse, Record, Records
from bunraku_catalog.paths import ancestors
from bunraku_catalog.resources import Resource

_SHORT_TYPES = {
    "dsa": "ssh-dss",
    "rsa": "ssh-rsa",
    "ed25519": "ssh-ed25519",
    "ecdsa-sk": "sk-ecdsa-sha2-nistp256@openssh.com",
    "ed25519-sk": "sk-ssh-ed25519@openssh.com",
}
_TYPE = r"(?:sk-)?(?:ssh-(?:dss|rsa|ed25519)|ecdsa-sha2-nistp(?:256|384|521))(?:(?:-cert-v01)?@openssh\.com)?"
_QUOTED = r'"(?:\\"|[^"])*+"'
# Wider than what sshd accepts, so that a purge misses no key: any words, then a type of any of OpenSSH's families.
_AUTHORIZED = re.compile(
    rf"""((?:(?:{_QUOTED}|\\"|[^\s"])++\s+)*?)((?:ssh|sk|ecdsa|ed25519|rsa-sha2|webauthn)-[\w@.-]+)\s+(\S+)\s*(.*)"""
)


def purged_files(context: Context) -> set[str]:
    """The real paths of the files that `purge_ssh_keys` covers."""
    return context.once("purged key files", set)


def _options(text: str) -> list[str]:
    return [] if text == "absent" else re.findall(rf"(?:{_QUOTED}|[^\s,])+", text)


def _key_type(given: Attributes) -> str | None:
    kind = given.matching("type", "|".join([_TYPE, *_SHORT_TYPES]), "a key type, such as ssh-ed25519")
    return kind and _SHORT_TYPES.get(kind, kind)


class _Inverse(LineInverse):
    locating = ("name", "user", "target", "drop_privileges")

    def identity(self, provider: Any) -> tuple[str, ...]:
        return provider.given.path("target") or f"~{provider.user}", provider.name

    def _file(self, provider: Any) -> str:
        user = accounts.find_user(provider.user) if provider.user else None
        return str(provider.target or os.path.join(user.pw_dir if user else "/nonexistent", ".ssh/authorized_keys"))

    def obstacle(self, provider: Any, going: Collection[Place], named: bool) -> str | None:
        kind, file, _ = self.place(provider)
        if named or any((kind, file, name) not in going for name in provider.records(file, provider.context)):
            return None
        return f"it would leave {file} without a key, so it goes only if --remove names it"


class AuthorizedKey(Records):
    inverse = _Inverse()
    default_target = ""
    required = ("type", "key")

    def parse(self, given: Attributes) -> None:
        self.name = given.line("name") or given.required("name")
        self.user, self.drops_privileges = given.text("user"), given.flag("drop_privileges", True)
        options = given.each_matching("options", r'[-\w]+(="[^\r\n]*")?', 'an array, each of NAME or NAME="value"')
        self.want(given, type=_key_type(given), key=given.word("key"), options=_options(",".join(options or ())))
        if not (self.user or self.target):
            raise Invalid("'user' or 'target' is required")

    @classmethod
    def parse_line(cls, line: str) -> Fields | None:
        if not (found := _AUTHORIZED.fullmatch(line)):
            return None
        options, kind, key, comment = found.groups("")
        name = re.sub(r"[\r\0]", " ", comment or f"unnamed-{key[-16:]}")
        return {"name": name, "type": kind, "key": key, "options": _options(options)}

    def format(self, fields: Fields) -> str:
        return " ".join(filter(None, (",".join(fields["options"]), fields["type"], fields["key"], self.name)))

    def _privileges(self) -> AbstractContextManager[None]:
        user = accounts.find_user(self.user) if self.user else None
        if self.user and not user:
            raise Failure(f"Could not find user {self.user}")
        if user and self.drops_privileges:
            return accounts.acting_as(user)
        for path in filter(os.path.exists, [self.target, *ancestors(self.target)]):
            status = os.stat(path)
            if status.st_uid not in (0, os.geteuid()) or (status.st_mode & 0o022 and not status.st_mode & 0o1000):
                raise Failure(f"Others can write to {path}, so it is not written with this agent's own rights")
        return nullcontext()

    def read(self) -> Record | None:
        if self.user:
            if (user := accounts.find_user(self.user)) is None:
                return None
            self.target = self.target or os.path.join(user.pw_dir, ".ssh/authorized_keys")
        with self._privileges():
            self._has_namesakes = len(self.matching(self.target)) > 1
            return self._best(self.target)

    def plan(self, have: Record | None) -> Iterator[Change]:
        yield from super().plan(have)
        # A purge goes by name, so it leaves to this resource the other lines that have its name.
        purged = have and self._has_namesakes and os.path.realpath(self.target) in purged_files(self.context)
        if purged and not self.absent:
            yield Change("key", "several", "one", self._erase_namesakes, "removed the other keys of this name")

    def _erase_namesakes(self) -> None:
        with self._privileges():
            file, kept = TextFile.load(self.target), self._best(self.target)
            for record in reversed(self.matching(self.target)):
                if record != kept:
                    del file.lines[record.lines]
            self.save(file)

    def write(self, kept: Fields) -> None:
        with self._privileges():
            if not os.path.isdir(folder := os.path.dirname(self.target)):
                os.mkdir(folder, 0o700 if self.drops_privileges else 0o755)
            super().write(kept)

    def erase(self, path: str) -> None:
        with self._privileges():
            super().erase(path)

    def save(self, file: TextFile) -> None:
        # sshd reads the file as the user, so one that root keeps must be open to all.
        private = self.user and self.drops_privileges
        file.save(0o600 if private else 0o644)
        if private:
            os.chmod(file.path, 0o600)


class KnownHost(Records):
    purgeable = True
    default_target = "/etc/ssh/ssh_known_hosts"
    required = ("type", "key")

    def parse(self, given: Attributes) -> None:
        self.name = given.matching("name", r"[^\s,#]+", "a name without spaces or commas") or given.required("name")
        self.kind = _key_type(given)
        aliases = given.each_matching("host_aliases", r"[^\s,]+", "an array of names without spaces or commas")
        self.want(given, type=self.kind, key=given.word("key"), host_aliases=aliases)

    @classmethod
    def parse_line(cls, line: str) -> Fields | None:
        if len(words := line.split(maxsplit=3)) < 3 or line.startswith("@"):
            return None
        name, *aliases = words[0].split(",")
        return {"name": name, "host_aliases": aliases, "type": words[1], "key": words[2], "comment": words[3:]}

    def format(self, fields: Fields) -> str:
        hosts = ",".join([self.name, *fields.get("host_aliases", ())])
        return " ".join([hosts, fields["type"], fields["key"], *fields.get("comment", ())])

    def as_reported(self) -> Resource:
        """Puppet's reports call it NAME@TYPE, whatever its title."""
        title = f"{self.name}@{self.kind}" if self.kind else self.resource.reference.title
        return replace(self.resource, reference=self.resource.reference._replace(title=title))

    def matching(self, path: str) -> list[Record]:
        return [record for record in super().matching(path) if self.kind in (None, record.fields["type"])]

    @classmethod
    def unmanaged(cls, context: Context) -> Iterator[tuple[str, Fields]]:
        providers = map(context.provider_of, context.catalog.by_type["sshkey"])
        declared = {(each.name, each.kind) for each in providers if isinstance(each, cls)}
        for name, records in cls.records(cls.default_target, context).items():
            for kind in dict.fromkeys(record.fields["type"] for record in records):
                if declared.isdisjoint({(name, kind), (name, None)}) and re.fullmatch(_TYPE, kind):
                    yield f"{name}@{kind}", {}
