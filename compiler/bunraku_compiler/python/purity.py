"""Whether a file can reach anything but its compile. What is not known to be harmless counts against it."""

import ast
import builtins
import dis
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from itertools import chain
from types import CodeType, ModuleType

from bunraku_compiler.python.files import PythonFile
from bunraku_compiler.python.helpers import is_helper_import

_MODULES = frozenset(
    "__future__ annotated_types bunraku.dsl bunraku.plugins collections collections.abc dataclasses functools hashlib "
    "ipaddress itertools json math re shlex textwrap typing".split()
)
# Their own names that run text as code, read a file, or act on the host.
_EXCEPTIONS = frozenset("ForwardRef file_digest get_type_hints run shlex".split())
_BUILTINS = frozenset(
    "__name__ abs all any ascii bin bool bytearray bytes callable chr classmethod dict divmod enumerate filter float "
    "format frozenset hex int isinstance issubclass iter len list map max min next object oct ord pow print property "
    "range repr reversed round set slice sorted staticmethod str sum super tuple zip".split()
)
# For str.format, which follows attributes that the code itself never names.
_PRIVATE_FIELD = re.compile(r"\{\w*(?:\.\w+|\[[^]]*\])*\._")


def impurity(file: PythonFile) -> str | None:
    """The first thing that stands in the way of reusing a catalog, unless the file says `__pure__ = True`."""
    if any(ast.unparse(each) == "__pure__ = True" for each in file.tree.body if isinstance(each, ast.Assign)):
        return None
    annotations = list(_annotations(file.tree))
    # As statements, so that one with a star compiles too.
    deferred = ast.parse("\n".join(f"({ast.unparse(each)},)" for each in annotations))
    whole = ast.Module([*file.tree.body, *deferred.body], [])
    try:
        code = compile(deferred, file.source.path, "exec", dont_inherit=True)
    except SyntaxError:
        return "has an annotation that is not a type"
    return next(chain(_in_tree(whole), _in_code(file.code), _in_code(code)), None)


def _annotations(tree: ast.Module) -> Iterator[ast.expr]:
    """In quotes, or after `from __future__ import annotations`, they are in no bytecode and yet are run."""
    for node in ast.walk(tree):
        if annotation := getattr(node, "annotation", None) or getattr(node, "returns", None):
            yield annotation
            yield from _quoted(annotation)


def _quoted(node: ast.AST) -> Iterator[ast.expr]:
    match node:
        case ast.Constant(value=str(text)):
            with suppress(SyntaxError, ValueError):  # Then it cannot be run either.
                yield (inner := ast.parse(text.strip(), mode="eval").body)
                yield from _quoted(inner)
        case ast.Subscript(value=kind) if ast.unparse(kind).rpartition(".")[2] == "Literal":
            pass
        case ast.Subscript(value=kind, slice=ast.Tuple(elts=[first, *_])) if ast.unparse(kind).endswith("Annotated"):
            yield from _quoted(first)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _quoted(child)


def _in_tree(tree: ast.Module) -> Iterator[str]:
    modules: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom) and is_helper_import(node):
            # A helper is judged when it is run. Without `as`, `import` would give the whole of bunraku a name.
            for alias in node.names:
                if alias.name.startswith("_") or (isinstance(node, ast.Import) and not alias.asname):
                    yield f"imports {alias.name}"
        elif isinstance(node, ast.Import):
            for alias in node.names:
                if alias.name not in _MODULES or ("." in alias.name and not alias.asname):
                    yield f"imports {alias.name}"
                modules[alias.asname or alias.name] = alias.name
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                if (whole := f"{node.module}.{alias.name}") in _MODULES:
                    modules[alias.asname or alias.name] = whole
                elif not _is_harmless(str(node.module), alias.name):
                    yield f"imports {whole}"
    dotted = set()
    for node in ast.walk(tree):  # Parents come before their children.
        if isinstance(node, ast.Attribute):
            if node.attr.startswith(("_", "gi_", "cr_", "ag_", "tb_")):
                yield f"uses .{node.attr}"
            # What is imported outlives the compile, so a value kept on it would reach the next one.
            if not isinstance(node.ctx, ast.Load) and ast.unparse(node.value) != "self":
                yield f"sets .{node.attr}"
            if isinstance(node.value, ast.Name) and (module := modules.get(node.value.id)):
                dotted.add(node.value)
                if not (isinstance(node.ctx, ast.Load) and _is_harmless(module, node.attr)):
                    yield f"uses {module}.{node.attr}"
        elif isinstance(node, ast.Name) and node.id in modules and node not in dotted:
            yield f"passes the module {node.id} around"
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and _PRIVATE_FIELD.search(node.value):
            yield "formats a private attribute"


def _is_harmless(module: str, name: str) -> bool:
    if module not in _MODULES or name in _EXCEPTIONS or name.startswith("_"):
        return False
    if name == "*":
        return module == "bunraku.dsl"
    return module == "annotated_types" or not isinstance(getattr(import_module(module), name, None), ModuleType)


def _in_code(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        name = instruction.argval
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name not in (*_BUILTINS, "__annotations__"):
            known = getattr(builtins, name, None)
            is_error = isinstance(known, type) and issubclass(known, BaseException)
            if name.startswith("__") or not (known is None or is_error):
                yield f"uses {name}"
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _in_code(constant)
