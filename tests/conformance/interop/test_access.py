"""Who may ask for what."""

import json

import pytest

from conformance.https import Client, make_csr, openssl
from conformance.interop.wire import JSON, PRODUCTION, URL, V3, ok, post_catalog, put_report

pytestmark = [pytest.mark.interop, pytest.mark.needs("isolated", "stock")]


def test_auth_no_certificate(rig):
    claims = {"X-Client-Verify": "SUCCESS", "X-Client-DN": "CN=a.example.test"}
    rig.refused("catalog", lambda: post_catalog(rig.anonymous(), "a.example.test"))
    rig.refused(
        "catalog, with identity headers", lambda: post_catalog(rig.anonymous(), "a.example.test", headers=claims)
    )
    for path in (
        "file_content/modules/wire/hello.txt",
        "file_metadatas/plugins",
        "node/a.example.test",
        "environments",
        f"file_bucket_file/sha256/{'0' * 64}",
    ):
        rig.refused(path, rig.anonymous().request, "GET", f"{V3}/{path}{PRODUCTION}", headers={"Accept": "*/*"})


def test_auth_foreign_ca(rig):
    """Its issuer has the real CA's name, so only the signature tells them apart."""
    rig.node("a.example.test")
    issuer = openssl("x509", "-noout", "-issuer", "-nameopt", "compat", stdin=rig.certificate("a.example.test"))
    ca_key, ca_cert, key, cert = (rig.root / f"foreign-{name}" for name in ("ca.key", "ca.pem", "node.key", "node.pem"))
    openssl(
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-keyout",
        ca_key,
        "-out",
        ca_cert,
        "-subj",
        issuer.decode().strip().removeprefix("issuer="),
    )
    openssl("x509", "-req", "-CA", ca_cert, "-CAkey", ca_key, "-out", cert, stdin=make_csr("a.example.test", key))
    client = Client(URL, rig.ssl / "certs/ca.pem", cert, key)
    rig.refused("a foreign certificate", lambda: post_catalog(client, "a.example.test"))


def test_auth_other_nodes_catalog(rig):
    a = rig.node("a.example.test")
    ok(post_catalog(rig.node("b.example.test"), "b.example.test"))
    rig.refused("POST catalog", lambda: post_catalog(a, "b.example.test"))
    rig.refused("POST catalog of a longer name", lambda: post_catalog(a, "a.example.test.example.test"))
    for kind in ("catalog", "node"):
        rig.refused(f"GET {kind}", a.request, "GET", f"{V3}/{kind}/b.example.test{PRODUCTION}", headers=JSON)
    assert post_catalog(a, "a.example.test", facts_name="b.example.test").status >= 400, (
        "another node's facts were compiled"
    )


def test_auth_other_nodes_report(rig):
    a = rig.node("a.example.test")
    ok(put_report(a, "a.example.test", "a.example.test"))
    rig.refused("another node's URL", lambda: put_report(a, "b.example.test", "b.example.test"))
    assert put_report(a, "a.example.test", "b.example.test").status >= 400, (
        "a report whose body names another node was taken"
    )


def test_auth_other_nodes_facts(rig):
    def put(name, inner):
        facts = {"name": inner, "values": {"kernel": "Linux"}, "timestamp": "2026-01-01T00:00:00.000000000+00:00"}
        return rig.node("a.example.test").request("PUT", f"{V3}/facts/{name}{PRODUCTION}", json.dumps(facts), JSON)

    ok(put("a.example.test", "a.example.test"))
    rig.refused("another node's URL", lambda: put("b.example.test", "b.example.test"))
    if not rig.stock_server:  # With PuppetDB, stock overwrites b's facts.
        assert put("a.example.test", "b.example.test").status >= 400, "facts whose body names another node were taken"


def test_auth_facts_cannot_forge_trusted(rig):
    forged = {"certname": "b.example.test", "extensions": {"pp_role": "admin"}}
    trusted = rig.messages("a.example.test", scenario="identity", trusted=forged, clientcert="b.example.test")[
        "trusted"
    ]
    expected = {
        "authenticated": "remote",
        "certname": "a.example.test",
        "hostname": "a",
        "domain": "example.test",
        "extensions": {},
    }
    assert {name: trusted.get(name) for name in expected} == expected
