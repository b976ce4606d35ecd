"""The stock agent and bunraku's, both with --test --noop as one node of the site, against `bunraku server`."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from conformance.site.recordings import SITE
from conformance.tools import forge_modules
from support import BUNRAKU
from support.server import running_server

pytestmark = [pytest.mark.site, pytest.mark.needs("isolated", "stock")]
NODE = "web03.ams.example.test"


@pytest.fixture
def recorded_facts():
    """Both agents send the node's recorded facts, less those that tell stock's providers which programs are here."""
    recorded = json.loads((SITE / f"facts/{NODE}.json").read_text())
    local = ("augeas", "client", "facterversion", "ip6tables", "iptables", "path", "puppet", "ruby")
    file = Path("/etc/facter/facts.d/node.json")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({name: value for name, value in recorded.items() if not name.startswith(local)}))
    yield
    file.unlink()


@pytest.fixture
def environments(tmp_path):
    """As it stands the site has a cycle, which both agents refuse: apt's files are root's, so they need User[root],
    and that comes after the packages. In this copy the resource manages another account."""
    copy = shutil.copytree(SITE / "environments", tmp_path / "environments")
    accounts = copy / "production/site-modules/profile/manifests/base/accounts.pp"
    accounts.write_text(accounts.read_text().replace("user { 'root':", "user { 'games':"))
    return copy


def resources_by_state(report):
    statuses = report["resource_statuses"]
    return {
        state: {name for name, status in statuses.items() if status[state] in (True, "true")}
        for state in ("out_of_sync", "failed", "skipped")
    }


def test_both_agents_find_the_same_resources_out_of_sync_failed_and_skipped(tmp_path, environments, recorded_facts):
    code = ["--environmentpath", environments, "--basemodulepath", forge_modules(), "--puppet-version", "7"]
    with running_server(tmp_path / "server", *code) as server:
        common = ["agent", "--test", "--noop", "--server", "localhost", "--serverport", str(server.port)]
        common += ["--certname", NODE, "--ssldir", tmp_path / "ssl"]
        stock = subprocess.call(["puppet", *common, "--keylength", "2048", "--lastrunreport", tmp_path / "stock.yaml"])
        ours = subprocess.call([BUNRAKU, *common, "--data-dir", tmp_path / "ours", "--puppet-version", "7"])

    assert ours == stock != 1
    expected = resources_by_state(yaml.load((tmp_path / "stock.yaml").read_text(), yaml.CBaseLoader))
    assert resources_by_state(json.loads((tmp_path / "ours/last_run_report.json").read_text())) == expected
    assert expected["out_of_sync"]
