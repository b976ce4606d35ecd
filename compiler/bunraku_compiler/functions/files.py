"""Functions that read files, render templates or run programs."""

import os
import re
import subprocess

from bunraku_catalog.values import Binary, Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.functions.registry import function
from bunraku_compiler.request import ProgramRun
from bunraku_compiler.templates.epp import render_epp_file, render_epp_text
from bunraku_compiler.values.basic import flatten, from_bytes
from bunraku_compiler.values.text import brief

_NAMES = "Variant[String, Array[String]]"


def _locate(call: Call, subfolder: str, names: tuple[Value, ...]) -> str | None:
    # Misses are recorded too: a file that appears later must end the reuse of this catalog.
    paths = (call.compilation.codebase.module_file(name, subfolder) for name in flatten(names))
    return next((path for path in paths if path and call.inputs.kind(path)), None)


@function("find_file", _NAMES, repeated=_NAMES)
def find_file(call: Call, *names: str | list[str]) -> str | None:
    return _locate(call, "files", names)


@function("find_template", _NAMES, repeated=_NAMES)
def find_template(call: Call, *names: str | list[str]) -> str | None:
    return _locate(call, "templates", names)


@function("module_directory", _NAMES, repeated=_NAMES)
def module_directory(call: Call, *names: str | list[str]) -> str | None:
    return next(filter(None, map(call.compilation.codebase.layout.modules.get, flatten(names))), None)


def _content(call: Call, names: tuple[Value, ...]) -> bytes:
    path = _locate(call, "files", names)
    if path is None or (data := call.inputs.read(path)) is None:
        raise CompileError(f"Could not find the file {' or '.join(map(brief, flatten(names)))}")
    return data


@function("file", "String", repeated="String", legacy=True)
def file(call: Call, *names: str) -> str:
    return from_bytes(_content(call, names))


@function("binary_file", "String")
def binary_file(call: Call, name: str) -> Binary:
    return Binary(_content(call, (name,)))


def _template_path(call: Call, name: str) -> str:
    path = call.compilation.codebase.module_file(name, "templates")
    if path is None or call.inputs.memo(("template exists", path), call.inputs.kind, path) != "file":
        hint = f": there is no {path}" if path else f": no module '{name.partition('/')[0]}' is on the module path"
        raise CompileError(f"Could not find template '{name}'{hint}", code="template")
    return path


_EPP_ARGUMENTS = "Optional[Hash[String, Any]]"
_WORD_LINE = re.compile(r"^\w+$", re.ASCII | re.MULTILINE)


def _template_arguments(given: dict[str, Value] | None) -> dict[str, Value]:
    """Checked here, since a Pattern in the signature would load the library for Ruby's expressions."""
    for name in given or ():
        if not _WORD_LINE.search(name):
            raise CompileError(f"A template's parameter is named with letters, digits and _, not {brief(name)}")
    return given or {}


@function("epp", "String", optional=[_EPP_ARGUMENTS])
def epp(call: Call, name: str, arguments: dict[str, object] | None = None) -> object:
    exact = name.endswith(".epp") or (name.startswith("/") and call.inputs.kind(name))
    return render_epp_file(call, _template_path(call, name if exact else f"{name}.epp"), _template_arguments(arguments))


@function("inline_epp", "String", optional=[_EPP_ARGUMENTS])
def inline_epp(call: Call, text: str, arguments: dict[str, object] | None = None) -> object:
    return render_epp_text(call, text, _template_arguments(arguments))


@function("template", "String", repeated="String", legacy=True)
def template(call: Call, *names: str) -> str:
    from bunraku_compiler.templates.erb.render import render_erb_file

    parts = [render_erb_file(call, _template_path(call, name)) for name in names]
    return call.compilation.secrets.joined("".join(parts), parts)


@function("inline_template", "String", repeated="String", legacy=True)
def inline_template(call: Call, *texts: str) -> str:
    from bunraku_compiler.templates.erb.render import render_erb_text

    parts = [render_erb_text(call, text) for text in texts]
    return call.compilation.secrets.joined("".join(parts), parts)


@function("generate", "String", repeated="Variant[String, Numeric]", legacy=True)
def generate(call: Call, program: str, *arguments: str | float) -> str:
    if not re.fullmatch(r"/[-/\w.+]+", program, re.ASCII) or ".." in program:
        raise CompileError("A generator must be an absolute path of letters, digits and -/_.+, without ..")
    command = [call.inputs.generation.stand_in(str(word)) for word in (program, *arguments)]

    def run() -> ProgramRun:
        try:
            ended = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=os.path.dirname(command[0]),
            )
        except (OSError, ValueError) as error:
            raise CompileError(f"Could not run the generator {program}: {error}") from None
        return ProgramRun(ended.returncode, ended.stdout)

    status, output = call.inputs.run_program(f"generate() of {program}", command, run)
    if status:
        raise CompileError(f"The generator {program} failed with status {status}: {from_bytes(output)[-1000:]}")
    return from_bytes(output)
