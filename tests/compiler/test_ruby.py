import random
from contextlib import closing

import pytest

from bunraku_compiler.errors import CompileError, Source
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.request import Node, Standalone
from bunraku_compiler.ruby.resource_types import load_schema, run_type
from bunraku_compiler.templates.erb.render import Template, render_in_ruby, render_natively
from bunraku_compiler.templates.erb.runtime import NeedsRuby
from bunraku_compiler.wiring import new_compilation

VALUES = [
    *("text", "", "2.4", "on", "a b", True, False, None, None, 0, 42, 1.5, [], ["b", "a"], [1, None, ["x"]], {}),
    *({"b": "1", "a": ["x", "y"]}, {"k": {"n": 1, "s": "t"}}, [{"name": "n", "path": "/p"}]),
]
OWN_TEMPLATES = [
    "<%= @a %>|<%= @a.inspect %>|<%= [@a, @b].flatten.compact.join(',') %>|<%= Array(@a).length %><%= String(@b) %>",
    "<% if @a and not @b -%>\r\n1\n  <%- elsif @a == @b then %>2<% else %>3<% end # a comment %>gone\nkept",
    "<% @a.each_with_index do |(k, v), i| next if i == 1 %><%= k %>=<%= v %>;<% end %>",
    "<%= @a.sort.map { |k, v| \"#{k}\\t#{v}\" }.uniq.join(' ') %><%%= literal %%>",
    "<% case @a when String, nil %>s<% when /^(t)/ %><%= $1 %><% when Numeric %><%= @a / 4 - -@a * 2 %><% end %>",
    "<% x = @a; x ||= 'd'; @c = x %><%= @c.to_s.upcase.split(' ').reverse.first %><%= defined?(@b) ? 1 : 0 %>",
    "<%= @a.reject { |k, v| k == 'b' } %> <%= @a.select { |x| x } %> <%= @a.any? %> <%= @a.count %> <%= @a.first %>",
    "<%= @a + @b %> <%= @a <=> @b %>",
    "<%= @a - @b %>",
    "<%= @a[@b] %>",
    "<%= @a.include?(@b) %> <%= @a.empty? %>",
    "<%= '%s-%s' % [@a, @b] %> <%= @a.to_i %> <%= @a.class %> <%= @a.to_s.gsub(/\\w/, '<\\0>').sub('.', '!') %>",
]


def rendered_by_both(site, modulepath, source, rounds):
    """How many sets of variables the native engine took. For each, Ruby must agree, on failures too."""
    Template.of(source, site.settings)  # What is rendered then comes from the disk.
    template, chance, agreed = Template.of(source, site.settings), random.Random(source.text), 0
    if not template.native:
        return 0
    codebase = site.compiler.open(Node(name="n"), source=Standalone(modulepath=modulepath))
    with closing(new_compilation(Node(name="n"), codebase)) as compilation:
        for attempt in range(rounds):
            # Most templates want one kind of value throughout, so the first rounds give them that.
            pool = [VALUES[attempt]] * 3 + [None] if attempt < len(VALUES) and attempt % 2 == 0 else VALUES
            variables = {name: chance.choice(pool) for name in sorted(template.paths)}
            agreed += agrees(Call(compilation.top.child(variables), None, None), template)
    return agreed


def agrees(call, template):
    try:
        native = render_natively(call, template)
    except NeedsRuby:
        return False
    except CompileError:
        with pytest.raises(CompileError):
            render_in_ruby(call, template)
        return False
    assert render_in_ruby(call, template) == native, (template.source.path, call.scope.variables)
    return True


@pytest.mark.needs("ruby")
@pytest.mark.parametrize("text", OWN_TEMPLATES)
def test_both_engines_agree(new_site, text):
    assert rendered_by_both(new_site(puppet_version=7), (), Source("t.erb", text), 200) > 0


