"""/pdb/cmd/v1 and /pdb/admin/v1/cmd. A command is acknowledged only once it is stored."""

from collections.abc import Callable, Mapping

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.uuids import new_uuid
from bunraku_catalog.wire import Json
from bunraku_pdb.errors import CommandError, brief
from bunraku_pdb.ingest.contents import parse, parse_catalog
from bunraku_pdb.store import PuppetDB
from bunraku_server.api.common import actor_of, services_of
from bunraku_server.api.pdb.replies import error_reply, json_reply
from bunraku_server.errors import HttpError
from bunraku_server.fleet.audit import Action, AuditLog
from bunraku_server.http.bodies import parse_within_limits, read_body
from bunraku_server.parsing import PLAIN_OBJECT, REPORT_OBJECT

# PuppetDB checks neither the checksum nor the timestamp in the URL.
PARAMETERS = ("command", "version", "certname", "checksum", "producer-timestamp", "secondsToWaitForCompletion")

_Audit = Callable[[Action, str], None]


async def submit(request: Request) -> Response:
    return await _carry_out(request, _submit)


async def administer(request: Request) -> Response:
    return await _carry_out(request, _administer)


async def _carry_out(request: Request, action: Callable[[PuppetDB, Mapping[str, str], Json, _Audit], Json]) -> Response:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        return PlainTextResponse("a command's Content-Type must be application/json", 415)
    pdb = request.app.state.pdb
    body = await read_body(request, pdb.settings.max_command_size, "max_command_size")
    command = request.query_params.get("command", "").replace("_", " ")
    read = parse_catalog if command == "replace catalog" else parse

    def audit(done: Action, certname: str) -> None:
        AuditLog(services_of(request).data).record(actor_of(request), done, [certname], "in the store")

    try:
        reply = await parse_within_limits(
            request,
            body,
            lambda: action(pdb, request.query_params, read(body), audit),
            object_size=PLAIN_OBJECT if command.startswith("replace") else REPORT_OBJECT,
            executor=services_of(request).executors.commands,
        )
    except HttpError:
        raise
    except BunrakuError as error:
        return error_reply(str(error), 400)
    return json_reply(reply)


def _submit(pdb: PuppetDB, parameters: Mapping[str, str], body: Json, audit: _Audit) -> Json:
    if unknown := sorted(parameters.keys() - PARAMETERS):
        raise CommandError(f"there is no parameter {brief(unknown[0])}. There are: {', '.join(PARAMETERS)}")
    match dict(parameters), body:
        case {"command": command, "version": digits, "certname": certname}, payload:
            if not (digits.isascii() and digits.isdigit() and len(digits) < 10):
                raise CommandError(f"the version must be an integer, not {brief(digits)}")
            version = int(digits)
        case _, {"command": str(command), "version": int(version), "payload": payload} if "command" not in parameters:
            certname = body.get("certname", parameters.get("certname"))
        case _:
            raise CommandError(
                "give command, version and certname in the URL, or command, version and payload in the body"
            )
    if isinstance(payload, dict) and certname is not None and payload.get("certname", certname) != certname:
        raise CommandError(f"the command is addressed to {brief(certname)}, but its payload has another certname")
    match command.replace("_", " "), payload:
        case "deactivate node", {"certname": str(deactivated)}:
            audit("deactivate", deactivated)
    pdb.submit(command.replace("_", " "), version, payload)
    waited = {"processed": True, "timed_out": False} if "secondsToWaitForCompletion" in parameters else {}
    return {"uuid": new_uuid(), **waited}


def _administer(pdb: PuppetDB, parameters: Mapping[str, str], body: object, audit: _Audit) -> Json:
    if parameters:
        raise CommandError("an admin command takes no parameters in its URL")
    match body:
        case {"command": "delete", "version": 1, "payload": {"certname": str(certname)}}:
            audit("purge", certname)
            pdb.purge(certname)
            return {"deleted": certname}
        case {"command": "clean", "version": 1, "payload": []}:
            pdb.prune()
            return {"ok": True}
    raise CommandError('the admin commands, at version 1, are "delete" with {"certname": NAME} and "clean" with []')
