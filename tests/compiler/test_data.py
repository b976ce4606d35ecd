"""Hiera's data, where a recording of stock Puppet cannot show what is right."""

import base64
import subprocess

import pytest

from support.compiling import Site


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """Two pairs, made as `eyaml createkeys` makes them."""
    folder = tmp_path_factory.mktemp("keys")
    for name in ("own", "other"):
        command = f"openssl req -x509 -newkey rsa:2048 -nodes -keyout {name}.key -out {name}.crt -subj / -set_serial 0"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder


def with_secret(site, options, keys, *recipients, cut=None):
    command = ["openssl", "smime", "-encrypt", "-binary", "-aes256", "-outform", "DER", *recipients]
    sealed = base64.b64encode(subprocess.check_output(command, input=b"marzipan", cwd=keys)[:cut]).decode()
    level = f"{{name: a, path: a.eyaml, lookup_key: eyaml_lookup_key, options: {{{options}}}}}"
    return site.write({"hiera.yaml": f"version: 5\nhierarchy: [{level}]", "data/a.eyaml": f"k: ENC[PKCS7,{sealed}]"})


@pytest.mark.parametrize("recipients", [["own.crt"], ["other.crt", "own.crt"]])
def test_the_private_key_alone_decrypts(site, keys, recipients):
    assert with_secret(site, f"pkcs7_private_key: {keys}/own.key", keys, *recipients).value("lookup(k)") == "marzipan"


def test_a_key_in_the_environment_comes_before_the_file(site, keys, monkeypatch):
    with_secret(site, f"pkcs7_private_key: {keys}/other.key, pkcs7_private_key_env_var: OWN_KEY", keys, "own.crt")
    assert "encrypted for another key" in site.error("lookup(k)")
    monkeypatch.setenv("OWN_KEY", (keys / "own.key").read_text())
    assert site.value("lookup(k)") == "marzipan"


def test_a_value_that_is_cut_short_is_refused(site, keys):
    with_secret(site, f"pkcs7_private_key: {keys}/own.key", keys, "own.crt", cut=-20)
    assert "not a whole PKCS7 message" in site.error("lookup(k)")


def test_eyaml_is_a_backend_of_version_3(tmp_path, keys):
    config = f":backends: eyaml\n:hierarchy: a\n:eyaml:\n  :pkcs7_private_key: {keys}/own.key\n"
    (tmp_path / "hiera.yaml").write_text(f"{config}  :datadir: {tmp_path}/environments/production/data\n")
    site = with_secret(Site(tmp_path, hiera_config=tmp_path / "hiera.yaml"), "", keys, "own.crt")
    (site.root / "hiera.yaml").unlink()
    assert site.value("hiera(k)") == "marzipan"


def hocon(site, text):
    level = "{name: a, path: a.conf, data_hash: hocon_data}"
    return site.write({"hiera.yaml": f"version: 5\nhierarchy: [{level}]", "data/a.conf": text})


def test_hocon_reads_an_environment_variable_in_each_compile(site, monkeypatch):
    assert hocon(site, "k = usual\r\nk = ${?SITE_COLOUR}\r\n").value("lookup(k)") == "usual"
    monkeypatch.setenv("SITE_COLOUR", "red")
    assert site.value("lookup(k)") == "red"


def test_hocon_that_doubles_without_end_is_refused(site):
    text = "k0 = abcdefgh\n" + "".join(f"k{n + 1} = ${{k{n}}}${{k{n}}}\n" for n in range(60))
    assert "too large" in hocon(site, text).error("lookup(k60)")


def test_without_rich_data_only_a_rich_value_is_refused(site):
    assert site.write({"environment.conf": "rich_data = false"}).value("{a => 1}") == {"a": 1}
    assert "rich_data = false" in site.error("notify { a: message => Deferred('join', [[]]) }")
