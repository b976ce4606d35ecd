"""What needs root, and has no counterpart to record from Puppet."""

import pytest

from support.agent import on_a_copy_of_the_host

pytestmark = [pytest.mark.host, pytest.mark.needs("root", "stock")]


def test_a_link_planted_in_a_home_does_not_lend_roots_rights():
    on_a_copy_of_the_host("""
        useradd -m -d /srv/t/app app; mkdir app/.ssh; echo untouched >/etc/precious
        ln -s /etc/precious app/.ssh/authorized_keys; chown -hR app app
        expect 4 "ssh_authorized_key { k: user => app, type => rsa, key => 'AAAA' }"
        expect 4 "ssh_authorized_key { k: user => app, type => rsa, key => 'AAAA', drop_privileges => false }"
        same "$(cat /etc/precious)" untouched
    """)


def test_members_setuid_alternatives_and_a_mounted_hosts_file():
    on_a_copy_of_the_host("""
        useradd one; useradd two; groupadd crew; gpasswd -a one crew
        install -m 4755 /dev/null tool
        for n in 1 2; do touch choice$n; update-alternatives --install /srv/t/chosen bk /srv/t/choice$n $n; done
        cp /etc/hosts hosts; mount --bind hosts /etc/hosts
        code="group { crew: members => [two], auth_membership => true }
          file { '/srv/t/tool': owner => one, mode => '4755' }
          alternatives { bk: path => '/srv/t/choice1' }
          host { added: ip => '192.0.2.1' }"
        expect 2 "$code"
        expect 0 "$code"
        same "$(getent group crew | cut -d: -f4) $(stat -c '%a %U' tool)" 'two 4755 one'
        same "$(readlink -f chosen)" /srv/t/choice1
        grep -q added hosts
    """)


def test_purges_spare_what_has_a_deferred_name():
    on_a_copy_of_the_host("""
        useradd -m -d /srv/t/app app; mkdir app/.ssh; echo 'ssh-rsa AAAA kept' >app/.ssh/authorized_keys
        chown -R app app; echo '192.0.2.1 kept' >/srv/t/hosts; mount --bind hosts /etc/hosts
        expect 0 "resources { host: purge => true } host { h: name => Deferred(downcase, ['KEPT']), ip => '192.0.2.1' }
          user { app: purge_ssh_keys => true }
          ssh_authorized_key { k: name => Deferred(downcase, ['KEPT']), user => app, type => rsa, key => 'AAAA' }"
    """)
