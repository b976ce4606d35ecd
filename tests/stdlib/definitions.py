"""Finds the files that make up each function of a released stdlib."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from bunraku_compiler.functions.stdlib.releases import Definition, file_digest, name_for, variant_of
from bunraku_compiler.functions.stdlib.table import has_native
from bunraku_compiler.functions.stdlib.validation import LEGACY_VALIDATORS
from bunraku_compiler.loading.function_files import LEGACY, MODERN

_COMMENT = re.compile(r"<<[-~]?'?([A-Z]+)'?.*?\n\s*\1\b|^\s*#[^\n]*", re.DOTALL | re.MULTILINE)


def native_definitions(module: Path) -> dict[str, Definition]:
    """Those of a module that have a native version, by the path of the function's file."""
    release = json.loads((module / "metadata.json").read_text())["version"]
    definitions = {}
    for file in sorted([*(module / MODERN).rglob("*.rb"), *(module / LEGACY).glob("*.rb")]):
        path = str(file.relative_to(module))
        name = name_for(path)
        assert name is not None
        if _function_file(module, name) != path:
            continue
        uses = {each: file_digest((module / each).read_bytes()) for each in sorted(_reached(module, path) - {path})}
        definition = Definition(digest=file_digest(file.read_bytes()), uses=uses, releases=[release])
        if has_native(name, variant_of(definition)):
            definitions[path] = definition
    return definitions


def _function_file(module: Path, name: str) -> str | None:
    stem = name.replace("::", "/")
    paths = [f"{MODERN}/{stem}.rb", f"functions/{stem.partition('/')[2]}.pp", f"{LEGACY}/{stem}.rb"]
    return next((path for path in paths if (module / path).is_file()), None)


def _reached(module: Path, start: str) -> set[str]:
    reached = [start]
    for path in reached:
        reached += {each for each in _named_in(module, path) if each and (module / each).is_file()} - set(reached)
    return set(reached)


def _named_in(module: Path, path: str) -> Iterator[str | None]:
    """What one file requires, calls, or names as a type. Some of it is not the module's."""
    code = _COMMENT.sub("", (module / path).read_text())
    for relative, target in re.findall(r"""require(_relative)? ['"](.+?)(?:\.rb)?['"]""", code):
        yield os.path.normpath(f"{os.path.dirname(path) if relative else 'lib'}/{target}.rb")
    for name in re.findall(r"\bfunction_(\w+)", code):
        yield f"{LEGACY}/{name}.rb"
    calls = r"([\w:]+)\(" if path.endswith(".pp") else r"""call_function\(\s*['"]([\w:]+)"""
    for name in re.findall(calls, code):
        yield _function_file(module, name)
    for line in code.splitlines():
        if path.endswith(".pp") or re.search(r"param |return_type ", line):
            for name in re.findall(r"Stdlib::([\w:]+)", line):
                yield f"types/{name.lower().replace('::', '/')}.pp"
    if "function_#{" in code:  # validate_legacy, which calls a validator by name
        yield from (f"{LEGACY}/{name}.rb" for name in LEGACY_VALIDATORS)
