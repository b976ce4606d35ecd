"""A global hiera.yaml of version 3. The expected values are stock Puppet's."""

import pytest

from support.compiling import Site

CONFIG = """
:backends: [yaml, json]
:hierarchy:
  - "class/%{calling_class_path}"
  - "module/%{calling_module}"
  - "%{::kernel}.yaml"
  - common
:merge_behavior: deeper
:deep_merge_options:
  :knockout_prefix: '--'
:logger: console
:yaml:
  :datadir: "ROOT/%{::environment}/hieradata"
:json:
  :datadir: "ROOT/%{environment}/json"
  :extension: js
"""
FILES = {
    "hieradata/class/app/web.yaml": "app::web::port: 81\nwho: class",
    "hieradata/module/app.yaml": """
        app::web::port: 82
        app::web::user: '%{calling_class} of %{calling_module}'
        who: module
    """,
    "hieradata/Linux.yaml": """
        users: {ann: {groups: [--old, new]}}
        list: a
        link: "%{hiera('app::own')}|%{hiera('who')}"
    """,
    "hieradata/common.yaml": "users: {ann: {groups: [old, kept], uid: 1}, bo: {}}\nlist: [b]\nwho: common",
    "hieradata/extra.yaml": "who: extra",
    "json/common.js": '{"list": ["c"], "only": "json"}',
    "modules/app/hiera.yaml": "version: 5",
    "modules/app/data/common.yaml": "app::own: module layer",
    "modules/app/manifests/init.pp": "class app { $who = hiera('who') }",
    "modules/app/manifests/web.pp": "class app::web ($port, $user) { $who = hiera('who') app::part { p: } }",
    "modules/app/manifests/part.pp": "define app::part { notify { part: message => hiera('who') } }",
}
ANSWERS = {
    "[$app::web::port, $app::web::user, $app::web::who, $app::who]": [81, "app::web of app", "class", "module"],
    "[hiera('who'), hiera('only'), hiera_array('list')]": ["common", "json", ["a", "b", "c"]],
    "hiera_hash('users')": {"ann": {"groups": ["kept", "new"], "uid": 1}, "bo": {}},
    "lookup('users', Hash, 'hash')": {"ann": {"groups": ["--old", "new"]}, "bo": {}},
    "[hiera('who', 1, 'extra'), hiera('who', 'extra') |$key| { 1 }]": ["extra", "extra"],
    "[lookup('app::own'), hiera('app::own', 'unseen'), lookup('link')]": ["module layer", "unseen", "|common"],
}


@pytest.fixture
def configured(tmp_path):
    def make(config=CONFIG, **settings):
        (tmp_path / "hiera.yaml").write_text(config.replace("ROOT", str(tmp_path / "environments")))
        return Site(tmp_path, hiera_config=tmp_path / "hiera.yaml", **settings).write(FILES)

    return make


@pytest.mark.parametrize(("expression", "expected"), ANSWERS.items())
def test_lookups(configured, expression, expected):
    assert configured().value(expression, "include app, app::web") == expected


def test_a_defined_type_has_the_class_that_declares_it(configured):
    assert configured().resources("include app::web")["Notify[part]"]["message"] == "class"


def test_an_empty_file_means_hieradata_in_each_environment(configured):
    assert configured("").value("lookup('who')") == "common"


def test_an_unknown_variable_is_an_error_from_puppet_8_on(configured):
    config = ":hierarchy: ['%{::role}', common]"
    assert configured(config, puppet_version=7).value("hiera('who')") == "common"
    assert "Unknown variable '$::role'" in configured(config).error("hiera('who')")


def test_without_data_binding_only_the_old_functions_read_it(configured):
    site = configured(puppet_settings={"data_binding_terminus": "none"})
    assert site.value("[hiera('who'), lookup('who', {default_value => unseen})]") == ["common", "unseen"]


@pytest.mark.parametrize(
    ("config", "code", "cause"),
    [
        (":backends: [yaml, consul]", "hiera('who')", "and not 'consul'"),
        (":backends: yaml\n:json: {}", "hiera('who')", "json"),
        ("version: 4", "hiera('who')", "of version 4"),
        ("{version: 5, hierarchy: [{name: a, hiera3_backend: eyaml}]}", "hiera('who')", "eyaml_lookup_key"),
        (CONFIG, "hiera_hash('only')", "expects a Hash"),
        (CONFIG, "hiera_array('list.0')", "no dotted key"),
    ],
)
def test_what_is_refused(configured, config, code, cause):
    assert cause in configured(config).error(code)
