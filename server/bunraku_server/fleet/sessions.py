"""The console's sign-in links and sessions. They are in the database, so each server of a cluster knows them all."""

import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated, Literal, NamedTuple, get_args

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Connection, Table, delete, func, insert, or_, select, true, update

from bunraku_catalog.wire import Json
from bunraku_pdb.times import format_time
from bunraku_server.console_settings import public_url
from bunraku_server.data.folder import DataDir
from bunraku_server.errors import BadRequest, Conflict, Forbidden, Gone, NotFound
from bunraku_server.fleet.audit import Actor, AuditLog
from bunraku_server.fleet.clock import shared_now
from bunraku_server.fleet.tables import console_links as links
from bunraku_server.fleet.tables import console_sessions as sessions
from bunraku_server.fleet.tables import tokens
from bunraku_server.fleet.tokens import Role, Token, digest_of
from bunraku_server.settings import ServerSettings

LINK_PATH = "/sign-in/link"

_ROLES = get_args(Role)
_LONGEST_NAME = 253
_MOST_OF_A_TOKEN = 100
_MILLISECOND = timedelta(milliseconds=1)
_LONGEST_TIME_UNNOTED = 60_000


class NewLink(BaseModel):
    """The body of a request for a link."""

    model_config = ConfigDict(extra="forbid")
    name: Annotated[str | None, Field(description="Whom it signs in. Default: the caller.")] = None
    role: Annotated[Role | None, Field(description="Default: the caller's.")] = None


class Person(NamedTuple):
    """Who signs in. `token` is the digest of the token that vouches for them, if one does."""

    name: str
    role: Role
    token: str | None = None


class Session(NamedTuple):
    """What is known of a session. The secret in its cookie is not."""

    id: str
    name: str
    role: Role
    via: Literal["link", "oidc"]
    client: str
    created: int
    seen: int
    idle_timeout: int
    expires: int

    def describe(self) -> dict[str, Json]:
        ends = min(self.expires, self.seen + self.idle_timeout)
        times = {"created": format_time(self.created), "seen": format_time(self.seen), "expires": format_time(ends)}
        return {"id": self.id, "name": self.name, "role": self.role, "via": self.via, "client": self.client, **times}


_KNOWN = sessions.c[Session._fields]


