import contextlib
import logging

import lark
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bunraku_compiler.errors import CompileError, Source
from bunraku_compiler.evaluator.dispatch import EVALUATORS
from bunraku_compiler.syntax import parser
from bunraku_compiler.syntax.cache import TreeCache
from bunraku_compiler.syntax.definitions import ContainerDefinition, Definition
from bunraku_compiler.syntax.expressions import Expression
from bunraku_compiler.values.regexp import Regexp

PIECES = [
    *"$a $::b::c $1 a a::b A::B if else elsif unless case class define node function type inherits default".split(),
    *'undef true and or in include 1 0x1f 1.5 09 \'x\' "x${a}" "${ /a/ @(E) @("E"/L) E |-E'.split(),
    *"{ } [ ] ( ) , ; : . ? => +> = += -> <~ | <| |> <<| |>> @ @@ * - ! == =~ << >>".split(),
    *"# /* */ <% <%= <%- -%> %> \\".split(),
    *("\n", "\r\n", " ", "é", "\ufeff", "\0"),
]


@pytest.mark.forge
def test_every_file_of_the_forge_modules_parses(forge):
    files = [*forge.rglob("*.pp"), *forge.rglob("*.epp")]
    for file in files:
        parser.parse(Source(str(file), file.read_text()), template=file.suffix == ".epp")
    assert len(files) > 1300


def test_the_grammar_has_only_the_conflicts_that_were_looked_at(caplog):
    """lark shifts in silence. Each of these prefers to go on with an expression, as Puppet does."""
    with caplog.at_level(logging.DEBUG, "lark"):
        lark.Lark(
            parser.GRAMMAR.read_text(), parser="lalr", lexer=parser._NoLexer, start=["manifest", "template"], debug=True
        )
    assert caplog.text.count("Shift/Reduce conflict") == 21


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1 == 1 ? { true => 'a', default => 'b' }", "a"),
        ("1 ? { 1 => 2 } + 1", 3),
        ("1 + 1 ? { 2 => 5 } * 2", 10),
        ("1 ? { 1 => 'a' }.upcase", "A"),
        ("1 ? { 1 => [7, 8] }[1]", 8),
        ("false or 1 ? { 1 => false }", False),
        ("1 ? 1 => 2", 2),
        ("-[3][0].abs * 2", -6),
    ],
)
def test_precedence_around_selectors(site, expression, expected):
    assert site.value(expression) == expected


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=14), st.sampled_from(["", " "]), st.booleans())
@pytest.mark.scenario
def test_any_text_parses_or_gives_a_located_error(pieces, gap, template):
    try:
        parser.parse(Source("a.pp", gap.join(pieces)), template)
    except CompileError as error:
        assert str(error).startswith("a.pp:")


@settings(max_examples=1000)
@given(
    st.lists(
        st.sampled_from(
            [
                *r"a b 1 . ^ $ | ( ) (?: (?i) (?x) (?<n> (?<= [ ] [^ && - * + ? { } {1,2} {,2}".split(),
                *r"\\ \d \h \k<n> \g<1> \1 \p{L} \u{e9} \Z [:alpha:] #".split(),
                " ",
            ]
        ),
        max_size=8,
    )
)
def test_any_pattern_compiles_or_is_refused(pieces):
    with contextlib.suppress(CompileError):
        found = Regexp("".join(pieces)).search("ab 1é\n")
        assert found is None or found[0] in "ab 1é\n"


def test_deep_nesting_is_refused_by_its_limit(site):
    assert "max_nesting" in site.error("$a = " + "[" * 100_000)


def test_a_cached_tree_serves_another_file_with_the_same_text(site):
    TreeCache(site.settings).parse(Source("one.pp", "\n$x = 1"))
    tree = TreeCache(site.settings).parse(Source("two.pp", "\n$x = 1"))
    source, offset = tree.body.statements[0].position
    assert source.locate(offset) == ("two.pp", 2, 4)


def test_a_damaged_cache_is_not_believed(new_site, tmp_path):
    assert new_site(cache_dir=tmp_path / "cache").value("'hello'") == "hello"
    (file,) = (each for each in (tmp_path / "cache").glob("*/*") if b"hello" in each.read_bytes())
    file.write_bytes(file.read_bytes().replace(b"hello", b"hellp"))
    assert new_site(cache_dir=tmp_path / "cache").value("'hello'") == "hello"


def test_a_cache_folder_that_others_can_reach_is_not_used(new_site, tmp_path):
    (tmp_path / "open").mkdir(0o755)
    assert new_site(cache_dir=tmp_path / "open").value("1 + 1") == 2
    assert not list((tmp_path / "open").iterdir())


def test_a_comment_may_not_hide_a_file_whose_lines_end_in_cr(site):
    assert "lone CR" in site.error("# Web servers\rnotify { 'a': }\r")
    assert "Notify[a]" in site.resources("# Web servers\r\nnotify { 'a': }\r\n")


def test_every_kind_of_node_has_an_evaluator():
    def below(kind):
        # `dataclass` makes a class anew for its slots, and the first lingers until it is collected.
        current = [each for each in kind.__subclasses__() if "__slots__" in vars(each)]
        return {each for child in current for each in (child, *below(child))}

    assert below(Expression) - EVALUATORS.keys() == {Definition, ContainerDefinition}
