"""How much of the database's disk the filebucket may still take."""

import shutil
from pathlib import Path

from sqlalchemy import Connection

# A tenth of the disk is kept for everything else, within these bounds.
_LEAST_KEPT, _MOST_KEPT = 16 * 2**20, 2**30


def spare_room(connection: Connection) -> int | None:
    """None for PostgreSQL, whose disk cannot be seen from here."""
    if connection.engine.name != "sqlite":
        return None
    file = Path(str(connection.engine.url.database))
    pages, free_pages, page_size = (
        int(connection.exec_driver_sql(f"PRAGMA {name}").scalar_one())
        for name in ("page_count", "freelist_count", "page_size")
    )
    # The file's free pages are used again, and pages that are only in the journal have yet to be copied to it.
    within_file = file.stat().st_size - (pages - free_pages) * page_size
    disk = shutil.disk_usage(file)
    return disk.free + within_file - min(max(disk.total // 10, _LEAST_KEPT), _MOST_KEPT)
