"""The secrets of a compile, and how they pass to the values that are made from them.

A secret is known by its identity, and not by its text: a password that is `root` does not make `owner => 'root'` one.
So whatever makes a new value out of others must say so here. While `active` is false, nothing needs to.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, TypeVar

from bunraku_catalog.values import REDACTED, Binary, Deferred, HashKey, Sensitive, Value
from bunraku_compiler.datatypes.objects import Instance
from bunraku_compiler.datatypes.references import EntryType
from bunraku_compiler.datatypes.scalars import EnumType
from bunraku_compiler.errors import SHORTEST_CONCEALED, conceal, quoted_parts
from bunraku_compiler.values.basic import Iterator
from bunraku_compiler.values.regexp import Regexp
from bunraku_compiler.values.secrets import add_secrets, spellings
from bunraku_compiler.values.text import to_text
from bunraku_compiler.values.times import Timespan, Timestamp
from bunraku_compiler.values.uri import Uri
from bunraku_compiler.values.versions import SemVer, SemVerRange
from bunraku_ruby.values import RubyObject

_Result = TypeVar("_Result")

# Text of this length seldom appears by chance.
_SHORTEST_SOUGHT = 8
_COMPARABLE = frozenset({str, int, float})
_SCALARS = _COMPARABLE | {Binary, Iterator, Regexp, RubyObject, SemVer, SemVerRange, Timespan, Timestamp, Uri}
# Like true, false and undef, these are everywhere and tell next to nothing.
_NEVER_SECRET = frozenset({"", 0, 1, -1, REDACTED})


def scalars_of(value: object, wrapped: list[Value] | None = None) -> list[Value]:
    """All that could be a secret, at any depth. What is inside a Sensitive goes to `wrapped`."""
    scalars: list[Value] = []
    waiting: list[Any] = [value]
    seen = set()  # Ruby can make an array that holds itself.
    for each in waiting:
        kind = type(each)
        if kind in _SCALARS:
            scalars.append(each)
        elif each is None or kind is bool:
            continue
        elif kind is list or kind is dict or kind is tuple:
            if id(each) not in seen:
                seen.add(id(each))
                waiting += each
                if kind is dict:
                    waiting += each.values()
        elif kind is Sensitive:
            if wrapped is not None:
                wrapped += scalars_of(each.value, wrapped)
        elif kind is HashKey:
            waiting.append(each.value)
        elif kind is Deferred:
            waiting.append(each.arguments)
        elif kind is Instance:
            waiting += each.values.values()
        elif isinstance(each, EntryType):
            waiting.append(each.title)
        elif kind is EnumType:
            waiting += each.values
    return scalars


class Secrets:
    """What eyaml decrypted, what a Sensitive holds, and all that was made from those."""

    def __init__(self) -> None:
        self.active = False
        self.texts: set[str] = set()  # which messages leave out
        self.sought: set[str] = set()  # which make a secret of any parameter that has them, wherever it came from
        self.tags: list[Value] = []  # those that were given other than as an attribute
        self._marked: dict[int, Value] = {}  # by id(), and kept alive so that no other value gets that id

    def add(self, value: Value) -> Value:
        """Makes a value secret, with all that is in it. Use the equal value that is returned."""
        self.active = True
        if type(value) is str and len(value) >= _SHORTEST_SOUGHT and value != REDACTED:
            self.sought.add(value)
        return self.mark(value, lambda _: True)

    def add_wrapped(self, value: object, inside: bool = True) -> None:
        """Notes each Sensitive within a value, or with `inside` the content of one.

        The parts of an array or hash stay plain where the code has them unwrapped: a host's name may be among them.
        """
        wrapped = [value] if inside else [each.value for each in _sensitive_in(value)]
        for content in wrapped:
            self.active = True
            add_secrets(self.texts, content)
            if type(content) is str and len(content) >= SHORTEST_CONCEALED:
                self.add(content)

    def mark(self, value: Value, is_secret: Callable[[Value], bool]) -> Value:
        """Makes secrets of some of a value's scalars. Use the equal value that is returned."""
        has_character = False
        for scalar in scalars_of(value):
            if id(scalar) in self._marked or (type(scalar) in _COMPARABLE and scalar in _NEVER_SECRET):
                continue
            if is_secret(scalar):
                if _is_shared_character(scalar):
                    has_character = True
                else:
                    self._note(scalar)
        return self._with_own_characters(value, is_secret, set()) if has_character else value

    def _note(self, scalar: Value) -> Value:
        self._marked[id(scalar)] = scalar
        if type(scalar) is not Iterator:
            self.texts |= spellings(to_text(scalar))
        return scalar

    def _with_own_characters(self, value: Value, is_secret: Callable[[Value], bool], seen: set[int]) -> Value:
        """Python has one object for each single character, so a secret one needs an object of its own."""
        if _is_shared_character(value):
            return self._note("".join([value, ""])) if is_secret(value) else value
        if type(value) in (list, dict) and id(value) not in seen:
            seen.add(id(value))
            for place in range(len(value)) if type(value) is list else value:
                value[place] = self._with_own_characters(value[place], is_secret, seen)
        return value

    def is_secret(self, scalar: object) -> bool:
        return id(scalar) in self._marked

    def among(self, scalars: Sequence[Value]) -> list[Value]:
        if self._marked.keys().isdisjoint(map(id, scalars)):
            return []
        return [each for each in scalars if id(each) in self._marked]

    def within(self, value: object) -> list[Value]:
        """The secrets that a value holds outside any Sensitive."""
        return self.among([value] if type(value) in _SCALARS else scalars_of(value))

    def derived(self, result: _Result, *sources: object) -> _Result:
        """For a result that is made wholly of its sources, such as a slice or a sum."""
        if self.active and any(map(self.within, sources)):
            result = self.mark(result, lambda _: True)
        return result

    def joined(self, text: str, parts: Sequence[str]) -> str:
        """For a text that has its parts as they are. A message then shows it, less the secret parts."""
        if self.active and (secret := self.among(parts)):
            if min(map(len, secret)) < SHORTEST_CONCEALED:
                return self.derived(text, secret)
            self._marked[id(text)] = text
        return text

    def conceal(self, message: str) -> str:
        return conceal(message, self.texts) if self.texts else message


