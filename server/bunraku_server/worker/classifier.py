"""Classifies a node by its pin, the node groups and the external classifier, and fetches its trusted data."""

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bunraku_catalog.errors import BunrakuError, DataError
from bunraku_catalog.ruby_json import read_json
from bunraku_catalog.ruby_yaml import YamlReading, read_yaml
from bunraku_catalog.variables import environment_without_secrets
from bunraku_catalog.wire import Json
from bunraku_compiler.layout import ENVIRONMENT_NAME
from bunraku_compiler.node_groups.groups import EXTERNAL, Assignment, Subject, merge
from bunraku_compiler.node_groups.rules import NodeData
from bunraku_compiler.node_groups.source import GroupsFile, LiveGroups
from bunraku_compiler.request import Node
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.processes import kill_tree
from bunraku_server.settings import ServerSettings, command_of

_MOST_OUTPUT = 16 * 2**20


class Classified(NamedTuple):
    """A node with its environment, classes and parameters."""

    node: Node
    pinned_to: str | None  # the environment that it must use, whichever it asks for
    assignments: Sequence[Assignment]  # of the groups that it matches, and of the external classifier
    origins: Mapping[Subject, str]


def data_of(node: Node) -> NodeData:
    return {"facts": node.facts, "trusted": node.trusted}


def missing_environment(name: str) -> BunrakuError:
    return BunrakuError(f"Could not find environment '{name}', which the node is classified into")


class Classifier:
    """Decides how a node is classified, for the server and for every tool."""

    def __init__(self, settings: ServerSettings, code: CompilerSettings) -> None:
        self.code = code
        self.groups = LiveGroups(code)
        self._seconds = settings.classifier_timeout.total_seconds()
        self._nodes = command_of(settings, "external_nodes")
        self._trusted = command_of(settings, "trusted_external_command")
        self.has_external = bool(self._nodes)
        self.runs_programs = bool(self._nodes or self._trusted)

    @property
    def _trusts_a_folder(self) -> bool:
        return len(self._trusted) == 1 and os.path.isdir(self._trusted[0])

    def check(self) -> None:
        if not ENVIRONMENT_NAME.fullmatch(self.code.node_groups_environment):
            raise BunrakuError("node_groups_environment takes letters, digits and underscores")
        for command in filter(None, (self._nodes, None if self._trusts_a_folder else self._trusted)):
            if not (os.path.isfile(command[0]) and os.access(command[0], os.X_OK)):
                raise BunrakuError(f"{command[0]} is not an executable file")

    def classify(self, node: Node, file: GroupsFile | None = None, *, has_facts: bool = True) -> Classified:
        """`node` has the environment that it asks for, and its pin. Without `file`, the groups in force are used.

        Until a node has sent facts, it is in no group whose rule reads any.
        """
        data = data_of(node)
        assignments = [
            group.assignment
            for group in (file or self.groups.read()).groups()
            if (has_facts or not group.rule.reads_facts) and group.rule.holds(data)
        ]
        if self._nodes:
            assignments.append(self._ask(node.name))
        merged = merge(assignments, with_environment=node.pin is None)
        chosen = node.pin.environment if node.pin else merged.environment
        node = replace(
            node, environment=chosen or node.environment, classes=merged.classes, parameters=merged.parameters
        )
        return Classified(node, chosen, assignments, merged.origins)

    def _ask(self, certname: str) -> Assignment:
        output = self._run(self._nodes, certname)
        try:
            reading = YamlReading(symbols="name", dates_as_text=True, plain_keys=True)
            return _checked(read_yaml(output.decode("utf-8-sig"), reading))
        except UnicodeDecodeError:
            raise BunrakuError(f"the answer of {self._nodes[0]} cannot be used: it is not UTF-8") from None
        except BunrakuError as error:
            raise BunrakuError(f"the answer of {self._nodes[0]} cannot be used: {error}") from None

    def with_trusted_data(self, node: Node) -> Node:
        """For a node whose facts were kept from earlier. Without a command, it keeps the data that came with them."""
        return replace(node, external=self.trusted_data(node.name)) if self._trusted else node

    def trusted_data(self, certname: str) -> dict[str, Json]:
        if not self._trusted:
            return {}
        if self._trusts_a_folder:
            return {name: self._json([program], certname) for name, program in _programs(self._trusted[0]).items()}
        data = self._json(self._trusted, certname)
        if not isinstance(data, dict):
            raise BunrakuError(f"{self._trusted[0]} did not print a JSON object")
        return data

    def _json(self, command: list[str], certname: str) -> Json:
        try:
            return read_json(self._run(command, certname).decode("utf-8-sig"))
        except (DataError, UnicodeDecodeError) as error:
            raise BunrakuError(f"{command[0]} did not print JSON: {error}") from None

    def _run(self, command: list[str], certname: str) -> bytes:
        """Its stderr is the server's. It stays in the caller's process group, and so dies with a worker."""
        try:
            with tempfile.TemporaryFile() as output:
                with subprocess.Popen(
                    [*command, certname], stdin=subprocess.DEVNULL, stdout=output, env=environment_without_secrets()
                ) as program:
                    try:
                        program.wait(self._seconds)
                    except subprocess.TimeoutExpired:
                        kill_tree(program.pid)
                        limit = f"classifier_timeout ({self._seconds:g} s)"
                        raise BunrakuError(f"{command[0]} took longer than {limit}") from None
                output.seek(0)
                text = output.read(_MOST_OUTPUT + 1)
        except OSError as error:
            raise BunrakuError(f"cannot run {command[0]}: {error.strerror}") from None
        if program.returncode:
            raise BunrakuError(f"{command[0]} exited with status {program.returncode}")
        if len(text) > _MOST_OUTPUT:
            raise BunrakuError(f"{command[0]} printed more than {_MOST_OUTPUT // 2**20} MiB")
        return text


