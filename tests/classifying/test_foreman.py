"""What Foreman needs: files of facts for its classifier, and report processors in Ruby. The scripts are stand-ins."""

import json
import logging
import subprocess
import tomllib
import zipfile
from contextlib import closing

import pytest

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.data.facts_cache import FactsCache, cached_forms
from bunraku_server.reports.plugins import ReportPlugin
from bunraku_server.settings import ServerSettings
from support.analysis import bunraku
from support.classifying import examples
from support.server import eventually, notices, post_catalog, put_facts, put_report, running_server, write_files

TIME = "2030-01-31T12:00:00.250000000+01:00"
EVENT = {
    "audited": False,
    "property": "mode",
    "previous_value": "0600",
    "desired_value": "0644",
    "historical_value": None,
    "message": "mode changed",
    "name": "mode_changed",
    "status": "success",
    "time": TIME,
    "redacted": False,
    "corrective_change": True,
}
STATUS = {
    "title": "/a",
    "file": "site.pp",
    "line": 1,
    "resource": "File[/a]",
    "resource_type": "File",
    "provider_used": "posix",
    "containment_path": ["Stage[main]", "File[/a]"],
    "evaluation_time": 0.5,
    "tags": ["file", "web"],
    "time": TIME,
    "failed": False,
    "changed": True,
    "out_of_sync": True,
    "skipped": False,
    "change_count": 1,
    "out_of_sync_count": 1,
    "events": [EVENT],
    "corrective_change": True,
}
REPORT = {
    "host": "web1",
    "time": TIME,
    "configuration_version": 7,
    "status": "changed",
    "environment": "production",
    "code_id": "abc",
    "logs": [{"level": "notice", "message": "caf\xe9", "source": "Puppet", "tags": ["notice", "web"], "time": TIME}],
    "metrics": {
        "changes": {"name": "changes", "label": "Changes", "values": [["total", "Total", 1]]},
        "resources": {"name": "resources", "label": "Resources", "values": [["x", "X", 3], ["failed", "Failed", 2]]},
        "time": {"name": "time", "label": "Time", "values": [["config_retrieval", "Config retrieval", 0.5]]},
    },
    "resource_statuses": {"File[/a]": STATUS},
}
# It writes down what a processor can see.
PROBE = """
require 'puppet'
require 'yaml'
Puppet::Reports.register_report(:probe) do
  desc 'Looks at everything.'
  def process
    line, resource = logs.first, resource_statuses['File[/a]']
    event = resource.events.first
    seen = [
      name, report_name, host, time.getutc, status, exit_status, noop, job_id, initial_environment,
      line.level, line.to_report, line.tagged?('WEB'), line.tagged?('db'), line.tags.join(','), line.to_json, line.file,
      metrics['resources'].values, metrics['resources']['failed'], metrics['resources'][:failed], metrics['time'].label,
      resource.changed?, resource.failed?, resource.restarted, resource.time.class, resource.tagged?(:web),
      event.name, event.to_s, event.resource, raw_summary.slice('resources', 'changes'),
      summary.sub(/Last run: \\d+/, '')[/^Changes.*^Version/m], to_data_hash, to_yaml, JSON.parse(to_json)
    ]
    File.write(ENV['SEEN'], seen.map { |each| "#{each.inspect}\\n" }.join)
  end
end
"""
UNDER_STOCK = """
require 'puppet'
Puppet.initialize_settings
load ARGV[0]
Puppet::Transaction::Report.from_data_hash(JSON.parse(ARGV[1])).extend(Puppet::Reports.report(:probe)).process
"""


def deliver(folder, code, **files):
    write_files(folder / "production/modules/app/lib", {"puppet/reports/probe.rb": code} | files)
    plugin = ReportPlugin("probe", CompilerSettings(environmentpath=(folder,), puppet_settings={"confdir": "/conf"}))
    try:
        plugin.deliver(json.dumps(REPORT).encode())
    finally:
        plugin.kill()


def processor(body):
    return f"Puppet::Reports.register_report(:probe) do\n  def process\n    {body}\n  end\nend"


@pytest.mark.interop
@pytest.mark.needs("stock", "isolated")
def test_a_processor_sees_the_report_that_it_would_under_puppet(tmp_path, monkeypatch):
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("SEEN", str(tmp_path / "ours"))
    deliver(tmp_path, PROBE)
    monkeypatch.setenv("SEEN", str(tmp_path / "stock"))
    file = tmp_path / "production/modules/app/lib/puppet/reports/probe.rb"
    subprocess.run(["ruby", "-e", UNDER_STOCK, file, json.dumps(REPORT)], check=True)
    assert (tmp_path / "ours").read_text().splitlines() == (tmp_path / "stock").read_text().splitlines()


