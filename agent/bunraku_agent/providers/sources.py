"""Where a file's `source` comes from: this host, a module, the server or the web."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from bunraku_agent.errors import Failure, without_credentials
from bunraku_agent.host.checksums import Checksum, checksum_of
from bunraku_agent.host.disk import Permissions, chunks_of, status_of
from bunraku_catalog.served import PuppetUrl, walk_tree

SOURCE_PATTERN = r"(?s)(/|file:/|puppet://|https?://).*"
_KINDS = {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "link", stat.S_IFIFO: "fifo"}


def kind_of(status: os.stat_result) -> str:
    return _KINDS.get(stat.S_IFMT(status.st_mode), "socket" if stat.S_ISSOCK(status.st_mode) else "device")


class Query(NamedTuple):
    follow_links: bool = False
    checksum: str = "sha256"
    permissions: bool = False
    # The two below are for listings.
    depth: int | None = None
    ignore: tuple[str, ...] = ()


class SourceEntry(NamedTuple):
    """A file, folder or link at a source."""

    url: str
    kind: str
    checksum: Checksum | None = None
    destination: str | None = None
    permissions: Permissions | None = None


class Origin(Protocol):
    """Each method raises Failure or OSError. None means that there is no such source."""

    def describe(self, url: str, query: Query) -> SourceEntry | None: ...
    def listing(self, url: str, query: Query) -> dict[str, SourceEntry] | None:
        """Keyed by the path below `url`; `.` is the top."""

    def content(self, url: str) -> Iterable[bytes]: ...


class Server(Origin, Protocol):
    def back_up(self, path: str, address: str | None) -> Checksum:
        """Puts a file in the filebucket of the server, or of the one at HOST:PORT."""


def walk(top: str, depth: int | None, ignore: Sequence[str] = (), follow: bool = False) -> Iterator[str]:
    """The paths below a folder, relative to it. A link is entered only with `follow`, and never in a circle."""
    if status := status_of(top, follow):
        for entry in walk_tree(top, status, depth, ignore, lambda child: status_of(child.path, follow)):
            yield entry.relative


class LocalFiles:
    def locate(self, url: str) -> str | None:
        return re.sub(r"\Afile:(//[^/]*)?", "", url)

    def describe(self, url: str, query: Query) -> SourceEntry | None:
        path = self.locate(url)
        if path is None or (status := status_of(path, query.follow_links)) is None:
            return None
        kind = kind_of(status)
        checksum = checksum_of(path, query.checksum) if kind == "file" else None
        return SourceEntry(url, kind, checksum, os.readlink(path) if kind == "link" else None, Permissions.of(status))

    def listing(self, url: str, query: Query) -> dict[str, SourceEntry] | None:
        path = self.locate(url)
        if path is None or (top := self.describe(url, query)) is None:
            return None
        names = walk(path, query.depth, query.ignore, query.follow_links)
        below = {name: self.describe(f"{url.rstrip('/')}/{name}", query) for name in names}
        return {".": top} | {name: entry for name, entry in below.items() if entry}

    def content(self, url: str) -> Iterable[bytes]:
        if (path := self.locate(url)) is None:
            raise Failure(f"Could not find {url}")
        return chunks_of(path)


class ModuleFiles(LocalFiles):
    """`puppet:///modules/...` under `apply`."""

    def __init__(self, modules: Mapping[str, str]) -> None:
        self._modules = modules

    def locate(self, url: str) -> str | None:
        parsed = PuppetUrl.parse(url)
        if not parsed or parsed.host or parsed.mount != "modules" or not parsed.module or ".." in url.split("/"):
            raise Failure(f"{url} needs a server: without one, only puppet:///modules/MODULE/PATH can be read")
        folder = self._modules.get(parsed.module)
        return folder and f"{folder}/{parsed.path_in_module}"

    def back_up(self, path: str, address: str | None) -> Checksum:
        raise Failure("a filebucket with `path => false` needs a server, which `apply` does not have")


class Sources:
    def __init__(self, server: Server, web: Callable[[], Origin]) -> None:
        self.server, self._web = server, web
        # What listings have told, so that each file of a tree is not asked for again.
        self._listed: dict[tuple[str, str, bool], SourceEntry] = {}

    def origin(self, url: str) -> Origin:
        if url.startswith("puppet:"):
            return self.server
        return self._web() if url.startswith("http") else LocalFiles()

    def first(self, urls: Sequence[str], query: Query) -> SourceEntry:
        for url in urls:
            listed = self._listed.pop((url, query.checksum, query.follow_links), None)
            if entry := listed or self.origin(url).describe(url, query):
                return entry
        raise Failure(f"Could not retrieve information from source(s) {', '.join(map(without_credentials, urls))}")

    def remember(self, entry: SourceEntry, query: Query) -> None:
        self._listed[entry.url, query.checksum, query.follow_links] = entry

    def content(self, url: str) -> Iterable[bytes]:
        return self.origin(url).content(url)
