"""The stock agent on Python manifests."""

import pytest

from support import BUNRAKU
from support.agent import on_a_copy_of_the_host
from support.python import MODULES, manifest
from support.server import write_files

FOR_STOCK = """
    include("app")
    conf = state("conf").file.managed("/srv/t/conf", content=call("app::address", facts["kernel"]))
    state("flags").file.managed(for_each=["/srv/t/a", "/srv/t/b"]).require_in(conf)
    state("changes").cmd.run("echo x >> /srv/t/changes").onchanges(conf)
    state().cmd.wait("cat /srv/t/conf >> /srv/t/watches").watch(conf).require(file="flags")
"""


@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_the_stock_agent_applies_python_manifests(tmp_path):
    write_files(tmp_path / "production", MODULES | {"manifests/site.py": manifest(FOR_STOCK)})
    (tmp_path / "production/modules/app/manifests/init.py").write_text(
        MODULES["modules/app/manifests/init.py"].replace('["default"]', "[]")  # A notify changes in every run.
    )
    output = on_a_copy_of_the_host(
        f"""
        {BUNRAKU} server --data-dir server --environmentpath {tmp_path} --workers 1 \\
          --certname puppet --bind 127.0.0.1 --autosign true >server.log 2>&1 &
        trap "kill $!" EXIT
        until grep -q 'serving as' server.log; do kill -0 $!; sleep 0.1; done
        run() {{ puppet agent --test --color false --server puppet --keylength 2048 && same 0 "$1" || same $? "$1"; }}
        run 2
        run 0
        same "$(cat changes watches; ls a b; stat -c %a /etc/app.secret)" "$(printf 'x\\nLinux:80a\\nb\\n600')"
        echo 'state("r").cmd.run("true").onfail(conf)' >>{tmp_path}/production/manifests/site.py
        run 1
        """
    )
    assert "The requisite 'onfail' of Exec[r] cannot be expressed" in output and "site.py, line: 7" in output
