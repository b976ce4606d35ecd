"""The files that resources fetch from modules, by puppet:/// URLs."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from bunraku_catalog.diff import Difference, content_difference, hidden_difference
from bunraku_catalog.errors import Location
from bunraku_catalog.globs import name_matches
from bunraku_catalog.masking import hides_content
from bunraku_catalog.resources import Catalog
from bunraku_catalog.values import Sensitive, Value, flattened
from bunraku_compiler.layout import LIVE, Layout

_URL = re.compile(r"puppet://[^/]*/+(modules|scripts|tasks)/+([^/]+)/*(.*)", re.DOTALL)
_MOUNT = re.compile(r"puppet://[^/]*/+([^/]+)")
_FOLDERS = {"modules": "files", "scripts": "scripts", "tasks": "tasks"}


class Recursion(NamedTuple):
    depth: int | None
    ignore: tuple[str, ...]


class Fetch(NamedTuple):
    urls: tuple[str, ...]  # those that lead into modules
    recursion: Recursion | None
    follows_links: bool
    takes_all: bool  # or only the first that exists
    hidden: bool  # its content
    secret: bool  # its URLs


class Served(NamedTuple):
    resource: str
    location: Location | None
    fetch: Fetch
    mounts: tuple[str, ...]  # those of its other puppet:/// URLs
    has_others: bool  # such as a path on the node, which cannot be checked


def served_files(catalog: Catalog, quiet: Collection[str]) -> Iterator[Served]:
    for resource in catalog.resources:
        given = resource.parameters
        if resource.is_container or "source" not in given or given.get("ensure") == "absent":
            continue
        secret = isinstance(given["source"], Sensitive)
        sources = flattened(given["source"].value if secret else given["source"])
        served = [found for each in sources if isinstance(each, str) and (found := _MOUNT.match(each))]
        if served:
            urls = tuple(each.string for each in served if _URL.fullmatch(each.string))
            mounts = tuple(each[1] for each in served if each.string not in urls)
            hidden = secret or hides_content(given) or str(resource) in quiet
            follows = given.get("links") == "follow" or resource.type != "file"
            fetch = Fetch(urls, _recursion(given), follows, given.get("sourceselect") == "all", hidden, secret)
            yield Served(str(resource), resource.location, fetch, mounts, len(served) < len(sources))


def _recursion(given: Mapping[str, Value]) -> Recursion | None:
    if given.get("recurse") not in (True, "true", "remote"):
        return None
    limit = str(given.get("recurselimit"))
    ignore = tuple(each for each in flattened(given.get("ignore")) if isinstance(each, str))
    return Recursion(int(limit) if re.fullmatch("[0-9]{1,9}", limit) else None, ignore)


def existing(fetch: Fetch, layout: Layout) -> list[tuple[str, str]]:
    """The URLs that an agent would use, each with its path."""
    found = []
    for url in filter(None, map(_URL.fullmatch, fetch.urls)):
        mount, module, rest = url.groups()
        if folder := layout.modules.get(module):
            # Puppet takes a source as it is written. Some people escape it all the same.
            paths = (os.path.join(folder, _FOLDERS[mount], each) for each in (rest, unquote(rest)))
            found += [(url[0], path) for path in paths if os.path.exists(path)][:1]
    return found if fetch.takes_all else found[:1]


def served_differences(old: Fetch | None, before: Layout, new: Fetch, after: Layout) -> list[Difference]:
    if not new.urls:
        return []
    if not existing(new, after) and (old is None or existing(old, before)):
        return [Difference("served file", summary="missing from the modules")]
    olds, news = _files(old, before) if old else {}, _files(new, after)
    found = []
    for name in sorted(olds.keys() | news.keys()):
        if olds.get(name) != news.get(name):
            tell = hidden_difference if new.hidden or (old and old.hidden) else content_difference
            found.append(tell(f"served file {name}" if name else "served file", olds.get(name), news.get(name)))
    return found


def _files(fetch: Fetch, layout: Layout) -> dict[str, bytes | None]:
    """By their paths below the source. A folder stands as an empty file whose name ends in a slash."""
    files: dict[str, bytes | None] = {}
    for _, source in reversed(existing(fetch, layout)):
        if os.path.islink(source) and not fetch.follows_links:
            files["(the link)"] = _link(os.readlink(source))
        if not os.path.isdir(source):
            files[""] = LIVE.read(source)
        elif fetch.recursion:
            code = [str(layout.root), *layout.modules.values()] if fetch.follows_links else []
            files |= _below(source, fetch.recursion, tuple(f"{os.path.realpath(each)}/" for each in code), ())
    return files


def _below(
    folder: str, how: Recursion, followed: tuple[str, ...], above: tuple[str, ...]
) -> Iterator[tuple[str, bytes | None]]:
    """Links are followed into the `followed` folders only. What lies outside the code is not for a report to show."""
    if len(above) == how.depth:
        return
    above = (*above, os.path.realpath(folder))
    for name in LIVE.names(folder):
        if any(name_matches(name, pattern) for pattern in how.ignore):
            continue
        path = f"{folder}/{name}"
        target = os.path.realpath(path) if os.path.islink(path) else None
        if target and followed and not target.startswith(followed):
            yield name, _link(target)  # Where both versions lead to one place, they get one content.
        elif target and not (followed and os.path.exists(target) and target not in above):
            yield name, _link(os.readlink(path))
        elif os.path.isdir(path):
            yield f"{name}/", b""
            yield from ((f"{name}/{inner}", data) for inner, data in _below(path, how, followed, above))
        else:
            yield name, LIVE.read(path)


def _link(target: str) -> bytes:
    return b"-> %s\n" % os.fsencode(target)
