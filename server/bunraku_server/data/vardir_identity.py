"""A file in Puppet's vardir that tells it from other servers' vardirs, and is its lock."""

import fcntl
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.vardir import PUPPETS_OWN

IDENTITY_FILE = "bunraku-vardir-id"


def is_used(vardir: str) -> bool:
    """Whether a module has written there."""
    return os.path.isdir(vardir) and bool(set(os.listdir(vardir)) - PUPPETS_OWN - {IDENTITY_FILE})


@contextmanager
def using_vardir(claim: Callable[[str], None], vardir: str) -> Iterator[None]:
    """Keeps every other worker out, on any server. `claim` gets the identity, which is empty until `is_used`."""
    with ExitStack() as stack:
        with _worded(vardir):
            handle = os.open(os.path.join(vardir, IDENTITY_FILE), os.O_RDWR | os.O_CREAT, 0o600)
            file = stack.enter_context(open(handle, "r+b", buffering=0))
            fcntl.flock(file, fcntl.LOCK_EX)
        claim(identity := _identity(file, vardir))
        yield
        if not identity:  # Another server may have made its first password at the same time.
            claim(_identity(file, vardir))


def _identity(file: BinaryIO, vardir: str) -> str:
    with _worded(vardir):
        file.seek(0)
        identity = file.read().decode("utf-8-sig", "replace").strip()
        if not identity and is_used(vardir):
            identity = secrets.token_hex(16)
            file.write(f"{identity}\n".encode())
            os.fsync(file.fileno())
    return identity


@contextmanager
def _worded(vardir: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BunrakuError(f"Puppet's vardir, {vardir}, cannot be used: {error.strerror}") from None
