"""The shapes of PuppetDB's commands. A key that an older version of a command lacks has a default."""

from typing import Annotated, Any, Literal, NotRequired, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, with_config
from typing_extensions import TypedDict

from bunraku_pdb.errors import CommandError
from bunraku_pdb.jsontext import clean
from bunraku_pdb.times import parse_time

# Indexed text must fit a page of PostgreSQL's B-trees.
LONGEST_NAME = 512

Text = Annotated[str, AfterValidator(clean)]
Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME), AfterValidator(clean)]
Time = Annotated[int, BeforeValidator(parse_time)]
Small = Annotated[int, Field(ge=-(2**31), lt=2**31)]
_Item = TypeVar("_Item")
# Checked only up to the first fault: an error for each item would take far more memory than the items do.
Items = Annotated[list[_Item], Field(fail_fast=True)]
_MOST_FAULTS = 1000
_PackagePart = Annotated[str, Field(max_length=200), AfterValidator(clean)]
_EXACT = ConfigDict(strict=True, extra="forbid", defer_build=True)
_Model = TypeVar("_Model", bound=BaseModel)


class Payload(BaseModel):
    model_config = _EXACT


def validated(model: type[_Model], data: object, subject: str) -> _Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        if error.error_count() > _MOST_FAULTS:
            raise CommandError(f"{subject} cannot be stored: it has {error.error_count()} faults") from None
        # The values are left out: they may be secret.
        problems = [
            f"{'.'.join(str(step)[:80] for step in problem['loc']) or 'its body'}: {problem['msg']}"
            for problem in error.errors(include_input=False, include_url=False)[:3]
        ]
        raise CommandError(f"{subject} cannot be stored: {'; '.join(problems)}") from None


class Deactivation(Payload):
    certname: Name
    producer_timestamp: Time | None = None


class _Expire(Payload):
    facts: bool


class Expiration(Deactivation):
    expire: _Expire


class Submission(Payload):
    certname: Name
    environment: Name
    producer_timestamp: Time
    producer: Name | None = None


class Facts(Submission):
    values: dict[str, Any]
    package_inventory: Items[Annotated[Items[_PackagePart], Field(min_length=3, max_length=3)]] | None = None


class CatalogRun(Submission):
    version: Text
    transaction_uuid: Text | None = None
    catalog_uuid: Text | None = None
    code_id: Text | None = None
    job_id: Text | None = None


class CatalogPayload(CatalogRun):
    """A resource is checked only when it is new to the store."""

    resources: list[Any]
    edges: list[Any]


class Reference(Payload):
    type: Annotated[str, Field(pattern=r"^\p{Lu}", max_length=LONGEST_NAME)]
    title: str


class Resource(Reference):
    exported: bool
    tags: Items[str]
    parameters: dict[Any, Any]
    file: str | None = None
    line: Small | None = None
    # Clients send these two, and no query returns them.
    aliases: list[Any] | None = None
    kind: str | None = None


class Edge(Payload):
    source: Reference
    target: Reference
    relationship: Literal["contains", "before", "required-by", "notifies", "subscription-of"]


class Contents(Payload):
    resources: Items[Resource]
    edges: Items[Edge]


class CatalogInputs(Payload):
    certname: Name
    producer_timestamp: Time
    catalog_uuid: Text
    inputs: Items[Annotated[Items[Text], Field(min_length=2, max_length=2)]]


class Event(Payload):
    status: Text
    timestamp: Time
    property: Text | None = None
    name: Text | None = None
    old_value: Any = None
    new_value: Any = None
    message: Text | None = None
    corrective_change: bool | None = None


class _Located(Payload):
    resource_type: Text
    resource_title: Text
    file: Text | None = None
    line: Small | None = None
    containment_path: Items[Text] | None = None


class ResourceStatus(_Located):
    timestamp: Time
    skipped: bool
    events: Items[Event]
    corrective_change: bool | None = None


class LocatedEvent(Event, _Located):
    """Version 5 of `store report` lists events, not resources."""


@with_config(_EXACT)
class Log(TypedDict):
    level: str
    message: str
    source: str
    tags: Items[str]
    time: str
    file: NotRequired[str | None]
    line: NotRequired[int | None]


@with_config(_EXACT)
class Metric(TypedDict):
    category: str
    name: str
    value: int | float


class ReportRun(Submission):
    puppet_version: Text
    report_format: Small
    configuration_version: Text
    start_time: Time
    end_time: Time
    status: Text | None
    type: Literal["agent", "plan"] = "agent"
    noop: bool | None = None
    noop_pending: bool | None = None
    corrective_change: bool | None = None
    transaction_uuid: Text | None = None
    catalog_uuid: Text | None = None
    code_id: Text | None = None
    job_id: Text | None = None
    cached_catalog_status: Text | None = None
    logs: Items[Log] | None
    metrics: Items[Metric] | None


class Report(ReportRun):
    resources: Items[ResourceStatus]


class ReportOfEvents(ReportRun):
    resource_events: Items[LocatedEvent]
