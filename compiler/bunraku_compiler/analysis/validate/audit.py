"""Compiles that note what code and data each node uses, and what is amiss in them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from bunraku_catalog.errors import BunrakuError, Location
from bunraku_catalog.values import Deferred, Sensitive, Value
from bunraku_compiler.analysis.explain.tracing import Search, searches
from bunraku_compiler.analysis.fleet.exports import FleetStore
from bunraku_compiler.analysis.fleet.outcome import Outcome
from bunraku_compiler.analysis.fleet.snapshot import Code, SnapshotCompiler
from bunraku_compiler.analysis.validate.findings import Finding, Kind
from bunraku_compiler.analysis.validate.knockouts import knockouts
from bunraku_compiler.analysis.validate.legacy_facts import LEGACY_FACT, Mention, mentions
from bunraku_compiler.errors import CompileError, Position, locate
from bunraku_compiler.evaluator.dotted_keys import split_key
from bunraku_compiler.evaluator.state import Compilation
from bunraku_compiler.hiera.interpolation import Context
from bunraku_compiler.hiera.lookup import hiera_of
from bunraku_compiler.questions import about
from bunraku_compiler.request import Node
from bunraku_compiler.values.basic import MISSING, from_bytes


@dataclass
class Usage:
    """The code and data that a compile used."""

    containers: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)
    keys: set[tuple[str, str]] = field(default_factory=set)  # each file that has a key which was looked up
    knockouts: dict[Finding, bool] = field(default_factory=dict)  # whether each removed something


@dataclass
class Audited(Outcome):
    """A compile's outcome, with what it used and what is amiss."""

    usage: Usage = field(default_factory=Usage)
    findings: list[Finding] = field(default_factory=list)
    error: Finding | None = None


class _Notes:
    """The observer of one compile."""

    def __init__(self, compilation: Compilation) -> None:
        self._compilation = compilation
        self.usage = Usage()
        self.unknown_variables: dict[tuple[str, Location | None], None] = {}

    def function_named(self, name: str) -> None:
        self.usage.functions.add(name)

    def variable_unknown(self, message: str, position: Position | None) -> None:
        self.unknown_variables[message, position and locate(position)] = None

    def looked_up(self, key: str, context: Context, merge: object, value: object) -> None:
        root = str(split_key(key)[0])
        for search in searches(root, context, merge):
            for path, backend, _ in search.places():
                if path and backend and root in (backend.keys(context) or ()):
                    self.usage.keys.add((path, root))
            if search.merge.strategy != "first" and value is not MISSING:
                self._note_knockouts(search, root, context.entering(key), type(value) is Sensitive)

    def _note_knockouts(self, search: Search, root: str, context: Context, secret: bool) -> None:
        asked = ((place, place.value([root], context)) for place in search.places())
        for place, text, effective in knockouts(search, {each: got for each, got in asked if got is not MISSING}):
            if place.path and place.backend:
                line = place.backend.place(root)[len(place.path) + 1 :]
                shown = "[redacted]" if secret else self._compilation.secrets.conceal(text)
                why = "" if search.merge.knockout_prefix else ", as the merge has no knockout_prefix"
                message = f"The knockout '{shown}' in '{root}' removes nothing{why}"
                finding = Finding("knockout", Location(place.path, int(line or 0)), message)
                self.usage.knockouts[finding] = effective or self.usage.knockouts.get(finding, False)


class Auditor(SnapshotCompiler):
    """Compiles by Puppet 8's rules, and where that is not enough by Puppet 7's, which go past unknown variables."""

    def __init__(self, code: Code) -> None:
        super().__init__(code)
        self._is_strict = code.settings.strict
        # What a finding is, if it fails only under Puppet 8's rules.
        self._under_8: Kind = "compile" if self._is_strict else "puppet8"
        self._strict = _Pass(replace(code, settings=replace(code.settings, puppet_version=8)), self._under_8)
        self._lenient = _Pass(replace(code, settings=replace(code.settings, puppet_version=7)), self._under_8)

    def assess(self, node: Node, store: FleetStore) -> Outcome:
        strict = self._strict.audit(node, store)
        if self._is_strict and not strict.error:
            return strict
        outcome = self._lenient.audit(node, store)
        outcome.reads |= strict.reads
        if strict.error and (self._is_strict or not outcome.error):
            outcome.findings = [each for each in outcome.findings if each.location != strict.error.location]
            outcome.findings.append(strict.error._replace(kind=self._under_8))
        return outcome

    def close(self) -> None:
        self._strict.close()
        self._lenient.close()


