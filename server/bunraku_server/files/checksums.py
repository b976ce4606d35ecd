"""Files' checksums, of the kinds that agents ask for."""

import hashlib
import os
import time
from functools import lru_cache
from typing import Literal

ChecksumType = Literal[
    "sha256", "sha256lite", "sha512", "sha384", "sha224", "sha1", "sha1lite", "md5", "md5lite", "mtime", "ctime", "none"
]

_LITE_BYTES = 512
# A file can change twice within one tick of its filesystem's clock, and then its times tell nothing.
_SECONDS_TO_SETTLE = 2


def checksum(kind: ChecksumType, path: str, stat: os.stat_result) -> str:
    if kind == "none":
        value = ""
    elif kind in ("mtime", "ctime"):
        value = time.strftime("%Y-%m-%d %H:%M:%S +0000", time.gmtime(getattr(stat, f"st_{kind}")))
    elif time.time() - stat.st_ctime > _SECONDS_TO_SETTLE:
        value = _remembered(kind, path, (stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    else:
        value = _digest(kind, path)
    return f"{{{kind}}}{value}"


@lru_cache(maxsize=20_000)
def _remembered(kind: str, path: str, version: tuple[int, ...]) -> str:
    return _digest(kind, path)


def _digest(kind: str, path: str) -> str:
    with open(path, "rb") as file:
        if kind.endswith("lite"):
            return hashlib.new(kind.removesuffix("lite"), file.read(_LITE_BYTES)).hexdigest()
        return hashlib.file_digest(file, kind).hexdigest()
