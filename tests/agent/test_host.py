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


def test_a_purge_leaves_no_key_that_sshd_would_take():
    on_a_copy_of_the_host(r"""
        for name in ann bob; do useradd -m -d /srv/t/$name $name; install -d -o $name $name/.ssh; done
        ssh-keygen -q -t rsa -b 1024 -N '' -f key; key=$(cut -d' ' -f2 key.pub)
        printf "%b $key %b\n" rsa-sha2-512 signature ssh-rsa 'a\rb' ssh-rsa 'a\0b' '\tssh-rsa\t' tabs ssh-rsa bobs \
          ssh-rsa anns ssh-rsa anns | install -o ann /dev/stdin ann/.ssh/authorized_keys
        sed -i '$a ssh-rsa AAAA anns' ann/.ssh/authorized_keys
        same "$(ssh-keygen -lf ann/.ssh/authorized_keys | wc -l)" 7
        code="user { ann: purge_ssh_keys => true }
          ssh_authorized_key { default: type => rsa, key => 'AAAA'; anns: user => ann; bobs: user => bob }"
        expect 2 "$code"
        same "$(cat ann/.ssh/authorized_keys)" 'ssh-rsa AAAA anns'
        expect 0 "$code"
    """)
