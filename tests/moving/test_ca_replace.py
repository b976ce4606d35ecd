"""`ca replace`: a new CA for a site whose key is lost or stolen."""

import json
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec

from bunraku_ca import extensions, keys
from bunraku_ca.errors import AuthorityError, Refused, Replaced
from bunraku_ca.settings import AuthoritySettings
from bunraku_ca.signer import Grant
from bunraku_pdb.errors import LostSecrets
from bunraku_server.data.folder import DataDir
from bunraku_server.settings import DataSettings
from support import PROJECT
from support.moving import LIFE, all_rows
from support.postgres import new_database, private_postgres
from support.server import CA, make_csr, node_key, notices, post_catalog, puppet_extension, running_server

ROLE, EXPORTED = puppet_extension("1.13", "db"), ["=", "exported", True]
OTHER_KEY = ec.generate_private_key(ec.SECP256R1())
MUTUAL = """
@@notify { $trusted['certname']: message => Sensitive("of ${trusted['certname']}") }
Notify <<| |>>
"""
KILLED = """
import os, signal, sys
from bunraku.cli import main
from bunraku_server.data import new_authority

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

step = sys.argv.pop()
setattr(new_authority.Path if step == "replace" else new_authority, step, die)
main()
"""


@pytest.fixture(autouse=True)
def quick_keys(monkeypatch):
    monkeypatch.setattr(keys, "new_key", lambda _bits: ec.generate_private_key(ec.SECP256R1()))


@pytest.fixture
def folder(bunraku, tmp_path):
    """A server's data, with an intermediate CA, and a row in every table."""
    bunraku("restore", PROJECT / "tests/formats/backup-2.zip", "--data-dir", tmp_path / "data")
    return tmp_path / "data"


@pytest.fixture
def replace(bunraku):
    return lambda folder: json.loads(bunraku("ca", "replace", "--yes", "--json", "--data-dir", folder).out)


def opened(folder, **settings):
    return DataDir(DataSettings(data_dir=folder), AuthoritySettings(**settings))


def store_of(folder):
    return {
        name: rows
        for name, rows in all_rows(f"sqlite:///{folder}/bunraku.db").items()
        if not name.startswith(("ca_", "audit_"))
    }


def states(authority):
    return {each.name: each.state for each in authority.statuses()}


def test_it_needs_a_confirmation_and_a_stopped_server(bunraku, folder):
    key = (folder / "ca/ca_key.pem").read_text()
    assert "confirm with --yes" in bunraku("ca", "replace", "--data-dir", folder, status=1).err
    with opened(folder):
        assert "in use" in bunraku("ca", "replace", "--yes", "--data-dir", folder, status=1).err
    assert (folder / "ca/ca_key.pem").read_text() == key


def test_the_store_stays_and_the_chain_is_new(bunraku, folder, replace):
    before = store_of(folder)
    with opened(folder) as data:
        exports, server_key = data.pdb.exports(EXPORTED), data.ssl.key_file.read_text()
        server_names = data.ssl.certificate().extensions.get_extension_for_class(x509.SubjectAlternativeName)
    said = replace(folder)
    assert (said["replaced"], said["revoked"], said["lost_secrets"]) == (["web"], [], {})
    assert [name for name, rows in store_of(folder).items() if rows != before[name]] == ["exports"]
    with opened(folder) as data:
        assert data.pdb.exports(EXPORTED) == exports
        (root,) = x509.load_pem_x509_certificates(data.ssl.ca_file.read_bytes())
        data.ssl.certificate().verify_directly_issued_by(root)
        assert server_names in data.ssl.certificate().extensions and data.ssl.key_file.read_text() != server_key
        assert x509.load_pem_x509_crl(data.ssl.crl_file.read_bytes()).is_signature_valid(root.public_key())
        assert data.authority.certificate("web") is data.authority.certificate("retired") is None
    assert [file.name for file in (folder / "ca").iterdir()] == ["ca_key.pem"]
    listed = json.loads(bunraku("ca", "list", "--replaced", "--json", "--data-dir", folder).out)
    assert [(each["name"], each["state"]) for each in listed] == [("web", "replaced")]


