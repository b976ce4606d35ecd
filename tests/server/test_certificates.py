import json
import ssl
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from email.utils import formatdate

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from bunraku_ca.status import fingerprint
from support.server import (
    CA,
    V3,
    eventually,
    key_pem,
    make_csr,
    node_key,
    puppet_extension,
    running_server,
    write_files,
)

POLICY = """#!/bin/sh
case $1 in
  invited*) grep -q 'BEGIN CERTIFICATE REQUEST' ;;
  slow*) sleep 600 ;;
  *) exit 1 ;;
esac
"""


@pytest.fixture(scope="module")
def guarded_server(tmp_path_factory):
    root = write_files(tmp_path_factory.mktemp("guarded"), {"policy": POLICY})
    flags = ["--autosign", root / "policy", "--autosign-timeout", "2s", "--max-waiting-requests", "3"]
    with running_server(root / "data", *flags, "--no-allow-auto-renewal", "--log-format", "json") as running:
        yield running


@pytest.fixture
def guarded(guarded_server):
    """It signs by policy, and starts each test with no request waiting."""
    yield guarded_server
    guarded_server.admin.put(f"{CA}/clean", json={"certnames": waiting(guarded_server)}).raise_for_status()


def submit(server, name, *extensions, **options):
    return server.anonymous.put(f"{CA}/certificate_request/{name}", content=make_csr(name, *extensions, **options))


def certificate(server, name):
    reply = server.anonymous.get(f"{CA}/certificate/{name}")
    return x509.load_pem_x509_certificate(reply.content) if reply.status_code != 404 else None


def waiting(server):
    return [each["name"] for each in server.admin.get(f"{CA}/certificate_statuses/any?state=requested").json()]


def set_state(server, name, state, **more):
    return server.admin.put(f"{CA}/certificate_status/{name}", json={"desired_state": state, **more}).status_code


def test_the_first_start_makes_an_ssldir_with_private_keys(server):
    for secret in ("ca/ca_key.pem", "ssl/private_keys/puppet.pem", "bunraku.db", "server.json"):
        assert stat.S_IMODE((server.data_dir / secret).stat().st_mode) == 0o600
    assert (server.ssl / "certs/ca.pem").read_text() == server.anonymous.get(f"{CA}/certificate/ca").text
    assert x509.load_pem_x509_crl((server.ssl / "crl.pem").read_bytes()).next_update_utc > datetime.now(UTC)


def test_fifty_enrolments_at_once_get_fifty_serials(server):
    names = [f"crowd{number}.test" for number in range(50)]
    with ThreadPoolExecutor(50) as pool:
        assert {reply.status_code for reply in pool.map(lambda name: submit(server, name), names)} == {200}
    assert len({certificate(server, name).serial_number for name in names}) == 50


def test_of_many_who_ask_for_one_name_one_gets_it(server):
    keys = [ec.generate_private_key(ec.SECP256R1()) for _ in range(12)]
    with ThreadPoolExecutor(12) as pool:
        statuses = [reply.status_code for reply in pool.map(lambda key: submit(server, "wanted.test", key=key), keys)]
    assert sorted(statuses) == [200] + [400] * 11
    assert certificate(server, "wanted.test").public_key() == keys[statuses.index(200)].public_key()


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("junk", lambda: b"not a request", "not a readable certificate request"),
        ("empty", lambda: b"", "not a readable certificate request"),
        ("asked", lambda: make_csr("named"), "is for 'named'"),
        ("weak", lambda: make_csr("weak", key=rsa.generate_private_key(65537, 1024)), "1024 bits"),
        ("three", lambda: make_csr("three", key=rsa.generate_private_key(3, 2048)), "exponent"),
        ("curve", lambda: make_csr("curve", key=ec.generate_private_key(ec.SECP224R1())), "P-256"),
        ("edwards", lambda: make_csr("edwards", key=ed25519.Ed25519PrivateKey.generate(), digest=None), "must be RSA"),
        ("digest", lambda: make_csr("digest", digest=hashes.SHA224), "weaker than SHA-256"),
        ("boss", lambda: make_csr("boss", puppet_extension("3.39", "true")), "pp_cli_auth"),
        ("issuer", lambda: make_csr("issuer", x509.BasicConstraints(True, None)), "2.5.29.19"),
        ("alias", lambda: make_csr("alias", x509.SubjectAlternativeName([x509.DNSName("puppet")])), "DNS:puppet"),
    ],
)
def test_a_bad_request_gets_400_with_its_cause(server, name, make, cause):
    reply = server.anonymous.put(f"{CA}/certificate_request/{name}", content=make())
    assert reply.status_code == 400
    assert cause in reply.text
    assert server.admin.get(f"{CA}/certificate_status/{name}").status_code == 404


