"""cron: a job in a user's crontab, known by the `# Puppet Name:` comment above it."""

import os
import re
import zlib
from collections.abc import Collection, Iterator
from typing import NamedTuple

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.host import accounts
from bunraku_agent.host.disk import to_bytes
from bunraku_agent.host.processes import run, which
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Change, Context, Provider, creation, removal
from bunraku_agent.providers.inverse import Inverse
from bunraku_catalog.values import Value
from bunraku_catalog.wire import Json

_MONTHS = "january february march april may june july august september october november december"
_DAYS = "sunday monday tuesday wednesday thursday friday saturday"
# The least and greatest value of each field, and the names that count up from the least.
_TIMES = {
    "minute": (0, 59, ""),
    "hour": (0, 23, ""),
    "monthday": (1, 31, ""),
    "month": (1, 12, _MONTHS),
    "weekday": (0, 7, _DAYS),
}
_SPECIALS = ("reboot", "yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly", "absent")
_SPOOLS = ("/var/spool/cron/crontabs", "/var/spool/cron/tabs", "/var/spool/cron")
_UNSET: dict[str, Value] = {**dict.fromkeys(_TIMES, "*"), "special": "absent", "environment": []}


class Job(NamedTuple):
    name: str | None
    # Its name, its variables and, last, the job itself.
    lines: list[int]
    fields: dict[str, Value]


def _crontab(user: str, *words: str) -> list[str]:
    return ["crontab", *([] if accounts.find_uid(user) == os.geteuid() else ["-u", user]), *words]


def _lines(user: str, context: Context) -> list[str]:
    def load() -> list[str]:
        result = run(_crontab(user, "-l"), ok=None)
        if result.status and not re.search("no crontab|No such file", result.errors):
            raise Failure(f"Could not read the crontab of {user}: {result.complaint}")
        return result.output.removesuffix("\n").split("\n") if result.output else []

    return context.listing(("crontab", user), load) if accounts.find_user(user) else []


def _jobs(lines: list[str]) -> Iterator[Job]:
    name, own = None, list[int]()
    for number, line in enumerate(map(str.strip, lines)):
        if named := re.fullmatch(r"#.*Puppet Name: (.+)", line):
            name, own = named[1], [number]
        elif re.match(r"\w+\s*=", line):
            own += [number] if name else []
        elif job := re.fullmatch(r"(?!#)(?:@(\w+)|((?:\S+\s+){4}\S+))\s+(.+)", line):
            times = {"special": job[1]} if job[1] else dict(zip(_TIMES, job[2].split(), strict=True))
            variables = [lines[each].strip() for each in own[1:]]
            yield Job(name, [*own, number], {**_UNSET, **times, "command": job[3], "environment": variables})
            name, own = None, []


class _Inverse(Inverse):
    locating = ("name", "user", "target")

    def identity(self, provider: "Cron") -> tuple[str, ...]:
        return provider.user, provider.name

    def locator(self, provider: "Cron") -> dict[str, Json]:
        return {"name": provider.name, "user": provider.user}

    def state(self, provider: "Cron") -> dict[str, Json]:
        return dict(job.fields) if (job := provider.read()) else {}


