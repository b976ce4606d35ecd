"""concat_file and concat_fragment: a file that is put together from parts."""

import re
from collections import defaultdict
from collections.abc import Iterator

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Context, Passive
from bunraku_agent.providers.file.provider import Assembler, File, read_content
from bunraku_agent.providers.releases import MATCHES_ONE_OF_SEVERAL_TAGS
from bunraku_agent.providers.sources import SOURCE_PATTERN, Query
from bunraku_catalog.resources import Resource
from bunraku_catalog.values import flattened

_FOR_THE_FILE = (
    *("owner", "group", "mode", "replace", "backup", "validate_cmd", "show_diff"),
    *("selinux_ignore_defaults", "selrange", "selrole", "seltype", "seluser"),
)
_FORMATS = ("plain", "yaml", "json", "json-array", "json-pretty", "json-array-pretty")


def _tags(resource: Resource) -> tuple[str, ...]:
    return tuple(map(str, flattened(resource.parameters.get("tag"))))


def _match_fragments(context: Context) -> dict[Resource, list[Resource]]:
    files: dict[object, list[Resource]] = defaultdict(list)
    for file in context.catalog.by_type["concat_file"]:
        keys = {file.reference.title, file.name, str(file.parameters.get("path", file.name)), _tags(file)}
        if len(_tags(file)) > 1 and MATCHES_ONE_OF_SEVERAL_TAGS.holds(context):
            keys |= {(tag,) for tag in _tags(file)}
        for key in keys - {()}:
            files[key].append(file)
    fragments = defaultdict(list)
    for fragment in context.catalog.by_type["concat_fragment"]:
        targets = {*files[str(fragment.parameters.get("target"))], *files[_tags(fragment)]}
        for file in targets:
            fragments[file].append(fragment)
        if not targets:
            context.log.warning(fragment.problem("no concat_file in the catalog is its target, so it is not used"))
    return fragments


def fragments_by_file(context: Context) -> dict[Resource, list[Resource]]:
    return context.once("fragments", lambda: _match_fragments(context))


class ConcatFragment(Passive):
    def parse(self, given: Attributes) -> None:
        self.name = given.required("name")
        given.matching("order", r"[^/:\n]*", "without '/', ':' or a newline")
        self.order = given.text("order", "10")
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
        self.keeps_empty = given.flag("create_empty_file", True)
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
            file.ensure = (file.ensure or "file") if file.content or self.keeps_empty else "absent"
            if is_secret:
                file.given.sensitive.add("content")

    def _assemble(self) -> tuple[bytes, bool]:
        """The content, and whether a part of it is secret."""
        providers = map(self.context.provider_of, fragments_by_file(self.context)[self.resource])
        fragments = self._ordered([each for each in providers if isinstance(each, ConcatFragment)])
        parts = [fragment.data() for fragment in fragments]
        if self.ensure_newline:
            parts = [part if part.endswith(b"\n") else part + b"\n" for part in parts]
        is_secret = any(fragment.given.sensitive for fragment in fragments)
        if self.format == "plain":
            return b"".join(parts), is_secret
        from bunraku_agent.providers.file.concat_formats import merged

        named = {str(fragment.resource): part for fragment, part in zip(fragments, parts, strict=True)}
        return merged(named, self.format, self.force), is_secret

    def _ordered(self, fragments: list[ConcatFragment]) -> list[ConcatFragment]:
        try:
            return sorted(fragments, key=self._rank)
        except TypeError:
            raise Failure("With `order => numeric`, fragments cannot be ordered by both numbers and text") from None

    def _rank(self, fragment: ConcatFragment) -> list[int | str]:
        # The module joins the two and parts them again, which shows where an order has underscores of its own.
        keys = f"{fragment.order}___{fragment.name}".split("___" if self.numeric else "__", 1)
        return [int(key) if self.numeric and re.fullmatch(r"[0-9]{1,999}", key) else key for key in keys]
