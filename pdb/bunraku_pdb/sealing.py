"""Encrypts the exported resources that hold a secret."""

import hmac
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from bunraku_catalog.errors import BunrakuError

_NONCE = 12


class Sealer:
    def __init__(self, key: bytes) -> None:
        self._cipher = AESGCM(hmac.digest(key, b"encryption", "sha256"))
        self._digest_key = hmac.digest(key, b"digests", "sha256")

    def digest(self, data: bytes) -> str:
        """Shows whether secrets changed, without letting a reader of the database test a guess."""
        return hmac.digest(self._digest_key, data, "sha256").hex()

    def seal(self, data: bytes, certname: str) -> bytes:
        nonce = os.urandom(_NONCE)
        return nonce + self._cipher.encrypt(nonce, data, certname.encode())

    def unseal(self, sealed: bytes, certname: str) -> bytes:
        try:
            return self._cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], certname.encode())
        except InvalidTag:
            raise BunrakuError(
                f"a secret that {certname} exports was encrypted under another CA's key. "
                "Run that node's agent, so that it exports it again, or deactivate the node"
            ) from None
