"""Nothing that Ruby does in one compile reaches the next, and what it loads is fresh after a deploy."""

import copy
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from bunraku_catalog.errors import BunrakuError
from support.compiling import FACTS

pytestmark = pytest.mark.needs("ruby")

FUNCTION = "modules/m/lib/puppet/functions/f.rb"
HELPER = "modules/m/lib/puppet_x/m/helper.rb"


def function(body, before="", path=FUNCTION):
    return {path: f"{before}\nPuppet::Functions.create_function(:f) do\ndef f(x)\n{body}\nend\nend"}


@pytest.mark.parametrize(
    "body",
    [
        "self.class.instance_eval { @first ||= x }",
        "$first ||= x",
        "KEPT[:first] ||= x",
        "PuppetX::M.first ||= x",
        "ENV['FIRST'] ||= x",
        "Thread.current[:first] ||= x",
        "String.define_method(:first) { x } unless ''.respond_to?(:first); ''.first",
        "Puppet[:first] ||= x",
        "closure_scope.compiler.instance_eval { @first ||= x }",
    ],
)
def test_state_lasts_one_compile(site, body):
    site.write(function(body, "require 'puppet_x/m/helper'; KEPT = {} unless defined?(KEPT)"))
    site.write({HELPER: "module PuppetX::M; class << self; attr_accessor :first; end; end"})
    assert [site.value(f"[f('{name}'), f('later')]") for name in "abc"] == [["a", "a"], ["b", "b"], ["c", "c"]]


def test_a_change_to_facts_or_cached_data_is_taken_back(site):
    site.write(function("x.each_value(&:clear); x.clear"))
    site.write({"hiera.yaml": "version: 5", "data/common.yaml": "data: {list: [1]}"})
    facts = copy.deepcopy(FACTS)
    site.compile("f({a => $facts['os']}) f(lookup('data'))", facts=facts)
    assert facts == FACTS
    assert site.value("lookup('data')") == {"list": [1]}


def test_a_backend_that_drops_a_key_drops_it_for_one_node(site):
    body = "call_function('yaml_data', options, context).delete(\"#{closure_scope['trusted']['certname']}::port\"); {}"
    levels = "[{name: own, path: common.yaml, data_hash: f}, {name: plain, path: common.yaml}]"
    site.write({FUNCTION: f"Puppet::Functions.create_function(:f) {{ def f(options, context) {body} end }}"})
    site.write({"hiera.yaml": f"{{version: 5, hierarchy: {levels}}}", "data/common.yaml": "a::port: 80"})
    site.write({"manifests/site.pp": "class a($port = 0) { notify { port: message => $port } } include a"})
    site.resources(name="a")
    assert site.resources(name="b")["Notify[port]"]["message"] == 80


def test_a_file_that_is_read_at_load_time(site):
    site.write(function("WORD", "WORD = File.read(File.expand_path('../../../files/word', __dir__))"))
    for word in ("old", "old", "new"):
        compiled = site.write({"modules/m/files/word": word}).compile("notify { f(1): }")
        assert compiled.catalog["resources"][-1]["title"] == word
    assert ("file", f"{site.root}/modules/m/files/word") in compiled.reads


def test_reads_are_recorded_by_the_environments_own_path(site, tmp_path):
    site.write(function("File.read(File.join(__dir__, 'word')) + Dir.children(__dir__).size.to_s"))
    site.write({"modules/m/lib/puppet/functions/word": "a"})
    site.root.rename(tmp_path / "release")
    site.root.symlink_to(tmp_path / "release")
    folder = f"{site.root}/modules/m/lib/puppet/functions"
    assert {("file", f"{folder}/word"), ("names", folder)} <= site.compile("f(1)").reads.keys()


@pytest.mark.parametrize(
    "reading",
    [
        'File.read("#{folder}/word")',
        'YAML.load_file("#{folder}/word")',
        'Pathname(folder).join("word").read',
        'require "#{folder}/word.rb"; WORD',
        "Dir.children(folder).min",
        'Dir["#{folder}/o*"].first.delete_prefix("#{folder}/")',
        'File.exist?("#{folder}/old") && "old"',
    ],
)
def test_a_swap_during_a_compile_does_not_reach_its_ruby(site, tmp_path, reading):
    swap = f"File.rename('{tmp_path}/next', '{site.root}')"
    site.write(function(f"folder = File.join(Puppet::Module.find('m').path, 'files'); {swap}; {reading}"))
    site.write({"manifests/site.pp": "notify { f(1): }"})
    site.root.rename(tmp_path / "old")
    site.root.symlink_to(tmp_path / "old")
    (tmp_path / "next").symlink_to(tmp_path / "new")
    for word in ("old", "new"):
        folder = tmp_path / word / "modules/m/files"
        folder.mkdir(parents=True)
        for name, text in {word: "", "word": word, "word.rb": f"WORD = '{word}'"}.items():
            (folder / name).write_text(text)
    assert "Notify[old]" in site.resources()


