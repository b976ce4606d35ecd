"""Nodes' facts, from files."""

from collections.abc import Mapping
from pathlib import Path

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.ruby_yaml import YamlReading
from bunraku_catalog.wire import Json
from bunraku_compiler.hiera.files import parse_json, parse_yaml
from bunraku_compiler.request import Node

_SUFFIXES = (".json", ".yaml", ".yml")


def read_facts(file: Path) -> dict[str, Json]:
    data = file.read_bytes()
    reading = YamlReading(symbols="as written", dates_as_text=True, objects_as_hashes=True)
    facts = parse_json(data, str(file)) if file.suffix == ".json" else parse_yaml(data, str(file), reading)
    if not isinstance(facts, dict) or not all(isinstance(name, str) for name in facts):
        raise BunrakuError(f"{file} must hold a map of facts' names to their values")
    # `puppet facts find` and the server's cache wrap the facts.
    wrapped = {"name", "values"} <= facts.keys() <= {"name", "values", "timestamp", "expiration"}
    return facts["values"] if wrapped and isinstance(facts["values"], dict) else facts


def facts_files(folder: Path) -> dict[str, Path]:
    """By certname."""
    files: dict[str, Path] = {}
    for file in sorted(folder.iterdir()):
        if file.suffix in _SUFFIXES and not file.name.startswith(".") and files.setdefault(file.stem, file) != file:
            raise BunrakuError(f"{files[file.stem]} and {file} are both the facts of {file.stem}: remove one")
    if not files:
        raise BunrakuError(f"{folder} holds no CERTNAME.json or CERTNAME.yaml")
    return files


def node_with(name: str, environment: str, facts: Mapping[str, Json]) -> Node:
    """Facts that come from the store have a `trusted` among them, with what the node's certificate says."""
    trusted = facts["trusted"] if isinstance(facts.get("trusted"), dict) else {}
    for part in ("extensions", "external"):
        if not isinstance(trusted.get(part) or {}, dict):
            raise BunrakuError(f"the fact trusted.{part} of {name} must be a map")
    return Node(
        name=name,
        environment=environment,
        facts={key: value for key, value in facts.items() if key != "trusted"},
        authenticated=trusted.get("authenticated", "local"),
        extensions=trusted.get("extensions") or {},
        external=trusted.get("external") or {},
    )
