"""`count=` and `for_each=`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from bunraku_compiler.errors import CompileError
from bunraku_compiler.python.values import Deferred, Sensitive, to_puppet


class Each(NamedTuple):
    """One instance, as an attribute that is a function gets it. Under `count`, both are its number, from zero."""

    key: Any
    value: Any


def expand(word: str, given: object, most: int) -> list[Each]:
    if isinstance(given, Sensitive | Deferred):
        raise CompileError(f"{word} cannot be {type(given).__name__}: it decides titles")
    if word == "count":
        if type(given) is not int or not 0 <= given <= most:
            raise CompileError(f"count must be a whole number from 0 to max_resources ({most})")
        return [Each(index, index) for index in range(given)]
    if not isinstance(given, Mapping | list | tuple | set | frozenset):
        raise CompileError(f"for_each takes a dict, or a list or set of strings, not a {type(given).__name__}")
    for key in given:
        if isinstance(key, Sensitive | Deferred):
            raise CompileError(f"A key of for_each cannot be {type(key).__name__}: it becomes part of a title")
        if not isinstance(key, str) or not key:
            raise CompileError("Each key of for_each must be a string that is not empty")
    # A member of an Enum is its value here, as in an attribute.
    if isinstance(given, Mapping):
        return [Each(to_puppet(key), value) for key, value in given.items()]
    if len(set(given)) < len(given):
        raise CompileError("for_each has the same key twice")
    return [Each(to_puppet(key), key) for key in (sorted(given) if isinstance(given, set | frozenset) else given)]
