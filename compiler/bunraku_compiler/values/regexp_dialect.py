"""Ruby's regular expressions, rewritten for the `regex` library. What cannot be rewritten is refused."""

import re
from dataclasses import dataclass

_SETS = {"d": "0-9", "w": "a-zA-Z0-9_", "s": r" \t\r\n\f\v", "h": "0-9a-fA-F"}
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "v": "\v", "a": "\a", "e": "\x1b"}
_ANCHORS = {"A": r"\A", "z": r"\Z", "Z": r"(?=\n?\Z)", "b": r"\b", "B": r"\B", "G": r"\G", "K": r"\K"}
_SEQUENCES = {"R": r"(?>\r\n|[\n-\r\x85\u2028\u2029])", "X": r"\X"}
# Unlike Python's, Ruby's ^ does not match after a final newline.
_LINE_START = r"(?:\A|^(?!\Z))"

_CHARACTER = re.compile(r"x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F ]+)\}|([0-7]{1,3})|(?:c|C-)(.)")
_PROPERTY = re.compile(r"([pP])\{(\^?)([\w -]+)\}")
_REFERENCE = re.compile(r"([kg])[<']([-+]?\w+)[>']|([1-9][0-9]?)(?![0-9])")
_INTERVAL = re.compile(r"\{(?:([0-9]{1,6})(,([0-9]{0,6}))?|,([0-9]{1,6}))\}")
_OPTIONS = re.compile(r"\(\?([imx]*)(?:-([imx]*))?([:)])")
_IGNORES_CASE = re.compile(r"\(\?[a-z]*i")
_NAMED = re.compile(r"\(\?[<']([A-Za-z_]\w*)[>']")
_OPENER = re.compile(r"\(\?(?:[=!>]|<[=!]|\(\w+\))")
_POSIX = re.compile(r"\[:\^?[a-z]+:\]")
_MAX_DEPTH = 100


class DialectError(ValueError):
    pass


@dataclass(slots=True)
class _Group:
    start: int
    extended: bool
    # Opened by `(?i)`, which lasts to the end of the group around it.
    implicit: bool = False


def translate(source: str, flags: str = "") -> str:
    """The pattern for `regex.V1 | regex.MULTILINE`. `flags` holds any of Ruby's i, m and x."""
    body = _Translation(source, "x" in flags).run()
    options = flags.replace("m", "s").replace("x", "")
    pattern = f"(?{options}:{body})" if options else body
    # `regex` lets one character match two, as ß does ss, only if the pattern as a whole is said to ignore case.
    return f"(?i)(?-i:{pattern})" if _IGNORES_CASE.search(pattern) else pattern


def _literal(character: str) -> str:
    return character if character.isalnum() or ord(character) > 127 else f"\\x{ord(character):02x}"


