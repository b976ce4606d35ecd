"""Good code that `validate` must pass."""

import pytest

from support.analysis import SITE, bunraku, write
from support.faults import given, known_fault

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


@known_fault("validate reads Bolt's plans as manifests")
def test_plans_for_bolt(tmp_path):
    plan = 'plan rollout::web(TargetSpec $targets) { run_command("uptime", $targets) }'
    assert validate_after_adding(tmp_path, {"modules/rollout/plans/web.pp": plan}).status == 0


@known_fault("validate reads a custom backend's files by the rules of the YAML backend")
def test_data_that_only_the_sites_own_backend_reads(tmp_path):
    files = {
        "hiera.yaml": '{version: 5, hierarchy: [{name: patterns, lookup_key: "m::pattern", path: patterns.yaml}]}',
        "modules/m/lib/puppet/functions/m/pattern.rb": BACKEND,
    }
    assert validate_after_adding(tmp_path, {"data/patterns.yaml": "web: !ruby/regexp /^web/"}, files).status == 0


@known_fault("validate's Ruby parser refuses a splat before a regular expression")
@pytest.mark.needs("ruby")
def test_ruby_with_a_splat_before_a_regular_expression(tmp_path):
    assert validate_after_adding(tmp_path, {"modules/m/lib/puppet/functions/m/size.rb": SPLAT}).status == 0
