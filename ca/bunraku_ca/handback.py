"""Writes the CA as the folder of a Puppet Server's, for a site that moves back."""

from collections.abc import Iterator
from pathlib import Path

from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from bunraku_ca import keys
from bunraku_ca.errors import AuthorityError
from bunraku_ca.puppet_ca import PuppetCa
from bunraku_ca.signer import to_pem
from bunraku_ca.status import spelled_time


def write_puppet_ca(ca: PuppetCa, folder: Path) -> None:
    folder.mkdir(0o750, exist_ok=True)
    if any(folder.iterdir()):
        raise AuthorityError(f"{folder} is not empty, and nothing in it is overwritten")
    for name in ("signed", "requests"):
        (folder / name).mkdir(0o750)
    keys.write_key(folder / "ca_key.pem", ca.key, replace=False)
    for name, text in _files(ca):
        keys.write_file(folder / name, text, 0o640)


def _files(ca: PuppetCa) -> Iterator[tuple[str, str]]:
    issued = sorted(ca.issued.items())
    yield "ca_crt.pem", to_pem(*ca.chain.certificates)
    yield "ca_pub.pem", ca.key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
    yield "ca_crl.pem", to_pem(ca.crl, *ca.chain.issuer_crls)
    for _, (name, _, _, certificate) in issued:
        if certificate:
            yield f"signed/{name.replace('/', '_')}.pem", to_pem(certificate)  # An imported name may be any text.
    for name, request in ca.requests.items():
        yield f"requests/{name}.pem", to_pem(request)
    lines = (f"0x{n:04X} {spelled_time(each.start)} {spelled_time(each.end)} /CN={each.name}\n" for n, each in issued)
    yield "inventory.txt", "".join(lines)
    # Last, as Puppet Server refuses a folder without it, and so one that is not whole.
    yield "serial", f"{ca.next_serial:04X}"
