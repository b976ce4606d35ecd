"""Certificates that the CA signed and has no row for, as after a restore or an import."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from datetime import timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from bunraku_ca.authority import Authority, adopt_authority
from bunraku_ca.chain import load_crls
from bunraku_ca.errors import Refused
from bunraku_ca.puppet_ca import read_puppet_ca
from bunraku_ca.settings import AuthoritySettings
from bunraku_ca.signer import Grant, to_pem
from bunraku_ca.ssldir import SslDir
from bunraku_ca.standing import Standing
from bunraku_migrations.database import open_database
from bunraku_server.puppet_import.authority import import_authority
from bunraku_server.settings import DataSettings
from support.moving import LIFE, PuppetCaFolder
from support.postgres import private_postgres
from support.server import CA, V3, make_csr, node_key, running_server

GOOD, REVOKED = Standing(revoked=False, stray=False), Standing(revoked=True, stray=False)
STRAY, REVOKED_STRAY = Standing(revoked=False, stray=True), Standing(revoked=True, stray=True)


@pytest.fixture
def old(tmp_path):
    return PuppetCaFolder(tmp_path / "old")


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path}/db"


@pytest.fixture
def authority(old, url, tmp_path):
    with private_postgres() if url == "postgresql" else nullcontext(url) as address:
        engine = open_database(address)
        adopt_authority(engine, tmp_path / "ca/key.pem", read_puppet_ca(old.path), AuthoritySettings())
        yield Authority(engine, tmp_path / "ca/key.pem", AuthoritySettings())
        engine.dispose()


def stray(old, name, serial, key=None):
    old.certificates[name] = old.signer.issue(Grant(name, (key or node_key()).public_key()), serial, LIFE)
    return old.certificates[name]


def listed_serials(authority):
    return {entry.serial_number for entry in load_crls(authority.crls().pem)[0]} - {3, 4}


@pytest.mark.parametrize("name", ["new", "Upper Case", "web", "retired", "cleaned", "lost"])
def test_a_stray_is_good_whatever_its_name_held_before_and_can_then_be_revoked(authority, old, name):
    certificate = stray(old, name, 100, ec.generate_private_key(ec.SECP256R1()))
    assert authority.standing(name, certificate) == authority.record_stray(name, certificate) == STRAY
    assert (authority.standing(name, certificate), authority.certificate(name)) == (GOOD, certificate)
    assert listed_serials(authority) == set()
    authority.revoke(name)
    assert authority.standing(name, certificate) == REVOKED
    assert 100 in listed_serials(authority)


def test_what_the_import_knew_keeps_its_standing(authority, old):
    standings = {name: authority.standing(name, each) for name, each in old.certificates.items()}
    assert standings == {"puppet": GOOD, "web": GOOD, "lost": STRAY, "retired": REVOKED, "cleaned": REVOKED}


def test_one_that_only_the_inventory_knew_is_renewed(authority, old):
    authority.record_stray("lost", lost := old.certificates["lost"])
    assert authority.standing("lost", lost) == GOOD
    assert authority.renew("lost", lost).serial_number == 0x2A


def test_a_request_gives_way_only_to_its_own_certificate(authority, old):
    authority.record_stray("waiting", stray(old, "waiting", 100, ec.generate_private_key(ec.SECP256R1())))
    assert authority.status("waiting").state == "requested"
    authority.record_stray("waiting", own := stray(old, "waiting", 101))
    assert authority.certificate("waiting") == own
    authority.revoke("waiting")
    assert listed_serials(authority) == {100, 101}


def test_a_recorded_stray_holds_its_name_and_its_serial_and_is_renewed(authority, old):
    authority.record_stray("new", certificate := stray(old, "new", 100))
    authority.record_stray("random", stray(old, "random", 2**150))
    with pytest.raises(Refused, match="already has"):
        authority.submit("new", make_csr("new"))
    assert authority.renew("new", certificate).serial_number == 101


def test_an_older_stray_does_not_displace_the_names_certificate(authority, old, monkeypatch):
    monkeypatch.setattr("bunraku_ca.signer.CLOCK_SKEW", timedelta(days=30))
    held = authority.certificate("web")
    authority.record_stray("web", older := stray(old, "web", 20))
    assert (authority.standing("web", older), authority.certificate("web")) == (GOOD, held)


@pytest.mark.parametrize("action", [Authority.revoke, Authority.clean])
def test_revoking_a_name_reaches_a_stray_that_has_not_called_yet(authority, old, action):
    renewed = stray(old, "web", 100)
    action(authority, "web")
    before = authority.certificate("web")
    assert authority.standing("web", renewed) == authority.record_stray("web", renewed) == REVOKED_STRAY
    assert (authority.standing("web", renewed), authority.certificate("web")) == (REVOKED, before)
    assert listed_serials(authority) == {2, 100}


def test_what_is_signed_after_a_clean_is_good(authority, old, monkeypatch):
    authority.clean("web")
    assert authority.standing("web", authority.generate(Grant("web", node_key().public_key()))) == GOOD
    monkeypatch.setattr("bunraku_ca.signer.CLOCK_SKEW", timedelta(hours=23))  # As if it were signed in an hour.
    assert authority.standing("web", stray(old, "web", 100)) == STRAY


def test_one_whose_serial_is_anothers_is_good_until_its_own_name_is_revoked(authority, old):
    held, twin = old.certificates["web"], stray(old, "waiting", 2)
    assert authority.standing("waiting", twin) == GOOD
    authority.clean("waiting")
    assert (authority.standing("waiting", twin), authority.standing("web", held)) == (REVOKED, GOOD)


@pytest.mark.needs("postgresql")
@pytest.mark.parametrize("url", ["postgresql"])
def test_several_servers_may_meet_a_stray_at_once(authority, old):
    certificate, unseen = stray(old, "new", 100), stray(old, "new", 99)
    with ThreadPoolExecutor(6) as pool:
        standings = list(pool.map(authority.record_stray, ["new"] * 6, [certificate] * 6))
    assert sorted(standings) == [GOOD] * 5 + [STRAY]
    authority.clean("new")
    assert [authority.standing("new", each) for each in (certificate, unseen)] == [REVOKED, REVOKED_STRAY]


def test_a_server_keeps_its_stray_until_its_name_is_revoked(authority, old, tmp_path):
    ssldir = SslDir(tmp_path / "ssl", "two")
    ssldir.keep_server_certified(authority, [])
    unrecorded = old.signer.issue(Grant.of("two", ssldir.certificate()), 100, LIFE)
    ssldir.certificate_file.write_text(to_pem(unrecorded))
    ssldir.keep_server_certified(authority, [])
    assert (ssldir.certificate(), authority.standing("two", unrecorded)) == (unrecorded, GOOD)

    ssldir.certificate_file.write_text(to_pem(old.signer.issue(Grant.of("two", unrecorded), 200, LIFE)))
    authority.revoke("two")
    ssldir.keep_server_certified(authority, [])
    assert ssldir.certificate().public_key() != unrecorded.public_key()


def test_through_the_server(old, tmp_path):
    stray(old, "new", 2**100)
    stray(old, "web", 100)
    import_authority(old.path, DataSettings(data_dir=tmp_path / "data"), AuthoritySettings())
    with running_server(tmp_path / "data") as server:
        clients = [server.client(old.identity(name)) for name in ("new", "web", "lost")]
        assert clients[0].get(f"{V3}/environments").status_code == 200
        assert server.admin.get(f"{CA}/certificate_status/new").json()["serial_number"] == 2**100
        cleaned = server.admin.put(f"{CA}/clean", json={"certnames": ["new", "web", "lost"]})
        assert cleaned.text == "Successfully cleaned all certs."
        assert [client.get(f"{V3}/environments").status_code for client in clients] == [403] * 3
        assert server.log.count("had no record of") == 2