@pytest.mark.parametrize("name", ["ca", "puppet", "localhost", "Upper", "*.test", "a b", "-rf", "a..b", "puppet.", "é"])
def test_reserved_and_odd_names_are_refused(server, name):
    before = certificate(server, name)
    assert submit(server, name).status_code == 400
    assert certificate(server, name) == before


def test_an_agent_renews_its_certificate(server, tmp_path):
    client = server.enrol("renewing.test", puppet_extension("1.13", "web"))
    old, reply = certificate(server, "renewing.test"), client.post(f"{CA}/certificate_renewal")
    new = x509.load_pem_x509_certificate(reply.content)
    assert new == certificate(server, "renewing.test")
    assert new.serial_number > old.serial_number
    assert (new.subject, new.public_key(), list(new.extensions)) == (
        old.subject,
        old.public_key(),
        list(old.extensions),
    )
    (tmp_path / "new.pem").write_bytes(key_pem(node_key()) + reply.content)
    both = (client, server.client(tmp_path / "new.pem"))
    assert [each.get(f"{V3}/environments").status_code for each in both] == [200, 200]
    set_state(server, "renewing.test", "revoked")
    assert [each.get(f"{V3}/environments").status_code for each in both] == [403, 403]


@pytest.mark.parametrize("path", ["certificate/ca", "certificate_revocation_list/ca"])
def test_if_modified_since(server, path):
    dates = {formatdate(time.time() + 1, usegmt=True): 304, formatdate(0, usegmt=True): 200, "yesterday": 200}
    assert {
        d: server.anonymous.get(f"{CA}/{path}", headers={"If-Modified-Since": d}).status_code for d in dates
    } == dates


def test_only_the_admin_reads_a_challenge_password(guarded):
    url = f"{CA}/certificate_request/password.test"
    builder = x509.CertificateSigningRequestBuilder(x509.Name.from_rfc4514_string("CN=password.test"))
    request = builder.add_attribute(x509.oid.AttributeOID.CHALLENGE_PASSWORD, b"hunter2").sign(
        node_key(), hashes.SHA256()
    )
    pem = request.public_bytes(serialization.Encoding.PEM)
    guarded.anonymous.put(url, content=pem).raise_for_status()
    assert guarded.anonymous.get(url).status_code == guarded.enrol("reader.test").get(url).status_code == 403
    assert guarded.admin.get(url).content == pem
    guarded.admin.delete(url).raise_for_status()


def test_the_life_of_a_name_through_the_api(guarded):
    name, url = "life.test", f"{CA}/certificate_status/life.test"
    assert set_state(guarded, name, "signed") == 404
    assert [submit(guarded, name).status_code for _ in range(2)] == [200, 400]
    request = x509.load_pem_x509_csr(guarded.anonymous.get(f"{CA}/certificate_request/{name}").content)
    assert guarded.admin.get(url).json()["fingerprint"] == fingerprint(request)
    assert set_state(guarded, name, "revoked") == 409
    assert set_state(guarded, name, "signed", cert_ttl=-1) == set_state(guarded, name, "lost") == 400
    assert [set_state(guarded, name, "signed", cert_ttl="86400") for _ in range(2)] == [204, 409]
    signed = certificate(guarded, name)
    assert (signed.not_valid_after_utc - signed.not_valid_before_utc).days == 2
    assert guarded.anonymous.get(f"{CA}/certificate_request/{name}").status_code == 404
    assert set_state(guarded, name, "revoked") == 204
    assert guarded.admin.get(url).json()["state"] == "revoked"
    assert submit(guarded, name).status_code == 400
    assert [guarded.admin.delete(url).status_code for _ in range(2)] == [204, 404]
    crl = x509.load_pem_x509_crl(guarded.anonymous.get(f"{CA}/certificate_revocation_list/ca").content)
    assert crl.get_revoked_certificate_by_serial_number(signed.serial_number)
    assert submit(guarded, name).status_code == 200
    assert [guarded.admin.delete(f"{CA}/certificate_request/{name}").status_code for _ in range(2)] == [204, 404]