class _Translation:
    def __init__(self, source: str, extended: bool) -> None:
        self.source = source
        self.index = 0
        self.out: list[str] = []
        self.groups = [_Group(0, extended)]
        self.atom: int | None = None  # where in `out` the thing that a quantifier would repeat starts
        self.repeated = False
        self.captures = 0
        self.has_names = bool(_NAMED.search(re.sub(r"\\.", "", source)))

    def run(self) -> str:
        while self.index < len(self.source):
            self._step(self.source[self.index])
        self._close_implicit()
        if len(self.groups) > 1:
            raise DialectError("a ( is never closed")
        return "".join(self.out)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.source, self.index):
            self.index = found.end()
        return found

    def _skip(self, text: str) -> bool:
        if found := self.source.startswith(text, self.index):
            self.index += len(text)
        return found

    def _skip_past(self, end: str) -> None:
        self.index = self.source.find(end, self.index) + 1 or len(self.source)

    def _emit(self, text: str) -> None:
        self.atom, self.repeated = len(self.out), False
        self.out.append(text)

    def _step(self, character: str) -> None:
        if character == "(":
            return self._open()
        if interval := self._take(_INTERVAL):
            exact = interval[1] and not interval[2]
            return self._repeat(interval[0] + ("?" if not exact and self._skip("?") else ""))
        self.index += 1
        if character == ")":
            self._close()
        elif character in "*+?":
            self._repeat(character + next((mode for mode in "?+" if self._skip(mode)), ""))
        elif character == "[":
            self._emit(self._set(1))
        elif character == "\\":
            self._emit(self._escape())
        elif character == "|":
            self.out.append("|")
            self.atom = None
        elif self.groups[-1].extended and character == "#":
            self._skip_past("\n")
        elif not (self.groups[-1].extended and character in " \t\r\n\f\v"):
            self._emit({"^": _LINE_START, "$": "$", ".": "."}.get(character) or _literal(character))

    def _repeat(self, quantifier: str) -> None:
        if self.atom is None:
            raise DialectError(f"{quantifier} has nothing to repeat")
        if self.repeated:
            self.out[self.atom :] = ["(?:", *self.out[self.atom :], ")"]
        self.out.append(quantifier)
        self.repeated = True

    def _open(self) -> None:
        if self._skip("(?#"):
            return self._skip_past(")")
        group = _Group(len(self.out), self.groups[-1].extended)
        if options := self._take(_OPTIONS):
            on, off = options[1], options[2] or ""
            group.extended = "x" not in off and (group.extended or "x" in on)
            group.implicit = options[3] == ")"
            on, off = (letters.replace("x", "").replace("m", "s") for letters in (on, off))
            text = f"(?{on}-{off}:" if off else f"(?{on}:"
        elif named := self._take(_NAMED):
            self.captures += 1
            text = f"(?P<{named[1]}>"
        elif opener := self._take(_OPENER):
            text = opener[0]
        elif self._skip("(?"):
            raise DialectError(f"the group (?{self.source[self.index : self.index + 1]} is not supported")
        else:
            self.index += 1
            self.captures += not self.has_names
            text = "(?:" if self.has_names else "("
        if len(self.groups) > _MAX_DEPTH:
            raise DialectError(f"groups nest deeper than {_MAX_DEPTH}")
        self.groups.append(group)
        self.out.append(text)
        self.atom = None

    def _close_implicit(self) -> None:
        while self.groups[-1].implicit:
            self.groups.pop()
            self.out.append(")")

    def _close(self) -> None:
        self._close_implicit()
        if len(self.groups) == 1:
            raise DialectError("a ) closes nothing")
        self.out.append(")")
        self.atom, self.repeated = self.groups.pop().start, False

    def _escape(self) -> str:
        letter = self.source[self.index : self.index + 1]
        if known := _ANCHORS.get(letter) or _SEQUENCES.get(letter):
            self.index += 1
            return known
        found = _REFERENCE.match(self.source, self.index)
        if found and (not found[3] or int(found[3]) <= max(self.captures, 9)):
            self.index = found.end()
            target = found[2] or found[3]
            if target[0] == "-" and target[1:].isdigit():
                target = str(self.captures + 1 + int(target))
            if found[1] == "g":
                return f"(?{target})" if target[-1].isdigit() and not target[0].isalpha() else f"(?&{target})"
            return f"\\g<{target}>"
        return self._class_escape() or "".join(map(_literal, self._characters()))

    def _class_escape(self) -> str | None:
        letter = self.source[self.index : self.index + 1]
        if letter.lower() in _SETS:
            self.index += 1
            return f"[{'^' * letter.isupper()}{_SETS[letter.lower()]}]"
        if found := self._take(_PROPERTY):
            return f"\\{'P' if (found[1] == 'P') != bool(found[2]) else 'p'}{{{found[3]}}}"
        return None

    def _characters(self) -> str:
        if found := self._take(_CHARACTER):
            if found[5]:
                return chr(ord(found[5]) & 0x1F)
            digits = (found[1] or found[2] or found[3] or found[4]).split()
            codes = [int(each, 8 if found[4] else 16) for each in digits]
            if not codes or max(codes) > 0x10FFFF:
                raise DialectError(f"\\{found[0]} is not a character")
            return "".join(map(chr, codes))
        if self.index == len(self.source):
            raise DialectError("it ends with a backslash")
        letter = self.source[self.index]
        self.index += 1
        if letter == "u":
            raise DialectError("\\u needs four hexadecimal digits")
        return _CONTROLS.get(letter, letter)

    def _set(self, depth: int) -> str:
        if depth > _MAX_DEPTH:
            raise DialectError(f"character classes nest deeper than {_MAX_DEPTH}")
        negation = "^" if self._skip("^") else ""
        operands: list[list[str]] = [[]]
        first = True
        while first or not self._skip("]"):
            first = False
            if self._skip("&&"):
                operands.append([])
                continue
            member, single = self._member(depth)
            if single and self.source[self.index : self.index + 2] != "-]" and self._skip("-"):
                last, single = self._member(depth)
                member += ("-" if single else r"\-") + last
            operands[-1].append(member)
        sets = ["".join(members) for members in operands if members]
        if not sets:
            raise DialectError("a character class is empty")
        return f"[{negation}{sets[0] if len(sets) == 1 else '&&'.join(f'[{each}]' for each in sets)}]"

    def _member(self, depth: int) -> tuple[str, bool]:
        """The next part of a character class, and whether it is one character."""
        if self.index == len(self.source):
            raise DialectError("a [ is never closed")
        if posix := self._take(_POSIX):
            return posix[0], False
        character = self.source[self.index]
        self.index += 1
        if character == "[":
            return self._set(depth + 1), False
        if character != "\\":
            return _literal(character), True
        if self._skip("b"):
            return r"\x08", True
        if members := self._class_escape():
            return members, False
        return "".join(map(_literal, self._characters())), True
