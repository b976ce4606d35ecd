"""What a compile keeps for the next, and how it tells that an earlier catalog is still right."""

from contextlib import closing
from functools import partial

import pytest

from bunraku_compiler import generation
from bunraku_compiler.compiler import Compiler, Conditions
from bunraku_compiler.generation import Generation, QuietSpell
from bunraku_compiler.packed_reads import PackedReads
from bunraku_compiler.request import Node
from support.compiling import FACTS, parameters_of, showing

EXTRA = showing("defined('app::deep::extra')")


@pytest.fixture
def aged(site, monkeypatch):
    """A site whose stamps all count as older than the clock's tick, so that they are trusted."""
    monkeypatch.setattr(generation, "_TICK_NS", -(10**9))
    return site.write({"modules/app/manifests/init.pp": "class app {}"})


def change_since(site, compiled, facts=FACTS):
    return site.compiler.first_change(compiled.reads, Node(name="web01.example.test", facts=facts))


def shown(compiled):
    return parameters_of(compiled.catalog)["Notify[r]"]["message"][0]


def test_a_file_that_appears_under_an_old_folder_ends_reuse(aged):
    before = aged.compile(EXTRA)
    assert (shown(before), change_since(aged, before)) == (False, None)
    aged.write({"modules/app/manifests/deep/other.pp": "class app::deep::other {}"})
    assert change_since(aged, before) is None
    aged.write({"modules/app/manifests/deep/extra.pp": "class app::deep::extra {}"})
    assert change_since(aged, before) == ("file", f"{aged.root}/modules/app/manifests/deep/extra.pp")
    assert shown(aged.compile()) is True


def test_packed_reads_are_not_unpacked_again_until_the_code_changes(site):
    site.write({"modules/app/manifests/init.pp": "class app {}"})
    site.compile("include app")
    node = Node(name="web01.example.test", facts=FACTS)
    with closing(Compiler(site.compiler.settings, Conditions(partial(Generation, QuietSpell())))) as compiler:
        reads = PackedReads.of(compiler.compile(node).reads)
        assert compiler.first_change(reads, node) is None
        unreadable = reads._replace(of_code=dict.fromkeys(reads.of_code, b""))
        assert compiler.first_change(unreadable, node) is None
        site.write({"modules/app/manifests/init.pp": "class app { }"})
        for _ in range(3):
            assert compiler.first_change(reads, node) == ("file", f"{site.root}/modules/app/manifests/init.pp")


@pytest.mark.parametrize(("link", "target"), [("deep", "later"), ("deep/extra.pp", "later/extra.pp")])
def test_a_dangling_symlink_that_comes_to_life_ends_reuse(aged, tmp_path, link, target):
    path = aged.root / "modules/app/manifests" / link
    path.parent.mkdir(exist_ok=True)
    path.symlink_to(tmp_path / target)
    before = aged.compile(EXTRA)
    assert (shown(before), change_since(aged, before)) == (False, None)
    (tmp_path / "later").mkdir()
    (tmp_path / "later/extra.pp").write_text("class app::deep::extra {}")
    assert change_since(aged, before) is not None
    assert shown(aged.compile()) is True


def test_a_type_made_for_one_node_counts_as_read_by_the_next(site):
    site.write({"modules/app/types/port.pp": "type App::Port = Integer"})
    site.compile(f"$first = App::Port\n{showing('[1] =~ Array[App::Port]')}")
    second = site.compile(showing("[1] =~ Array[App::Port]"))
    site.write({"modules/app/types/port.pp": "type App::Port = String"})
    assert change_since(site, second) == ("file", f"{site.root}/modules/app/types/port.pp")
    assert (shown(second), shown(site.compile())) == (True, False)


def test_types_that_are_spelled_nearly_alike_stay_apart(site):
    assert site.value("['A' =~ Enum['a', true], 'A' =~ Enum['a', 'true'], 1 =~ Pattern[/1/]]") == [True, False, False]
    assert "Enum" in site.error("type True = Integer\n$a = Enum['a', true]\n$b = Enum['a', True]")


def ruby_function(site, body):
    code = f"""Puppet::Functions.create_function(:'app::dig') do
      def dig() {body} end
      def size_by_lookupvar(name) {{ 'size' => closure_scope[name].size }} end
    end"""
    return site.write({"modules/app/lib/puppet/functions/app/dig.rb": code}).compile(showing("app::dig()"))


@pytest.mark.needs("ruby")
@pytest.mark.parametrize(
    "body", ["closure_scope['facts']['os']['family']", "closure_scope.lookupvar('facts').dig('os', 'family')"]
)
def test_a_ruby_function_depends_only_on_the_fact_that_it_digs_into(site, body):
    compiled = ruby_function(site, body)
    assert shown(compiled) == "Debian"
    assert change_since(site, compiled, FACTS | {"kernel": "BSD", "os": {"family": "Debian", "name": "x"}}) is None
    assert change_since(site, compiled, FACTS | {"os": {"family": "RedHat"}}) == ("variable", "facts", "os", "family")


@pytest.mark.needs("ruby")
def test_a_method_that_only_ends_like_lookupvar_gets_the_whole_variable(site):
    assert shown(ruby_function(site, "size_by_lookupvar('facts')['size']")) == len(FACTS)


def test_an_inline_template_built_from_data_is_not_kept_on_disk(new_site, tmp_path):
    site = new_site(cache_dir=tmp_path / "cache")
    manifest = showing("""[inline_epp("${secret} <%= 1 %>"), inline_epp('written <%= 2 %>')]""")
    assert shown(site.compile(manifest, facts={"secret": "hunter2"})) == ["hunter2 1", "written 2"]
    kept = [path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert sum(b"written" in data for data in kept) == 2  # the manifest, and the template that stands in it
    assert not any(b"hunter2" in data for data in kept)
