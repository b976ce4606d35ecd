"""Tokens, the audit log, and admin commands from another host."""

import getpass
from datetime import timedelta

import pytest

from bunraku_pdb.times import now
from bunraku_pdb.uptime import Horizon
from bunraku_server.data.folder import DataDir
from bunraku_server.errors import Conflict, NotFound, Unauthorized
from bunraku_server.fleet import tokens
from bunraku_server.fleet.audit import Actor, AuditLog, Search
from bunraku_server.settings import DataSettings, ServerSettings
from support.analysis import bunraku
from support.moving import all_rows
from support.postgres import private_postgres
from support.server import CA, eventually, notices, post_catalog, put_report

NODES = "/pdb/query/v4/nodes"


@pytest.fixture
def here(server):
    return lambda *words: bunraku(*words, "--data-dir", server.data_dir)


@pytest.fixture
def afar(server, monkeypatch):
    def run(token, *words):
        monkeypatch.setenv("BUNRAKU_TOKEN", token)
        return bunraku(*words, *server.remote_flags[:4])

    return run


def test_a_token_is_printed_once_kept_nowhere_and_revoked_at_once(server, here, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "ops")
    made = here("token", "create", "board", "--role", "viewer")
    (token,) = made.out.splitlines()
    client = server.bearer(token)
    before = client.get(NODES)
    assert (made.status, before.status_code) == (0, 200)
    assert "already" in here("token", "create", "board", "--role", "admin").err
    listed = here("token", "list", "--json")
    assert [(each["role"], each["state"]) for each in listed.json if each["name"] == "board"] == [("viewer", "active")]
    assert server.admin.post("/bunraku/v1/tokens/revoke", json={"names": [token]}).status_code == 404

    monkeypatch.delenv("SUDO_USER")
    assert here("token", "revoke", "board").status == 0
    after = client.get(NODES)
    assert after.extensions["network_stream"] is before.extensions["network_stream"]
    assert (after.status_code, after.headers["WWW-Authenticate"]) == (401, "Bearer")
    entries = here("audit", "--subject", "board", "--json").json
    assert [(each["actor"], each["via"], each["action"]) for each in entries] == [
        ("ops", "command", "create-token"),
        (getpass.getuser(), "command", "revoke-token"),
    ]
    eventually(lambda: "token=board" in server.log)
    assert token not in server.log + listed.out + str(all_rows(f"sqlite:///{server.data_dir}/bunraku.db")["tokens"])


def test_a_token_gets_nothing_from_a_certificate_beside_it(server):
    headers = {"Authorization": f"bearer {server.token('beside', 'viewer')}"}
    assert server.admin.get("/bunraku/v1/tokens", headers=headers).status_code == 403
    assert server.admin.get(NODES, headers={"Authorization": "Bearer wrong"}).status_code == 401


def test_a_viewer_gets_no_content_where_an_operator_does(server, afar):
    node = server.enrol("viewed.test")
    notices(post_catalog(node, "viewed.test", {"colour": "mauve"}))
    log = {"level": "notice", "message": "+mauve", "time": "2026-01-01T00:00:00Z"}
    put_report(node, "viewed.test", logs=[log]).raise_for_status()
    (report,) = server.stored("reports", "viewed.test")
    viewer, operator = (server.token(f"querying-{role}", role) for role in ("viewer", "operator"))
    query = "query", "resources { certname = 'viewed.test' and title = 'colour' }", "--json"
    assert afar(operator, *query).json[0]["parameters"] == {"message": "mauve"}
    assert "parameters" not in afar(viewer, *query).json[0]
    for path in ("catalogs/viewed.test", "nodes/viewed.test/resources", f"reports/{report['hash']}/logs"):
        shown = ["mauve" in server.bearer(each).get(f"/pdb/query/v4/{path}").text for each in (viewer, operator)]
        assert shown == [False, True], path
    refused = afar(viewer, "query", "resources { parameters.message ~ 'm' }")
    assert refused.status == 1 and "a viewer may not read resources.parameters" in refused.err


def test_certificates_are_managed_from_afar_and_each_change_is_audited(server, here, afar):
    admin, name = server.token("afar", "admin"), "audited.test"
    server.enrol(name)
    assert afar(admin, "ca", "list", name).out == here("ca", "list", name).out
    assert afar(admin, "ca", "revoke", name, "--json").json[0]["state"] == "revoked"
    assert "no rule lets the viewer's token" in afar(server.token("nosy", "viewer"), "ca", "clean", name).err
    server.admin.delete(f"{CA}/certificate_status/{name}").raise_for_status()
    assert afar(admin, "ca", "sign", name).status == 1
    entries = afar(admin, "audit", "--subject", name, "--since", "1h", "--json").json
    assert [(each["actor"], each["via"], each["action"]) for each in entries] == [
        ("autosign", "server", "sign"),
        ("afar", "token", "revoke"),
        ("puppet", "certificate", "clean"),
    ]
    newest = afar(admin, "audit", "--subject", name, "--limit", "1")
    assert "clean" in newest.out and f"--before {entries[2]['id']}" in newest.err


