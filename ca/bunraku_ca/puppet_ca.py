"""Reads the folder of a Puppet Server's CA. Nothing in it is changed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from cryptography import x509

from bunraku_ca import extensions, keys, names
from bunraku_ca.chain import Chain, Crl, is_issued_by, is_signed_by, label, load_crls
from bunraku_ca.csr import Csr
from bunraku_ca.errors import AuthorityError, Refused

_TIME = r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:UTC|GMT|Z)"
_INVENTORY_LINE = re.compile(rf"0x([0-9A-Fa-f]+)\s+{_TIME}\s+{_TIME}\s+(.*)")
_COMMON_NAME = re.compile(r"(?:^|[/,])\s*CN=([^/,]+)")


class Issued(NamedTuple):
    """A certificate that the CA signed. Of some, only the inventory's line is left."""

    name: str
    start: datetime
    end: datetime
    certificate: x509.Certificate | None


@dataclass
class PuppetCa:
    key: keys.PrivateKey
    chain: Chain
    crl: Crl
    next_serial: int
    issued: dict[int, Issued]
    requests: dict[str, Csr]
    # What the person who imports it should know.
    remarks: list[str] = field(default_factory=list)

    @property
    def revoked(self) -> dict[int, datetime]:
        return {entry.serial_number: entry.revocation_date_utc for entry in self.crl}


def read_puppet_ca(folder: Path) -> PuppetCa:
    if not (folder / "ca_crt.pem").is_file():
        raise AuthorityError(f"{folder} holds no ca_crt.pem: give the folder that `puppet config print cadir` names")
    key = keys.read_key(folder / "ca_key.pem")
    certificates = _chain(folder / "ca_crt.pem", key)
    own, crls = certificates[0], _crls(folder / "ca_crl.pem")
    crl = next((each for each in crls if is_signed_by(each, own)), None)
    if crl is None:
        raise AuthorityError(f"{folder / 'ca_crl.pem'} holds no revocation list of '{label(own.subject)}'")
    issuer_crls = [each for issuer in certificates[1:] for each in crls if is_signed_by(each, issuer)]
    issued = dict(_inventory(folder / "inventory.txt", own))
    ca = PuppetCa(key, Chain(certificates, issuer_crls), crl, _serial(folder / "serial"), issued, {})
    _add_certificates(ca, folder / "signed")
    _add_requests(ca, folder / "requests")
    # Puppet's counter is a file of its own, which a restore or a race can leave behind.
    ca.next_serial = max(ca.next_serial, 1 + max([own.serial_number, *ca.issued, *ca.revoked]))
    ca.remarks += _remarks(ca, folder)
    return ca


def _chain(file: Path, key: keys.PrivateKey) -> list[x509.Certificate]:
    """From the key's own certificate up to the root, whatever their order in the file."""
    try:
        bundle = x509.load_pem_x509_certificates(file.read_bytes())
    except (ValueError, x509.InvalidVersion):
        raise AuthorityError(f"{file} is not a bundle of certificates in PEM") from None
    bundle.sort(key=lambda each: each.not_valid_after_utc, reverse=True)
    chain = [each for each in bundle if each.public_key() == key.public_key()][:1]
    if not chain:
        raise AuthorityError(f"no certificate in {file} belongs to ca_key.pem")
    while (last := chain[-1]).issuer != last.subject:
        issuer = next((each for each in bundle if each not in chain and is_issued_by(last, each)), None)
        if issuer is None:
            raise AuthorityError(f"{file} lacks the certificate of '{label(last.issuer)}', which agents need: add it")
        chain.append(issuer)
    return chain


def _crls(file: Path) -> list[Crl]:
    try:
        return load_crls(_text(file))
    except Refused as error:
        raise AuthorityError(f"{file}: {error}") from None


def _serial(file: Path) -> int:
    if not re.fullmatch(r"[0-9A-Fa-f]{1,38}", text := _text(file).strip()):
        raise AuthorityError(f"{file} must hold the next serial number, in hexadecimal")
    return int(text, 16)


