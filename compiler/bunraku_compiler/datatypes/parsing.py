"""Types written as text, as in function signatures. It needs no parser tables, so signatures cost little to load."""

from collections.abc import Callable
from functools import lru_cache

from bunraku_catalog.values import Value, to_key
from bunraku_compiler.datatypes.base import DataType, Unresolved
from bunraku_compiler.datatypes.builtin import BASIC_TYPES, parameterize
from bunraku_compiler.errors import CompileError, Source
from bunraku_compiler.syntax.lexer import tokenize
from bunraku_compiler.values.basic import DEFAULT


def parse_type(text: str, find: Callable[[str], DataType | None]) -> DataType:
    def refusal() -> CompileError:
        return CompileError(f"'{text}' is not a data type")

    def skip(*kinds: str) -> bool:
        if found := bool(tokens) and tokens[-1].type in kinds:
            tokens.pop()
        return found

    def until(closer: str, item: Callable[[], Value]) -> list[Value]:
        items = []
        while not skip(closer):
            items.append(item())
            if not skip("_COMMA") and not (tokens and tokens[-1].type == closer):
                raise refusal()
        return items

    def entry() -> tuple[Value, Value]:
        key = term()
        if not skip("FARROW"):
            raise refusal()
        return to_key(key), term()

    def term() -> Value:
        token = tokens.pop() if tokens else None
        match token and token.type:
            case "TYPENAME" if token:
                base = find(token.value) or Unresolved(token.value)
                arguments = until("_RBRACK", term) if skip("LBRACK", "LISTSTART") else None
                return parameterize(base, arguments) if arguments else base
            case "LITERAL" | "NUMBER" | "NAME" if token:
                return token.value
            case "MINUS" if tokens and tokens[-1].type == "NUMBER":
                return -term()
            case "DEFAULT":
                return DEFAULT
            case "LBRACE":
                return dict(until("_RBRACE", entry))
            case "LBRACK" | "LISTSTART":
                return until("_RBRACK", term)
        raise refusal()

    try:
        tokens = tokenize(Source("", text))[::-1]
    except CompileError:
        raise refusal() from None
    kind = term()
    if tokens or not isinstance(kind, DataType):
        raise refusal()
    return kind


@lru_cache(maxsize=1024)
def builtin_type(text: str) -> DataType:
    return parse_type(text, lambda name: BASIC_TYPES[name.lower()])
