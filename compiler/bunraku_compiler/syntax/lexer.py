"""Text to tokens. Whatever depends on spacing or on the token before is settled here, to keep the grammar LALR."""

import re
import sys
from bisect import bisect_right
from collections.abc import Callable

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError, Position, Source
from bunraku_compiler.values.basic import MAX_INTEGER, parse_number
from bunraku_compiler.values.regexp import Regexp

_BLANK = r" \t\r\xa0\u1680\u2000-\u200a\u202f\u205f\u3000"
_TOKEN = re.compile(
    rf"""(?:[{_BLANK}]+|\#[^\n]*)*(?:
      (?P<word>(?:(?:::)?[a-z_](?:[\w-]*\w)?)(?:::[a-z_](?:[\w-]*\w)?)*)
    | (?P<variable>\$(?:::)?(?:\w+::)*\w+)
    | (?P<newline>\n)
    | (?P<single>'[^'\\]*(?:\\.[^'\\]*)*')
    | (?P<typename>(?:::)?[A-Z]\w*(?:::[A-Z]\w*)*)
    | (?P<number>[0-9]\w*(?:\.[0-9]\w*)?(?:(?<=[0-9][eE])-[0-9]+)?)
    | (?P<symbol><<\||\|>>|-?%>|@[@(]|/\*|[-=+~|]>|<[-~|=<]|[=!]~|[-+=!>]=|>>|.)
    | (?P<end>))""",
    re.VERBOSE | re.ASCII | re.DOTALL,
)
_SYMBOLS = {
    **dict.fromkeys(["+", "/", "%", "<<", "==", "!=", "=~", "!~", "<", "<=", ">", ">="], "OPERATOR"),
    **dict.fromkeys(["->", "~>", "<-", "<~"], "ARROW"),
    **dict.fromkeys(["=", "+=", "-="], "ASSIGN"),
    **dict.fromkeys(["@", "@@"], "VIRTUAL"),
    **dict.fromkeys(["<|", "<<|"], "QUERY"),
    **dict.fromkeys(["|>", "|>>"], "END_QUERY"),
    "-": "MINUS",
    "*": "STAR",
    "!": "NOT",
    ">>": "RSHIFT",
    "=>": "FARROW",
    "+>": "PARROW",
    "?": "QUESTION",
    ",": "_COMMA",
    ":": "_COLON",
    ";": "_SEMICOLON",
    ".": "_DOT",
    "|": "PIPE",
    "(": "LPAREN",
    ")": "_RPAREN",
    "[": "LBRACK",
    "]": "_RBRACK",
    "{": "LBRACE",
    "}": "_RBRACE",
}
_KEYWORDS = {
    **{word: word.upper() for word in ("case", "class", "define", "if", "unless", "node", "private", "attr")},
    **{word: f"_{word.upper()}" for word in ("else", "elsif", "inherits")},
    **dict.fromkeys(["and", "or", "in"], "OPERATOR"),
}
# These two are plain words, unless a definition follows.
_DEFINES = {
    "type": re.compile(r"\s+(?:::)?[A-Z]"),
    "function": re.compile(r"\s+[\w:]+\s*(?:[({]|>>)"),
}
_CONSTANTS = {"true": True, "false": False, "undef": None}
_ENDS_OPERAND = frozenset(
    {"_RPAREN", "_RBRACK", "END_QUERY", "NAME", "TYPENAME", "NUMBER", "LITERAL", "VARIABLE", "_UNQUOTE"}
)
_OPENERS = ("LPAREN", "_GROUP", "LBRACK", "LISTSTART", "LBRACE", "_CHOICES", "QUOTE")
_CLOSERS = ("_RPAREN", "_RBRACK", "_RBRACE", "_UNQUOTE")
_NAME = re.compile(r"(?:::)?[a-z]\w*(?:::[a-z]\w*)*")
_BEFORE_ARROW = re.compile(r"\s*[=+]>")
_REGEX_REST = re.compile(r"[^/\\]*(?:\\.[^/\\]*)*/", re.DOTALL)
_STRING_PART = re.compile(
    r'\\(?:u(?:([0-9a-fA-F]{4})|\{([0-9a-fA-F]{1,6})\})|(\r\n|.))|\$(\{|(?:::)?(?:\w+::)*\w+)|"', re.ASCII | re.DOTALL
)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "s": " ", "\n": "", "\r\n": ""}
_QUOTED_ESCAPES = frozenset({*_ESCAPED, *"\\$'\"u"})
_HEREDOC = re.compile(r"([^:/\r\n)]+)(?::[ \t]*([a-z][\w+]+)[ \t]*)?(?:/([\w$]*)[ \t]*)?\)")
_TAG = re.compile(r"<%[-%=#]?|%%>")
_TRIMMED = re.compile(r"[ \t]*\r?\n?")
_COMMENT_REST = re.compile(r".*?(?<!%)%>", re.DOTALL)


