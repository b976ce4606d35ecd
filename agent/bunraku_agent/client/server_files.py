"""`puppet:///` sources and the filebucket, on the server."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any
from urllib.parse import quote

from bunraku_agent.client.connection import Connection
from bunraku_agent.errors import Failure
from bunraku_agent.host.checksums import DIGESTS, TIMES, Checksum, checksum_of
from bunraku_agent.host.disk import Permissions, to_bytes
from bunraku_agent.providers.sources import Query, SourceEntry
from bunraku_catalog.served import PuppetUrl
from bunraku_catalog.wire import Json

_BYTES = "application/octet-stream"


class ServerFiles:
    """`connect` takes HOST:PORT, or empty text for the run's own server. That one gives the files of `code_id`."""

    def __init__(self, connect: Callable[[str], Connection], environment: str, code_id: str | None = None) -> None:
        self._connect, self._environment = connect, environment
        self._code_id = code_id

    def _version(self, url: str) -> dict[str, str]:
        if self._code_id and url.startswith("puppet:///"):
            return {"environment": self._environment, "code_id": self._code_id}
        return {"environment": self._environment}

    def _locate(self, url: str, endpoint: str) -> tuple[Connection, str]:
        if (parsed := PuppetUrl.parse(url)) is None:
            raise Failure(f"{url} does not start with puppet://")
        segments = [each for each in (parsed.mount, *parsed.path.split("/")) if each not in ("", ".")]
        if ".." in segments:
            raise Failure(f"{url} may not have '..' in it")
        return self._connect(parsed.host), f"/puppet/v3/{endpoint}/{quote(to_bytes('/'.join(segments)))}"

    def _metadata(self, url: str, endpoint: str, query: Query, **more: Any) -> Json:
        connection, path = self._locate(url, endpoint)
        parameters = {
            **self._version(url),
            "links": "follow" if query.follow_links else "manage",
            "checksum_type": query.checksum,
            "source_permissions": "use" if query.permissions else "ignore",
        }
        response = connection.request("GET", path, params=parameters | more)
        return None if response.status_code == 404 else connection.json(response)

    def describe(self, url: str, query: Query) -> SourceEntry | None:
        found = self._metadata(url, "file_metadata", query)
        return None if found is None else _entry(url, found)

    def listing(self, url: str, query: Query) -> dict[str, SourceEntry] | None:
        depth = {} if query.depth is None else {"recurselimit": query.depth}
        found = self._metadata(url, "file_metadatas", query, recurse=True, max_files=-1, ignore=query.ignore, **depth)
        entries = {}
        for each in found or ():
            name = each.get("relative_path") if isinstance(each, dict) else None
            if not isinstance(name, str) or (name != "." and {"", ".", ".."} & set(name.split("/"))):
                raise Failure(f"the server's listing of {url} has an entry that is not below it")
            entries[name] = _entry(url if name == "." else f"{url.rstrip('/')}/{name}", each)
        return entries or None

    def content(self, url: str) -> Iterator[bytes]:
        connection, path = self._locate(url, "file_content")
        with connection.stream("GET", path, params=self._version(url), headers={"Accept": _BYTES}) as response:
            if response.status_code == 404:
                raise Failure(f"{url} is no longer on the server")
            yield from response.iter_bytes(2**16)

    def back_up(self, path: str, address: str | None) -> Checksum:
        checksum, connection = checksum_of(path, "sha256"), self._connect(address or "")
        target = f"/puppet/v3/file_bucket_file/sha256/{checksum.value}{quote(to_bytes(path))}"
        options = {"params": {"environment": self._environment}, "headers": {"Accept": _BYTES, "Content-Type": _BYTES}}
        if connection.request("HEAD", target, **options).status_code == 404:
            with open(path, "rb") as file:
                connection.require("PUT", target, content=file.read(), **options)
        return checksum


def _entry(url: str, metadata: Json) -> SourceEntry:
    try:
        kind, checksum = metadata["checksum"]["type"], None
        # A link to a folder, or to nothing, has no checksum.
        if metadata["type"] == "file" and kind in (*DIGESTS, *TIMES):
            value = re.sub(r"\A\{\w+\}", "", metadata["checksum"]["value"])
            checksum = Checksum(kind, _seconds(value) if kind in TIMES else value)
        elif metadata["type"] == "file":
            raise ValueError(f"a checksum of the kind {kind}")
        permissions = Permissions(int(metadata["mode"]), int(metadata["owner"]), int(metadata["group"]))
        return SourceEntry(
            url,
            metadata["type"],
            checksum,
            metadata["destination"] if metadata["type"] == "link" else None,
            permissions,
        )
    except (KeyError, TypeError, ValueError) as error:
        raise Failure(f"the server's description of {url} cannot be read: {error!r}") from None


def _seconds(moment: str) -> str:
    plain = re.sub(r"\.\d+", "", moment).replace("UTC", "+0000")
    return str(int(datetime.strptime(plain, "%Y-%m-%d %H:%M:%S %z").timestamp()))
