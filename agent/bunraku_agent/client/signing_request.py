"""A certificate signing request, with what csr_attributes.yaml adds to it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.x509.oid import AttributeOID

from bunraku_ca import extensions, keys, names
from bunraku_catalog.errors import BunrakuError

_SECTIONS = ("custom_attributes", "extension_requests")
_OIDS = {name: oid for oid, name in extensions.SHORT_NAMES.items()} | {
    "challengePassword": AttributeOID.CHALLENGE_PASSWORD.dotted_string,
    "unstructuredName": AttributeOID.UNSTRUCTURED_NAME.dotted_string,
}
_CAN_RENEW = x509.ObjectIdentifier("1.3.6.1.4.1.34380.1.3.2")


def signing_request(
    certname: str, key: keys.PrivateKey, alt_names: Sequence[str], extras: Path | None
) -> x509.CertificateSigningRequest:
    builder = x509.CertificateSigningRequestBuilder(names.subject_for(certname)).add_attribute(_CAN_RENEW, b"true")
    if alt_names:
        others = map(names.parse_alt_name, dict.fromkeys([*alt_names, certname]))
        builder = builder.add_extension(x509.SubjectAlternativeName(list(others)), critical=False)
    try:
        for section, oid, value in _read(extras) if extras else ():
            if section == "custom_attributes":
                builder = builder.add_attribute(oid, value)
            else:
                builder = builder.add_extension(x509.UnrecognizedExtension(oid, _utf8_string(value)), critical=False)
    except ValueError as error:
        raise BunrakuError(f"{extras}: {error}") from None
    return builder.sign(key, hashes.SHA256())


def _read(path: Path) -> Iterator[tuple[str, x509.ObjectIdentifier, bytes]]:
    try:
        # Everything stays text as it is written: 1.10 is no number here, and `no` is not false.
        document = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)  # The error's own text could quote a password.
        raise ValueError("this is not YAML in UTF-8" + (f": see line {mark.line + 1}" if mark else "")) from None
    if not isinstance(document, dict) or document.keys() - set(_SECTIONS):
        raise ValueError(f"the only keys at the top are {' and '.join(_SECTIONS)}")
    for section, entries in document.items():
        if entries and not (isinstance(entries, dict) and all(isinstance(each, str) for each in entries.values())):
            raise ValueError(f"{section} must map each name to one value")
        for name, value in (entries or {}).items():
            try:
                oid = x509.ObjectIdentifier(_OIDS.get(name, name))
            except ValueError:
                raise ValueError(f"'{name}' is neither an OID nor a short name such as pp_role") from None
            yield section, oid, value.encode()


def _utf8_string(text: bytes) -> bytes:
    """In DER, as Puppet wraps an extension's value."""
    length = len(text).to_bytes((len(text).bit_length() + 7) // 8 or 1)
    return b"\x0c" + (length if len(text) < 128 else bytes([0x80 | len(length)]) + length) + text
