"""Removal of what needs root, and outputs under stock Puppet."""

import zipfile

import pytest

from conformance.tools import CONFORMANCE
from support import BUNRAKU
from support.agent import on_a_copy_of_the_host

pytestmark = [pytest.mark.host, pytest.mark.needs("root", "stock")]
HELPERS = f". {CONFORMANCE}/apply/helpers.sh\n"


def test_accounts_go_only_by_name_the_user_first_and_the_home_stays():
    on_a_copy_of_the_host("""
        expect 2 "group { crew: } user { app: gid => crew, home => '/srv/t/app', managehome => true }"
        expect 0 "" --prune
        expect 0 "" --destroy --yes
        expect 0 "" --prune --remove 'Group[crew]'
        expect 2 "file { '/srv/t/f': content => x, owner => app }" --prune --remove 'User[app]'
        grep -q 'User.app. has left the catalog, and stays: File./srv/t/f. still uses it' /run/output
        id app
        expect 2 "" --prune --remove 'Group[crew]' --remove 'User[app]'
        same "$(getent passwd app; getent group crew; ls)" app
    """)


def test_protection_stops_a_purge_and_the_removal_of_a_home():
    on_a_copy_of_the_host("""
        expect 2 "user { app: home => '/srv/t/app', managehome => true }
          -> file { '/srv/t/app/db': content => x, tag => prevent_destroy }
          host { kept: ip => '192.0.2.1', tag => prevent_destroy }"
        expect 1 "user { app: ensure => absent, managehome => true }"
        expect 1 "resources { host: purge => true }"
        test -e app/db; grep -q localhost /etc/hosts
    """)


def test_cron_jobs_keys_and_mounts():
    on_a_copy_of_the_host("""
        useradd -m -d /srv/t/app app; mkdir point; echo '0 1 * * * /bin/theirs' | crontab -
        key="type => rsa, key => 'AAAA'"
        expect 2 "cron { default: command => '/bin/true', hour => 2; plain:; edited:; moved:;
            theirs: command => '/bin/theirs', minute => 0, hour => 1 }
          ssh_authorized_key { [k, other]: user => app, $key }
          mount { '/srv/t/point': ensure => mounted, device => tmpfs, fstype => tmpfs }"
        crontab -l | sed '/Name: edited/{n;s/true/false/}' | crontab -
        code="cron { moved: command => '/bin/true', special => daily, user => app }
          ssh_authorized_key { k: user => app, target => '/srv/t/app/.ssh/authorized_keys', $key }"
        expect 2 "$code" --prune
        same "$(crontab -l | xargs -d '\\n')" '0 1 * * * /bin/theirs # Puppet Name: edited * 2 * * * /bin/false'
        same "$(cat app/.ssh/authorized_keys)" 'ssh-rsa AAAA k'
        mountpoint point
        expect 2 "" --prune --remove 'Mount[/srv/t/point]'
        same "$(grep -c srv/t/point /etc/fstab /proc/mounts | xargs)" '/etc/fstab:0 /proc/mounts:0'
        same "$(crontab -u app -l)" ''
    """)


def test_a_service_is_stopped_and_disabled():
    on_a_copy_of_the_host(
        HELPERS
        + """
        initscript app
        expect 2 "service { app: ensure => running, enable => true }"
        expect 0 "" --prune
        same "$(services app)" 'app running enabled'
        expect 2 "" --prune --prune-also service
        same "$(services app)" 'app stopped disabled'
        """
    )


