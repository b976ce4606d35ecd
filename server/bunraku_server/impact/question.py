"""What a server is asked to compare."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from bunraku_compiler.releases import Release
from bunraku_compiler.request import Pin
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.settings import ServerSettings

_Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]+$", max_length=255)]


class Question(BaseModel):
    """Two versions of the code, and the nodes to compare them for."""

    model_config = ConfigDict(extra="forbid")
    before: Annotated[_Name, Field(alias="from", description="A deployed environment, or a branch.")] = "production"
    after: Annotated[_Name, Field(alias="to", description="A branch. Without control_repo, an environment.")]
    environment: Annotated[str | None, Field(pattern=r"^[A-Za-z0-9_]+$", description="`$environment` for both.")] = None
    query: Annotated[str | None, Field(description="PQL that gives the certnames to compare.")] = None
    cache: bool = True
    formats: frozenset[Literal["json", "outline", "text", "terminal", "markdown", "html"]] = frozenset({"json"})


class Job(NamedTuple):
    """All that a comparison's process is given."""

    question: Question
    settings: ServerSettings
    compiler: CompilerSettings
    scratch: Path | None  # where branches are staged, if there is a control_repo
    store_address: str
    pins: dict[str, Pin]
    staged: Release | None  # the new version, if a rollout has staged it already
