"""Good code that `validate` must pass, and slips that it must not."""

import pytest

from support.analysis import SITE, bunraku, write
from support.faults import given

BACKEND = """
Puppet::Functions.create_function(:'m::pattern') do
  def pattern(key, options, context)
    YAML.safe_load(File.read(options['path']), permitted_classes: [Regexp])[key]&.source || context.not_found
  end
end
"""
SPLAT = r"""
Puppet::Functions.create_function(:'m::size') do
  def size(text)
    number, unit = */(\d+)(\w)/.match(text).captures
    "#{number} #{unit}"
  end
end
"""


def validate_after_adding(root, added, files=None):
    write(root, {SITE: "node default {}"} | (files or {}))
    before = bunraku("validate", root)
    given(before.status == 0, before)
    write(root, added)
    return bunraku("validate", root)


def test_plans_for_bolt(tmp_path):
    plan = 'plan rollout::web(TargetSpec $targets) { run_command("uptime", $targets) }'
    assert validate_after_adding(tmp_path, {"modules/rollout/plans/web.pp": plan}).status == 0


def test_data_that_only_the_sites_own_backend_reads(tmp_path):
    files = {
        "hiera.yaml": '{version: 5, hierarchy: [{name: patterns, lookup_key: "m::pattern", path: patterns.yaml}]}',
        "modules/m/lib/puppet/functions/m/pattern.rb": BACKEND,
    }
    assert validate_after_adding(tmp_path, {"data/patterns.yaml": "web: !ruby/regexp /^web/"}, files).status == 0


@pytest.mark.needs("ruby")
def test_ruby_with_a_splat_before_a_regular_expression(tmp_path):
    assert validate_after_adding(tmp_path, {"modules/m/lib/puppet/functions/m/size.rb": SPLAT}).status == 0


@pytest.mark.needs("ruby")
def test_ruby_that_ruby_refuses_too(tmp_path):
    run = validate_after_adding(tmp_path, {"modules/m/lib/puppet/functions/m/size.rb": SPLAT.replace("  end\n", "")})
    assert run.status == 1
    assert "Ruby says: " in run.out


def test_without_ruby_a_doubt_is_a_warning(tmp_path):
    write(tmp_path, {"modules/m/lib/puppet/functions/m/size.rb": SPLAT})
    run = bunraku("validate", tmp_path, "--ruby", "no-such-ruby")
    assert run.status == 0
    assert "size.rb:4: warning: This may not be valid Ruby" in run.out


@pytest.mark.parametrize(
    ("added", "status", "told"),
    [
        ({"environment.conf": "\r\nmodulpath = site"}, 1, ":2: error: 'modulpath' has no effect here. Did you mean"),
        ({"environment.conf": "manifest = manifest"}, 1, ":1: error: There is no manifest"),
        ({"environment.conf": "modulepath site"}, 1, "expected `setting = value`"),
        ({"environment.conf": "parser = future\nmanifest = manifests/site.pp"}, 0, "warning: 'parser' has no effect"),
        ({"manifests/a.py": "import bunraku.dsl\nimport no_such_thing"}, 1, "a.py:2:1: error: ModuleNotFoundError"),
        ({"manifests/a.py": "from bunraku.dsl import Fiel"}, 1, "Fiel"),
        ({"manifests/a.py": "import bunraku.dsl\nraise SystemExit"}, 0, "0 errors"),
        ({"modules/m/manifests/files/a.pp": "class {", "modules/m/manifests/lib/b.pp": ""}, 1, "files/a.pp:1"),
    ],
)
def test_slips(tmp_path, added, status, told):
    run = validate_after_adding(tmp_path, added)
    assert run.status == status, run
    assert told in run.out


@pytest.mark.parametrize(
    ("folder", "status"), [("m/examples", 0), ("m/vagrant/environments/dev", 0), ("m", 1), ("n", 1)]
)
def test_a_hiera_yaml_counts_only_where_puppet_reads_one(tmp_path, folder, status):
    files = {"modules/m/manifests/init.pp": "class m {}"}
    run = validate_after_adding(tmp_path, {f"modules/{folder}/hiera.yaml": ":backends: [yaml]"}, files)
    assert run.status == status


def test_data_of_the_global_layer(tmp_path):
    root, config = tmp_path / "code", tmp_path / "global.yaml"
    assert validate_after_adding(root, {"hieradata/patterns.yaml": "web: !ruby/regexp /^web/"}).status == 0
    level = "{name: all, datadir: code/hieradata, data_hash: yaml_data, path: patterns.yaml}"
    config.write_text(f"{{version: 5, hierarchy: [{level}]}}")
    assert "a Ruby object" in bunraku("validate", root, "--hiera-config", config).out


def test_a_query_without_a_store_is_a_warning(site):
    site.deploy({SITE: "$nodes = puppetdb_query('nodes {}')"})
    run = site.run("validate", "--json")
    assert run.status == 0
    (finding,) = (each for each in run.json["findings"] if "no PuppetDB" in each["message"])
    assert (finding["kind"], finding["nodes"]) == ("incomplete", ["a", "b", "c"])
