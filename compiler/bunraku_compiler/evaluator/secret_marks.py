"""Tells each resource of a finished catalog which of its values are secret, and takes that back from an export."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from bunraku_catalog.secrets import has_secret_title, reference_of, scalars_in
from bunraku_catalog.values import Binary, Value
from bunraku_catalog.wire import Json, WireResource
from bunraku_compiler.evaluator.resource import Resource, tags_for
from bunraku_compiler.evaluator.rich_data import encode
from bunraku_compiler.evaluator.secrets import Secrets
from bunraku_compiler.values.basic import Iterator, to_bytes
from bunraku_compiler.values.text import to_text

# Up to this length, a secret of letters alone may be a word that titles have by chance, as `postgres` is.
_LONGEST_WORD = 15


def on_the_wire(scalar: Value) -> list[Json]:
    """The forms in which a catalog may hold it."""
    if type(scalar) is str:
        return [scalar, to_text(Binary(to_bytes(scalar)))]
    return [] if type(scalar) is Iterator else scalars_in(encode(scalar))


def title_in(reference: str) -> str:
    """A reference is written as one text, with its type."""
    return reference.partition("[")[2][:-1]


class SecretMarks:
    """It must see the resources before their binary strings are converted, which makes new values of them."""

    def __init__(self, resources: Iterable[Resource], secrets: Secrets) -> None:
        self._secrets = secrets
        self._tags = {tag for each in secrets.within(secrets.tags) for tag in tags_for(to_text(each))}
        self._known = [self._held_by(resource) for resource in resources]

    def _held_by(self, resource: Resource) -> set[Json]:
        found = self._secrets.within([attribute.value for attribute in resource.attributes.values()])
        held = {form for scalar in found for form in on_the_wire(scalar)}
        if found and "tag" in resource.attributes:
            self._tags.update(
                tag for each in self._secrets.within(resource.get("tag")) for tag in tags_for(to_text(each))
            )
        if self._secrets.is_secret(resource.given_title) or self._secrets.is_secret(resource.title):
            held |= {resource.title, *resource.title_attributes().values()}
            self._tags.update(tags_for(resource.title))
        return held

    def write(self, wires: Sequence[WireResource]) -> None:
        """The wire forms are those of the same resources, in their order."""
        values = [scalars_in(list(wire.get("parameters", {}).values())) for wire in wires]
        sought = self._secrets.sought
        telling = [text for text in sought if len(text) > _LONGEST_WORD or not text.isalpha()]
        titles = containing({wire["title"] for wire in wires}, telling)
        tags = self._tags | containing({tag for wire in wires for tag in wire["tags"]}, [*map(str.lower, telling)])
        unexplained = {
            each for own, known in zip(values, self._known, strict=True) for each in own if each not in known
        }
        everywhere = containing(unexplained, sought)
        for wire, known in zip(wires, self._known, strict=True):
            if wire["title"] in titles:
                known.add(wire["title"])
            if wire["title"] in known:
                wire["secrets"] = [wire["title"]]
                if has_secret_title(wire):
                    everywhere.add(reference_of(wire))
        for wire, own, known in zip(wires, values, self._known, strict=True):
            listed = [*wire.get("secrets", ()), *(each for each in own if each in known or each in everywhere)]
            if tags:
                listed += filter(tags.__contains__, wire["tags"])
            if known:
                listed += [each for each in own if type(each) is str and title_in(each) in known]
            if listed:
                wire["secrets"] = list(dict.fromkeys(listed))


def containing(scalars: Collection[Json], sought: Iterable[str]) -> set[Json]:
    """All are searched at once first, as nearly always none has any."""
    texts: Mapping[Json, str] = {each: str(each) for each in scalars}
    whole = "\0".join(texts.values())
    present = [secret for secret in sought if secret in whole]
    return {each for secret in present for each, text in texts.items() if secret in text}


def restore_secrets(value: Value, listed: Collection[Json], secrets: Secrets) -> Value:
    """For a part of another node's export, of which `listed` are the secrets."""
    if type(value) is not str:
        secrets.add_wrapped(value, inside=False)
    if not listed:
        return value
    secrets.active = True
    return secrets.mark(value, lambda scalar: any(form in listed for form in on_the_wire(scalar)))
