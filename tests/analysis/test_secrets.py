"""No command shows a secret, or keeps one on disk, unless it is asked to."""

import zlib

import pytest

from support.analysis import SITE, bunraku
from support.eyaml import encrypted_hiera

MANIFEST = """
$loud = lookup(pw).upcase
notice($loud)
file { '/etc/app': content => "${loud}:PORT", owner => root, notify => Exec["/bin/login ${loud}"] }
exec { "/bin/login ${loud}": timeout => PORT }
if $trusted[certname] == a { @@host { $loud: ip => '10.0.0.1', comment => $loud, tag => $loud } }
if $trusted[certname] == b { Host <<| tag == $loud |>> }
if $trusted[certname] == c { Host <<| |>> }
"""


@pytest.fixture
def site(site, tmp_path):
    files = encrypted_hiera(tmp_path, pw="marzip")
    files["data/common.eyaml"] += "dsn: {url: 'db://%{lookup(\"pw\")}@h', port: 5}\n"
    site.deploy(files | {SITE: MANIFEST.replace("PORT", "1")}, {SITE: MANIFEST.replace("PORT", "2")})
    return site


def leaks(*texts):
    return "marzip" in "".join(texts).lower()


@pytest.mark.parametrize(
    "flags", [(), ("--graph",), ("--explain", "File[/etc/app]"), ("--explain", "Exec[redacted #1]")]
)
def test_compile(site, flags):
    run = site.compile(*flags)
    assert run.status == 0, run
    assert not leaks(run.out, run.err)
    if "Exec[redacted #1]" not in flags:
        assert leaks(site.compile(*flags, "--show-sensitive").out)


def test_compile_all(site, tmp_path):
    assert site.run("compile", "--all", "--out", tmp_path / "out").status == 0
    text = (tmp_path / "out/a.json").read_text()
    assert '"owner": "root"' in text
    assert not leaks(text)


def test_lookup(site):
    def look_up(*flags):
        return bunraku("lookup", "dsn", "--node", "a", "--facts", site.facts / "a.json", *site.flags, *flags)

    assert look_up("--json").json == {"url": "db://[redacted]@h", "port": 5}
    assert "db://[redacted]@h" in (explained := look_up("--explain").out)
    assert not leaks(explained)
    assert leaks(look_up("--show-sensitive").out)


def test_impact_and_its_cache(site):
    for _ in range(2):
        run = site.impact()
        assert run.status == 2, run
        assert "Exec[redacted #1]" in run.out
        assert "changed (secret)" in run.out
        assert not leaks(run.out, run.err, site.impact("--json").out)
    kept = [path.read_bytes() for path in (site.cache / "impact").iterdir()]
    assert kept
    for data in kept:
        packed = [data[at:] for at in range(len(data)) if data[at : at + 2] == b"\x78\x01"]
        assert packed
        assert not leaks(str(data), *map(unpacked, packed))


def unpacked(data):
    try:
        return str(zlib.decompressobj().decompress(data))
    except zlib.error:
        return ""


def test_impact_sees_a_secret_title_change(site):
    code = (site.production / SITE).read_text()
    (site.feature / SITE).write_text(code.replace("/bin/login", "/bin/enter"))
    run = site.impact()
    assert "(title): changed (secret)" in run.out
    assert not leaks(run.out)
