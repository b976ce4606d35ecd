"""Certificates must never cause an outage."""

import json
import ssl
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from bunraku_ca import keys, names
from bunraku_ca.chain import Chain, crl_number, load_crls
from bunraku_ca.records import Records
from bunraku_ca.signer import Grant, Signer, to_pem
from bunraku_migrations.database import open_database
from support.server import CA, V3, eventually, key_pem, node_key, running_server

MONTH = timedelta(days=30)
EXPIRY = "bunraku_certificate_expiry_timestamp_seconds"


def served_certificate(server, context=None):
    with server.connect(context) as secure:
        return x509.load_der_x509_certificate(secure.getpeercert(binary_form=True))


def served_crls(server):
    return load_crls(server.anonymous.get(f"{CA}/certificate_revocation_list/ca").text)


def test_the_server_renews_its_certificate_and_its_list_while_it_runs(tmp_path):
    with running_server(tmp_path / "data", "--ca-ttl", "9s", "--crl-ttl", "9s", "--upkeep-interval", "200ms") as server:
        first, (first_crl,) = served_certificate(server), served_crls(server)
        eventually(lambda: served_certificate(server) != first)
        renewed, (crl,) = served_certificate(server), served_crls(server)
        assert renewed.public_key() == first.public_key()
        assert renewed.not_valid_after_utc > first.not_valid_after_utc
        assert crl_number(crl) > crl_number(first_crl)
        assert crl.next_update_utc > first_crl.next_update_utc
        eventually(lambda: load_crls((server.ssl / "crl.pem").read_text())[0] != first_crl)
        assert "the last one was running out" in server.log


def test_a_coming_expiry_is_shown_and_extend_puts_it_off(tmp_path):
    with running_server(tmp_path / "data", "--ca-lifetime", "30d", "--ca-ttl", "60d") as server:
        node, old_trust = server.enrol("node.test"), server.tls()
        old = x509.load_pem_x509_certificate(server.anonymous.get(f"{CA}/certificate/ca").content)
        eventually(lambda: "certificates that expire by" in server.log)
        assert f"'Puppet CA: puppet' expires on {old.not_valid_after_utc.date()}: run `bunraku ca extend`" in server.log
        assert server.metric(EXPIRY, kind="ca") == old.not_valid_after_utc.timestamp()
        assert server.metric("bunraku_certificates", state="expiring") == 2

        assert server.command("ca", "extend", "--ca-lifetime", "10y").returncode == 0
        new = x509.load_pem_x509_certificate(server.anonymous.get(f"{CA}/certificate/ca").content)
        assert (new.subject, new.public_key()) == (old.subject, old.public_key())
        assert new.not_valid_after_utc > datetime.now(UTC) + timedelta(days=9 * 365)
        assert server.metric(EXPIRY, kind="ca") == new.not_valid_after_utc.timestamp()
        assert node.get(f"{CA}/expirations").json()["ca-certs"]["Puppet CA: puppet"][:10] == str(
            new.not_valid_after_utc.date()
        )
        assert served_certificate(server, old_trust) == served_certificate(server)
        assert server.enrol("node.test").get(f"{V3}/environments").status_code == 200


def intermediate(root, name, serial):
    key = ec.generate_private_key(ec.SECP256R1())
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        root.certificate.subject, names.subject_for(name), key.public_key(), serial, now - MONTH, now + MONTH
    )
    builder = builder.add_extension(x509.BasicConstraints(True, None), critical=True)
    builder = builder.add_extension(x509.SubjectKeyIdentifier(name.encode()), critical=False)
    # Python 3.13's clients refuse a CA that lacks these.
    usage = root.certificate.extensions.get_extension_for_class(x509.KeyUsage).value
    issuer = root.certificate.extensions.get_extension_for_class(x509.SubjectKeyIdentifier).value
    builder = builder.add_extension(usage, critical=True)
    builder = builder.add_extension(x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(issuer), False)
    return Signer(key, builder.sign(root.key, hashes.SHA256()))


def test_an_intermediate_under_a_root(tmp_path):
    root = Signer.self_signed(ec.generate_private_key(ec.SECP256R1()), "Root", 1, MONTH)
    ours, sibling = intermediate(root, "Ours", 2), intermediate(root, "Sibling", 3)
    keys.write_key(tmp_path / "data/ca/ca_key.pem", ours.key, replace=False)
    keys.write_key(tmp_path / "offline/root.pem", root.key, replace=False)
    engine = open_database(f"sqlite:///{tmp_path}/data/bunraku.db")
    with engine.begin() as connection:
        Records(connection).found(ours, MONTH)
        Records(connection).set_chain(Chain([ours.certificate, root.certificate], [root.revocation_list([], 1, MONTH)]))
    engine.dispose()

    with running_server(tmp_path / "data") as server:
        assert server.anonymous.get(f"{CA}/certificate/ca").text == to_pem(ours.certificate, root.certificate)
        assert server.enrol("node.test").get(f"{V3}/environments").status_code == 200
        assert served_certificate(server, ssl.create_default_context(cadata=to_pem(root.certificate)))

        cousin = sibling.issue(Grant("node.test", node_key().public_key()), 9, MONTH)
        (tmp_path / "cousin.pem").write_text(key_pem(node_key()).decode() + to_pem(cousin, sibling.certificate))
        with pytest.raises((httpx.TransportError, ssl.SSLError)):
            server.client(tmp_path / "cousin.pem").get(f"{V3}/environments")

        def upload(signer, number):
            pem = to_pem(signer.revocation_list([], number, MONTH))
            return server.admin.put(f"{CA}/certificate_revocation_list", content=pem).status_code

        assert [upload(root, 5), upload(root, 4), upload(sibling, 9)] == [200, 400, 400]
        assert list(map(crl_number, served_crls(server))) == [0, 5]

        assert "--root-key" in server.command("ca", "extend").stderr
        extended = server.command("ca", "extend", "--root-key", tmp_path / "offline/root.pem", "--json")
        assert json.loads(extended.stdout)[0]["name"] == "ca"
        ends = server.admin.get(f"{CA}/expirations").json()
        assert min(*ends["ca-certs"].values(), *ends["crls"].values()) > str(datetime.now(UTC).year + 13)
        checking_lists = server.tls()
        checking_lists.load_verify_locations(server.ssl / "crl.pem")
        checking_lists.verify_flags = ssl.VERIFY_CRL_CHECK_CHAIN
        assert served_certificate(server, checking_lists)
