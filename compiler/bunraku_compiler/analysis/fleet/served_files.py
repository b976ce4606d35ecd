"""The files that resources fetch from modules, by puppet:/// URLs."""

import os
import re
import stat
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from bunraku_catalog.diff import Difference, content_difference, hidden_difference
from bunraku_catalog.errors import Location
from bunraku_catalog.masking import hides_content
from bunraku_catalog.resources import Catalog
from bunraku_catalog.served import PuppetUrl, walk_tree
from bunraku_catalog.values import Sensitive, Value, flattened
from bunraku_compiler.errors import CompileError
from bunraku_compiler.layout import LIVE, Layout


class Recursion(NamedTuple):
    """How far a `recurse` goes, and which names it leaves out."""

    depth: int | None
    ignore: tuple[str, ...]


class Fetch(NamedTuple):
    """What a resource's `source` asks of the server."""

    urls: tuple[str, ...]  # those that lead into modules
    recursion: Recursion | None
    follows_links: bool
    takes_all: bool  # or only the first that exists
    hidden: bool  # its content
    secret: bool  # its URLs
    takes_mode: bool  # from the source


class Served(NamedTuple):
    """A resource that has a puppet:/// source."""

    resource: str
    location: Location | None
    fetch: Fetch
    mounts: tuple[str, ...]  # those of its other puppet:/// URLs
    has_others: bool  # such as a path on the node, which cannot be checked


def served_files(catalog: Catalog, quiet: Collection[str], secret_sources: Collection[str]) -> Iterator[Served]:
    for resource in catalog.resources:
        given = resource.parameters
        if resource.is_container or "source" not in given or given.get("ensure") == "absent":
            continue
        is_wrapped = isinstance(given["source"], Sensitive)
        secret = is_wrapped or str(resource) in secret_sources
        sources = flattened(given["source"].value if is_wrapped else given["source"])
        served = [
            (each, url) for each in sources if isinstance(each, str) and (url := PuppetUrl.parse(each)) and url.mount
        ]
        if served:
            urls = tuple(text for text, url in served if url.module)
            mounts = tuple(url.mount for _, url in served if not url.module)
            hidden = secret or hides_content(given) or str(resource) in quiet
            follows = given.get("links") == "follow" or resource.type != "file"
            takes_all = given.get("sourceselect") == "all"
            takes_mode = given.get("source_permissions") in ("use", "use_when_creating") and "mode" not in given
            fetch = Fetch(urls, _recursion(given), follows, takes_all, hidden, secret, takes_mode)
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
    for text in fetch.urls:
        url = PuppetUrl.parse(text)
        if url and (folder := layout.modules.get(url.module or "")):
            # Puppet takes a source as it is written. Some people escape it all the same.
            paths = (f"{folder}/{each}" for each in (url.path_in_module, unquote(url.path_in_module)))
            found += [(text, path) for path in paths if os.path.exists(path)][:1]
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
    if old and new.takes_mode:
        old_modes, new_modes = _modes(old, before, olds), _modes(new, after, news)
        for name in sorted(old_modes.keys() & new_modes.keys()):
            if old_modes[name] != new_modes[name]:
                summary = f"mode {old_modes[name]:04o} becomes {new_modes[name]:04o}"
                found.append(Difference(f"served file {name}".rstrip(), summary=summary))
    return found


def _modes(fetch: Fetch, layout: Layout, names: Collection[str]) -> dict[str, int]:
    sources = reversed(existing(fetch, layout))
    paths = ((name, f"{source}/{name}" if name else source) for _, source in sources for name in {"", *names})
    return {name: stat.S_IMODE(os.stat(path).st_mode) for name, path in paths if os.path.exists(path)}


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
            try:
                files |= _below(source, fetch.recursion, tuple(f"{os.path.realpath(each)}/" for each in code))
            except OSError as error:
                raise CompileError(f"cannot list {error.filename}: {error.strerror}") from None
    return files


def _below(folder: str, how: Recursion, followed: tuple[str, ...]) -> Iterator[tuple[str, bytes | None]]:
    """Links are followed into the `followed` folders only. What lies outside the code is not for a report to show."""

    def is_inside(path: str) -> bool:
        return os.path.realpath(path).startswith(followed)

    def examine(child: os.DirEntry[str]) -> os.stat_result:
        return child.stat(follow_symlinks=child.is_symlink() and is_inside(child.path) and os.path.exists(child.path))

    for name, status, loops in walk_tree(folder, os.stat(folder), how.depth, how.ignore, examine):
        path = f"{folder}/{name}"
        if stat.S_ISLNK(status.st_mode) and followed and not is_inside(path):
            yield name, _link(os.path.realpath(path))  # Where both versions lead to one place, they get one content.
        elif stat.S_ISLNK(status.st_mode) or (loops and os.path.islink(path)):
            yield name, _link(os.readlink(path))
        elif stat.S_ISDIR(status.st_mode):
            yield f"{name}/", b""
        else:
            yield name, LIVE.read(path)


def _link(target: str) -> bytes:
    return b"-> %s\n" % os.fsencode(target)
