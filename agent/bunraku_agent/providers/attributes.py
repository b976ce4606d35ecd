"""Reading a resource's attributes as typed, checked values. What no provider reads is refused."""

import re
from collections.abc import Collection, Iterator
from typing import NoReturn, overload

from bunraku_agent.errors import Invalid
from bunraku_catalog.paths import clean_path
from bunraku_catalog.schemas import METAPARAMETERS
from bunraku_catalog.values import Binary, Opaque, Sensitive, Value, flattened

_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


def as_text(value: Value) -> str:
    """A value as Puppet interpolates it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Binary):
        return value.data.decode(errors="surrogateescape")
    if isinstance(value, list):
        return f"[{', '.join(map(as_text, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_text(key)} => {as_text(item)}" for key, item in value.items()) + "}"
    return "" if value is None else str(value)


def _unwrap(value: Value, secrets: list[Value]) -> Value:
    if isinstance(value, Sensitive):
        secrets.append(inner := _unwrap(value.value, secrets))
        return inner
    if isinstance(value, list):
        return [_unwrap(item, secrets) for item in value]
    if isinstance(value, dict):
        return {key: _unwrap(item, secrets) for key, item in value.items()}
    return value


def texts_in(value: Value) -> Iterator[str]:
    """Each single value, at any depth, secret or not."""
    if isinstance(value, Sensitive):
        yield from texts_in(value.value)
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
    elif value is not None:
        yield as_text(value)


class Attributes:
    def __init__(self, given: dict[str, Value]) -> None:
        self._values: dict[str, Value] = {}
        self._read: set[str] = set()
        self._secrets: list[Value] = []
        self.sensitive: set[str] = set()
        for name, value in given.items():
            if type(value) is str:
                self._values[name] = value
                continue
            known = len(self._secrets)
            if (plain := _unwrap(value, self._secrets)) is not None:
                self._values[name] = plain
            if len(self._secrets) > known:
                self.sensitive.add(name)

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def conceal(self, name: str) -> None:
        """Treats an attribute as a secret though it was not marked as one."""
        if name in self._values:
            self.sensitive.add(name)
            self._secrets.append(self._values[name])

    def secrets(self) -> list[str]:
        return [text.strip() for text in texts_in(self._secrets)]

    def scrub(self, text: str) -> str:
        """Takes secrets out of text that came from elsewhere, such as a tool's complaint."""
        for secret in sorted(self.secrets(), key=len, reverse=True):
            if len(secret) > 3:
                text = text.replace(secret, "[redacted]")
            elif secret:
                text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "[redacted]", text)
        return text

    def unread(self) -> list[str]:
        return sorted(self._values.keys() - self._read - METAPARAMETERS)

    def pass_over(self, names: Collection[str]) -> list[str]:
        """Counts as read those of `names` that were given and that nothing has read. Returns them."""
        unread = [name for name in self._values if name in names and name not in self._read]
        self._read.update(unread)
        return unread

    def refuse(self, name: str, expected: str) -> NoReturn:
        value = self._values.get(name)
        shown = "[redacted]" if name in self.sensitive else repr(value) if isinstance(value, str) else as_text(value)
        raise Invalid(f"'{name}' must be {expected}, not {shown[:200]}", name)

    def raw(self, name: str) -> Value:
        self._read.add(name)
        return self._values.get(name)

    @overload
    def text(self, name: str) -> str | None: ...
    @overload
    def text(self, name: str, default: str) -> str: ...
    def text(self, name: str, default: str | None = None) -> str | None:
        # Most attributes are not given, and most of the rest are plain text.
        if name not in self._values:
            return default
        if type(value := self.raw(name)) is str and "\0" not in value:
            return value
        found = self.texts(name)
        if found is not None and len(found) > 1:
            self.refuse(name, "a single value")
        return found[0] if found else default

    def texts(self, name: str) -> list[str] | None:
        if (value := self.raw(name)) is None:
            return None
        items = flattened(value)
        if not all(isinstance(item, str | int | float | Binary | Opaque) for item in items):
            self.refuse(name, "text")
        texts = [as_text(item) for item in items]
        if any("\0" in text for text in texts):
            self.refuse(name, "text without a NUL")
        return texts

    def required(self, name: str) -> str:
        if (value := self.text(name)) is None:
            raise Invalid(f"'{name}' is required")
        return value

    def matching(self, name: str, pattern: str, expected: str) -> str | None:
        value = self.text(name)
        if value is not None and not re.fullmatch(pattern, value):
            self.refuse(name, expected)
        return value

    def each_matching(self, name: str, pattern: str, expected: str) -> list[str] | None:
        values = self.texts(name)
        if values and not all(re.fullmatch(pattern, value) for value in values):
            self.refuse(name, expected)
        return values

    def line(self, name: str) -> str | None:
        return self.matching(name, r"[^\r\n]*", "one line")

    def word(self, name: str) -> str | None:
        return self.matching(name, r"\S+", "one word, without spaces")

    def operand(self, name: str) -> str:
        """A name that is handed to a program, which must not take it for an option."""
        self.matching(name, r"[^-\r\n][^\r\n]*", "one line that does not start with '-'")
        return self.required(name)

    @overload
    def choice(self, name: str, choices: Collection[str]) -> str | None: ...
    @overload
    def choice(self, name: str, choices: Collection[str], default: str) -> str: ...
    def choice(self, name: str, choices: Collection[str], default: str | None = None) -> str | None:
        value = self.text(name)
        if value is not None and value not in choices:
            self.refuse(name, f"one of {', '.join(choices)}")
        return default if value is None else value

    def flag(self, name: str, default: bool = False) -> bool:
        value = self.text(name)
        if value is not None and value.lower() not in _TRUTH:
            self.refuse(name, "true or false")
        return default if value is None else _TRUTH[value.lower()]

    def integer(self, name: str, least: int = 0) -> int | None:
        value = self.matching(name, r"-?[0-9]{1,18}", "a whole number")
        if value is not None and int(value) < least:
            self.refuse(name, f"at least {least}")
        return None if value is None else int(value)

    def seconds(self, name: str, default: float) -> float:
        value = self.matching(name, r"-?[0-9]{1,9}(\.[0-9]+)?", "a number of seconds")
        return default if value is None else max(float(value), 0)

    def path(self, name: str) -> str | None:
        value = self.matching(name, r"(?s)/.*", "a fully qualified path")
        return value and clean_path(value)

    def required_path(self, name: str) -> str:
        return self.path(name) or self.required(name)

    def search_path(self, name: str) -> list[str]:
        return [folder for entry in self.texts(name) or () for folder in entry.split(":") if folder]
