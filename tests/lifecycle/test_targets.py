"""--target, and the refreshes of a partial run."""

import pytest

SITE = """
    define vhost() { file { "${d}/${title}": content => x } }
    define site() { vhost { "${title}_www": } }
    class base { file { "${d}/base": content => x } }
    class web { site { [a, b]: } file { named: path => "${d}/dir/web", content => x } }
    include base, web
    Class[base] -> Site[a]
    file { "${d}/dir": ensure => directory; "${d}/after": content => x, require => Class[web] }
    concat_file { "${d}/whole": } concat_fragment { part: target => "${d}/whole", content => x }
"""


@pytest.mark.parametrize(
    ("targets", "made"),
    [
        (["File[named]"], "dir dir/web"),
        (["file['$d/dir/web']", "Site[b]"], "b_www dir dir/web"),
        (["Site[a]"], "a_www base"),
        (["Site[b]/Vhost[b_www]"], "b_www"),
        (["Vhost"], "a_www b_www base"),
        (["Class[web]"], "a_www b_www base dir dir/web"),
        (["Concat_file[$d/whole]"], "whole"),
    ],
)
def test_a_target_runs_with_what_it_depends_on(node, targets, made):
    targets = [each.replace("$d", str(node.d)) for each in targets]
    partial = node.apply(SITE, *(f"--target={each}" for each in targets))
    assert (partial.status, node.names()) == (2, made.split())
    assert (partial.report["partial"], partial.report["targets"]) == (True, targets)
    assert any("This run is partial" in line["message"] for line in partial.report["logs"])


@pytest.mark.parametrize(("target", "message"), [("web", "Did you mean Class[Web]?"), ("/etc/x", "is not an address")])
def test_a_target_that_names_nothing_is_refused(node, target, message):
    refused = node.apply(SITE, "--target", "Site[a]", "--target", target)
    assert (refused.status, node.names()) == (1, []) and message in refused.output


def test_a_refresh_is_delivered_at_once_and_passed_on(node):
    code = """
        class daemon { exec { "echo first >>${d}/log": refreshonly => true } }
        include daemon
        file { conf: path => "${d}/conf", content => x } ~> Class[daemon] ~> exec { "echo second >>${d}/log": }
    """
    assert [node.apply(code, "--target", "File[conf]").status for _ in "12"] == [2, 0]
    assert node.read("log") == "first\nsecond\nsecond\n"


def test_a_receiver_that_needs_more_gets_its_refresh_from_the_next_run(node):
    code = """
        file { conf: path => "${d}/conf", content => x } ~> Exec[reload]
        file { "${d}/other": content => x } -> exec { reload: command => "echo x >>${d}/log", refreshonly => true }
    """
    assert "The refresh of Exec[reload] is left" in node.apply(code, "--target", "File[conf]").output
    assert node.names() == ["conf"]
    plain = [node.apply(code) for _ in "12"]
    assert ([each.status for each in plain], node.read("log")) == ([2, 0], "x\n")
    assert "partial" not in plain[1].report


OWING = """
    file { conf: path => "${d}/conf", content => x } ~> Exec[reload]
    file { "${d}/other": content => x } -> exec { reload: command => "echo x >>${d}/log", refreshonly => true }
"""


def test_a_refresh_that_is_due_waits_for_its_own_manifest_under_any_name(node, tmp_path):
    (site := tmp_path / "site.pp").write_text(node.manifest(OWING))
    node.command("apply", str(site), "--target", "File[conf]")
    another = node.apply('exec { reload: command => "touch ${d}/wrong", refreshonly => true }')
    assert (another.status, node.names()) == (0, ["conf"])
    node.command("apply", str(site.rename(tmp_path / "renamed.pp")))
    assert node.read("log") == "x\n"


def test_without_keep_refreshes_only_those_are_kept_that_follow_from_one_that_was_due(node):
    code = f"""{OWING}
        exec {{ gate: command => "test -e ${{d}}/open", unless => "test -e ${{d}}/open" }}
        exec {{ default: refreshonly => true, require => Exec[gate];
          "touch ${{d}}/follows": subscribe => Exec[reload]; "touch ${{d}}/apart": subscribe => File["${{d}}/other"] }}
    """
    node.apply(code, "--target", "File[conf]")
    assert node.apply(code, "--no-keep-refreshes").status == 6
    node.write("open", "")
    node.apply(code)
    assert node.names() == ["conf", "follows", "log", "open", "other"]
