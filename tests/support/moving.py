"""What a Puppet site hands over, made here in the same layout: a CA's folder, and PuppetDB's export."""

import io
import json
import tarfile
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from bunraku_ca import extensions, names
from bunraku_ca.signer import Grant, Signer, to_pem
from bunraku_migrations.copying import snapshot
from bunraku_migrations.database import open_database
from support.server import key_pem, make_csr, node_key, write_files

LIFE = timedelta(days=99 * 365)
VERSIONS = {"replace_catalog": 9, "store_report": 8, "replace_facts": 5, "configure_expiration": 1}


def new_root(name="Puppet Root CA: test only"):
    return Signer.self_signed(ec.generate_private_key(ec.SECP256R1()), name, 1, LIFE)


def _intermediate(root):
    key, own = ec.generate_private_key(ec.SECP256R1()), root.certificate
    builder = x509.CertificateBuilder(
        own.subject,
        names.subject_for("Puppet CA: test only"),
        key.public_key(),
        2,
        own.not_valid_before_utc,
        own.not_valid_after_utc,
        [each for each in own.extensions if not isinstance(each.value, x509.SubjectKeyIdentifier)],
    ).add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    return Signer(key, builder.sign(root.key, hashes.SHA256()))


class PuppetCaFolder:
    """`web` is signed, `retired` revoked and `waiting` a request. `cleaned` (revoked) and `lost` have no file."""

    def __init__(self, path):
        self.path, self.root = path, new_root()
        self.signer = signer = _intermediate(self.root)
        self.certificates = {
            name: signer.issue(
                Grant(name, node_key().public_key(), (), [extensions.ADMIN] * (serial == 1)), serial, LIFE
            )
            for name, serial in {"puppet": 1, "web": 2, "retired": 3, "cleaned": 4, "lost": 0x1A}.items()
        }
        revoked = [(serial, datetime(2020, 1, 2, tzinfo=UTC)) for serial in (3, 4)]
        inventory = [
            f"0x{each.serial_number:04X} {each.not_valid_before_utc:%FT%T}UTC "
            f"{each.not_valid_after_utc:%FT%T}UTC /CN={name}\n"
            for name, each in self.certificates.items()
        ]
        files = {
            "ca_crt.pem": to_pem(signer.certificate, self.root.certificate),
            "ca_key.pem": key_pem(signer.key).decode(),
            "root_key.pem": key_pem(self.root.key).decode(),
            "ca_crl.pem": to_pem(signer.revocation_list(revoked, 7, LIFE), self.root.revocation_list([], 0, LIFE)),
            "serial": "002A",
            "inventory.txt": "".join(inventory),
            "requests/waiting.pem": make_csr("waiting").decode(),
            **{f"signed/{name}.pem": to_pem(self.certificates[name]) for name in ("puppet", "web", "retired")},
        }
        write_files(path, files)

    def identity(self, name):
        file = self.path.with_name(f"{name}.pem")
        file.write_bytes(key_pem(node_key()) + to_pem(self.certificates[name]).encode())
        return file


def origin(certname, days_ago=0):
    time = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
    return {"certname": certname, "environment": "production", "producer": "old", "producer_timestamp": time}


def write_export(file, members, versions=VERSIONS):
    """`members` maps a path below puppetdb-bak to a payload, or to bytes."""
    metadata = {"timestamp": datetime.now(UTC).isoformat(), "command_versions": versions}
    with tarfile.open(file, "w:gz") as archive:
        for name, payload in {"export-metadata.json": metadata, **members}.items():
            content = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
            member = tarfile.TarInfo(f"puppetdb-bak/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file


def all_rows(url):
    """Every row of every table, but for the CA's next serial, which a restore moves on."""
    engine = open_database(url)
    try:
        with snapshot(engine) as stored:
            rows = {name: [row._asdict() for row in stored.rows(table)] for name, table in stored.tables.items()}
    finally:
        engine.dispose()
    del rows["ca_state"][0]["next_serial"]
    return {name: sorted(listed, key=repr) for name, listed in rows.items()}
