"""Translates PostgreSQL's regular expressions for the `regex` library. Both databases refuse what this refuses."""

import re
from functools import lru_cache

import regex

from bunraku_pdb.errors import QueryError, brief

_LONGEST = 20_000  # characters, with each counted repeat written out
_DEEPEST = 50
_WORD = r"[\p{L}\p{Nd}_]"
_CLASSES = {
    "alnum": r"\p{L}\p{Nd}",
    "alpha": r"\p{L}",
    "ascii": r"\x00-\x7f",
    "blank": r" \t",
    "cntrl": r"\p{Cc}",
    "digit": "0-9",
    "graph": "[:graph:]",
    "lower": r"\p{Ll}",
    "print": "[:print:]",
    "punct": r"\p{P}\p{S}",
    "space": r"\s",
    "upper": r"\p{Lu}",
    "word": r"\p{L}\p{Nd}_",
    "xdigit": "0-9A-Fa-f",
}
_SHORTHANDS = {"d": "digit", "s": "space", "w": "word"}
_CHARACTERS = {"a": "\a", "b": "\b", "B": "\\", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_WORD_START, _WORD_END = f"(?<!{_WORD})(?={_WORD})", f"(?<={_WORD})(?!{_WORD})"
_CONSTRAINTS = {
    r"\A": r"\A",
    r"\Z": r"\Z",
    r"\m": _WORD_START,
    r"\M": _WORD_END,
    r"\y": f"(?:{_WORD_START}|{_WORD_END})",
    r"\Y": f"(?!{_WORD_START}|{_WORD_END})",
    "[[:<:]]": _WORD_START,
    "[[:>:]]": _WORD_END,
}
_OPTIONS = re.compile(r"(?:\*\*\*:)?(?:\(\?([a-z]+)\))?")
_CONSTRAINT = re.compile("|".join(map(re.escape, _CONSTRAINTS)))
_GROUP = re.compile(r"\((?:\?(?::|<?[=!]))?")
_COMMENT = re.compile(r"\(\?#[^)]*\)")
_SPACING = re.compile(r"\s+|#[^\n]*")
_QUANTIFIER = re.compile(r"(?:[*+?]|\{([0-9]{1,9})(?:,([0-9]{0,9}))?\})\??")
_BOUND_START = re.compile(r"\{[0-9]")
_BACK_REFERENCE = re.compile(r"\\([1-9])(?![0-9])")
_SHORTHAND = re.compile(r"\\([dswDSW])")
_CLASS = re.compile(r"\[:([a-z]*):\]")
_ELEMENT = re.compile(r"\[([.=])(.)\1\]", re.DOTALL)
_ESCAPE = re.compile(
    r"\\(?:(x[0-9a-fA-F]+|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(0[0-7]{0,2}|[1-3][0-7]{2})|c(.)|(.))", re.S
)
_RANGE = re.compile(r"-(?!\])")


@lru_cache(maxsize=8192)
def compile_regex(pattern: str) -> regex.Pattern[str]:
    try:
        translation = _Translation(pattern)
        flags = regex.V1 | (regex.IGNORECASE if translation.ignores_case else 0)
        return regex.compile(f"(?-f:{translation.whole()})", flags, cache_pattern=False)
    except (ValueError, regex.error) as error:
        raise QueryError(f"{brief(pattern)} is not a valid regular expression: {error}", about=pattern) from None


def anchored(pattern: str) -> str:
    """A pattern for the whole of a text."""
    compile_regex(pattern)
    options = _OPTIONS.match(pattern)
    start = options.end() if options else 0
    return f"{pattern[:start]}^(?:{pattern[start:]})$"


class _Translation:
    def __init__(self, pattern: str) -> None:
        if len(pattern) > _LONGEST:
            raise ValueError(f"it is longer than {_LONGEST} characters")
        self._pattern, self._at = pattern, 0
        found = self._take(_OPTIONS)
        options = (found and found[1]) or ""
        if pattern.startswith("***="):
            options, self._at = "q", 4
        if unknown := set(options) - set("cimnpqstwx"):
            raise ValueError(f"the option '{min(unknown)}' is not supported")

        def last(letters: str) -> str:
            return next((letter for letter in reversed(options) if letter in letters), letters[0])

        self.ignores_case = last("ci") == "i"
        self._literal = "q" in options
        self._spaced = last("tx") == "x"
        self._stops_at_lines = last("smnpw") in "mnp"
        self._anchors_at_lines = last("smnpw") in "mnw"

    def whole(self) -> str:
        if self._literal:
            return "".join(map(_escaped, self._pattern[self._at :]))
        text, size = self._alternatives(0)
        if self._at < len(self._pattern):
            raise ValueError("its parentheses are not balanced")
        if size > _LONGEST:
            raise ValueError("it is too complex")
        return text

    def _take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        if found := token.match(self._pattern, self._at):
            self._at = found.end()
        return found

    def _skip(self, text: str) -> bool:
        found = self._pattern.startswith(text, self._at)
        self._at += len(text) * found
        return found

    def _peek(self) -> str:
        while self._take(_COMMENT) or (self._spaced and self._take(_SPACING)):
            pass
        return self._pattern[self._at : self._at + 1]

    def _alternatives(self, depth: int) -> tuple[str, int]:
        if depth > _DEEPEST:
            raise ValueError("it nests too deeply")
        parts, total = [], 0
        while self._peek() not in ("", ")"):
            text, size = ("|", 1) if self._skip("|") else self._piece(depth)
            parts.append(text)
            total += size
        return "".join(parts), total

    def _piece(self, depth: int) -> tuple[str, int]:
        if found := self._take(_CONSTRAINT):
            return _CONSTRAINTS[found[0]], 1
        if self._skip("^"):
            return r"(?<![^\n])" if self._anchors_at_lines else r"\A", 1
        if self._skip("$"):
            return r"(?![^\n])" if self._anchors_at_lines else r"\Z", 1
        if group := self._take(_GROUP):
            inner, size = self._alternatives(depth + 1)
            if not self._skip(")"):
                raise ValueError("its parentheses are not balanced")
            text = f"{group[0]}{inner})"
            if group[0][-1] in "=!":
                return text, size
        else:
            text, size = self._atom(), 1
        if not (self._peek() and (repeat := self._take(_QUANTIFIER))):
            return text, size
        least = int(repeat[1] or 1)
        most = int(repeat[2] or least)
        if not least <= most <= 255:
            raise ValueError("a repeat count is out of order, or above 255")
        return text + repeat[0], max(size, 1) * max(most, 1)

    def _atom(self) -> str:
        if self._take(_QUANTIFIER) or self._take(_BOUND_START):
            raise ValueError("a quantifier is malformed, or has nothing to repeat")
        if self._skip("."):
            return r"[^\n]" if self._stops_at_lines else r"(?s:.)"
        if self._skip("["):
            return self._bracket()
        if found := self._take(_BACK_REFERENCE):
            return f"(?:\\{found[1]})"
        return self._shorthand() or _escaped(self._character())

    def _shorthand(self) -> str | None:
        found = self._take(_SHORTHAND)
        return found and f"[{'^' * found[1].isupper()}{_CLASSES[_SHORTHANDS[found[1].lower()]]}]"

    def _bracket(self) -> str:
        negated = self._skip("^")
        members: list[str] = []
        while not (members and self._skip("]")):
            if members and self._take(_RANGE):
                raise ValueError("a range has no single character at its start")
            if found := self._take(_CLASS):
                if found[1] not in _CLASSES:
                    raise ValueError(f"there is no class {found[0]}")
                members.append(_CLASSES["alpha" if self.ignores_case and found[1] in ("lower", "upper") else found[1]])
            else:
                members.append(self._shorthand() or self._range())
        newline = r"\n" if negated and self._stops_at_lines else ""
        return f"[{'^' * negated}{''.join(members)}{newline}]"

    def _range(self) -> str:
        first = self._member()
        last = self._member() if self._take(_RANGE) else first
        if last < first:
            raise ValueError("a range runs backwards")
        return _escaped(first) if first == last else f"{_escaped(first)}-{_escaped(last)}"

    def _member(self) -> str:
        if found := self._take(_ELEMENT):
            return found[2]
        if self._pattern.startswith(("[:", "[.", "[="), self._at):
            raise ValueError("a class or a collating element is malformed, or not supported")
        return self._character()

    def _character(self) -> str:
        found = self._take(_ESCAPE)
        if not found:
            character = self._pattern[self._at : self._at + 1]
            if character in ("", "\\"):
                raise ValueError("it ends too soon")
            self._at += 1
            return character
        hexadecimal, octal, control, other = found.groups()
        if hexadecimal or octal:
            return chr(min(int(hexadecimal[1:], 16) if hexadecimal else int(octal, 8), 0x110000))
        if control:
            return chr(ord(control) & 31)
        if other.isascii() and other.isalnum() and other not in _CHARACTERS:
            raise ValueError(f"there is no escape \\{other}")
        return _CHARACTERS.get(other, str(other))


def _escaped(character: str) -> str:
    return character if character.isalnum() else f"\\U{ord(character):08x}"
