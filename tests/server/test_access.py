import re
import ssl
from datetime import timedelta
from typing import get_args

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from bunraku_ca.signer import Grant, Signer, to_pem
from bunraku_catalog.errors import BunrakuError
from bunraku_server.api import apps
from bunraku_server.fleet.tokens import Role
from bunraku_server.http.access import AccessRules
from bunraku_server.settings import ServerSettings
from support.server import (
    CA,
    PRODUCTION,
    V3,
    eventually,
    key_pem,
    make_csr,
    node_key,
    notices,
    puppet_extension,
    put_facts,
)

ADMIN = {"admin", "admin's token"}
OPERATORS = ADMIN | {"operator's token"}
VIEWERS = OPERATORS | {"viewer's token"}
READERS = VIEWERS | {"reader"}
OWNER = {"owner"}
CERTIFIED = {"owner", "agent", "reader", "admin"}
ANYONE = READERS | CERTIFIED | {"stranger"}
# Every route, and who may call it. A new route fails the walk until it is listed here.
WHO_MAY = {
    "GET /status/v1/simple": ANYONE,
    "GET /status/v1/simple/{}": ANYONE,
    "GET /status/v1/services": ANYONE,
    "GET /status/v1/services/{}": ANYONE,
    "GET /status/v1/services/puppetdb-status": ANYONE,
    "GET /puppet-ca/v1/certificate/{}": ANYONE,
    "GET /puppet-ca/v1/certificate_revocation_list/{}": ANYONE,
    "GET PUT /puppet-ca/v1/certificate_request/{}": ANYONE,
    "POST /bunraku/v1/webhook": ANYONE,
    "GET POST /puppet/v3/catalog/{}": OWNER,
    "GET /bunraku/v1/orders/{}": OWNER,
    "PUT /bunraku/v1/orders/{}/{}": OWNER,
    "GET /puppet/v3/node/{}": OWNER,
    "PUT /puppet/v3/facts/{}": OWNER,
    "PUT /puppet/v3/report/{}": OWNER,
    "GET /puppet/v3/file_metadata/{}": CERTIFIED,
    "GET /puppet/v3/file_metadatas/{}": CERTIFIED,
    "GET /puppet/v3/file_content/{}": CERTIFIED,
    "GET /puppet/v3/static_file_content/{}": CERTIFIED,
    "GET HEAD PUT /puppet/v3/file_bucket_file/{}": CERTIFIED,
    "GET /puppet/v3/environments": CERTIFIED,
    "GET /puppet-ca/v1/expirations": CERTIFIED | ADMIN,
    "POST /puppet-ca/v1/certificate_renewal": CERTIFIED,
    "GET POST /pdb/query/v4": READERS,
    "GET POST /pdb/query/v4/{}": READERS,
    "GET /pdb/query/{}": READERS,
    "GET /pdb/meta/v1/version": READERS,
    "GET /pdb/meta/v1/version/latest": READERS,
    "GET /pdb/meta/v1/server-time": READERS,
    "GET /metrics": READERS,
    "GET /metrics/v2/list": READERS,
    "GET /metrics/v2/read/{}": READERS,
    "GET /openapi.json": READERS,
    "POST /pdb/cmd/v1": ADMIN,
    "POST /pdb/admin/v1/cmd": ADMIN,
    "POST /puppet/v4/catalog": ADMIN,
    "GET /bunraku/v1/certificates": VIEWERS,
    "GET /bunraku/v1/deploys": VIEWERS,
    "GET /bunraku/v1/nodes": VIEWERS,
    "GET /bunraku/v1/nodes/{}/classification": OPERATORS,
    "POST /bunraku/v1/nodes/pin": OPERATORS,
    "POST /bunraku/v1/nodes/unpin": OPERATORS,
    "GET /bunraku/v1/health": VIEWERS,
    "GET /bunraku/v1/failures": VIEWERS,
    "GET /bunraku/v1/locks": VIEWERS,
    "GET /bunraku/v1/nodes/{}/runs": VIEWERS,
    "POST /bunraku/v1/nodes/disable": OPERATORS,
    "POST /bunraku/v1/nodes/enable": OPERATORS,
    "POST /bunraku/v1/freeze": OPERATORS,
    "POST /bunraku/v1/unfreeze": OPERATORS,
    "POST /bunraku/v1/nodes/deactivate": ADMIN,
    "POST /bunraku/v1/nodes/purge": ADMIN,
    "POST /bunraku/v1/deploys": OPERATORS,
    "GET /bunraku/v1/jobs/{}": VIEWERS,
    "POST /bunraku/v1/jobs": OPERATORS,
    "POST /bunraku/v1/jobs/{}/stop": OPERATORS,
    "GET /bunraku/v1/rollouts": VIEWERS,
    "GET /bunraku/v1/rollouts/{}": VIEWERS,
    "POST /bunraku/v1/rollouts": OPERATORS,
    "POST /bunraku/v1/rollouts/{}/{}": OPERATORS,
    "POST /bunraku/v1/impact": OPERATORS,
    "POST /bunraku/v1/certificates/sign": ADMIN,
    "POST /bunraku/v1/certificates/revoke": ADMIN,
    "POST /bunraku/v1/certificates/clean": ADMIN,
    "GET POST /bunraku/v1/tokens": ADMIN,
    "POST /bunraku/v1/tokens/revoke": ADMIN,
    "POST /bunraku/v1/console/links": VIEWERS,
    "GET /bunraku/v1/console/sessions": ADMIN,
    "POST /bunraku/v1/console/sessions/end": ADMIN,
    "POST /bunraku/v1/console/sessions/end-all": ADMIN,
    "GET /bunraku/v1/audit": ADMIN,
    "GET /puppet/v3/environment_classes": ADMIN,
    "DELETE /puppet-admin-api/v1/environment-cache": OPERATORS,
    "PUT /puppet-ca/v1/certificate_revocation_list": ADMIN,
    "DELETE /puppet-ca/v1/certificate_request/{}": ADMIN,
    "GET /puppet-ca/v1/certificate_statuses/{}": ADMIN,
    "PUT /puppet-ca/v1/clean": ADMIN,
    "POST /puppet-ca/v1/sign": ADMIN,
    "POST /puppet-ca/v1/sign/all": ADMIN,
    "GET PUT DELETE /puppet-ca/v1/certificate_status/{}": ADMIN,  # Last, as it cleans the owner.
}
ROUTES = {(method, key.split()[-1]): who for key, who in WHO_MAY.items() for method in key.split()[:-1]}


