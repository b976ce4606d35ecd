"""Encrypts the exported resources that hold a secret."""

import hmac

from bunraku_catalog.encryption import Cipher
from bunraku_catalog.errors import BunrakuError


class Sealer:
    def __init__(self, key: bytes) -> None:
        self._cipher = Cipher(hmac.digest(key, b"encryption", "sha256"))
        self._digest_key = hmac.digest(key, b"digests", "sha256")

    def digest(self, data: bytes) -> str:
        """Shows whether secrets changed, without letting a reader of the database test a guess."""
        return hmac.digest(self._digest_key, data, "sha256").hex()

    def seal(self, data: bytes, certname: str) -> bytes:
        return self._cipher.encrypt(data, certname)

    def unseal(self, sealed: bytes, certname: str) -> bytes:
        if (data := self._cipher.decrypt(sealed, certname)) is None:
            raise BunrakuError(
                f"a secret that {certname} exports was encrypted under another CA's key. "
                "Run that node's agent, so that it exports it again, or deactivate the node"
            )
        return data
