"""The node's key and certificate and whom it trusts, in a folder laid out as Puppet's ssldir."""

import hashlib
import ssl
from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding

from bunraku_ca import chain, keys, names
from bunraku_ca.ssl_paths import SslPaths
from bunraku_catalog.errors import BunrakuError


class CertificateProblem(BunrakuError):
    """Waiting, or trying another server, will not mend it."""


def fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).digest().hex(":").upper()


def load_certificates(pem: bytes, origin: object) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(pem)
    except ValueError:
        raise CertificateProblem(f"{origin} is not a certificate in PEM") from None


class Credentials(SslPaths):
    """A node's key and certificate, and the CA's files that it trusts."""

    def key(self, kind: str) -> keys.PrivateKey:
        """Makes one if there is none."""
        if not self.key_file.exists():
            key = ec.generate_private_key(ec.SECP256R1()) if kind == "ec" else keys.new_key(4096)
            keys.write_key(self.key_file, key, replace=False)
        return keys.read_key(self.key_file)

    def certificate(self) -> x509.Certificate:
        return load_certificates(self.certificate_file.read_bytes(), self.certificate_file)[0]

    def authorities(self) -> list[x509.Certificate]:
        return load_certificates(self.ca_file.read_bytes(), self.ca_file)

    def revocation_lists(self) -> list[x509.CertificateRevocationList]:
        return chain.load_crls(self.crl_file.read_text("ascii", "replace")) if self.crl_file.exists() else []

    def has_current_crl(self) -> bool:
        lists, now = self.revocation_lists(), datetime.now(UTC)
        return bool(lists) and all(crl.next_update_utc is None or crl.next_update_utc > now for crl in lists)

    def own_fingerprint(self) -> str:
        if self.certificate_file.exists():
            return f"(SHA256) {fingerprint(self.certificate().public_bytes(Encoding.DER))}"
        if not self.request_file.exists():
            raise BunrakuError(f"{self.certname} has neither a certificate nor a request yet: run the agent once")
        try:
            request = x509.load_pem_x509_csr(self.request_file.read_bytes())
        except ValueError:
            raise CertificateProblem(f"{self.request_file} is not a request in PEM: run the agent again") from None
        return f"(SHA256) {fingerprint(request.public_bytes(Encoding.DER))}"

    def check(self, certificate: x509.Certificate, origin: str) -> None:
        """Says what is wrong with a certificate for this node, and what to do about it."""
        on_server = f"run `bunraku ca clean {self.certname}` on the server"
        afresh = f"To enrol again, {on_server}, delete {self.certificate_file} and {self.key_file}, and run the agent."
        now = datetime.now(UTC)
        if not self.key_file.exists():
            problem = f"has no private key: {self.key_file} is missing. {afresh}"
        elif certificate.public_key() != keys.read_key(self.key_file).public_key():
            problem = f"does not match the private key {self.key_file}. If this host was rebuilt or renamed: {afresh}"
        elif names.common_names(certificate.subject) != [self.certname]:
            problem = f"is for {chain.label(certificate.subject)}, which does not match the certname. {afresh}"
        elif certificate.not_valid_after_utc < now:
            problem = f"expired on {certificate.not_valid_after_utc:%Y-%m-%d %H:%M} UTC. {afresh}"
        elif certificate.not_valid_before_utc > now:
            problem = (
                f"is not valid until {certificate.not_valid_before_utc:%Y-%m-%d %H:%M} UTC. Set this host's clock."
            )
        elif any(
            crl.issuer == certificate.issuer and crl.get_revoked_certificate_by_serial_number(certificate.serial_number)
            for crl in self.revocation_lists()
        ):
            problem = f"has been revoked. {afresh}"
        else:
            return
        raise CertificateProblem(f"The certificate of {self.certname} ({origin}) {problem}")

    def tls(self, identified: bool, check_revocation: bool = True) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.minimum_version = ssl.TLSVersion.TLSv1_2
        pem = b"".join(authority.public_bytes(Encoding.PEM) for authority in self.authorities())
        context.load_verify_locations(cadata=pem.decode())
        try:
            if check_revocation:
                context.load_verify_locations(self.crl_file)
                context.verify_flags |= ssl.VERIFY_CRL_CHECK_CHAIN
            if identified:
                context.load_cert_chain(self.certificate_file, self.key_file)
        except (ssl.SSLError, FileNotFoundError) as error:
            raise CertificateProblem(f"The files in {self.crl_file.parent} cannot be used for TLS: {error}") from None
        return context
