"""JSON, read as Ruby reads it: comments are allowed, and a backslash may stand before any character."""

import json
import re

from bunraku_catalog.errors import DataError
from bunraku_catalog.values import Value

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"?|/\*.*?(?:\*/|\Z)|//[^\n]*+\n?', re.DOTALL)
_ESCAPE = re.compile(r'\\(?:([^"\\/bfnrtu\x00-\x1f])|.)', re.DOTALL)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read_json(text: str) -> Value:
    try:
        try:
            value = json.loads(text, parse_constant=_refuse)
        except json.JSONDecodeError:
            value = json.loads(_STRING_OR_COMMENT.sub(_as_standard, text), parse_constant=_refuse)
        if _SURROGATE.search(text):
            json.dumps(value, ensure_ascii=False).encode(errors="surrogateescape")
        return value
    except UnicodeEncodeError:
        raise DataError("not valid JSON: a \\u escape is half of a surrogate pair") from None
    except json.JSONDecodeError as error:
        raise DataError(f"not valid JSON: {error.msg}", error.lineno, error.colno) from None
    except (ValueError, RecursionError):
        raise DataError("not valid JSON: it nests too deeply, or holds too long a number") from None


def _as_standard(found: re.Match[str]) -> str:
    text = found[0]
    if text[0] == '"':
        return _ESCAPE.sub(lambda escape: escape[1] or escape[0], text)
    is_open = not text[2:].endswith("*/" if text[1] == "*" else "\n")
    # Blanks keep an error's line and column right.
    return text if is_open else re.sub(r"[^\n]", " ", text)


def _refuse(name: str) -> Value:
    raise DataError(f"not valid JSON: {name} is not a number in JSON")
