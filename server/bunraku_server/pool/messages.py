"""What the front and a worker say to each other: pickles, each after its length. Both ends are this program."""

import pickle
import re
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bunraku_catalog.locks import Lock
from bunraku_catalog.wire import Json
from bunraku_compiler.request import LogEntry, Node, Pin
from bunraku_pdb.prepare import CatalogHead

LENGTH = struct.Struct("!Q")


def frame(message: object) -> tuple[bytes, bytes]:
    payload = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(payload)), payload


class Canary(NamedTuple):
    """A node that a rollout holds on its release."""

    rollout: int
    environment: str
    release: str
    is_dry_run: bool

    def marked(self, version: int | str) -> str:
        """A catalog's version comes back in the run's report."""
        return f"{version} (rollout {self.rollout}{', dry run' if self.is_dry_run else ''})"

    @staticmethod
    def marked_in(version: str) -> tuple[int, bool] | None:
        """The rollout, and whether it was a dry run."""
        found = re.search(r" \(rollout ([0-9]{1,18})(, dry run)?\)\Z", version)
        return (int(found[1]), bool(found[2])) if found else None


@dataclass(frozen=True, kw_only=True)
class AgentJob:
    """An agent's catalog request, still unparsed."""

    certname: str
    extensions: Mapping[str, str]
    query: bytes
    form: bytes
    rich: bool
    gzip: bool
    pin: Pin | None = None
    canary: Canary | None = None
    lock: Lock | None = None
    reuse_key: bytes = field(default=b"", repr=False)


@dataclass(frozen=True)
class CheckJob:
    """Asks a worker whether the catalog that a node would get again equals a new compile's."""

    node: Node
    reuse_key: bytes = field(repr=False)

    @property
    def certname(self) -> str:
        return self.node.name


@dataclass(frozen=True, kw_only=True)
class TrialJob:
    """A request to /puppet/v4/catalog. Without `trusted`, the node's certificate gives `extensions`."""

    certname: str
    extensions: Mapping[str, str]
    environment: str
    prefer_environment: bool
    facts: dict[str, Json] | None
    trusted: dict[str, Json] | None
    store_facts: bool
    store_catalog: bool
    transaction_uuid: str | None
    job_id: str | None
    least_log_level: str | None  # None: the reply has no logs.
    gzip: bool
    pin: Pin | None = None


@dataclass(frozen=True)
class ClassesJob:
    """Asks a worker to list an environment's classes."""

    environment: str


Job = AgentJob | CheckJob | TrialJob | ClassesJob


@dataclass(frozen=True)
class Flush:
    """Tells a worker to drop an environment's code, or all of it."""

    environment: str | None


@dataclass(frozen=True)
class Ready:
    """A worker has started."""


@dataclass(frozen=True)
class Facts:
    """For the store. The worker does not wait for an answer."""

    environment: str
    values: dict[str, Json]
    warning: str | None = None  # for the log


@dataclass(frozen=True)
class Question:
    """What a worker asks the front in the middle of a job."""

    subject: Literal["facts", "exports", "query", "vardir", "nothing"]
    query: Json = None


@dataclass(frozen=True, kw_only=True)
class CatalogRecord:
    """For the store. Sent as a request, its answer says whether the store took it."""

    catalog: CatalogHead
    catalog_uuid: str
    version: int | str
    transaction_uuid: str | None
    job_id: str | None


StoreRequest = Facts | Question | CatalogRecord


@dataclass(frozen=True)
class Answer:
    """The front's reply to a `Question`."""

    value: Json = None
    refusal: str | None = None


@dataclass(frozen=True, kw_only=True)
class CatalogReply:
    """A worker's answer: the catalog as the agent gets it, and what the front must log and store."""

    body: bytes
    environment: str
    seconds: float | None = None  # None: nothing was compiled, as the node is locked or must change its environment.
    record: CatalogRecord | None = None
    # Of a dry run's catalog, which has no record, as `CatalogHead` has them.
    secrets: bytes | None = field(default=None, repr=False)
    logs: Sequence[LogEntry] = ()
    reused: bool = False
    reason: tuple[str, str] | None = None  # Why the last catalog would not do: a cause, and which one.
    check: CheckJob | None = None  # For a sample of those that are reused.


@dataclass(frozen=True)
class Checked:
    """The reply to a `CheckJob`. It is "outdated" if an input changed meanwhile."""

    outcome: Literal["equal", "different", "outdated"]


@dataclass(frozen=True)
class Classes:
    """The reply to a `ClassesJob`."""

    body: bytes


@dataclass(frozen=True)
class Failure:
    """The reply to a job that failed."""

    message: str
    clients_fault: bool = False
    is_passing: bool = False  # whether to ask again soon
    environment: str | None = None
    version: str | None = None  # the commit, or else the configuration version
    traceback: str | None = None  # Of a bug, after which the worker is not used again.


Outcome = CatalogReply | Checked | Classes | Failure
