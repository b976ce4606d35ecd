"""Private keys, and files that are whole and on disk before anything relies on them."""

from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from bunraku_ca.errors import AuthorityError
from bunraku_catalog.atomic import atomic_write

PrivateKey = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey

AUTHORITY_BITS = 3072
HOST_BITS = 2048


def new_key(bits: int) -> PrivateKey:
    return rsa.generate_private_key(65537, bits)


def read_key(path: Path) -> PrivateKey:
    try:
        # The check takes a large part of a start, and guards against keys from strangers, which these are not.
        key = serialization.load_pem_private_key(path.read_bytes(), None, unsafe_skip_rsa_key_validation=True)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise AuthorityError(f"{path} is not a private key in PEM without a password") from None
    if not isinstance(key, PrivateKey):
        raise AuthorityError(f"{path} is neither an RSA key nor an elliptic one")
    return key


def is_key_of(path: Path, certificate: x509.Certificate) -> bool:
    return path.exists() and read_key(path).public_key() == certificate.public_key()


def next_key_file(path: Path) -> Path:
    """Where a new CA's key waits while it replaces the one at `path`."""
    return path.with_suffix(".next.pem")


def derive_key(key: PrivateKey, purpose: str) -> bytes:
    material = key.private_bytes(
        serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return HKDF(hashes.SHA256(), 32, salt=None, info=purpose.encode()).derive(material)


def write_key(path: Path, key: PrivateKey, *, replace: bool) -> None:
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    )
    write_secret(path, pem.decode(), replace=replace)


def write_secret(path: Path, text: str, *, replace: bool) -> None:
    path.parent.parent.mkdir(parents=True, exist_ok=True)
    path.parent.mkdir(0o700, exist_ok=True)
    write_file(path, text, 0o600, replace=replace)


def write_file(path: Path, text: str, mode: int = 0o644, *, replace: bool = True) -> None:
    """Without `replace`, a file that is already there raises FileExistsError."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path, mode, durable=True, replace=replace) as file:
        file.write(text.encode())
