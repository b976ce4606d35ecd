"""How two catalogs in PuppetDB's form differ."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import cast

from bunraku_catalog.changes import CONTAINERS, Change, changes
from bunraku_catalog.masking import masked, masked_parameters, quiet_fragments
from bunraku_catalog.secrets import StandIns, has_secret_title, scalars_in, secret_parameters
from bunraku_catalog.wire import Json, WireResource
from bunraku_compiler.errors import SHORTEST_CONCEALED
from bunraku_compiler.evaluator.secret_marks import containing

_TAGS = "(tags)"


def catalog_changes(
    old: dict[str, Json], new: dict[str, Json], compiled: Sequence[WireResource], texts: Collection[str]
) -> Iterator[Change]:
    """Both hold their secrets. The resources as `compiled` say which of the new ones are, and `texts` has them all."""
    secrets = {_name(each): each.get("secrets", []) for each in compiled}
    for resource in new["resources"]:
        resource["secrets"] = secrets[_name(resource)]
    _guess_secrets(old["resources"], compiled, texts)
    stand_ins = StandIns(
        {_reference(each): each for each in [*old["resources"], *new["resources"]] if has_secret_title(each)}.values()
    )
    olds, news = _attributes(old, stand_ins), _attributes(new, stand_ins)
    for own, given in zip(compiled, new["resources"], strict=True):
        # PuppetDB's form of a rich value is another text.
        parameters = news[_name(given, stand_ins)]
        parameters |= {name: masked(parameters[name]) for name in secret_parameters(own) if name in parameters}
    places = {_name(each, stand_ins): f"{each['file']}:{each['line']}" for each in new["resources"] if each["file"]}
    for name, after in news.items():
        tags = set(after.pop(_TAGS))
        if name in olds:
            # Nodes' tags differ, so only those that came or went are shown, and one change is listed once.
            old_tags = set(olds[name].pop(_TAGS))
            olds[name][_TAGS] = sorted(old_tags - tags) or None
            after[_TAGS] = sorted(tags - old_tags) or None
    return changes(olds, news, places.get, {})


def _guess_secrets(resources: Sequence[WireResource], compiled: Sequence[WireResource], texts: Collection[str]) -> None:
    """PuppetDB does not say what was secret. It is taken to be what is secret now, and what has a secret's text."""
    current = {_name(each): each.get("secrets", []) for each in compiled}
    long = [text for text in texts if len(text) >= SHORTEST_CONCEALED]
    for resource in resources:
        if (same := current.get(_name(resource))) is None:
            scalars = scalars_in([resource["title"], resource.get("parameters")])
            resource["secrets"] = list(containing(scalars, long))
        else:
            scalars = scalars_in(resource.get("parameters"))
            resource["secrets"] = [*same, *(containing(scalars, long) - {resource["title"], *resource["tags"]})]


def _attributes(contents: dict[str, Json], stand_ins: StandIns) -> dict[str, dict[str, Json]]:
    """Each resource's parameters, masked, with its tags and its containers. Other edges follow from parameters."""
    containers = defaultdict(set)
    for edge in contents["edges"]:
        if edge["relationship"] == "contains":
            containers[_reference(edge["target"])].add(stand_ins.reference(_reference(edge["source"])))
    resources = cast(list[WireResource], contents["resources"])
    quiet = quiet_fragments(resources)
    attributes = {}
    for each in resources:
        attributes[_name(each, stand_ins)] = own = masked_parameters(each, _reference(each) in quiet)
        tags = [tag for tag in each["tags"] if tag not in each["secrets"]]
        own |= {_TAGS: tags, CONTAINERS: sorted(containers[_reference(each)])}
        own.pop("alias", None)  # Puppet adds its own on the way to PuppetDB, which no agent sees.
    return attributes


def _reference(resource: Json) -> str:
    return f"{resource['type']}[{resource['title']}]"


def _name(resource: WireResource, stand_ins: StandIns | None = None) -> str:
    reference = stand_ins.reference(_reference(resource)) if stand_ins else _reference(resource)
    return reference + (" (exported)" if resource["exported"] else "")
