"""Every part at once: the demonstration, and a real Forge module from the server to both agents."""

import json
import os
import signal
import subprocess
import sys

import pytest

from conformance import catalogs
from conformance.site.recordings import SITE
from support import BUNRAKU, PROJECT
from support.agent import on_a_copy_of_the_host
from support.compiling import Site
from support.server import free_port


def test_the_demonstration_exports_collects_and_stops_on_ctrl_c(tmp_path):
    environment = os.environ | {"SCRATCH": str(tmp_path), "PORT": str(free_port())}
    command = [sys.executable, PROJECT / "examples/demo.py"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as demo:
        try:
            assert any(line.startswith("Serving on") for line in demo.stdout)
            query = ["query", "nodes[certname, latest_report_status] {}", "--json", "--data-dir", tmp_path / "server"]
            nodes = subprocess.check_output([BUNRAKU, *query], text=True)
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
    assert {(node["certname"], node["latest_report_status"]) for node in json.loads(nodes)} == {
        ("web01.example.test", "changed"),
        ("lb01.example.test", "changed"),
    }
    collected = [path.read_text() for path in (tmp_path / "nodes").glob("lb01*/**/*") if path.is_file()]
    assert any("web01.example.test" in text for text in collected)


@pytest.mark.forge
@pytest.mark.needs("ruby")
@pytest.mark.parametrize("family", ["Debian", "RedHat"])
def test_ntp_compiles_to_stock_puppets_catalog(tmp_path, forge, family):
    samples = {path: json.loads(path.read_text()) for path in sorted(SITE.glob("facts/*.json"))}
    path, facts = next((path, facts) for path, facts in samples.items() if facts["os"]["family"] == family)
    site = Site(tmp_path, basemodulepath=(forge,), puppet_version=7)
    ours = site.compile("include ntp", name=path.stem, facts=facts).catalog
    job = catalogs.Job(path.stem, path, site.environments, forge)
    (theirs,) = catalogs.compile_with_stock([job], 7)
    assert not catalogs.catalog_difference(theirs, catalogs.essence({"catalog": ours}, job))
    assert any(each["type"] == "Service" for each in ours["resources"])


@pytest.mark.host
@pytest.mark.needs("root", "ruby")
def test_both_agents_write_ntps_configuration_and_then_change_nothing(forge):
    on_a_copy_of_the_host(
        f"""
        mkdir -p environments/production/{{manifests,modules}}
        cp -rL {forge}/ntp {forge}/stdlib environments/production/modules
        cat >environments/production/manifests/site.pp <<'END'
        class {{ 'ntp':
          servers => ['time.example.test'], config => '/etc/ntp.conf', package_manage => false, service_manage => false,
        }}
        END
        {BUNRAKU} server --data-dir server --environmentpath environments --workers 1 \\
          --certname puppet --bind 127.0.0.1 --autosign true --puppet-version 7 >server.log 2>&1 &
        trap "kill $!" EXIT
        until grep -q 'serving as' server.log; do kill -0 $!; sleep 0.1; done
        run() {{ "${{@:2}}" --test --server puppet && same 0 "$1" || same $? "$1"; }}
        stock='puppet agent --certname stock.test --keylength 2048 --pluginsignore puppet'
        for agent in "$stock" '{BUNRAKU} agent --certname own.test --data-dir own'; do
          rm -f /etc/ntp.conf
          run 2 $agent
          run 0 $agent
          grep '^server time.example.test' /etc/ntp.conf
          cp /etc/ntp.conf "$(mktemp written.XXX)"
        done
        diff written.*
        {BUNRAKU} query 'reports[status] {{}}' --json --data-dir server >reports
        same "$(grep -o unchanged reports | wc -l)" 2
        """
    )
