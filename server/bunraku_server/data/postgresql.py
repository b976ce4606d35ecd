"""Moves a data folder's SQLite database to PostgreSQL."""

from pathlib import Path

from bunraku_catalog.errors import BunrakuError
from bunraku_migrations.copying import fill, snapshot
from bunraku_server.data.folder import DataDir, hand_over
from bunraku_server.settings import DataSettings


def move_to_postgresql(data: DataSettings) -> tuple[int, Path]:
    """From the database that the server last used to `database_url`. Returns the rows' count, and the old file."""
    if not (url := data.database_url) or not url.startswith("postgres"):
        raise BunrakuError("give --database-url postgresql://USER@HOST/NAME, or set BUNRAKU_DATABASE_URL")
    with DataDir(DataSettings(data_dir=data.data_dir), alone=True) as source:
        if source.engine.name != "sqlite":
            raise BunrakuError(f"the server in {source.path} already uses PostgreSQL")
        with snapshot(source.engine) as stored:
            count = fill(url, stored.revision, stored.rows)
        source.engine.dispose()  # The last connection folds the journal into the file.
        source.note._replace(database_url=url).write(source.path)
        # Under its old name, a server started without the URL would use it, and miss every later revocation.
        file = Path(str(source.engine.url.database))
        kept = file.rename(file.with_name(f"{file.name}.migrated"))
        hand_over(source.path)
    return count, kept
