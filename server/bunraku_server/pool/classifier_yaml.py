"""Reads a classifier's YAML as plain data."""

import yaml

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json


class _Loader(yaml.SafeLoader):
    pass


def _refuse(loader: _Loader, node: yaml.Node) -> None:
    raise BunrakuError(f"line {node.start_mark.line + 1}: the tag {node.tag} is not plain data")


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)
for _tag in ("binary", "set", "omap", "pairs"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _refuse)


def load(text: bytes) -> Json:
    """An error gives the place but not the text, which may hold a secret."""
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise BunrakuError(f"it is not YAML: {line}{error.problem}") from None
    except (yaml.YAMLError, ValueError, RecursionError):
        raise BunrakuError("it is not YAML in UTF-8, or is nested too deeply") from None
