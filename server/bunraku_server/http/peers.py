"""The identity of a client, which comes from its verified certificate alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import IPv6Address, IPv6Network

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from bunraku_ca import extensions, names


def origin_of(host: str) -> str:
    """Where a client without a certificate comes from: its address, or with IPv6 the /64 that it can choose from."""
    if ":" not in host:
        return host
    address = IPv6Address(host)
    return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))


@dataclass(frozen=True, slots=True)
class Peer:
    """A client that has shown a certificate."""

    name: str
    certificate: x509.Certificate
    extensions: Mapping[str, str]
    is_admin: bool

    @classmethod
    def of(cls, certificate: x509.Certificate, own_names: Mapping[str, str]) -> "Peer":
        return cls(
            name=next(iter(names.common_names(certificate.subject)), ""),
            # A copy, since one keeps the extensions that were parsed for as long as the connection lasts.
            certificate=x509.load_der_x509_certificate(certificate.public_bytes(Encoding.DER)),
            extensions=extensions.by_name(extensions.puppet_extensions(certificate.extensions), own_names),
            is_admin=extensions.is_admin(certificate),
        )
