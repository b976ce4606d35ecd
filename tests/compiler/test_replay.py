"""Reuse by result: a catalog is reused only if a new compile would give the same, and in these cases it is."""

import itertools
from pathlib import Path

import pytest
import yaml

from bunraku_compiler.request import Node
from support.compiling import FACTS, essence

DAYS = "$facts['system_uptime']['days']"
HIERA = "version: 5\nhierarchy: [{name: all, paths: ['%{size}.yaml', common.yaml]}]"
FILES = {
    "hiera.yaml": HIERA,
    "data/common.yaml": "word: plain\nlocal: '%{local}'\nother::text: '%{app::age}'",
    "data/big.yaml": "word: big",
    "modules/m/templates/t.erb": "<%= @facts['system_uptime']['days'] > 100 %> <%= @outer %>",
    "modules/m/templates/t.epp": f"<%= {DAYS} > 100 %> <%= $outer %>",
    "modules/m/functions/old.pp": f"function m::old() {{ [{DAYS} > 100, $outer] }}",
    "modules/m/lib/memory.rb": "module Memory; def self.first(value) @first ||= value end end",
    "modules/m/lib/puppet/functions/m/by_library.rb": """require File.join(__dir__, '..', '..', '..', 'memory')
    Puppet::Functions.create_function(:'m::by_library') { def by_library(value) Memory.first(value) end }""",
    "modules/m/lib/puppet/functions/m/by_cache.rb": """
    Puppet::Functions.create_function(:'m::by_cache', Puppet::Functions::InternalFunction) do
        dispatch(:first) { cache_param; param 'Any', :value }
        def first(cache, value) cache.retrieve(self)[:first] ||= value end
    end""",
    "modules/m/lib/puppet/functions/m/ruby.rb": """Puppet::Functions.create_function(:'m::ruby') do
        def ruby = closure_scope['facts'].then { |facts| facts['system_uptime']['days'] > 100 }
    end""",
    "modules/m/lib/puppet/functions/m/first.rb": """Puppet::Functions.create_function(:'m::first') do
        def first(value) = @first ||= value
    end""",
}
AROUND = """
    $outer = 'top'
    class other ($text = '') { $value = 'theirs' notify { other: } }
    class base { $inherited = 'base' }
    define part ($old = false) { notify { "part ${title}": message => $old } }
    @notify { virtual: }
    notify { early: message => 'x' }
"""

READS_THE_FILE = '$_x = file("${settings::environmentpath}/production/data/common.yaml")'
CASES = yaml.safe_load(Path(__file__).with_name("replay.yaml").read_text())


def node_at(days):
    return Node(name="a", facts=FACTS | {"system_uptime": {"days": days}})


def reuses(site, manifest):
    """The pairs of days for which the first's catalog is reused on the second."""
    code = AROUND + manifest.replace("DAYS", DAYS)
    if "include app" not in code and "define app" not in code:
        code += " include app"
    site.write(FILES | {"manifests/site.pp": code})
    site.write({"data/common.yaml": FILES["data/common.yaml"] + "\ndays: '%{facts.system_uptime.days}'"})
    compiled = {days: site.compiler.compile_for_reuse(node_at(days), None, ()) for days in (1, 2, 200, 300)}
    found = set()
    for old, new in itertools.permutations(compiled, 2):
        if site.compiler.first_change(compiled[old].reads, node_at(new), None, compiled[old].results) is None:
            assert essence(compiled[old].catalog) == essence(compiled[new].catalog), (old, new)
            assert compiled[old].logs == compiled[new].logs
            found.add((old, new))
    return found


@pytest.mark.needs("ruby")
@pytest.mark.parametrize("name", CASES["reused"])
def test_a_body_that_does_the_same_is_reused(new_site, name):
    assert reuses(new_site(puppet_version=7), CASES["reused"][name]) == {(1, 2), (2, 1), (200, 300), (300, 200)}


@pytest.mark.needs("ruby")
@pytest.mark.parametrize("name", CASES["compiled"])
def test_what_a_journal_cannot_show_is_never_stale(new_site, name):
    assert not reuses(new_site(puppet_version=7), CASES["compiled"][name]) & {(200, 1), (1, 200)}


def test_the_clock_is_read_again(site):
    def change(limit):
        manifest = f"class app {{ notify {{ x: message => {limit} }} }} include app"
        compiled = site.write({"manifests/site.pp": manifest}).compiler.compile_for_reuse(node_at(1), None, ())
        return site.compiler.first_change(compiled.reads, node_at(1), None, compiled.results)

    assert change("Timestamp() > Timestamp('2001-01-01')") is None
    assert change("String(Timestamp())") == ("volatile", "the clock")


@pytest.mark.parametrize(
    ("data", "extra", "is_reused"),
    [
        ("app::port: 1\nword: a\nother::port: 2 # a comment", "", True),
        ("app::port: 2\nword: a", "", False),
        ("app::port: 1\nword: b", "", False),
        ("app::port: 1\nword: a\napp::host: h", "", False),
        ("app::port: 1\nword: a\nabsent: 1", "", False),
        ("app::port: 1\nword: a\nlookup_options: {word: {convert_to: Sensitive}}", "", False),
        ("app::port: 1\nword: [", "", False),
        ("app::port: 1\nword: a\nother: 2", READS_THE_FILE, False),
    ],
)
def test_only_the_keys_that_a_node_uses_count(site, data, extra, is_reused):
    manifest = "class app ($port, $host = '') { notify { [lookup(word), lookup(absent, default_value => x)]: } }"
    files = {"hiera.yaml": "version: 5", "data/common.yaml": "app::port: 1\nword: a"}
    site.write(files | {"manifests/site.pp": f"{manifest} include app {extra}"})
    compiled = site.compiler.compile_for_reuse(node_at(1), None, ())
    site.write({"data/common.yaml": data})
    assert (site.compiler.first_change(compiled.reads, node_at(1), None, compiled.results) is None) == is_reused
