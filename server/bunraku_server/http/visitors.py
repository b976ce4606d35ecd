"""Who holds the server's connections, and which of them goes when there are too many."""

import contextlib
import resource
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from bunraku_server.http.peers import Peer, origin_of
from bunraku_server.http.proxy import Address

_SPARE_FILES = 128  # for the database, the workers and the like
_MOST_STRANGERS = 2048
_FEW_CONNECTIONS = 8


class Session(Protocol):
    """A connection that has got as far as HTTP."""

    def is_dispensable(self) -> bool:
        """Whether it is idle, or only waits for an order."""

    def abort(self) -> None: ...


@dataclass(eq=False, slots=True)
class Visitor:
    """One connection, from the moment that it is accepted. It is a stranger until it shows a certificate."""

    connection: socket.socket
    address: Address
    peer: Peer | None = None
    session: Session | None = None

    def is_idle(self) -> bool:
        return self.session is None or self.session.is_dispensable()

    def drop(self) -> None:
        if self.session:
            self.session.abort()
        else:
            with contextlib.suppress(OSError):  # What is waiting for its handshake then fails, and closes it.
                self.connection.shutdown(socket.SHUT_RDWR)


class _Groups:
    """Visitors by a name that they share, oldest first."""

    def __init__(self) -> None:
        self.names: dict[Visitor, str] = {}
        self._members: dict[str, dict[Visitor, None]] = {}

    def __len__(self) -> int:
        return len(self.names)

    def add(self, visitor: Visitor, name: str) -> None:
        self.names[visitor] = name
        self._members.setdefault(name, {})[visitor] = None

    def discard(self, visitor: Visitor) -> None:
        if (name := self.names.pop(visitor, None)) is not None:
            del self._members[name][visitor]
            if not self._members[name]:
                del self._members[name]

    def largest(self) -> dict[Visitor, None]:
        return max(self._members.values(), key=len, default={})


class Visitors:
    """The open connections of all the listeners. No address has a limit, since a whole fleet may share one."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._strangers = _Groups()  # by address
        self._known = _Groups()  # by certname

    def make_room(self) -> bool:
        """Drops a connection if one more would be too many. False if each is a different client's open request."""
        files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = min(self._most, max(files - _SPARE_FILES, files // 2) // 2)  # Each may be sending a file.
        strangers = len(self._strangers)
        is_full = strangers + len(self._known) >= most
        if not is_full and strangers < _MOST_STRANGERS:
            return True
        # Nodes are strangers too until their handshake is over, so a quarter of the room stays theirs.
        leaving = (
            self._stranger() if strangers > min(most // 4, _MOST_STRANGERS - 1) else self._node() or self._stranger()
        )
        if leaving:
            self.discard(leaving)
            leaving.drop()
        return leaving is not None

    def add(self, visitor: Visitor) -> None:
        self._strangers.add(visitor, origin_of(visitor.address[0]))

    def regroup(self, visitor: Visitor) -> None:
        """Call it when a stranger's address or certname has become known."""
        if visitor in self._strangers.names:
            self._strangers.discard(visitor)
            if visitor.peer is None:
                self.add(visitor)
            else:
                self._known.add(visitor, visitor.peer.name)

    def discard(self, visitor: Visitor) -> None:
        self._strangers.discard(visitor)
        self._known.discard(visitor)

    def _stranger(self) -> Visitor | None:
        """The oldest, even if it is in a request: the newest may be nodes that share its address."""
        return next(iter(self._strangers.largest()), None)

    def _node(self) -> Visitor | None:
        crowd = self._known.largest()
        if len(crowd) > _FEW_CONNECTIONS:
            return _first_idle(crowd) or next(iter(crowd))
        return _first_idle(self._known.names)


def _first_idle(visitors: Iterable[Visitor]) -> Visitor | None:
    return next(filter(Visitor.is_idle, visitors), None)