def test_the_walk_knows_every_route():
    served = {
        (method, re.sub(r"{.*?}", "{}", route.path))
        for route in iter_route_contexts(apps.whole().routes)
        for method in route.methods
    }
    assert served == ROUTES.keys()


def test_every_route_with_every_kind_of_caller(server):
    callers = {
        "stranger": server.anonymous,
        "revoked": server.enrol("revoked.monitor.test"),
        "owner": server.enrol("walker.test"),
        "agent": server.enrol("bystander.test"),
        "reader": server.enrol("board.test"),
        "admin": server.admin,
        **{f"{role}'s token": server.bearer(server.token(f"walking-{role}", role)) for role in get_args(Role)},
        "revoked token": server.bearer(server.token("walked", "admin")),
    }
    server.admin.post("/bunraku/v1/tokens/revoke", json={"names": ["walked"]}).raise_for_status()
    server.admin.put(f"{CA}/certificate_status/revoked.monitor.test", json={"desired_state": "revoked"})
    let_in = {}
    for method, path in ROUTES:
        url = path.replace("{}", "walker.test")
        statuses = {kind: client.request(method, url).status_code for kind, client in callers.items()}
        assert max(statuses.values()) < 500, (method, path)
        let_in[method, path] = {kind for kind, status in statuses.items() if status not in (401, 403)}
    assert let_in == ROUTES


@pytest.mark.parametrize("path", ["/", "/docs", "/puppet/v3/tasks", "/metricsx", "/status/v1x", "//metrics"])
def test_what_no_rule_names_is_closed_even_to_the_admin(server, path):
    assert server.admin.get(server.url + path).status_code == 403


@pytest.mark.parametrize("path", ["/status/v1/%2e%2e/%2e%2e/metrics", "/status/v1/simple%0a", "/status/v1/a%00"])
def test_odd_paths_are_refused(server, path):
    assert server.anonymous.get(path).status_code == 400


def test_a_revocation_reaches_an_open_connection(server):
    client = server.enrol("open-connection.test")
    before = client.get(f"{V3}/environments")
    assert before.status_code == 200
    assert server.command("ca", "revoke", "open-connection.test").returncode == 0
    after = client.get(f"{V3}/environments")
    assert after.extensions["network_stream"] is before.extensions["network_stream"]
    assert (after.status_code, after.json()["message"]) == (403, "the certificate of open-connection.test is revoked")


