"""Agents whose first server does not serve them, and what they report of drift."""

import ssl

import pytest

from support.faults import given, known_fault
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
    return lambda status: web(lambda request: (status, {"Location": server.url + request.path}, b""), tls)


@known_fault("The agent does not follow a redirect")
def test_a_redirect_is_followed(node, answering):
    outcome = run_against(node, answering(307))
    assert (node.d / "fresh").exists(), outcome.output


@known_fault("The agent stays with a server of server_list that answers 500")
def test_a_listed_server_that_fails_is_passed_over(node, server, answering):
    outcome = run(node, "--server-list", f"localhost:{answering(500)},localhost:{server.port}")
    assert (node.d / "fresh").exists(), outcome.output


@known_fault("Drift is not called corrective when the code changes the same resource")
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
