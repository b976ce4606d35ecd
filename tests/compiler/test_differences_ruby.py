"""What modules' Ruby asks of Puppet. Each expected value is stock Puppet's."""

import pytest

pytestmark = pytest.mark.needs("ruby")

LEGACY, MODERN = "modules/m/lib/puppet/parser/functions", "modules/m/lib/puppet/functions"
BEFORE = "file { '/a': mode => '0644' } class k { $v = 3 } include k Exec { path => '/bin' }"
ANSWERS = {
    "lookupdefaults('Exec').transform_values(&:value)[:path]": "/bin",
    "compiler.node.facts.values['kernel'] + compiler.node.parameters['kernel']": "LinuxLinux",
    "[catalog.name, Puppet.lookup(:current_environment).name.to_s]": ["web01.example.test", "production"],
    "findresource('File[/a]').to_hash.inspect": '{:path=>"/a", :mode=>"0644"}',
    "Puppet::Resource.new(nil, 'File[/a]').to_s": "File[/a]",
    "class_scope(find_hostclass('k')).to_hash(false).slice('v', 'kernel')": {"v": 3},
    "Hash === to_hash": True,
    "Puppet::Parser::TemplateWrapper.new(self).result('<%= @kernel %>')": "Linux",
    "[Puppet::Type.type(:nosuch).nil?, Puppet::Type.type(:file).validattr?(:mode)]": [True, True],
    "Gem::Version.new('1.2') < Gem::Version.new('1.10')": True,
    "{ 'a' => [1, nil] }.to_pson": '{"a":[1,null]}',
    "function_echo([nil, :undef])": "[nil, :undef]",
    "function_create_resources(['notify', { 'n' => { message: 'a' } }]); findresource('Notify[n]')[:message]": "a",
    "'\u00e9'.encode('ISO-8859-1')": "\u00e9",
    "'secret'.crypt('$1$salt')": "$1$salt$ez2vlPGdaLYkJam5pWs/Y1",
    "require_relative '../../../puppet_x/helper'; PuppetX.encoded": "YQ==",
}


def legacy(name, body):
    return {
        f"{LEGACY}/{name}.rb": f"module Puppet::Parser::Functions\n"
        f"newfunction(:{name}, type: :rvalue) do |arguments|\n{body}\nend\nend"
    }


def modern(name, body):
    return {
        f"{MODERN}/{name}.rb": f"Puppet::Functions.create_function(:{name}, Puppet::Functions::InternalFunction) do\n"
        f"{body}\nend"
    }


def test_a_legacy_function_sees_the_compile(site):
    site.write(legacy("echo", "arguments.inspect"))
    site.write(
        {"modules/m/lib/puppet_x/helper.rb": "module PuppetX; def self.encoded() Base64.strict_encode64('a') end end"}
    )
    for number, body in enumerate(ANSWERS):
        site.write(legacy(f"f{number}", body))
    results = site.value(f"[{', '.join(f'f{number}()' for number in range(len(ANSWERS)))}]", BEFORE)
    assert dict(zip(ANSWERS, results, strict=True)) == ANSWERS


def test_a_modern_function_may_wrap_the_legacy_one_of_its_name(site):
    site.write(legacy("both", "arguments.inspect"))
    site.write(modern("both", "dispatch(:both) { scope_param }\ndef both(scope) scope.send(:function_both, [nil]) end"))
    assert site.value("""[both(), inline_template('<%= scope.function_both([nil]) %>')]""") == ["[nil]", "[nil]"]


def test_a_functions_cache_lasts_one_compile(site):
    body = "dispatch(:first) { cache_param; param 'Any', :x }\ndef first(cache, x) cache.retrieve(self)[:x] ||= x end"
    site.write(modern("first", body))
    assert [site.value("[first(1), first(2)]"), site.value("first(3)")] == [[1, 1], 3]


def test_templates(site):
    expected = {
        "<%= '\u00e9'.succ.length %><%= '\u00e9'.center(3, '\u00e8') %>": "1\u00e8\u00e9\u00e8",
        "<%= ' a b '.split(' ', 1) %><%= [1, 1.0].max %>": '[" a b "]1',
        "<% 'H' =~ /(H)/; 'a,b'.split(/(,)/) %><%= $1 %>": "",
    }
    calls = ", ".join("inline_template('{}')".format(text.replace("'", "\\'")) for text in expected)
    assert site.value(f"[{calls}]") == list(expected.values())


@pytest.mark.parametrize(
    ("body", "after", "given", "expected"),
    [
        ("newparam(:key) { self.isnamevar }", "", "key => a", {}),
        ("newparam(:key) { isnamevar }\nnewparam(:b) do\ndesc <<-END\nisnamevar\nEND\nend", "", "key => a", {}),
        ("newparam(:name)", "Puppet::Type.type(:t).newparam(:late)", "late => 1", {"late": 1}),
        ("newparam(:name)\nnewparam(:b) if Facter.value(:kernel)", "", "b => 1", {"b": 1}),
        ("newparam(:name)\ndef exists?; end\ndef create; end\ndef destroy; end", "", "ensure => b", {"ensure": "b"}),
    ],
)
def test_a_types_attributes(site, body, after, given, expected):
    site.write({"modules/m/lib/puppet/type/t.rb": f"Puppet::Type.newtype(:t) do\n{body}\nend\n{after}"})
    assert site.resources(f"t {{ a: {given} }}")["T[a]"] == expected
