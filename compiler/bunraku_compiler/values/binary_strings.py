"""Strings that Ruby holds as bytes and not as text, such as what `base64('decode', ...)` gives."""

from bunraku_catalog.values import Binary, Deferred, Sensitive, Value
from bunraku_compiler.values.basic import to_bytes


class BinaryStrings:
    """Those of one compile. They act as any other string until they reach the catalog, which holds them as Binary."""

    def __init__(self, has_invalid: bool = False) -> None:
        self.by_identity: dict[int, str] = {}
        self._has_invalid = has_invalid

    def __bool__(self) -> bool:
        return self._has_invalid or bool(self.by_identity)

    def __contains__(self, text: str) -> bool:
        return id(text) in self.by_identity

    def add(self, text: str) -> str:
        self._has_invalid = self._has_invalid or not _is_text(text)
        if len(text) > 1:  # Python has one object for each shorter string, so those cannot be told apart.
            self.by_identity[id(text)] = text
        return text

    def joined(self, parts: list[str]) -> str:
        """As in Ruby, the first part decides whether the whole is binary, unless it is ASCII and another is not."""
        deciding = next((part for part in parts if not part.isascii()), parts[0])
        text = "".join(parts)
        return self.add(text) if deciding in self else text

    def as_text(self, text: str) -> str:
        """An equal string that is not binary."""
        return f"{text} "[:-1] if text in self else text

    def for_catalog(self, value: object, keep_text: bool) -> Value:
        """With `keep_text`, those that are valid UTF-8 stay strings."""
        match value:
            case str():
                # One that is not UTF-8 stays binary through interpolation and functions.
                invalid = self._has_invalid and not _is_text(value)
                return Binary(to_bytes(value)) if invalid or (value in self and not keep_text) else value
            case list():
                return [self.for_catalog(item, keep_text) for item in value]
            case dict():
                return {key: self.for_catalog(item, keep_text) for key, item in value.items()}
            case Sensitive():
                return Sensitive(self.for_catalog(value.value, keep_text))
            case Deferred():
                return Deferred(value.name, self.for_catalog(value.arguments, keep_text))
        return value


def _is_text(text: str) -> bool:
    return text.isascii() or text.encode(errors="ignore") == to_bytes(text)