@pytest.mark.parametrize("provider", ["apt", "dpkg"])
def test_a_debian_package_goes_on_request_unless_another_depends_on_it(provider):
    on_a_copy_of_the_host(
        HELPERS
        + f"""
        deb bk-lib 1.0; deb bk-found 1.0; deb bk-app 1.0 'Depends: bk-lib'; deb bk-theirs 1.0 'Depends: bk-lib'; repo
        installed() {{ packages | awk '/ok installed/ {{ print $1 }}' | xargs; }}
        dpkg -i /srv/repo/bk-found_1.0.deb
        expect 2 "[bk-lib, bk-app, bk-found].each |\\$name| {{
          package {{ \\$name: provider => {provider}, source => \\"/srv/repo/\\${{name}}_1.0.deb\\" }} }}"
        dpkg -i /srv/repo/bk-theirs_1.0.deb
        expect 0 "" --prune
        expect 2 "" --prune --prune-also package
        grep -q 'removing it would also affect bk-theirs' /run/output
        same "$(installed)" 'bk-found bk-lib bk-theirs'
        expect 0 "package {{ bk-theirs: tag => prevent_destroy }}"
        expect 1 "package {{ bk-lib: ensure => absent }}"
        dpkg -r bk-theirs
        expect 2 "" --destroy --yes
        same "$(installed)" bk-found
        """
    )


def test_rpm_and_pip_packages_stay_while_another_depends_on_them(tmp_path):
    needs = {"lib": "", "app": "bk-lib"}
    parts = "".join(
        f"%package {name}\nSummary: x\n{on and 'Requires: ' + on}\n%description {name}\n%files {name}\n"
        for name, on in needs.items()
    )
    head = "Name: bk\nVersion: 1\nRelease: 1\nSummary: x\nLicense: MIT\nBuildArch: noarch\n%description\n"
    (tmp_path / "bk.spec").write_text(head + parts)
    for name, on in needs.items():
        with zipfile.ZipFile(tmp_path / f"bk_{name}-1-py3-none-any.whl", "w") as wheel:
            info, requires = f"bk_{name}-1.dist-info", on and f"Requires-Dist: {on}\n"
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: bk_{name}\nVersion: 1\n{requires}")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", f"{info}/METADATA,,\n{info}/WHEEL,,\n{info}/RECORD,,\n")
    on_a_copy_of_the_host(f"""
        export PIP_BREAK_SYSTEM_PACKAGES=1 PIP_NO_INDEX=1 PIP_FIND_LINKS={tmp_path}
        mkdir -p /etc/rpm; echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
        rpmbuild --quiet -bb -D '_rpmdir /srv/t' {tmp_path}/bk.spec
        installed() {{ (rpm -qa; ls /usr/local/lib/python3*/dist-packages) | grep -o '^bk....' | sort | xargs; }}
        of() {{ echo "package {{ r$1: name => bk-$1, provider => rpm, source => '/srv/t/noarch/bk-$1-1-1.noarch.rpm';
          p$1: name => bk-$1, provider => pip3 }}"; }}
        expect 2 "$(of lib) $(of app)"
        expect 0 "$(of app)" --prune --prune-also package
        same "$(grep -c 'would also affect bk-app' /run/output)" 2
        expect 2 "" --prune --prune-also package
        same "$(installed)" ''
    """)


def test_a_stock_agent_passes_over_outputs_and_they_are_published():
    on_a_copy_of_the_host(f"""
        mkdir -p code/production/manifests
        echo "class a {{ output(url, 'https://shop') output(db, {{password => Sensitive(hunter2), ports => [1]}}) }}
          include a Class[a] ~> file {{ '/srv/t/f': content => x }} output('odd [name]', [undef, Timestamp(0)])
        " >code/production/manifests/site.pp
        {BUNRAKU} server --data-dir server --environmentpath code --certname puppet --autosign true \\
          --bind 127.0.0.1 --workers 1 >server.log 2>&1 &
        until grep -q 'serving as' server.log; do kill -0 $!; sleep 0.1; done
        run() {{ puppet agent --onetime --no-daemonize --logdest console --detailed-exitcodes --color false \\
          --server puppet --keylength 2048 "$@" >>output 2>&1 && echo 0 || echo $?; }}
        same "$(run) $(run) $(run --use_cached_catalog) $(cat f)" '2 0 0 x'
        same "$(grep -v '^Notice' output; grep -i 'output' output)" ''
        {BUNRAKU} query --data-dir server --json 'resources[title, parameters] {{ type = "Bunraku::Output" }}' >found
        same "$(grep -c '"title"' found) $(grep -c https://shop found) $(grep -c hunter2 found)" '3 1 0'
    """)