def test_signing_and_cleaning_in_bulk(guarded):
    for name in ("bulk1", "bulk2", "bulk3"):
        submit(guarded, name)
    reply = guarded.admin.post(f"{CA}/sign", json={"certnames": ["bulk1", "absent"]}).json()
    assert (reply["signed"], reply["no-csr"]) == (["bulk1"], ["absent"])
    assert guarded.admin.post(f"{CA}/sign/all").json()["signed"] == ["bulk2", "bulk3"]
    assert "absent" in guarded.admin.put(f"{CA}/clean", json={"certnames": ["bulk1", "absent"]}).text
    assert (certificate(guarded, "bulk1"), bool(certificate(guarded, "bulk2"))) == (None, True)


def test_a_policy_signs_declines_or_runs_out_of_time(guarded):
    assert {submit(guarded, name).status_code for name in ("invited.test", "declined.test", "slow.test")} == {200}
    assert certificate(guarded, "invited.test")
    assert waiting(guarded) == ["declined.test", "slow.test"]
    assert "autosign_timeout" in guarded.log


def test_waiting_requests_are_capped_but_approved_ones_pass(guarded):
    replies = [submit(guarded, f"queued{number}.test") for number in range(4)]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
    assert "max_waiting_requests" in replies[-1].text
    assert guarded.metric("bunraku_certificates", state="requested") == 3
    assert submit(guarded, "invited-late.test").status_code == 200


def test_renewal_can_be_turned_off(guarded):
    assert guarded.enrol("invited-once.test").post(f"{CA}/certificate_renewal").status_code == 404


def test_an_expired_certificate_is_refused_on_an_open_connection_and_a_new_one(guarded):
    submit(guarded, "brief.test")
    set_state(guarded, "brief.test", "signed", cert_ttl=4)
    file = guarded.scratch / "brief.pem"
    file.write_bytes(key_pem(node_key()) + guarded.anonymous.get(f"{CA}/certificate/brief.test").content)
    client = guarded.client(file)
    eventually(lambda: "has expired" in client.get(f"{V3}/environments").text)
    eventually(lambda: time.time() > certificate(guarded, "brief.test").not_valid_after_utc.timestamp() + 1)
    with pytest.raises((httpx.TransportError, ssl.SSLError)):
        guarded.client(file).get(f"{V3}/environments")
    assert guarded.metric("bunraku_certificates", state="expired") == 1


def test_logs_as_json(guarded):
    guarded.enrol("invited-json.test").get(f"{V3}/environments")
    eventually(lambda: '"certname": "invited-json.test"' in guarded.log)
    (line,) = [
        each for each in map(json.loads, guarded.log.splitlines()) if each.get("certname") == "invited-json.test"
    ]
    assert (line["method"], line["path"], line["status"]) == ("GET", f"{V3}/environments", 200)
    assert line["duration_ms"] > 0


def test_the_command_line(guarded, tmp_path):
    submit(guarded, "manual.test")
    shown = guarded.admin.get(f"{CA}/certificate_status/manual.test").json()["fingerprint"]
    assert guarded.command("ca", "list").stdout.splitlines()[1].split() == ["manual.test", "requested", "-", shown]

    failed = guarded.command("ca", "sign", "manual.test", "absent.test")
    assert (failed.returncode, failed.stderr) == (1, "Error: there is no certificate or request for 'absent.test'\n")
    signed = guarded.command("ca", "sign", "--all", "--ca-ttl", "30d").stdout
    issued = certificate(guarded, "manual.test")
    assert f"signed  {issued.not_valid_after_utc:%Y-%m-%d}  {fingerprint(issued)}" in signed
    assert (issued.not_valid_after_utc - issued.not_valid_before_utc).days == 31

    (cleaned,) = json.loads(guarded.command("ca", "clean", "--certname", "manual.test", "--json").stdout)
    assert (cleaned["state"], certificate(guarded, "manual.test")) == ("cleaned", None)

    assert guarded.command("ca", "generate", "second", "--admin", "--ssldir", tmp_path).returncode == 0
    assert (tmp_path / "certs/ca.pem").read_text() == (guarded.ssl / "certs/ca.pem").read_text()
    second = guarded.client(tmp_path / "certs/second.pem", tmp_path / "private_keys/second.pem")
    assert second.get(f"{CA}/certificate_statuses/any").status_code == 200
