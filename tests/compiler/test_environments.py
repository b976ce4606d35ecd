import itertools
import threading
from datetime import timedelta

import pytest

from bunraku_compiler import generation
from bunraku_compiler.errors import CompileError
from bunraku_compiler.request import Node
from support.compiling import FACTS, essence, showing


def version(word):
    return {
        "manifests/site.pp": "include a notify { 'r': message => [$a::v, b::v(), lookup('k'), epp('a/t')] }",
        "modules/a/manifests/init.pp": f"class a {{ $v = {word} }}",
        "modules/b/functions/v.pp": f"function b::v() {{ {word} }}",
        "modules/a/templates/t.epp": word,
        "hiera.yaml": "version: 5",
        "data/common.yaml": f"k: {word}",
    }


def message(site, **node):
    return site.resources(**node)["Notify[r]"]["message"]


def test_each_kind_of_file_is_noticed_when_it_changes(site):
    assert message(site.write(version("old"))) == ["old"] * 4
    for count, (name, text) in enumerate([each for each in version("new").items() if "new" in each[1]], 1):
        assert message(site.write({name: text})).count("new") == count


def test_a_file_that_appears_is_noticed(site):
    site.write(version("old") | {"environment.conf": "modulepath = site:modules"})
    assert message(site)[0] == "old"
    site.write({"site/a/manifests/init.pp": "class a { $v = nearer }", "site/a/templates/t.epp": ""})
    assert message(site)[0] == "nearer"
    assert "Notify[more]" in site.write({"manifests/more.pp": "notify { 'more': }"}).resources()


def test_mended_code_compiles_after_an_error(site):
    assert "Could not find class" in site.error("include a")
    assert "Class[A]" in site.write({"modules/a/manifests/init.pp": "class a {}"}).resources()


def test_a_symlink_that_keeps_swapping_never_mixes_versions(site):
    site.write(version("old"), "one").write(version("new"), "two")
    link, spare, done = site.environments / "live", site.environments / "spare", threading.Event()
    link.symlink_to("one")

    def swap():
        for target in itertools.cycle(["two", "one"]):
            if done.wait(0.001):
                return
            spare.symlink_to(target)
            spare.replace(link)

    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        seen = {tuple(message(site, environment="live")) for _ in range(60)}
    finally:
        done.set()
        swapper.join()
    assert seen == {("old",) * 4, ("new",) * 4}


def test_a_deploy_that_is_half_written_is_waited_for(new_site):
    site = new_site(deploy_settle=timedelta(seconds=2)).write(version("old"))
    site.write({"data/common.yaml": "k: new"})
    rest = threading.Timer(0.3, site.write, [version("new")])
    rest.start()
    assert message(site) == ["new"] * 4
    rest.join()


@pytest.mark.parametrize("name", ["data/common.yaml", "data", "hiera.yaml", "manifests/more.pp", "modules/m", "files"])
def test_what_a_deploy_has_just_removed_is_waited_for(new_site, tmp_path, name):
    site = new_site(deploy_settle=timedelta(milliseconds=500))
    files = {
        "hiera.yaml": "version: 5",
        "data/common.yaml": "k: data",
        "manifests/more.pp": "$more = manifest",
        "modules/m/manifests/init.pp": "class m { }",
        "files/t": "",
    }
    asked = f"[lookup(k, String, first, none), getvar(more), defined(m), find_file('{site.root}/files/t') =~ String]"
    assert site.write(files).value(asked) == ["data", "manifest", True, True]
    (site.root / name).rename(tmp_path / "away")
    back = threading.Timer(0.1, (tmp_path / "away").rename, [site.root / name])
    back.start()
    assert site.resources()["Notify[r]"]["message"] == [["data", "manifest", True, True]]
    back.join()


@pytest.mark.needs("ruby")
def test_environments_keep_their_own_ruby_types_and_functions(site):
    for name in ("one", "two"):
        files = {
            "modules/m/lib/puppet_x/names.rb": f"module Names; OWN = :{name}; end",
            "modules/m/lib/puppet/type/widget.rb": "require 'puppet_x/names'\n"
            "Puppet::Type.newtype(:widget) { newparam(:name); newparam(Names::OWN) }",
            "modules/m/lib/puppet/functions/own.rb": "require 'puppet_x/names'\n"
            "Puppet::Functions.create_function(:own) { def own() Names::OWN.to_s end }",
            "manifests/site.pp": "widget { 'w': * => { own() => 1 } }",
        }
        site.write(files, name)
    for name in ("one", "two", "one"):
        assert site.resources(environment=name)["Widget[w]"] == {name: 1}
    site.write({"modules/m/lib/puppet_x/names.rb": "module Names; OWN = :three; end"}, "one")
    assert site.resources(environment="one")["Widget[w]"] == {"three": 1}