@pytest.mark.parametrize("content", [None, "", "-----BEGIN RSA"])
def test_without_the_key_secrets_are_named_and_cannot_be_collected(bunraku, folder, replace, content):
    key_file = folder / "ca/ca_key.pem"
    key_file.unlink() if content is None else key_file.write_text(content)
    assert "ca replace" in bunraku("ca", "list", "--data-dir", folder, status=1).err
    assert replace(folder)["lost_secrets"] == {"web": ["Notify[secret]"]}
    with opened(folder) as data:
        assert len(data.pdb.exports(["=", "title", "plain"])) == 1
        with pytest.raises(LostSecrets, match="web exported"):
            data.pdb.exports(EXPORTED)


def test_another_cas_key_is_not_taken_for_a_lost_one(bunraku, folder):
    keys.write_key(folder / "ca/ca_key.pem", OTHER_KEY, replace=True)
    assert "copy that server's key" in bunraku("ca", "replace", "--yes", "--data-dir", folder, status=1).err


def test_a_name_is_kept_for_its_key_and_its_extensions(folder, replace):
    with opened(folder, autosign="true") as data:
        data.authority.submit("db", make_csr("db", ROLE))
    replace(folder)
    replace(folder)
    with opened(folder) as data:
        data.authority.submit("db", make_csr("db"))
        assert states(data.authority)["db"] == "requested"
        data.authority.drop_request("db")
    with opened(folder, autosign="true") as data:
        authority = data.authority
        with pytest.raises(Refused, match="kept for the key"):
            authority.submit("db", make_csr("db", ROLE, key=OTHER_KEY))
        with pytest.raises(Refused, match="another pp_role"):
            authority.submit("db", make_csr("db", puppet_extension("1.13", "vault")))
        with pytest.raises(Refused, match="revoked"):
            authority.submit("retired", make_csr("retired"))
        authority.submit("db", make_csr("db"))
        assert extensions.puppet_extensions(authority.certificate("db").extensions) == [ROLE]
        authority.clean("web")
        authority.submit("web", make_csr("web", key=OTHER_KEY))
        assert authority.statuses("replaced") == []


def test_a_name_that_is_revoked_while_its_request_waits_is_not_signed(folder, replace):
    with opened(folder, autosign="true") as data:
        data.authority.submit("db", make_csr("db"))
    replace(folder)
    with opened(folder) as data:
        data.authority.submit("db", make_csr("db"))
        data.authority.revoke("db")
        assert states(data.authority)["db"] == "revoked"
        with pytest.raises(AuthorityError, match="revoked"):
            data.authority.sign("db")


def test_powers_come_back_only_through_a_person(folder, replace):
    with opened(folder) as data:
        data.authority.generate(Grant("ops", node_key().public_key(), (), [extensions.ADMIN]))
    replace(folder)
    with opened(folder, autosign="true", allow_authorization_extensions=True) as data:
        with pytest.raises(Refused, match=r"powers that it had \(pp_cli_auth\)"):
            data.authority.submit("ops", make_csr("ops"))
        data.authority.submit("ops", make_csr("ops", extensions.ADMIN))
        assert states(data.authority)["ops"] == "requested"
        assert extensions.is_admin(data.authority.sign("ops"))


def test_a_name_with_a_second_key_or_an_expired_one_is_revoked(data, old_ca, replace, monkeypatch):
    with opened(data[1]) as before:
        second = old_ca.signer.issue(Grant("web", OTHER_KEY.public_key()), 900, LIFE)
        before.authority.record_stray("web", second)
        before.authority.sign("waiting", timedelta(days=1))

    class Later(datetime):
        now = staticmethod(lambda _zone: datetime.now(UTC) + timedelta(days=2))

    monkeypatch.setattr("bunraku_ca.replacement.datetime", Later)
    assert replace(data[1])["revoked"] == ["waiting", "web"]
    with opened(data[1]) as after:
        assert states(after.authority)["web"] == "revoked"


@pytest.mark.scenario
@pytest.mark.parametrize("step", ["hand_over", "encrypt_again", "replace_authority", "replace", "DataDir"])
def test_a_kill_at_any_step_loses_nothing(bunraku, folder, replace, step):
    with opened(folder) as data:
        exports = data.pdb.exports(EXPORTED)
    killed = subprocess.run([sys.executable, "-c", KILLED, "ca", "replace", "--yes", "--data-dir", folder, step])
    assert killed.returncode == -signal.SIGKILL
    if step == "replace":  # The CA is the new one, and its key is not yet in place.
        assert "run it again" in bunraku("ca", "list", "--data-dir", folder, status=1).err
    else:
        with opened(folder) as data:
            assert data.pdb.exports(EXPORTED) == exports
    assert replace(folder)["replaced"] == ["web"]
    with opened(folder) as data:
        assert data.pdb.exports(EXPORTED) == exports


