"""A folder laid out as Puppet's ssldir, which holds one identity."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from cryptography import x509

from bunraku_ca import extensions, keys, names
from bunraku_ca.authority import Also, Authority
from bunraku_ca.chain import is_issued_by
from bunraku_ca.errors import AuthorityError, Refused
from bunraku_ca.signer import CLOCK_SKEW, Grant, to_pem
from bunraku_ca.ssl_paths import SslPaths

log = logging.getLogger(__name__)


class SslDir(SslPaths):
    """An ssldir that the CA fills itself, with no signing request."""

    def certificate(self) -> x509.Certificate:
        try:
            return x509.load_pem_x509_certificate(self.certificate_file.read_bytes())
        except ValueError:
            raise AuthorityError(f"{self.certificate_file} is not a certificate; remove it to get a new one") from None

    def copy_trust(self, authority: Authority) -> None:
        for file, published in ((self.ca_file, authority.bundle()), (self.crl_file, authority.crls())):
            if not file.exists() or file.read_bytes() != published.pem.encode():
                keys.write_file(file, published.pem)

    def generate(
        self,
        authority: Authority,
        alt_names: Sequence[str],
        admin: bool,
        ttl: timedelta | None = None,
        *,
        also: Also = None,
    ) -> None:
        """A new key and certificate for a client, such as a dashboard."""
        others, key = list(map(names.parse_alt_name, alt_names)), keys.new_key(keys.HOST_BITS)
        grant = Grant(self.certname, key.public_key(), others, [extensions.ADMIN] if admin else [])
        try:
            keys.write_key(self.key_file, key, replace=False)
        except FileExistsError:
            raise Refused(f"{self.key_file} is already there, and is not overwritten") from None
        try:
            certificate = authority.generate(grant, ttl, also=also)
        except Exception:  # The database's too: the key would stand in the way of the next try.
            self.key_file.unlink()
            raise
        keys.write_file(self.certificate_file, to_pem(certificate))
        self.copy_trust(authority)

    def keep_server_certified(self, authority: Authority, alt_names: Sequence[str]) -> None:
        """Replaces the certificate if it is missing, revoked, for other names, or in the last third of its life."""
        held = self.certificate() if self.certificate_file.exists() else None
        revoked = held is not None and self._is_revoked(held, authority)
        if revoked or not self.key_file.exists():
            keys.write_key(self.key_file, keys.new_key(keys.HOST_BITS), replace=True)
        key, others = keys.read_key(self.key_file).public_key(), list(map(names.parse_alt_name, alt_names))
        grant = Grant(self.certname, key, others, [extensions.ADMIN])
        if reason := "the last one was revoked" if revoked else _shortcoming(held, grant):
            certificate = authority.certify_server(grant)
            keys.write_file(self.certificate_file, to_pem(certificate))
            until = f"{certificate.not_valid_after_utc:%Y-%m-%d}"
            log.info("signed a certificate for this server, %s, until %s: %s", self.certname, until, reason)

    def _is_revoked(self, held: x509.Certificate, authority: Authority) -> bool:
        if not is_issued_by(held, x509.load_pem_x509_certificate(authority.bundle().pem.encode())):
            if authority.has_recorded(held):
                return True  # Its CA was replaced.
            raise AuthorityError(f"{self.certificate_file} is from another CA than the one in the database")
        standing = authority.standing(self.certname, held)
        return (authority.record_stray(self.certname, held) if standing.stray else standing).revoked


def _shortcoming(held: x509.Certificate | None, grant: Grant) -> str | None:
    if held is None:
        return "it had none"
    if held.public_key() != grant.key:
        return "its key is new"
    if set(names.alt_names(held.extensions)) != set(grant.alt_names) or not extensions.is_admin(held):
        return "its names have changed"
    if held.not_valid_before_utc > datetime.now(UTC):
        return "the last one was dated after the clock"
    life = held.not_valid_after_utc - held.not_valid_before_utc - CLOCK_SKEW
    return "the last one was running out" if held.not_valid_after_utc - datetime.now(UTC) < life / 3 else None
