"""The packages' units and scripts, under a real systemd."""

import subprocess

import pytest

from conformance.tools import BIN
from support.moving import PuppetCaFolder
from support.packages import built

pytestmark = [pytest.mark.units, pytest.mark.needs("root", "stock")]

# The second exec is how a site's own code restarts the agent. The run must outlive that.
SITE = """
exec { '/usr/bin/env >/srv/environment': creates => '/srv/environment' }
-> exec { '/bin/systemctl restart bunraku-agent': creates => '/srv/proof' }
-> file { '/srv/proof': content => $trusted['certname'] }
"""
SETTINGS = """
[server]
environmentpath = ["/etc/puppetlabs/code/environments"]
bind = "127.0.0.1"
certname = "puppet"
workers = 1
[agent]
certname = "node"
key_type = "ec"
waitforcert = "1s"
"""
SCRIPT = """
set -eux
trap 'journalctl --no-pager --unit "bunraku-*" | tail -n 60' EXIT
eventually() { for _ in {1..90}; do eval "$1" && return; sleep 1; done; false; }
said() { journalctl --quiet --unit "bunraku-$1" --grep "$2"; }
value() { systemctl show --value --property "$2" "bunraku-$1"; }

# An empty database, as reading the host's takes this kernel a minute.
export DPKG_ADMINDIR=/srv/dpkg DPKG_FORCE=depends,unsafe-io
mkdir $DPKG_ADMINDIR
dpkg --install "$@"
test -z "$(systemd-analyze verify /usr/lib/systemd/system/bunraku-*.service 2>&1)"
test "$(value agent ActiveState) $(value server UnitFileState)" = 'inactive disabled'
cp bunraku.toml /etc/bunraku
install -D site.pp /etc/puppetlabs/code/environments/production/manifests/site.pp
bunraku ca import ca

systemctl enable --now bunraku-server
eventually "said server 'serving as'"
server=$(value server MainPID)
test "$(stat -c %U /proc/$server)" = bunraku
nsenter --mount --target $server touch /etc/written 2>&1 | grep 'Read-only'

# A reload right after the start must not find a daemon that has no handler yet.
systemctl enable --now bunraku-agent
systemctl reload bunraku-agent
eventually "said agent 'Reread the settings' && said agent 'not signed yet'"
bunraku ca sign node
eventually "bunraku node status node | grep changed"
test "$(</srv/proof) $(value agent NRestarts) $(value agent ActiveState)" = 'node 0 active'
test -z "$(grep NOTIFY_SOCKET /srv/environment)"

systemctl kill --signal KILL bunraku-server
eventually '[[ $(value server NRestarts) == 1 && $(value server ActiveState) == active ]]'

agent=$(value agent MainPID)
dpkg --install "$1"
eventually '[[ $(value agent ActiveState) == active && $(value agent MainPID) != $agent ]]'

dpkg --remove bunraku-server bunraku-agent
eventually '[[ $(value agent ActiveState)$(value server ActiveState) == inactiveinactive ]]'
test -z "$(find /etc/systemd/system -name 'bunraku-*')"
"""


def test_the_services_from_installation_to_removal(tmp_path):
    PuppetCaFolder(tmp_path / "ca")
    for name, text in {"site.pp": SITE, "bunraku.toml": SETTINGS, "script": SCRIPT}.items():
        (tmp_path / name).write_text(text)
    command = [BIN / "booted", "--share", tmp_path, "bash", "script", built("agent", "deb"), built("server", "deb")]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-2000:]