@pytest.mark.scenario
def test_nodes_that_collect_each_others_lost_secrets_mend_them(replace, tmp_path):
    def run(node):
        return post_catalog(server.enrol(node), node)

    with running_server(tmp_path / "data") as server:
        (server.environments / "production/manifests/site.pp").write_text(MUTUAL)
        assert [len(notices(run(node))) for node in "aba"] == [1, 2, 2]
    (tmp_path / "data/ca/ca_key.pem").unlink()
    assert list(replace(tmp_path / "data")["lost_secrets"]) == ["a", "b"]
    with running_server(tmp_path / "data") as server:
        with pytest.raises(httpx.TransportError):
            run("a")  # With the certificate of the old CA.
        for node in "ab":
            (server.scratch / f"{node}.pem").unlink()
        stored = server.stored("catalogs", "a")
        for refused in (run("a"), run("a")):
            assert refused.status_code == 500 and "secrets that b exported" in refused.text
        assert server.stored("catalogs", "a") == stored
        assert notices(run("b")) == notices(run("a")) == {"a": "of a", "b": "of b"}


@pytest.mark.scenario
@pytest.mark.needs("postgresql")
def test_a_clusters_other_server_stops_serving_until_it_has_the_new_key(replace, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"

    def copy_key():
        keys.write_secret(second / "ca/ca_key.pem", (first / "ca/ca_key.pem").read_text(), replace=True)

    with private_postgres() as postgres:
        flags = "--database-url", new_database(postgres)
        with running_server(first, *flags):
            copy_key()
        with running_server(second, *flags, "--certname", "second") as server, opened(second) as stale:
            (server.environments / "production/manifests/site.pp").write_text(MUTUAL)
            node = server.enrol("a")
            assert notices(post_catalog(node, "a"))
            assert replace(first)["replaced"] == ["a", "second"]
            assert post_catalog(node, "a").status_code == 503
            assert server.anonymous.get("/status/v1/simple").status_code == 503
            assert server.anonymous.put(f"{CA}/certificate_request/b", content=make_csr("b")).status_code == 503
            with pytest.raises(Replaced):
                stale.authority.revoke("a")
        copy_key()
        with running_server(second, *flags, "--certname", "second") as server:
            assert notices(post_catalog(server.enrol("b"), "b")) == {"a": "of a", "b": "of b"}


def test_a_short_life_from_the_command_line_outlasts_the_ca(bunraku, folder, replace, tmp_path):
    (folder / "settings.json").write_text('{"ca_ttl": "30d"}')
    with opened(folder) as data:
        for name in ("guest", "usual"):
            data.authority.submit(name, make_csr(name))
    bunraku("ca", "sign", "guest", "--ca-ttl", "2d", "--data-dir", folder)
    bunraku("ca", "sign", "usual", "--data-dir", folder)
    bunraku("ca", "generate", "tool", "--ca-ttl", "2d", "--ssldir", tmp_path / "tool", "--data-dir", folder)
    with opened(folder) as data:
        held = {name: data.authority.certificate(name) for name in ("guest", "usual", "tool")}
        data.authority.renew("usual", held["usual"])
        for name in ("guest", "tool"):
            with pytest.raises(AuthorityError, match="short life"):
                data.authority.renew(name, held[name])
    replace(folder)
    with opened(folder, autosign="true") as data:
        data.authority.submit("guest", make_csr("guest"))
        again = data.authority.certificate("guest")
        assert again.not_valid_after_utc - held["guest"].not_valid_after_utc < timedelta(minutes=1)
        with pytest.raises(AuthorityError, match="short life"):
            data.authority.renew("guest", again)


@pytest.mark.scenario
def test_the_metric_counts_who_has_not_come_back(folder, replace):
    with opened(folder, autosign="true") as data:
        data.authority.submit("db", make_csr("db"))
    replace(folder)
    with running_server(folder) as server:

        def counts():
            return [server.metric("bunraku_certificates", state=state) for state in ("valid", "replaced")]

        assert counts() == [1, 2]
        server.identity("db")
        assert counts() == [2, 1]
