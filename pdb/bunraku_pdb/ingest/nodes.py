"""A node's own row: whether it is active, and when it was last heard from."""

from typing import Any

from sqlalchemy import Row, bindparam, select, update

from bunraku_pdb.ingest.payloads import Submission
from bunraku_pdb.ingest.transaction import Transaction
from bunraku_pdb.tables import environments, nodes, producers
from bunraku_pdb.times import is_outdated

_LOCK = select(nodes).where(nodes.c.certname == bindparam("name")).with_for_update()
_CHANGE = update(nodes).where(nodes.c.id == bindparam("node"))


def lock_known_node(transaction: Transaction, certname: str) -> Row[Any] | None:
    node: Row[Any] | None = transaction.fetch(_LOCK, {"name": certname})
    return node


def lock_node(transaction: Transaction, certname: str) -> Row[Any]:
    """Creates the node if it is new. Its commands then take turns."""
    if node := lock_known_node(transaction, certname):
        return node
    transaction.insert(nodes, [(certname, None, None, None, None, True, None, None, None, None)])
    return transaction.execute(_LOCK, {"name": certname}).one()


def hear_from(transaction: Transaction, node: Row[Any], time: int, **changes: object) -> None:
    """Notes data produced at `time`, which revives a node that became inactive before then."""
    if time != node.last_heard and not is_outdated(time, node.last_heard):
        changes["last_heard"] = time
    inactive_since = [since for since in (node.deactivated, node.expired) if since is not None]
    if any(since != time and not is_outdated(time, since) for since in inactive_since):
        changes |= {"deactivated": None, "expired": None}
        transaction.note_changed_exports()
    if changes:
        transaction.fetch(_CHANGE, {"node": node.id, **changes})


def deactivate(transaction: Transaction, certname: str, time: int) -> bool:
    """False if the node has newer data, and so stays as it is."""
    node = lock_node(transaction, certname)
    if is_outdated(time, node.last_heard):
        return False
    if not is_outdated(time, node.deactivated):
        transaction.execute(_CHANGE, {"node": node.id, "deactivated": time})
        transaction.note_changed_exports()
    return True


def configure_expiration(transaction: Transaction, certname: str, expires: bool, time: int) -> None:
    node = lock_node(transaction, certname)
    if not is_outdated(time, node.expires_facts_updated):
        hear_from(transaction, node, time, expires_facts=expires, expires_facts_updated=time)


def note_origin(transaction: Transaction, submission: Submission, previous: Row[Any] | None) -> None:
    """Lists its environment and producer, unless the submission that it follows had the same."""
    if previous is None or previous.environment != submission.environment:
        transaction.insert(environments, [(submission.environment,)])
    if submission.producer is not None and (previous is None or previous.producer != submission.producer):
        transaction.insert(producers, [(submission.producer,)])
