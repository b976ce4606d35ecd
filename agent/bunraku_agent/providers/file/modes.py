"""File modes, numeric and symbolic."""

import re

MODE_PATTERN = r"0?[0-7]{1,4}|[ugoa]*([-=+][rwxXstugo]*)+(,[ugoa]*([-=+][rwxXstugo]*)+)*"
_SHIFTS = {"u": 6, "g": 3, "o": 0}
_SPECIAL = {"u": 0o4000, "g": 0o2000, "o": 0o1000}
_BITS = {"r": 4, "w": 2, "x": 1}


def wanted_mode(mode: str, current: int, is_directory: bool) -> int:
    if mode.isdigit():
        bits = int(mode, 8)
        # Whoever may list a directory may enter it.
        return bits | (bits & 0o444) >> 2 if is_directory else bits
    searchable = is_directory or bool(current & 0o111)
    for clause in mode.split(","):
        who = re.split(r"[-=+]", clause)[0]
        classes = "ugo" if not who or "a" in who else who
        for operator, letters in re.findall(r"([-=+])([rwxXstugo]*)", clause):
            bits = sum(_bits(each, letters, current, searchable) for each in set(classes))
            if operator == "=":
                current &= ~sum(7 << _SHIFTS[each] for each in set(classes))  # Unlike chmod, Puppet keeps setuid.
            current = current & ~bits if operator == "-" else current | bits
    return current


def _bits(who: str, letters: str, current: int, searchable: bool) -> int:
    bits = 0
    for letter in letters:
        if letter in _SHIFTS:
            bits |= (current >> _SHIFTS[letter] & 7) << _SHIFTS[who]
        elif letter in _BITS or (letter == "X" and searchable):
            bits |= _BITS[letter.lower()] << _SHIFTS[who]
        elif letter == ("t" if who == "o" else "s"):
            bits |= _SPECIAL[who]
    return bits
