import itertools
import random

import pytest

from bunraku_compiler.errors import CompileError, Source
from bunraku_compiler.evaluator.dispatch import evaluate
from bunraku_compiler.evaluator.rich_data import encode
from bunraku_compiler.functions.finder import native_names
from bunraku_compiler.request import Node, Standalone
from bunraku_compiler.syntax.parser import parse
from bunraku_compiler.values.text import to_text
from bunraku_compiler.wiring import new_compilation

SAMPLES = """[
  undef, true, false, default, 0, 1, -1, 2, 16, 99, 1.5, -0.0, 1e300, '', ' ', 'a', 'A::b', '12', '-1.5', '0x',
  '%s%d', '%', '1..3', 'a.b', '/', 'a/b', '(', '\\\\', "é\\n", "\\u0000", '::1', 'File[a]', '1.0.0', '{"a": 1}',
  'encode', 'md5', '$x', '%{a}', [], [1, 'a'], ['b', 'a'], [[1, 2], [3]], [undef], [{}], {}, {a => 1}, {1 => [],
  [] => {}}, {a => {b => undef}}, {strategy => deep}, {name => 'a'}, {value => 'a'}, {from => 1}, {format => 1},
  /a(b)?/, Binary('/w=='), Sensitive('s'), Deferred('a'), SemVer('1.0.0'), SemVerRange('1.x'), Timespan(1),
  Timestamp(1), URI('a:b'), [1].reverse_each, Error('e'), File['a'], Class['a'], File, Integer, Integer[1, 2],
  Float, String, Array, Hash, Enum[a], Pattern[/a/], Struct[{a => Any}], Tuple[Any], Optional[Boolean], Timestamp,
  Timespan, SemVer, SemVerRange, Binary, URI, Regexp, Numeric, Init, Data, Type, Variant, Resource, Class, Object,
  Error, Callable, Collection, NotUndef, Sensitive, Iterator, Deferred, Boolean,
]"""
# These run programs, or leave by design.
LEFT_OUT = {"generate", "validate_cmd", "break", "next", "return", "call"}
OPERATORS = "+ - * / % << >> == < >= =~ in".split()


class Bench:
    def __init__(self, site):
        self.site = site
        self.values = self.run(SAMPLES, [])

    def run(self, code, arguments, cache={}):  # noqa: B006
        node = Node(name="n")
        compilation = new_compilation(node, self.site.compiler.open(node, source=Standalone()))
        if code not in cache:
            cache[code] = parse(Source("a.pp", code)).body
        with compilation.guarded():
            return evaluate(cache[code], compilation.top.child(dict(zip("abc", arguments, strict=False))))

    def survives(self, code, arguments):
        """Whether it gave a value. Anything but a value or a CompileError fails the test."""
        try:
            value = self.run(code, arguments)
            to_text(value), encode(value)
        except CompileError as error:
            assert str(error)
            return False
        except Exception as error:
            error.add_note(f"{code} with {arguments!r}")
            raise
        return True


@pytest.fixture
def bench(new_site):
    return Bench(new_site(puppet_version=7))


@pytest.mark.scenario
def test_no_arguments_give_a_function_a_traceback(bench):
    chance, worked = random.Random(1), set()
    for name in sorted(set(native_names()) - LEFT_OUT):
        for count, block in itertools.product(range(4), ["", "|$x| { $x }", "|$x, $y| { $y }"]):
            for _ in range(1 if count == 0 else 4 if block else 25):
                code = f"{name}({', '.join(['$a', '$b', '$c'][:count])}) {block}"
                if bench.survives(code, chance.choices(bench.values, k=count)):
                    worked.add(name)
    assert len(worked) > 130


@pytest.mark.scenario
def test_no_operands_give_a_traceback(bench):
    chance = random.Random(2)
    codes = [
        *(f"$a {symbol} $b" for symbol in OPERATORS),
        "$a[$b]",
        "$a[$b, $c]",
        "-$a",
        "new($a, $b)",
        "new($a, $b, $c)",
    ]
    codes += [
        "String($a, $b)",
        "type($a, reduced)",
        "{ $a => 1 }[$b]",
        "$a ? { $b => 1 }",
        "notify { $a: * => $b }",
        "$a -> $b",
    ]
    for code in codes:
        assert (
            sum(bench.survives(code, chance.choices(bench.values, k=3)) for _ in range(600))
            or "new" in code
            or "notify" in code
        ), code


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("stdlib::crc32('abc')", "352441c2"),
        ("stdlib::sha256(Sensitive('')) == sha256('')", True),
        ("stdlib::nested_values({a => 1, b => {c => [2]}})", [1, [2]]),
        ("['bb', 'a'].stdlib::sort_by |$w| { $w.length }", ["a", "bb"]),
        ("{a => 2, b => 1}.stdlib::sort_by |$k, $v| { $v }.keys", ["b", "a"]),
        ("[stdlib::has_function('stdlib::to_json'), stdlib::has_function('none')]", [True, False]),
        ("stdlib::has_interface_with('ipaddress', '192.0.2.1')", True),
        ("stdlib::os_version_gte('Debian', '11')", True),
        ("stdlib::ensure(false, 'service')", "stopped"),
        ("stdlib::merge({a => 1}, {b => 2})", {"a": 1, "b": 2}),
        ("deprecation('key', 'only a warning', false)", None),
    ],
)
def test_stdlib_9_works_without_the_module(site, expression, expected):
    facts = {
        "os": {"name": "Debian", "release": {"major": "12"}},
        "networking": {"interfaces": {"e": {"ip": "192.0.2.1"}}},
    }
    assert site.value(expression, facts=facts) == expected


def test_glob_finds_a_link_that_leads_nowhere(site, tmp_path):
    folder = tmp_path / "links"
    folder.mkdir()
    (folder / "a.conf").symlink_to("gone")
    patterns = [f"{folder}/{name}" for name in ("*.conf", "a.conf", "{a,b}.conf", "b.conf")]
    site.write({"manifests/site.pp": f"notify {{ 'r': message => glob({patterns}) }}"})
    assert site.resources()["Notify[r]"]["message"] == [f"{folder}/a.conf"] * 3


@pytest.mark.parametrize("level", "debug info notice warning err alert emerg crit".split())
def test_each_logging_function_logs_at_its_own_level(site, level):
    logs = site.compile(f"{level}('disk', 90)").logs
    assert [(logged, message) for logged, message, _ in logs] == [(level, "disk 90")]


def test_functions_of_a_later_stdlib_than_the_cases_are_recorded_with(site):
    assert site.value("['ccc', 'a', 'bb'].stdlib::sort_by |$word| { $word.length }") == ["a", "bb", "ccc"]
    assert site.value("stdlib::nested_values({'a' => 1, 'b' => {'c' => 2}})") == [1, 2]
