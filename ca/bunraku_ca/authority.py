"""The certificate authority. Each operation is one transaction, on disk before it returns."""

import contextlib
import logging
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from cryptography import x509
from sqlalchemy import Connection, Engine
from sqlalchemy.exc import IntegrityError

from bunraku_ca import extensions, keys, names
from bunraku_ca.autosign import Autosigner
from bunraku_ca.chain import Published, label, load_crls
from bunraku_ca.errors import AuthorityError, Refused, Replaced, TooMany, UnknownName, WrongState
from bunraku_ca.puppet_ca import PuppetCa
from bunraku_ca.records import Records
from bunraku_ca.replacement import as_before
from bunraku_ca.settings import AuthoritySettings
from bunraku_ca.signer import Grant, Signer, to_pem
from bunraku_ca.standing import AskStanding, Standing, asking_alone, standing_and_bundle
from bunraku_ca.status import State, Status
from bunraku_ca.vetting import Vetted, vet

log = logging.getLogger(__name__)

# Each certificate is a row, and a line of the revocation list later, so a node may not mint them without end.
_CERTIFICATES_AN_HOUR = 10
_FEW_REQUESTS = 3
_TAKEN = {
    "requested": "a waiting request",
    "signed": "a signed certificate",
    "revoked": "a revoked certificate",
    "replaced": "a certificate of the former CA",
}

# A caller's own write, which is part of a change's transaction.
Also = Callable[[Connection], None] | None


def authority_exists(engine: Engine) -> bool:
    with engine.connect() as connection:
        return Records(connection).exist()


def create_authority(engine: Engine, key_file: Path, name: str, settings: AuthoritySettings) -> None:
    """Of several servers that start at once, the first wins. A key that is already there is used."""
    if not key_file.exists():
        with contextlib.suppress(FileExistsError):
            keys.write_key(key_file, keys.new_key(keys.AUTHORITY_BITS), replace=False)
    signer = Signer.self_signed(keys.read_key(key_file), f"Puppet CA: {name}"[:64], 1, settings.ca_lifetime)
    with contextlib.suppress(IntegrityError), engine.execution_options(write=True, durable=True).begin() as connection:
        Records(connection).found(signer, settings.crl_ttl)


def adopt_authority(engine: Engine, key_file: Path, ca: PuppetCa, settings: AuthoritySettings) -> None:
    with engine.execution_options(write=True, durable=True).begin() as connection:
        if (records := Records(connection)).exist():
            raise AuthorityError(
                "this database already has a CA. Import into a new one, before its server first starts"
            )
        records.adopt(ca, settings.crl_ttl)
        keys.write_key(key_file, ca.key, replace=False)