class _Pass(SnapshotCompiler):
    """Audits nodes by the rules of one version of Puppet."""

    def __init__(self, code: Code, unknown_variable: Kind) -> None:
        super().__init__(code)
        self._unknown_variable = unknown_variable
        self._mentions: dict[str, list[Mention]] = {}

    def audit(self, node: Node, store: FleetStore) -> Audited:
        outcome = self.assess(node, store)
        assert isinstance(outcome, Audited)
        return outcome

    def attempt(self, compilation: Compilation, store: FleetStore) -> Outcome:
        compilation.observer = notes = _Notes(compilation)
        usage, error = notes.usage, None
        try:
            hiera_of(
                compilation
            ).observer = notes  # This reads hiera.yaml, so that is checked even if nothing is looked up.
            outcome = self.outcome_of(compilation)
        except BunrakuError as failure:
            outcome = self.failed(failure)
            error = Finding.of("compile", failure) if isinstance(failure, CompileError) else None
        if outcome.failure and not error:
            error = Finding("compile", None, outcome.failure.text, cause=outcome.failure.code)
        for resource in compilation.catalog.resources:
            if resource.definition:
                usage.containers.add(resource.definition.name)
            usage.functions.update(_deferred_names([each.value for each in resource.attributes.values()]))
        reads = compilation.inputs.reads()
        usage.files = {about(question) for question in reads if question[0] in ("file", "kind")}
        findings = [
            Finding(self._unknown_variable, location, compilation.secrets.conceal(message))
            for message, location in notes.unknown_variables
        ]
        findings += self._legacy_facts(compilation)
        return Audited(**vars(outcome), usage=usage, findings=findings, error=error)

    def _legacy_facts(self, compilation: Compilation) -> Iterator[Finding]:
        """The reads tell which facts were used. The text of the files that were read tells where."""
        reads, own = compilation.inputs.reads(), compilation.top.variables.keys() | compilation.node.parameters.keys()
        paths = [question[1:] for question in reads if question[0] == "variable"]
        facts = {path[1] for path in paths if path[0] == "facts" and len(path) > 1}
        variables = {path[0] for path in paths} - own
        unplaced = set(filter(LEGACY_FACT.fullmatch, facts | variables))
        for file in (about(question) for question in reads if question[0] == "file"):
            # A hierarchy breaks in silence, so it is reported even before anything is looked up.
            is_hierarchy = os.path.basename(file) == "hiera.yaml"
            for name, line, as_fact in self._mentions_in(file, compilation):
                if name in (facts if as_fact else variables) or (is_hierarchy and (as_fact or name not in own)):
                    unplaced.discard(name)
                    yield _legacy(name, Location(file, line))
        yield from (_legacy(name, None) for name in sorted(unplaced))

    def _mentions_in(self, file: str, compilation: Compilation) -> list[Mention]:
        if file not in self._mentions:
            self._mentions[file] = list(mentions(from_bytes(compilation.inputs.read(file) or b"")))
        return self._mentions[file]


def _legacy(name: str, location: Location | None) -> Finding:
    return Finding("puppet8", location, f"'{name}' is a legacy fact, which Puppet 8's agents do not send")


def _deferred_names(values: list[Value]) -> Iterator[str]:
    for value in values:
        if type(value) is Deferred:
            yield value.name
            values += value.arguments
        elif type(value) is Sensitive:
            values.append(value.value)
        elif type(value) in (list, dict):
            values += value.values() if type(value) is dict else value
