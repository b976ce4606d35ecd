"""Secrets are followed into all that is made from them, and into nothing else."""

import json

import pytest

from bunraku_catalog.secrets import redacted_catalog
from bunraku_catalog.values import REDACTED
from bunraku_catalog.wire import for_agent
from bunraku_compiler.request import Export
from support.compiling import essence, parameters_of, showing
from support.eyaml import encrypted_hiera

# They are short, so that none is found by its text.
SECRETS = {"pw": "s3c'r t", "root": "root", "pin": "739", "one": "x", "doc": '{"key": "v4lue", "n": 4711}'}
FUNCTION = "Puppet::Functions.create_function(:{0}) {{ def {0}(*given, &block) = ({1}) }}"
RUBY = {
    "backwards": "given[0].reverse",
    "fetched": "call_function('lookup', 'pw').reverse",
    "remembered": "(@kept ||= call_function('lookup', 'pw')).reverse",
    "yielding": "block.call(given[0].reverse)",
    "writing": "given[1]['new'] = given[0].reverse; nil",
    "opened": "given[0].unwrap.reverse",
    "declaring": "call_function('create_resources', 'notify', {'r' => {'message' => [given[0].reverse]}})",
    "combined": "given[0].merge(given[1])",
}
PYTHON = """
from bunraku.plugins import function
@function
def backwards(text: str) -> list[str]:
    return [text[::-1], "constant"]
"""
DATA = """
plain: plain
inside: 'a %{lookup("pw")} b'
aliased: '%{alias("pw")}'
variable: 'a %{list} b'
"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    files = encrypted_hiera(tmp_path_factory.mktemp("keys"), **SECRETS, long="correct horse battery staple " * 9)
    files["data/common.eyaml"] += DATA + "embedded: a" + files["data/common.eyaml"].split("\n")[0][3:] + " b\n"
    files["modules/shop/lib/bunraku/functions/shop/backwards.py"] = PYTHON
    return files | {f"lib/puppet/functions/{name}.rb": FUNCTION.format(name, body) for name, body in RUBY.items()}


@pytest.fixture
def site(site, files):
    return site.write(files)


def shown(site, manifest=None, **options):
    return parameters_of(redacted_catalog(site.compile(manifest, **options).catalog))


def shown_value(site, expression, before=""):
    return shown(site, showing(expression, f"$pw = lookup(pw) $list = [$pw] {before}"))["Notify[r]"]["message"][0]


MADE = [
    "$pw",
    '"a${pw}b"',
    '"${list}"',
    '"${ {a => $pw} }"',
    "$pw[0, 3]",
    "$pw[1]",
    "$pw.split(' ')[1]",
    '$pw.map |$c| { "${c}." }.join',
    "$pw.reverse_each.map |$c| { $c }.join",
    "$list.map |$each| { $each.upcase }[0]",
    "$list.reduce('') |$all, $each| { \"${all}${each}\" }",
    "if $pw =~ /^(...)/ { $1 }",
    "$pw ? { /(r.)/ => $1 }",
    "$pw.match(/(c.)/)[1]",
    "$pw.regsubst('s', 'z')",
    "sprintf('%10s', $pw)",
    "sha256($pw)",
    "base64('encode', $pw)",
    "base64('decode', base64('encode', $pw))",
    "uriescape($pw)",
    "to_json({a => $pw})",
    "to_yaml($list)",
    "call('upcase', $pw)",
    "Binary($pw, '%s')",
    "String(Binary($pw, '%s')[0, 3])",
    "String($list)",
    "String(Integer(lookup(pin)) + 1, '%x')",
    "-Integer(lookup(pin))",
    "Float(lookup(pin))",
    "Integer(lookup(pin)) |$n| { $n * 2 }",
    'URI("http://u:${lookup(pin)}@h").userinfo',
    "Regexp($pw)",
    "String(Enum[$pw])",
    "parsejson(lookup(doc))['key']",
    "parseyaml(lookup(doc))['n']",
    "parsejson(lookup(doc))",
    "lookup(one)",
    '"${lookup(one)}${lookup(pin)}"',
    "lookup(inside)",
    "lookup(aliased)",
    "lookup(variable)",
    "lookup(embedded)",
    "inline_epp('a <%= $pw %>')",
    "inline_epp('a <%= $given %>', {given => $list})",
    "inline_template('<%= @pw.upcase %>')",
    "inline_template('a', '<%= @list[0] %>')",
    "inline_template('<%= scope[\"pw\"].upcase %>')",
    'inline_template(\'<%= scope.call_function("lookup", ["root"]).upcase %>\')',
    "Sensitive('abc').unwrap.upcase",
    "Sensitive({a => 'abc'}).unwrap |$table| { \"${table['a']}.\" }",
    "shop::backwards($pw)[0]",
    *(
        pytest.param(each, marks=pytest.mark.needs("ruby"))
        for each in (
            "backwards($pw)",
            "fetched()",
            "[remembered(), remembered()][1]",
            "opened(Sensitive('abc'))",
            "with({}) |$table| { writing($pw, $table) $table['new'] }",
            "inline_template('<%= [@pw].pack(\"m\") %>')",
            'inline_template(\'<%= [scope.lookupvar("pw")].pack("m") %>\')',
        )
    ),
]


@pytest.mark.parametrize("expression", MADE)
def test_what_is_made_from_a_secret_is_one(site, expression):
    assert shown_value(site, expression) == REDACTED


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("with(lookup(root)) |$_| { ['root', '/root/.ssh'] }", ["root", "/root/.ssh"]),
        ("with(lookup(one)) |$_| { ['x', ['a', 'b'].join('x')] }", ["x", "axb"]),
        ("merge({a => $pw}, {b => 'plain'})", {"a": REDACTED, "b": "plain"}),
        ('{a => $pw}.map |$key, $value| { "${key}!" }', ["a!"]),
        ("lookup(plain, undef, undef, $pw)", "plain"),
        ("[$pw.length, $pw == 'a']", [7, False]),
        ("inline_template('<%= @plain %>!')", "p!"),
        ("inline_epp('<%= $b %>!', {a => $pw, b => 'b'})", "b!"),
        ("[Sensitive({user => $plain}), $plain]", [REDACTED, "p"]),
        ("shop::backwards($pw)", [REDACTED, "constant"]),
        pytest.param(
            "combined({a => $pw}, {b => 'plain'})", {"a": REDACTED, "b": "plain"}, marks=pytest.mark.needs("ruby")
        ),
    ],
)
def test_what_only_stands_beside_a_secret_is_none(site, expression, expected):
    assert shown_value(site, expression, "$plain = 'p'") == expected


@pytest.mark.needs("ruby")
@pytest.mark.parametrize(
    "code", ["declaring(lookup(pw))", "yielding(lookup(pw)) |$x| { notify { r: message => [$x] } }"]
)
def test_what_ruby_hands_to_the_compile(site, code):
    assert [each["message"] for name, each in shown(site, code).items() if name.startswith("Notify")] == [[REDACTED]]


def test_a_first_secret_that_a_template_looks_up(site):
    manifest = showing("""inline_template('<%= scope.call_function("lookup", ["pw"]).upcase %>')""")
    assert shown(site, manifest)["Notify[r]"]["message"] == [REDACTED]


def test_a_long_secret_is_found_by_its_text_too(site):
    assert shown_value(site, f"'a {'correct horse battery staple ' * 9}b'", "lookup(long)") == REDACTED


def test_a_python_manifest(site):
    code = """
