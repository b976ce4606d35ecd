"""Tokens, by which people and programs call the server without a certificate."""

import hashlib
import re
import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import Literal, NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.dialects import postgresql, sqlite

from bunraku_catalog.wire import Json
from bunraku_pdb.times import format_time, now
from bunraku_server.data.folder import DataDir
from bunraku_server.errors import BadRequest, Conflict, NotFound, Unauthorized
from bunraku_server.fleet.audit import Actor, AuditLog
from bunraku_server.fleet.tables import tokens

# Each may do all that those before it may.
Role = Literal["viewer", "operator", "admin"]

# It lets a scanner for leaked secrets know one.
_PREFIX = "bunraku_"
_NAME = re.compile(r"\w[\w.@-]{0,63}", re.ASCII)
_LONGEST_LIFE = timedelta(days=5 * 365)
_KNOWN = select(*tokens.c["name", "role", "created", "expires"])


class Token(NamedTuple):
    """What is known of a token. Its own text is not."""

    name: str
    role: Role
    created: int
    expires: int

    def describe(self) -> dict[str, Json]:
        state = "active" if self.expires > now() else "expired"
        times = {"created": format_time(self.created), "expires": format_time(self.expires)}
        return {"name": self.name, "role": self.role, "state": state, **times}


class Tokens:
    """They are read from the database each time, so a revocation holds at once on every server."""

    def __init__(self, data: DataDir) -> None:
        self._engine = data.engine
        self._writing = data.engine.execution_options(write=True, durable=True)
        self._insert = sqlite.insert if data.engine.name == "sqlite" else postgresql.insert
        self._audit = AuditLog(data)

    def create(self, actor: Actor, name: str, role: Role, life: timedelta) -> dict[str, Json]:
        """Gives its description with `token`, which can never be shown again. An expired one's name is free."""
        if not _NAME.fullmatch(name):
            raise BadRequest(
                "a token's name has up to 64 letters, digits and `_.@-`, and starts with a letter or digit"
            )
        if not timedelta(seconds=1) <= life <= _LONGEST_LIFE:
            raise BadRequest("a token must last at least a second, and at most 5 years")
        text = _PREFIX + secrets.token_hex(32)
        token = Token(name, role, start := now(), start + life // timedelta(milliseconds=1))
        row = token._asdict() | {"digest": digest_of(text)}
        statement = self._insert(tokens).values(row)
        statement = statement.on_conflict_do_update(index_elements=["name"], set_=row, where=tokens.c.expires <= start)
        with self._writing.begin() as connection:
            if connection.scalar(statement.returning(tokens.c.name)) is None:
                raise Conflict(f"there is a token named {name} already: revoke it, or choose another name")
            detail = f"{role} until {format_time(token.expires)}"
            self._audit.record_in(connection, actor, "create-token", [name], detail)
        return token.describe() | {"token": text}

    def listed(self) -> list[dict[str, Json]]:
        with self._engine.connect() as connection:
            return [token.describe() for token in sorted(Token(*row) for row in connection.execute(_KNOWN))]

    def revoke(self, actor: Actor, names: Sequence[str]) -> list[dict[str, Json]]:
        """All of them, or none."""
        statement = delete(tokens).where(tokens.c.name.in_(list(filter(_NAME.fullmatch, names))))
        with self._writing.begin() as connection:
            revoked = sorted(Token(*row) for row in connection.execute(statement.returning(*_KNOWN.selected_columns)))
            if unknown := set(names) - {token.name for token in revoked}:
                # Somebody may have given a token itself, which must not reach the log.
                shown = "of that name" if min(unknown).startswith(_PREFIX) else f"named {min(unknown)!r}"
                raise NotFound(f"there is no token {shown}, so none was revoked")
            self._audit.record_in(connection, actor, "revoke-token", names)
        return [token.describe() | {"state": "revoked"} for token in revoked]

    def holder(self, text: str) -> Token:
        with self._engine.connect() as connection:
            row = connection.execute(_KNOWN.where(tokens.c.digest == digest_of(text))).first()
        if row is None:
            raise Unauthorized("the token is unknown, or has been revoked")
        if (token := Token(*row)).expires <= now():
            raise Unauthorized(f"the token {token.name} expired at {format_time(token.expires)}")
        return token


def digest_of(text: str) -> str:
    """For 256 random bits, which need neither a salt nor a slow hash."""
    return hashlib.sha256(text.encode()).hexdigest()
