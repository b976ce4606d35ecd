import json
import pickle
import subprocess

import pytest

from bunraku_compiler.errors import CompileError
from support import BUNRAKU

HIERA = {"hiera.yaml": "version: 5\n"}


def test_an_error_shows_its_line_and_the_includes_that_led_there(site):
    site.write(
        {
            "modules/a/manifests/init.pp": "class a {\n  a::thing { 'x': }\n}\n",
            "modules/a/manifests/thing.pp": "define a::thing {\n  $n = 1 + 'one'\n}\n",
        }
    )
    assert site.error("\ninclude a\n").splitlines()[1:] == [
        "  2 |   $n = 1 + 'one'",
        "    |          ^",
        "  in A::Thing[x], declared at modules/a/manifests/init.pp:2:3",
        "  in Class[A], declared at manifests/site.pp:2:1",
    ]


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ("file { '/a': }\n\nfile { '/a': }", ["site.pp:3:1", "File[/a] is already declared", "site.pp:1:1"]),
        ("file { '/a': }\nfile { 'b': path => '/a' }", ["File[b] and File[/a]", "site.pp:1:1"]),
        ("$kernel = 1", ["that name is a fact"]),
        ("class x { $v = 1 }\n$a = $x::v", ["class x has not been included yet"]),
        ("$colour = 1\n$a = $color", ["Did you mean '$colour'"]),
        ("class server {}\ninclude sevrer", ["Did you mean 'server'"]),
        ("include nginx", ["No module 'nginx' is on the module path"]),
        ("file { '/a': onwer => 1 }", ["Did you mean 'owner'"]),
        ("class c($port = 1) {}\nclass { 'c': prot => 2 }", ["Did you mean 'port'"]),
        ("$a = upcas('a')", ["Did you mean 'upcase'"]),
        ("notify { 'a': require => Notify['aa1'] }\nnotify { 'aa': }", ["Did you mean 'aa'"]),
        ("$a = $facts['os']['release']['major']", ["$facts['os']['release'] is undef"]),
        ("file { '/a':\n  owner => 1\n  mode => 2 }", ["site.pp:3:3", "Is a comma missing"]),
        ("class a {\n  notify { 'a': }\n", ["end of the file", "still open is at manifests/site.pp:1:9"]),
        ("$a = \u201cx\u201d", ["typographic quote"]),
        ("\ufeffnotify { 'a': }", ["byte order mark"]),
        ("notify { 'a': }".encode("utf-16"), ["byte order mark"]),
        ("$a = [1]\nclass c { $a += [2] }", ["site.pp:2:14", "allow_append"]),
        ("$a = $settings::var_dir", ["Unknown variable '$settings::var_dir'"]),
        (
            "class c(Array[Struct[{port => Integer}]] $l) {}\nclass { 'c': l => [{port => 'x'}] }",
            ["index 0 entry 'port' expects Integer"],
        ),
        ("function f($n) { f($n + 1) }\nf(0)", ["site.pp:1:18", "max_call_depth"]),
        ("function f() { [1].map |$n| { inline_epp('<%= f() %>') } }\nf()", ["max_call_depth"]),
        ("define d { d { \"${title}x\": } }\nd { 'a': }", ["site.pp:1:12", "nest 1000 deep"]),
        ("class a inherits b {}\nclass b inherits a {}\ninclude a", ["inherits from itself"]),
        ("type A = B\ntype B = A\n$x = 1 =~ A", ["nothing but itself"]),
        ("$a = 100000.reduce([]) |$m, $i| { [$m] }\nnotice($a)", ["site.pp:2:1", "too deeply"]),
        (b"notify { 'a':\n  message => 'caf\xe9' }", ["site.pp:2:3", "'message' of Notify[a]", "not UTF-8"]),
    ],
)
def test_the_cause_is_named(site, manifest, words):
    message = site.error(manifest)
    assert [word for word in words if word not in message] == [], message


def test_a_defined_type_that_doubles_is_stopped(new_site):
    message = new_site(max_resources=5000).error('define d { d { ["${title}a", "${title}b"]: } }\nd { "x": }')
    assert "site.pp:1:12" in message
    assert "max_resources" in message


def test_a_wrongly_typed_value_names_its_hiera_file(site):
    site.write(HIERA | {"data/common.yaml": "other: 1\nc::port: '80'\n"})
    assert "(from data/common.yaml:2)" in site.error("class c(Integer $port) {}\ninclude c")


def test_a_template_names_its_line_and_the_variable_that_was_nil(site):
    site.write({"modules/m/templates/t.erb": "one\n<% @servers.each do |s| %><% end %>\n"})
    message = site.error("$a = template('m/t.erb')")
    assert message.startswith("modules/m/templates/t.erb:2:")
    assert "@servers is undef" in message
    assert "rendered at manifests/site.pp:1:6" in message


