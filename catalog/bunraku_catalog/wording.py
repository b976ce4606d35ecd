"""Small pieces of text that every report needs."""

from collections.abc import Sequence

_SHOWN_NAMES = 10


def printable(line: str) -> str:
    """Code and nodes choose this text, and must not be able to steer a terminal or to start a new line."""
    if line.isprintable():
        return line
    return "".join(each if each.isprintable() or each == "\t" else ascii(each)[1:-1] for each in line)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def some_of(names: Sequence[str], most: int = _SHOWN_NAMES) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
