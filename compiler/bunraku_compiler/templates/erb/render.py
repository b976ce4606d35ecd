"""ERB. A template of the common subset runs natively, and any other in Ruby."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError, Source
from bunraku_compiler.evaluator.jumps import NotFound
from bunraku_compiler.evaluator.state import Call, Scope
from bunraku_compiler.generation import digest
from bunraku_compiler.ruby.errors import NOT_FOUND, RubyFailure
from bunraku_compiler.ruby.shared_state import places_of_template, share
from bunraku_compiler.settings import CompilerSettings
from bunraku_compiler.syntax.cache import remembered
from bunraku_compiler.templates.epp import is_in_file
from bunraku_compiler.templates.erb.runtime import Frame, NeedsRuby, Step, template_variable
from bunraku_compiler.templates.erb.scanner import to_ruby
from bunraku_compiler.values.basic import MISSING, grafted
from bunraku_ruby.errors import RubyError

_VARIABLE = re.compile(r"""@([A-Za-z_]\w*)((?:\[(?:'[^'\\]*'|"[^"\\#]*")\])*)""", re.ASCII)
_REFLECTS = re.compile(r"\b(?:instance_variable\w*|binding|eval|instance_eval)\b")
_DEFINES = re.compile(r"\bdef\s")
_TAG = re.compile(r"<%(?!%)(.*?)(?:%>|\Z)", re.DOTALL)


@dataclass(eq=False, repr=False)
class Template:
    """An ERB template, with its native translation if it has one."""

    source: Source
    native: Step | None

    @classmethod
    def of(cls, source: Source, settings: CompilerSettings | None = None) -> "Template":
        """With `settings`, its translation is kept on disk."""
        text = source.text.removeprefix("\ufeff")
        blank, native = remembered(_translated, text, settings) if settings else _translated(text)
        blank.path, blank.text = source.path, text
        return cls(blank, native)

    @cached_property
    def code(self) -> str:
        return "\n".join(_TAG.findall(self.source.text))

    @cached_property
    def defines_methods(self) -> bool:
        return bool(_DEFINES.search(self.code))

    @cached_property
    def reflects(self) -> bool:
        """Whether it might reach a variable without naming it."""
        return bool(_REFLECTS.search(self.code))

    @cached_property
    def key(self) -> str:
        return digest((self.source.path, self.source.text))

    @cached_property
    def paths(self) -> dict[str, list[list[str]]]:
        """Each variable that the code names, with the literal keys that follow it in each place."""
        paths: dict[str, list[list[str]]] = {}
        for name, keys in set(_VARIABLE.findall(self.code)):
            paths.setdefault(name, []).append([key[1:-1] for key in re.findall(r"""'[^']*'|"[^"]*\"""", keys)])
        return paths


def _translated(text: str) -> tuple[Source, Step | None]:
    from bunraku_compiler.templates.erb.translation import translate

    source = Source("", text)
    try:
        return source, translate(source)
    except NeedsRuby:
        return source, None


def render_erb_file(call: Call, path: str) -> str:
    def load() -> Template:
        codebase = call.compilation.codebase
        # A file outside the code may hold a secret.
        settings = codebase.settings if call.inputs.generation.real(path) and not os.path.islink(path) else None
        return Template.of(codebase.source(path) or Source(path), settings)

    return _render(call, call.inputs.memo(("erb", path), load))


def render_erb_text(call: Call, text: str) -> str:
    def load() -> Template:
        call.inputs.generation.weigh(len(text))
        return Template.of(Source("inline_template", text))

    return _render(call, call.inputs.memo(("inline erb", text), load))


def _render(call: Call, template: Template) -> str:
    with call.compilation.deeper("in the template, rendered", call.position):
        if template.native:
            before = len(call.compilation.catalog.resources), len(call.scope.variables)
            try:
                return render_natively(call, template)
            except NeedsRuby as gap:
                # A value of a kind that the native method does not take. Ruby starts again, if nothing has changed.
                if not call.compilation.codebase.ruby.installed:
                    raise CompileError(
                        f"{gap} This needs Ruby, if it is not a mistake. Install the package ruby",
                        gap.position,
                        code="template",
                    ) from None
                if before != (len(call.compilation.catalog.resources), len(call.scope.variables)):
                    raise CompileError(str(gap), gap.position, code="template") from None
        return render_in_ruby(call, template)


def render_natively(call: Call, template: Template) -> str:
    assert template.native is not None
    frame = Frame(call)
    template.native(frame)
    text: str = frame.flow.give("".join(frame.output))
    return text


def render_in_ruby(call: Call, template: Template) -> str:
    from bunraku_compiler.ruby.functions import session_of

    source = template.source
    session = session_of(call.compilation)
    codebase = call.compilation.codebase
    in_file = source.path.startswith("/")
    variables = _variables(template, call.scope, session.helper_variables)
    if template.defines_methods:
        session.helper_variables.update(template.paths)

    def examine() -> list[str]:
        code = to_ruby(source.text)[0]
        return remembered(places_of_template, code, codebase.settings) if in_file else places_of_template(code)

    # Text that is not part of the code may hold a node's secret.
    lasting = call.inputs.generation.real(source.path) is not None if in_file else is_in_file(source.text, call)
    request = (source.path if in_file else None, template.key, call.scope, variables, lasting)
    try:
        return str(session.run(call, source.path, "render_template", *request, given=[source.text]))
    except RubyError as error:
        if error.class_name == NOT_FOUND:
            raise NotFound(None, call.position) from None
        raise _located(error, source, variables) from None
    finally:
        if call.compilation.journal and (places := call.inputs.memo(("shared state", template.key), examine)):
            share(call, source.path, places, session.files.libraries)


def _variables(template: Template, scope: Scope, also: Iterable[str]) -> dict[str, Value]:
    """Only what the code names, as sending all of a node's facts would take longer than the rendering."""
    variables: dict[str, Value] = {}
    if template.reflects:
        from bunraku_compiler.ruby.about_scopes import all_variables

        for name, value in all_variables(scope).items():
            if not name[:1].isdigit():
                variables[re.sub(r"\W", "_", name, flags=re.ASCII)] = value
    else:
        whole: dict[str, list[list[str]]] = {name: [[]] for name in sorted(also)}
        for name, paths in (template.paths | whole).items():
            for path in sorted(paths, key=len, reverse=True):
                value, used = template_variable(scope, name, path)
                variables[name] = grafted(variables.get(name), path[:used], value)
    return {name: value for name, value in variables.items() if value is not None and value is not MISSING}


def _located(error: RubyError, source: Source, variables: dict[str, Value]) -> CompileError:
    message = error.message
    lines = [place.line for place in error.backtrace if place.file == source.path]
    if not lines and (syntax := re.match(rf"{re.escape(source.path)}:(\d+): (.*)", message)):
        lines, message = [int(syntax[1])], f"Ruby cannot parse this template: {syntax[2]}"
    offset = source.offset_of(lines[0]) if lines else 0
    if "for nil" in message:
        named = re.findall(r"@(\w+)", source.text[offset:].partition("\n")[0])
        message += "".join(f". @{name} is undef" for name in dict.fromkeys(named) if name not in variables)
    failure = RubyFailure(message, error, (source, offset))
    failure.code = "template"
    return failure
