"""Functions and rules that old code leans on. Each expected value is stock Puppet's."""

import pytest


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("[member(['a'], undef), member([''], '')]", [False, True]),
        ("[str2bool('TRUE', 1), prefix(['b'], 'a', 'c'), is_array(1, 2)]", [True, ["ab"], False]),
        ("suffix(['a'], false)", ["a"]),
        ("count('hello', 'l')", 2),
        ("reject({a => 1, b => 2}, 'a')", {"b": 2}),
        ("num2bool(true)", False),
        ("[pick(/a/), any2array([SemVer('1.2.3'), Binary('YQ==')])]", ["/a/", ["1.2.3", "YQ=="]]),
        ("[is_ip_address('1.2.3.4/0.0.0.255'), is_ip_address('::1/ffff::')]", [False, True]),
        ("[is_ip_address('1.2.3.4/024'), is_ip_address('[1.2.3.4]')]", [False, False]),
        ("enclose_ipv6('0:0:0:0:0:0:1.2.3.4')", ["[::1.2.3.4]"]),
        ("[is_function_available('hiera'), is_function_available('include')]", [True, True]),
        ("validate_re('a', ['b', ['a']], 5)", None),
        ("range(-2, 2)", ["-2"]),
        ("[max('0x10', '9'), max('1_0', '9')]", ["9", "1_0"]),
        ("defined('settings')", True),
        ("[create_resources(notify, {a => {}}), ensure_resource(notify, b)]", [None, None]),
        ("String({a => [1, {b => 2}]}, '%#p')", "{\n  'a' => [1,\n    {\n      'b' => 2\n    }]\n}"),
        ("[getvar('settings::parser'), $settings::masterport]", [None, 8140]),
    ],
)
def test_loose_arguments(new_site, forge, expression, expected):
    assert new_site(basemodulepath=(forge,), puppet_version=7).value(expression) == expected


def test_a_surplus_argument_is_warned_of(site):
    logs = site.compile("$x = reverse('ab', 1)").logs
    assert [each.message for each in logs] == ["'reverse' takes no notice of what follows argument 1"]


def test_a_package_answers_to_its_name(site):
    resources = site.resources("package { web: name => httpd } notify { n: } Package[httpd] -> Notify[n]")
    assert resources["Package[web]"]["before"] == ["Notify[n]"]


def test_a_reference_prints_the_same_from_a_default_as_from_an_argument(site):
    assert site.value('"${c::r}"', "class c ($r = File['/a']) {} include c") == "File[/a]"


def test_a_deep_merge_in_reverse_prefers_the_lower_level(site):
    site.write(
        {
            "hiera.yaml": "{version: 5, hierarchy: [{name: all, paths: [upper.yaml, lower.yaml]}]}",
            "data/upper.yaml": "h: {x: [1], a: upper}",
            "data/lower.yaml": "h: {x: [2], a: lower}",
        }
    )
    assert site.value("lookup(h, Any, reverse_deep)") == {"x": [1, 2], "a": "lower"}
