"""The certificate authority's API."""

from datetime import UTC, timedelta
from email.utils import parsedate_to_datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, ConfigDict, Field

from bunraku_ca.authority import Authority
from bunraku_ca.chain import Published
from bunraku_ca.csr import Csr
from bunraku_ca.signer import LONGEST_TTL, to_pem
from bunraku_ca.status import State, spelled_time
from bunraku_server.api import common
from bunraku_server.api.common import ADMIN_BODY, JSON, TEXT, actor_of, services_of
from bunraku_server.api.openapi import INTEGER, STRING, Responses, array, gives, mapping, record, takes, takes_model
from bunraku_server.errors import BadRequest, Forbidden, NotFound
from bunraku_server.fleet import certificates
from bunraku_server.http.bodies import read_body, read_model
from bunraku_server.http.peers import origin_of

router = APIRouter(prefix="/puppet-ca/v1", tags=["Certificate authority"])

_UNCHANGED: Responses = {304: {"description": "Unchanged since If-Modified-Since."}}
_STATUS = record(
    {"serial_number": INTEGER, "not_before": STRING, "not_after": STRING},
    name=STRING,
    state={"enum": ["requested", "signed", "revoked"]},
    fingerprint=STRING,
    fingerprints=mapping(STRING),
    dns_alt_names=array(STRING),
    subject_alt_names=array(STRING),
    authorization_extensions=mapping(STRING),
)


class StatusChange(BaseModel):
    """The body of a request to sign or revoke."""

    model_config = ConfigDict(extra="forbid")
    desired_state: Literal["signed", "revoked"]
    cert_ttl: Annotated[int | None, Field(gt=0, le=int(LONGEST_TTL.total_seconds()), description="Seconds.")] = None


class Certnames(BaseModel):
    model_config = ConfigDict(extra="forbid")
    certnames: list[Annotated[str, Field(pattern=common.CERTNAME)]]
    run_async: Annotated[Literal[False], Field(alias="async")] = False


def _authority(request: Request) -> Authority:
    return services_of(request).data.authority


@router.get("/certificate/{certname}", response_class=PlainTextResponse, responses=_UNCHANGED)
async def get_certificate(certname: str, request: Request) -> Response:
    """The name `ca` gives the signing CA, followed by its issuers."""
    authority, lookups = _authority(request), services_of(request).executors.lookups
    if certname == "ca":
        return _unless_unchanged(request, await lookups(authority.bundle))
    if certificate := await lookups(authority.certificate, certname):
        return PlainTextResponse(to_pem(certificate))
    raise NotFound(f"Could not find certificate {certname}")


@router.get("/certificate_revocation_list/{name}", response_class=PlainTextResponse, responses=_UNCHANGED)
async def get_crl(name: str, request: Request) -> Response:
    """One list for each CA of the chain. Agents give `ca` as the name."""
    return _unless_unchanged(request, await services_of(request).executors.lookups(_authority(request).crls))


@router.put("/certificate_revocation_list", response_class=PlainTextResponse, openapi_extra=takes(STRING, TEXT))
async def put_crls(request: Request) -> str:
    """Takes newer revocation lists of the CAs above an intermediate."""
    pem = (await read_body(request, *ADMIN_BODY)).decode(errors="replace")
    await services_of(request).executors.store(_authority(request).update_issuer_crls, pem)
    return "Successfully updated CRLs."


@router.get("/certificate_request/{certname}", response_class=PlainTextResponse)
async def get_request(certname: str, request: Request) -> str:
    """One with custom attributes, such as a challenge password, is only for the admin."""
    status = await services_of(request).executors.lookups(_authority(request).status, certname)
    if not isinstance(status.document, Csr):
        raise NotFound(f"Could not find certificate_request {certname}")
    if status.document.has_private_attributes and request.state.caller.role != "admin":
        raise Forbidden(f"the request of {certname} has custom attributes, so only the admin may read it")
    return to_pem(status.document)


@router.put("/certificate_request/{certname}", response_class=PlainTextResponse, openapi_extra=takes(STRING, TEXT))
async def put_request(certname: str, request: Request) -> str:
    """The answer is the same whether the request was signed or is waiting."""
    services = services_of(request)
    pem = await read_body(request, services.settings.max_csr_size, "max_csr_size")
    origin = origin_of(request.client.host) if request.client else None
    await services.executors.enrolment(certificates.submit, services.data, certname, pem, origin)
    return ""


@router.delete("/certificate_request/{certname}", status_code=204)
def delete_request(certname: str, request: Request) -> None:
    certificates.drop_request(services_of(request).data, actor_of(request), certname)


