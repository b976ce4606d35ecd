"""What a server is asked about a node's compile."""

from typing import NamedTuple

from bunraku_catalog.references import Reference
from bunraku_compiler.request import Pin
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.settings import ServerSettings


class Lookup(NamedTuple):
    """A Hiera key, with a merge that overrides its lookup_options."""

    key: str
    merge: str | None


class Job(NamedTuple):
    """All that an inspection's process is given."""

    certname: str
    environment: str  # the one that the node asks for
    pin: Pin | None
    question: Reference | Lookup
    settings: ServerSettings
    compiler: CompilerSettings
    store_address: str
