"""Encrypts what is stored about a node."""

import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_NONCE_BYTES = 12


class Cipher:
    """AES-GCM. A message starts with its nonce, and opens only for the certname that it was made for."""

    def __init__(self, key: bytes) -> None:
        self._aes = AESGCM(key)

    def encrypt(self, data: bytes, certname: str) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._aes.encrypt(nonce, data, certname.encode())

    def decrypt(self, message: bytes, certname: str) -> bytes | None:
        """None if it is damaged, or was made with another key or for another node."""
        if len(message) < _NONCE_BYTES:
            return None
        try:
            return self._aes.decrypt(message[:_NONCE_BYTES], memoryview(message)[_NONCE_BYTES:], certname.encode())
        except InvalidTag:
            return None