class Authority:
    def __init__(self, engine: Engine, key_file: Path, settings: AuthoritySettings) -> None:
        self.settings = settings
        self._engine, self._writer = engine, engine.execution_options(write=True, durable=True)
        self._autosigner = Autosigner(settings)
        with self._reading() as records:
            self._bundle = records.bundle().pem
        certificate = x509.load_pem_x509_certificate(self._bundle.encode())
        key = _own_key(key_file, certificate)
        # Extending the CA changes neither its name nor its key, which are all that signing takes from this.
        self._signer = Signer(key, certificate)

    def reconfigure(self, settings: AuthoritySettings) -> None:
        self._autosigner = Autosigner(settings)
        self.settings = settings

    def derive_key(self, purpose: str) -> bytes:
        """32 secret bytes on which every server of this CA agrees."""
        return keys.derive_key(self._signer.key, purpose)

    def bundle(self) -> Published:
        with self._reading() as records:
            return records.bundle()

    def crls(self) -> Published:
        with self._reading() as records:
            return records.crls()

    def changed(self) -> float:
        """When the bundle or a revocation list last changed."""
        with self._reading() as records:
            self._check_not_replaced(records.bundle().pem)
            return records.changed()

    def standing(self, name: str, certificate: x509.Certificate) -> Standing:
        with self.standings() as standing_of:
            return standing_of(name, certificate)

    @contextlib.contextmanager
    def standings(self) -> Iterator[AskStanding]:
        """For asking many times, with SQLite from one thread. It holds connections, and reads each answer afresh."""
        with asking_alone(self._engine) as ask:

            def standing_of(name: str, certificate: x509.Certificate) -> Standing:
                standing, bundle = standing_and_bundle(name, certificate, ask)
                self._check_not_replaced(bundle)
                return standing

            yield standing_of

    def has_recorded(self, certificate: x509.Certificate) -> bool:
        """True also of those that a former CA signed."""
        with self._reading() as records:
            return records.has(certificate)

    def record_stray(self, name: str, certificate: x509.Certificate) -> Standing:
        """So that it is listed, can be renewed, and reaches the revocation list. Its standing is not changed."""
        with self._writing() as records:
            if (standing := records.standing(name, certificate)).stray:  # Another request may have been first.
                records.add_stray(name, certificate, revoked=standing.revoked)
                if standing.revoked:
                    records.sign_crl(self._signer, self.settings.crl_ttl)
                log.warning("recorded a certificate of %r that this CA had signed but had no record of", name)
        return standing

    def knows(self, name: str) -> bool:
        """Whether there is anything to clean."""
        with self._reading() as records:
            return _is_revocable(records, name) or (name.isprintable() and records.status(name) is not None)

    def statuses(self, state: State | None = None) -> list[Status]:
        with self._reading() as records:
            return records.statuses(wanted=state)

    def states(self, certnames: Collection[str] | None = None) -> dict[str, State]:
        with self._reading() as records:
            return records.states(certnames)

    def privileged(self) -> set[str]:
        """The names of servers and admins."""
        with self._reading() as records:
            return records.server_names() | records.admins()

    def status(self, name: str) -> Status:
        with self._reading() as records:
            return _known(records, name)

    def certificate(self, name: str) -> x509.Certificate | None:
        with self._reading() as records:
            latest = records.latest(name)
        return latest if latest and latest.issuer == self._signer.certificate.subject else None

    def submit(self, name: str, pem: bytes, origin: str | None = None, *, if_signed: Also = None) -> bool:
        """True if autosign has it signed. Otherwise it is left waiting. `origin` is the sender's address."""
        vetted = vet(name, pem, self.settings)
        with self._reading() as records:
            _admitted(records, vetted)
        approved = self._autosigner.approves(vetted)  # Outside the lock: a policy may be slow.
        with self._writing(if_signed if approved else None) as records:
            grant = _admitted(records, vetted)
            if approved:
                self._issue(records, grant)
            else:
                _check_room(records, origin, self.settings.max_waiting_requests)
                records.add_request(name, vetted.request, origin)
        return approved

    def sign(self, name: str, ttl: timedelta | None = None) -> x509.Certificate:
        return self.sign_many([name], ttl)[0]

    def sign_many(
        self, certnames: Sequence[str], ttl: timedelta | None = None, *, also: Also = None
    ) -> list[x509.Certificate]:
        """All of them, or none."""
        with self._writing(also) as records:
            return [self._sign(records, name, ttl) for name in dict.fromkeys(certnames)]

    def generate(self, grant: Grant, ttl: timedelta | None = None, *, also: Also = None) -> x509.Certificate:
        names.check_certname(grant.name)
        with self._writing(also) as records:
            _check_free(records, grant.name)
            return self._issue(records, grant, ttl)

    def renew(self, name: str, certificate: x509.Certificate) -> x509.Certificate:
        """The old certificate stays good until it expires, as the new one may never reach the node."""
        with self._writing() as records:
            latest = _known(records, name)
            if latest.state != "signed" or records.standing(name, certificate).revoked:
                raise WrongState(f"{name} has no certificate in force to renew")
            grant = Grant.of(name, certificate)
            if grant.time_left is not None:
                raise WrongState(f"the certificate of {name} was signed with a short life, so it is not renewed")
            if records.issued_within(name, timedelta(hours=1)) >= _CERTIFICATES_AN_HOUR:
                raise TooMany(f"{name} has had {_CERTIFICATES_AN_HOUR} certificates within the hour")
            return self._issue(records, grant)

    def certify_server(self, grant: Grant) -> x509.Certificate:
        """Servers may share a name, each with its own key. No node can take any of their names afterwards."""
        with self._writing() as records:
            for name in (hosts := [each.value for each in grant.alt_names if isinstance(each, x509.DNSName)]):
                holder = records.status(name)
                if name == grant.name and holder and _is_node(holder):
                    raise WrongState(f"a node holds the name '{name}': clean it, or give the server another --certname")
                if holder and _is_node(holder):
                    log.warning("the node '%s' could pose as this server, which answers to that name too", name)
            records.add_server_names(hosts)
            return self._issue(records, grant)

    def revoke(self, *certnames: str, also: Also = None) -> None:
        """Every certificate that these names ever had: all of them, or none."""
        with self._writing(also) as records:
            for name in certnames:
                if not _is_revocable(records, name) and _known(records, name).state == "requested":
                    raise WrongState(f"{name} has only a request, which cannot be revoked: clean it")
                if records.latest(name):  # The holder of a former CA's certificate may be waiting.
                    records.drop_request(name)
            self._revoke(records, certnames)

    def clean(self, *certnames: str, also: Also = None) -> None:
        """Revokes the names' certificates, drops their requests, and frees the names: all of them, or none."""
        with self._writing(also) as records:
            for name in dict.fromkeys(certnames):
                if not _is_revocable(records, name):
                    _known(records, name)
                records.forget(name)
            self._revoke(records, certnames)

    def drop_request(self, name: str, *, also: Also = None) -> None:
        with self._writing(also) as records:
            if _known(records, name).state != "requested":
                raise UnknownName(f"{name} has no waiting request")
            records.drop_request(name)

    def refresh_crl(self) -> bool:
        """Signs the revocation list again once half of its life has passed."""
        with self._reading() as records:
            if not records.crl_is_due():
                return False
        with self._writing() as records:
            records.sign_crl(self._signer, self.settings.crl_ttl)
        return True

    def update_issuer_crls(self, pem: str) -> None:
        if not (offered := load_crls(pem)):
            raise Refused("the body holds no revocation list in PEM")
        with self._writing() as records:
            records.set_chain(records.chain().with_crls(offered))

    def extend(self, ttl: timedelta, issuer_key: keys.PrivateKey | None = None) -> x509.Certificate:
        """Lengthens the CA's life under the same name and key, so that every certificate stays good."""
        with self._writing() as records:
            chain = records.chain().lengthened(self._signer.key, issuer_key, ttl)
            records.set_chain(chain)
            records.sign_crl(self._signer, max(ttl, self.settings.crl_ttl))
        return chain.certificates[0]

    def as_puppet_ca(self) -> PuppetCa:
        with self._writing() as records:  # For its lock: nothing may be signed while the tables are read.
            return records.as_puppet_ca(self._signer.key)

    def own_expiries(self) -> tuple[dict[str, datetime], dict[str, datetime]]:
        """When each CA of the chain runs out, and when each one's revocation list does."""
        certificates = x509.load_pem_x509_certificates(self.bundle().pem.encode())
        return (
            {label(each.subject): each.not_valid_after_utc for each in certificates},
            {label(crl.issuer): crl.next_update_utc for crl in load_crls(self.crls().pem) if crl.next_update_utc},
        )

    def expiries(self, until: float = math.inf) -> list[tuple[str, float]]:
        with self._reading() as records:
            return records.expiries(until)

    def replaced_count(self) -> int:
        with self._reading() as records:
            return records.replaced_count()

    def waiting_count(self) -> int:
        with self._reading() as records:
            return records.waiting_count()

    def _sign(self, records: Records, name: str, ttl: timedelta | None) -> x509.Certificate:
        status = _known(records, name)
        if status.state == "replaced":
            raise WrongState(f"{name} has sent no request since the CA was replaced")
        if status.state != "requested":
            raise WrongState(f"{name} already has {_TAKEN[status.state]}")
        vetted = vet(name, to_pem(status.document).encode(), self.settings)
        records.drop_request(name)
        return self._issue(records, _admitted(records, vetted), ttl)

    def _issue(self, records: Records, grant: Grant, ttl: timedelta | None = None) -> x509.Certificate:
        """`ttl` is a life that was chosen for this certificate. One that is shorter than usual is final."""
        if ttl is not None:
            grant = replace(grant, time_left=ttl if ttl < self.settings.ca_ttl else None)
        certificate = self._signer.issue(grant, records.take_serial(), self.settings.ca_ttl if ttl is None else ttl)
        records.add_certificate(grant.name, certificate)
        return certificate

    def _revoke(self, records: Records, certnames: Sequence[str]) -> None:
        if sum(map(records.revoke_all, certnames)):
            records.sign_crl(self._signer, self.settings.crl_ttl)

    def _check_not_replaced(self, bundle: str) -> None:
        if bundle != self._bundle:
            if x509.load_pem_x509_certificate(bundle.encode()).public_key() != self._signer.key.public_key():
                raise Replaced("the CA has been replaced: give this server the new key, and start it again")
            self._bundle = bundle

    @contextlib.contextmanager
    def _reading(self) -> Iterator[Records]:
        with self._engine.connect() as connection:
            yield Records(connection)

    @contextlib.contextmanager
    def _writing(self, also: Also = None) -> Iterator[Records]:
        with self._writer.begin() as connection:
            records = Records(connection)
            records.lock()
            self._check_not_replaced(records.bundle().pem)
            yield records
            if also:
                also(connection)


