"""Writes a file so that a reader finds either the whole of it or what was there before."""

import os
from pathlib import Path


def sync_folder(path: Path) -> None:
    """Puts the names in it on disk."""
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
