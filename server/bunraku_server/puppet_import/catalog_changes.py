"""How two catalogs in PuppetDB's form differ."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import cast

from bunraku_catalog.changes import CONTAINERS, Change, changes
from bunraku_catalog.masking import masked_parameters, quiet_fragments
from bunraku_catalog.wire import Json, WireResource

_TAGS = "(tags)"


def catalog_changes(old: dict[str, Json], new: dict[str, Json], secrets: Collection[str]) -> Iterator[Change]:
    olds, news = _attributes(old, secrets), _attributes(new, secrets)
    places = {_name(each): f"{each['file']}:{each['line']}" for each in new["resources"] if each["file"]}
    for name, after in news.items():
        tags = set(after.pop(_TAGS))
        if name in olds:
            # Nodes' tags differ, so only those that came or went are shown, and one change is listed once.
            old_tags = set(olds[name].pop(_TAGS))
            olds[name][_TAGS] = sorted(old_tags - tags) or None
            after[_TAGS] = sorted(tags - old_tags) or None
    return changes(olds, news, places.get, {})


def _attributes(contents: dict[str, Json], secrets: Collection[str]) -> dict[str, dict[str, Json]]:
    """Each resource's parameters, masked, with its tags and its containers. Other edges follow from parameters."""
    containers = defaultdict(set)
    for edge in contents["edges"]:
        if edge["relationship"] == "contains":
            containers[_reference(edge["target"])].add(_reference(edge["source"]))
    resources = cast(list[WireResource], contents["resources"])
    quiet = quiet_fragments(resources)
    attributes = {}
    for each in resources:
        attributes[_name(each)] = own = masked_parameters(each, secrets, _reference(each) in quiet)
        own |= {_TAGS: each["tags"], CONTAINERS: sorted(containers[_reference(each)])}
        own.pop("alias", None)  # Puppet adds its own on the way to PuppetDB, which no agent sees.
    return attributes


def _reference(resource: Json) -> str:
    return f"{resource['type']}[{resource['title']}]"


def _name(resource: WireResource) -> str:
    return _reference(resource) + (" (exported)" if resource["exported"] else "")
