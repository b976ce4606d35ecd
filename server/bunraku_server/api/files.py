"""Files of modules, plugins and other mounts."""

import os
from collections.abc import AsyncIterator, Callable
from typing import Annotated, BinaryIO, Literal

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.responses import StreamingResponse

from bunraku_compiler.watch import WatchedDisk
from bunraku_server.api import common
from bunraku_server.api.common import BYTES, JSON, RICH_JSON, Environment, services_of
from bunraku_server.api.openapi import BINARY, INTEGER, NULLABLE_STRING, STRING, array, gives, record
from bunraku_server.errors import HttpError, NotFound
from bunraku_server.executors import Executor
from bunraku_server.files import metadata
from bunraku_server.files.checksums import ChecksumType
from bunraku_server.files.kept import KeptReply
from bunraku_server.files.mounts import Found
from bunraku_server.http.repeats import Question
from bunraku_server.http.replies import error_reply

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
    return await _describe(request, environment, path, lambda found: metadata.describe(found, view, path))


@router.get("/file_metadatas/{path:path}", responses=gives("A tree, its root first.", array(_METADATA), JSON))
async def file_metadatas(
    path: Source, environment: Environment, view: View, reach: Reach, request: Request
) -> Response:
    common.negotiate(request, JSON, RICH_JSON)
    return await _describe(request, environment, path, lambda found: metadata.describe_tree(found, view, reach, path))


@router.get("/file_content/{path:path}", response_class=Response, responses=gives("The file's bytes.", BINARY, BYTES))
async def file_content(path: Source, environment: Environment, request: Request) -> Response:
    common.negotiate(request, BYTES)
    services, certname = services_of(request), common.caller_of(request).name

    def content() -> Response:
        found = services.mounts.find(environment, certname, path, WatchedDisk(None))
        # The size comes from the open file, so that a deploy which replaces it cannot tear the reply.
        file = metadata.open_content(found, path)
        if (size := os.fstat(file.fileno()).st_size) <= _CHUNK:
            with file:
                return Response(file.read(), media_type=BYTES)
        chunks = _chunks(file, size, services.executors.files)
        return StreamingResponse(chunks, headers={"Content-Length": str(size)}, media_type=BYTES)

    return await _read(request, path, content)


async def _describe(request: Request, environment: str, path: str, describe: Callable[[Found], object]) -> Response:
    """Keeps the reply, even that there is no such file, for `Repeats` to give again."""
    services, certname = services_of(request), common.caller_of(request).name
    question = Question.of(request.scope)
    key = question.key(certname if services.mounts.differs_by_node(path) else None)

    def reply() -> Response:
        batch = services.file_replies.current()
        disk, error = WatchedDisk(batch.watch), None
        try:
            response = common.json_reply(request, describe(services.mounts.find(environment, certname, path, disk)))
        except NotFound as absence:
            error = request.state.error = str(absence)
            response = error_reply(question.path, absence.status, error, absence.kind, {})
        batch.keep(key, KeptReply(response, request.scope["route"], error), question.size + len(response.body), disk)
        return response

    return await _read(request, path, reply)


async def _read(request: Request, path: str, reply: Callable[[], Response]) -> Response:
    try:
        return await services_of(request).executors.files(reply)
    except OSError as error:
        raise HttpError(f"cannot read {error.filename or path}: {error.strerror}") from None


async def _chunks(file: BinaryIO, size: int, executor: Executor) -> AsyncIterator[bytes]:
    with file:
        while size and (chunk := await executor(file.read, min(size, _CHUNK))):
            size -= len(chunk)
            yield chunk
