"""A compiled catalog without the secrets that its resources list under `secrets`, and without its Sensitive values."""

from collections import Counter
from collections.abc import Collection, Iterable

from bunraku_catalog.values import REDACTED
from bunraku_catalog.wire import Json, WireCatalog, WireResource

# Their titles are names in the code.
_NAMED_BY_CODE = ("Class", "Node")


def reference_of(resource: WireResource) -> str:
    return f"{resource['type']}[{resource['title']}]"


def scalars_in(data: Json) -> list[Json]:
    """The strings and numbers at any depth, keys included."""
    scalars, waiting = [], [data]
    for each in waiting:
        if type(each) in (str, int, float):
            scalars.append(each)
        elif type(each) is list:
            waiting += each
        elif type(each) is dict:
            if "__ptype" in each:
                waiting += [item for key, item in each.items() if key != "__ptype"]
            else:
                waiting += [*each, *each.values()]
    return scalars


def secret_parameters(resource: WireResource) -> list[str]:
    """The names of those that hold a secret which is not Sensitive."""
    if not (secrets := set(resource.get("secrets", ()))):
        return []
    return [name for name, data in resource.get("parameters", {}).items() if not secrets.isdisjoint(scalars_in(data))]


def has_secret_title(resource: WireResource) -> bool:
    return resource["title"] in resource.get("secrets", ()) and resource["type"] not in _NAMED_BY_CODE


class StandIns:
    """What is shown in place of the secret titles of one catalog. Each type's are numbered in the catalog's order."""

    def __init__(self, resources: Iterable[WireResource]) -> None:
        self._titles: dict[tuple[str, str], str] = {}
        counts = Counter[str]()
        for resource in filter(has_secret_title, resources):
            counts[resource["type"]] += 1
            self._titles[resource["type"], resource["title"]] = f"redacted #{counts[resource['type']]}"
        self._references = {f"{kind}[{title}]": f"{kind}[{shown}]" for (kind, title), shown in self._titles.items()}

    def __bool__(self) -> bool:
        return bool(self._titles)

    def title(self, kind: str, title: str) -> str:
        return self._titles.get((kind, title), title)

    def reference(self, reference: str) -> str:
        """It also takes the name of a step, which may be the end of a container."""
        bare = reference.removeprefix("end of ")
        return reference[: -len(bare)] + self._references[bare] if bare in self._references else reference

    def within(self, text: str) -> str:
        """A text that may name several resources."""
        for reference in sorted(self._references, key=len, reverse=True):
            text = text.replace(reference, self._references[reference])
        return text


def _hidden(data: Json, secrets: Collection[Json]) -> Json:
    if type(data) is list:
        return [_hidden(item, secrets) for item in data]
    if type(data) is not dict:
        return REDACTED if data in secrets else data
    if "__ptype" not in data:
        if any(key in secrets for key in data):
            return REDACTED
        return {key: _hidden(item, secrets) for key, item in data.items()}
    if data["__ptype"] == "Sensitive":
        return REDACTED
    parts = {key: item if key == "__ptype" else _hidden(item, secrets) for key, item in data.items()}
    return REDACTED if parts.get("__pvalue") is REDACTED else parts


def redacted(resource: WireResource, stand_ins: StandIns) -> WireResource:
    """A copy with a fixed text in place of every secret and Sensitive value, whole or nested."""
    shown = resource.copy()
    secrets = set(shown.pop("secrets", ()))
    if secrets:
        shown["title"] = stand_ins.title(resource["type"], resource["title"])
        shown["tags"] = [tag for tag in resource["tags"] if tag not in secrets]
    if "parameters" in resource:
        sensitive = resource.get("sensitive_parameters", ())
        shown["parameters"] = {
            name: REDACTED if name in sensitive else _hidden(data, secrets)
            for name, data in resource["parameters"].items()
        }
    return shown


def redacted_catalog(catalog: WireCatalog) -> WireCatalog:
    resources = catalog["resources"]
    stand_ins = StandIns(resources)
    secret_tags = {tag for each in resources if "secrets" in each for tag in each["tags"] if tag in each["secrets"]}
    shown = catalog.copy()
    shown["resources"] = [redacted(resource, stand_ins) for resource in resources]
    shown["tags"] = [tag for tag in catalog["tags"] if tag not in secret_tags]
    if stand_ins:
        shown["edges"] = [
            {"source": stand_ins.reference(edge["source"]), "target": stand_ins.reference(edge["target"])}
            for edge in catalog["edges"]
        ]
    return shown
