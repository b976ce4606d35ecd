"""Users' Python files: reading one, running it apart from all others, and saying where it failed."""

import ast
import builtins
import codecs
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source
from itertools import pairwise
from traceback import walk_tb
from types import CodeType, ModuleType
from typing import TYPE_CHECKING

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.errors import CompileError, Position, Source, conceal, quoted_parts
from bunraku_compiler.python import sets

if TYPE_CHECKING:
    from bunraku_compiler.inputs import Inputs

# What a decorator of bunraku.plugins leaves on its function or class: the kind of plugin.
MARK = "__bunraku_plugin__"
HELPERS_FOLDER = "/lib/bunraku/helpers/"


@dataclass(frozen=True, eq=False)
class PythonFile:
    """A user's Python file, parsed and compiled."""

    source: Source
    tree: ast.Module
    code: CodeType

    @classmethod
    def of(cls, path: str, data: bytes) -> "PythonFile":
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise CompileError("This file is UTF-16. Save it as UTF-8", (Source(path), 0))
        try:
            source = Source(path, decode_source(data))
        except (SyntaxError, UnicodeDecodeError):
            raise CompileError("This file is not UTF-8, and names no other encoding", (Source(path), 0)) from None
        try:
            with warnings.catch_warnings(action="ignore"):  # They would go to the server's stderr, not to the author.
                tree = ast.parse(source.text, path)
                runnable = sets.with_sorted_sets(ast.parse(source.text, path))
                return cls(source, tree, compile(runnable, path, "exec", dont_inherit=True, optimize=0))
        except (SyntaxError, ValueError, RecursionError) as error:
            line, column = getattr(error, "lineno", None) or 1, getattr(error, "offset", None) or 1
            message = f"{type(error).__name__}: {getattr(error, 'msg', error)}"
            raise CompileError(message, (source, min(source.offset_of(line, column), len(source.text)))) from None

    @cached_property
    def literals(self) -> frozenset[object]:
        """Its constants, and the names of its keyword arguments."""
        nodes = list(ast.walk(self.tree))
        constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
        return frozenset([*constants, *(node.arg for node in nodes if isinstance(node, ast.keyword))])

    def new_module(self, printer: Callable[..., None] = print) -> ModuleType:
        """Fresh globals for `exec`. It is never in sys.modules, so no other file or compile can reach it."""
        # dataclasses looks a class's module up by name, so the name is that of a package which holds nothing.
        module = ModuleType(str(__package__))
        vars(module).update(__file__=self.source.path, __builtins__=vars(builtins) | sets.BUILTINS | {"print": printer})
        return module

    def position_of(self, node: ast.stmt | ast.expr | ast.arg) -> Position:
        return line_start(self.source, node.lineno)

    def decorated(self, *decorators: str) -> list[tuple[str, ast.expr, ast.FunctionDef | ast.ClassDef]]:
        """The top-level definitions that carry one of bunraku's decorators, each with its name and expression."""
        renamed = {
            alias.asname: alias.name
            for statement in self.tree.body
            if isinstance(statement, ast.ImportFrom)
            for alias in statement.names
        }
        found = []
        for statement in self.tree.body:
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                for expression in statement.decorator_list:
                    written = ast.unparse(expression.func if isinstance(expression, ast.Call) else expression)
                    if (name := renamed.get(written, written.rpartition(".")[2])) in decorators:
                        found.append((name, expression, statement))
        return found

    def literal_arguments(self, decorator: ast.expr) -> tuple[list[object], dict[str, object]]:
        if not isinstance(decorator, ast.Call):
            return [], {}
        try:
            return (
                [ast.literal_eval(each) for each in decorator.args],
                {str(each.arg): ast.literal_eval(each.value) for each in decorator.keywords},
            )
        except ValueError:
            message = "This decorator takes literal values only: it is read before any code runs"
            raise CompileError(message, self.position_of(decorator)) from None


def line_start(source: Source, line: int) -> Position:
    offset = source.offset_of(line)
    while source.text[offset : offset + 1] in (" ", "\t"):
        offset += 1
    return source, offset


def marked(module: ModuleType, kind: str) -> list[Callable[..., object]]:
    return list(dict.fromkeys(each for each in vars(module).values() if getattr(each, MARK, None) == kind))


def _text_of(error: BaseException, secrets: Collection[str]) -> str:
    """Python's messages cut a value short, escape it or quote a line of it, so a secret is looked for in pieces."""
    try:
        text = str(error)
    except Exception:
        text = ", ".join(each if type(each) is str else f"a {type(each).__name__}" for each in error.args)
    return conceal(text, [*secrets, *quoted_parts(text, secrets)])


def explained(error: BaseException, sources: Mapping[str, Source], secrets: Collection[str] = ()) -> CompileError:
    """The error with the frames of users' own files, and no others."""
    places = [
        (frame.f_code.co_name, line_start(sources[frame.f_code.co_filename], line))
        for frame, line in walk_tb(error.__traceback__)
        if frame.f_code.co_filename in sources
    ][::-1]
    if isinstance(error, CompileError):
        fault = error
    else:
        text = ("" if isinstance(error, BunrakuError) else f"{type(error).__name__}: ") + _text_of(error, secrets)
        fault = CompileError(text.removesuffix(": "))
    if places and not fault.traced:
        fault.at(places[0][1])
        for (name, (source, _)), (_, position) in pairwise(places):
            if not name.startswith("<"):
                fault.within(f"in {name}(), called", position)
            elif name == "<module>" and HELPERS_FOLDER in source.path:
                fault.within("imported", position)
    return fault


def load_file(path: str, inputs: "Inputs") -> PythonFile:
    """A file of the code, which is compiled once for all nodes."""
    return inputs.memo(("python", path), lambda: PythonFile.of(path, inputs.read(path) or b""))
