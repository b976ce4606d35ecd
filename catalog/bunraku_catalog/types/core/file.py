"""file: a file, a folder or a link."""

from collections.abc import Iterator

from bunraku_catalog.paths import ancestors
from bunraku_catalog.references import Reference
from bunraku_catalog.schemas import Declarations, Declared
from bunraku_catalog.types.declaring import declare, mounts_above, named, title_pattern
from bunraku_catalog.values import Value, flattened


def _requires(resource: Declared, given: dict[str, Value], catalog: Declarations) -> Iterator[Reference]:
    folders = (Reference("File", folder) for folder in ancestors(resource.name))
    if nearest := next(filter(catalog.find, folders), None):
        yield nearest
    ensure = given.get("ensure")
    if target := given.get("target", ensure if str(ensure).startswith("/") else None):
        yield from named("File", target)
    for attribute, type_name in (("owner", "User"), ("group", "Group")):
        if attribute in given:
            yield from named(type_name, flattened(given[attribute])[:1])
    yield from mounts_above(resource, given, catalog)


SCHEMA = declare(
    "file",
    "backup checksum checksum_value content ctime ensure force group ignore links max_files mode mtime owner provider "
    "purge recurse recurselimit replace selinux_ignore_defaults selrange selrole seltype seluser show_diff source "
    "source_permissions sourceselect staging_location target type validate_cmd validate_replacement",
    namevars=("path",),
    title_patterns=(title_pattern(r"(?s)\A(/|.+:/|.*[^/])/*\n?\Z", "path"),),
    named_by_path=True,
    requires=_requires,
)
