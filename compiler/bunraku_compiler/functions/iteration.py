"""Functions that take a block over the items of something."""

from collections import deque
from collections.abc import Iterable
from collections.abc import Iterator as Stream
from contextlib import suppress
from itertools import islice

from bunraku_catalog.values import Value, from_key, to_key
from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.datatypes.collections import items_of
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.jumps import Break
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.functions.registry import function
from bunraku_compiler.values.basic import MISSING, Iterator, hash_of, is_true


def _items(value: object) -> Iterable[Value]:
    return items_of(value) or ()


def results(call: Call, value: object, sparing: bool = False) -> Stream[tuple[Value, Value]]:
    """Each item with what the block makes of it. A block that takes two arguments gets the key or index too.

    With `sparing`, only a block that needs two gets them.
    """
    block = call.closure
    two = block.needs(2) if sparing else block.takes(2)
    with suppress(Break):
        for index, item in enumerate(_items(value)):
            yield item, block(item) if not two else block(*item) if type(value) is dict else block(index, item)


@function("each", "Iterable", block="required")
def each(call: Call, value: object) -> object:
    deque(results(call, value), maxlen=0)
    return value


@function("map", "Iterable", block="required")
def map_(call: Call, value: object) -> list[Value]:
    return [result for _, result in results(call, value)]


@function("filter", "Iterable", block="required")
def filter_(call: Call, value: object) -> dict[object, object] | list[object]:
    kept = [item for item, result in results(call, value) if is_true(result)]
    return hash_of(kept) if type(value) is dict else kept


@function("any", "Iterable", block="required")
def any_(call: Call, value: object) -> bool:
    return any(is_true(result) for _, result in results(call, value))


@function("all", "Iterable", block="required")
def all_(call: Call, value: object) -> bool:
    return all(is_true(result) for _, result in results(call, value))


@function("index", "Iterable", block="required")
def index_where(call: Call, value: object) -> object:
    if not call.closure.takes(2):
        entries = _items(value) if type(value) is dict else enumerate(_items(value))
        return next((key for key, item in entries if is_true(call.closure(item))), None)
    for index, (item, result) in enumerate(results(call, value)):
        if is_true(result):
            return item[0] if type(value) is dict else index
    return None


@function("group_by", "Collection", block="required")
def group_by(call: Call, value: object) -> dict[Value, Value]:
    groups: dict[Value, list[Value]] = {}
    for item, result in results(call, value, sparing=True):
        groups.setdefault(to_key(result), []).append(item)
    return groups


@function("partition", "Collection", block="required")
def partition(call: Call, value: object) -> list[list[Value]]:
    sides: list[list[Value]] = [[], []]
    for item, result in results(call, value, sparing=True):
        sides[not is_true(result)].append(item)
    return sides


@function("reduce", "Iterable", optional=["Any"], block="required")
def reduce(call: Call, value: object, memo: object = MISSING) -> object:
    items = iter(_items(value))
    memo = next(items, None) if memo is MISSING else memo
    with suppress(Break):
        for item in items:
            memo = call.closure(memo, item)
    return memo


@function("slice", "Iterable", "Integer[1]", block="optional")
def slice_(call: Call, value: object, size: int) -> object:
    items = iter(_items(value))
    slices = iter(lambda: list(islice(items, size)), [])
    if call.block is None:
        return list(slices)
    # A block with a splat or a default takes the slice's items one by one.
    arity = call.block.arity if call.block.needs(call.block.arity) else size
    if arity not in (1, size):
        raise CompileError(f"slice(): the block must have 1 parameter, or {size}")
    with suppress(Break):
        for part in slices:
            filler: list[Value] = [[] if type(value) is dict else None]
            call.block(*([part] if arity == 1 else part + filler * (size - len(part))))
    return value


def _iterate(call: Call, iterator: Iterator) -> Iterator | None:
    if call.block is None:
        return iterator
    with suppress(Break):
        for item in iterator.items():
            call.block(item)
    return None


@function("reverse_each", "Iterable", block="optional")
def reverse_each(call: Call, value: object) -> Iterator | None:
    return _iterate(call, Iterator(lambda: reversed(list(_items(value)))))


@function("step", "Iterable", "Integer[1]", block="optional")
def step(call: Call, value: object, size: int) -> Iterator | None:
    return _iterate(call, Iterator(lambda: islice(_items(value), 0, None, size)))


_TREE_OPTIONS = (
    "Struct[{container_type => Optional[Type], include_root => Optional[Boolean], include_values => Optional[Boolean],"
    "include_containers => Optional[Boolean], include_refs => Optional[Boolean],"
    "order => Optional[Enum[depth_first, breadth_first]]}]"
)


@function("tree_each", "Variant[Iterator, Array, Hash]", optional=[_TREE_OPTIONS], block="optional")
def tree_each(call: Call, root: object, options: Value = None) -> object:
    def wanted(option: str) -> bool:
        return (options or {}).get(f"include_{option}") is not False

    def walk() -> Stream[list[Value]]:
        containers: DataType | None = (options or {}).get("container_type")
        waiting: deque[tuple[list[Value], Value]] = deque([([], root)])
        while waiting:
            path, value = waiting.popleft()
            opens = type(value) in (list, dict, Iterator) and (not path or not containers or containers.accepts(value))
            if wanted("containers" if opens else "values") and (path or wanted("root")):
                yield [path, value]
            entries = () if not opens else value.items() if type(value) is dict else enumerate(_items(value))
            children = [([*path, from_key(key)], item) for key, item in entries]
            if (options or {}).get("order") == "breadth_first":
                waiting.extend(children)
            else:
                waiting.extendleft(reversed(children))

    if call.block is None:
        return Iterator(walk)
    for path, value in walk():
        call.block(*([path, value] if call.block.takes(2) else [value]))
    return root
