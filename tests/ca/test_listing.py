"""What `bunraku ca list` shows of a request before anyone signs it."""

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from bunraku_ca.settings import AuthoritySettings
from bunraku_server.data.folder import DataDir
from bunraku_server.settings import DataSettings
from support.analysis import bunraku
from support.moving import PuppetCaFolder
from support.server import node_key, puppet_extension


def test_extensions_are_shown_as_text_and_a_challenge_password_is_not(tmp_path):
    data = ("--data-dir", tmp_path / "data")
    assert bunraku("ca", "import", PuppetCaFolder(tmp_path / "old").path, *data).status == 0
    builder = x509.CertificateSigningRequestBuilder(x509.Name.from_rfc4514_string("CN=bold"))
    builder = builder.add_attribute(x509.oid.AttributeOID.CHALLENGE_PASSWORD, b"hunter2")
    role = puppet_extension("1.13", "web\x1b[2J\n\u202e")
    for extension in (role, puppet_extension("3.39", "true"), x509.SubjectAlternativeName([x509.DNSName("puppet")])):
        builder = builder.add_extension(extension, critical=False)
    request = builder.sign(node_key(), hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
    settings = AuthoritySettings(allow_subject_alt_names=True, allow_authorization_extensions=True)
    with DataDir(DataSettings(data_dir=tmp_path / "data"), settings) as folder:
        folder.authority.submit("bold", request)

    table, listed = bunraku("ca", "list", "bold", *data).out, bunraku("ca", "list", "--json", *data)
    assert table.endswith("ASKS TO BE AN ADMIN DNS:puppet pp_cli_auth='true' pp_role='web\\x1b[2J\\n\\u202e'\n")
    assert {row["name"]: (row["admin"], list(row["extensions"])) for row in listed.json} == {
        "bold": (True, ["pp_role"]),
        "waiting": (False, []),
    }
    assert "hunter2" not in table + listed.out
