"""Runs the grammar over the lexer's tokens, and words its errors."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, UnexpectedToken
from lark.lexer import Lexer

from bunraku_compiler.errors import CompileError, Source
from bunraku_compiler.syntax.builder import Builder
from bunraku_compiler.syntax.definitions import Program
from bunraku_compiler.syntax.lexer import Token, tokenize
from bunraku_compiler.values.text import brief

GRAMMAR = Path(__file__).with_name("grammar.lark")

_CLOSED_BY = {
    **dict.fromkeys(["LBRACE", "_CHOICES"], "_RBRACE"),
    **dict.fromkeys(["LPAREN", "_GROUP"], "_RPAREN"),
    **dict.fromkeys(["LBRACK", "LISTSTART"], "_RBRACK"),
}
_BUILDER = Builder()


class _NoLexer(Lexer):
    """Tokens are fed to the parser one by one, so lark has no text to read."""

    def __init__(self, _configuration: object) -> None:
        pass

    def lex(self, *_: Any) -> Iterator[Any]:
        return iter(())


@cache
def load_tables(cache_file: Path | None = None) -> Lark:
    return Lark(
        GRAMMAR.read_text(),
        parser="lalr",
        lexer=_NoLexer,
        start=["manifest", "template"],
        transformer=_BUILDER,
        cache=str(cache_file) if cache_file else False,
    )


def parse(source: Source, template: bool = False, max_nesting: int = 200, tables: Path | None = None) -> Program:
    tokens = tokenize(source, template, max_nesting)
    literals = (token.value for token in tokens if token.type == "LITERAL")
    source.templates = frozenset(text for text in literals if type(text) is str and "<%" in text)
    tokens.append(Token("$END", None, (source, len(source.text.rstrip()))))
    _BUILDER.begin(source)
    state: Any = load_tables(tables).parse_interactive(start="template" if template else "manifest").parser_state
    try:
        for token in tokens[:-1]:
            state.feed_token(token)
        program: Program = state.feed_token(tokens[-1], True)
    except UnexpectedToken as error:
        raise _syntax_error(tokens, tokens.index(error.token), error.expected) from None
    return program


def _syntax_error(tokens: list[Token], index: int, expected: set[str]) -> CompileError:
    token, unclosed = tokens[index], []
    for earlier in tokens[:index]:
        if earlier.type in _CLOSED_BY:
            unclosed.append(earlier)
        elif unclosed and earlier.type == _CLOSED_BY[unclosed[-1].type]:
            unclosed.pop()
    where = "the end of the file" if token.type == "$END" else "this text"
    if token.type not in ("$END", "LITERAL", "TEXT_TAG"):
        where = brief(f"{'$' * (token.type == 'VARIABLE')}{token.value}")
    hint = ""
    if token.type == "PIPE" and tokens[index - 1].type == "TEXT_TAG":
        hint = ". A template's parameters must come before any text: write <%- | ... | -%> on its first line"
    elif "_COMMA" in expected and unclosed and token.type in ("NAME", "LITERAL", "VARIABLE", "TYPENAME", "QUOTE"):
        hint = ". Is a comma missing before it?"
    error = CompileError(f"Syntax error at {where}{hint}", token.position)
    if unclosed and (token.type == "$END" or token.type in _CLOSED_BY.values()):
        error.within(f"the last {unclosed[-1].value} that is still open is", unclosed[-1].position)
    return error