def _is_shared_character(value: object) -> bool:
    return type(value) is str and len(value) == 1 and value is chr(ord(value))


def _sensitive_in(value: object) -> Iterable[Sensitive]:
    if type(value) is Sensitive:
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _sensitive_in(item)


class Flow:
    """One run of code that the evaluator cannot see into: a function, an ERB template or a Python body.

    Once it has read a secret, all that it gives is secret, but for the plain values that it read.
    """

    def __init__(self, secrets: Secrets, *given: object, opens_sensitive: bool = True) -> None:
        self._secrets = secrets
        self._opens_sensitive = opens_sensitive
        self._unexamined = list(given)
        self._plain: list[Value] = []
        self._plain_ids: set[int] = set()
        self._plain_values: set[Value] = set()
        self._indexed = 0  # how many of `_plain` are in the two sets
        self._secret_values: set[Value] = set()
        self.secrets_read: list[Value] = []
        # Gives the constants of the code, which are no secrets.
        self.literals: Callable[[], Iterable[Collection[Value]]] = tuple

    def read(self, value: Value) -> Value:
        self._unexamined.append(value)
        return value

    def has_secret(self) -> bool:
        """It looks at what was read as it is now, so call it before code that may change that."""
        if self._secrets.active and self._unexamined:
            found: list[Value] = []
            scalars = scalars_of(self._unexamined, found if self._opens_sensitive else None)
            self._unexamined = []
            if secret := self._secrets.among(scalars):
                scalars = [each for each in scalars if not self._secrets.is_secret(each)]
            self._plain += scalars
            self.secrets_read += found + secret
            self._secret_values.update(each for each in found + secret if type(each) in _COMPARABLE)
        return bool(self.secrets_read)

    def give(self, value: Value) -> Value:
        """Use the equal value that is returned."""
        if not self.has_secret():
            return value
        fresh, self._indexed = self._plain[self._indexed :], len(self._plain)
        self._plain_ids.update(map(id, fresh))
        self._plain_values.update(each for each in fresh if type(each) in _COMPARABLE)
        return self._secrets.mark(value, self._is_new)

    def give_if_quoting(self, text: str) -> None:
        """For a text that is secret only if it has the text of a secret that was read."""
        if self.has_secret() and any(
            str(each) in text for each in self._secret_values if len(str(each)) >= SHORTEST_CONCEALED
        ):
            self.give(text)

    def _is_new(self, scalar: Value) -> bool:
        if id(scalar) in self._plain_ids:
            return False
        if type(scalar) not in _COMPARABLE or scalar in self._secret_values:
            return True
        return scalar not in self._plain_values and not any(scalar in each for each in self.literals())

    def failed(self, message: str) -> None:
        """A parser's message quotes a part of what it was given."""
        if self.has_secret():
            given = self._secrets.texts.intersection(self._secret_values)
            self._secrets.texts |= quoted_parts(message, given)
