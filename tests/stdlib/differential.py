"""Runs the corpus through stock Puppet with a release of stdlib, and through the native functions."""

import hashlib
import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any, Literal

from corpus import Compile, corpus

from bunraku_catalog.values import Sensitive, Value, from_key
from bunraku_compiler.compiler import Compiler
from bunraku_compiler.datatypes.references import as_passed
from bunraku_compiler.errors import CompileError, Source
from bunraku_compiler.evaluator.dispatch import evaluate
from bunraku_compiler.evaluator.expressions import interpolated
from bunraku_compiler.functions.stdlib.native import NeedsRuby
from bunraku_compiler.request import Node
from bunraku_compiler.settings import CompilerSettings
from bunraku_compiler.syntax.expressions import Expression
from bunraku_compiler.syntax.parser import parse
from bunraku_compiler.values.basic import to_bytes
from bunraku_compiler.values.text import float_text
from bunraku_compiler.wiring import new_compilation

_DRIVER = Path(__file__).with_name("stock_calls.rb")

# It has a `value`, an `error`, or `ruby` where the native function leaves the call to the module.
Outcome = dict[str, Any]


@dataclass
class Tally:
    values: int = 0
    errors: int = 0
    left_to_ruby: int = 0
    differences: list[str] = field(default_factory=list)

    def add(self, label: str, stock: Outcome, native: Outcome) -> None:
        if "ruby" in native:
            self.left_to_ruby += 1
        elif "error" in stock and "error" in native:
            self.errors += 1
        elif stock == native:
            self.values += 1
        else:
            self.differences.append(f"{label}\n    stock:  {_shown(stock)}\n    native: {_shown(native)}")


@dataclass
class Bench:
    """One release of stdlib under one version of Puppet, in an environment made in `folder`."""

    module: Path
    version: Literal[7, 8]
    library: Path
    folder: Path
    cache: Path | None

    def __post_init__(self) -> None:
        for name, text in corpus()["files"].items():
            path = self.folder / "environments/production" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        (self.folder / "modules").mkdir()
        (self.folder / "modules/stdlib").symlink_to(self.module.resolve())

    def stock(self, batches: dict[str, list[Compile]]) -> dict[str, list[Outcome]]:
        """All that is not cached goes to one process."""
        kept = {key: self._cached(key, compiles) for key, compiles in batches.items()}
        found = {key: json.loads(file.read_text()) for key, file in kept.items() if file and file.exists()}
        wanted = {key: compiles for key, compiles in batches.items() if key not in found}
        answers = iter(self._run_stock([each for compiles in wanted.values() for each in compiles]))
        for key, compiles in wanted.items():
            found[key] = [outcome for _ in compiles for outcome in next(answers)]
            if file := kept[key]:
                file.write_text(json.dumps(found[key]))
        return found

    def _cached(self, key: str, compiles: list[Compile]) -> Path | None:
        question = [key, compiles, str(self.module), str(self.library), corpus()["files"], _DRIVER.read_text()]
        return self.cache and self.cache / hashlib.sha256(json.dumps(question).encode()).hexdigest()

    def _run_stock(self, compiles: list[Compile]) -> list[list[Outcome]]:
        if not compiles:
            return []
        job = {
            "environmentpath": str(self.folder / "environments"),
            "modulepath": str(self.folder / "modules"),
            "compiles": [each._asdict() for each in compiles],
        }
        command = ["ruby", "-W0", "--disable-did_you_mean", "-I", str(self.library), str(_DRIVER)]
        run = subprocess.run(command, input=json.dumps(job).encode(), stdout=subprocess.PIPE, check=True)
        return json.loads(run.stdout)  # type: ignore[no-any-return]

    def native(self, batches: dict[str, list[Compile]]) -> dict[str, list[Outcome]]:
        """Without Ruby, so that no answer comes from the module."""
        settings = CompilerSettings(
            environmentpath=(self.folder / "environments",),
            basemodulepath=(self.folder / "modules",),
            puppet_version=self.version,
            deploy_settle=timedelta(),
            ruby="no-ruby",
        )
        compiler = Compiler(settings)
        return {
            key: [outcome for each in compiles for outcome in _run_native(compiler, each)]
            for key, compiles in batches.items()
        }


@cache
def _parsed(program: str) -> Expression:
    return parse(Source("call.pp", program)).body


def _run_native(compiler: Compiler, compile_: Compile) -> Iterator[Outcome]:
    node = Node(name="web01.example.test", facts=compile_.facts)
    compilation = new_compilation(node, compiler.open(node))
    for program in compile_.programs:
        body = _parsed(program)  # A mistake in the corpus must not pass as an equal error.
        known = len(compilation.catalog.resources)
        try:
            with compilation.guarded():
                value = evaluate(body, compilation.top.child({}))
        except NeedsRuby:
            yield {"ruby": True}
        except CompileError as error:
            yield {"error": error.message}
        else:
            declared = []
            for resource in compilation.catalog.resources[known:]:
                given = {name: as_passed(resource.get(name)) for name in sorted(resource.attributes)}
                given = {name: item for name, item in given.items() if item is not None}
                declared.append([str(resource.reference), resource.virtual, resource.exported, given])
            yield {"value": _outline([value, declared], {})}


def _outline(value: Value, seen: dict[int, int]) -> Any:
    """As stock_calls.rb does it."""
    if value is None or type(value) is bool:
        return "nil" if value is None else str(value).lower()
    if type(value) is int:
        return ["integer", str(value)]
    if type(value) is float:
        return ["float", float_text(value)]
    if type(value) is str:
        return ["string", to_bytes(value).hex()]
    if type(value) is Sensitive:
        return ["sensitive", _outline(value.value, seen)]
    if type(value) not in (list, dict):
        return ["other", interpolated(value)]
    if id(value) in seen:
        return ["again", seen[id(value)]]
    seen[id(value)] = len(seen)
    if type(value) is list:
        return ["array", [_outline(item, seen) for item in value]]
    return ["hash", [[_outline(from_key(key), {}), _outline(item, seen)] for key, item in value.items()]]


def _shown(outcome: Outcome) -> str:
    return f"fails: {outcome['error']}" if "error" in outcome else _readable(outcome["value"])


def _readable(outline: Any) -> str:
    match outline:
        case ["string", text]:
            return repr(bytes.fromhex(text).decode(errors="backslashreplace"))
        case ["array", items]:
            return f"[{', '.join(map(_readable, items))}]"
        case ["hash", entries]:
            return "{" + ", ".join(f"{_readable(key)} => {_readable(item)}" for key, item in entries) + "}"
        case ["sensitive", inner]:
            return f"Sensitive({_readable(inner)})"
        case [kind, text]:
            return f"{kind}({text})" if kind in ("again", "other") else str(text)
    return str(outline)
