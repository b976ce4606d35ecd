"""Signing in each mode of autosign. The server restarts for each."""

import re
import ssl
import time

import pytest

from conformance.https import Client, openssl
from conformance.interop.wire import URL, ok, post_catalog

pytestmark = [pytest.mark.interop, pytest.mark.needs("isolated", "stock")]


def test_restart_keeps_certificates(rig):
    rig.node("stays.example.test")
    rig.node("banned.example.test")
    rig.ca("revoke", "--certname", "banned.example.test")
    rig.serve("false")
    ok(post_catalog(rig.node("stays.example.test"), "stays.example.test"))
    rig.refused(
        "a node revoked before the restart",
        lambda: post_catalog(rig.node("banned.example.test"), "banned.example.test"),
    )


@pytest.mark.autosign("false")
def test_enrol_autosign_off_then_sign(rig):
    agent = rig.agent("waiting").run("hello", status=1)
    assert not rig.certificate(agent.name), "it was signed unasked"
    assert rig.submit_csr(agent.name).status == 400
    fingerprint = re.search(r"fingerprint \(SHA256\): (\S+)", agent.log)[1]
    assert re.search(f"{agent.name}.*{fingerprint}", rig.ca("list")), (
        "the listing lacks the fingerprint that the agent printed"
    )
    rig.ca("sign", "--certname", agent.name)
    agent.run("hello")
    rig.ca("sign", "--certname", "never-seen.example.test", status=1)


@pytest.mark.autosign("false")
def test_ca_sign_with_ttl(rig):
    ok(rig.submit_csr("brief.example.test"))
    rig.ca("sign", "--certname", "brief.example.test", "--ttl", "2d")
    end = (
        openssl("x509", "-noout", "-enddate", stdin=rig.certificate("brief.example.test"))
        .decode()
        .strip()
        .split("=")[1]
    )
    assert round((ssl.cert_time_to_seconds(end) - time.time()) / 3600) == 48


@pytest.mark.autosign("false")
def test_ca_generate(rig):
    rig.ca("generate", "--certname", "generated.example.test")
    ssl = rig.admin_settings().parent / "ssl"
    client = Client(
        URL,
        ssl / "certs/ca.pem",
        ssl / "certs/generated.example.test.pem",
        ssl / "private_keys/generated.example.test.pem",
    )
    ok(post_catalog(client, "generated.example.test"))


@pytest.mark.autosign("allowlist")
def test_enrol_autosign_allowlist(rig):
    for label, signed in [
        ("listed", True),
        ("one.pool", True),
        ("deep.one.pool", True),
        ("unlisted", False),
        ("carpool", False),
        ("listed.example.test", False),
    ]:
        ok(rig.submit_csr(f"{label}.example.test"))
        assert bool(rig.certificate(f"{label}.example.test")) == signed, f"{label}.example.test signed"


@pytest.mark.autosign("policy")
def test_enrol_autosign_policy(rig):
    password = {"custom_attributes": {"1.2.840.113549.1.9.7": "token-for-invited.example.test"}}
    rig.agent("invited", password).run("hello")
    agent = rig.agent("uninvited", password).run("hello", status=1)
    assert not rig.certificate(agent.name), "it was signed against the policy"
    assert agent.name in rig.ca("list"), "the declined request is not left waiting"