class Sessions:
    """They are read from the database each time, so one that is ended is ended at once on every server."""

    def __init__(self, data: DataDir) -> None:
        self._engine = data.engine
        self._writing = data.engine.execution_options(write=True, durable=True)
        self._certname = data.ssl.certname
        self._audit = AuditLog(data)

    def make_link(
        self, actor: Actor, wanted: NewLink, settings: ServerSettings, token: Token | None = None
    ) -> dict[str, Json]:
        """For an admin, or for the holder of `token`. Gives the link's `url`, which can never be shown again."""
        if settings.console_port is None:
            raise Conflict("this server has no console: start it with --console-port")
        name = actor.name if wanted.name is None else wanted.name
        role = wanted.role or (token.role if token else "admin")
        _check_name(name)
        code = secrets.token_urlsafe(32)
        with self._writing.begin() as connection:
            moment = shared_now(connection)
            voucher = _vouch(connection, token, Person(name, role), moment) if token else None
            expires = moment + settings.console_link_ttl // _MILLISECOND
            row = Person(name, role, voucher)._asdict() | {"digest": digest_of(code), "expires": expires}
            connection.execute(insert(links).values(row))
            self._audit.record_in(connection, actor, "create-link", [name], f"{role} until {format_time(expires)}")
        url = f"{public_url(settings, self._certname)}{LINK_PATH}?code={code}"
        return {"url": url, "name": name, "role": role, "expires": format_time(expires)}

    def open_by_link(self, code: str, client: str, settings: ServerSettings) -> str:
        """Uses the link up, and gives the new session's secret."""
        gone = Gone("this link has been used, or has expired")
        this_link = links.c.digest == digest_of(code)
        with self._engine.connect() as connection:  # So that a stranger's guess takes no lock from writers.
            if connection.scalar(select(links.c.name).where(this_link)) is None:
                raise gone
        with self._writing.begin() as connection:
            taking = delete(links).where(this_link, _is_valid(links, shared_now(connection)))
            if (row := connection.execute(taking.returning(*links.c[Person._fields])).first()) is None:
                raise gone
            return self._open(connection, Person(*row), "link", client, settings, "by a link")

    def open_by_provider(self, person: Person, subject: str, client: str, settings: ServerSettings) -> str:
        """For one whom the OpenID provider knows as `subject`. Gives the new session's secret."""
        _check_name(person.name)
        with self._writing.begin() as connection:
            return self._open(connection, person, "oidc", client, settings, f"as the provider's subject {subject}")

    def _open(
        self, connection: Connection, person: Person, via: str, client: str, settings: ServerSettings, how: str
    ) -> str:
        secret, number, moment = secrets.token_urlsafe(32), secrets.token_hex(6), shared_now(connection)
        row = person._asdict() | {
            "id": number,
            "digest": digest_of(secret),
            "via": via,
            "client": client,
            "created": moment,
            "seen": moment,
            "idle_timeout": settings.console_idle_timeout // _MILLISECOND,
            "expires": moment + settings.console_session_ttl // _MILLISECOND,
        }
        connection.execute(insert(sessions).values(row))
        detail = f"{person.role} from {client} in session {number}, {how}"
        self._audit.record_in(connection, Actor(person.name, "console"), "sign-in", [person.name], detail)
        return secret

    def holder(self, secret: str, *, prolong: bool) -> Session | None:
        """With `prolong`, its idle time starts again."""
        with self._engine.connect() as connection:
            moment = shared_now(connection)
            query = select(*_KNOWN).where(sessions.c.digest == digest_of(secret), _is_open(moment))
            if (row := connection.execute(query).first()) is None:
                return None
        session = Session(*row)
        # Not every page need wait for the database's writer.
        if prolong and moment - session.seen >= min(_LONGEST_TIME_UNNOTED, session.idle_timeout // 10):
            with self._engine.execution_options(write=True).begin() as connection:
                connection.execute(update(sessions).where(sessions.c.id == session.id).values(seen=moment))
        return session

    def listed(self) -> list[dict[str, Json]]:
        """The open ones, oldest first."""
        with self._engine.connect() as connection:
            query = select(*_KNOWN).where(_is_open(shared_now(connection))).order_by(sessions.c.created)
            return [Session(*row).describe() for row in connection.execute(query)]

    def end(self, actor: Actor, ids: Sequence[str]) -> list[dict[str, Json]]:
        """All of them, or none."""
        with self._writing.begin() as connection:
            ended = self._end(connection, actor, sessions.c.id.in_(list(filter(str.isprintable, ids))))
            if unknown := set(ids) - {session["id"] for session in ended}:
                raise NotFound(f"there is no open session {min(unknown)!r:.40}, so none was ended")
        return ended

    def end_all(self, actor: Actor, name: str | None = None) -> list[dict[str, Json]]:
        """One person's, or everybody's. Their unused links go too."""
        if name is not None:
            _check_name(name)

        def theirs(table: Table) -> ColumnElement[bool]:
            return true() if name is None else table.c.name == name

        with self._writing.begin() as connection:
            unused = delete(links).where(theirs(links), _is_valid(links, shared_now(connection)))
            if names := connection.scalars(unused.returning(links.c.name)).all():
                self._audit.record_in(connection, actor, "end-session", names, "unused links")
            ended = self._end(connection, actor, theirs(sessions))
            if name is not None and not (ended or names):
                raise NotFound(f"{name} has no open session and no unused link")
        return ended

    def _end(self, connection: Connection, actor: Actor, which: ColumnElement[bool]) -> list[dict[str, Json]]:
        statement = delete(sessions).where(which, _is_open(shared_now(connection))).returning(*_KNOWN)
        ended = sorted((Session(*row) for row in connection.execute(statement)), key=lambda session: session.created)
        for session in ended:
            self._audit.record_in(connection, actor, "end-session", [session.name], f"session {session.id}")
        return [session.describe() for session in ended]

    def prune(self) -> None:
        """Deletes what can no longer be used."""
        with self._engine.connect() as connection:
            moment = shared_now(connection)
            dead = {links: ~_is_valid(links, moment), sessions: ~_is_open(moment)}
            found = [table for table in dead if connection.scalar(select(table.c.digest).where(dead[table]).limit(1))]
        for table in found:
            with self._writing.begin() as connection:
                connection.execute(delete(table).where(dead[table]))


def forget_sessions(connection: Connection) -> None:
    """For a restore: since the backup, its links may have been used and its sessions ended."""
    connection.execute(delete(links))
    connection.execute(delete(sessions))


def _check_name(name: str) -> None:
    if not (name.strip() and name.isprintable() and len(name) <= _LONGEST_NAME):
        raise BadRequest(f"a person's name has 1 to {_LONGEST_NAME} printable characters")


def _vouch(connection: Connection, token: Token, person: Person, moment: int) -> str:
    """The token's digest, if it may ask for this link."""
    if person.name != token.name:
        raise Forbidden(f"the token {token.name} can ask for a link only in its own name")
    if _ROLES.index(person.role) > _ROLES.index(token.role):
        raise Forbidden(f"the token {token.name} has the role {token.role}, so its link cannot have {person.role}")
    this_token = select(tokens.c.digest).where(tokens.c.name == token.name, tokens.c.created == token.created)
    digest: str | None = connection.scalar(this_token)
    if digest is None:
        raise Forbidden(f"the token {token.name} has been revoked")
    held = sum(
        connection.execute(select(func.count()).where(table.c.token == digest, is_live)).scalar_one()
        for table, is_live in ((links, _is_valid(links, moment)), (sessions, _is_open(moment)))
    )
    if held >= _MOST_OF_A_TOKEN:
        raise Conflict(f"the token {token.name} has {held} links and sessions: sign out, or let some expire")
    return digest


def _is_valid(table: Table, moment: int) -> ColumnElement[bool]:
    """By digest, as a new token may take the name of one that was revoked."""
    active_tokens = select(tokens.c.digest).where(tokens.c.expires > moment)
    return (table.c.expires > moment) & or_(table.c.token.is_(None), table.c.token.in_(active_tokens))


def _is_open(moment: int) -> ColumnElement[bool]:
    return _is_valid(sessions, moment) & (sessions.c.seen + sessions.c.idle_timeout > moment)
