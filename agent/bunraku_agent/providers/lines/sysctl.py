"""sysctl, a line of sysctl.conf; and sysctl_runtime, the value that the kernel has now."""

from collections.abc import Iterator

from bunraku_agent.errors import Failure
from bunraku_agent.host.disk import read_text
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Change, Provider
from bunraku_agent.providers.lines.records import Fields, Records


def _key(given: Attributes) -> str:
    return given.matching("name", r"(?!.*\.\.)[\w-][^\s=]*", "a kernel parameter's name") or given.required("name")


class Sysctl(Records):
    purgeable = True
    default_target = "/etc/sysctl.conf"

    def parse(self, given: Attributes) -> None:
        self.name, value = _key(given), given.line("val")
        self.want(given, val=value and value.strip())

    @classmethod
    def parse_line(cls, line: str) -> Fields | None:
        name, equals, value = map(str.strip, line.partition("="))
        return {"name": name, "val": value} if equals and not name.startswith(";") else None

    def format(self, fields: Fields) -> str:
        if "val" not in fields:
            raise Failure("a new entry needs 'val'")
        return f"{self.name}={fields['val']}"


class SysctlRuntime(Provider[str | None]):
    names = ("sysctl_runtime",)

    def parse(self, given: Attributes) -> None:
        self.name, self.value = _key(given), given.line("val")
        # By sysctl.d(5): if the first separator is a dot, dots and slashes change places.
        dotted = "/" not in self.name.partition(".")[0]
        self.path = "/proc/sys/" + (self.name.translate(str.maketrans("./", "/.")) if dotted else self.name)
        if ".." in self.path.split("/"):
            given.refuse("name", "a kernel parameter's name")

    def read(self) -> str | None:
        return read_text(self.path)

    def plan(self, have: str | None) -> Iterator[Change]:
        if have is None:
            raise Failure(f"This kernel has no parameter {self.name}")
        if self.value is not None and have.split() != self.value.split():
            yield Change("val", have.strip(), self.value, self._write)

    def _write(self) -> None:
        with open(self.path, "wb", buffering=0) as file:
            file.write(f"{self.value}\n".encode())
