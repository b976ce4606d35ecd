"""The programs that start and enable services."""

import os
from glob import escape, glob

from bunraku_agent.errors import Failure
from bunraku_agent.host.processes import run, which


class InitSystem:
    """Plain commands: the resource itself says how to start, stop and ask."""

    programs: tuple[str, ...] = ()
    # The values of `enable` that it can bring about.
    boot_states: tuple[str, ...] = ()
    # Whether `restart` works for every service, whatever `hasrestart` says.
    always_restarts = False

    def __init__(self, name: str, folders: list[str]) -> None:
        self.name, self.folders = name, folders

    def lacks(self) -> str | None:
        return next((program for program in self.programs if not which(program)), None)

    @staticmethod
    def services() -> list[str]:
        """The names of all that the host has."""
        scripts = (os.path.join("/etc/init.d", name) for name in sorted(os.listdir("/etc/init.d")))
        return [os.path.basename(path) for path in scripts if os.path.isfile(path) and os.access(path, os.X_OK)]

    def command(self, verb: str) -> list[str] | None:
        """The command for start, stop, restart or status."""
        return None

    def reload_definition(self) -> None:
        """Has the init system read the service's definition again, if that was edited."""

    def unmask(self) -> None:
        """Lifts a ban on starting the service."""

    def diagnosis(self) -> str:
        return ""

    def boot_state(self, wanted: str) -> str:
        raise NotImplementedError

    def set_boot_state(self, wanted: str) -> None:
        raise NotImplementedError


class Init(InitSystem):
    def _script(self) -> str | None:
        folders = self.folders or ["/etc/init.d", "/etc/rc.d/init.d"]
        paths = (os.path.join(folder, self.name + suffix) for suffix in ("", ".sh") for folder in folders)
        return next(filter(os.path.isfile, paths), None)

    def command(self, verb: str) -> list[str]:
        if (script := self._script()) is None:
            raise Failure(f"Could not find init script for '{self.name}'")
        return [script, verb]


class Debian(Init):
    programs = ("update-rc.d", "service")
    boot_states = ("true", "false")

    def command(self, verb: str) -> list[str]:
        return ["service", self.name, verb] if verb == "status" and not self.folders else super().command(verb)

    def boot_state(self, wanted: str) -> str:
        return "true" if glob(f"/etc/rc[2-5S].d/S[0-9][0-9]{escape(self.name)}") else "false"

    def set_boot_state(self, wanted: str) -> None:
        if wanted == "true":
            # `defaults` leaves alone the links of a service that was disabled.
            run(["update-rc.d", "-f", self.name, "remove"])
        run(["update-rc.d", self.name, "defaults" if wanted == "true" else "disable"])


class RedHat(InitSystem):
    programs = ("chkconfig", "service")
    boot_states = ("true", "false")

    def command(self, verb: str) -> list[str]:
        return ["service", self.name, verb]

    def boot_state(self, wanted: str) -> str:
        result = run(["chkconfig", self.name], ok=None)
        # SUSE's prints the answer, and succeeds either way.
        return "false" if result.status or result.output.split()[-1:] == ["off"] else "true"

    def set_boot_state(self, wanted: str) -> None:
        if wanted == "true":
            run(["chkconfig", "--add", self.name])
            run(["chkconfig", self.name, "on"])
        else:
            run(["chkconfig", "--level", "0123456", self.name, "off"])


class OpenRC(InitSystem):
    programs = ("rc-service", "rc-update")
    boot_states = ("true", "false")

    def command(self, verb: str) -> list[str]:
        return ["rc-service", self.name, verb]

    def _runlevels(self) -> list[str]:
        rows = (line.partition("|") for line in run(["rc-update", "show"]).output.splitlines())
        return [level for name, _, levels in rows if name.strip() == self.name for level in levels.split()]

    def boot_state(self, wanted: str) -> str:
        return "true" if self._runlevels() else "false"

    def set_boot_state(self, wanted: str) -> None:
        verb, levels = ("add", ["default"]) if wanted == "true" else ("del", self._runlevels())
        run(["rc-update", verb, self.name, *levels])


class Systemd(InitSystem):
    programs = ("systemctl",)
    boot_states = ("true", "false", "mask")
    always_restarts = True

    def lacks(self) -> str | None:
        return super().lacks() if _booted_with_systemd() else "a running systemd"

    @staticmethod
    def services() -> list[str]:
        listing = run(["systemctl", "list-unit-files", "--type=service", "--no-legend", "--no-pager"]).output
        names = (line.split()[0] for line in listing.splitlines() if line.strip())
        return [name for name in names if not name.endswith("@.service")]  # A template is no service.

    def _systemctl(self, *words: str) -> list[str]:
        return ["systemctl", *words, "--", self.name]

    def command(self, verb: str) -> list[str]:
        return self._systemctl("is-active" if verb == "status" else verb)

    def reload_definition(self) -> None:
        if run(self._systemctl("show", "--property=NeedDaemonReload"), ok=None).output.strip().endswith("=yes"):
            run(["systemctl", "daemon-reload"])

    def diagnosis(self) -> str:
        command = ["journalctl", "--lines=50", "--since=-5min", "--no-pager", f"--unit={self.name}"]
        return f"\nThe journal says:\n{run(command, ok=None).complaint}" if which("journalctl") else ""

    def unmask(self) -> None:
        # Even if it is not masked: this reloads systemd, whose NeedDaemonReload misses a new file that hides the old.
        run(self._systemctl("unmask"))

    def boot_state(self, wanted: str) -> str:
        result = run(self._systemctl("is-enabled"), ok=None)
        state = result.output.strip()
        if state == "masked" and wanted == "mask":
            return "mask"
        # These units have no [Install] section of their own to act on.
        if state == "indirect" or (state == "static" and wanted != "mask"):
            return wanted
        return "false" if result.status else "true"

    def set_boot_state(self, wanted: str) -> None:
        if wanted == "true":
            self.unmask()
        elif wanted == "mask" and run(self._systemctl("cat"), ok=None).status == 0:
            run(self._systemctl("disable"))
        run(self._systemctl({"true": "enable", "false": "disable", "mask": "mask"}[wanted]))


INIT_SYSTEMS: dict[str, type[InitSystem]] = {
    "systemd": Systemd,
    "debian": Debian,
    "redhat": RedHat,
    "openrc": OpenRC,
    "init": Init,
    "base": InitSystem,
}


def _booted_with_systemd() -> bool:
    return os.path.isdir("/run/systemd/system")  # The test that sd_booted(3) makes.


def default_init_system() -> str:
    if _booted_with_systemd():
        return "systemd"
    if os.path.isdir("/run/openrc"):
        return "openrc"
    usable = (name for name in ("debian", "redhat", "openrc") if all(map(which, INIT_SYSTEMS[name].programs)))
    return next(usable, "init" if os.path.isdir("/etc/init.d") else "base")
