import contextlib
import os

import pytest

from support.server import free_port, running_server, write_files

SITE = {
    "environments/production/manifests/site.pp": """
        node /^broken/ { fail('the flux capacitor is missing') }
        node /^rich/ {
          notify { 'binary': message => Binary('AP8=') }
          file { '/etc/secret': content => Sensitive('hunter2') }
          if $facts['defer'] { notify { 'deferred': message => Deferred('upcase', ['a']) } }
        }
        node /^exporter/ { @@notify { "from ${trusted['certname']}": message => $facts['colour'], tag => 'shared' } }
        node /^collector/ { Notify <<| tag == 'shared' |>> }
        node /^curious/ {
          $rows = puppetdb_query("facts[value] { certname = '${trusted['certname']}' and name = 'colour' }")
          notify { 'own': message => $rows }
        }
        node default { include greeting }
    """,
    "environments/production/modules/greeting/manifests/init.pp": """
        class greeting (String $word = 'hello') {
          warning("greeting ${trusted['certname']}")
          notify { 'word': message => $word }
          notify { 'colour': message => $facts['colour'] }
          notify { 'trusted': message => $trusted }
          notify { 'server': message => $server_facts }
        }
    """,
    "environments/production/modules/greeting/private.txt": "private",
    "environments/production/modules/greeting/files/hello.txt": "hello",
    "environments/production/modules/greeting/files/tree/top.txt": "top",
    "environments/production/modules/greeting/files/tree/old.bak": "old",
    "environments/production/modules/greeting/files/tree/sub/deep.txt": "deep",
    "environments/production/modules/greeting/lib/facter/shared.rb": "from greeting",
    "environments/production/modules/greeting/facts.d/external.sh": "#!/bin/sh",
    "environments/production/modules/greeting/scripts/run.sh": "run",
    "environments/staging/manifests/site.pp": "notify { 'word': message => 'staging' }",
    "environments/bare/environment.conf": "modulepath = modules",
    "modules/other/lib/facter/shared.rb": "from other",
    "modules/other/lib/facter/other.rb": "other",
    "extra/notes.txt": "notes",
    "private/files.test/key.txt": "for files.test",
    "outside.txt": "outside",
}
SETTINGS = """
read_only_clients = ["board.test", "*.monitor.test"]
reports = ["store", "log"]

[mounts]
extra = "{site}/extra"
private = "{site}/private/%H"
everything = "{site}"

[trusted_oids]
"1.3.6.1.4.1.34380.1.2.7" = "rack"

[[access]]
path = "/puppet-admin-api/*"
methods = ["DELETE"]
certnames = ["deployer.test"]

[[access]]
path = "/puppet/v3/environment_classes"
methods = ["GET"]
pattern = 'foreman\\d+\\.test'

[[access]]
path = "/puppet/v3/catalog/*"
methods = ["GET"]
certnames = ["*.ci.test"]
extensions = {{ pp_role = "differ" }}
"""


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    return write_files(root, SITE | {"settings.toml": SETTINGS.format(site=root)})


@pytest.fixture(scope="session")
def store_ports():
    return free_port(), free_port()


@pytest.fixture(scope="session")
def server(site, store_ports):
    """Shared, so each test uses certnames of its own."""
    flags = [
        *("--config", site / "settings.toml"),
        *("--environmentpath", site / "environments", "--basemodulepath", site / "modules"),
        *("--pdb-port", store_ports[0], "--pdb-plain-port", store_ports[1]),
    ]
    with running_server(site / "data", *flags) as running:
        yield running
    assert "a bug" not in running.log


@pytest.fixture
def serve(tmp_path):
    """Starts a server of the test's own on tmp_path/data, with this site.pp and these other files in production."""
    with contextlib.ExitStack() as stack:

        def start(manifest="", *flags, files=None, env=None):
            write_files(tmp_path / "code/production", {"manifests/site.pp": manifest} | (files or {}))
            flags = "--environmentpath", tmp_path / "code", *flags
            return stack.enter_context(running_server(tmp_path / "data", *flags, env=os.environ | (env or {})))

        yield start
