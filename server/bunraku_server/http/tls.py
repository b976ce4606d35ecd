"""The server's TLS contexts, which take a renewed certificate without a restart."""

import ssl
from pathlib import Path
from typing import Protocol

from cryptography import x509

from bunraku_ca.chain import is_issued_by
from bunraku_ca.signer import to_pem
from bunraku_ca.ssldir import SslDir
from bunraku_server.console_settings import browsers_context


class ListenerTls(Protocol):
    """What a listener needs for its handshakes."""

    context: ssl.SSLContext

    def reload(self) -> None: ...

    def is_ours(self, certificate: x509.Certificate) -> bool: ...


class Tls:
    """For agents and programs, which may show a certificate."""

    def __init__(self, ssldir: SslDir) -> None:
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.minimum_version = ssl.TLSVersion.TLSv1_2
        # Optional, as enrolment shares the port. Only the signing CA is trusted, not all that its root has signed.
        self.context.verify_mode = ssl.CERT_OPTIONAL
        self.context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        self.context.options |= ssl.OP_NO_RENEGOTIATION
        # Each run of an agent starts a new session. A ticket would only cost a copy of the client's certificate.
        self.context.num_tickets = 0
        self._ssldir = ssldir
        self._loaded: tuple[x509.Certificate, x509.Certificate] | None = None
        self.reload()

    def reload(self) -> None:
        """Call it on the event loop's thread, where handshakes happen. Open connections are not disturbed."""
        self._issuer = x509.load_pem_x509_certificate(self._ssldir.ca_file.read_bytes())
        self.certificate = self._ssldir.certificate()
        if self._loaded != (self._issuer, self.certificate):
            self.context.load_verify_locations(cadata=to_pem(self._issuer))
            self.context.load_cert_chain(self._ssldir.certificate_file, self._ssldir.key_file)
            self._loaded = (self._issuer, self.certificate)

    def is_ours(self, certificate: x509.Certificate) -> bool:
        """Revocations are kept by serial, which means nothing for a certificate from a CA below this one."""
        return is_issued_by(certificate, self._issuer)


class ConsoleTls:
    """For browsers, which are not asked for a certificate."""

    def __init__(self, certificate_file: Path, key_file: Path) -> None:
        self._files = certificate_file, key_file
        self._loaded: bytes | None = None
        self.reload()

    def reload(self) -> None:
        """A pair that does not fit, as in the middle of a renewal, leaves the last one in use."""
        if (certificate := self._files[0].read_bytes()) != self._loaded:
            self.context = browsers_context(*self._files)
            self.context.options |= ssl.OP_NO_RENEGOTIATION
            self._loaded = certificate

    def is_ours(self, certificate: x509.Certificate) -> bool:
        return False
