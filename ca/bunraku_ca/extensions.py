"""Puppet's own certificate extensions."""

import binascii
from collections.abc import Mapping

from cryptography import x509

_REGISTERED, _PRIVATE, _AUTHORIZATION = (f"1.3.6.1.4.1.34380.1.{arc}." for arc in (1, 2, 3))
_REGISTERED_NAMES = (
    "uuid instance_id image_name preshared_key cost_center product project application service employee created_by "
    "environment role software_version department cluster provisioner region datacenter zone network securitypolicy "
    "cloudplatform apptier hostname owner"
)
_ADMIN_OID = f"{_AUTHORIZATION}39"
_ADMIN_OID_IN_DER = bytes.fromhex("2b06010401828c4c010327")
SHORT_NAMES = {
    **{f"{_REGISTERED}{number}": f"pp_{name}" for number, name in enumerate(_REGISTERED_NAMES.split(), 1)},
    f"{_AUTHORIZATION}1": "pp_authorization",
    f"{_AUTHORIZATION}13": "pp_auth_role",
    _ADMIN_OID: "pp_cli_auth",
}
_TEXT_TAGS = (0x0C, 0x13, 0x16)  # UTF8String, PrintableString, IA5String

ADMIN = x509.UnrecognizedExtension(x509.ObjectIdentifier(_ADMIN_OID), b"\x0c\x04true")


def describes_node(oid: x509.ObjectIdentifier) -> bool:
    return oid.dotted_string.startswith((_REGISTERED, _PRIVATE))


def grants_power(oid: x509.ObjectIdentifier) -> bool:
    return oid.dotted_string.startswith(_AUTHORIZATION)


def puppet_extensions(extensions: x509.Extensions) -> list[x509.UnrecognizedExtension]:
    return [each.value for each in extensions if describes_node(each.oid) or grants_power(each.oid)]


def by_name(extensions: list[x509.UnrecognizedExtension], own_names: Mapping[str, str]) -> dict[str, str]:
    """As `$trusted['extensions']` has them: by short name where there is one, else by OID."""
    names = {**own_names, **SHORT_NAMES}
    return {names.get(each.oid.dotted_string, each.oid.dotted_string): _text(each.value) for each in extensions}


def is_admin(certificate: x509.Certificate) -> bool:
    return makes_admin(certificate.extensions)


def is_admin_pem(pem: str) -> bool:
    """For a whole fleet's certificates, of which few need to be parsed."""
    may_be = _ADMIN_OID_IN_DER in binascii.a2b_base64(pem.split("-----")[2])
    return may_be and is_admin(x509.load_pem_x509_certificate(pem.encode()))


def makes_admin(extensions: x509.Extensions) -> bool:
    return any(each.oid == ADMIN.oid and _text(each.value) == "true" for each in puppet_extensions(extensions))


def _text(value: bytes) -> str:
    """Agents wrap the text in a DER string. Very old ones wrote it bare."""
    if len(value) >= 2 and value[0] in _TEXT_TAGS:
        start = 2 if value[1] < 0x80 else 2 + (value[1] & 0x7F)
        length = value[1] if value[1] < 0x80 else int.from_bytes(value[2:start])
        if start + length == len(value):
            value = value[start:]
    return value.decode(errors="replace")
