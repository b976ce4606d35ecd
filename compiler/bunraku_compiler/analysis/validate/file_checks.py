"""What can be told of one file without any node."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bunraku_catalog.errors import Location
from bunraku_catalog.ruby_yaml import YamlReading
from bunraku_catalog.values import Value
from bunraku_compiler.analysis.validate.code_files import CodeFile, hiera_layer
from bunraku_compiler.analysis.validate.findings import Finding
from bunraku_compiler.analysis.validate.recovery import later_errors, later_template_errors
from bunraku_compiler.analysis.validate.ruby_syntax import ruby_findings
from bunraku_compiler.datatypes.aliases import RICH_DATA
from bunraku_compiler.environment_conf import SETTINGS, EnvironmentConf
from bunraku_compiler.errors import CompileError, Source, did_you_mean, locate
from bunraku_compiler.hiera.config import load_config
from bunraku_compiler.hiera.files import parse_hocon, parse_json, parse_yaml
from bunraku_compiler.hiera.merging import Merge
from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.node_groups.document import GroupsError
from bunraku_compiler.node_groups.parsing import parse_groups
from bunraku_compiler.syntax.cache import TreeCache
from bunraku_compiler.syntax.definitions import Program
from bunraku_compiler.templates.erb.scanner import to_ruby
from bunraku_compiler.values.basic import is_true

_METHOD = re.compile(r"""%\{\s*(\w+)\((?:"[^"]+"|'[^']+')\)\s*\}""")
_METHODS = ("lookup", "hiera", "alias", "literal", "scope")
_MARKS_OF_AN_ENVIRONMENT = ("environment.conf", "modules", "manifests/site.pp", "manifests/site.py")


class FileChecks:
    """Checks the syntax of one file at a time."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase, self._settings = codebase, codebase.settings
        self._trees = TreeCache(codebase.settings)
        # What the files that parse hold, for the search for dead code.
        self.definitions: dict[str, list[tuple[str, str, int]]] = {}
        self.keys: dict[str, dict[str, int]] = {}

    def check(self, file: CodeFile) -> Iterator[Finding]:
        path, form = file
        try:
            if (source := self._codebase.source(path)) is None:
                raise CompileError("This is a symlink that leads nowhere")
            if form in ("manifest", "epp"):
                yield from self._puppet(source, template=form == "epp")
            elif form in ("erb", "ruby function"):
                code = to_ruby(source.text.removeprefix("\ufeff"))[0] if form == "erb" else source.text
                yield from ruby_findings(path, code, self._settings.ruby)
            elif form == "environment.conf":
                yield from self._environment_conf(path)
            elif form == "node groups":
                parse_groups(self._codebase.inputs.read(path) or b"", path, self._settings.max_nesting)
            elif form == "python":
                self._python(path)
            elif form == "hiera.yaml":
                config = load_config(path, hiera_layer(path, self._codebase), self._codebase)
                if config and config.is_ignored:
                    yield Finding("puppet8", Location(path), "A hiera.yaml of version 3 is ignored here")
            elif form != "template":
                yield from self._data(path, form)
        except CompileError as error:
            yield Finding.of("syntax", error, path)
        except GroupsError as error:
            yield Finding("syntax", error.location, error.message)

    def _puppet(self, source: Source, template: bool) -> Iterator[Finding]:
        try:
            program = self._trees.parse(source, template)
        except CompileError as error:
            parse = partial(self._trees.parse, template=template, keep=False)
            later = (later_template_errors if template else later_errors)(source, error, parse)
            yield from (Finding.of("syntax", each, source.path) for each in (error, *later))
            return
        for kind, message, position in program.findings:
            if kind == "duplicate_key" or not self._settings.allow_append:
                tolerated = kind == "duplicate_key" and not self._settings.strict
                yield Finding.of("puppet8" if tolerated else "syntax", CompileError(message, position))
        self._note_definitions(program)

    def _environment_conf(self, path: str) -> Iterator[Finding]:
        root = Path(path).parent
        conf = EnvironmentConf(str(root), root.name, self._codebase.inputs.read(path), self._settings)
        for line, name, reason in conf.idle_lines:
            # Old sites keep settings that Puppet has dropped. Only a slip of the pen changes what was meant.
            hint = "" if name in SETTINGS else did_you_mean(name, SETTINGS)
            yield Finding("syntax" if hint else "unused", Location(path, line), f"'{name}' {reason}.{hint}")
        manifest, number = conf.manifest(), conf.line_of("manifest")
        if number and not os.path.exists(manifest):
            yield Finding(
                "syntax", Location(path, number), f"There is no manifest {manifest}, so no node gets any code"
            )

    def _python(self, path: str) -> None:
        """It is read, and only its imports are run."""
        from bunraku_compiler.analysis.validate.python_imports import try_imports
        from bunraku_compiler.python.files import PythonFile
        from bunraku_compiler.python.manifests import program_of
        from bunraku_compiler.python.resource_types import schema_of

        file = PythonFile.of(path, self._codebase.inputs.read(path) or b"")
        try_imports(file, self._settings)
        if "/lib/bunraku/types/" in path:
            schema_of(Path(path).stem, file)
        elif "/lib/bunraku/" not in path:
            self._note_definitions(program_of(file, None if file.decorated("node") else _namespace(path)))

    def _note_definitions(self, program: Program) -> None:
        self.definitions[program.source.path] = [
            (type(each).__name__, each.name.lower(), locate(each.position).line) for each in program.definitions
        ]

    def _data(self, path: str, form: str) -> Iterator[Finding]:
        data = self._codebase.inputs.read(path) or b""
        reading = YamlReading(max_nesting=self._settings.max_nesting)
        lines = reading.lines
        if form == "yaml":
            values = parse_yaml(data, path, reading)
        else:
            values = parse_json(data, path) if form == "json" else parse_hocon(data, path)
        if not is_true(values) and form == "yaml":
            return
        if type(values) is not dict:
            tolerated = form == "yaml" and not self._settings.strict
            yield Finding("puppet8" if tolerated else "syntax", Location(path), "This is not a hash of keys and values")
            return
        self.keys[path] = {str(key): lines.get(key, 0) for key in values}
        for key, value in values.items():
            for fault in dict.fromkeys(_option_faults(value) if key == "lookup_options" else _value_faults(value)):
                yield Finding("syntax", Location(path, lines.get(key, 0)), f"In '{key}': {fault}")


def _namespace(path: str) -> str | None:
    """For a module's manifest, the name that its path stands for. It may be checked apart from any environment."""
    root, _, rest = path.removesuffix(".py").rpartition("/manifests/")
    if not root or any(Path(root, mark).exists() for mark in _MARKS_OF_AN_ENVIRONMENT):
        return None
    return f"{Path(root).name}::{rest.replace('/', '::')}".removesuffix("::init")


def _value_faults(value: Value) -> Iterator[str]:
    if not RICH_DATA.accepts(value):
        yield "put quotes around anything that starts with a colon, and around keys such as on, yes, no and null"
    waiting = [value]
    for each in waiting:
        if type(each) in (list, dict):
            waiting += [*each, *each.values()] if type(each) is dict else each
        for found in _METHOD.finditer(each) if type(each) is str else ():
            if found[1] not in _METHODS:
                yield f"there is no interpolation method '{found[1]}'"
            elif found[1] == "alias" and found[0] != each:
                yield "an alias must be the entire string"


def _option_faults(options: object) -> Iterator[str]:
    if options is not None and type(options) is not dict:
        yield "expected a hash of keys and their options"
        return
    for key, given in (options or {}).items():
        if given is not None and type(given) is not dict:
            yield f"the options of '{key}' must be a hash"
        elif given and "%{" not in str(given):
            try:
                Merge.of(given.get("merge"))
            except CompileError as error:
                yield f"for '{key}': {error.message}"
