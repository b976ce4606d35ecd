"""The signing CA with its issuers, and their revocation lists."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.exceptions import InvalidSignature

from bunraku_ca import names
from bunraku_ca.errors import Refused
from bunraku_ca.keys import PrivateKey
from bunraku_ca.signer import Signer

Crl = x509.CertificateRevocationList

_CRL_BEGIN = re.compile(r"(?=-----BEGIN X509 CRL-----)")


@dataclass(frozen=True)
class Published:
    """A PEM bundle, with the time of its last change."""

    pem: str
    changed: float


@dataclass(frozen=True)
class Chain:
    certificates: Sequence[x509.Certificate]  # The signing CA first, the root last.
    issuer_crls: Sequence[Crl]

    def lengthened(self, key: PrivateKey, issuer_key: PrivateKey | None, ttl: timedelta) -> "Chain":
        """An intermediate needs its issuer's key. If that issuer is the root, it and its list are lengthened too."""
        own, *issuers = self.certificates
        if datetime.now(UTC) + ttl <= min(each.not_valid_after_utc for each in self.certificates):
            raise Refused(f"the CA already lasts until {own.not_valid_after_utc:%Y-%m-%d}, which is later")
        if not issuers:
            if issuer_key is not None:
                raise Refused("this CA is its own root, so it needs no other key")
            return Chain([Signer(key, own).lengthen(own, ttl)], [])
        if issuer_key is None or issuer_key.public_key() != issuers[0].public_key():
            raise Refused(f"this CA is an intermediate: give the key of '{label(issuers[0].subject)}' with --root-key")
        issuer = Signer(issuer_key, issuers[0])
        if len(issuers) == 1 and issuers[0].not_valid_after_utc < datetime.now(UTC) + ttl:
            issuers = [issuer.lengthen(issuers[0], ttl)]
        crls = [
            issuer.revocation_list(((e.serial_number, e.revocation_date_utc) for e in crl), crl_number(crl) + 1, ttl)
            if crl.issuer == own.issuer
            else crl
            for crl in self.issuer_crls
        ]
        return Chain([issuer.lengthen(own, ttl), *issuers], crls)

    def with_crls(self, offered: Sequence[Crl]) -> "Chain":
        """Takes newer lists of the issuers. A copy of the signing CA's own list, as a bundle has, changes nothing."""
        held = {crl.issuer: crl for crl in self.issuer_crls}
        for crl in offered:
            if not any(is_signed_by(crl, each) for each in self.certificates):
                raise Refused(f"the revocation list of {label(crl.issuer)!r} is not signed by a CA of this chain")
            old = held.get(crl.issuer)
            if old is not None and crl != old and crl_number(crl) <= crl_number(old):
                raise Refused(f"the revocation list of {label(crl.issuer)!r} is not newer than the one held")
            held[crl.issuer] = crl
        return Chain(self.certificates, [held[each.subject] for each in self.certificates[1:] if each.subject in held])


def load_crls(pem: str) -> list[Crl]:
    try:
        return [x509.load_pem_x509_crl(block.encode()) for block in _CRL_BEGIN.split(pem)[1:]]
    except (ValueError, x509.InvalidVersion):
        raise Refused("a revocation list is not readable PEM") from None


def crl_number(crl: Crl) -> int:
    return next((each.value.crl_number for each in crl.extensions if isinstance(each.value, x509.CRLNumber)), 0)


def label(subject: x509.Name) -> str:
    return ", ".join(names.common_names(subject)) or subject.rfc4514_string()


def is_issued_by(certificate: x509.Certificate, issuer: x509.Certificate) -> bool:
    try:
        certificate.verify_directly_issued_by(issuer)
    except (ValueError, TypeError, InvalidSignature):
        return False
    return True


def is_signed_by(crl: Crl, certificate: x509.Certificate) -> bool:
    return crl.issuer == certificate.subject and crl.is_signature_valid(certificate.public_key())  # type: ignore[arg-type]
