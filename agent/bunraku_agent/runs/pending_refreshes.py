"""The refreshes that a run left due, and which later run delivers them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from bunraku_agent.ledger.sources import still_exists
from bunraku_agent.transaction.preparation import Prepared
from bunraku_agent.transaction.refreshes import receivers
from bunraku_agent.transaction.state import FORGET_AFTER, State
from bunraku_catalog.resources import Resource

# Between a source and an address. No path holds it.
_OF = "\0"


@contextmanager
def pending_refreshes(source: str, state: State, prepared: Prepared, keeps_new: bool) -> Iterator[bool]:
    """Yields whether this catalog is owed a refresh.

    Two manifests may each have an `Exec[reload]` of their own, so a pending refresh is kept under its source.
    Without `keeps_new`, a run loses refreshes as Puppet's does, but for those that follow from an old one.
    """
    resources = {str(step): step for step in prepared.graph.after if isinstance(step, Resource)}
    for key in list(state.owed):
        owner, scoped, address = key.partition(_OF)
        # A manifest that no longer exists may have been renamed to this one.
        if scoped and address in resources and (owner == source or not still_exists(owner)):
            state.owed[address] = state.owed.pop(key)
        elif owner == source and state.owed[key] < time.time() - FORGET_AFTER:
            del state.owed[key]  # Its resource has left the catalog.
    old = [resources[address] for address in state.owed if address in resources]
    following = set(old)
    for resource in old:
        old += (found := set(receivers(prepared, resource)) - following)
        following |= found
    try:
        yield bool(old)
    finally:
        for address in [each for each in state.owed if each in resources]:
            since = state.owed.pop(address)
            if keeps_new or resources[address] in following:
                state.owed[f"{source}{_OF}{address}"] = since
