"""Every part at once: a real Forge module from the server to both agents."""

import json

import pytest

from conformance import catalogs
from conformance.site.recordings import SITE
from support import BUNRAKU
from support.agent import on_a_copy_of_the_host
from support.compiling import Site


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
