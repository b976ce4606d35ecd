"""When two failures have one cause, although their messages differ."""

import re
from collections.abc import Container

_NODE = "<node>"
_DOTTED_NAME = re.compile(r"(?<![\w-])[\w-]+(?:\.[\w-]+)+")
# Addresses, times, digests, and the long numbers of processes and temporary files.
_PASSING = re.compile(
    r"\b\d{1,3}(?:\.\d{1,3}){3}\b|(?:\d{4}-\d\d-\d\d[ t])?\d\d:\d\d:\d\d[.\d]*|\b[0-9a-f]{12,}\b|\d{5,}[\w-]*"
)
LONGEST_MESSAGE = 4000


def fingerprints(text: str, certname: str, known: Container[str] = ()) -> tuple[str, str]:
    """The text without the full names of nodes, and the same without this node's short name too.

    Either may be the one that other nodes share: a node called nginx fails on the package nginx as the rest do.
    """
    text = text[:LONGEST_MESSAGE].lower().removesuffix(f" on node {certname}")
    if "." in certname:
        text = text.replace(certname, _NODE)
    text = _DOTTED_NAME.sub(lambda found: _NODE if found[0] in known else found[0], text)
    short = certname.partition(".")[0]
    plain = _PASSING.sub("#", text)
    if not short or short not in text:
        return plain, plain
    return plain, _PASSING.sub("#", _without_word(text, short))


def _without_word(text: str, word: str) -> str:
    """A pattern for each node would take longer to compile than all else here."""
    result, *pieces = text.split(word)
    for piece in pieces:
        is_inside_a_word = result[-1:].isalnum() or piece[:1].isalnum()
        result += (word if is_inside_a_word else _NODE) + piece
    return result
