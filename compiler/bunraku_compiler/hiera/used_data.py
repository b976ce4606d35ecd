"""The part of each data file that a compile used. A change to the rest of the file does not change its catalog."""

from collections.abc import Collection, Hashable

from bunraku_compiler.evaluator.fingerprints import Unkeepable, fingerprint
from bunraku_compiler.evaluator.state import Compilation
from bunraku_compiler.hiera.backends import asked_of_files, data_memo_key, load_data_file
from bunraku_compiler.questions import Question, about
from bunraku_compiler.request import UsedData


def used_data(compilation: Compilation) -> UsedData:
    """Once the compile has ended. It leaves out a file that anything but a lookup has read."""
    asked = asked_of_files(compilation)
    keys, classes = frozenset(asked.keys), frozenset(asked.classes)
    readers: dict[Question, Hashable] = {
        ("file", path): data_memo_key(path, syntax) for path, syntax in asked.files.items()
    }
    files = {}
    for path in map(about, compilation.inputs.read_only_by(readers)):
        syntax = asked.files[path]
        if path not in asked.whole and (used := _used_part(path, syntax, keys, classes, compilation)):
            files[path] = syntax, used
    return UsedData(keys, classes, files)


def has_same_data(path: str, used: UsedData, compilation: Compilation) -> bool:
    syntax, before = used.files[path]
    return _used_part(path, syntax, used.keys, used.classes, compilation) == before


def _used_part(
    path: str, syntax: str, keys: Collection[str | int], classes: Collection[str], compilation: Compilation
) -> bytes | None:
    file = load_data_file(path, syntax, compilation)
    values = [(key, value) for key, value in file.values.items() if key in keys]
    parameters = [(name, own) for name, own in file.by_class.items() if name in classes]
    try:
        return fingerprint((values, parameters, file.warning, list(file.binaries)))
    except Unkeepable:
        return None