def test_a_certificate_from_a_lookalike_authority_fails_the_handshake(server, tmp_path):
    lookalike = Signer.self_signed(node_key(), "Puppet CA: puppet", 1, timedelta(days=1))
    certificate = lookalike.issue(Grant("puppet", node_key().public_key()), 2, timedelta(days=1))
    (tmp_path / "foreign.pem").write_bytes(key_pem(node_key()) + to_pem(certificate).encode())
    with pytest.raises((httpx.TransportError, ssl.SSLError)):
        server.client(tmp_path / "foreign.pem").get(f"{V3}/environments")


def test_headers_give_no_identity(server):
    claims = {"X-Client-Verify": "SUCCESS", "X-Client-DN": "CN=puppet", "X-Forwarded-For": "192.0.2.9"}
    assert server.anonymous.get("/metrics", headers=claims).status_code == 403
    assert "192.0.2.9" not in server.log


def test_operator_rules_by_name_pattern_and_extension(server):
    flush, classes = "/puppet-admin-api/v1/environment-cache", f"{V3}/environment_classes?environment=bare"
    deployer, foreman = server.enrol("deployer.test"), server.enrol("foreman12.test")
    assert (deployer.delete(flush).status_code, foreman.delete(flush).status_code) == (204, 403)
    assert (deployer.get(classes).status_code, foreman.get(classes).status_code) == (403, 200)
    assert server.enrol("foreman1.test.example").get(classes).status_code == 403

    put_facts(server.enrol("compared.test", puppet_extension("1.13", "web")), "compared.test", {})
    differ, url = puppet_extension("1.13", "differ"), f"{V3}/catalog/compared.test"
    assert server.enrol("plain.ci.test").get(url, params=PRODUCTION).status_code == 403
    assert server.enrol("differ.test", differ).get(url, params=PRODUCTION).status_code == 403
    trusted = notices(server.enrol("differ.ci.test", differ).get(url, params=PRODUCTION))["trusted"]
    assert (trusted["certname"], trusted["extensions"]) == ("compared.test", {"pp_role": "web"})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"certnames": None}, "say whom"),
        ({"certnames": "a"}, "list of names"),
        ({"allow": "*"}, "'allow' is not one of"),
        ({"path": "metrics"}, "`path`"),
        ({"path": "/a/*/b"}, "`path`"),
        ({"methods": ["get"]}, "`methods`"),
        ({"pattern": "("}, "regular expression"),
        ({"extensions": {"pp_role": 1}}, "table of texts"),
    ],
)
def test_a_faulty_rule_is_refused(change, cause):
    rule = {"path": "/metrics", "methods": ["GET"], "certnames": ["a"]} | change
    with pytest.raises(BunrakuError, match=f"access rule 1: .*{cause}"):
        AccessRules(ServerSettings(access=({key: value for key, value in rule.items() if value is not None},)))


def test_the_second_port_serves_the_store_under_the_same_rules(server, store_ports):
    url = f"https://localhost:{store_ports[0]}"
    assert server.enrol("a.monitor.test").get(f"{url}/pdb/query/v4/nodes").status_code == 200
    assert server.enrol("bystander.test").get(f"{url}/pdb/query/v4/nodes").status_code == 403
    assert server.anonymous.get(f"{url}/pdb/query/v4/nodes").status_code == 403
    assert server.anonymous.put(f"{url}{CA}/certificate_request/x", content=make_csr("x")).status_code == 404


def test_the_plain_port_serves_local_programs_but_no_browser_page(server, store_ports):
    url = f"http://127.0.0.1:{store_ports[1]}"
    get = server.anonymous.get
    assert get(f"{url}/pdb/query/v4/nodes").status_code == 200
    assert get(f"{url}/pdb/query/v4/nodes", headers={"Origin": "https://example.com"}).status_code == 403
    assert get(f"{url}/pdb/query/v4/nodes", headers={"Host": "rebound.example.com"}).status_code == 403
    assert get(f"{url}{CA}/certificate_statuses/any").status_code == 404


def test_each_request_is_one_line_with_its_certname_and_duration(server):
    server.enrol("logged.test").get(f"{V3}/file_content/modules/x/a%E2%80%A8b%22?environment=production&token=hunter3")
    (line,) = eventually(lambda: [each for each in server.log.splitlines() if "certname=logged.test" in each])
    assert re.search(
        r' request method=GET path=".*a\\u2028b\\"" status=404 certname=logged.test .*duration_ms=\d', line
    )
    assert "hunter3" not in server.log
