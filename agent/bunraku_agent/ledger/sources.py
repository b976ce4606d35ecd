"""The source of a ledger entry: the agent, code given with -e, or a manifest's path."""

import os

AGENT, INLINE = "agent", "-e"


def still_exists(source: str) -> bool:
    return source in (AGENT, INLINE) or os.path.lexists(source)


def described(source: str) -> str:
    return {AGENT: "the agent's catalog", INLINE: "code given with -e"}.get(source, source)