def test_a_types_helper_behind_a_link(site, tmp_path):
    for release, attribute in enumerate(["one", "two"]):
        folder = tmp_path / f"release{release}/lib"
        (folder / "puppet/type").mkdir(parents=True)
        (folder / "puppet_x").mkdir()
        (folder / "puppet/type/t.rb").write_text(
            "require 'puppet_x/entry'\nPuppet::Type.newtype(:t) { newparam(:name); newparam(ATTRIBUTE) }"
        )
        (folder / "puppet_x/entry.rb").write_text("require_relative 'attribute'")
        (folder / "puppet_x/attribute.rb").write_text(f"ATTRIBUTE = :{attribute}")
    link = site.root / "modules/m"
    link.parent.mkdir()
    link.symlink_to(tmp_path / "release0")
    assert site.resources("t { a: one => 1 }")["T[a]"] == {"one": 1}
    link.unlink()
    link.symlink_to(tmp_path / "release1")
    assert "no parameter named 'one'" in site.error()
    (tmp_path / "release1/lib/puppet_x/attribute.rb").write_text("ATTRIBUTE = :one")
    assert site.resources()["T[a]"] == {"one": 1}


def test_a_function_may_keep_a_file_in_the_environment(site):
    site.write({"count": "0"}).write(function(f"File.write('{site.root}/count', File.read('{site.root}/count').succ)"))
    site.compile("f(1)")
    site.compile()
    assert (site.root / "count").read_text() == "2"


def test_code_is_fresh_after_the_store_refuses_a_collector(site):
    class Refusing:
        def exports(self, query):
            raise BunrakuError("refused")

    with pytest.raises(BunrakuError, match="refused"):
        site.compile("Host <<| |>>", Refusing())
    assert "Notify[mended]" in site.resources("notify { mended: }", store=Refusing())


def test_an_alias_beside_a_class_belongs_to_the_nodes_that_load_it(site):
    for name, kind in {"a": "Integer", "b": "String"}.items():
        body = f"type Item = {kind}\nclass {name} {{ notify {{ r: message => [1] =~ Array[Item] }} }}"
        site.write({f"modules/{name}/manifests/init.pp": body})
    site.write({"manifests/site.pp": "include $trusted['certname']"})
    assert [site.resources(name=name)["Notify[r]"]["message"] for name in "abab"] == [True, False, True, False]


@pytest.mark.parametrize(
    ("code", "part"),
    [
        ("Puppet::Util::Storage.cache(x)", "Puppet::Util::Storage"),
        ("Puppet.initialize_facts", "Puppet.initialize_facts"),
        ("closure_scope.compiler.add_override(x)", "Puppet::Parser::Compiler#add_override"),
        ("closure_scope.newscope", "Puppet::Parser::Scope#newscope"),
        ("Facter.value(:kernel)", "Facter"),
    ],
)
def test_what_the_shim_lacks_is_an_error_that_rescue_does_not_hide(site, code, part):
    message = site.write(function(f"{code}\nrescue => error\nnil")).error("f(1)")
    assert part in message
    assert "is not among the parts of Puppet's Ruby API" in message


def test_on_a_node_facter_has_the_nodes_facts(new_site):
    site = new_site(puppet_settings={"name": "apply"}).write(function("Facter.value(x)"))
    assert site.value("f('os.family')") == "Debian"


def test_a_timeout_around_a_call_leaves_the_bridge_whole(site):
    slow = "call_function('map', [[1]]) { |item| sleep }"
    site.write(function(f"Timeout.timeout(0.1) {{ {slow} }}\nrescue Timeout::Error\ncall_function('flatten', [x])"))
    assert site.value("[f([1]), f([2])]") == [[1], [2]]


def test_the_http_client(site):
    class Echo(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(307 if self.path == "/old" else 201)
            self.send_header("Location", "/new")
            self.end_headers()
            self.wfile.write(b" ".join([self.path.encode(), self.headers["X-Token"].encode(), body]))

    with HTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            post = "Puppet.runtime[:http].post(URI(x), 'body', headers: { 'X-Token' => 't' })"
            site.write(function(f"response = {post}\n[response.code, response.success?, response.body]"))
            assert site.value(f"f('http://127.0.0.1:{server.server_port}/old')") == [201, True, "/new t body"]
        finally:
            server.shutdown()