from bunraku.dsl import lookup, state
password = lookup("pw")
state("/etc/app").file.managed(content=f"a {password[::-1]}", mode="0600")
state(f"echo {password}").cmd.run()
"""
    resources = shown(site.write({"manifests/site.py": code}))
    assert resources["File[/etc/app]"] == {"content": REDACTED, "mode": "0600", "ensure": "file"}
    assert "Exec[redacted #1]" in resources


def test_titles_tags_references_and_containers(site):
    manifest = """
        define account($password) { user { $title: comment => $password } }
        class app($key) { tag(lookup(pin)) account { lookup(root): password => $key } }
        class { app: key => lookup(pw) }
        notify { a: require => User[root], tag => "t${lookup(one)}" } -> exec { "/bin/echo ${lookup(pw)}": }
    """
    catalog = redacted_catalog(site.compile(manifest).catalog)
    for secret in ("root", "739", "s3c", '"tx"'):
        assert secret not in json.dumps([catalog["resources"], catalog["edges"], catalog["tags"]]).replace(
            str(site.root), ""
        )
    assert {"source": "Account[redacted #1]", "target": "User[redacted #1]"} in catalog["edges"]
    assert parameters_of(catalog)["Class[App]"] == {"key": REDACTED}


def test_an_agent_gets_what_it_would_without_encryption(site):
    manifest = 'file { "/${lookup(root)}": content => base64("encode", lookup(pw)), tag => lookup(pin) }'
    encrypted = essence(for_agent(site.compile(manifest).catalog))
    site.write({"data/common.eyaml": json.dumps(SECRETS)})
    assert essence(site.compile(manifest).catalog) == encrypted


def test_a_collector_follows_the_secrets_of_an_export(site):
    define = "define peer($key, $port) { notify { $title: message => [$key.upcase, $port] } }"
    exporter = site.compile(define + "@@peer { a: key => lookup(pw), port => 80 }", name="other").catalog

    class Store:
        def exports(self, query):
            return [Export("other", json.loads(json.dumps(each))) for each in exporter["resources"] if each["exported"]]

    manifest = define + "Peer <<| |>>"
    assert site.resources(manifest, store=Store())["Notify[a]"]["message"] == ["S3C'R T", 80]
    assert shown(site, manifest, store=Store())["Notify[a]"]["message"] == [REDACTED, 80]


def test_logs(site):
    manifest = 'notice("a ${lookup(pw)} b") warning(lookup(pw).upcase, [lookup(pin)]) err("x${lookup(pin)}y")'
    messages = [entry.message for entry in site.compile(manifest).logs]
    assert messages == ["a [redacted] b", "[redacted] [[redacted]]", "[redacted]"]


@pytest.mark.parametrize(
    "code",
    [
        "fail(lookup(pw).upcase)",
        "fail([lookup(pw)])",
        "lookup(pw) ? { a => b }",
        "lookup(long) ? { a => b }",
        "assert_type(Enum[a], lookup(pin))",
        "Integer(lookup(pw))",
        "notify { [lookup(pw), lookup(pw)]: }",
    ],
)
def test_errors(site, code):
    message = site.error(code)
    assert "[redacted]" in message
    assert not any(part in message.lower() for part in ("s3c", "739", "horse"))
