"""The filebucket. A node sees only what it put there itself; the admin sees everything."""

import difflib
import hashlib
import re
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response

from bunraku_catalog.wire import Json
from bunraku_server.api import common
from bunraku_server.api.common import BYTES, Environment, services_of
from bunraku_server.api.openapi import BINARY, gives, takes
from bunraku_server.errors import BadRequest, NotFound, TooLarge
from bunraku_server.http.bodies import read_body

router = APIRouter(prefix="/puppet/v3/file_bucket_file", tags=["Filebucket"], default_response_class=Response)

_KEY = re.compile(r"(md5|sha224|sha256|sha384|sha512)/([0-9a-f]+)(?:/(.*))?")
_KEY_SCHEMA: Json = {"pattern": f"^{_KEY.pattern}$", "examples": [f"sha256/{'0' * 64}/etc/motd"]}
_LONGEST_PATH = 2000  # In bytes. PostgreSQL cannot index much more.
_LARGE_FILE = 8 * 2**20  # Past this, the copies that the database's driver makes are heavy.
_MOST_LINES_TO_DIFF = 5000  # The time that a diff takes can grow with the square of this.


@dataclass(frozen=True)
class Key:
    """The address of a file in the bucket."""

    algorithm: str
    digest: str
    path: str


async def _key(
    key: Annotated[str, Path(description="ALGORITHM/CHECKSUM[/ORIGINAL/PATH]", json_schema_extra=_KEY_SCHEMA)],
    environment: Environment,
    request: Request,
) -> Key:
    if request.query_params.get("list_all"):
        raise BadRequest("a server's filebucket cannot be listed")
    found = _KEY.fullmatch(key)
    if not found or len(found[2]) != 2 * hashlib.new(found[1]).digest_size:
        raise BadRequest("a filebucket's path is ALGORITHM/CHECKSUM[/PATH], with md5, sha224, sha256, sha384 or sha512")
    if len((path := (found[3] or "").lstrip("/")).encode()) > _LONGEST_PATH:
        raise BadRequest(f"the file's original path is longer than {_LONGEST_PATH} bytes")
    return Key(found[1], found[2], path)


Wanted = Annotated[Key, Depends(_key)]


@router.head("/{key:path}")
async def has_file(key: Wanted, request: Request) -> Response:
    services, owner = services_of(request), common.caller_of(request).name
    # Even the admin's own: a client that hears of an entry does not send its file. So this counts as a backup.
    entry = owner, key.algorithm, key.digest, key.path
    if await services.executors.lookups(services.bucket.size, *entry) is None:
        raise _missing(key)
    if not await services.executors.store(services.bucket.renew, *entry):
        raise _missing(key)
    return Response()


@router.get("/{key:path}", responses=gives("The file, or its difference from `diff_with`.", BINARY, BYTES))
async def get_file(
    key: Wanted, request: Request, diff_with: Annotated[str, Query(pattern=r"^[0-9a-f]*$")] = ""
) -> Response:
    common.negotiate(request, BYTES)
    content = await _content(request, key)
    if diff_with:
        other = await _content(request, Key(key.algorithm, diff_with, ""))
        content = await services_of(request).executors.store(_diff, content, other, key.digest, diff_with)
    return Response(content, media_type=BYTES)


@router.put("/{key:path}", openapi_extra=takes(BINARY, BYTES))
async def put_file(key: Wanted, request: Request) -> Response:
    services, owner = services_of(request), common.caller_of(request).name
    common.check_body_type(request, BYTES)
    content = await read_body(request, services.settings.max_bucket_file_size, "max_bucket_file_size")
    put = partial(
        services.bucket.put, owner, key.algorithm, key.digest, key.path, content, services.settings.bucket_quota
    )
    await services.executors.in_turn(owner, put, is_heavy=len(content) > _LARGE_FILE)
    return Response(media_type=BYTES)


async def _content(request: Request, key: Key) -> bytes:
    services, caller = services_of(request), common.caller_of(request)
    owner = None if caller.is_admin else caller.name
    entry = owner, key.algorithm, key.digest, key.path
    size = await services.executors.lookups(services.bucket.size, *entry) or 0
    request.state.claim.grow(size)
    content = await services.executors.in_turn(
        caller.name, partial(services.bucket.get, *entry), is_heavy=size > _LARGE_FILE
    )
    if content is None:
        raise _missing(key)
    return content


def _missing(key: Key) -> NotFound:
    return NotFound(f"Not Found: Could not find file_bucket_file {key.algorithm}/{key.digest}")


def _diff(old: bytes, new: bytes, old_name: str, new_name: str) -> bytes:
    if any(text.count(b"\n") + text.count(b"\r") > _MOST_LINES_TO_DIFF for text in (old, new)):
        raise TooLarge(f"the server compares files of up to {_MOST_LINES_TO_DIFF} lines: get both, and compare them")
    lines = difflib.diff_bytes(
        difflib.unified_diff, old.splitlines(True), new.splitlines(True), old_name.encode(), new_name.encode()
    )
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
