"""Runs the operator's programs that say more about a node: its classifier, and the source of trusted data."""

import os
import subprocess
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from bunraku_catalog.errors import BunrakuError, DataError
from bunraku_catalog.ruby_json import read_json
from bunraku_catalog.ruby_yaml import YamlReading, read_yaml
from bunraku_catalog.variables import environment_without_secrets
from bunraku_catalog.wire import Json
from bunraku_compiler.layout import ENVIRONMENT_NAME
from bunraku_compiler.request import Node
from bunraku_server.processes import kill_tree
from bunraku_server.settings import ServerSettings, command_of

_MOST_OUTPUT = 16 * 2**20


class Classified(NamedTuple):
    """A node with its environment, classes and parameters."""

    node: Node
    pinned_to: str | None  # the environment that it must use, whichever it asks for


@dataclass(frozen=True)
class _Answer:
    """What the external classifier says of a node."""

    environment: str | None = None
    classes: dict[str, dict[str, Json] | None] = field(default_factory=dict)
    parameters: dict[str, Json] = field(default_factory=dict)


class Classifier:
    """Decides how a node is classified, for the server and for every tool."""

    def __init__(self, settings: ServerSettings) -> None:
        self._seconds = settings.classifier_timeout.total_seconds()
        self._nodes = command_of(settings, "external_nodes")
        self._trusted = command_of(settings, "trusted_external_command")
        self.is_set = bool(self._nodes)

    @property
    def _trusts_a_folder(self) -> bool:
        return len(self._trusted) == 1 and os.path.isdir(self._trusted[0])

    def check(self) -> None:
        for command in filter(None, (self._nodes, None if self._trusts_a_folder else self._trusted)):
            if not (os.path.isfile(command[0]) and os.access(command[0], os.X_OK)):
                raise BunrakuError(f"{command[0]} is not an executable file")

    def classify(self, node: Node) -> Classified:
        """`node` has the environment that it asks for."""
        said = self._ask(node.name)
        environment = said.environment or node.environment
        node = replace(node, environment=environment, classes=said.classes, parameters=said.parameters)
        return Classified(node, said.environment)

    def _ask(self, certname: str) -> _Answer:
        if not self._nodes:
            return _Answer()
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


def _checked(answer: object) -> _Answer:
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
    return _Answer(environment, classes or {}, parameters or {})


def _is_map(value: object) -> bool:
    return value is None or (isinstance(value, dict) and all(isinstance(key, str) for key in value))
