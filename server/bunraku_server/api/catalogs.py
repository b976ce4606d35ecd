"""Catalogs, for agents and for trials."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from bunraku_server.api import common
from bunraku_server.api.common import JSON, RICH_JSON, Certname, services_of
from bunraku_server.api.openapi import ENVIRONMENT, OBJECT, STRING, array, gives, record, takes, takes_model
from bunraku_server.errors import BadRequest, NotFound
from bunraku_server.http.bodies import read_body, read_model
from bunraku_server.pool import messages
from bunraku_server.worker.environments import check_environment, has_environment
from bunraku_server.worker.request import check_nesting

router = APIRouter(tags=["Catalogs"])

_FORM = "application/x-www-form-urlencoded"
_CATALOG = record(
    name=STRING,
    version={"type": ["integer", "string"]},
    catalog_uuid=STRING,
    environment=STRING,
    tags=array(STRING),
    classes=array(STRING),
    resources=array(record({"parameters": OBJECT}, type=STRING, title=STRING, tags=array(STRING))),
    edges=array(record(source=STRING, target=STRING)),
)
_GIVES_CATALOG = gives("The node's catalog.", _CATALOG, JSON, RICH_JSON)
# A worker parses these, so FastAPI does not know of them.
_FIELDS = {
    "environment": ENVIRONMENT,
    "facts": {**STRING, "description": "JSON with `name` and `values`, percent-escaped once more than the form."},
    "facts_format": {"enum": [JSON]},
    "transaction_uuid": {**STRING, "format": "uuid"},
    "job_uuid": STRING,
    "check_environment": {"type": "boolean"},
}
_PARAMETERS = [
    {"name": name, "in": "query", "required": name == "environment", "schema": schema}
    for name, schema in _FIELDS.items()
]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Persistence(_Strict):
    """What such a request asks the server to store."""

    facts: bool
    catalog: bool


class TrialFacts(BaseModel):
    name: str | None = None
    values: dict[str, Any]


class TrustedValues(_Strict):
    authenticated: Literal["remote", "local"] = "remote"
    extensions: dict[str, Any] = {}
    external: dict[str, Any] = {}
    certname: str | None = None
    hostname: str | None = None
    domain: str | list[str] | None = None  # catalog_diff sends the labels.


class TrustedFacts(BaseModel):
    values: TrustedValues


class TrialOptions(_Strict):
    prefer_requested_environment: bool = False
    capture_logs: bool = False
    log_level: Literal["debug", "info", "notice", "warning", "err"] = "warning"


class Trial(_Strict):
    """The body of a request to /puppet/v4/catalog."""

    certname: Annotated[str, Field(pattern=common.CERTNAME)]
    environment: Annotated[str, Field(json_schema_extra=ENVIRONMENT)]
    persistence: Persistence = Persistence(facts=False, catalog=False)
    facts: TrialFacts | None = None
    trusted_facts: TrustedFacts | None = None
    transaction_uuid: str | None = None
    job_id: str | None = None
    options: TrialOptions | None = None


@router.post(
    "/puppet/v3/catalog/{certname}",
    responses=_GIVES_CATALOG,
    openapi_extra=takes(record(_FIELDS), _FORM) | {"parameters": [{**_PARAMETERS[0], "required": False}]},
)
async def post_catalog(certname: Certname, request: Request) -> Response:
    """Stores the facts, compiles the catalog and stores that too. The form's `environment` wins over the query's."""
    services, kind = services_of(request), common.negotiate(request, JSON, RICH_JSON)
    services.pool.check_room()
    if form := await read_body(request, services.settings.max_facts_size, "max_facts_size"):
        common.check_body_type(request, _FORM)
    return await _for_agent(request, certname, form, kind)


@router.get("/puppet/v3/catalog/{certname}", responses=_GIVES_CATALOG, openapi_extra={"parameters": _PARAMETERS})
async def get_catalog(certname: Certname, request: Request) -> Response:
    """Without `facts`, the node's last facts are used."""
    return await _for_agent(request, certname, b"", common.negotiate(request, JSON, RICH_JSON))


@router.post(
    "/puppet/v4/catalog",
    responses=gives("The catalog, with logs if asked for.", record({"logs": array(OBJECT)}, catalog=_CATALOG), JSON),
    openapi_extra=takes_model(Trial),
)
async def trial_catalog(request: Request) -> Response:
    """Compiles any node's catalog. Nothing is stored unless `persistence` says so."""
    services = services_of(request)
    services.pool.check_room()
    trial = await read_model(request, Trial, services.settings.max_facts_size, "max_facts_size")
    options, trusted = trial.options or TrialOptions(), trial.trusted_facts.values if trial.trusted_facts else None
    if not has_environment(services.compiler, check_environment(trial.environment)):
        raise NotFound(f"Could not find environment '{trial.environment}'")
    if {trial.facts and trial.facts.name, trusted and trusted.certname} - {None, trial.certname}:
        raise BadRequest(f"the facts or the trusted facts name another node than '{trial.certname}'")
    if trial.facts:
        check_nesting(trial.facts.values, services.compiler.max_nesting)
    job = messages.TrialJob(
        certname=trial.certname,
        extensions=await common.extensions_of(trial.certname, request),
        environment=trial.environment,
        prefer_environment=options.prefer_requested_environment,
        facts=trial.facts.values if trial.facts else None,
        trusted=trusted.model_dump() if trusted else None,
        store_facts=trial.persistence.facts,
        store_catalog=trial.persistence.catalog,
        transaction_uuid=trial.transaction_uuid,
        job_id=trial.job_id,
        least_log_level=options.log_level if options.capture_logs else None,
        gzip=common.accepts_gzip(request),
    )
    return await _reply(request, job, JSON)


async def _for_agent(request: Request, certname: str, form: bytes, kind: str) -> Response:
    job = messages.AgentJob(
        certname=certname,
        extensions=await common.extensions_of(certname, request),
        query=request.scope["query_string"],
        form=form,
        rich=kind == RICH_JSON,
        canary=await services_of(request).canaries.get(certname),
        gzip=common.accepts_gzip(request),
    )
    return await _reply(request, job, kind)


async def _reply(request: Request, job: messages.AgentJob | messages.TrialJob, kind: str) -> Response:
    with common.departure(request) as left:
        catalog = await services_of(request).catalogs.make(job, left)
    request.state.details = {"environment": catalog.environment}
    if catalog.seconds is not None:
        request.state.details["compile_ms"] = round(catalog.seconds * 1000, 1)
    return Response(catalog.body, headers={"Content-Encoding": "gzip"} if job.gzip else None, media_type=kind)