@pytest.mark.parametrize(
    "use",
    ["Integer($s.unwrap)", "fail($s.unwrap)", "fail($s)", "assert_type(Integer, $s)", "$s + 1", "$s ? { 1 => 2 }"],
)
def test_a_secret_stays_out_of_errors(site, use):
    message = site.error(f"$s = Sensitive('hunter2') $a = {use}")
    assert "site.pp:1" in message
    assert "hunter2" not in message


def test_a_broken_data_file_is_not_quoted(site):
    message = site.write(HIERA | {"data/common.yaml": "a: 1\npassword: hunter2: x\n"}).error("$a = lookup('a')")
    assert "data/common.yaml:2" in message
    assert "hunter2" not in message


def test_compile_prints_secrets_only_when_asked(site):
    site.write(
        {"manifests/site.pp": "$s = Sensitive('hunter2') notice($s) notify { a: message => $s; b: message => [$s] }"}
    )
    command = [BUNRAKU, "compile", "n", "--environmentpath", site.environments]
    plain = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "hunter2" not in plain.stdout + plain.stderr
    assert json.loads(plain.stdout)["resources"][3]["sensitive_parameters"] == ["message"]
    assert subprocess.check_output([*command, "--show-sensitive"], text=True).count("hunter2") == 2


def test_append_makes_a_local_variable_when_allowed(new_site):
    found = new_site(allow_append=True).resources(
        "$a = [1] $h = {x => 1}\n"
        "class c { $a += [2] $h += {y => 2} notify { 'c': message => [$a, $h] } }\n"
        "include c notify { 'top': message => $a }"
    )
    assert found["Notify[c]"]["message"] == [[1, 2], {"x": 1, "y": 2}]
    assert found["Notify[top]"]["message"] == [1]


@pytest.mark.parametrize("save", [str.encode, lambda text: ("\ufeff" + text.replace("\n", "\r\n\r\n")).encode()])
def test_files_saved_on_windows_read_like_clean_ones(site, save):
    files = {
        "environment.conf": "modulepath = site\n",
        "hiera.yaml": "---\nversion: 5\nhierarchy:\n- {name: a, path: a.yaml}\n"
        "- {name: b, path: b.json, data_hash: json_data}\n",
        "data/a.yaml": "---\na: 1\nm::b: [x]\n",
        "data/b.json": '{\n"c": 2}\n',
    }
    site.write(
        {name: save(text) for name, text in files.items()} | {"site/m/manifests/init.pp": "class m($b) {\r\n}\r\n"}
    )
    assert site.value("[lookup('a'), $m::b, lookup('c')]", "include m\r\n") == [1, ["x"], 2]


def test_aliases_that_multiply_are_refused(site):
    lines = ["a0: &a0 [1, 1]", *(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, 60))]
    assert "with its aliases" in site.write(HIERA | {"data/common.yaml": "\n".join(lines)}).error("$a = lookup('a59')")


@pytest.mark.parametrize(
    ("code", "manifest"),
    [
        ("syntax", "file { '/a' }"),
        ("syntax", "$a = inline_epp('<%= 1 + %>')"),
        ("unknown_variable", "$a = $b"),
        ("unknown_function", "nothing()"),
        ("unknown_class", "include nothing"),
        ("unknown_type", "nothing { 'a': }"),
        ("unknown_parameter", "file { '/a': colour => 1 }"),
        ("missing_parameter", "class c($p) {} include c"),
        ("type_mismatch", "class c(String $p = 1) {} include c"),
        ("type_mismatch", "$a = split(1)"),
        ("duplicate_declaration", "notify { ['a', 'a']: }"),
        ("missing_relationship_target", "notify { 'a': require => Notify['b'] }"),
        ("missing_relationship_target", "notify { 'a': } -> Notify['b']"),
        ("key_not_found", "$a = lookup('nothing')"),
        ("fail", "$a = inline_epp('<% fail(\"no\") %>')"),
        ("template", "$a = template('m/nothing.erb')"),
        pytest.param("template", "$a = inline_template('<% raise \"no\" %>')", marks=pytest.mark.needs("ruby")),
        pytest.param("ruby", "m::broken()", marks=pytest.mark.needs("ruby")),
        ("limit", "function f() { f() } f()"),
        ("limit", f"$a = {'[' * 201}{']' * 201}"),
        ("error", "$a = 1 / 0"),
    ],
    ids=lambda value: value[:30],
)
def test_an_error_has_a_code_that_survives_a_worker(site, code, manifest):
    broken = "Puppet::Functions.create_function(:'m::broken') { def broken; raise 'no'; end }"
    site.write({"modules/m/lib/puppet/functions/m/broken.rb": broken})
    with pytest.raises(CompileError) as raised:
        site.compile(manifest)
    assert pickle.loads(pickle.dumps(raised.value)).code == code
