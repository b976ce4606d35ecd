"""Moves a site from stock Puppet Server and PuppetDB, as docs/moving.md says."""

import contextlib
import json
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import BUNRAKU
from support.server import eventually
from support.stock import BALANCER, RETIRED, WAITING, WEB, StockSite

pytestmark = [pytest.mark.moving, pytest.mark.needs("isolated", "stock")]


@pytest.fixture(scope="module")
def site():
    # Not under pytest's own folder, which the user postgres cannot enter.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        site = StockSite(Path(folder))
        site.live()
        converted = subprocess.check_output([BUNRAKU, "import", "--puppet-conf", site.server / "conf/puppet.conf"])
        (site.root / "bunraku.toml").write_bytes(converted)
        yield site


def bunraku(site, *words, data="data", status=0):
    flags = ["--config", site.root / "bunraku.toml", *(["--data-dir", site.root / data] if data else [])]
    run = subprocess.run([BUNRAKU, *words, *flags], capture_output=True, text=True)
    assert run.returncode == status, run.stdout + run.stderr
    return run.stdout


@contextlib.contextmanager
def serving(site, data):
    command = [BUNRAKU, "server", "--config", site.root / "bunraku.toml", "--data-dir", site.root / data]
    log = site.root / f"{data}.log"
    with log.open("w") as output, subprocess.Popen([*command, "--bind", "127.0.0.1"], stderr=output) as server:
        try:
            eventually(lambda: server.poll() is not None or "serving as" in log.read_text())
            assert server.poll() is None, log.read_text()
            yield
        finally:
            server.terminate()


def converges(site, certname):
    (site.out / certname).unlink(missing_ok=True)
    run = site.agent(certname)
    assert run.returncode == 2 and "Error" not in run.stdout and "Warning" not in run.stdout, run.stdout
    assert (site.out / certname).read_text() == f"role {certname.partition('.')[0]}"


def stays_out(site, certname):
    run = site.agent(certname)
    assert run.returncode == 1 and f"the certificate of {certname} is revoked" in run.stdout, run.stdout


def test_the_catalogs_are_those_of_the_old_server(site):
    command = ("compile", "--all", "--compare-with", site.archive, "--puppet-version", "7")
    assert "2 nodes: 2 the same, 0 different, 0 failed" in bunraku(site, *command, data=None)
    manifest = site.environments / "production/manifests/site.pp"
    manifest.write_text((original := manifest.read_text()).replace("0644", "0600"))
    try:
        assert '+mode => "0600"' in bunraku(site, *command, data=None, status=2)
    finally:
        manifest.write_text(original)


def test_the_same_agents_run_against_bunraku_and_against_its_backup(site):
    identities = {
        file: file.read_bytes()
        for part in ("certs", "private_keys")
        for file in site.root.glob(f"agents/*/ssl/{part}/*")
    }
    bunraku(site, "ca", "import", site.server / "ca")
    assert "facts: 2, reports: 3), 0 refused" in bunraku(site, "import", site.archive)
    states = {row["name"]: row["state"] for row in json.loads(bunraku(site, "ca", "list", "--all", "--json"))}
    assert states == {"puppet": "signed", WEB: "signed", BALANCER: "signed", RETIRED: "revoked", WAITING: "requested"}

    with serving(site, "data"):
        # Before the exporter has run here, so this comes from the archive.
        (site.out / "backend").unlink()
        converges(site, BALANCER)
        assert (site.out / "backend").read_text() == f"{WEB} on Linux"
        converges(site, WEB)
        stays_out(site, RETIRED)
        bunraku(site, "ca", "sign", WAITING)
        converges(site, WAITING)
        bunraku(site, "backup", site.root / "backup.zip")
    assert identities and {file: file.read_bytes() for file in identities} == identities

    bunraku(site, "restore", site.root / "backup.zip", data="restored")
    with serving(site, "restored"):
        converges(site, WAITING)
        stays_out(site, RETIRED)


def test_the_site_moves_back_with_what_changed_here(site):
    bunraku(site, "ca", "revoke", BALANCER)
    (site.server / "ca").rename(site.server / "ca.before")
    bunraku(site, "ca", "export", site.server / "ca")
    with site.serving() as admin:
        listed = admin.get("/puppet-ca/v1/certificate_statuses/any").raise_for_status().json()
        assert {row["name"] for row in listed if row["state"] == "revoked"} == {BALANCER, RETIRED}
        converges(site, WAITING)  # bunraku signed its certificate.
        assert site.agent(BALANCER).returncode == 1
