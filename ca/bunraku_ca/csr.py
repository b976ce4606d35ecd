"""A certificate request, as its sender wrote it.

`puppetserver ca generate` gives its requests the version 2, which does not exist and which `cryptography` refuses. So
a copy with the right version is parsed, while the signature and the fingerprint are those of the original bytes.
"""

import base64
import re
import textwrap

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.hazmat.primitives.serialization import Encoding

_PEM = re.compile(rb"-----BEGIN (?:NEW )?CERTIFICATE REQUEST-----([A-Za-z0-9+/=\s]*)-----END ")
_SEQUENCE = rb"\x30(?:[\x00-\x7f]|\x81.|\x82..)"
_HEAD = re.compile(rb"%s(?P<signed>%s)\x02\x01[\x00\x02]" % (_SEQUENCE, _SEQUENCE), re.DOTALL)
_EXTENSION_REQUEST = x509.ObjectIdentifier("1.2.840.113549.1.9.14")


class Csr:
    def __init__(self, pem: bytes) -> None:
        """Raises ValueError for anything that is not a request."""
        block = _PEM.search(pem)
        self._der = base64.b64decode(block[1]) if block else b""
        if not (head := _HEAD.match(self._der)):
            raise ValueError("not a certificate request")
        self._signed_from = head.start("signed")
        self.parsed = x509.load_der_x509_csr(self._der[: head.end() - 1] + b"\x00" + self._der[head.end() :])

    @property
    def extensions(self) -> x509.Extensions:
        return self.parsed.extensions

    @property
    def has_private_attributes(self) -> bool:
        """Such as a challenge password. Its extensions will be in the certificate, which anyone may read."""
        try:
            return any(each.oid != _EXTENSION_REQUEST for each in self.parsed.attributes)
        except ValueError:
            return True

    def public_bytes(self, encoding: Encoding) -> bytes:
        if encoding == Encoding.DER:
            return self._der
        lines = textwrap.fill(base64.b64encode(self._der).decode(), 64)
        return f"-----BEGIN CERTIFICATE REQUEST-----\n{lines}\n-----END CERTIFICATE REQUEST-----\n".encode()

    def is_signed_by_its_key(self) -> bool:
        parsed = self.parsed
        key, scheme, digest = (
            parsed.public_key(),
            parsed.signature_algorithm_parameters,
            parsed.signature_hash_algorithm,
        )
        signed = self._der[self._signed_from :][: len(parsed.tbs_certrequest_bytes)]
        try:
            if isinstance(key, rsa.RSAPublicKey) and isinstance(scheme, padding.AsymmetricPadding) and digest:
                key.verify(parsed.signature, signed, scheme, digest)
            elif isinstance(key, ec.EllipticCurvePublicKey) and isinstance(scheme, ec.ECDSA):
                key.verify(parsed.signature, signed, scheme)
            else:
                return False
        except InvalidSignature:
            return False
        return True
