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
    yield from named("File", given.get("target", ensure if str(ensure).startswith("/") else None))
    yield from named("User", flattened(given.get("owner"))[:1])
    yield from named("Group", flattened(given.get("group"))[:1])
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