def _own_key(key_file: Path, certificate: x509.Certificate) -> keys.PrivateKey:
    if keys.is_key_of(keys.next_key_file(key_file), certificate):
        raise AuthorityError("`bunraku ca replace` was killed before it had finished: run it again")
    cure = "Copy it from another server or a backup. If it is lost, see `bunraku ca replace --help`"
    try:
        key = keys.read_key(key_file) if key_file.exists() else None
    except AuthorityError as error:
        raise AuthorityError(f"{error}. {cure}") from None
    if key is None or key.public_key() != certificate.public_key():
        raise AuthorityError(
            f"the database belongs to '{label(certificate.subject)}', and {key_file} is not its key. {cure}"
        )
    return key


def _known(records: Records, name: str) -> Status:
    status = records.status(name) if name.isprintable() else None
    if status is None:
        raise UnknownName(f"there is no certificate or request for {name!r}")
    return status


def _is_revocable(records: Records, name: str) -> bool:
    """True also of a name that has no status, as only an imported inventory knew its certificate."""
    return name.isprintable() and bool(records.unrevoked(name))


def _check_room(records: Records, origin: str | None, limit: int) -> None:
    """A whole fleet may be behind one address, so one may fill all of the queue but its last tenth."""
    free = limit - records.waiting_count()
    if free <= 0:
        raise TooMany(f"{limit} certificate requests are already waiting, which is max_waiting_requests")
    if free <= limit // 10 and records.waiting_from(origin) >= _FEW_REQUESTS:
        raise TooMany(f"requests from {origin} are waiting, and the rest of max_waiting_requests is kept for others")


def _admitted(records: Records, vetted: Vetted) -> Grant:
    """What a request would get. It is refused if its name is not free for it."""
    name = vetted.grant.name
    status = records.status(name)
    if status and status.state == "replaced" and isinstance(status.document, x509.Certificate):
        _check_not_a_server(records, name)
        return as_before(vetted, status.document).grant
    _check_free(records, name)
    return vetted.grant


def _check_free(records: Records, name: str) -> None:
    if status := records.status(name):
        raise Refused(f"{name} already has {_TAKEN[status.state]}; `bunraku ca clean {name}` frees the name")
    _check_not_a_server(records, name)


def _check_not_a_server(records: Records, name: str) -> None:
    if name in records.server_names():
        raise Refused(f"the certname '{name}' is reserved: a server answers to it")


def _is_node(status: Status) -> bool:
    document = status.document
    is_held = status.state in ("signed", "replaced")
    return is_held and isinstance(document, x509.Certificate) and not extensions.is_admin(document)
