"""The authority's rows, as one transaction sees them."""

import time
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta
from functools import partial

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from sqlalchemy import Connection, Select, delete, func, insert, or_, select, update

from bunraku_ca.chain import Chain, Crl, Published, crl_number, load_crls
from bunraku_ca.csr import Csr
from bunraku_ca.extensions import is_admin_pem
from bunraku_ca.keys import PrivateKey
from bunraku_ca.puppet_ca import Issued, PuppetCa
from bunraku_ca.signer import CLOCK_SKEW, Signer, to_pem
from bunraku_ca.standing import Standing, ask, standing_and_bundle
from bunraku_ca.status import State, Status
from bunraku_ca.tables import certificates, requests, revocations, revoked_names, server_names, state

_WITH_REVOCATION = certificates.outerjoin(revocations, certificates.c.serial == revocations.c.serial)
# A serial that is further ahead was drawn at random by another program. The counter does not follow it.
_COUNTERS_REACH = 10**9


class Records:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def found(self, signer: Signer, crl_ttl: timedelta) -> None:
        now = time.time()
        self._db.execute(
            insert(state).values(
                id=1,
                next_serial=f"{signer.certificate.serial_number + 1:x}",
                chain=to_pem(signer.certificate),
                chain_changed=now,
                crl="",
                issuer_crls="",
                crl_changed=now,
                crl_due=now,
            )
        )
        self.sign_crl(signer, crl_ttl)

    def adopt(self, ca: PuppetCa, crl_ttl: timedelta) -> None:
        signer = Signer(ca.key, ca.chain.certificates[0])
        self.found(signer, crl_ttl)
        self.set_chain(ca.chain)
        # The next list is numbered after this one.
        self._db.execute(update(state).values(next_serial=f"{ca.next_serial:x}", crl=to_pem(ca.crl)))
        latest = {each.name: serial for serial, each in sorted(ca.issued.items()) if each.certificate}
        issued = [
            {
                "serial": f"{serial:x}",
                "name": name,
                "pem": to_pem(certificate) if certificate else "",
                "issued": start.timestamp(),
                "expires": end.timestamp(),
                "latest": latest.get(name) == serial,
            }
            for serial, (name, start, end, certificate) in ca.issued.items()
        ]
        revoked = [{"serial": f"{serial:x}", "revoked": when.timestamp()} for serial, when in ca.revoked.items()]
        for table, rows in ((certificates, issued), (revocations, revoked)):
            if rows:
                self._db.execute(insert(table), rows)
        for name, request in ca.requests.items():
            self.add_request(name, request)
        self.sign_crl(signer, crl_ttl)

    def as_puppet_ca(self, key: PrivateKey) -> PuppetCa:
        issued = {
            int(row.serial, 16): Issued(
                row.name,
                datetime.fromtimestamp(row.issued, UTC),
                datetime.fromtimestamp(row.expires, UTC),
                x509.load_pem_x509_certificate(row.pem.encode()) if row.latest else None,
            )
            for row in self._db.execute(select(certificates))
        }
        waiting = {row.name: Csr(row.pem.encode()) for row in self._db.execute(select(requests))}
        serial, crl = self._db.execute(select(state.c.next_serial, state.c.crl)).one()
        return PuppetCa(key, self.chain(), load_crls(crl)[0], int(serial, 16), issued, waiting)

    def exist(self) -> bool:
        return self._db.scalar(select(state.c.id)) is not None

    def lock(self) -> None:
        self._db.execute(select(state.c.id).with_for_update())

    def bundle(self) -> Published:
        return Published(*self._db.execute(select(state.c.chain, state.c.chain_changed)).one())

    def crls(self) -> Published:
        return Published(*self._db.execute(select(state.c.crl + state.c.issuer_crls, state.c.crl_changed)).one())

    def changed(self) -> float:
        chain, crl = self._db.execute(select(state.c.chain_changed, state.c.crl_changed)).one()
        return float(max(chain, crl))

    def chain(self) -> Chain:
        pem, crls = self._db.execute(select(state.c.chain, state.c.issuer_crls)).one()
        return Chain(x509.load_pem_x509_certificates(pem.encode()), load_crls(crls))

    def issuer(self) -> x509.Name:
        """The signing CA's subject."""
        return x509.load_pem_x509_certificate(self.bundle().pem.encode()).subject

    def set_chain(self, chain: Chain) -> None:
        now, pem, crls = time.time(), to_pem(*chain.certificates), to_pem(*chain.issuer_crls)
        self._db.execute(update(state).where(state.c.chain != pem).values(chain=pem, chain_changed=now))
        self._db.execute(update(state).where(state.c.issuer_crls != crls).values(issuer_crls=crls, crl_changed=now))

    def crl_is_due(self) -> bool:
        """So is one that a wrong clock dated in the future: agents refuse it, and it may lack revocations."""
        due, signed = self._db.execute(select(state.c.crl_due, state.c.crl_changed)).one()
        return not signed - CLOCK_SKEW.total_seconds() <= time.time() < due

    def sign_crl(self, signer: Signer, ttl: timedelta) -> None:
        """Certificates that have expired are left out, so that the list does not grow for ever."""
        now, previous = time.time(), load_crls(self._db.execute(select(state.c.crl)).scalar_one())
        rows = self._db.execute(
            select(revocations.c.serial, revocations.c.revoked)
            .outerjoin(certificates, certificates.c.serial == revocations.c.serial)
            .where(or_(certificates.c.expires.is_(None), certificates.c.expires > now))
            .order_by(revocations.c.revoked, revocations.c.serial)
        )
        revoked = [(int(serial, 16), datetime.fromtimestamp(when, UTC)) for serial, when in rows]
        crl = signer.revocation_list(revoked, crl_number(previous[0]) + 1 if previous else 0, ttl)
        due = now + ttl.total_seconds() / 2
        self._db.execute(update(state).values(crl=to_pem(crl), crl_changed=time.time(), crl_due=due))

    def take_revocations(self, crl: Crl, signer: Signer) -> None:
        """Adds those of a list that a copy of these records signed. The new list lasts as long as the last one."""
        known = set(self._db.scalars(select(revocations.c.serial)))
        listed = {f"{entry.serial_number:x}": entry.revocation_date_utc.timestamp() for entry in crl}
        if rows := [{"serial": serial, "revoked": when} for serial, when in listed.items() if serial not in known]:
            self._db.execute(insert(revocations), rows)
        own, signed, due = self._db.execute(select(state.c.crl, state.c.crl_changed, state.c.crl_due)).one()
        if crl_number(crl) > crl_number(load_crls(own)[0]):  # The next list is numbered after both.
            self._db.execute(update(state).values(crl=to_pem(crl)))
        self.sign_crl(signer, timedelta(seconds=2 * (due - signed)))

    def take_serial(self) -> int:
        serial = self._next_serial()
        self._db.execute(update(state).values(next_serial=f"{serial + 1:x}"))
        return serial

    def skip_serials(self, since: datetime) -> None:
        """Passes the serials that a copy of these records may have given out: a million, and ten more a second."""
        # Not a clock's reading, as Puppet Server takes only 31 bits, and a site may move back.
        skipped = 10**6 + 10 * max(0, int(time.time() - since.timestamp()))
        self._db.execute(update(state).values(next_serial=f"{self.take_serial() + skipped:x}"))

    def statuses(self, name: str | None = None, wanted: State | None = None) -> list[Status]:
        waiting = select(requests.c.name, requests.c.pem)
        signed = select(certificates.c.name, certificates.c.pem, revocations.c.revoked).select_from(_WITH_REVOCATION)
        if name is not None:
            waiting, signed = waiting.where(requests.c.name == name), signed.where(certificates.c.name == name)
        found = [Status(row.name, "requested", Csr(row.pem.encode())) for row in self._db.execute(waiting)]
        if wanted != "requested":
            asking, issuer = {each.name for each in found}, self.issuer()
            for holder, pem, revoked in self._db.execute(signed.where(certificates.c.latest)):
                if holder not in asking:  # The holder of a former CA's certificate has both.
                    certificate = x509.load_pem_x509_certificate(pem.encode())
                    in_force: State = "signed" if certificate.issuer == issuer else "replaced"
                    found.append(Status(holder, in_force if revoked is None else "revoked", certificate))
        return sorted((each for each in found if wanted in (None, each.state)), key=lambda each: each.name)

    def states(self, names: Collection[str] | None) -> dict[str, State]:
        """As `statuses` has them, without the cost of reading each certificate."""
        held = select(certificates.c.name).where(certificates.c.latest)
        waiting = select(requests.c.name)
        if names is not None:
            held = held.where(certificates.c.name.in_(names))
            waiting = waiting.where(requests.c.name.in_(names))
        # Each overrules those before it.
        queries: dict[State, Select[str]] = {
            "signed": held.where(~certificates.c.replaced),
            "replaced": held.where(certificates.c.replaced),
            "revoked": held.where(certificates.c.serial.in_(select(revocations.c.serial))),
            "requested": waiting,
        }
        found: dict[str, State] = {}
        for each, query in queries.items():
            found |= dict.fromkeys(self._db.scalars(query).all(), each)
        return found

    def admins(self) -> set[str]:
        return set(self._db.scalars(select(certificates.c.name).where(certificates.c.latest, certificates.c.admin)))

    def status(self, name: str) -> Status | None:
        return next(iter(self.statuses(name)), None)

    def latest(self, name: str) -> x509.Certificate | None:
        pem = self._db.scalar(select(certificates.c.pem).where(certificates.c.name == name, certificates.c.latest))
        return x509.load_pem_x509_certificate(pem.encode()) if pem else None

    def has(self, certificate: x509.Certificate) -> bool:
        pem = self._db.scalar(
            select(certificates.c.pem).where(certificates.c.serial == f"{certificate.serial_number:x}")
        )
        return bool(pem == to_pem(certificate))

    def unrevoked_certificates(self) -> dict[str, list[x509.Certificate]]:
        query = select(certificates.c.name, certificates.c.pem).select_from(_WITH_REVOCATION)
        found: dict[str, list[x509.Certificate]] = {}
        for name, pem in self._db.execute(query.where(certificates.c.pem != "", revocations.c.serial.is_(None))):
            found.setdefault(name, []).append(x509.load_pem_x509_certificate(pem.encode()))
        return found

    def waiting_count(self) -> int:
        return self._db.execute(select(func.count()).select_from(requests)).scalar_one()

    def waiting_from(self, origin: str | None) -> int:
        return self._db.execute(select(func.count()).where(requests.c.origin == origin)).scalar_one()

    def add_request(self, name: str, request: Csr, origin: str | None = None) -> None:
        self._db.execute(insert(requests).values(name=name, pem=to_pem(request), origin=origin))

    def add_certificate(self, name: str, certificate: x509.Certificate, *, latest: bool = True) -> None:
        if latest:
            self.forget(name)
        pem = to_pem(certificate)
        self._db.execute(
            insert(certificates).values(
                serial=f"{certificate.serial_number:x}",
                name=name,
                pem=pem,
                issued=time.time(),
                expires=certificate.not_valid_after_utc.timestamp(),
                latest=latest,
                admin=is_admin_pem(pem),
            )
        )

    def add_stray(self, name: str, certificate: x509.Certificate, *, revoked: bool) -> None:
        serial, latest = certificate.serial_number, not revoked and _supersedes(certificate, self.status(name))
        self._db.execute(delete(certificates).where(certificates.c.serial == f"{serial:x}"))  # An inventory's line.
        self.add_certificate(name, certificate, latest=latest)
        if revoked:
            self._db.execute(insert(revocations).values(serial=f"{serial:x}", revoked=time.time()))
        if 0 <= serial - self._next_serial() < _COUNTERS_REACH:
            self._db.execute(update(state).values(next_serial=f"{serial + 1:x}"))

    def drop_request(self, name: str) -> None:
        self._db.execute(delete(requests).where(requests.c.name == name))

    def forget(self, name: str) -> None:
        self.drop_request(name)
        self._db.execute(update(certificates).where(certificates.c.name == name).values(latest=False))

    def issued_within(self, name: str, span: timedelta) -> int:
        recent = certificates.c.issued > time.time() - span.total_seconds()
        return self._db.execute(select(func.count()).where(certificates.c.name == name, recent)).scalar_one()

    def expiries(self, until: float) -> list[tuple[str, float]]:
        """Of the certificates in use, soonest first."""
        query = select(certificates.c.name, certificates.c.expires).select_from(_WITH_REVOCATION)
        in_use = query.where(certificates.c.latest, ~certificates.c.replaced, revocations.c.serial.is_(None))
        ending = in_use.where(certificates.c.expires <= until).order_by(certificates.c.expires)
        return [(name, expires) for name, expires in self._db.execute(ending)]

    def mark_replaced(self) -> None:
        self._db.execute(update(certificates).values(replaced=True))

    def replaced_count(self) -> int:
        """How many names have only a former CA's certificate, and have sent no request."""
        query = select(func.count()).select_from(_WITH_REVOCATION).where(revocations.c.serial.is_(None))
        is_silent = certificates.c.name.not_in(select(requests.c.name))
        return self._db.execute(query.where(certificates.c.latest, certificates.c.replaced, is_silent)).scalar_one()

    def standing(self, name: str, certificate: x509.Certificate) -> Standing:
        """Of a certificate that this CA signed."""
        return standing_and_bundle(name, certificate, partial(ask, self._db))[0]

    def unrevoked(self, name: str) -> list[str]:
        query = select(certificates.c.serial).select_from(_WITH_REVOCATION)
        return list(self._db.scalars(query.where(certificates.c.name == name, revocations.c.serial.is_(None))))

    def revoke_all(self, name: str) -> bool:
        """Whether any recorded certificate of the name was still good."""
        self._db.execute(delete(revoked_names).where(revoked_names.c.name == name))
        self._db.execute(insert(revoked_names).values(name=name, revoked=time.time()))
        if serials := self.unrevoked(name):
            self._db.execute(insert(revocations), [{"serial": serial, "revoked": time.time()} for serial in serials])
        return bool(serials)

    def server_names(self) -> set[str]:
        return set(self._db.scalars(select(server_names.c.name)))

    def add_server_names(self, names: Iterable[str]) -> None:
        if new := set(names) - self.server_names():
            self._db.execute(insert(server_names), [{"name": name} for name in new])

    def _next_serial(self) -> int:
        return int(self._db.execute(select(state.c.next_serial)).scalar_one(), 16)


def _supersedes(certificate: x509.Certificate, held: Status | None) -> bool:
    """Whether it is newer than the name's certificate, or is the answer to the name's request."""
    if held is None:
        return True
    if isinstance(held.document, x509.Certificate):
        return certificate.not_valid_before_utc >= held.document.not_valid_before_utc
    # As bytes, since an imported request's key may be of a kind that cannot be loaded.
    key = certificate.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return key in held.document.public_bytes(Encoding.DER)