def _programs(folder: str) -> dict[str, str]:
    """A folder's executable files, by their names without the extension."""
    programs: dict[str, str] = {}
    try:
        files = sorted(Path(folder).iterdir())
    except OSError as error:
        raise BunrakuError(f"cannot list {folder}: {error.strerror}") from None
    for file in files:
        if file.is_file() and os.access(file, os.X_OK) and programs.setdefault(file.stem, str(file)) != str(file):
            raise BunrakuError(f"{folder} has more than one program named '{file.stem}'")
    return programs


def _checked(answer: object) -> Assignment:
    if not isinstance(answer, dict):
        raise BunrakuError("it must be a YAML map, with `classes`, `parameters` or `environment`")
    # Other keys, such as `name`, are common and mean nothing to Puppet.
    given = {key: value for key, value in answer.items() if value is not False}
    environment, classes, parameters = map(given.get, ("environment", "classes", "parameters"))
    if isinstance(classes, list) and all(isinstance(name, str) for name in classes):
        classes = dict.fromkeys(classes)
    if isinstance(classes, dict):
        classes = {name: None if each is False or each in ("", [], {}) else each for name, each in classes.items()}
    if isinstance(parameters, dict):
        parameters = {str(name) if type(name) is int else name: value for name, value in parameters.items()}
    if not _is_map(classes) or not all(map(_is_map, (classes or {}).values())):
        raise BunrakuError("`classes` must be a list of names, or a map from names to their parameters")
    if not _is_map(parameters):
        raise BunrakuError("`parameters` must be a map from names to values")
    if environment is not None and not (isinstance(environment, str) and ENVIRONMENT_NAME.fullmatch(environment)):
        raise BunrakuError("`environment` must be a text of letters, digits and underscores")
    return Assignment(name=EXTERNAL, environment=environment, classes=classes or {}, parameters=parameters or {})


def _is_map(value: object) -> bool:
    return value is None or (isinstance(value, dict) and all(isinstance(key, str) for key in value))
