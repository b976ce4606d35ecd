import base64
import hashlib
import stat
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy.exc import OperationalError

from bunraku_ca import extensions, keys, names
from bunraku_ca.authority import Authority, create_authority
from bunraku_ca.chain import crl_number, load_crls
from bunraku_ca.errors import AuthorityError, Refused, TooMany, UnknownName, WrongState
from bunraku_ca.settings import AuthoritySettings
from bunraku_ca.signer import Grant
from bunraku_ca.ssldir import SslDir
from bunraku_ca.status import fingerprint
from bunraku_ca.vetting import vet
from support.server import make_csr, node_key, puppet_extension

REQUEST = x509.load_pem_x509_csr(make_csr("a", puppet_extension("1.13", "web"))).public_bytes(
    serialization.Encoding.DER
)


def as_pem(der):
    return b"-----BEGIN CERTIFICATE REQUEST-----\n%s-----END CERTIFICATE REQUEST-----\n" % base64.encodebytes(der)


def states(authority):
    return {status.name: status.state for status in authority.statuses()}


def revoked_serials(authority):
    return {entry.serial_number for entry in load_crls(authority.crls().pem)[0]}


@given(st.integers(0, len(REQUEST) - 1), st.integers(1, 255))
def test_a_request_with_any_byte_changed_is_refused(position, flip):
    damaged = bytearray(REQUEST)
    damaged[position] ^= flip
    with pytest.raises(Refused):
        vet("a", as_pem(damaged), AuthoritySettings())


def test_the_version_that_puppetserver_ca_writes_is_taken_and_kept(open_authority):
    key = keys.new_key(2048)
    request = x509.load_pem_x509_csr(make_csr("a", key=key))
    signed = request.tbs_certrequest_bytes.replace(b"\x02\x01\x00", b"\x02\x01\x02", 1)
    der = request.public_bytes(serialization.Encoding.DER).replace(request.tbs_certrequest_bytes, signed)
    authority = open_authority()
    with pytest.raises(Refused, match="signature"):
        authority.submit("a", as_pem(der))
    der = der.replace(request.signature, key.sign(signed, padding.PKCS1v15(), hashes.SHA256()))
    authority.submit("a", as_pem(der).replace(b"\n", b"\r\n"))
    assert fingerprint(authority.status("a").document) == hashlib.sha256(der).digest().hex(":").upper()
    assert authority.sign("a").public_key() == key.public_key()


def test_a_certificate_is_for_clients_and_servers_and_cannot_sign(open_authority):
    authority = open_authority(autosign="true")
    authority.submit("a", make_csr("a"))
    certificate = authority.certificate("a")
    certificate.verify_directly_issued_by(x509.load_pem_x509_certificate(authority.bundle().pem.encode()))
    assert not certificate.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
    assert len(certificate.extensions.get_extension_for_class(x509.ExtendedKeyUsage).value) == 2
    assert names.alt_names(certificate.extensions) == [x509.DNSName("a")]
    assert (certificate.not_valid_after_utc - certificate.not_valid_before_utc).days == 5 * 365 + 1
    assert not extensions.is_admin(certificate)


@pytest.mark.filterwarnings("ignore:Attribute's length")
def test_a_name_longer_than_64_characters_is_signed(open_authority):
    name = ".".join(["long-label"] * 10)
    certificate = open_authority().generate(Grant(name, node_key().public_key()))
    assert names.common_names(certificate.subject) == [name]


def test_extensions_have_short_names_and_long_values():
    long = x509.UnrecognizedExtension(
        x509.ObjectIdentifier("1.3.6.1.4.1.34380.1.2.1"), b"\x0c\x82\x01\x2c" + b"x" * 300
    )
    bare = x509.UnrecognizedExtension(x509.ObjectIdentifier("1.3.6.1.4.1.34380.1.2.2"), b"bare")
    assert extensions.by_name([puppet_extension("1.26", "é"), long, bare], {long.oid.dotted_string: "rack"}) == {
        "pp_owner": "é",
        "rack": "x" * 300,
        "1.3.6.1.4.1.34380.1.2.2": "bare",
    }


def test_an_operation_on_several_names_is_all_or_nothing(open_authority):
    authority = open_authority()
    for name in "ab":
        authority.submit(name, make_csr(name))
    with pytest.raises(UnknownName):
        authority.sign_many(["a", "missing"])
    assert states(authority) == {"a": "requested", "b": "requested"}
    authority.sign("a")
    with pytest.raises(WrongState):
        authority.revoke("a", "b")
    with pytest.raises(UnknownName):
        authority.clean("a", "b", "missing")
    assert states(authority) == {"a": "signed", "b": "requested"}
    assert not revoked_serials(authority)


def test_revoking_a_name_reaches_the_certificates_that_it_renewed(open_authority):
    authority = open_authority(autosign="true")
    authority.submit("a", make_csr("a"))
    first = authority.certificate("a")
    second = authority.renew("a", first)
    assert not authority.standing("a", first).revoked
    authority.revoke("a")
    assert revoked_serials(authority) == {first.serial_number, second.serial_number}
    assert crl_number(load_crls(authority.crls().pem)[0]) == 1
    with pytest.raises(WrongState):
        authority.renew("a", second)


def test_a_cleaned_certificate_cannot_renew_into_its_successors_name(open_authority):
    authority = open_authority(autosign="true")
    authority.submit("a", make_csr("a"))
    old = authority.certificate("a")
    authority.clean("a")
    authority.submit("a", make_csr("a"))
    with pytest.raises(WrongState):
        authority.renew("a", old)


