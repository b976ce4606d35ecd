"""The tag prevent_destroy."""

import pytest

PROTECTED = """
    class data { file { "${d}/dir": ensure => directory; "${d}/dir/db": content => x } }
    class { data: tag => prevent_destroy }
    host { db: ip => '192.0.2.1', target => "${d}/hosts", tag => prevent_destroy }
    file { "${d}/plain": content => x }
"""
BYSTANDER = 'file { "${d}/bystander": content => x } '


def test_it_outlives_the_declaration_until_it_is_lifted(node):
    node.apply(PROTECTED)
    node.apply(PROTECTED.replace("prevent_destroy", "other"))
    refused = node.apply("", "--destroy", "--yes")
    assert (refused.status, node.names()) == (1, ["dir", "dir/db", "hosts", "plain"])
    assert "bunraku ledger unprotect" in refused.output
    assert node.apply("", "--prune", "--remove", "Host[db]").orphans["Host[db]"] == "it is protected"
    assert node.names() == ["dir", "dir/db", "hosts"]
    assert node.command("ledger", "forget", "Class[Data]").status == 1
    assert [node.command("ledger", "unprotect", "Class[Data]").status for _ in "12"] == [0, 1]
    node.apply("", "--prune")
    assert node.names() == ["hosts"] and "db" in node.read("hosts")


@pytest.mark.parametrize(
    "code",
    [
        'file { gone: path => "${d}/dir/db", ensure => absent }',
        'file { "${d}/alias/db": ensure => absent }',
        'file { "${d}/dir/db": ensure => link, target => "/etc" }',
        'file { "${d}": ensure => absent, force => true }',
        'file { "${d}/dir": ensure => directory, recurse => true, purge => true }',
        'tidy { "${d}/dir": recurse => true }',
        'concat_file { "${d}/dir/db": ensure => absent }',
        'host { db: ensure => absent, target => "${d}/hosts" }',
        'file { "${d}/plain": ensure => absent, tag => prevent_destroy }',
    ],
)
def test_it_stops_absent_and_purges_before_any_change(node, code):
    node.apply(PROTECTED)
    (node.d / "alias").symlink_to("dir")
    before = node.names()
    refused = node.apply(BYSTANDER + code)
    assert (refused.status, node.names()) == (1, before)
    assert "which is protected" in refused.output and "db" in node.read("hosts")


def test_what_shows_only_in_its_turn_fails_there(node):
    node.write("found", "theirs")
    node.apply('file { "${d}/found": tag => prevent_destroy }')
    late = node.apply(BYSTANDER + """file { "${d}/found": ensure => Deferred(downcase, ['ABSENT']) }""")
    assert (late.status, node.names()) == (6, ["bystander", "found"])


def test_it_allows_changes_and_purges_of_other_things(node):
    node.apply(PROTECTED)
    node.write("dir/stray", "")
    code = PROTECTED.replace("directory", "directory, recurse => true, purge => true").replace("=> x", "=> y")
    assert (node.apply(code).status, node.read("dir/db")) == (2, "y")
    assert "dir/stray" not in node.names()
