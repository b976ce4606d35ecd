"""exec: a command, and the guards that decide whether it runs."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from typing import Any, TypeAlias

from bunraku_agent.errors import Failure, Invalid, TimedOut
from bunraku_agent.host import accounts, processes
from bunraku_agent.providers.attributes import Attributes, as_text
from bunraku_agent.providers.base import Action, Change, Provider
from bunraku_catalog.values import Value

# A command line, or arguments that no shell sees.
Command: TypeAlias = str | list[str]


class Exec(Provider[bool]):
    names = ("posix", "shell")
    disturbs = True
    refreshable = True

    def parse(self, given: Attributes) -> None:
        # The output of any command can repeat a secret that it was given.
        self.secret = bool(given.sensitive)
        self.path = given.search_path("path")
        self.cwd = given.path("cwd")
        self.user, self.group = given.text("user"), given.text("group")
        self.creates = given.each_matching("creates", r"(?s)/.*", "a fully qualified path") or []
        self.refreshonly = given.flag("refreshonly")
        self.returns = [int(code) for code in given.each_matching("returns", r"-?[0-9]+", "exit codes") or ["0"]]
        self.timeout, self.pause = given.seconds("timeout", 300), given.seconds("try_sleep", 0)
        self.tries = given.integer("tries", least=1) or 1
        self.logoutput = given.choice("logoutput", ("true", "false", "on_failure"), "on_failure")
        umask = given.matching("umask", r"0?[0-7]{1,4}", "an octal number, such as '022'")
        self.umask = -1 if umask is None else int(umask, 8)
        self.variables = self._variables()
        self.unless, self.onlyif = self._guards("unless"), self._guards("onlyif")
        refresh = given.raw("refresh")
        self.on_refresh = None if refresh is None else self._command("refresh", refresh)
        if "command" not in given:
            raise Invalid("'command' is required")
        self.command = self._command("command", given.raw("command"))
        if self.provider_name == "posix" and not self.path:
            for command in filter(None, [self.command, self.on_refresh, *self.unless, *self.onlyif]):
                if not _program(command).startswith("/"):
                    raise Invalid(f"'{self._shown(_program(command))}' is not qualified and no path was specified")
        if self.user and os.geteuid() != 0 and accounts.find_uid(self.user) != os.geteuid():
            raise Invalid("only root can execute commands as other users", "user")

    def _variables(self) -> dict[str, str]:
        variables = {}
        for setting in self.given.each_matching("environment", r"(?s).*\w=.*", "NAME=value") or ():
            if found := re.search(r"(?ms)^(\w+)=(.*)", setting):
                variables[found[1]] = found[2]
            else:
                self.say("warning", f"'{self._shown(setting.partition('=')[0])}' cannot be a variable, and is not set")
        return variables

    def _guards(self, name: str) -> list[Command]:
        value = self.given.raw(name)
        return [
            self._command(name, each) for each in (value if isinstance(value, list) else [value]) if each is not None
        ]

    def _command(self, name: str, value: Value) -> Command:
        if isinstance(value, str) and value.strip():
            return value
        if not (isinstance(value, list) and value and all(isinstance(word, str | int | float) for word in value)):
            self.given.refuse(name, "a command, as a string or an array of strings")
        return [as_text(word) for word in value]

    def read(self) -> bool:
        return not self.refreshonly and self._guards_allow()

    def plan(self, have: bool) -> Iterator[Change]:
        if have:
            yield Change(
                "returns", "notrun", [str(code) for code in self.returns], self._execute, "executed successfully"
            )

    def refresh(self) -> Iterator[Action]:
        if self._guards_allow():
            yield self._execute if self.on_refresh is None else self._run_refresh_command

    def _guards_allow(self) -> bool:
        if any(map(os.path.exists, self.creates)):
            return False
        try:
            return all(self._guard(command) != 0 for command in self.unless) and all(
                self._guard(command) == 0 for command in self.onlyif
            )
        except TimedOut:
            self.say("err", "A guard exceeded the timeout, so the command is not run")
            return False

    def _guard(self, command: Command) -> int:
        result = self._run(command)
        self._log_output("debug", result.output)
        return result.status

    def _run_refresh_command(self) -> None:
        assert self.on_refresh is not None
        # Puppet does not hold this command to `returns`.
        if (status := self._guard(self.on_refresh)) not in self.returns:
            self.say("warning", f"'{self._shown(self.on_refresh)}' returned {status}")

    def _execute(self) -> None:
        for attempt in range(self.tries):
            time.sleep(self.pause if attempt else 0)
            result = self._run(self.command)
            if succeeded := result.status in self.returns:
                break
        if self.logoutput == "true" or (self.logoutput == "on_failure" and not succeeded):
            self._log_output(self.loglevel, result.output)
        if not succeeded:
            outcome = f"returned {result.status}" if result.status >= 0 else f"was ended by signal {-result.status}"
            raise Failure(f"'{self._shown(self.command)}' {outcome} instead of one of {self.returns}")

    def _log_output(self, level: str, output: str) -> None:
        for line in ["[output redacted]"] if self.secret and output else output.splitlines():
            self.say(level, line, "returns")

    def _shown(self, command: Command) -> str:
        return "[command redacted]" if self.secret else command if isinstance(command, str) else " ".join(command)

    def _run(self, command: Command) -> processes.Result:
        if self.cwd and not os.path.isdir(self.cwd):
            raise Failure(f"Working directory {self.cwd} does not exist")
        to_arguments = processes.shell if self.provider_name == "shell" else processes.command_line
        arguments = to_arguments(command) if isinstance(command, str) else command
        if self.provider_name == "posix":
            self._require_program(_program(command))
        path = {"PATH": ":".join(self.path)} if self.path else {}
        environment = processes.inherited_environment() | path | self.variables
        options = {"cwd": self.cwd, "umask": self.umask, **self._identity()}
        result = processes.execute(arguments, environment, timeout=self.timeout, **options)
        if result.status == 127:  # The shell's word for a command that it could not find.
            raise Failure("Could not find a command" if self.secret else result.complaint or "The command returned 127")
        return result

    def _require_program(self, program: str) -> None:
        if program.startswith("/") and os.path.exists(program):
            if not (os.path.isfile(program) and os.access(program, os.X_OK)):
                raise Failure(f"'{self._shown(program)}' is not executable")
        elif not any(shutil.which(os.path.join(self.cwd or "", folder, program)) for folder in self.path):
            raise Failure(f"Could not find command '{self._shown(program)}'")

    def _identity(self) -> dict[str, Any]:
        identity: dict[str, Any] = {}
        if self.user and os.geteuid() == 0:
            if (user := accounts.find_user(self.user)) is None:
                raise Failure(f"Could not find user {self.user}")
            groups = os.getgrouplist(user.pw_name, user.pw_gid)
            identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": groups}
        return identity | ({"group": accounts.gid_of(self.group)} if self.group else {})


def _program(command: Command) -> str:
    if isinstance(command, list):
        return command[0]
    quoted = re.match(r""""([^"]+)"|'([^']+)'""", command.lstrip())
    return (quoted[1] or quoted[2]) if quoted else command.split()[0]
