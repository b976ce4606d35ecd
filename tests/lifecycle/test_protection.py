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


@pytest.mark.parametrize(
    "code",
    [
        'file { "${d}/dir/db": content => x, tag => prevent_destroy }',
        'file { db: path => Deferred(join, [["${d}/alias", "/db"]]), content => x, tag => prevent_destroy }',
        'concat_file { "${d}/dir/db": tag => prevent_destroy }',
        'class data { file { "${d}/dir": source => "${d}/../tree", recurse => true } }'
        "class { data: tag => prevent_destroy }",
    ],
)
def test_destroy_sees_a_tag_that_no_run_has_seen(node, code):
    node.write("../tree/db", "x")
    (node.d / "alias").symlink_to("dir")
    node.apply(BYSTANDER + 'file { "${d}/dir": source => "${d}/../tree", recurse => true }')
    before, plan = node.names(), node.d.parent / "plan"
    assert node.apply("", "--destroy", "--save-plan", plan).status == 0
    for flags in (["--destroy"], ["--plan", plan]):
        refused = node.apply(code, "--yes", *flags)
        assert (refused.status, node.names()) == (1, before)
        assert "the new tag prevent_destroy on" in refused.output and f"File[{node.d}/dir/db]" in refused.output
    assert (node.apply("", "--plan", plan, "--yes").status, node.names()) == (2, ["alias"])


def test_a_lifted_protection_lets_destroy_pass_the_tag_until_the_next_run(node):
    node.apply(PROTECTED)
    node.command("ledger", "unprotect", "File", "Host")
    node.apply(PROTECTED.replace("prevent_destroy", "other"))
    assert node.apply(PROTECTED, "--destroy", "--yes").status == 1
    node.apply(PROTECTED)
    node.command("ledger", "unprotect", "File", "Host")
    assert (node.apply(PROTECTED, "--destroy", "--yes").status, node.names()) == (2, ["hosts"])


def test_destroy_refuses_code_that_does_not_compile_and_says_when_it_reads_none(node):
    node.write("../site.pp", node.manifest(BYSTANDER))
    node.command("apply", site := node.d.parent / "site.pp")
    site.write_text("fail('no good')")
    refused = node.command("apply", site, "--destroy", "--yes")
    assert (refused.status, node.names()) == (1, ["bystander"])
    assert "no good" in refused.output and "goes by the ledger alone" in refused.output
    site.unlink()
    assert ("No code is read" in node.command("apply", site, "--destroy", "--yes").output, node.names()) == (True, [])


@pytest.mark.parametrize("spoiled", ["{", '{"format": 99}'])
def test_while_the_ledger_is_unreadable_nothing_is_removed_and_the_rest_is_applied(node, spoiled):
    node.apply(PROTECTED)
    (node.data_dir / "ledger.json").write_text(spoiled)
    code = """
        file { "${d}/dir": recurse => true, purge => true; "${d}/plain": ensure => link, target => '/etc' }
        host { db: ensure => absent, target => "${d}/hosts" }
    """
    outcome = node.apply(BYSTANDER + code)
    assert (outcome.status, outcome.output.count("it may be protected")) == (6, 3)
    assert [node.read(name) for name in ("bystander", "dir/db", "plain")] == ["x"] * 3 and "db" in node.read("hosts")
    (node.data_dir / "ledger.json").unlink()
    assert (node.apply(code).status, node.read("hosts")) == (2, "")
