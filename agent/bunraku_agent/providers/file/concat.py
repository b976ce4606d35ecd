"""concat_file and concat_fragment: a file that is put together from parts."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Context, Passive
from bunraku_agent.providers.file.provider import Assembler, File, read_content
from bunraku_agent.providers.sources import SOURCE_PATTERN, Query
from bunraku_catalog.errors import DataError
from bunraku_catalog.resources import Resource
from bunraku_catalog.ruby_json import read_json
from bunraku_catalog.values import flattened
from bunraku_catalog.wire import Json

_FOR_THE_FILE = (
    *("owner", "group", "mode", "replace", "backup", "validate_cmd", "show_diff"),
    *("selinux_ignore_defaults", "selrange", "selrole", "seltype", "seluser"),
)
_FORMATS = ("plain", "yaml", "json", "json-array", "json-pretty", "json-array-pretty")


def _tag(resource: Resource) -> tuple[str, ...]:
    return tuple(map(str, flattened(resource.parameters.get("tag"))))


def _match_fragments(context: Context) -> dict[Resource, list[Resource]]:
    files: dict[object, list[Resource]] = defaultdict(list)
    for file in context.catalog.by_type["concat_file"]:
        for key in {file.reference.title, file.name, _tag(file)} - {()}:
            files[key].append(file)
    fragments = defaultdict(list)
    for fragment in context.catalog.by_type["concat_fragment"]:
        for file in {*files[str(fragment.parameters.get("target"))], *files[_tag(fragment)]}:
            fragments[file].append(fragment)
        if not (files[str(fragment.parameters.get("target"))] or files[_tag(fragment)]):
            context.log.warning(fragment.problem("no concat_file in the catalog is its target, so it is not used"))
    return fragments


def fragments_by_file(context: Context) -> dict[Resource, list[Resource]]:
    return context.once("fragments", lambda: _match_fragments(context))


class ConcatFragment(Passive):
    def parse(self, given: Attributes) -> None:
        self.name = given.required("name")
        self.order = given.matching("order", r"[^/:\n]*", "without '/', ':' or a newline") or "10"
        self.content = read_content(given)
        self.sources = given.each_matching("source", SOURCE_PATTERN, "a full path, or a puppet, file or http URL")
        if given.text("target") is None and "tag" not in given:
            raise Invalid("'target' or 'tag' is required")
        if (self.content is None) == (self.sources is None):
            raise Invalid("give either 'content' or 'source'")

    def read(self) -> None:
        fragments_by_file(self.context)

    def data(self) -> bytes:
        if self.content is not None:
            return self.content
        entry = self.context.sources.first(self.sources or [], Query(follow_links=True))
        return b"".join(self.context.sources.content(entry.url))


class ConcatFile(Assembler):
    """Its `file` does the writing, so that purges spare it and other resources can name it."""

    generates = "inside"
    _assembled: tuple[bytes, bool] | None = None

    def parse(self, given: Attributes) -> None:
        self.absent = given.choice("ensure", ("present", "absent")) == "absent"
        self.numeric = given.choice("order", ("alpha", "numeric")) != "alpha"
        self.format = given.choice("format", _FORMATS, "plain")
        self.ensure_newline, self.force = given.flag("ensure_newline"), given.flag("force")
        self.path = given.required_path("path")
        passed = {name: self.resource.parameters[name] for name in _FOR_THE_FILE if given.raw(name) is not None}
        self.file = self.derived("file", self.path, {"ensure": "absent" if self.absent else "file", **passed}, False)
        File(self.file, Attributes(self.file.attributes()), self.context)  # Refuses bad values with the catalog.

    def generate(self) -> Iterator[Resource]:
        yield self.file

    def read(self) -> None:
        self._assembled = None if self.absent else self._assemble()

    def fill(self, file: File) -> None:
        """Tags can select the file and not this resource, which then has had no turn."""
        if not self.absent:
            file.content, is_secret = self._assembled or self._assemble()
            file.ensure = file.ensure or "file"
            if is_secret:
                file.given.sensitive.add("content")

    def _assemble(self) -> tuple[bytes, bool]:
        """The content, and whether a part of it is secret."""
        providers = map(self.context.provider_of, fragments_by_file(self.context)[self.resource])
        fragments = sorted((each for each in providers if isinstance(each, ConcatFragment)), key=self._rank)
        parts = [fragment.data() for fragment in fragments]
        if self.ensure_newline:
            parts = [part if part.endswith(b"\n") else part + b"\n" for part in parts]
        content = b"".join(parts) if self.format == "plain" else self._merged(fragments, parts)
        return content, any(fragment.given.sensitive for fragment in fragments)

    def _rank(self, fragment: ConcatFragment) -> list[tuple[int, int, str]]:
        keys = (fragment.order, fragment.name)
        return [(0, int(key), "") if self.numeric and key.isdecimal() else (1, 0, key) for key in keys]

    def _merged(self, fragments: list[ConcatFragment], parts: list[bytes]) -> bytes:
        import yaml

        documents = []
        for fragment, part in zip(fragments, parts, strict=True):
            try:
                documents.append(self._read(part.decode("utf-8-sig")))
            except (UnicodeDecodeError, DataError) as error:
                cause = error if isinstance(error, DataError) else "it is not UTF-8"
                raise Failure(f"{fragment.resource} is not {self.format.partition('-')[0].upper()}: {cause}") from None
        whole = documents if "array" in self.format else reduce(self._merge, filter(None, documents), None) or {}
        if self.format == "yaml":
            return yaml.safe_dump(whole, explicit_start=True, sort_keys=False, allow_unicode=True).encode()
        if self.format.endswith("pretty"):
            return json.dumps(whole, ensure_ascii=False, indent=2).encode()
        return json.dumps(whole, ensure_ascii=False, separators=(",", ":")).encode()

    def _read(self, text: str) -> Json:
        from bunraku_catalog.ruby_yaml import YamlReading, read_yaml

        if self.format == "yaml":
            return read_yaml(text, YamlReading(symbols="error", plain_keys=True))
        return read_json(text)

    def _merge(self, first: Json, second: Json, key: object = None) -> Json:
        if first is None and key is None:
            return second
        if isinstance(first, dict) and isinstance(second, dict):
            return first | {k: self._merge(first[k], item, k) if k in first else item for k, item in second.items()}
        if isinstance(first, list) and isinstance(second, list):
            joined = first + second
            return [item for index, item in enumerate(joined) if item not in joined[:index]]
        if first != second and not self.force:
            raise Failure(f"Two fragments give different values for '{key}'. With 'force', the first is kept.")
        return first
