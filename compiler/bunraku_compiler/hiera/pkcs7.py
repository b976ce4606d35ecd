"""Opens PKCS7 enveloped data with a private key alone. The cryptography package's own call needs the certificate."""

from contextlib import suppress

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7
from cryptography.hazmat.primitives.serialization import load_pem_private_key

# The object identifiers of AES in CBC mode, each with its key's length.
_AES = {bytes.fromhex(f"6086480165030401{last}"): size for last, size in (("02", 16), ("16", 24), ("2a", 32))}


def load_key(pem: bytes) -> RSAPrivateKey:
    with suppress(TypeError, ValueError, UnsupportedAlgorithm):
        if isinstance(key := load_pem_private_key(pem, None, unsafe_skip_rsa_key_validation=True), RSAPrivateKey):
            return key
    raise ValueError("the private key must be RSA, in PEM, with no passphrase")


def decrypt(message: bytes, key: RSAPrivateKey) -> bytes:
    """The layout is RFC 2315's, section 10."""
    try:
        (content_info,) = _elements(message)
        _, wrapped = _elements(content_info)
        (envelope,) = _elements(wrapped)
        _, recipients, content = _elements(envelope)
        _, algorithm, encrypted = _elements(content)
        identifier, vector = _elements(algorithm)
        sealed_keys = [_elements(recipient)[-1] for recipient in _elements(recipients)]
    except (ValueError, IndexError):
        raise ValueError("it is not a whole PKCS7 message") from None
    if identifier not in _AES:
        raise ValueError("its cipher is not AES in CBC mode")
    for sealed in sealed_keys:
        with suppress(ValueError):
            secret = key.decrypt(sealed, PKCS1v15())
            if len(secret) == _AES[identifier]:
                opener, unpadder = Cipher(algorithms.AES(secret), modes.CBC(vector)).decryptor(), PKCS7(128).unpadder()
                return unpadder.update(opener.update(encrypted) + opener.finalize()) + unpadder.finalize()
    raise ValueError("it was encrypted for another key")


def _elements(der: bytes) -> list[bytes]:
    """The contents of each element, where several follow one another."""
    contents, offset = [], 0
    while offset < len(der):
        length, start = der[offset + 1], offset + 2
        if length & 0x80:
            start += length & 0x7F
            length = int.from_bytes(der[offset + 2 : start])
        offset = start + length
        if offset > len(der):
            raise ValueError("it is cut short")
        contents.append(der[start:offset])
    return contents
