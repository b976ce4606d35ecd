"""Enrolment and the certificate authority."""

import email.utils
import json
import time

import pytest

from conformance.https import Client, openssl
from conformance.interop.rig import eventually
from conformance.interop.wire import CA, JSON, TEXT, URL, ok, post_catalog

pytestmark = [pytest.mark.interop, pytest.mark.needs("isolated", "stock")]


def test_enrol_autosign_on(rig):
    assert "hello hello.example.test" in rig.applied("hello").log, "the first run did not apply the node's catalog"
    openssl("verify", "-CAfile", rig.ssl / "certs/ca.pem", "-purpose", "sslclient", rig.applied("hello").cert)


def test_enrol_elliptic_curve_key(rig):
    name, key, cert = "curve.example.test", rig.root / "curve.key", rig.root / "curve.pem"
    openssl("ecparam", "-name", "prime256v1", "-genkey", "-out", key)
    ok(rig.submit_csr(name, key=key.name))
    cert.write_bytes(rig.certificate(name))
    ok(post_catalog(Client(URL, rig.ssl / "certs/ca.pem", cert, key), name))


def test_enrol_extensions_reach_trusted(rig):
    private = "1.3.6.1.4.1.34380.1.2.7"
    agent = rig.agent(
        "extended",
        {
            "custom_attributes": {"1.2.840.113549.1.9.7": "one-time-password"},
            "extension_requests": {"pp_role": "wéb", private: "rack 4"},
        },
    ).run("hello")
    trusted = rig.messages(agent.name, agent.client(), scenario="identity")["trusted"]
    assert trusted["extensions"] == {"pp_role": "wéb", private: "rack 4"}
    assert b"one-time-password" not in openssl("x509", "-in", agent.cert, "-outform", "DER"), (
        "a CSR attribute is in the certificate"
    )


def test_enrol_alt_names_refused(rig):
    agent = rig.agent("impostor").run("hello", "--dns_alt_names=puppet", status=1)
    assert not rig.certificate(agent.name), "a certificate was issued with the server's name in it"


def test_enrol_privileges_refused(rig):
    for label, extension in [
        ("admin", "1.3.6.1.4.1.34380.1.3.39=ASN1:UTF8String:true"),
        ("issuer", "basicConstraints=CA:TRUE"),
    ]:
        assert rig.submit_csr(f"{label}.example.test", "-addext", extension).status == 400, (
            f"status of a CSR with {extension}"
        )
        assert not rig.certificate(f"{label}.example.test"), f"a CSR with {extension} was signed"


def test_enrol_bad_request_refused(rig):
    assert rig.submit_csr("asked.example.test", subject="named.example.test").status == 400
    reply = rig.anonymous().request("PUT", f"{CA}/certificate_request/junk.example.test", b"not a CSR", TEXT)
    assert reply.status >= 400, f"text that is no CSR got status {reply.status}"
    for label in ("asked", "named", "junk"):
        assert not rig.certificate(f"{label}.example.test"), f"{label}.example.test got a certificate"


def test_enrol_cannot_take_over_a_name(rig):
    rig.node("owner.example.test")
    for name in ("owner.example.test", "puppet"):
        before = rig.certificate(name)
        assert rig.submit_csr(name).status == 400, f"status of a second CSR for {name}"
        assert rig.certificate(name) == before, f"certificate of {name}"


def test_ca_list(rig):
    rig.node("listed-a.example.test")
    rows = {row["name"]: row for row in json.loads(rig.ca("list", "--all", "--format", "json"))["signed"]}
    assert {"puppet", "listed-a.example.test"} <= rows.keys(), f"signed certificates: {sorted(rows)}"
    fingerprint = openssl("x509", "-noout", "-fingerprint", "-sha256", stdin=rig.certificate("listed-a.example.test"))
    assert rows["listed-a.example.test"]["fingerprint"] == fingerprint.decode().strip().split("=")[1]
    assert "listed-a.example.test" in rig.ca("list", "--all"), "the text listing lacks the node"


def test_ca_revoke(rig):
    agent = rig.agent("revoked").run("hello")
    rig.ca("revoke", "--certname", agent.name)
    eventually(lambda: rig.refused("a revoked node", post_catalog, agent.client(), agent.name))
    agent.run("hello", status=1)
    revoked = json.loads(rig.ca("list", "--all", "--format", "json"))["revoked"]
    assert agent.name in [row["name"] for row in revoked], "it is not listed as revoked"


def test_ca_clean_then_enrol_again(rig):
    name = "rebuilt.example.test"
    old = rig.node(name)
    rig.ca("clean", "--certname", name)
    assert not rig.certificate(name), "the certificate is still served"
    rig.agent("rebuilt").run("hello")

    def on_a_new_connection():
        old.close()
        return post_catalog(old, name)

    eventually(lambda: rig.refused("the cleaned certificate", on_a_new_connection))
    rig.ca("clean", "--certname", "never-seen.example.test", status=1)


def test_ca_crl_if_modified_since(rig):
    def crl_since(moment):
        headers = TEXT | {"If-Modified-Since": email.utils.formatdate(moment, usegmt=True)}
        return rig.anonymous().request("GET", f"{CA}/certificate_revocation_list/ca", headers=headers)

    rig.node("gone.example.test")
    serial = openssl("x509", "-noout", "-serial", stdin=rig.certificate("gone.example.test")).strip().split(b"=")[1]
    time.sleep(1.1)
    moment = time.time()
    assert crl_since(moment).status == 304
    time.sleep(1.1)
    rig.ca("revoke", "--certname", "gone.example.test")
    assert b"Serial Number: " + serial in openssl("crl", "-noout", "-text", stdin=ok(crl_since(moment))), (
        "the CRL lacks the serial"
    )


def test_ca_admin_only(rig):
    target, revoke = f"{CA}/certificate_status/target.example.test", '{"desired_state":"revoked"}'
    rig.node("target.example.test")
    for client in (rig.anonymous(), rig.node("a.example.test")):
        for method, path, body in [
            ("GET", f"{CA}/certificate_statuses/any_key", None),
            ("PUT", target, revoke),
            ("DELETE", target, None),
            ("PUT", f"{CA}/clean", '{"certnames":["target.example.test"]}'),
        ]:
            rig.refused(f"{method} {path}", client.request, method, path, body, JSON)
    assert json.loads(ok(rig.admin().request("GET", target, headers=JSON)))["state"] == "signed"
