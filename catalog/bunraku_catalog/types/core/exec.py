"""exec: a command to run."""

import re
from collections.abc import Iterator

from bunraku_catalog.references import Reference
from bunraku_catalog.schemas import Declarations, Declared
from bunraku_catalog.types.declaring import declare, named, revealed
from bunraku_catalog.values import Value

_PROGRAM = re.compile(r'^(/\S+)|^"([^"]+)"', re.MULTILINE)


def _requires(resource: Declared, given: dict[str, Value], catalog: Declarations) -> Iterator[Reference]:
    yield from named("File", given.get("cwd"))
    yield from named("User", given.get("user"))
    commands = [given.get("command")]
    for guard in (revealed(given.get("onlyif")), revealed(given.get("unless"))):
        commands += guard if isinstance(guard, list) else [guard]
    for command in map(revealed, commands):
        line = command[0] if isinstance(command, list) and command else command
        if isinstance(line, str):
            yield from (Reference("File", bare or quoted) for bare, quoted in _PROGRAM.findall(line))


SCHEMA = declare(
    "exec",
    "creates cwd environment group logoutput onlyif path provider refresh refreshonly returns timeout tries try_sleep "
    "umask unless user",
    namevars=("command",),
    isomorphic=False,
    refreshable=True,
    requires=_requires,
)
