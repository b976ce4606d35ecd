"""dnfmodule: a module of DNF. Its stream stands for a version, and its profile for a flavor."""

import re

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.host.disk import read_text
from bunraku_agent.host.processes import run
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.package.manager import Installed, Manager


class DnfModule(Manager):
    program = "dnf"
    database = "dnfmodule"
    disables = True

    def parse(self, given: Attributes) -> None:
        self.flavor, self.enable_only = given.word("flavor"), given.flag("enable_only")
        disabled = given.raw("ensure") == "disabled"
        if sum(map(bool, (self.flavor, self.enable_only, disabled))) > 1:
            raise Invalid("give only one of 'flavor', `enable_only => true` and `ensure => disabled`")

    def _state(self) -> dict[str, str]:
        """From dnf's own record, which needs no repository to be reachable."""
        text = read_text(f"/etc/dnf/modules.d/{self.name}.module") or ""
        return dict(re.findall(r"(?m)^(\w+)[ \t]*=[ \t]*(.*?)[ \t]*$", text))

    def find(self) -> Installed | None:
        state = self._state()
        if state.get("state") == "disabled":
            return Installed(self.name, ("disabled",))
        return Installed(self.name, (state.get("stream", ""),)) if state.get("state") == "enabled" else None

    def newest(self, have: Installed) -> str:
        return have.versions[0]

    def satisfies(self, version: str, wanted: str) -> bool:
        return version == wanted

    def choose(self, wanted: str) -> str:
        return wanted

    def other_flavor(self, have: Installed) -> tuple[str, str] | None:
        profiles = re.findall(r"[^,\s]+", self._state().get("profiles", ""))
        if not self.flavor or self.flavor in profiles:
            return None
        return ",".join(profiles) or "absent", self.flavor

    def _module(self, verb: str, specification: str) -> None:
        run([self.program, "--assumeyes", "module", verb, specification])

    def install(self, version: str | None, have: Installed | None) -> None:
        if version == "disabled":
            self._module("disable", self.name)
            return
        if have:
            self.remove(have, purge=False)  # dnf refuses to switch from one stream to another.
        stream = f"{self.name}:{version}" if version else self.name
        if self.enable_only:
            self._module("enable", stream)
        elif self.flavor:
            self._module("install", f"{stream}/{self.flavor}")
        else:
            self._install_default_profile(stream)

    def _install_default_profile(self, stream: str) -> None:
        try:
            self._module("install", stream)
        except Failure as error:
            # A stream without a default profile can only be enabled.
            if not re.search(r"(missing|broken) groups or modules: ", str(error)):
                raise
            self._module("enable", stream)

    def remove(self, have: Installed, purge: bool) -> None:
        if self._state().get("profiles"):
            self._module("remove", self.name)
        self._module("reset", self.name)

    def dependents(self, have: Installed) -> list[str]:
        raise Failure(f"dnf cannot tell what else would go with the module {self.name}")
