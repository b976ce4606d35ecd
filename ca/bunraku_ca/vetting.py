"""Reads a certificate request, and refuses one that is malformed, weak or asks for too much."""

from dataclasses import dataclass

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.asymmetric.types import CertificatePublicKeyTypes

from bunraku_ca import extensions, names
from bunraku_ca.csr import Csr
from bunraku_ca.errors import Refused
from bunraku_ca.settings import AuthoritySettings
from bunraku_ca.signer import Grant

_RSA_BITS = range(2048, 16384 + 1)
_CURVES = (ec.SECP256R1, ec.SECP384R1, ec.SECP521R1)
_UNREADABLE = (
    *(ValueError, TypeError, UnsupportedAlgorithm),
    *(x509.InvalidVersion, x509.DuplicateExtension, x509.UnsupportedGeneralNameType),
)


@dataclass(frozen=True)
class Vetted:
    request: Csr
    grant: Grant
    # It asks for other names or for powers, which only a person or a policy that reads it may give.
    privileged: bool


def vet(name: str, pem: bytes, settings: AuthoritySettings) -> Vetted:
    names.check_certname(name)
    try:
        request = Csr(pem)
        key, asked, subjects = (
            request.parsed.public_key(),
            request.extensions,
            names.common_names(request.parsed.subject),
        )
        _check_key(key)
        digest = request.parsed.signature_hash_algorithm
        if digest is None or digest.digest_size < hashes.SHA256.digest_size:
            raise Refused("the request is signed with a digest weaker than SHA-256")
        if not request.is_signed_by_its_key():
            raise Refused("the request's signature does not match its key")
    except _UNREADABLE:
        raise Refused("the body is not a readable certificate request in PEM") from None
    if subjects != [name]:
        raise Refused(f"the request is for {', '.join(map(repr, subjects)) or 'no name'}, not for '{name}'")
    wanted = extensions.puppet_extensions(asked)
    known = {x509.SubjectAlternativeName.oid, *(each.oid for each in wanted)}
    if foreign := [each.oid.dotted_string for each in asked if each.oid not in known]:
        raise Refused(f"the request asks for extensions that are not Puppet's: {', '.join(foreign)}")
    others = _other_names(name, asked, settings)
    powers = [each for each in wanted if extensions.grants_power(each.oid)]
    if powers and not settings.allow_authorization_extensions:
        listed = ", ".join(extensions.by_name(powers, settings.trusted_oids))
        raise Refused(f"the request asks for {listed}, and allow_authorization_extensions is off")
    return Vetted(request, Grant(name, key, others, wanted), privileged=bool(others or powers))


def _check_key(key: CertificatePublicKeyTypes) -> None:
    if isinstance(key, rsa.RSAPublicKey):
        if key.key_size not in _RSA_BITS:
            raise Refused(f"the RSA key has {key.key_size} bits; it needs {_RSA_BITS[0]} to {_RSA_BITS[-1]}")
        if key.public_numbers().e < 65537:
            raise Refused("the RSA key's public exponent is weak; it needs to be 65537 or more")
    elif not (isinstance(key, ec.EllipticCurvePublicKey) and isinstance(key.curve, _CURVES)):
        raise Refused("the key must be RSA, or elliptic on P-256, P-384 or P-521")


def _other_names(name: str, asked: x509.Extensions, settings: AuthoritySettings) -> list[x509.GeneralName]:
    others = [names.spelled(each) for each in names.alt_names(asked) if each != x509.DNSName(name)]
    if others and not settings.allow_subject_alt_names:
        listed = ", ".join(map(repr, others))
        raise Refused(f"the request asks for the alternative names {listed}, and allow_subject_alt_names is off")
    return list(map(names.parse_alt_name, others))
