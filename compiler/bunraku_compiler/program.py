"""Tells one version of bunraku itself from another, for what is cached on disk."""

import hashlib
import os
import sys
from importlib import import_module

_COMPILING_PACKAGES = ("bunraku_catalog", "bunraku_compiler", "bunraku_ruby")


def program_digest(*more_packages: str) -> str:
    """Any change to the compiler may change a catalog."""
    summary = hashlib.blake2b(sys.version.encode())
    for package in map(import_module, (*_COMPILING_PACKAGES, *more_packages)):
        for folder, folders, names in os.walk(package.__path__[0]):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            for name in sorted(names):
                with open(f"{folder}/{name}", "rb", buffering=0) as file:
                    summary.update(file.readall())
    return summary.hexdigest()
