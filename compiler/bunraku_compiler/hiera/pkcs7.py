"""PKCS7 enveloped data, and its keys.

A message is opened here with a private key alone. The cryptography package's own call needs the certificate too.
"""

import secrets
import warnings
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey, RSAPublicKey, generate_private_key
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key

if TYPE_CHECKING:  # A compile only decrypts, and need not wait for this import.
    from cryptography.x509 import Certificate

# The object identifiers of AES in CBC mode, each with its key's length.
_AES = {bytes.fromhex(f"6086480165030401{last}"): size for last, size in (("02", 16), ("16", 24), ("2a", 32))}


def load_key(pem: bytes) -> RSAPrivateKey:
    with suppress(TypeError, ValueError, UnsupportedAlgorithm):
        if isinstance(key := load_pem_private_key(pem, None, unsafe_skip_rsa_key_validation=True), RSAPrivateKey):
            return key
    raise ValueError("the private key must be RSA, in PEM, with no passphrase")


def load_certificate(pem: bytes) -> "Certificate":
    """What eyaml calls the public key."""
    from cryptography import x509

    # The library warns of the empty name and the serial number that eyaml gives its certificates.
    with suppress(ValueError, UnsupportedAlgorithm, x509.InvalidVersion), warnings.catch_warnings(action="ignore"):
        certificate = x509.load_pem_x509_certificate(pem)
        if isinstance(certificate.public_key(), RSAPublicKey):
            return certificate
    raise ValueError("the public key must be a certificate of an RSA key, in PEM")


def new_pair(bits: int) -> tuple[bytes, bytes]:
    """A private key and its certificate, in PEM."""
    from cryptography import x509
    from cryptography.hazmat.primitives.hashes import SHA256

    key = generate_private_key(65537, bits)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "eyaml")])
    now = datetime.now(UTC)
    serial = 1 + secrets.randbits(62)
    builder = x509.CertificateBuilder(name, name, key.public_key(), serial, now, now + timedelta(days=50 * 365))
    private = key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
    return private, builder.sign(key, SHA256()).public_bytes(Encoding.PEM)


def encrypt(data: bytes, certificate: "Certificate") -> bytes:
    from cryptography.hazmat.primitives.serialization.pkcs7 import PKCS7EnvelopeBuilder, PKCS7Options

    builder = PKCS7EnvelopeBuilder().set_data(data).add_recipient(certificate)
    return builder.set_content_encryption_algorithm(algorithms.AES256).encrypt(Encoding.DER, [PKCS7Options.Binary])


class _Envelope(NamedTuple):
    """The parts of a message. The layout is RFC 2315's, section 10."""

    cipher: bytes
    vector: bytes
    encrypted: bytes
    sealed_keys: list[bytes]
    serials: list[int]  # of the recipients' certificates


def _envelope(message: bytes) -> _Envelope:
    try:
        (content_info,) = _elements(message)
        _, wrapped = _elements(content_info)
        (envelope,) = _elements(wrapped)
        _, listed, content = _elements(envelope)
        _, algorithm, encrypted = _elements(content)
        cipher, vector = _elements(algorithm)
        recipients = [_elements(each) for each in _elements(listed)]
        # Only version 0 names a recipient by its issuer and serial number.
        serials = [int.from_bytes(_elements(each[1])[-1]) for each in recipients if each[0] == b"\0"]
        return _Envelope(cipher, vector, encrypted, [each[-1] for each in recipients], serials)
    except (ValueError, IndexError):
        raise ValueError("it is not a whole PKCS7 message") from None


def is_addressed_to(message: bytes, certificate: "Certificate") -> bool:
    """Only a certificate of `new_pair` can be told from others so: eyaml's all have one serial number."""
    return certificate.serial_number in _envelope(message).serials


def decrypt(message: bytes, key: RSAPrivateKey) -> bytes:
    identifier, vector, encrypted, sealed_keys, _ = _envelope(message)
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
