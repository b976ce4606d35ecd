import json
import os

import pytest
from cryptography import x509

from bunraku_ca.chain import crl_number, load_crls
from bunraku_ca.puppet_ca import read_puppet_ca
from bunraku_ca.signer import Grant, to_pem
from support.moving import LIFE, PuppetCaFolder, new_root
from support.server import CA, key_pem, make_csr, node_key, post_catalog, running_server, write_files


def states(bunraku, *flags):
    return {row["name"]: row["state"] for row in json.loads(bunraku("ca", "list", "--all", "--json", *flags).out)}


def test_the_old_certificates_count_and_the_revoked_ones_stay_out(bunraku, old_ca, data):
    assert states(bunraku, *data) == {"puppet": "signed", "web": "signed", "retired": "revoked", "waiting": "requested"}
    with running_server(data[1]) as server:
        nodes = {name: server.client(old_ca.identity(name)) for name in ("web", "lost", "retired", "cleaned")}
        assert [post_catalog(node, name).status_code for name, node in nodes.items()] == [200, 200, 403, 403]
        assert server.anonymous.get(f"{CA}/certificate/ca").text == (old_ca.path / "ca_crt.pem").read_text()

        bunraku("ca", "revoke", "lost", *data)
        assert post_catalog(nodes["lost"], "lost").status_code == 403
        own, root = load_crls(server.anonymous.get(f"{CA}/certificate_revocation_list/ca").text)
        assert ([entry.serial_number for entry in own], crl_number(own)) == ([3, 4, 0x1A], 9)
        assert root.issuer == old_ca.root.certificate.subject

        bunraku("ca", "sign", "waiting", *data)
        signed = x509.load_pem_x509_certificate(server.anonymous.get(f"{CA}/certificate/waiting").content)
        signed.verify_directly_issued_by(old_ca.signer.certificate)
        assert signed.serial_number == 0x2B  # The server's own took 0x2A.
    assert (data[1] / "ca/ca_key.pem").stat().st_mode & 0o777 == 0o600


def test_purging_a_node_revokes_a_certificate_that_only_the_inventory_knew(bunraku, data, tmp_path):
    (row,) = json.loads(bunraku("node", "purge", "lost", "--json", *data).out)
    bunraku("ca", "export", tmp_path / "back", *data)
    assert (row["certificate"], 0x1A in read_puppet_ca(tmp_path / "back").revoked) == ("cleaned", True)


def test_a_counter_that_fell_behind_gives_no_serial_twice(bunraku, old_ca, tmp_path):
    (old_ca.path / "serial").write_text("0002\n")
    bunraku("ca", "import", old_ca.path, "--data-dir", tmp_path / "data")
    (row,) = json.loads(bunraku("ca", "sign", "waiting", "--json", "--data-dir", tmp_path / "data").out)
    assert row["serial_number"] == 0x1B


def test_what_is_left_out_is_named(bunraku, old_ca, tmp_path):
    foreign = new_root("another").issue(Grant("stranger", node_key().public_key()), 9, LIFE)
    extras = {
        "signed/stranger.pem": to_pem(foreign),
        "requests/junk.pem": "junk",
        "requests/web.pem": make_csr("web").decode(),
        "requests/liar.pem": make_csr("other").decode(),
        "ca_crt.pem": to_pem(old_ca.root.certificate, old_ca.signer.certificate),
    }
    write_files(old_ca.path, extras)
    for file in (old_ca.path / name for name in ("inventory.txt", "serial", "ca_crl.pem", "ca_crt.pem")):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    said = bunraku("ca", "import", old_ca.path, "--data-dir", tmp_path / "data").out
    assert "5 certificates, 2 revocations, 1 request" in said
    for words in (
        "stranger.pem is left",
        "junk.pem is left",
        "web.pem is left",
        "liar.pem is left",
        "inventory: lost.",
    ):
        assert words in said
    assert set(states(bunraku, "--data-dir", tmp_path / "data")) == {"puppet", "web", "retired", "waiting"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("ca_crt.pem", None, "holds no ca_crt.pem"),
        ("ca_crt.pem", lambda ca: to_pem(ca.signer.certificate), "lacks the certificate of 'Puppet Root CA"),
        ("ca_key.pem", lambda ca: key_pem(node_key()).decode(), "belongs to ca_key.pem"),
        ("ca_crl.pem", None, "ca_crl.pem: No such file"),
        ("ca_crl.pem", lambda ca: to_pem(ca.root.revocation_list([], 1, LIFE)), "holds no revocation list of"),
        ("serial", lambda ca: "next", "in hexadecimal"),
        ("inventory.txt", lambda ca: "# Heading\n0x01 yesterday\n", "inventory.txt:2"),
        ("signed/web.pem", lambda ca: "", "web.pem is not a certificate"),
        (
            "signed/x.pem",
            lambda ca: to_pem(ca.signer.issue(Grant("x", node_key().public_key()), 2, LIFE)),
            "same serial",
        ),
    ],
)
def test_a_damaged_folder_is_refused_and_nothing_is_made(bunraku, old_ca, tmp_path, name, content, cause):
    (old_ca.path / name).write_text(content(old_ca)) if content else (old_ca.path / name).unlink()
    assert cause in bunraku("ca", "import", old_ca.path, "--data-dir", tmp_path / "data", status=1).err
    assert not (tmp_path / "data").exists()


def test_no_ca_is_overwritten(bunraku, data, tmp_path):
    key, other = (data[1] / "ca/ca_key.pem").read_bytes(), PuppetCaFolder(tmp_path / "other").path
    assert "already has a CA" in bunraku("ca", "import", other, *data, status=1).err
    elsewhere = ("--data-dir", tmp_path / "second", "--database-url", f"sqlite:///{data[1]}/bunraku.db")
    assert "already has a CA" in bunraku("ca", "import", other, *elsewhere, status=1).err
    assert (data[1] / "ca/ca_key.pem").read_bytes() == key


def test_an_export_has_what_changed_since_the_import(bunraku, old_ca, data, tmp_path):
    bunraku("ca", "sign", "waiting", *data)
    bunraku("ca", "clean", "web", *data)
    bunraku("ca", "export", back := tmp_path / "back", *data)
    ca = read_puppet_ca(back)
    assert (sorted(ca.revoked), sorted(ca.issued), (back / "serial").read_text()) == (
        [2, 3, 4],
        [1, 2, 3, 4, 0x1A, 0x2A],
        "002B",
    )
    assert sorted(os.listdir(back / "signed")) == ["puppet.pem", "retired.pem", "waiting.pem"]
    assert (back / "inventory.txt").read_text().startswith((old_ca.path / "inventory.txt").read_text())
    assert (back / "ca_key.pem").stat().st_mode & 0o777 == 0o600
    assert "is not empty" in bunraku("ca", "export", old_ca.path, *data, status=1).err


@pytest.mark.needs("root")
def test_root_leaves_the_files_to_the_folders_owner(bunraku, old_ca, tmp_path):
    (tmp_path / "data").mkdir()
    os.chown(tmp_path / "data", 12345, 12345)
    bunraku("ca", "import", old_ca.path, "--data-dir", tmp_path / "data")
    assert {path.stat().st_uid for path in (tmp_path / "data").rglob("*")} == {12345}
