"""Resources as they cross between the agent and Ruby, which knows each by a number."""

from copy import deepcopy

from bunraku_agent.providers.deferred import deferred_parameters
from bunraku_catalog.references import Reference
from bunraku_catalog.resources import Resource
from bunraku_catalog.values import Sensitive, Value


class Declarations:
    """Numbers the resources, and describes them."""

    def __init__(self) -> None:
        self._resources: list[Resource] = []
        self._numbers: dict[Resource, int] = {}

    def number_of(self, resource: Resource) -> int:
        number = self._numbers.setdefault(resource, len(self._resources))
        if number == len(self._resources):
            self._resources.append(resource)
        return number

    def at(self, number: int) -> Resource:
        return self._resources[number]

    def describe(self, resource: Resource, values: dict[str, Value]) -> dict[str, Value]:
        """As in Puppet, an attribute that is Sensitive as a whole is unwrapped, and listed."""
        deferred = deferred_parameters(resource)
        given = {name: value for name, value in values.items() if name not in deferred and value is not None}
        plain = {name: value.value if isinstance(value, Sensitive) else value for name, value in given.items()}
        return {
            "number": self.number_of(resource),
            "type": resource.reference.type,
            "title": resource.reference.title,
            "container": resource.is_container,
            # Copied, as Ruby code changes values in place.
            "parameters": deepcopy(plain),
            "sensitive": [name for name, value in values.items() if isinstance(value, Sensitive)],
            "deferred": deferred,
            "tags": list(resource.tags),
            "file": resource.location and resource.location.file,
            "line": resource.location and resource.location.line,
            "path": "/".join(["", *resource.containment_path()]),
        }

    def offered(self, offer: dict[str, Value], maker: Resource) -> Resource:
        """A resource that Ruby code has made, or the catalog's own of that name."""
        if "known" in offer:
            return self.at(offer["known"])
        tags = [*dict.fromkeys([offer["type"], *offer["tags"], *maker.tags])]
        reference = Reference.of(offer["type"], offer["title"])
        return Resource(reference, parameters_of(offer), tags, maker.location, containers=maker.containers)


def parameters_of(offer: dict[str, Value]) -> dict[str, Value]:
    return {name: hidden_if(name in offer["sensitive"], value) for name, value in offer["parameters"].items()}


def hidden_if(sensitive: bool, value: Value) -> Value:
    return Sensitive(value) if sensitive and not isinstance(value, Sensitive) else value
