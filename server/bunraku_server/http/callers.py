"""Who makes a request."""

from dataclasses import dataclass
from typing import get_args

from bunraku_server.fleet.audit import Actor
from bunraku_server.fleet.sessions import Session
from bunraku_server.fleet.tokens import Role, Token
from bunraku_server.http.peers import Peer

_ROLES = get_args(Role)


@dataclass(frozen=True, slots=True)
class Caller:
    """The holder of a token or of a certificate, a signed-in person, or a stranger. It is never two of these."""

    peer: Peer | None = None
    token: Token | None = None
    session: Session | None = None

    def __str__(self) -> str:
        if self.session:
            return f"the {self.session.role} {self.session.name}"
        if self.token:
            return f"the {self.token.role}'s token {self.token.name}"
        return self.peer.name if self.peer else "a client without a certificate"

    @property
    def role(self) -> Role | None:
        if self.session:
            return self.session.role
        if self.token:
            return self.token.role
        return "admin" if self.peer and self.peer.is_admin else None

    def is_at_least(self, role: Role) -> bool:
        return self.role in _ROLES[_ROLES.index(role) :]

    @property
    def actor(self) -> Actor:
        """For routes that are closed to strangers."""
        if self.session:
            return Actor(self.session.name, "console")
        if self.token:
            return Actor(self.token.name, "token")
        assert self.peer is not None
        return Actor(self.peer.name, "certificate")
