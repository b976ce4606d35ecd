"""Checks a heredoc against the syntax that it states."""

import base64
import json
import re

from bunraku_compiler.errors import CompileError, Position, Source
from bunraku_compiler.syntax.parser import parse


def check_syntax(text: str, syntax: str, position: Position) -> None:
    """As in Puppet, a syntax that has no checker is taken on trust."""
    known = next(
        (name for name in reversed(syntax.lower().split("+")) if name in ("json", "base64", "pp", "epp")), None
    )
    try:
        if known == "json":
            json.loads(text)
        elif known == "base64":
            base64.b64decode(re.sub(r"\s", "", text), validate=True)
        elif known:
            parse(Source("heredoc", text), template=known == "epp")
    except (ValueError, CompileError) as error:
        reason = error.message if isinstance(error, CompileError) else error
        raise CompileError(f"This heredoc is not valid {known}: {reason}", position) from None