class Cron(Provider[Job | None]):
    purgeable = True
    inverse = _Inverse()
    names = ("crontab",)

    def parse(self, given: Attributes) -> None:
        self.name = (given.line("name") or given.required("name")).strip()
        self.absent = given.choice("ensure", ("present", "absent")) == "absent"
        user, target = (given.matching(name, r"[^-\s]\S*", "a user's name") for name in ("user", "target"))
        self.user = user or target or accounts.user_name(os.geteuid())
        command = given.matching("command", r"\s*[^\r\n]+\s*", "one line")
        fields: dict[str, Value] = {
            "command": command and command.strip(),
            **{field: self._time(field) for field in _TIMES},
            "special": given.choice("special", _SPECIALS),
            "environment": self._variables(),
        }
        self.wanted = {field: value for field, value in fields.items() if value is not None}
        has_times = any(self.wanted.get(field, "*") != "*" for field in _TIMES)
        if has_times and self.wanted.setdefault("special", "absent") != "absent":
            raise Invalid("give either 'special' or times, not both")

    def _variables(self) -> list[str] | None:
        """One value may hold several lines. Comments among them mean nothing to cron, and are left out."""
        if (values := self.given.texts("environment")) is None:
            return None
        lines = [line.strip() for value in values for line in re.split(r"[\r\n]", value) if value != "absent"]
        variables = [line for line in lines if line and not line.startswith("#")]
        if not all(re.match(r"\w+[ \t]*=", line) for line in variables):
            self.given.refuse("environment", "lines of NAME=value")
        return variables

    def _time(self, field: str) -> str | None:
        least, greatest, names = _TIMES[field]
        numbers = {word: n for n, name in enumerate(names.split(), least) for word in (name, name[:3])}
        values = [str(numbers.get(each.lower(), each)) for each in self.given.texts(field) or ()]
        for value in values:
            in_bounds = value.isdecimal() and least <= int(value) <= greatest
            if not (in_bounds or re.fullmatch(r"absent|\*(/\d+)?|\d+-\d+(/\d+)?", value)):
                self.given.refuse(field, f"from {least} to {greatest}, a range or a step, or an array of those")
        return "*" if values[:1] == ["absent"] else ",".join(values) or None

    def lacks(self) -> str | None:
        return None if which("crontab") else "crontab"

    def _differences(self, job: Job) -> list[str]:
        def comparable(value: Value) -> Value:
            return sorted(value) if isinstance(value, list) else value

        return [field for field, value in self.wanted.items() if comparable(job.fields[field]) != comparable(value)]

    def read(self) -> Job | None:
        jobs = list(_jobs(_lines(self.user, self.context)))
        named = (job for job in jobs if (job.name or _fingerprint(job)) == self.name)
        alike = (job for job in jobs if not job.name and not set(self._differences(job)) - {"environment"})
        return next(named, None) or (next(alike, None) if "command" in self.wanted else None)

    def current_properties(self, needed: Collection[str] = ()) -> dict[str, Json]:
        job = self.read()
        return {**job.fields, "ensure": "present", "user": self.user} if job else {"ensure": "absent"}

    def plan(self, have: Job | None) -> Iterator[Change]:
        if have and self.absent:
            yield removal(self._write)
        elif have:
            for field in self._differences(have):
                yield Change(field, have.fields[field], self.wanted[field], self._write)
        elif not self.absent and (self.wanted or "ensure" in self.given):
            yield creation(self._write)

    def _write(self) -> None:
        self.context.forget(("crontab", self.user))
        job, lines = self.read(), _lines(self.user, self.context)
        fields = (job.fields if job else _UNSET) | self.wanted
        own = []
        if not self.absent:
            if "command" not in fields:
                raise Failure("a new job needs 'command'")
            when = (
                " ".join(fields[each] for each in _TIMES) if fields["special"] == "absent" else f"@{fields['special']}"
            )
            own = [f"# Puppet Name: {self.name}", *fields["environment"], f"{when} {fields['command']}"]
        *heading, last = job.lines if job else [len(lines)]
        new = [*(line for n, line in enumerate(lines[:last]) if n not in heading), *own, *lines[last + 1 :]]
        if new != lines:
            self.context.forget(("crontab", self.user))
            run(_crontab(self.user, "-"), stdin=to_bytes("".join(f"{line}\n" for line in new)))

    @classmethod
    def unmanaged(cls, context: Context) -> Iterator[tuple[str, dict[str, Value]]]:
        spool = next(filter(os.path.isdir, _SPOOLS), None)
        users = sorted(os.listdir(spool)) if spool and os.geteuid() == 0 else [accounts.user_name(os.geteuid())]
        providers = map(context.provider_of, context.catalog.by_type["cron"])
        claimed = {(each.user, job.lines[-1]) for each in providers if isinstance(each, cls) and (job := each.read())}
        for user in users:
            for job in _jobs(_lines(user, context)):
                if (user, job.lines[-1]) not in claimed:
                    title = f"{user}:{job.name or f'unmanaged:{job.lines[-1] + 1}'}"
                    yield title, {"user": user, "name": job.name or _fingerprint(job)}


def _fingerprint(job: Job) -> str:
    """A name for an unnamed job, which stays the same when lines above it go."""
    return f"unmanaged:{zlib.crc32(ascii(job.fields).encode()):08x}"
