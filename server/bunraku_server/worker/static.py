"""Static catalogs: each describes the module files that it uses, and the agent asks for their content by commit."""

import contextlib
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, get_args

import orjson

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json, WireResource
from bunraku_compiler.releases import Release
from bunraku_compiler.settings import CompilerSettings
from bunraku_compiler.watch import Watch, WatchedDisk
from bunraku_server.errors import NotFound
from bunraku_server.files import metadata
from bunraku_server.files.checksums import ChecksumType
from bunraku_server.files.mounts import Mounts
from bunraku_server.settings import ServerSettings

_MODULES = "puppet:///modules/"
_CHECKSUMS = get_args(ChecksumType)
_MOST_BYTES = 32 * 2**20
_SECONDS_KEPT = 60


class FileQuery(NamedTuple):
    """What an agent would ask the file server, for one resource."""

    sources: tuple[str, ...]
    follows_links: bool
    checksum: ChecksumType | None
    own_permissions: bool
    reach: metadata.Reach | None  # None: it does not recurse.
    merges_sources: bool


class _Described(NamedTuple):
    """As JSON."""

    file: bytes | None = None
    trees: bytes | None = None


def file_queries(resources: Iterable[WireResource]) -> dict[str, FileQuery]:
    """By title. The agent asks for itself about a file with any other source, or with a Deferred value."""
    files = (each for each in resources if each["type"] == "File" and "source" in each.get("parameters", ()))
    return {each["title"]: query for each in files if (query := _query(each["parameters"]))}


def _query(given: dict[str, Json]) -> FileQuery | None:
    sources, ignored = _listed(given["source"]), _listed(given.get("ignore", []))
    limit, most = str(given.get("recurselimit", "")), str(given.get("max_files", 0))
    others = [given.get(name) for name in ("ensure", "links", "source_permissions", "recurse", "sourceselect")]
    if not (
        sources
        and all(type(each) is str and each.startswith(_MODULES) for each in sources)
        and not any(".." in each.split("/") for each in sources)
        and all(type(each) is str for each in ignored)
        and all(each is None or type(each) in (str, bool) for each in others)
        and given.get("checksum") in (None, *_CHECKSUMS)
        and (not limit or limit.isdecimal())
        and most.removeprefix("-").isdecimal()
        and given.get("ensure") != "absent"
    ):
        return None
    reach = metadata.Reach(depth=int(limit) if limit else None, ignore=tuple(ignored), max_files=int(most))
    return FileQuery(
        sources=tuple(each.rstrip("/") for each in sources),  # The agent looks them up in this form.
        follows_links=given.get("links") == "follow",
        checksum=given.get("checksum"),
        own_permissions=given.get("source_permissions", "ignore") != "ignore",
        reach=reach if given.get("recurse") in (True, "true", "remote") else None,
        merges_sources=given.get("sourceselect") == "all",
    )


def _listed(value: Json) -> list[Json]:
    return value if type(value) is list else [value]


def agreed_checksum(offered: str) -> ChecksumType | None:
    """The first of those that the agent names, with dots between them."""
    return next((known for name in offered.split(".") for known in _CHECKSUMS if known == name), None)


class Inliner:
    """Describes files for static catalogs, and keeps each description until its files change."""

    def __init__(self, settings: CompilerSettings) -> None:
        self._mounts = Mounts(ServerSettings(), settings, None)
        self._kept: dict[tuple[Release, FileQuery], _Described] = {}
        self._watch: Watch | None = None
        self._bytes = 0
        self._ends = 0.0

    def inlined(
        self, queries: dict[str, FileQuery], environment: str, release: Release, checksum: ChecksumType
    ) -> dict[str, Json]:
        """The keys that make a catalog static."""
        if not queries:
            return {}
        if self._bytes > _MOST_BYTES or time.monotonic() > self._ends or (self._watch and self._watch.has_changed()):
            self._start_afresh()
        files, trees = {}, {}
        for title, query in queries.items():
            described = self._described(query._replace(checksum=query.checksum or checksum), environment, release)
            if described.file:
                files[title] = orjson.Fragment(described.file)
            if described.trees:
                trees[title] = orjson.Fragment(described.trees)
        return {key: value for key, value in (("metadata", files), ("recursive_metadata", trees)) if value}

    def _start_afresh(self) -> None:
        self._kept = {}
        self._bytes = 0
        self._ends = time.monotonic() + _SECONDS_KEPT
        self._watch = None
        with contextlib.suppress(OSError):  # Without one, nothing is kept.
            self._watch = Watch()

    def _described(self, query: FileQuery, environment: str, release: Release) -> _Described:
        if (described := self._kept.get((release, query))) is None:
            disk = WatchedDisk(self._watch, release)
            try:
                described = _describe(query, list(self._answers(query, environment, release, disk)))
            except (BunrakuError, OSError):
                described = _Described()  # The agent then asks, and is told of the fault for that resource alone.
            if disk.is_watched:
                self._kept[release, query] = described
                self._bytes += sum(len(each) for each in described if each)
        return described

    def _answers(
        self, query: FileQuery, environment: str, release: Release, disk: WatchedDisk
    ) -> Iterator[tuple[str, list[Json]]]:
        """Each source that is used, with its entries."""
        assert query.checksum
        view = metadata.View(
            links="follow" if query.follows_links else "manage",
            checksum_type=query.checksum,
            own_permissions=query.own_permissions,
        )
        for source in query.sources:
            path = source.removeprefix("puppet:///")
            found = self._mounts.find(environment, "", path, disk)
            try:
                entries = (
                    metadata.describe_tree(found, view, query.reach, path)
                    if query.reach
                    else [metadata.describe(found, view, path)]
                )
            except NotFound:
                continue
            yield source, [_with_content_uri(entry, release) for entry in entries]
            if not (query.reach and query.merges_sources):
                return


def _with_content_uri(entry: metadata.FileMetadata, release: Release) -> Json:
    """A file of the basemodulepath has no commit, and so none."""
    if not entry["path"].startswith(f"{release.folder}/"):
        return entry
    below = "" if entry["relative_path"] in (None, ".") else f"/{entry['relative_path']}"
    return {**entry, "content_uri": f"puppet://{entry['path'].removeprefix(release.folder)}{below}"}


def _describe(query: FileQuery, answers: Sequence[tuple[str, list[Json]]]) -> _Described:
    if not answers:
        return _Described()
    source, (first, *_) = answers[0]
    file = orjson.dumps({**first, "relative_path": None, "source": source})
    if not query.reach:
        return _Described(file)
    return _Described(None if first["type"] == "directory" else file, orjson.dumps(dict(answers)))
