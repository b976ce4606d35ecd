"""apt_key: a key that apt trusts, through apt-key."""

import re
from collections.abc import Iterator
from functools import partial

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.host.disk import to_bytes
from bunraku_agent.host.processes import run, which
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Change, Provider, creation, removal

_LISTING = ["--no-tty", "--with-colons", "--fingerprint"]


def _keys(listing: str) -> dict[str, bool]:
    """Each primary key's fingerprint, and whether it has expired."""
    found = re.findall(r"(?m)^pub:([^:]*):.*\n(?:(?!fpr|pub).*\n)*fpr:+([0-9A-F]+):", listing)
    return {fingerprint: validity == "e" for validity, fingerprint in found}


class AptKey(Provider[dict[str, bool]]):
    names = ("apt_key",)
    disturbs = True

    def parse(self, given: Attributes) -> None:
        given.matching("id", r"(0x)?([0-9a-fA-F]{8}|[0-9a-fA-F]{16}|[0-9a-fA-F]{40})", "8, 16 or 40 hexadecimal digits")
        self.id = given.required("id").removeprefix("0x").upper()
        self.absent, self.renews = given.choice("ensure", ("present", "absent")) == "absent", given.flag("refresh")
        self.content = given.text("content")
        self.source = given.matching("source", r"(/|https?://).*", "a full path, or an http or https URL")
        self.server, self.options = given.word("server") or "keyserver.ubuntu.com", given.text("options")
        given.choice("weak_ssl", ("false",))
        if self.content and self.source:
            raise Invalid("give either 'content' or 'source'")
        if len(self.id) < 40:
            self.say("warning", "A short id can be forged. Give the key's whole fingerprint.")

    def lacks(self) -> str | None:
        return next((program for program in ("apt-key", "gpg") if not which(program)), None)

    def read(self) -> dict[str, bool]:
        keys = self.context.listing("apt keys", lambda: _keys(run(["apt-key", "adv", "--list-keys", *_LISTING]).output))
        return {fingerprint: expired for fingerprint, expired in keys.items() if fingerprint.endswith(self.id)}

    def plan(self, have: dict[str, bool]) -> Iterator[Change]:
        if have and self.absent:
            yield removal(partial(run, ["apt-key", "del", self.id]))
        elif not self.absent and (not have or (self.renews and all(have.values()))):
            yield creation(self._add)

    def _add(self) -> None:
        if not (self.content or self.source):
            options = ["--keyserver-options", self.options] if self.options else []
            run(["apt-key", "adv", "--no-tty", "--keyserver", self.server, *options, "--recv-keys", self.id])
            return
        data = b"".join(self.context.sources.content(self.source)) if self.source else to_bytes(self.content or "")
        offered = _keys(run(["apt-key", "adv", *_LISTING, "--show-keys"], stdin=data).output)
        if not any(fingerprint.endswith(self.id) for fingerprint in offered):
            raise Failure(f"The key that was given is {', '.join(offered) or 'unreadable'}, not {self.id}")
        run(["apt-key", "add", "-"], stdin=data)
