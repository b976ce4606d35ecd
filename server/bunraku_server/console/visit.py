"""One request of a signed-in person, as pages and actions see it."""

from typing import Annotated, Any, TypeVar, get_origin

from fastapi import Depends
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import Response

from bunraku_server.console.parts import Parts
from bunraku_server.console.permissions import Permission, may
from bunraku_server.console.rendering import page
from bunraku_server.errors import BadRequest, Forbidden
from bunraku_server.fleet.locks import Locks
from bunraku_server.http.callers import Caller

Model = TypeVar("Model", bound=BaseModel)


class Given(BaseModel):
    """The parameters of a page or the fields of a form. A misspelt filter is refused, as it would select all."""

    model_config = ConfigDict(extra="forbid")


class Paged(Given):
    """The parameters of a list."""

    page: Annotated[int, Field(ge=1, le=1_000_000)] = 1


class Search(Paged):
    """Words that each row must have."""

    q: str = ""

    def finds(self, text: str) -> bool:
        return all(word in text.casefold() for word in self.q.casefold().split())


class Visit:
    """Who asks, and the means to answer."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.parts: Parts = request.app.state.parts
        self.data = self.parts.data
        caller: Caller = request.state.caller
        self.actor = caller.actor
        self.role = caller.role
        self.withholds = caller.role == "viewer"

    def require(self, permission: Permission) -> None:
        if not may(self.request, permission):
            raise Forbidden(f"your role is {self.role}, and this needs a higher one")

    def parameters(self, model: type[Model]) -> Model:
        return parsed(model, self.request.query_params)

    def page(self, template: str, status: int = 200, **values: object) -> Response:
        first_lock = Locks(self.data).listed(limit=1)
        freeze = next((lock for lock in first_lock if lock["certname"] is None), None)
        return page(self.request, template, status, freeze=freeze, withholds=self.withholds, **values)


def parsed(model: type[Model], pairs: ImmutableMultiDict[str, str]) -> Model:
    """A form sends its empty fields too, and they count as not given."""
    lists = {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}
    given: dict[str, Any] = {}
    for name, text in pairs.multi_items():
        if not (value := text.strip()):
            continue
        if name in lists:
            given.setdefault(name, []).append(value)
        else:
            given[name] = value
    return checked(model, **given)


def checked(model: type[Model], /, **given: object) -> Model:
    try:
        return model(**given)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        name = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            known = ", ".join(model.model_fields) or "none"
            raise BadRequest(f"there is no parameter {name!r:.80}. This page takes: {known}") from None
        if first["type"] == "missing":
            raise BadRequest(f"{name.replace('_', ' ')} may not be empty") from None
        title = model.model_fields[name].title
        fault = f"it must be {title}" if title else first["msg"].removeprefix("Value error, ")
        raise BadRequest(f"{name.replace('_', ' ')}: {fault}") from None


def _visit_needing(permission: Permission) -> Any:
    async def visit(request: Request) -> Visit:
        made = Visit(request)
        made.require(permission)
        return made

    return Depends(visit)


# A page takes one of these, and so says who may see it.
Reading = Annotated[Visit, _visit_needing("read")]
Explaining = Annotated[Visit, _visit_needing("explain")]
Deploying = Annotated[Visit, _visit_needing("deploy")]
ManagingTokens = Annotated[Visit, _visit_needing("tokens")]
Auditing = Annotated[Visit, _visit_needing("audit")]
