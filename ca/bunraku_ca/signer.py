"""Makes certificates and revocation lists. It keeps no records."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.asymmetric.types import CertificatePublicKeyTypes
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID

from bunraku_ca import extensions, names
from bunraku_ca.csr import Csr
from bunraku_ca.errors import Refused
from bunraku_ca.keys import PrivateKey

# Everything is valid from this long ago, for nodes whose clocks are behind.
CLOCK_SKEW = timedelta(days=1)
LONGEST_TTL = timedelta(days=100 * 365)
_USAGES = (
    "digital_signature content_commitment key_encipherment data_encipherment key_agreement key_cert_sign crl_sign "
    "encipher_only decipher_only"
)
# A comment that `openssl x509 -text` shows. In the certificate, it outlasts a restore or an export of the records.
_NOT_RENEWABLE = x509.UnrecognizedExtension(x509.ObjectIdentifier("2.16.840.1.113730.1.13"), b"\x16\x0dNot renewable")


@dataclass(frozen=True)
class Grant:
    """What a certificate says about its holder."""

    name: str
    key: CertificatePublicKeyTypes
    other_names: Sequence[x509.GeneralName] = ()
    extensions: Sequence[x509.UnrecognizedExtension] = ()
    # How long it may still be certified, if whoever signed it chose to limit that.
    time_left: timedelta | None = None

    @classmethod
    def of(cls, name: str, certificate: x509.Certificate) -> "Grant":
        held = certificate.extensions
        grant = cls(name, certificate.public_key(), names.alt_names(held), extensions.puppet_extensions(held))
        if any(each.value == _NOT_RENEWABLE for each in held):
            return replace(grant, time_left=certificate.not_valid_after_utc - datetime.now(UTC))
        return grant

    @property
    def alt_names(self) -> list[x509.GeneralName]:
        return list(dict.fromkeys([x509.DNSName(self.name), *self.other_names]))


@dataclass(frozen=True)
class Signer:
    key: PrivateKey
    certificate: x509.Certificate

    @classmethod
    def self_signed(cls, key: PrivateKey, name: str, serial: int, ttl: timedelta) -> "Signer":
        subject = names.subject_for(name)
        builder = (
            _builder(subject, subject, key.public_key(), serial, ttl)
            .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
            .add_extension(_key_usage("key_cert_sign", "crl_sign"), critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key()), critical=False)
        )
        return cls(key, builder.sign(key, hashes.SHA256()))

    def issue(self, grant: Grant, serial: int, ttl: timedelta) -> x509.Certificate:
        if grant.time_left is not None:
            ttl = min(ttl, grant.time_left)
        encrypts = ["key_encipherment"] if isinstance(grant.key, rsa.RSAPublicKey) else []
        purposes = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
        builder = (
            _builder(names.subject_for(grant.name), self.certificate.subject, grant.key, serial, ttl)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(_key_usage("digital_signature", *encrypts), critical=True)
            .add_extension(x509.ExtendedKeyUsage(purposes), critical=True)
            .add_extension(x509.SubjectAlternativeName(grant.alt_names), critical=False)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(grant.key), critical=False)
            .add_extension(self._identifier(), critical=False)
        )
        for extension in grant.extensions:
            builder = builder.add_extension(extension, critical=False)
        if grant.time_left is not None:
            builder = builder.add_extension(_NOT_RENEWABLE, critical=False)
        return builder.sign(self.key, hashes.SHA256())

    def lengthen(self, old: x509.Certificate, ttl: timedelta) -> x509.Certificate:
        """A CA's certificate again, with a later end. It keeps its serial, by which some certificates name it."""
        builder = _builder(old.subject, old.issuer, old.public_key(), old.serial_number, ttl, old.not_valid_before_utc)
        for extension in old.extensions:
            builder = builder.add_extension(extension.value, extension.critical)
        return builder.sign(self.key, hashes.SHA256())

    def revocation_list(
        self, revoked: Iterable[tuple[int, datetime]], number: int, ttl: timedelta
    ) -> x509.CertificateRevocationList:
        now = datetime.now(UTC)
        entries = [x509.RevokedCertificateBuilder(serial, when).build() for serial, when in revoked]
        return (
            x509.CertificateRevocationListBuilder(revoked_certificates=entries)
            .issuer_name(self.certificate.subject)
            .last_update(now - CLOCK_SKEW)
            .next_update(now + _checked(ttl))
            .add_extension(x509.CRLNumber(number), critical=False)
            .add_extension(self._identifier(), critical=False)
            .sign(self.key, hashes.SHA256())
        )

    def _identifier(self) -> x509.AuthorityKeyIdentifier:
        # Another program may have derived the CA's identifier in another way.
        for extension in self.certificate.extensions:
            if isinstance(extension.value, x509.SubjectKeyIdentifier):
                return x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(extension.value)
        return x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.public_key())


def to_pem(*things: x509.Certificate | x509.CertificateRevocationList | Csr) -> str:
    return "".join(thing.public_bytes(Encoding.PEM).decode() for thing in things)


def _builder(
    subject: x509.Name,
    issuer: x509.Name,
    key: CertificatePublicKeyTypes,
    serial: int,
    ttl: timedelta,
    start: datetime | None = None,
) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer)
        .public_key(key)
        .serial_number(serial)
        .not_valid_before(start or now - CLOCK_SKEW)
        .not_valid_after(now + _checked(ttl))
    )


def _checked(ttl: timedelta) -> timedelta:
    if not timedelta(seconds=1) <= ttl <= LONGEST_TTL:
        raise Refused("a lifetime must be between one second and 100 years")
    return ttl


def _key_usage(*allowed: str) -> x509.KeyUsage:
    return x509.KeyUsage(**{usage: usage in allowed for usage in _USAGES.split()})
