"""Files of modules, plugins and other mounts."""

import os
from collections.abc import AsyncIterator, Callable
from typing import Annotated, BinaryIO, Literal, NamedTuple

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.responses import StreamingResponse

from bunraku_compiler.deploy_marks import DeployUnderWay
from bunraku_compiler.releases import Release, commit_of
from bunraku_compiler.watch import WatchedDisk
from bunraku_server.api import common
from bunraku_server.api.common import BYTES, JSON, RICH_JSON, Environment, services_of
from bunraku_server.api.openapi import BINARY, INTEGER, NULLABLE_STRING, STRING, array, gives, record
from bunraku_server.errors import Busy, Gone, HttpError, NotFound
from bunraku_server.executors import Executor
from bunraku_server.files import metadata
from bunraku_server.files.checksums import ChecksumType
from bunraku_server.files.kept import KeptReply
from bunraku_server.files.mounts import Found
from bunraku_server.http.repeats import Question
from bunraku_server.http.replies import error_reply
from bunraku_server.worker.canaries import release_of

router = APIRouter(prefix="/puppet/v3", tags=["Files"])

_CHUNK = 256 * 2**10
_COMMIT = r"^[0-9a-f]{40,64}$"
_GIVES_BYTES = gives("The file's bytes.", BINARY, BYTES)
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
CodeId = Annotated[str | None, Query(pattern=_COMMIT, description="The catalog's. Default: the live commit.")]


@router.get("/file_metadata/{path:path}", responses=gives("One file, folder or link.", _METADATA, JSON))
async def file_metadata(
    path: Source, environment: Environment, view: View, request: Request, code_id: CodeId = None
) -> Response:
    common.negotiate(request, JSON, RICH_JSON)
    return await _describe(
        request, _Asked(environment, code_id, path), lambda found: metadata.describe(found, view, path)
    )


@router.get("/file_metadatas/{path:path}", responses=gives("A tree, its root first.", array(_METADATA), JSON))
async def file_metadatas(
    path: Source, environment: Environment, view: View, reach: Reach, request: Request, code_id: CodeId = None
) -> Response:
    common.negotiate(request, JSON, RICH_JSON)
    asked = _Asked(environment, code_id, path)
    return await _describe(request, asked, lambda found: metadata.describe_tree(found, view, reach, path))


@router.get("/file_content/{path:path}", response_class=Response, responses=_GIVES_BYTES)
async def file_content(path: Source, environment: Environment, request: Request, code_id: CodeId = None) -> Response:
    common.negotiate(request, BYTES)
    asked = _Asked(environment, code_id, path)
    return await _read(request, path, lambda: _content(request, _find(request, asked, WatchedDisk(None)), path))


@router.get("/static_file_content/{path:path}", response_class=Response, responses=_GIVES_BYTES)
async def static_file_content(
    path: Annotated[str, Path(description="A path in the environment.", examples=["modules/motd/files/motd.txt"])],
    environment: Environment,
    code_id: Annotated[str, Query(pattern=_COMMIT)],
    request: Request,
) -> Response:
    """A module's file as a commit has it, for a static catalog."""
    mounts, certname = services_of(request).mounts, common.caller_of(request).name

    def content() -> Response:
        disk = WatchedDisk(None)
        disk.release = _release(request, _Asked(environment, code_id, "modules"), disk)
        return _content(
            request, mounts.find(environment, certname, mounts.in_module(environment, path, disk), disk), path
        )

    return await _read(request, path, content)


class _Asked(NamedTuple):
    environment: str
    commit: str | None
    path: str


def _release(request: Request, asked: _Asked, disk: WatchedDisk) -> Release | None:
    services, canary = services_of(request), request.scope["state"].get("canary")
    if canary and canary.environment == asked.environment and asked.commit in (None, commit_of(canary.release)):
        try:
            return release_of(canary, services.compiler)
        except DeployUnderWay as error:
            raise Busy(error.message) from None
    try:
        return services.mounts.release_for(*asked, disk)
    except Gone:
        target = services.deploys.targets().get(asked.environment)
        if target and target.commit == asked.commit:
            raise Busy(f"it is still deploying the commit {asked.commit}, which another server has") from None
        raise


def _find(request: Request, asked: _Asked, disk: WatchedDisk) -> Found:
    disk.release = _release(request, asked, disk)
    return services_of(request).mounts.find(asked.environment, common.caller_of(request).name, asked.path, disk)


def _content(request: Request, found: Found, path: str) -> Response:
    # The size comes from the open file, so that a deploy which replaces it cannot tear the reply.
    file = metadata.open_content(found, path)
    if (size := os.fstat(file.fileno()).st_size) <= _CHUNK:
        with file:
            return Response(file.read(), media_type=BYTES)
    chunks = _chunks(file, size, services_of(request).executors.files)
    return StreamingResponse(chunks, headers={"Content-Length": str(size)}, media_type=BYTES)


async def _describe(request: Request, asked: _Asked, describe: Callable[[Found], object]) -> Response:
    """Keeps the reply, even that there is no such file, for `Repeats` to give again."""
    services, certname = services_of(request), common.caller_of(request).name
    question = Question.of(request.scope)
    key = question.key(certname if services.mounts.differs_by_node(asked.path) else None)

    def reply() -> Response:
        batch = services.file_replies.current()
        disk, error = WatchedDisk(batch.watch), None
        try:
            response = common.json_reply(request, describe(_find(request, asked, disk)))
        except NotFound as absence:
            error = request.state.error = str(absence)
            response = error_reply(question.path, absence.status, error, absence.kind, {})
        if not request.scope["state"].get("canary"):
            kept = KeptReply(response, request.scope["route"], error)
            batch.keep(key, kept, question.size + len(response.body), disk)
        return response

    return await _read(request, asked.path, reply)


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
