"""Changes that `impact` must not miss, secrets that it must not show, and nodes that a classifier decides."""

import re

import pytest

from support.analysis import SITE, bunraku
from support.eyaml import encrypted_hiera
from support.faults import given, known_fault
from support.server import notices, post_catalog, running_server, write_files


def is_reported(site, files, change, word):
    """Whether the change counts as one, or at least adds a line with that word to the report."""
    site.deploy(files)
    same = site.impact()
    given(same.status == 0, same)
    site.deploy(files, change)
    changed = site.impact()
    given(changed.status in (0, 2), changed)
    added = set((changed.out + changed.err).splitlines()) - set((same.out + same.err).splitlines())
    return changed.status == 2 or re.search(word, "\n".join(added), re.IGNORECASE)


@known_fault("impact does not compare the order of resources")
def test_resources_that_swap_places(site):
    backup, wipe = "exec { '/bin/backup': }\n", "exec { '/bin/wipe': }\n"
    assert is_reported(site, {SITE: backup + wipe}, {SITE: wipe + backup}, "order")


@known_fault("impact does not compare the plugins that agents are sent")
def test_a_custom_fact_that_changes(site):
    fact = "modules/m/lib/facter/role.rb"
    files = {SITE: "notify { x: }", fact: "Facter.add(:role) { setcode { 'web' } }"}
    assert is_reported(site, files, {fact: "Facter.add(:role) { setcode { 'db' } }"}, r"role\.rb|plug-?in|fact")


@pytest.mark.needs("ruby")
def test_a_file_that_a_template_reads(site):
    manifest = """
        $root = "${settings::environmentpath}/${environment}"
        notify { x: message => inline_template('<%= File.read("#{@root}/extra/users") %>') }
    """
    site.deploy({SITE: manifest, "extra/users": "alice"}, {"extra/users": "bob"})
    assert set(site.statuses().values()) == {"changed"}


@known_fault("impact masks a secret only where it appears unchanged")
@pytest.mark.needs("ruby")
def test_a_secret_that_is_escaped_stays_masked(site, tmp_path):
    manifest = """
        file { '/etc/dsn':  content => "postgres://app:${escape(lookup('dsn'))}@db.example.test:PORT/app" }
        file { '/etc/json': content => pretty({ password => lookup('json'), port => PORT }) }
    """
    function = "Puppet::Functions.create_function(:{0}) {{ def {0}(value) = {1} }}"
    files = encrypted_hiera(tmp_path, dsn="DSNSECRET p@ss", json='JSONSECRET"x') | {
        SITE: manifest.replace("PORT", "5432"),
        "lib/puppet/functions/escape.rb": function.format("escape", "value.gsub(' ', '%20')"),
        "lib/puppet/functions/pretty.rb": function.format("pretty", "JSON.pretty_generate(value)"),
    }
    site.deploy(files, {SITE: manifest.replace("PORT", "5433")})
    markdown, html = tmp_path / "report.md", tmp_path / "report.html"
    run = site.impact("--markdown", markdown, "--html", html)
    given(run.status == 2, run)
    assert not re.findall("DSNSECRET|JSONSECRET", run.out + run.err + markdown.read_text() + html.read_text())


@known_fault("impact compiles a server's nodes without that server's classifier, and does not say so")
@pytest.mark.scenario
def test_a_class_that_the_servers_classifier_gives(site, tmp_path):
    ntp = "modules/ntp/manifests/init.pp"
    site.deploy({SITE: "", ntp: "class ntp { notify { old: } }"}, {ntp: "class ntp { notify { new: } }"})
    write_files(tmp_path, {"classify": "#!/bin/sh\necho 'classes: [ntp]'"})
    flags = "--environmentpath", site.environments, "--external-nodes", tmp_path / "classify"
    with running_server(tmp_path / "data", *flags) as server:
        given("old" in notices(post_catalog(server.enrol("a"), "a")), server.log)
        run = bunraku("impact", *site.flags, "--data-dir", server.data_dir, "--from", "production", "--to", "feature")
    assert "1 changed" in run.out or re.search("classif|external.nodes|warning", run.out + run.err, re.IGNORECASE)


@known_fault("lookup ignores the environment that the classifier chooses")
def test_lookup_in_the_environment_that_the_classifier_chooses(site, tmp_path):
    site.deploy({"data/common.yaml": "ntp: new.example.test"}, {"data/common.yaml": "ntp: old.example.test"})
    write_files(tmp_path, {"classify": "#!/bin/sh\necho 'environment: feature'"})
    node = "--node", "a", "--facts", site.facts / "a.json", "--external-nodes", tmp_path / "classify"
    run = bunraku("lookup", "ntp", *node, *site.flags)
    assert re.search(r"old\.example\.test|feature", run.out + run.err)