@pytest.mark.needs("ruby")
@pytest.mark.forge
def test_both_engines_agree_on_the_forge_templates(new_site, forge):
    site = new_site(puppet_version=7)
    sources = [Source(str(file), file.read_text()) for file in sorted(forge.rglob("*.erb"))]
    native = [source for source in sources if Template.of(source).native]
    rendered = [source for source in native if rendered_by_both(site, (forge,), source, 24)]
    print(f"{len(native)} of {len(sources)} are native, and {len(rendered)} of them rendered")
    assert len(native) >= 0.85 * len(sources)
    assert len(rendered) >= 0.85 * len(native)


@pytest.mark.needs("ruby")
@pytest.mark.forge
def test_reading_a_type_gives_what_running_it_does(site, forge):
    codebase = site.compiler.open(Node(name="n"), source=Standalone(modulepath=(forge,)))
    types = codebase.plugins.ruby_files("lib/puppet/type")
    for name, path in types.items():
        read, run = load_schema(name, path, codebase), run_type(name, path, codebase)
        assert (read.attributes, read.namevars, read.isomorphic) == (run.attributes, run.namevars, run.isomorphic), name
        assert read.parse_title("a@b:c") == run.parse_title("a@b:c"), name
    assert len(types) > 170


def function(body):
    return {"modules/m/lib/puppet/functions/f.rb": f"Puppet::Functions.create_function(:f) {{ def f(x) {body} end }}"}


@pytest.mark.needs("ruby")
@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        ("sleep", "ruby_timeout"),
        ("loop { Puppet.warning('waiting'); sleep 0.1 }", "ruby_timeout"),
        ("exit!(1)", "Ruby ended"),
        ("exit", "exit"),
        ("f(x)", "stack level too deep"),
    ],
)
def test_ruby_in_trouble_fails_one_compile(new_site, trouble, words):
    site = new_site(ruby_timeout=3 if words == "ruby_timeout" else 60).write(
        function(f"x ? ({trouble}) : puts('noise') || 1")
    )
    message = site.error("$a = f(true)")
    assert "site.pp:1:6" in message
    assert words in message
    assert site.value("f(false)") == 1


@pytest.mark.needs("ruby")
def test_puppet_itself_is_never_loaded(site):
    site.write(function("require 'puppet'; require 'puppet/util'; $LOADED_FEATURES.grep(%r{_ruby/puppet|gems/puppet})"))
    assert site.value("f(1)") == []
    assert "not among the parts" in site.write(function("Puppet::Node.new")).error("$a = f(1)")


@pytest.mark.needs("ruby")
def test_a_title_pattern_may_compute(site):
    pattern = "[[/(.*)/, [[:name, ->(text) { text.downcase }]]]]"
    site.write(
        {
            "modules/m/lib/puppet/type/w.rb": "Puppet::Type.newtype(:w) { newparam(:name); "
            f"def self.title_patterns() {pattern} end }}"
        }
    )
    assert site.resources("w { 'LOUD': }")["W[LOUD]"] == {"name": "loud"}


def test_without_ruby_only_code_that_needs_it_fails(new_site):
    site = new_site(ruby="no-such-ruby").write(function("x"))
    site.write(
        {
            "modules/m/lib/puppet/type/plain.rb": "Puppet::Type.newtype(:plain) { newparam(:id, namevar: true) }",
            "modules/m/lib/puppet/type/built.rb": "Puppet::Type.newtype(:built) { NAMES.each { |n| newparam(n) } }",
            "modules/m/templates/hard.erb": "<% def f() end %>",
        }
    )
    found = site.resources("plain { 'p': id => inline_template('<%= @kernel.downcase %>') } built { 'b': any => 1 }")
    assert (found["Plain[p]"], found["Built[b]"]) == ({"id": "linux"}, {"any": 1})
    assert "no parameter named 'any'" in site.error("plain { 'p': any => 1 }")
    for manifest, file in [("$a = f(1)", "f.rb"), ("$a = template('m/hard.erb')", "hard.erb")]:
        assert f"{file} needs Ruby" in site.error(manifest)
        assert "Install the package ruby" in site.error(manifest)


def test_a_users_function_wins_over_stdlibs(site):
    assert site.value("pick(undef, 1)") == site.value("stdlib::pick(undef, 1)") == 1
    assert site.write({"functions/pick.pp": "function pick($a, $b) { 'own' }"}).value("pick(undef, 1)") == "own"
