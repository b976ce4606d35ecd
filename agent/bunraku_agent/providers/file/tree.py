"""The files that a recursive `file` stands for."""

import os
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

from bunraku_agent.errors import Failure
from bunraku_agent.providers.base import Context, Provider
from bunraku_agent.providers.sources import LocalFiles, Query, SourceEntry, walk
from bunraku_catalog.paths import ancestors
from bunraku_catalog.resources import Resource
from bunraku_catalog.values import Sensitive, Value

_NOT_INHERITED = frozenset(
    {"name", "path", "ensure", "recurse", "recurselimit", "max_files", "target", "alias", "source", "checksum_value"}
)
_MANY = 1000


class Recursion(NamedTuple):
    """The attributes of a `file` that say what lies below it."""

    path: str
    query: Query
    local: bool  # false for `recurse => remote`, which leaves alone what the source lacks
    purge: bool
    target: str | None
    sources: list[str]
    all_sources: bool
    max_files: int


def expand(file: Provider[Any], top: Recursion) -> Iterator[tuple[Resource, Resource]]:
    query, found = top.query, dict[str, dict[str, Value]]()
    if top.local:
        unwanted = {"ensure": "absent"} if top.purge else {}
        # What is purged is never reached through a link.
        found = dict.fromkeys(walk(top.path, query.depth, query.ignore, query.follow_links and not top.purge), unwanted)
    if top.target:
        for name, entry in (LocalFiles().listing(top.target, query._replace(checksum="mtime")) or {}).items():
            found[name] = {"ensure": "directory"} if entry.kind == "directory" else {"target": entry.url}
    for name, entry in _from_sources(file, top).items():
        file.context.sources.remember(entry, query)
        found[name] = {"source": Sensitive(entry.url) if "source" in file.given.sensitive else entry.url}
    found.pop(".", None)
    if 0 < top.max_files < len(found):
        raise Failure(f"{top.path} has {len(found)} entries, which is more than max_files ({top.max_files})")
    if not top.max_files and len(found) > _MANY:
        file.say("warning", f"Managing {len(found)} entries is slow. Set max_files to -1 to silence this.")

    declared = _declared_below(file, top)
    inherited = {name: value for name, value in file.resource.parameters.items() if name not in _NOT_INHERITED}
    made = {top.path: file.resource}
    for name in sorted(found):
        path = os.path.join(top.path, name)
        if path not in declared and declared.isdisjoint(ancestors(path)):
            made[path] = file.derived("file", path, (inherited if not found[name] else _less(inherited)) | found[name])
            yield made[path], made.get(os.path.dirname(path), file.resource)


def _less(inherited: dict[str, Value]) -> dict[str, Value]:
    return {name: value for name, value in inherited.items() if name != "content"}


def _from_sources(file: Provider[Any], top: Recursion) -> dict[str, SourceEntry]:
    entries: dict[str, SourceEntry] = {}
    for url in top.sources:
        if listing := file.context.sources.origin(url).listing(url, top.query):
            entries = listing | entries
            if not top.all_sources or listing["."].kind != "directory":
                break
    return entries


def _declared_paths(context: Context) -> list[str]:
    context.resolve_names("file")
    return sorted(file.name for file in context.catalog.by_type["file"])


def _declared_below(file: Provider[Any], top: Recursion) -> set[str]:
    """A path that has a resource of its own is left to it, with all that is below."""
    paths = file.context.once("file paths", lambda: _declared_paths(file.context))
    prefix = top.path.rstrip("/")
    return set(paths[bisect_left(paths, prefix + "/") : bisect_left(paths, prefix + "0")]) - {top.path}
