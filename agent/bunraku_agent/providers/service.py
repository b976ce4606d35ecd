"""service: whether it runs, and whether it starts at boot."""

import os
import signal
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any, NamedTuple

from bunraku_agent.errors import Failure
from bunraku_agent.host import processes
from bunraku_agent.host.init_systems import INIT_SYSTEMS, default_init_system
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Action, Change, Context, Provider
from bunraku_agent.providers.features import ignore_unsupported
from bunraku_agent.providers.inverse import Inverse, Place
from bunraku_agent.providers.patterns import matcher
from bunraku_catalog.values import Value
from bunraku_catalog.wire import Json

_ENSURE = {"running": "running", "true": "running", "stopped": "stopped", "false": "stopped"}
_OPTIONAL = frozenset("control enable flags logonaccount logonpassword manifest timeout".split())


class Status(NamedTuple):
    """Each is None if the resource does not manage it."""

    ensure: str | None
    enable: str | None


class _Inverse(Inverse):
    goes = "on request"
    reading_runs_code = True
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


class Service(Provider[Status]):
    inverse = _Inverse()
    names = tuple(INIT_SYSTEMS)
    disturbs = True
    refreshable = True

    def parse(self, given: Attributes) -> None:
        self.ensure = _ENSURE.get(given.choice("ensure", _ENSURE, ""))
        if "provider" not in given:
            self.provider_name = self.context.once("init system", default_init_system)
        system = INIT_SYSTEMS[self.provider_name or ""]
        self.enable = given.choice("enable", system.boot_states) if system.boot_states else None
        self.commands = {verb: self._given_command(verb) for verb in ("start", "stop", "restart", "status")}
        self.has_status, self.has_restart = given.flag("hasstatus", True), given.flag("hasrestart")
        self.binary, self.pattern = given.text("binary"), given.text("pattern")
        if self.pattern:
            matcher(given, "pattern", self.pattern)
        self.name = given.operand("name")
        self.system = system(self.name, given.search_path("path"))
        ignore_unsupported(self, _OPTIONAL)

    def _given_command(self, verb: str) -> list[str] | None:
        """A command line, or an array of arguments."""
        words = self.given.texts(verb)
        if words and len(words) == 1:
            return processes.command_line(words[0]) if words[0] else None
        return words

    def lacks(self) -> str | None:
        return self.system.lacks()

    def read(self) -> Status:
        ensure = self.ensure and ("running" if self._is_running() else "stopped")
        return Status(ensure, self.enable and self.system.boot_state(self.enable))

    def current_properties(self, needed: Collection[str] = ()) -> dict[str, Json]:
        found = {"ensure": "running" if self._is_running() else "stopped"}
        return found | ({"enable": self.system.boot_state("true")} if self.system.boot_states else {})

    @classmethod
    def on_host(cls, type_name: str, context: Context) -> Iterator[tuple[str, dict[str, Value]]]:
        return ((name, {}) for name in INIT_SYSTEMS[default_init_system()].services())

    def plan(self, have: Status) -> Iterator[Change]:
        if have.ensure != self.ensure:
            starts = self.ensure == "running"
            action = partial(self._control, "start" if starts else "stop")
            yield Change("ensure", have.ensure, self.ensure, action, satisfies_refresh=starts)
        if self.enable and have.enable != self.enable:
            yield Change("enable", have.enable, self.enable, partial(self.system.set_boot_state, self.enable))

    def refresh(self) -> Iterator[Action]:
        if not self._is_running():
            return
        has_own = self.has_restart or self.system.always_restarts
        at_once = self.commands["restart"] or (has_own and self.system.command("restart"))
        for verb in ["restart"] if at_once else ["stop", "start"]:
            yield partial(self._control, verb)

    def _command(self, verb: str) -> list[str] | None:
        return self.commands[verb] or self.system.command(verb)

    def _is_running(self) -> bool:
        asks = self.commands["status"] or self.has_status or self.system.always_restarts
        command = self._command("status") if asks else None
        return self._run(command).status == 0 if command else self._find_process() is not None

    def _control(self, verb: str) -> None:
        if verb != "stop":
            self.system.reload_definition()
        if verb == "start" and not self.commands["start"]:
            self.system.unmask()
        command = self._command(verb)
        if not command and verb == "start" and self.binary:
            command = processes.command_line(self.binary)
        if command:
            if (result := self._run(command)).status:
                output = "[output redacted]" if self.given.sensitive else result.complaint + self.system.diagnosis()
                raise Failure(f"Could not {verb} {self.name}: '{' '.join(command)}' returned {result.status}: {output}")
        elif verb == "start":
            raise Failure("Services must specify a start command or a binary")
        elif pid := self._find_process():
            os.kill(pid, signal.SIGTERM)

    def _run(self, command: list[str]) -> processes.Result:
        # A daemon keeps the locale that it is started in, so this is not the C locale of other tools.
        environment = processes.inherited_environment() | {"PATH": processes.search_path()}
        return processes.execute(command, environment)

    def _find_process(self) -> int | None:
        import psutil

        matches = matcher(self.given, "pattern", self.pattern or self.binary or self.name)
        own = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
        for process in psutil.process_iter(["cmdline", "name", "status"]):
            line = " ".join(process.info["cmdline"] or [f"[{process.info['name']}]"])
            if process.pid not in own and process.info["status"] != psutil.STATUS_ZOMBIE and matches(line):
                return int(process.pid)
        return None
