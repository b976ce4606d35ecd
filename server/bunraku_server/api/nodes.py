"""A node's classification, facts and reports."""

from fastapi import APIRouter, Request, Response

from bunraku_catalog.wire import Json
from bunraku_compiler.deploy_marks import DeployUnderWay
from bunraku_compiler.request import Node
from bunraku_server.api import common
from bunraku_server.api.common import JSON, RICH_JSON, Certname, Environment, services_of
from bunraku_server.api.openapi import OBJECT, STRING, array, gives, record, takes
from bunraku_server.errors import Busy, NotFound
from bunraku_server.http.bodies import parse_within_limits, read_body
from bunraku_server.parsing import LARGE_FACTS, REPORT_OBJECT
from bunraku_server.pool import messages
from bunraku_server.worker.classifier import Classifier
from bunraku_server.worker.environments import environment_for, has_environment
from bunraku_server.worker.request import parse_facts, with_trusted

router = APIRouter(prefix="/puppet/v3", tags=["Nodes"])

_BODY_TYPES = (JSON, RICH_JSON, "text/pson")


@router.get(
    "/node/{certname}",
    responses=gives(
        "The node.", record({"classes": OBJECT}, name=STRING, environment=STRING, parameters=OBJECT), JSON, RICH_JSON
    ),
)
async def get_node(certname: Certname, environment: Environment, request: Request) -> Response:
    """The environment that the node should use, with its classifier's answer and its last facts."""
    services = services_of(request)
    common.negotiate(request, JSON, RICH_JSON)
    stored = await services.executors.lookups(services.data.pdb.latest_facts, certname)
    facts = {name: value for name, value in (stored or {}).items() if name != "trusted"}
    asking = Node(
        name=certname,
        environment=environment,
        facts=facts,
        authenticated="remote",
        extensions=await common.extensions_of(certname, request),
        pin=await services.executors.lookups(services.catalogs.pins.get, certname),
    )
    said = await services.executors.classifier(_classified, services.classifier, asking, stored is not None)
    environment = said.environment
    if not has_environment(services.compiler, environment):
        raise NotFound(f"Could not find environment '{environment}'")
    node: Json = {"name": certname, "environment": environment}
    node["parameters"] = {**facts, **said.parameters, "environment": environment}
    if said.classes:
        node["classes"] = {name: parameters or {} for name, parameters in said.classes.items()}
    return common.json_reply(request, node)


def _classified(classifier: Classifier, node: Node, has_facts: bool) -> Node:
    try:
        file = classifier.groups.read()
    except DeployUnderWay as error:
        raise Busy(error.message) from None
    if file.groups():  # Nothing else reads trusted data here.
        node = classifier.with_trusted_data(node)
    return classifier.classify(node, file, has_facts=has_facts).node


@router.put(
    "/facts/{certname}",
    responses=gives("They are stored.", OBJECT, JSON),
    openapi_extra=takes(record(name=STRING, values=OBJECT), JSON),
)
async def put_facts(certname: Certname, environment: Environment, request: Request) -> Response:
    services = services_of(request)
    common.negotiate(request, JSON, RICH_JSON)
    common.check_body_type(request, *_BODY_TYPES)
    body = await read_body(request, services.settings.max_facts_size, "max_facts_size")
    extensions = await common.extensions_of(certname, request)
    external = await services.executors.classifier(services.classifier.trusted_data, certname)

    def store() -> None:
        node = Node(name=certname, authenticated="remote", extensions=extensions, external=external)
        values = with_trusted(parse_facts(body, certname, services.compiler.max_nesting), node)
        warning = services.facts_cache.write(certname, values)
        facts = messages.Facts(environment_for(services.compiler, environment, None), values, warning)
        services.catalogs.store_facts(certname, facts)

    await parse_within_limits(request, body, store, is_heavy=len(body) > LARGE_FACTS)
    return common.json_reply(request, {})


@router.put(
    "/report/{certname}",
    responses=gives("The processors that took it.", array(STRING), JSON),
    openapi_extra=takes(record({"logs": array(OBJECT)}, host=STRING), JSON),
)
async def put_report(certname: Certname, environment: Environment, request: Request) -> Response:
    """Takes Puppet's report formats 10 to 12. The environment need not exist any more."""
    services = services_of(request)
    common.negotiate(request, JSON, RICH_JSON)
    common.check_body_type(request, *_BODY_TYPES)
    body = await read_body(request, services.settings.max_report_size, "max_report_size")
    canary = await services.canaries.get(certname)
    await parse_within_limits(
        request, body, lambda: services.reports.process(certname, body, canary), object_size=REPORT_OBJECT
    )
    return common.json_reply(request, services.reports.names)
