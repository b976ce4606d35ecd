"""Agents whose first server does not serve them, and what they report of drift."""

import os
import shutil
import ssl

import pytest

from support.faults import given
from support.server import running_server

pytestmark = pytest.mark.scenario


@pytest.fixture
def server(tmp_path):
    with running_server(tmp_path / "server") as running:
        yield running


def deploy(server, node, code):
    (server.environments / "production/manifests/site.pp").write_text(node.manifest(code))


def run(node, *flags):
    return node.command("agent", "--test", "--certname", "a.test", "--key-type", "ec", *flags)


def run_against(node, port):
    return run(node, "--server", "localhost", "--serverport", port)


@pytest.fixture
def answering(server, node, web):
    """Starts a peer with the server's certificate. It gives each request that status, and the server's address."""
    first = run_against(node, server.port)
    given(first.status == 0, first.output)
    deploy(server, node, "file { \"${d}/fresh\": content => 'x' }")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(server.ssl / "certs/puppet.pem", server.ssl / "private_keys/puppet.pem")

    def start(status, location=server.url, only=""):
        def answer(request):
            return status if only in request.path else 307, {"Location": location + request.path}, b""

        return web(answer, tls)

    return start


@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_redirect_is_followed_with_the_same_method_and_body(node, server, answering, status):
    outcome = run_against(node, answering(status))
    assert (node.d / "fresh").exists(), outcome.output
    assert len(server.stored("reports", "a.test")) == 2


def test_a_redirect_gives_nothing_to_a_host_that_the_ca_does_not_vouch_for(node, answering, web, tmp_path):
    asked = []

    def listen(request):
        asked.append(request.path)
        return 404, {}, b""

    with running_server(tmp_path / "other") as other:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(other.ssl / "certs/puppet.pem", other.ssl / "private_keys/puppet.pem")
    stranger = f"localhost:{web(listen, tls)}"
    assert f"Could not verify {stranger}" in run_against(node, answering(307, f"https://{stranger}")).output
    assert "only https is followed" in run_against(node, answering(307, f"http://localhost:{web(listen)}")).output
    assert asked == []


@pytest.mark.parametrize(
    ("status", "location", "message"),
    [(307, "", "more than 10 times"), (307, "https://localhost:x", "Invalid"), (303, "", "Error 303")],
)
def test_a_redirect_that_leads_nowhere(node, answering, status, location, message):
    outcome = run_against(node, answering(status, location))
    assert (outcome.status, message in outcome.output) == (1, True), outcome.output


@pytest.mark.parametrize("status", [500, 404, 403])
def test_a_listed_server_that_fails_is_passed_over(node, server, answering, status):
    listed = f"localhost:{answering(status)},localhost:{server.port}"
    outcome = run(node, "--server-list", listed)
    assert (node.d / "fresh").exists(), outcome.output
    (node.data_dir / "ssl/crl.pem").unlink()
    assert run(node, "--server-list", listed).status == 0
    shutil.rmtree(node.data_dir / "ssl")
    assert run(node, "--server-list", listed, "--certname", "new.test").status == 0


@pytest.mark.parametrize(("status", "kept"), [(404, 1), (405, 1), (308, 1), (304, 1), (500, 1), (400, 0)])
def test_a_report_is_kept_unless_it_is_itself_at_fault(node, server, answering, status, kept):
    run_against(node, answering(status, only="/report/"))
    assert len(os.listdir(node.data_dir / "reports")) == kept
    run_against(node, server.port)
    assert (len(server.stored("reports", "a.test")), os.listdir(node.data_dir / "reports")) == (2 + kept, [])


def test_drift_beside_a_change_of_code_is_corrective(node, server):
    def is_corrective(content):
        deploy(server, node, f"file {{ \"${{d}}/conf\": content => '{content}', mode => '0644' }}")
        outcome = run_against(node, server.port)
        given(outcome.status == 2, outcome.output)
        return server.stored("nodes", "a.test")[0]["latest_report_corrective_change"]

    is_corrective("old")
    (node.d / "conf").chmod(0o666)
    given(is_corrective("old"), "drift alone is corrective")
    (node.d / "conf").chmod(0o666)
    assert is_corrective("new")