@router.post("/certificate_renewal", response_class=PlainTextResponse)
async def renew(request: Request) -> str:
    """A new certificate for the caller's own name, key and extensions."""
    authority, caller = _authority(request), common.caller_of(request)
    if not authority.settings.allow_auto_renewal:
        raise NotFound("certificates are not renewed here: allow_auto_renewal is off")
    return to_pem(await services_of(request).executors.store(authority.renew, caller.name, caller.certificate))


@router.get("/certificate_status/{certname}", responses=gives("Its state.", _STATUS, JSON))
def get_status(certname: str, request: Request) -> Response:
    authority = _authority(request)
    return common.json_reply(request, authority.status(certname).describe(authority.settings.trusted_oids))


@router.put("/certificate_status/{certname}", status_code=204, openapi_extra=takes_model(StatusChange))
async def set_status(certname: str, request: Request) -> None:
    data, executor = services_of(request).data, services_of(request).executors.store
    change = await read_model(request, StatusChange, *ADMIN_BODY)
    if change.desired_state == "signed":
        ttl = timedelta(seconds=change.cert_ttl) if change.cert_ttl else None
        await executor(certificates.sign, data, actor_of(request), [certname], ttl)
    elif change.cert_ttl:
        raise BadRequest("cert_ttl means nothing for a revocation")
    else:
        await executor(certificates.revoke, data, actor_of(request), [certname])


@router.delete("/certificate_status/{certname}", status_code=204)
def delete_status(certname: str, request: Request) -> None:
    """Frees the name. A certificate that is still good is revoked first."""
    certificates.clean(services_of(request).data, actor_of(request), [certname])


@router.get("/certificate_statuses/{key}", responses=gives("Every name's state.", array(_STATUS), JSON))
def list_statuses(key: str, request: Request, state: State | None = None) -> Response:
    """The key means nothing; clients give `any_key`."""
    authority = _authority(request)
    return common.json_reply(request, [s.describe(authority.settings.trusted_oids) for s in authority.statuses(state)])


@router.put("/clean", response_class=PlainTextResponse, openapi_extra=takes_model(Certnames))
async def clean(request: Request) -> str:
    wanted = await read_model(request, Certnames, *ADMIN_BODY)
    unknown = await services_of(request).executors.store(_clean_known, request, wanted.certnames)
    return (
        f"These have no certificate or request: {', '.join(unknown)}" if unknown else "Successfully cleaned all certs."
    )


@router.post(
    "/sign",
    responses=gives("What was signed.", record(**{"signed": array(STRING), "no-csr": array(STRING)}), JSON),
    openapi_extra=takes_model(Certnames),
)
async def sign_named(request: Request) -> Response:
    wanted = await read_model(request, Certnames, *ADMIN_BODY)
    return await services_of(request).executors.store(_sign_waiting, request, wanted.certnames)


@router.post("/sign/all", responses=gives("What was signed.", record(signed=array(STRING)), JSON))
def sign_all(request: Request) -> Response:
    return _sign_waiting(request, None)


@router.get(
    "/expirations",
    responses=gives("When each runs out.", record(**{"ca-certs": mapping(STRING), "crls": mapping(STRING)}), JSON),
)
def expirations(request: Request) -> Response:
    pairs = zip(("ca-certs", "crls"), _authority(request).own_expiries(), strict=True)
    return common.json_reply(request, {k: {name: spelled_time(end) for name, end in ends.items()} for k, ends in pairs})


def _clean_known(request: Request, names: list[str]) -> list[str]:
    """Returns the others."""
    unknown = [name for name in names if not _authority(request).knows(name)]
    certificates.clean(services_of(request).data, actor_of(request), sorted({*names} - {*unknown}))
    return unknown


def _sign_waiting(request: Request, wanted: list[str] | None) -> Response:
    authority = _authority(request)
    waiting = {status.name for status in authority.statuses("requested")}
    names = sorted(waiting if wanted is None else waiting.intersection(wanted))
    certificates.sign(services_of(request).data, actor_of(request), names)
    return common.json_reply(
        request, {"signed": names, "no-csr": sorted({*(wanted or ())} - waiting), "signing-errors": []}
    )


def _unless_unchanged(request: Request, published: Published) -> Response:
    try:
        since = parsedate_to_datetime(request.headers.get("if-modified-since", ""))
    except (ValueError, OverflowError):  # HTTP says that a date which cannot be read counts as none.
        return PlainTextResponse(published.pem)
    unchanged = published.changed <= since.replace(tzinfo=since.tzinfo or UTC).timestamp()
    return Response(status_code=304) if unchanged else PlainTextResponse(published.pem)
