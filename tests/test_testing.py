"""bunraku.testing."""

import re
import shutil
import subprocess
import sys

import pytest

from bunraku.dsl import Sensitive
from bunraku.testing import CompileError, Site
from support import PROJECT
from support.server import write_files

EXAMPLE = PROJECT / "examples/environments/production"
PAGE = (PROJECT / "docs/testing.md").read_text()
APP = """
class app (Integer $port = 1, Optional[Sensitive[String]] $password = undef) {
  contain app::install
  file { '/etc/app': ensure => directory }
  file { 'conf': path => '/etc/app/conf', content => "a\\nport ${port}\\n", mode => '0644', force => true }
  file { '/etc/app/key': content => $password, subscribe => File['conf'], notify => Exec['never'] }
  exec { ['check', 'never']: path => '/bin' }
  include app::service
  Class['app::install'] -> File['/etc/app']
  File['conf'] ~> Exec['check'] ~> Class['app::service']
}
"""


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    files = {
        "puppet-app/manifests/init.pp": APP,
        "puppet-app/manifests/install.pp": "class app::install { package { 'app': } }",
        "puppet-app/manifests/service.pp": "class app::service { service { 'app': } }",
        "puppet-app/manifests/needy.pp": "class app::needy { other::thing { $trusted['extensions']['pp_role']: } }",
        "puppet-app/functions/twice.pp": "function app::twice(Integer $n) { [$n, $n * 2] }",
        "puppet-app/hiera.yaml": "version: 5",
        "puppet-app/data/common.yaml": "app::port: 2\napp::list: [own]",
        "puppet-app/lib/puppet/functions/app/count.rb": """Puppet::Functions.create_function(:'app::count') do
            def count
              File.write(file = File.join(Puppet[:vardir], 'count'), 'x', mode: 'a')
              [$count = ($count || 0) + 1, File.size(file)]
            end
          end""",
        "more/other/manifests/thing.pp": 'define other::thing { notify { "real ${title}": } }',
    }
    return Site(write_files(tmp_path_factory.mktemp("modules"), files) / "puppet-app")


def failure(check, *arguments, **keywords):
    with pytest.raises(AssertionError) as raised:
        check(*arguments, **keywords)
    return str(raised.value)


def test_parameters_beat_given_data_which_beats_the_modules(module):
    def port(site, **parameters):
        return site.compile_class("app", **parameters)["Class[app]"]["port"]

    given = module.given(hiera={"app::port": 3})
    assert [port(given, port=4), port(given), port(module)] == [4, 3, 2]
    merging = {"app::list": ["%{facts.a}"], "lookup_options": {"app::list": {"merge": "unique"}}}
    assert module.given(hiera=merging, facts={"a": "b"}).call("lookup", "app::list") == ["b", "own"]


def test_relationships_by_any_way(module):
    catalog = module.compile_class("app")
    catalog.assert_order("Package[app]", "File['/etc/app']", "File[/etc/app/conf]", "Service[app]")
    catalog.assert_notifies("File[conf]", "Service[app]")
    assert not catalog.notifies("File[conf]", "Exec[never]") and not catalog.precedes("Exec[never]", "Service[app]")
    assert not catalog.precedes("Class[app]", "Package[app]")
    assert "It comes after it" in failure(catalog.assert_order, "Service[app]", "Package[app]")
    assert "It only comes before it" in failure(catalog.assert_notifies, "Package[app]", "Service[app]")
    with pytest.raises(CompileError, match="dependency cycle"):
        module.given(pre_condition="Service['app'] -> Package['app']").compile_class("app")


def test_a_failure_shows_the_near_misses_and_no_secret(module):
    catalog = module.compile_class("app", password=Sensitive("hunter2"))
    catalog.assert_has("File[/etc/app/key]", content=Sensitive(re.compile("^hun")), mode=None)
    catalog.assert_has("File[conf]", mode=lambda mode: mode.startswith("0"))
    assert "Package[app]\n    Service[app]" in failure(catalog.assert_has, "User[app]")
    said = failure(catalog.assert_has, "File[conf]", content="a\nport 3\n", mode=0o644, forse=True, force=1, path=None)
    for words in ("init.pp:5", "-port 3\n    +port 2", "is '0644', expected 420", "mean 'force'", "is True", "unset"):
        assert words in said
    for wanted in ("hunter2", Sensitive("other")):
        assert "hunter2" not in failure(catalog.assert_has, "File[/etc/app/key]", content=wanted)
    assert "is not exported" in failure(catalog.assert_exports, "Package[app]")


def test_a_stub_and_a_module_path_hold_for_their_test_alone(module):
    real = Site(module.path, modulepath=[module.path.parent / "more"]).given(trusted={"extensions": {"pp_role": "db"}})
    stubbed = real.given(pre_condition="define other::thing { notify { 'stub': } }")
    titles = [site.compile_class("app::needy").resources("notify")[0].title for site in (real, stubbed, real)]
    assert titles == ["real db", "stub", "real db"]
    with pytest.raises(CompileError, match="other::thing"):
        module.given(trusted={"extensions": {"pp_role": "db"}}).compile_class("app::needy")


def test_functions(module):
    assert module.call("app::twice", 2) == [2, 4]
    assert module.given(query=lambda query: [query]).call("puppetdb_query", "nodes {}") == ["nodes {}"]
    with pytest.raises(CompileError, match="expects Integer"):
        module.call("app::twice", "2")


@pytest.mark.needs("ruby")
def test_ruby_keeps_nothing_between_tests(module):
    assert [module.call("app::count") for _ in range(2)] == [[1, 1], [1, 1]]


def test_a_control_repository_with_any_name(tmp_path):
    files = {
        "environment.conf": "modulepath = site\nconfig_version = /bin/false",
        "manifests/site.pp": "Notify { message => $environment }\nnode default { notify { 'node': } }",
        "site/a/manifests/init.pp": "class a { notify { 'a': } warning('careful') }",
    }
    site = Site.around(write_files(tmp_path / "control-repo", files) / "site/a/tests")
    catalog = site.compile_class("a")
    assert [(each.title, each["message"]) for each in catalog.resources("notify")] == [("a", "production")]
    assert catalog.warnings == ("careful",) and "a" in catalog.classes
    site.given(environment="qa").compile_node().assert_has("Notify[node]", message="qa")
    site.given(main_manifest=False).compile_class("a").assert_has("Notify[a]", message=None)
    assert "Notify[b]" in site.given(pre_condition="class a { notify { 'b': } }").compile_class("a")
    write_files(site.path, {"site/a/manifests/init.pp": "class a { fail('changed') }"})
    with pytest.raises(CompileError, match=r"control-repo/site/a/manifests/init\.pp:1"):
        site.compile_class("a")


def test_the_pages_failure():
    catalog = Site(EXAMPLE).given(hiera={"shop::root": "/srv/shop"}).compile_class("shop::web")
    assert f"AssertionError: {failure(catalog.assert_has, 'File[/srv/shop/shop.cfg]')}\n```" in PAGE


@pytest.mark.scenario
def test_the_pages_tests_pass_in_a_pytest_of_their_own(tmp_path):
    root = shutil.copytree(EXAMPLE, tmp_path / "control-repo", ignore=shutil.ignore_patterns("tests"))
    write_files(root, {"tests/test_page.py": re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]})
    command = [sys.executable, "-m", "pytest", "-W", "error", "-p", "bunraku.testing"]
    run = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert "3 passed" in run.stdout, run.stdout + run.stderr
