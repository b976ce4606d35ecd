"""The paths of predicted files. A report names what an agent generates by its path, whatever the title in the code."""

import json
from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, select

from bunraku_catalog.wire import Json
from bunraku_pdb.tables import catalog_resources, declarations, nodes, resources

_TYPES = ("File", "Concat_file")


def new_paths(impact: Json) -> dict[str, set[str]]:
    """By node: the files that the new code adds or moves."""
    found = defaultdict(set)
    for change in impact["changes"]:
        if change["resource"].partition("[")[0] in _TYPES:
            for difference in change["differences"]:
                if difference["name"] == "path" and "after" in difference:
                    for name in change["nodes"]:
                        found[name].add(_file(str(json.loads(difference["after"]))))
    return found


def present_paths(connection: Connection, certname: str, predicted: Collection[str]) -> set[str]:
    """The files that those resources manage in the node's stored catalog."""
    wanted = {each for each in predicted if each.partition("[")[0] in _TYPES}
    if not wanted:
        return set()
    stored = (
        select(*resources.c["type", "title", "parameters"])
        .join(declarations, declarations.c.resource_id == resources.c.id)
        .join(catalog_resources, catalog_resources.c.declaration_id == declarations.c.id)
        .join(nodes, nodes.c.id == catalog_resources.c.node_id)
        .where(nodes.c.certname == certname, resources.c.type.in_(_TYPES))
    )
    return {
        _file(str(json.loads(parameters).get("path", title)))
        for kind, title, parameters in connection.execute(stored)
        if f"{kind}[{title}]" in wanted
    }


def _file(path: str) -> str:
    return f"File[{path.rstrip('/') or '/'}]"