class Token:
    __slots__ = ("position", "type", "value")

    def __init__(self, kind: str, value: Value, position: Position) -> None:
        self.type = kind
        self.value: Value = sys.intern(value) if kind in ("NAME", "TYPENAME", "VARIABLE") else value
        self.position = position

    @property
    def nesting(self) -> int:
        """1 if it opens a bracket or a quote, and -1 if it closes one."""
        return (self.type in _OPENERS) - (self.type in _CLOSERS)


def tokenize(source: Source, template: bool = False, max_nesting: int = 200) -> list[Token]:
    if source.text.startswith(("\ufeff", "\udcff\udcfe", "\udcfe\udcff")):
        message = "The file starts with a byte order mark, which Puppet refuses. Save it as UTF-8 without a BOM"
        raise CompileError(message, (Source(source.path), 0))
    if not template and "\n" not in source.text and re.search(r"(?:^|\s)#[^\r#]*\r.", source.text):
        message = "Its lines end in a lone CR, so a comment hides the rest of the file. Save it with LF or CRLF"
        raise CompileError(message, (Source(source.path), 0))
    lexer = _Lexer(source.text, lambda offset: (source, offset), [], max_nesting)
    if template:
        lexer.template()
    else:
        lexer.code()
    return lexer.tokens


class _Lexer:
    def __init__(self, text: str, position: Callable[[int], Position], tokens: list[Token], room: int) -> None:
        self.text = text
        self.position = position
        self.tokens = tokens
        self.room = room  # how many more levels may open
        self.index = 0
        self.after_heredoc = 0  # where the next line really starts, once this one has opened a heredoc

    def _add(self, kind: str, value: object, start: int) -> None:
        self.tokens.append(Token(kind, value, self.position(start)))

    def _error(self, message: str, start: int) -> CompileError:
        return CompileError(message, self.position(start))

    def _nest(self, start: int) -> None:
        self.room -= 1
        if self.room < 0:
            raise self._error("This nests deeper than the setting max_nesting allows", start).coded("limit")

    def code(self, closers: tuple[str, ...] = ()) -> str | None:
        """Reads to the end, or past one of the closers, which it returns."""
        braces = 0
        while (found := _TOKEN.match(self.text, self.index)) and (kind := found.lastgroup) != "end":
            assert kind is not None
            text, start, self.index = found[kind], found.start(kind), found.end()
            if kind == "symbol":
                if text in closers and (text != "}" or braces == 0):
                    return text
                braces += (text == "{") - (text == "}")
                self._symbol(text, start)
            elif kind == "word":
                self._word(text, start)
            elif kind == "variable":
                self._add("VARIABLE", text[1:], start)
            elif kind == "single":
                self._add("LITERAL", re.sub(r"\\([\\'])", r"\1", text[1:-1]) if "\\" in text else text[1:-1], start)
            elif kind == "typename":
                self._add("TYPENAME", text, start)
            elif kind == "number":
                self._number(text, start)
            elif self.after_heredoc:
                self.index, self.after_heredoc = self.after_heredoc, 0
        return None

    def _previous(self) -> str:
        return self.tokens[-1].type if self.tokens else ""

    def _word(self, word: str, start: int) -> None:
        if word in _CONSTANTS:
            self._add("LITERAL", _CONSTANTS[word], start)
        elif word == "default":
            self._add("DEFAULT", word, start)
        elif word in _KEYWORDS and not _BEFORE_ARROW.match(self.text, self.index) and self._previous() != "_DOT":
            self._add(_KEYWORDS[word], word, start)
        elif word in _DEFINES and _DEFINES[word].match(self.text, self.index) and self._previous() != "_DOT":
            self._add(word.upper(), word, start)
        else:
            self._add("NAME" if _NAME.fullmatch(word) else "WORD", word, start)

    def _number(self, text: str, start: int) -> None:
        number = parse_number(text)
        if number is None:
            hint = " A leading 0 makes it octal." if text.isdigit() and text[0] == "0" else " Text needs quotes."
            raise self._error(f"'{text[:50]}' is not a valid number.{hint}", start)
        if type(number) is int and number > MAX_INTEGER:
            raise self._error(f"{text} is too large for a 64-bit Integer", start)
        self._add("NUMBER", number, start)

    def _symbol(self, text: str, start: int) -> None:
        kind = _SYMBOLS.get(text)
        if text in "([{":
            self._nest(start)
            if text == "{" and self._previous() == "QUESTION":
                kind = "_CHOICES"
            elif text == "[" and (self.text[start - 1 : start].isspace() or self._previous() in ("", "TEXT_TAG")):
                kind = "LISTSTART"
            elif (text == "(" and not self.text[self.text.rfind("\n", 0, start) + 1 : start].strip()) or (
                text == "(" and self._previous() in ("TEXT_TAG", "_END_RENDER")
            ):
                kind = "_GROUP"
        elif text in ")]}":
            self.room += 1
        elif text == '"':
            return self._string(start, _QUOTED_ESCAPES, quoted=True)
        elif text == "@(":
            return self._heredoc(start)
        elif text == "/*":
            if (end := self.text.find("*/", self.index)) < 0:
                raise self._error("This comment is never closed", start)
            self.index = end + 2
            return None
        elif (
            text == "/"
            and self._previous() not in _ENDS_OPERAND
            and (found := _REGEX_REST.match(self.text, self.index))
        ):
            self.index = found.end()
            return self._add("LITERAL", Regexp(found[0][:-1].replace("\\/", "/")), start)
        if kind is None:
            raise self._error(_unexpected(text), start)
        return self._add(kind, text, start)

    def _string(self, start: int, escapes: frozenset[str], quoted: bool, interpolated: bool = True) -> None:
        """A double-quoted string from here, or with `quoted` off, all of a heredoc's text."""
        first, pieces = len(self.tokens), []
        self._add("QUOTE", '"', start)
        while found := _STRING_PART.search(self.text, self.index):
            pieces.append(self.text[self.index : found.start()])
            self.index = found.end()
            code, escape, variable = found[1] or found[2], found[3], found[4]
            if found[0] == '"' and quoted:
                break
            if variable and interpolated:
                self._add("TEXT", "".join(pieces), start)
                pieces.clear()
                self._interpolation(variable, found.start())
            elif code and "u" in escapes:
                if int(code, 16) > 0x10FFFF or 0xD800 <= int(code, 16) <= 0xDFFF:
                    raise self._error(f"{found[0]} is not a Unicode character", found.start())
                pieces.append(chr(int(code, 16)))
            elif escape in escapes and escape != "u":
                pieces.append(_ESCAPED.get(escape, escape))
            elif escape and not quoted:
                pieces.append("\\")
                self.index = found.start() + 1
            else:
                pieces.append(found[0])
        else:
            if quoted:
                raise self._error("This string is never closed", start)
            pieces.append(self.text[self.index :])
        if len(self.tokens) == first + 1:
            self.tokens[first] = Token("LITERAL", "".join(pieces), self.position(start))
        else:
            self._add("TEXT", "".join(pieces), start)
            self._add("_UNQUOTE", '"', start)

    def _interpolation(self, variable: str, start: int) -> None:
        if variable != "{":
            return self._add("VARIABLE", variable, start)
        self._add("_INTERPOLATE", "${", start)
        first = len(self.tokens)
        self._nest(start)
        if self.code(("}",)) is None:
            raise self._error("This ${ is never closed", start)
        self.room += 1
        # A word or number is a variable where it stands alone, or before `.` or `[`.
        inside = self.tokens[first : first + 2]
        if len(inside) == 1 or (inside and inside[1].type in ("_DOT", "LBRACK")):
            head = inside[0]
            word = type(head.value) is str and head.type not in ("LITERAL", "TYPENAME") and head.value[-1].isalnum()
            if word or head.type == "WORD" or (head.type == "NUMBER" and type(head.value) is int):
                head.type, head.value = "VARIABLE", str(head.value)
        return self._add("_END_INTERPOLATE", "}", self.index - 1)

    def _heredoc(self, start: int) -> None:
        if not (header := _HEREDOC.match(self.text, self.index)) or not header[1].strip('" \t'):
            raise self._error('A heredoc starts as @(TAG), @("TAG":syntax/escapes) or the like', start)
        self.index = header.end()
        tag, letters = header[1].strip(), header[3]
        interpolated = len(tag) > 1 and tag[0] == tag[-1] == '"'
        tag = tag[1:-1].strip() if interpolated else tag
        letters = "trnsuL$" if letters == "" else letters or ""
        if set(letters) - set("trnsuL$") or len(set(letters)) < len(letters):
            raise self._error(f"A heredoc's escapes are t, r, n, s, u, L and $, each once, not '{letters}'", start)
        escapes = {*letters.replace("L", ""), *(["\n", "\r\n"] * ("L" in letters)), *(["\\"] * bool(letters))}
        body = self.after_heredoc or self.text.find("\n", self.index) + 1
        ending = re.compile(rf"(?<![ \t])([ \t]*)(\|[ \t]*)?(-[ \t]*)?{re.escape(tag)}[ \t]*\r?(?:\n|\Z)")
        if not body or not (end := ending.search(self.text, body)):
            raise self._error(f"This heredoc has no line that ends with {tag}", start)
        self.after_heredoc = end.end()
        lines = list(re.compile(r"[^\n]*\n").finditer(self.text, body, end.start()))
        kept = [line[0].removeprefix(end[1] if end[2] else "") for line in lines]
        inner, outer = [0], [line.end() - len(text) for line, text in zip(lines, kept, strict=True)] + [end.start()]
        for text in kept:
            inner.append(inner[-1] + len(text))

        def position(offset: int) -> Position:
            line = bisect_right(inner, offset) - 1
            return self.position(outer[line] + offset - inner[line])

        self._add("HEREDOC", header[2], start)
        text = re.sub(r"\r?\n\Z", "", "".join(kept)) if end[3] else "".join(kept)
        _Lexer(text, position, self.tokens, self.room)._string(0, frozenset(escapes), False, interpolated)

    def template(self) -> None:
        pending, start = "", 0
        while tag := _TAG.search(self.text, self.index):
            pending += self.text[self.index : tag.start()]
            self.index = tag.end()
            if tag[0] in ("<%%", "%%>"):
                pending += tag[0].replace("%%", "%")
                continue
            if tag[0] == "<%-" or self.text.startswith("<%#-", tag.start()):
                pending = pending.rstrip(" \t")
            if tag[0] == "<%#":
                comment = _COMMENT_REST.match(self.text, self.index)
                closer, self.index = (comment[0][-3:], comment.end()) if comment else (None, 0)
            else:
                if pending:
                    self._add("TEXT_TAG", pending, start)
                pending, closer = "", self._tag(tag)
            if closer is None:
                raise self._error(f"This {tag[0]} is never closed", tag.start())
            if closer == "-%>" and (blank := _TRIMMED.match(self.text, self.index)):
                self.index = blank.end()
            start = self.index
        if pending := pending + self.text[self.index :]:
            self._add("TEXT_TAG", pending, start)

    def _tag(self, tag: re.Match[str]) -> str | None:
        if tag[0] == "<%=":
            self._add("RENDER", tag[0], tag.start())
        closer = self.code(("%>", "-%>"))
        if tag[0] == "<%=":
            self._add("_END_RENDER", closer, self.index - 2)
        return closer


def _unexpected(text: str) -> str:
    if text == "'":
        return "This string is never closed"
    if text in "\u2018\u2019\u201c\u201d":
        return f"Syntax error at {text}, a typographic quote. Use ' or \""
    if "\udc80" <= text <= "\udcff" or text == "\0":
        return "The file is not UTF-8 text here"
    return f"Syntax error at {text!r}"
