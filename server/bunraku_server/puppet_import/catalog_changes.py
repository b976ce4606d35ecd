"""How two catalogs in PuppetDB's form differ."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import cast

from bunraku_catalog.changes import CONTAINERS, Change
from bunraku_catalog.diff import differences
from bunraku_catalog.masking import masked_parameters, quiet_fragments
from bunraku_catalog.wire import Json, WireResource

_TAGS = "(tags)"


def catalog_changes(old: dict[str, Json], new: dict[str, Json], known: Collection[str]) -> Iterator[Change]:
    olds, news = _attributes(old, known), _attributes(new, known)
    places = {_name(each): f"{each['file']}:{each['line']}" for each in new["resources"] if each["file"]}
    for name in sorted(olds.keys() | news.keys()):
        if name not in news:
            yield Change("removed", name, None, ())
            continue
        before, after = olds.get(name, {}), news[name]
        # Nodes' tags differ, so only those that came or went are shown, and one change is listed once.
        tags = [set(side.pop(_TAGS, ())) for side in (before, after)]
        if name not in olds:
            yield Change("added", name, places.get(name), list(differences({}, after)))
            continue
        before[_TAGS], after[_TAGS] = sorted(tags[0] - tags[1]) or None, sorted(tags[1] - tags[0]) or None
        if found := list(differences(before, after)):
            yield Change("changed", name, places.get(name), found)


def _attributes(contents: dict[str, Json], known: Collection[str]) -> dict[str, dict[str, Json]]:
    """Each resource's parameters, masked, with its tags and its containers. Other edges follow from parameters."""
    containers = defaultdict(set)
    for edge in contents["edges"]:
        if edge["relationship"] == "contains":
            containers[_reference(edge["target"])].add(_reference(edge["source"]))
    resources = cast(list[WireResource], contents["resources"])
    quiet = quiet_fragments(resources)
    attributes = {}
    for each in resources:
        attributes[_name(each)] = own = masked_parameters(each, known, _reference(each) in quiet)
        own |= {_TAGS: each["tags"], CONTAINERS: sorted(containers[_reference(each)])}
        own.pop("alias", None)  # Puppet adds its own on the way to PuppetDB, which no agent sees.
    return attributes


def _reference(resource: Json) -> str:
    return f"{resource['type']}[{resource['title']}]"


def _name(resource: Json) -> str:
    return _reference(resource) + (" (exported)" if resource["exported"] else "")
