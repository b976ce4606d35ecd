"""The database's record of which vardir the servers use, so that none gives out other passwords than the rest."""

import contextlib
import logging
from functools import partial

from sqlalchemy import Column, Integer, MetaData, Table, Text, delete, insert, select
from sqlalchemy.exc import IntegrityError

from bunraku_catalog.errors import BunrakuError
from bunraku_server.data.folder import DataDir
from bunraku_server.data.vardir_identity import IDENTITY_FILE, is_used, using_vardir

log = logging.getLogger(__name__)

metadata = MetaData()

# One row, from when a vardir first holds something.
_vardir = Table(
    "vardir",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("identity", Text, nullable=False),
    Column("server", Text, nullable=False),  # The one that recorded it.
)


def claim_vardir(data: DataDir, identity: str) -> None:
    """The first vardir with an identity becomes the cluster's. After that, any other raises."""
    with data.engine.connect() as connection:
        recorded = connection.execute(select(_vardir)).first()
    if recorded and recorded.identity == identity:
        return
    # On SQLite there is one server, so its vardir is right. That is recorded for a later move to PostgreSQL.
    is_alone = data.engine.name == "sqlite"
    if recorded and not is_alone:
        raise BunrakuError(
            f"Modules keep passwords in the vardir that {recorded.server} first used, and {data.ssl.certname} has "
            "another. Share that folder among all servers, as by NFS, and name it in puppet_settings.vardir. "
            f"If it is lost, write {recorded.identity} in the file {IDENTITY_FILE} of the folder that replaces it"
        )
    if identity:
        writer = data.engine.execution_options(write=True, durable=True)
        with contextlib.suppress(IntegrityError), writer.begin() as connection:
            if is_alone:
                connection.execute(delete(_vardir))
            connection.execute(insert(_vardir).values(id=1, identity=identity, server=data.ssl.certname))
            return
        claim_vardir(data, identity)  # Another server was first.


def claim_used_vardir(data: DataDir, vardir: str) -> None:
    """At a start, so that passwords which were brought along count before any that another server would make."""
    try:
        if is_used(vardir):
            with using_vardir(partial(claim_vardir, data), vardir):
                pass
    except (BunrakuError, OSError) as error:
        log.warning("a compile that uses the vardir will fail: %s", error)
