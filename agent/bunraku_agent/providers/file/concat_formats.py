"""A concat_file whose fragments are YAML or JSON documents, which are merged and written as Ruby writes them."""

from bunraku_agent.errors import Failure
from bunraku_catalog.errors import BunrakuError, DataError
from bunraku_catalog.ruby_json import read_json
from bunraku_catalog.ruby_yaml import YamlReading, read_yaml
from bunraku_catalog.values import Value, from_key
from bunraku_compiler.functions.stdlib.serializing import COMPACT, PRETTY, to_json, to_yaml


def merged(fragments: dict[str, bytes], format: str, force: bool) -> bytes:
    documents = [_read(name, data, format) for name, data in fragments.items()]
    whole: Value = documents if "array" in format else {}
    if "array" not in format:
        for document in documents:
            whole = _merge(whole, document, force)
    try:
        text = to_yaml(whole) if format == "yaml" else to_json(whole, PRETTY if "pretty" in format else COMPACT)
    except BunrakuError as error:
        raise Failure(str(error)) from None
    return text.encode(errors="surrogateescape")


def _read(name: str, data: bytes, format: str) -> Value:
    try:
        text = data.decode("utf-8-sig")
        return read_yaml(text, YamlReading(symbols="error")) if format == "yaml" else read_json(text)
    except (UnicodeDecodeError, DataError) as error:
        cause = error if isinstance(error, DataError) else "it is not UTF-8"
        raise Failure(f"{name} is not {format.partition('-')[0].upper()}: {cause}") from None


def _merge(first: Value, second: Value, force: bool) -> Value:
    if second in (None, "", [], {}):
        return first
    if first in ([], {}) and isinstance(second, str | list | dict):
        return second
    if isinstance(first, list) and isinstance(second, list):
        items: dict[object, Value] = {}
        for item in first + second:
            items.setdefault(_identity(item), item)
        return list(items.values())
    if not (isinstance(first, dict) and isinstance(second, dict)):
        raise Failure("Fragments can be merged only if all are hashes, or all are arrays")
    return first | {key: _settle(key, first[key], new, force) if key in first else new for key, new in second.items()}


def _settle(key: Value, first: Value, second: Value, force: bool) -> Value:
    if type(first) is type(second) and isinstance(first, list | dict):
        return _merge(first, second, force)
    if not force and (first != second or isinstance(first, bool) != isinstance(second, bool)):
        raise Failure(f"Two fragments give different values for '{from_key(key)}'. With 'force', the first is kept.")
    return first


def _identity(value: Value) -> object:
    """Tells 1, 1.0 and true apart, as Ruby's `uniq` does."""
    if isinstance(value, dict):
        return frozenset((key, _identity(item)) for key, item in value.items())
    return tuple(map(_identity, value)) if isinstance(value, list) else (type(value), value)
