"""What a compile takes and gives."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NotRequired, Protocol, TypeAlias, TypedDict

from bunraku_catalog.errors import Location
from bunraku_catalog.wire import Json, WireCatalog, WireResource
from bunraku_compiler.questions import Question
from bunraku_compiler.releases import Release

if TYPE_CHECKING:
    from bunraku_catalog.reports import ResourceStatus

NO_STORE = (
    "There is no PuppetDB to query here. Give `compile`, `impact`, `lookup` or `validate` the --data-dir of a server, "
    "or --puppetdb-export with the archive of `puppet db export`"
)


class Pin(NamedTuple):
    """An admin's choice of a node's environment."""

    environment: str
    until: int | None  # in milliseconds since 1970


@dataclass(frozen=True, kw_only=True)
class Node:
    """The node to compile for, with all that the server knows of it."""

    name: str
    environment: str = "production"
    facts: Mapping[str, Json] = field(default_factory=dict)
    # The three below fill `$trusted`.
    authenticated: str = "local"
    extensions: Mapping[str, Json] = field(default_factory=dict)
    external: Mapping[str, Json] = field(default_factory=dict)
    server_facts: Mapping[str, Json] = field(default_factory=dict)
    pin: Pin | None = None  # for the classifier
    # The two below come from a node classifier. A class without parameters maps to None.
    classes: Mapping[str, Mapping[str, Json] | None] = field(default_factory=dict)
    parameters: Mapping[str, Json] = field(default_factory=dict)
    # The version of the environment's code to use, even if another is deployed meanwhile.
    release: Release | None = None

    @property
    def trusted(self) -> dict[str, Json]:
        """`$trusted`."""
        hostname, _, domain = self.name.partition(".")
        return {
            "authenticated": self.authenticated,
            "certname": self.name,
            "extensions": dict(self.extensions),
            "hostname": hostname,
            "domain": domain or None,
            "external": dict(self.external),
        }


class Host(Protocol):
    """The machine that compiles, when it is also the one that the catalog is for."""

    def keep(self, call: Callable[[], object]) -> str:
        """A name by which a `cmd.call` resource finds this callable in the run that follows."""

    def say(self, entry: "LogEntry") -> None:
        """Logs what such a callable printed."""

    def apply(self, resources: Sequence[WireResource]) -> "Sequence[ResourceStatus] | None":
        """Applies resources now. Under noop it does nothing, and gives None."""


@dataclass(frozen=True, kw_only=True)
class Standalone:
    """Code outside any environment, as `apply` takes it: a manifest (a file or a folder), or its text."""

    modulepath: tuple[Path, ...] = ()
    manifest: Path | None = None
    code: str | None = None
    code_name: str = "(command line)"  # what errors call that text
    # A control repository, to be read as the node's environment. `code` then follows its main manifest.
    root: Path | None = None
    # A module that lies on no module path, and its name. It hides any other of that name.
    module: tuple[str, Path] | None = None
    # A folder named lib, holding all modules' plugins as pluginsync leaves them.
    libdir: Path | None = None
    # Only `apply` gives one. No fact can stand in for it, since a node chooses its own facts.
    host: Host | None = field(default=None, compare=False)


class Export(NamedTuple):
    """A resource that another node exports."""

    certname: str
    resource: WireResource


class EncodedExports(Sequence[Export]):
    """Exports as JSON pairs. To tell that they have not changed, they need not be parsed."""

    def __init__(self, text: bytes, parse: Callable[[bytes], Json]) -> None:
        self.text = text
        self._parse = parse

    @cached_property
    def _rows(self) -> list[Export]:
        return [Export(*row) for row in self._parse(self.text)]

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        return self._rows[index]


class Store(Protocol):
    """The other nodes, as a compile sees them. Both methods raise BunrakuError for a query that is refused."""

    def exports(self, query: object) -> Sequence[Export]:
        """Active nodes' exported resources that match an AST query on `resources`, by certname, type and title.

        Each is as its exporter compiled it: secrets intact, parameters and hash keys in their order.
        """

    def query(self, query: object) -> Json:
        """What /pdb/query/v4 answers to PQL text or an AST query."""


# A server's. It is given the vardir's path, and is held for each call in which Ruby asks for that folder.
VardirGuard: TypeAlias = Callable[[str], AbstractContextManager[None]]


class LogEntry(NamedTuple):
    level: str  # one of Puppet's: debug, info, notice, warning, err, alert, emerg, crit
    message: str
    location: Location | None


class KeptBody(NamedTuple):
    """The journal of a class or a defined type, by which it can be run again alone. It may hold secrets."""

    questions: frozenset[Question]  # moving ones, which nothing but such bodies asked
    past: bytes
    exposed: Mapping[str, bytes | None]  # the fingerprints of its variables that others read


class ProgramRun(NamedTuple):
    status: int
    output: bytes


# By command: what has been run for one request, and not yet been used by its compile.
ProgramRuns: TypeAlias = dict[tuple[str, ...], list[ProgramRun]]


class UsedData(NamedTuple):
    """What a compile used of Hiera's data files."""

    keys: frozenset[str | int]
    classes: frozenset[str]  # whose parameters it looked for
    files: Mapping[str, tuple[str, bytes]]  # by path: the syntax, and the fingerprint of what was used


class Results(NamedTuple):
    """What came of some of a compile's reads. While that stays the same, they may change."""

    bodies: Sequence[KeptBody]
    data: UsedData

    def questions(self) -> set[Question]:
        return {each for body in self.bodies for each in body.questions} | {("file", path) for path in self.data.files}


class Compiled(NamedTuple):
    """The result of a compile."""

    # Holds the node's exports too, marked `exported`. `bunraku_catalog.wire.for_agent` leaves them out.
    catalog: WireCatalog
    logs: Sequence[LogEntry]
    # Each question that the compile asked of the outside, with a digest of its answer.
    reads: Mapping[Question, str]
    results: Results | None = None


class ParameterDescription(TypedDict):
    name: str
    type: NotRequired[str]
    default_source: NotRequired[str]
    default_literal: NotRequired[object]


class ClassDescription(TypedDict):
    name: str
    params: list[ParameterDescription]


class ManifestDescription(TypedDict):
    """A file as /puppet/v3/environment_classes lists it: with its classes, or with why it cannot be parsed."""

    path: str
    classes: NotRequired[list[ClassDescription]]
    error: NotRequired[str]
