"""Digests under a key that never leaves the node. They tell whether a value changed, and cannot confirm a guess."""

import hashlib
import json
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from bunraku_agent.errors import Failure
from bunraku_agent.host.disk import Permissions, replace_file, staging
from bunraku_catalog.wire import Json

_KEY_BYTES = 32


class KeyedDigest:
    """Call it with a value to get that value's digest under the node's key."""

    def __init__(self, data_dir: Path) -> None:
        self._path = data_dir / "ledger.key"

    @cached_property
    def _key(self) -> bytes:
        if not self._path.exists():
            self._path.parent.mkdir(0o750, parents=True, exist_ok=True)
            # Unlike a rename, a link never replaces the key that another run has just made.
            with staging(str(self._path)) as staged, suppress(FileExistsError):
                replace_file(staged, [os.urandom(_KEY_BYTES).hex().encode()], Permissions(0o600))
                os.link(staged, self._path)
        key = self._path.read_bytes().strip()
        if len(key) != 2 * _KEY_BYTES:
            raise Failure(f"{self._path} is damaged")
        return key

    def __call__(self, value: Json) -> str:
        return hashlib.blake2b(json.dumps(value).encode(), key=self._key, digest_size=16).hexdigest()
