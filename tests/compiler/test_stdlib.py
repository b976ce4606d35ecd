"""When a native function stands in for stdlib's own. tests/stdlib/digests.py compares what the two give."""

import shutil

import pytest

from bunraku_catalog.references import Reference
from bunraku_compiler.analysis.explain.resource import explain_resource
from bunraku_compiler.request import Node
from conformance.tools import forge_modules

pytestmark = pytest.mark.needs("stock", "ruby")

FUNCTIONS = "modules/stdlib/lib/puppet/functions"
LEGACY = "modules/stdlib/lib/puppet/parser/functions"


@pytest.fixture(scope="module")
def stdlib_9():
    return forge_modules(newer=True) / "stdlib"


@pytest.fixture
def with_stdlib(new_site, stdlib_9):
    def make(**settings):
        site = new_site(**settings)
        shutil.copytree(f"{stdlib_9}/lib", site.root / "modules/stdlib/lib")
        shutil.copytree(f"{stdlib_9}/types", site.root / "modules/stdlib/types")
        return site

    return make


def patch(site, path, old, new):
    text = (site.root / path).read_text()
    assert old in text
    site.write({path: text.replace(old, new)})


def explained(site, expression):
    site.write({"manifests/site.pp": f"notify {{ 'r': message => {expression} }}"})
    reference = Reference("Notify", "r")
    text = site.compiler.examine(Node(name="n"), lambda each: explain_resource(each, reference, False))[0]
    return text.replace(f"{site.root}/", "")


def test_a_released_stdlib_needs_no_ruby(with_stdlib):
    site = with_stdlib(ruby="no-ruby")
    assert site.value("[pick('', 1), to_json([1]), stdlib::to_toml({a => 1})]") == [1, "[1]", "a = 1\n"]


@pytest.mark.parametrize(
    ("path", "expression", "named"),
    [
        (f"{LEGACY}/pick.rb", "pick(1)", "pick.rb"),
        (f"{FUNCTIONS}/stdlib/to_json.rb", "to_json(1)", "to_json.rb"),
        (f"{FUNCTIONS}/deprecation.rb", "merge({})", "merge.rb"),
        (f"{LEGACY}/defined_with_params.rb", "stdlib::ensure_packages('a')", "ensure_packages.rb"),
        ("modules/stdlib/lib/puppet_x/stdlib/toml_dumper.rb", "stdlib::to_toml({})", "to_toml.rb"),
        ("modules/stdlib/types/fqdn.pp", "stdlib::validate_domain_name('a')", "validate_domain_name.rb"),
    ],
)
def test_a_change_to_any_file_of_a_function_needs_ruby(with_stdlib, path, expression, named):
    site = with_stdlib(ruby="no-ruby")
    site.value(expression)
    site.write({path: (site.root / path).read_text() + "# ours\n"})
    error = site.error(f"$a = {expression}")
    assert named in error
    assert "Install the package ruby" in error
    assert site.value("dirname('/a/b')") == "/a"


def test_a_deployed_patch_takes_effect_behind_the_old_name(with_stdlib):
    site = with_stdlib()
    assert site.value("to_json([1])") == "[1]"
    patch(site, f"{FUNCTIONS}/stdlib/to_json.rb", "data.to_json", "'patched'")
    assert site.value("to_json([1])") == "patched"


def test_an_unusual_call_without_ruby_names_the_file(with_stdlib):
    error = with_stdlib(ruby="no-ruby").error("$a = stdlib::to_yaml(1, {header => true})")
    assert f"{FUNCTIONS}/stdlib/to_yaml.rb needs Ruby. Install the package ruby" in error


def test_an_unusual_call_without_stdlib_says_so(site):
    assert "the module path has no stdlib" in site.error("$a = to_yaml(Sensitive('marzipan'))")


def test_no_function_writes_a_secret_out_as_json(site):
    assert site.value("to_json([Sensitive('marzipan')])") == '["Sensitive [value redacted]"]'


def test_a_function_that_the_sites_stdlib_lacks_is_unknown(with_stdlib):
    assert "modules/stdlib does not have it" in with_stdlib().error("$a = has_key({}, 1)")


def test_a_deprecation_is_logged_once(with_stdlib):
    logs = with_stdlib().compile("$a = [merge({}), merge({})]").logs
    assert [each.message for each in logs] == ["merge() is deprecated. Call stdlib::merge()"]


def test_the_setting_strict_lets_a_deprecated_function_run(with_stdlib):
    call = "validate_legacy(String, 'validate_string', 'a')"
    assert "deprecation" in with_stdlib().error(call)
    assert with_stdlib(puppet_settings={"strict": "warning"}).value(call) is None


def test_an_explanation_says_which_version_ran(with_stdlib):
    site = with_stdlib()
    patch(site, f"{FUNCTIONS}/stdlib/to_json.rb", "data.to_json", "'patched'")
    text = explained(site, '[pick(1), to_json(1), stdlib::to_json(1), str2bool("x\\nyes"), upcase(a)]')
    lines = text.partition("Functions in this compile:\n")[2].splitlines()
    said = dict(line.strip().split(": ", 1) for line in lines)
    assert said.keys() == {"pick", "deprecation", "to_json", "stdlib::to_json", "str2bool"}
    assert said["pick"].startswith(f"native, as {LEGACY}/pick.rb is that of stdlib ")
    assert "in Ruby, as it is not the file of a release" in said["stdlib::to_json"]
    assert f"in Ruby, as it uses {FUNCTIONS}/stdlib/to_json.rb, which is not the release's" in said["to_json"]
    assert "ran in Ruby for arguments that the native version does not take, first at manifests" in said["str2bool"]
