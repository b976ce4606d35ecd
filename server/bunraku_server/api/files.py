"""Files of modules, plugins and other mounts."""

import os
from collections.abc import AsyncIterator, Callable
from typing import Annotated, BinaryIO, Literal

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.responses import StreamingResponse

from bunraku_server.api import common
from bunraku_server.api.common import BYTES, JSON, RICH_JSON, Environment, services_of
from bunraku_server.api.openapi import BINARY, INTEGER, NULLABLE_STRING, STRING, array, gives, record
from bunraku_server.errors import HttpError
from bunraku_server.executors import Executor
from bunraku_server.files import metadata
from bunraku_server.files.checksums import ChecksumType
from bunraku_server.files.mounts import Found

router = APIRouter(prefix="/puppet/v3", tags=["Files"])

_CHUNK = 256 * 2**10
_METADATA = record(
    path=STRING,
    relative_path=NULLABLE_STRING,
    links={"enum": ["manage", "follow"]},
    owner=INTEGER,
    group=INTEGER,
    mode=INTEGER,
    checksum=record(type=STRING, value=NULLABLE_STRING),
    type={"enum": ["file", "directory", "link"]},
    destination=NULLABLE_STRING,
)


async def _view(
    links: Literal["manage", "follow", "ignore"] = "manage",
    checksum_type: ChecksumType = "sha256",
    source_permissions: Literal["ignore", "use", "use_when_creating"] = "ignore",
) -> metadata.View:
    return metadata.View(
        links="follow" if links == "follow" else "manage",
        checksum_type=checksum_type,
        own_permissions=source_permissions != "ignore",
    )


async def _reach(
    recurse: Literal["true", "false", "remote", "inf"] = "false",
    recurselimit: Annotated[int | None, Query(ge=0)] = None,
    ignore: Annotated[list[str] | None, Query(description="Globs for names to leave out.")] = None,
    max_files: Annotated[int, Query(description="Refuse a larger tree. 0 or -1: no limit.", ge=-1)] = 0,
) -> metadata.Reach:
    return metadata.Reach(depth=0 if recurse == "false" else recurselimit, ignore=ignore or (), max_files=max_files)


View = Annotated[metadata.View, Depends(_view)]
Reach = Annotated[metadata.Reach, Depends(_reach)]
Source = Annotated[str, Path(description="A mount and a path in it.", examples=["modules/motd/motd.txt", "plugins"])]


@router.get("/file_metadata/{path:path}", responses=gives("One file, folder or link.", _METADATA, JSON))
async def file_metadata(path: Source, environment: Environment, view: View, request: Request) -> Response:
    common.negotiate(request, JSON, RICH_JSON)
    return await _serve(
        request, environment, path, lambda found: common.json_reply(request, metadata.describe(found, view, path))
    )


@router.get("/file_metadatas/{path:path}", responses=gives("A tree, its root first.", array(_METADATA), JSON))
async def file_metadatas(
    path: Source, environment: Environment, view: View, reach: Reach, request: Request
) -> Response:
    common.negotiate(request, JSON, RICH_JSON)

    def listing(found: Found) -> Response:
        return common.json_reply(request, metadata.describe_tree(found, view, reach, path))

    return await _serve(request, environment, path, listing)


@router.get("/file_content/{path:path}", response_class=Response, responses=gives("The file's bytes.", BINARY, BYTES))
async def file_content(path: Source, environment: Environment, request: Request) -> Response:
    common.negotiate(request, BYTES)

    def content(found: Found) -> Response:
        # The size comes from the open file, so that a deploy which replaces it cannot tear the reply.
        file = metadata.open_content(found, path)
        if (size := os.fstat(file.fileno()).st_size) <= _CHUNK:
            with file:
                return Response(file.read(), media_type=BYTES)
        chunks = _chunks(file, size, services_of(request).executors.files)
        return StreamingResponse(chunks, headers={"Content-Length": str(size)}, media_type=BYTES)

    return await _serve(request, environment, path, content)


async def _serve(request: Request, environment: str, path: str, reply: Callable[[Found], Response]) -> Response:
    services, certname = services_of(request), common.caller_of(request).name
    try:
        return await services.executors.files(lambda: reply(services.mounts.find(environment, certname, path)))
    except OSError as error:
        raise HttpError(f"cannot read {error.filename or path}: {error.strerror}") from None


async def _chunks(file: BinaryIO, size: int, executor: Executor) -> AsyncIterator[bytes]:
    with file:
        while size and (chunk := await executor(file.read, min(size, _CHUNK))):
            size -= len(chunk)
            yield chunk
