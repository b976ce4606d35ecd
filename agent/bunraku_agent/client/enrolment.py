"""Getting and keeping a certificate, and the CA's bundle and revocation list."""

import os
import re
import ssl
import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime
from email.utils import formatdate
from itertools import pairwise
from pathlib import Path
from typing import Any

import httpx
from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.serialization import Encoding

from bunraku_agent.client.configuration import Address, Configuration
from bunraku_agent.client.connection import Connection, Rejected
from bunraku_agent.client.credentials import CertificateProblem, fingerprint, load_certificates
from bunraku_agent.errors import Failure
from bunraku_agent.log import Log
from bunraku_ca import chain, keys


class NotSigned(Failure):
    pass


class Enrolment:
    def __init__(self, authority: Address, configuration: Configuration, log: Log) -> None:
        self._authority, self._configuration, self._log = authority, configuration, log
        self._settings, self._files = configuration.agent, configuration.credentials

    def complete(self) -> None:
        """Afterwards the node has a certificate that is good, as far as it can tell."""
        files = self._files
        if not files.ca_file.exists():
            self._first_contact()
        interval = self._settings.crl_refresh_interval.total_seconds()
        if not files.has_current_crl():
            self._fetch_crl()
        elif time.time() - files.crl_file.stat().st_mtime >= interval:
            self._optionally("refresh the CA's bundle and revocation list", self.refresh_trust)
        if not files.certificate_file.exists():
            self._obtain()
        certificate = files.certificate()
        files.check(certificate, str(files.certificate_file))
        if certificate.not_valid_after_utc - datetime.now(UTC) < self._settings.hostcert_renewal_interval:
            self._optionally(
                f"renew the certificate, which ends {certificate.not_valid_after_utc:%Y-%m-%d}", self._renew
            )

    def explain_refusal(self) -> None:
        """A server that turns the node away seldom says why. A fresh revocation list may."""
        with suppress(Failure):
            self._fetch_crl()
        self._files.check(self._files.certificate(), str(self._files.certificate_file))

    def refresh_trust(self) -> None:
        if pem := self._if_newer("certificate/ca", self._files.ca_file):
            load_certificates(pem, f"The CA's bundle from {self._authority}")
            keys.write_file(self._files.ca_file, pem.decode())
        self._fetch_crl()

    def _optionally(self, what: str, action: Callable[[], None]) -> None:
        try:
            action()
        except Failure as error:
            self._log.warning(f"Could not {what}: {error}")

    def _ask(self, method: str, path: str, tls: ssl.SSLContext | bool | None = None, **options: Any) -> httpx.Response:
        if tls is None:
            tls = self._files.tls(identified=False, check_revocation=self._files.has_current_crl())
        options["headers"] = {"Accept": "text/plain", "Content-Type": "text/plain", **options.get("headers", {})}
        with closing(Connection(self._authority, tls, self._configuration, self._log)) as connection:
            ask = connection.request if path == f"certificate/{self._files.certname}" else connection.require
            return ask(method, f"/puppet-ca/v1/{path}", **options)

    def _if_newer(self, path: str, held: Path) -> bytes:
        since = {"If-Modified-Since": formatdate(held.stat().st_mtime - 1, usegmt=True)}
        return self._ask("GET", path, headers=since).content

    def _first_contact(self) -> None:
        """The one request that cannot be verified, since its answer is what later ones are verified with."""
        pem = self._ask("GET", "certificate/ca", tls=False).content
        *others, root = load_certificates(pem, f"The CA's bundle from {self._authority}")
        seen = fingerprint(root.public_bytes(Encoding.DER))
        if pinned := self._settings.ca_fingerprint:
            wanted = re.sub(r"\A\(?SHA256\)?|[\s:]", "", pinned.upper())
            # Puppet pins the bundle as a file. The root vouches only for what descends from it.
            accepted = [fingerprint(pem), *([seen] if _descend([*others, root]) else [])]
            if wanted not in (each.replace(":", "") for each in accepted):
                raise CertificateProblem(
                    f"The CA at {self._authority} has the fingerprint {seen}, which does not match ca_fingerprint. "
                    "Nothing was trusted. Check that setting, and that this is the right server."
                )
        keys.write_file(self._files.ca_file, pem.decode())
        self._log.notice(f"Trusting the CA '{chain.label(root.subject)}' of {self._authority}: (SHA256) {seen}")

    def _fetch_crl(self) -> None:
        # Always in full: a revocation within the second of the last fetch must not be missed.
        pem = self._ask("GET", "certificate_revocation_list/ca").text
        lists, authorities = chain.load_crls(pem), self._files.authorities()
        signers: list[Any] = [authority.public_key() for authority in authorities]
        if not lists or not all(any(map(crl.is_signature_valid, signers)) for crl in lists):
            raise Failure(f"the revocation list from {self._authority} is not signed by the CA")
        keys.write_file(self._files.crl_file, pem)

    def _obtain(self) -> None:
        files = self._files
        path, key = f"certificate/{files.certname}", files.key(self._settings.key_type)
        if (response := self._ask("GET", path)).status_code == 404:
            refusal = self._submit(key)
            if (response := self._ask("GET", path)).status_code == 404:
                advice = f"On the server, `bunraku ca sign {files.certname}` signs it."
                waiting = f"The certificate request of {files.certname} is not signed yet: {files.own_fingerprint()}."
                raise NotSigned(f"{waiting} {advice}" + (f" The CA last said: {refusal}" if refusal else ""))
        self._accept(response.content)
        self._log.info(f"Downloaded the certificate of {files.certname} from {self._authority}")

    def _submit(self, key: keys.PrivateKey) -> Rejected | None:
        from bunraku_agent.client.signing_request import signing_request

        files, default = self._files, self._configuration.run.data_dir / "csr_attributes.yaml"
        extras = self._settings.csr_attributes or (default if default.exists() else None)
        request = signing_request(files.certname, key, self._settings.dns_alt_names, extras)
        # An elliptic signature differs each time, and the fingerprint that an admin compares must not.
        with suppress(FileNotFoundError, ValueError):
            earlier = x509.load_pem_x509_csr(files.request_file.read_bytes())
            request = earlier if earlier.tbs_certrequest_bytes == request.tbs_certrequest_bytes else request
        pem = request.public_bytes(Encoding.PEM)
        keys.write_file(files.request_file, pem.decode(), 0o600)
        try:
            self._ask("PUT", f"certificate_request/{files.certname}", content=pem)
        except Rejected as refusal:
            if refusal.status != 400:  # Which it also is for a request that is on file already.
                raise
            return refusal
        return None

    def _accept(self, pem: bytes) -> None:
        origin = f"as {self._authority} has it"
        self._files.check(load_certificates(pem, f"The answer of {self._authority}")[0], origin)
        keys.write_file(self._files.certificate_file, pem.decode())
        with suppress(FileNotFoundError):
            os.unlink(self._files.request_file)

    def _renew(self) -> None:
        self._accept(self._ask("POST", "certificate_renewal", tls=self._files.tls(identified=True)).content)
        self._log.notice(f"Renewed the certificate, until {self._files.certificate().not_valid_after_utc:%Y-%m-%d}")


def _descend(bundle: list[x509.Certificate]) -> bool:
    try:
        for certificate, issuer in pairwise(bundle):
            certificate.verify_directly_issued_by(issuer)
    except (ValueError, TypeError, InvalidSignature):
        return False
    return True