@pytest.mark.parametrize(("days", "is_final"), [(None, False), (1, True), (30, False), (60, False)])
def test_only_a_life_that_was_chosen_and_is_short_cannot_be_renewed(open_authority, days, is_final):
    authority = open_authority(ca_ttl=timedelta(days=30))
    authority.submit("a", make_csr("a"))
    certificate = authority.sign("a", days and timedelta(days=days))
    if is_final:
        with pytest.raises(WrongState, match="short life"):
            open_authority().renew("a", certificate)
    else:
        assert open_authority().renew("a", certificate).not_valid_after_utc > datetime.now(UTC) + timedelta(days=365)


def test_renewals_are_capped(open_authority):
    authority = open_authority()
    certificate = authority.generate(Grant("a", node_key().public_key()))
    for _ in range(9):
        authority.renew("a", certificate)
    with pytest.raises(TooMany):
        authority.renew("a", certificate)


def test_powers_are_never_autosigned_and_are_checked_again_when_signed(open_authority):
    lenient = open_authority(autosign="true", allow_subject_alt_names=True, allow_authorization_extensions=True)
    lenient.submit("alias", make_csr("alias", x509.SubjectAlternativeName([x509.DNSName("www")])))
    lenient.submit("boss", make_csr("boss", puppet_extension("3.39", "true")))
    assert states(lenient) == {"alias": "requested", "boss": "requested"}
    for name, setting in (("alias", "allow_subject_alt_names"), ("boss", "allow_authorization_extensions")):
        with pytest.raises(Refused, match=setting):
            open_authority().sign(name)
    assert x509.DNSName("www") in names.alt_names(lenient.sign("alias").extensions)
    assert extensions.is_admin(lenient.sign("boss"))


@pytest.mark.parametrize(
    "text",
    ["one.test\n*.pool.test\n", "\ufeffone.test\r\n\r\n  *.Pool.test  # web\r\n", "# list\rone.test\r*.pool.test"],
)
def test_an_allowlist_as_people_save_it(open_authority, tmp_path, text):
    (tmp_path / "allow").write_bytes(text.encode())
    authority = open_authority(autosign=str(tmp_path / "allow"))
    for name in ("one.test", "a.b.pool.test", "pool.test", "carpool.test", "x.one.test"):
        authority.submit(name, make_csr(name))
    assert [status.name for status in authority.statuses("signed")] == ["a.b.pool.test", "one.test"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"#!/bin/sh\nexit 0\n", "not executable"), ("a".encode("utf-16"), "UTF-8")],
)
def test_a_broken_allowlist_signs_nothing_and_says_why(open_authority, tmp_path, caplog, content, cause):
    (tmp_path / "allow").write_bytes(content)
    authority = open_authority(autosign=str(tmp_path / "allow"))
    authority.submit("a", make_csr("a"))
    assert states(authority) == {"a": "requested"}
    assert cause in caplog.text


def test_a_second_founder_keeps_the_first_authority(engine, key_file, open_authority, tmp_path):
    before = open_authority().bundle()
    create_authority(engine, key_file, "other", AuthoritySettings())
    assert open_authority().bundle() == before
    keys.write_key(tmp_path / "ca/other.pem", node_key(), replace=False)
    with pytest.raises(AuthorityError, match="is not its key"):
        Authority(engine, tmp_path / "ca/other.pem", AuthoritySettings())


def test_a_server_keeps_its_certificate_until_there_is_a_reason(open_authority, tmp_path):
    authority, ssldir = open_authority(), SslDir(tmp_path / "ssl", "server")
    ssldir.keep_server_certified(authority, ["puppet"])
    first = ssldir.certificate()
    assert stat.S_IMODE(ssldir.key_file.stat().st_mode) == 0o600
    ssldir.keep_server_certified(authority, ["puppet"])
    assert ssldir.certificate() == first

    ssldir.keep_server_certified(authority, ["puppet", "IP:192.0.2.1"])
    renamed = ssldir.certificate()
    assert "IP:192.0.2.1" in map(names.spelled, names.alt_names(renamed.extensions))
    assert renamed.public_key() == first.public_key()

    authority.revoke("server")
    ssldir.keep_server_certified(authority, ["puppet", "IP:192.0.2.1"])
    assert ssldir.certificate().public_key() != first.public_key()
    assert states(authority) == {"server": "signed"}


def test_a_server_does_not_take_a_nodes_name(open_authority, tmp_path):
    authority = open_authority()
    authority.generate(Grant("web", node_key().public_key()))
    with pytest.raises(WrongState, match="a node holds"):
        SslDir(tmp_path / "ssl", "web").keep_server_certified(authority, [])


def test_a_generate_that_fails_leaves_no_key(open_authority, engine, tmp_path):
    authority, ssldir = open_authority(), SslDir(tmp_path / "ssl", "board")
    with engine.begin() as connection:
        connection.exec_driver_sql("DROP TABLE ca_requests")
    with pytest.raises(OperationalError):
        ssldir.generate(authority, [], admin=False)
    assert not ssldir.key_file.exists()


def test_extending_never_shortens(open_authority):
    authority = open_authority()
    with pytest.raises(Refused, match="already lasts"):
        authority.extend(timedelta(days=30))
    assert authority.extend(timedelta(days=30 * 365)).not_valid_after_utc > datetime.now(UTC) + timedelta(days=29 * 365)
