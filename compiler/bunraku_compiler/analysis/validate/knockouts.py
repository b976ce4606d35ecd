"""Whether each knockout in a key's values makes any difference."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from bunraku_catalog.values import Value, identity
from bunraku_compiler.analysis.explain.tracing import Place, Search

_Steps: TypeAlias = tuple[Value, ...]

_USUAL_PREFIX = "--"


def knockouts(search: Search, values: Mapping[Place, Value]) -> Iterator[tuple[Place, str, bool]]:
    """Each with its place, and whether the merge gives another result without it."""
    prefix = search.merge.knockout_prefix
    if prefix is None:
        yield from _unheeded(values)
        return
    result = identity(_cleaned(search.merged(values), prefix))
    for place, value in values.items():
        for steps, text in _texts(value):
            if text.startswith(prefix):
                other = search.merged({**values, place: _without(value, steps)}) if steps else None
                yield place, text, len(values) > 1 and identity(_cleaned(other, prefix)) != result


def _unheeded(values: Mapping[Place, Value]) -> Iterator[tuple[Place, str, bool]]:
    """With no knockout_prefix, `--name` is a program's option unless a lower level has `name` in the same list."""
    lower: set[tuple[_Steps, str]] = set()
    for place, value in reversed(list(values.items())):
        texts = [(steps[:-1], text) for steps, text in _texts(value)]
        for steps, text in texts:
            if text.startswith(_USUAL_PREFIX) and (steps, text.removeprefix(_USUAL_PREFIX)) in lower:
                yield place, text, False
        lower.update(texts)


def _texts(value: object, steps: _Steps = ()) -> Iterator[tuple[_Steps, str]]:
    """The keys and the strings that a deep merge looks at. It takes the items of an array whole."""
    if type(value) is str:
        yield steps, value
    elif type(value) is list:
        yield from (((*steps, index), item) for index, item in enumerate(value) if type(item) is str)
    elif type(value) is dict:
        for key, item in value.items():
            yield from _texts(key, (*steps, key))
            yield from _texts(item, (*steps, key))


def _without(value: Value, steps: _Steps) -> Value:
    copy = value.copy()
    if len(steps) == 1:
        del copy[steps[0]]
    else:
        copy[steps[0]] = _without(value[steps[0]], steps[1:])
    return copy


def _cleaned(value: object, prefix: str) -> Value:
    """Less what knockouts leave of themselves."""

    def stays(item: object) -> bool:
        return type(item) is not str or (item != "" and not item.startswith(prefix))

    if type(value) is list:
        return list(filter(stays, value))
    if type(value) is dict:
        return {key: _cleaned(item, prefix) for key, item in value.items() if stays(key) and stays(item)}
    return value
