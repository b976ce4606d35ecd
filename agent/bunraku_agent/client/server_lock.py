"""The last lock that a server told this node of. It holds while no server answers, until its end."""

from pathlib import Path

from bunraku_agent.client import catalogs
from bunraku_agent.errors import Failure
from bunraku_catalog.locks import lock_in
from bunraku_catalog.wire import WireCatalog

# Beside the cached catalog, which is of use again once the lock has ended.
_FILE = "server_lock.json"


def note(data_dir: Path, fresh: WireCatalog) -> None:
    """Takes each catalog that a server gives, under noop too."""
    if lock_in(fresh):
        catalogs.save_catalog(data_dir, fresh, _FILE)
    else:
        (data_dir / _FILE).unlink(missing_ok=True)


def cached_unless_locked(data_dir: Path, certname: str) -> WireCatalog:
    """The lock's catalog while that holds, or else the cached one."""
    if (data_dir / _FILE).exists():
        locking = catalogs.cached_catalog(data_dir, certname, _FILE)
        if (lock := lock_in(locking)) and not lock.has_ended:
            return locking
    cached = catalogs.cached_catalog(data_dir, certname)
    # An agent that knew no locks has cached this in place of its catalog.
    if (lock := lock_in(cached)) and lock.has_ended:
        raise Failure("There is no cached catalog")
    return cached