def test_nodes_are_managed_from_afar_and_each_change_is_audited(server, here, afar):
    operator, admin, name = server.token("pinner", "operator"), server.token("purger", "admin"), "steered.test"
    notices(post_catalog(server.enrol(name), name))
    pinned = afar(operator, "node", "pin", name, "--environment", "staging", "--until", "2999-01-01T00:00Z", "--json")
    assert pinned.json == here("node", "status", name, "--json").json and pinned.json[0]["pinned_to"] == "staging"
    assert afar(operator, "node", "explain", name).out.startswith("Pinned to staging until 2999")
    assert afar(operator, "node", "unpin", name).out == afar(operator, "node", "status", name).out
    assert here("node", "deactivate", name).status == 0
    assert "is this server" in afar(admin, "node", "purge", name, "puppet").err
    assert afar(admin, "node", "purge", name).status == 0
    assert "neither the store nor the CA knows" in afar(admin, "node", "status", name).err
    entries = here("audit", "--subject", name, "--json").json
    assert [each["action"] for each in entries] == ["sign", "pin", "unpin", "deactivate", "clean", "purge"]
    assert (entries[1]["actor"], entries[1]["detail"]) == ("pinner", "to staging until 2999-01-01T00:00:00.000Z")


def test_a_token_is_read_from_a_file_as_people_save_it(server, tmp_path):
    token, file = server.token("filed", "admin"), tmp_path / "token"
    words = "token", "create", "made-afar", "--role", "viewer", *server.remote_flags[:4], "--token-file", file
    file.write_bytes(f"{token}\n{token}\n".encode())
    refused = bunraku(*words)
    assert "must hold one token" in refused.err and token not in refused.err
    file.write_bytes(f"\ufeff{token}\r\n\r\n".encode())
    assert server.bearer(bunraku(*words).out.strip()).get(NODES).status_code == 200


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["token", "create", "a b", "--role", "admin"], "a token's name"),
        (["token", "create", "ageless", "--role", "admin", "--ttl", "0"], "at least a second"),
        (["token", "revoke", "absent"], "no token named 'absent'"),
        (["audit", "--action", "sing"], "'sign'"),
    ],
)
def test_bad_input_is_refused_here_and_from_afar(server, here, words, cause):
    for run in (here(*words), bunraku(*words, *server.remote_flags)):
        assert (run.status, run.out) == (1, "") and cause in run.err


def test_a_token_is_never_sent_in_clear(monkeypatch):
    monkeypatch.setenv("BUNRAKU_TOKEN", "test-only")
    assert "must be like https://" in bunraku("token", "list", "--url", "http://127.0.0.1:1").err


@pytest.fixture(
    params=["sqlite", pytest.param("postgresql", marks=[pytest.mark.scenario, pytest.mark.needs("postgresql")])]
)
def database_url(request):
    if request.param == "sqlite":
        yield None
    else:
        with private_postgres() as url:
            yield url


def test_tokens_and_entries_run_out(tmp_path, database_url, monkeypatch):
    settings = DataSettings(data_dir=tmp_path, database_url=database_url)
    with DataDir(settings, server=ServerSettings(certname="puppet")) as data:
        kept, log, actor = tokens.Tokens(data), AuditLog(data), Actor("ops", "command")
        old = kept.create(actor, "ci", "admin", timedelta(hours=1))["token"]
        with pytest.raises(Conflict):
            kept.create(actor, "ci", "viewer", timedelta(hours=1))
        with pytest.raises(NotFound):
            kept.revoke(actor, ["ci", "absent"])
        assert kept.holder(old).role == "admin"

        monkeypatch.setattr(tokens, "now", lambda: now() + 3_600_001)
        with pytest.raises(Unauthorized, match="expired"):
            kept.holder(old)
        assert kept.holder(kept.create(actor, "ci", "viewer", timedelta(hours=1))["token"]).role == "viewer"
        with pytest.raises(Unauthorized, match="unknown"):
            kept.holder(old)

        assert not log.prune_step(Horizon(now() - 60_000, ())) and len(log.entries(Search())) == 2
        assert log.prune_step(Horizon(now() + 60_000, ())) and log.entries(Search()) == []
