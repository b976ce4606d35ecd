"""What is known about a name."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from bunraku_ca import extensions, names
from bunraku_ca.csr import Csr
from bunraku_catalog.wire import Json

# A "replaced" certificate was signed by a former CA, and is no longer accepted.
State = Literal["requested", "signed", "revoked", "replaced"]


@dataclass(frozen=True)
class Status:
    name: str
    state: State
    document: x509.Certificate | Csr

    def describe(self, own_names: Mapping[str, str]) -> dict[str, Json]:
        """In the form of Puppet's certificate_status."""
        held = self.document.extensions
        alt_names = list(map(names.spelled, names.alt_names(held)))
        powers = [each for each in extensions.puppet_extensions(held) if extensions.grants_power(each.oid)]
        digests = {kind: fingerprint(self.document, kind) for kind in ("SHA1", "SHA256", "SHA512")}
        described: dict[str, Json] = {
            "name": self.name,
            "state": self.state,
            "fingerprint": digests["SHA256"],
            "fingerprints": {**digests, "default": digests["SHA256"]},
            "dns_alt_names": [name for name in alt_names if name.startswith("DNS:")],
            "subject_alt_names": alt_names,
            "authorization_extensions": extensions.by_name(powers, own_names),
        }
        if isinstance(self.document, x509.Certificate):
            described |= {
                "serial_number": self.document.serial_number,
                "not_before": spelled_time(self.document.not_valid_before_utc),
                "not_after": spelled_time(self.document.not_valid_after_utc),
            }
        return described

    def describe_fully(self, own_names: Mapping[str, str]) -> dict[str, Json]:
        """With all else that a signature would vouch for. A challenge password is no extension, and is left out."""
        held = self.document.extensions
        about_node = [each for each in extensions.puppet_extensions(held) if extensions.describes_node(each.oid)]
        more = {"extensions": extensions.by_name(about_node, own_names), "admin": extensions.makes_admin(held)}
        return self.describe(own_names) | more


def fingerprint(document: x509.Certificate | Csr, digest: str = "SHA256") -> str:
    return hashlib.new(digest, document.public_bytes(Encoding.DER)).digest().hex(":").upper()


def spelled_time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%S}UTC"
