"""`bunraku resource`, and `audit`, which reads the host in the same way."""

import json

import pytest

from support.agent import on_a_copy_of_the_host
from support.server import write_files


def test_it_prints_a_manifest_that_is_already_true(node):
    node.write("hosts", "192.0.2.1 db alias # it's \\ here\n")
    printed = node.command("resource", "host", "db", f"target={node.d}/hosts").output
    assert "  ip           => '192.0.2.1',\n" in printed
    assert node.apply(printed).status == 0
    assert node.apply(printed.replace("192.0.2.1", "192.0.2.2")).status == 2


def test_it_changes_a_thing_and_shows_the_outcome(node):
    path = node.d / "a"
    outcome = node.command("resource", "file", path, "ensure=file", "mode=0600", "--json")
    assert json.loads(outcome.output)[str(path)]["mode"] == "0600"
    assert node.command("resource", "file", node.d / "no/folder", "ensure=file").status == 1
    assert node.command("resource", "file", path, "ensure=absent", "--noop").status == 0
    assert node.names() == ["a"]


def test_it_respects_a_protection(node):
    node.apply("""file { "${d}/a": content => '', tag => prevent_destroy }""")
    assert node.command("resource", "file", node.d / "a", "ensure=absent").status == 1
    assert node.names() == ["a"]


@pytest.mark.parametrize(
    ("words", "told"),
    [(["file"], "give a title"), (["gadget"], "no module defines"), (["user", "root", "shell"], "NAME=VALUE")],
)
def test_what_it_refuses(node, words, told):
    outcome = node.command("resource", *words)
    assert outcome.status == 1
    assert told in outcome.output


@pytest.mark.needs("ruby")
def test_a_modules_type_is_listed_without_its_secrets(node, tmp_path):
    files = {
        "m/lib/puppet/type/login.rb": """
            Puppet::Type.newtype(:login) { ensurable; newparam(:name); newproperty(:pin) { sensitive true } }
        """,
        "m/lib/puppet/provider/login/list.rb": """
            Puppet::Type.type(:login).provide(:list) do
              mk_resource_methods
              def self.instances = [new(name: 'ann', pin: '4711'), new(name: 'bob', pin: '4711'), new(name: 'cy')]
              def exists? = true
            end
        """,
    }
    write_files(tmp_path / "modules", files)
    words = ["resource", "login", "--json", "--modulepath", tmp_path / "modules"]
    hidden = {"ensure": "present", "pin": "Sensitive [value redacted]", "provider": "list"}
    listed = json.loads(node.command(*words).output)
    assert listed == {"ann": hidden, "bob": hidden, "cy": {"ensure": "present", "provider": "list"}}
    assert json.loads(node.command(*words, "--show-sensitive").output)["bob"]["pin"] == "4711"


def test_an_audit_event_is_no_change(node):
    code = """file { "${d}/a": audit => content }"""
    node.write("a", "one")
    node.apply(code)
    node.write("a", "two")
    assert "has been changed" in node.apply(code, "--noop").output
    outcome = node.apply(code)
    (event,) = outcome.report["resource_statuses"][f"File[{node.d}/a]"]["events"]
    assert (outcome.status, event["status"], outcome.having("out_of_sync")) == (0, "audit", set())
    assert "audit change" not in node.apply(code).output


@pytest.mark.host
@pytest.mark.needs("root")
def test_an_audited_password_is_neither_shown_nor_kept():
    on_a_copy_of_the_host("""
        useradd -p cashew-1 watched
        expect 0 "user { watched: audit => password }"
        usermod -p cashew-2 watched
        expect 0 "user { watched: audit => password }"
        grep -q 'value .redacted. has been changed' /run/output
        same "$(grep -rl cashew /run/output /var/lib/bunraku)" ''
    """)


@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_keys_are_purged_beside_a_patched_module(forge):
    on_a_copy_of_the_host(f"""
        mkdir modules; cp -rL {forge}/sshkeys_core modules; echo '# patched' >>modules/*/lib/puppet/type/sshkey.rb
        useradd -m -d /srv/t/app app; mkdir app/.ssh
        printf '%s\\n' 'ssh-rsa AAAAnameless' 'no-pty, ssh-rsa AAAAodd old' >app/.ssh/authorized_keys; chown -R app app
        expect 2 "
          ssh_authorized_key {{ early: user => root, type => rsa, key => 'AAAAearly' }}
          user {{ app: purge_ssh_keys => true }}
          ssh_authorized_key {{ kept: user => app, type => rsa, key => 'AAAAkept' }}" --modulepath modules
        same "$(grep -v '^# HEADER' app/.ssh/authorized_keys)" 'ssh-rsa AAAAkept kept'
    """)