def _inventory(file: Path, own: x509.Certificate) -> Iterator[tuple[int, Issued]]:
    for number, line in enumerate(map(str.strip, _text(file).splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        try:
            if not (entry := _INVENTORY_LINE.fullmatch(line)) or not (name := _COMMON_NAME.search(entry[4])):
                raise ValueError
            start, end = (datetime.fromisoformat(each).replace(tzinfo=UTC) for each in entry.group(2, 3))
        except ValueError:
            raise AuthorityError(f"{file}:{number}: expected `0xSERIAL FROM UNTIL /CN=NAME`") from None
        if name[1] != label(own.subject):
            yield int(entry[1], 16), Issued(name[1], start, end, None)


def _add_certificates(ca: PuppetCa, folder: Path) -> None:
    for file in sorted(folder.iterdir()):
        if file.suffix != ".pem":
            ca.remarks.append(f"{file} is left out, as Puppet reads only NAME.pem.")
            continue
        try:
            certificate = x509.load_pem_x509_certificate(file.read_bytes())
        except (ValueError, x509.InvalidVersion):
            raise AuthorityError(f"{file} is not a certificate in PEM: mend it, or move it away") from None
        if not is_issued_by(certificate, ca.chain.certificates[0]):
            ca.remarks.append(f"{file} is left out, as another CA signed it.")
            continue
        name, known = label(certificate.subject), ca.issued.get(certificate.serial_number)
        if known and known.certificate not in (None, certificate):
            raise AuthorityError(
                f"{name} and {known.name} have the same serial, so that revoking one would revoke both. "
                "Clean both on the old server, and enrol them again"
            )
        times = certificate.not_valid_before_utc, certificate.not_valid_after_utc
        ca.issued[certificate.serial_number] = Issued(name, *times, certificate)


def _add_requests(ca: PuppetCa, folder: Path) -> None:
    """Strangers write these, so a bad one must not stop the import. Each is vetted when it is signed."""
    holders = {each.name for each in ca.issued.values() if each.certificate}
    for file in sorted(folder.iterdir()) if folder.exists() else ():
        try:
            request = Csr(file.read_bytes())
            names.check_certname(file.stem)
            if file.suffix != ".pem" or names.common_names(request.parsed.subject) != [file.stem]:
                raise Refused("it is not named after its subject")
            if file.stem in holders:
                raise Refused("that name has a certificate")
            request.extensions  # noqa: B018 - They are parsed only when they are first read.
        except (ValueError, x509.InvalidVersion, x509.DuplicateExtension, x509.UnsupportedGeneralNameType):
            ca.remarks.append(f"{file} is left out: it is not a readable request.")
        except Refused as error:
            ca.remarks.append(f"{file} is left out: {error}.")
        else:
            ca.requests[file.stem] = request


def _remarks(ca: PuppetCa, folder: Path) -> Iterator[str]:
    now, revoked = datetime.now(UTC), ca.revoked
    for link in ca.chain.certificates:
        if link.not_valid_after_utc < now:
            yield f"The CA '{label(link.subject)}' has expired: run `bunraku ca extend`."
    for issuer in ca.chain.certificates[1:]:
        if all(crl.issuer != issuer.subject for crl in ca.chain.issuer_crls):
            yield f"There is no revocation list of '{label(issuer.subject)}', which new agents ask for."
    good = [each for serial, each in ca.issued.items() if serial not in revoked and each.end > now]
    if fileless := {each.name for each in good} - {each.name for each in good if each.certificate}:
        yield f"Still valid, but only in the inventory: {', '.join(sorted(fileless))}. Revoke any that is gone."
    for name, _, _, certificate in good:
        if not names.is_certname(name):
            yield f"{name!r} is no certname here, so that node must enrol under another."
        if certificate and extensions.is_admin(certificate):
            others = (
                ", ".join(dict.fromkeys(map(names.spelled, names.alt_names(certificate.extensions)))) or "no other name"
            )
            yield f"{name} is an admin, and answers to {others}. If agents call those names, give them to the server."
    if (folder / "root_key.pem").exists():
        yield f"{folder / 'root_key.pem'} is not copied. Keep it offline: `bunraku ca extend --root-key` needs it."


def _text(file: Path) -> str:
    return file.read_text("utf-8-sig", errors="replace")
