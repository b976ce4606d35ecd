"""Puppet's checksums: `{sha256}...` of the content, of its first 512 bytes (`lite`), or a time."""

import hashlib
import os
from collections.abc import Iterable
from typing import NamedTuple

from bunraku_agent.host.disk import chunks_of

DIGESTS = ("sha256", "sha256lite", "md5", "md5lite", "sha1", "sha1lite", "sha512", "sha384", "sha224")
TIMES = ("mtime", "ctime")


class Checksum(NamedTuple):
    kind: str
    # A time is whole seconds since 1970.
    value: str

    def __str__(self) -> str:
        return f"{{{self.kind}}}{self.value}"

    def satisfies(self, wanted: "Checksum") -> bool:
        return int(self.value) >= int(wanted.value) if self.kind in TIMES else self == wanted


def digest(kind: str, chunks: Iterable[bytes]) -> Checksum:
    hasher = hashlib.new(kind.removesuffix("lite"), usedforsecurity=False)
    for chunk in chunks:
        if kind.endswith("lite"):
            hasher.update(chunk[:512])
            break
        hasher.update(chunk)
    return Checksum(kind, hasher.hexdigest())


def checksum_of(path: str, kind: str) -> Checksum:
    if kind in TIMES:
        return Checksum(kind, str(int(getattr(os.stat(path), f"st_{kind}"))))
    return digest(kind, chunks_of(path))