@pytest.mark.needs("ruby")
def test_nodes_get_the_catalogs_that_they_get_alone(new_site):
    files = {
        "hiera.yaml": "version: 5",
        "data/common.yaml": "c::list: [b, a]",
        "modules/m/manifests/init.pp": "class m {}\ndefine m::hidden {}",
        "manifests/site.pp": """
            class c($list, $literal = [2, 1]) {
              $known = inline_template('<%= respond_to?(:f) %>')
              $text = inline_template('<% @list << @kernel; @literal.sort!; @os["family"] << "x"; def f() 1 end %>')
              notify { 'seen': message => [$list, $literal, $os, $known] }
            }
            include c
            file { '/a': before => [] } -> notify { $trusted['certname']: }
            if $kernel == 'A' { include m }
        """,
    }
    nodes = [{"name": name.lower(), "facts": FACTS | {"kernel": name}} for name in "ABC"]
    alone = [essence(new_site().write(files).compile(**node).catalog) for node in nodes]
    shared = new_site().write(files)
    for index in (2, 0, 1, 0, 2, 2):
        together = essence(shared.compile(**nodes[index]).catalog)
        assert together.replace("/3/environments", f"/{index}/environments") == alone[index]
    assert shared.resources(**nodes[1])["Notify[seen]"]["message"] == [["b", "a", "B"], [1, 2], FACTS["os"], "false"]


def test_what_is_kept_is_bounded(new_site, monkeypatch):
    monkeypatch.setattr(generation, "_MAX_ENTRIES", 50)
    site = new_site(max_environments=3)
    for number in range(10):
        site.write({"manifests/site.pp": showing("inline_epp($trusted['certname'])")}, f"e{number}")
        assert message(site, environment=f"e{number}") == ["web01.example.test"]
    for number in range(200):
        assert message(site, environment="e9", name=f"n{number}") == [f"n{number}"]
    assert len(site.compiler._generations) == 3
    assert len(site.compiler._generations["e9"].entries) <= 52


def test_the_classifier_gives_classes_and_variables(site):
    site.write({"manifests/site.pp": "class a($n = 0) { notify { 'r': message => [$n, $rack] } }"})
    assert message(site, classes={"a": {"n": 5}}, parameters={"rack": "r1"}) == [5, "r1"]


def test_config_version_names_the_catalog(site):
    site.write({"environment.conf": "config_version = /bin/echo $environment-7"})
    assert site.compile("").catalog["version"] == "production-7"


def test_a_fresh_listing_of_a_folder_does_not_hide_a_stale_one(site):
    levels = "[{name: a, glob: '%{trusted.certname}*.yaml'}, {name: b, glob: 'common*.yaml'}]"
    site.write({"hiera.yaml": f"version: 5\nhierarchy: {levels}", "data/common_z.yaml": "k: z"})
    assert site.value("lookup('k')") == "z"
    for letter in "yxwvutsr":
        site.write({f"data/common_{letter}.yaml": f"k: {letter}"})
        assert message(site, name=f"node-{letter}") == [letter]


def test_a_file_that_changes_between_two_reads_starts_the_compile_afresh(site):
    class DeployingStore:
        def query(self, _):
            site.write({"modules/m/files/x": "new"})
            return []

    site.write({"modules/m/files/x": "old"})
    assert (
        site.value("[file('m/x'), puppetdb_query('nodes {}'), file('m/x')]", store=DeployingStore())[::2] == ["new"] * 2
    )


def test_the_version_of_a_reused_catalog_comes_from_todays_command(site):
    site.write({"environment.conf": "config_version = /bin/echo old"})
    assert site.compile("").catalog["version"] == "old"
    site.write({"environment.conf": "config_version = /bin/echo new"})
    assert site.compiler.version(Node(name="web01")) == "new"


def test_a_module_is_left_out_while_its_metadata_is_faulty(site):
    site.write({"manifests/site.pp": "include a", "modules/a/manifests/init.pp": "class a {}"})
    assert "Class[A]" in site.resources()
    site.write({"modules/a/metadata.json": '{"source": "", "author": "", "version": "", "dependencies": []}'})
    with pytest.raises(CompileError, match=r"The module a is left out: \S+/a/metadata.json lacks license"):
        site.resources()
    site.write({"modules/a/metadata.json": "{}"})
    assert "Class[A]" in site.resources()


def test_metadata_that_is_not_json_follows_the_setting_strict(new_site):
    files = {"manifests/site.pp": "include a", "modules/a/manifests/init.pp": "class a {}"}
    files["modules/a/metadata.json"] = "{"
    assert "Class[A]" in new_site(puppet_settings={"strict": "warning"}).write(files).resources()
    with pytest.raises(CompileError, match=r"metadata\.json is not valid JSON"):
        new_site().write(files).resources()