@pytest.mark.needs("ruby")
def test_a_processor_has_settings_libraries_and_the_log_but_no_password(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("BUNRAKU_DATABASE_URL", "set")
    caplog.set_level(logging.INFO, "bunraku_server")
    body = "require 'puppet_x/chat'; Puppet.notice [ROOM, Puppet[:config], ENV['BUNRAKU_DATABASE_URL'], logs[0]] * '|'"
    deliver(tmp_path, processor(body), **{"puppet_x/chat.rb": "ROOM = 'ops'"})
    assert caplog.messages == ["the report processor probe: ops|/conf/puppet.conf||caf\xe9"]


@pytest.mark.needs("ruby")
@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (processor("Integer('hunter2')"), "probe.rb:3: ArgumentError$"),
        (processor("raise Puppet::Error, 'it answered 403'"), "probe.rb:3: it answered 403"),
        (processor("Facter.value(:fqdn)"), "Facter is not available in a report processor"),
        (processor("'hunter2'.kind"), "probe.rb:3: undefined method .kind'$"),
        ("", "registers no report named probe"),
    ],
)
def test_a_failure_gives_its_place_but_no_token(tmp_path, code, cause):
    with pytest.raises(BunrakuError, match=cause):
        deliver(tmp_path, code)


def test_only_a_site_that_may_read_the_files_of_facts_pays_for_them():
    manual = tomllib.loads(examples("toml")[0])["server"]
    assert cached_forms(ServerSettings()) == ()
    assert cached_forms(ServerSettings(external_nodes=manual["external_nodes"])) == ("json", "yaml")
    assert cached_forms(ServerSettings(reports=manual["reports"])) == ("json", "yaml")
    assert cached_forms(ServerSettings(external_nodes="enc", facts_cache="json")) == ("json",)


@pytest.mark.needs("ruby")
def test_ruby_reads_the_same_facts_from_both_files(tmp_path):
    texts = [
        ":name",
        "1,000",
        "22.10",
        "00:11:22",
        "2030-01-31",
        "no",
        "y",
        "",
        "1e3",
        "0o7",
        "a\nb\x7f\x85",
        "<<",
        "1_",
    ]
    facts = {"texts": texts, "keys": dict.fromkeys(texts, 1), "numbers": [2**70, 1e16, -0.5], "other": [None, True, {}]}
    cache = FactsCache(ServerSettings(facts_cache="both"), CompilerSettings(puppet_settings={"vardir": str(tmp_path)}))
    assert cache.write("web1", facts | {"trusted": "claimed"}) is None
    read = "puts YAML.safe_load(File.read(ARGV[0], encoding: 'UTF-8').sub(/!ruby.*/, ''))['values'].to_json"
    from_yaml = subprocess.check_output(["ruby", "-ryaml", "-rjson", "-e", read, tmp_path / "yaml/facts/web1.yaml"])
    assert (
        json.loads(from_yaml) == json.loads((tmp_path / "server_data/facts/web1.json").read_text())["values"] == facts
    )
    assert "cannot be written" in cache.write("x" * 253, facts)


@pytest.mark.scenario
@pytest.mark.needs("ruby")
def test_a_server_with_a_classifier_that_reads_facts_and_a_processor_outside_the_modules(tmp_path):
    vardir, sent = tmp_path / "data/vardir", tmp_path / "sent"
    files = {
        "enc": f'#!/bin/sh\necho "parameters: {{seen: $(cat {vardir}/server_data/facts/$1.json)}}"',
        "reports/probe.rb": processor(f"File.write('{sent}', \"#{{host}} #{{metrics['time']['total']}}\")"),
        "code/production/manifests/site.pp": "notify { $seen['values']['colour']: }",
    }
    write_files(tmp_path, files)
    flags = "--environmentpath", tmp_path / "code", "--external-nodes", tmp_path / "enc", "--reports", "store,probe"
    with running_server(tmp_path / "data", *flags, "--report-processor-path", tmp_path / "reports") as server:
        client = server.enrol("web1")
        for colour in ("red", "green"):
            assert notices(post_catalog(client, "web1", {"colour": colour})).keys() == {colour}
        put_facts(client, "web1", {"colour": "blue"})
        assert "colour: blue" in (vardir / "yaml/facts/web1.yaml").read_text()
        assert put_report(client, "web1").json() == ["store", "probe"]
        eventually(lambda: sent.exists() and sent.read_text() == "web1 1.5")
    bunraku("backup", tmp_path / "backup.zip", "--data-dir", server.data_dir)
    with closing(zipfile.ZipFile(tmp_path / "backup.zip")) as backup:
        assert [name for name in backup.namelist() if "web1" in name] == []
    bunraku("node", "purge", "web1", "--data-dir", server.data_dir)
    assert list(vardir.rglob("web1*")) == []
