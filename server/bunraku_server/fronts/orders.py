"""What the fronts of one server say to each other."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from bunraku_server.configuration import Configuration
from bunraku_server.fronts.figures import Figures


@dataclass(frozen=True)
class Flush:
    """Drop what is kept of an environment's code, or of all."""

    environment: str | None


@dataclass(frozen=True)
class Reconfigure:
    """Take these settings, which the first front has accepted."""

    configuration: Configuration


@dataclass(frozen=True)
class Stop:
    """Finish the open requests, and end. The second time, end at once."""


@dataclass(frozen=True)
class Count:
    """Give your own figures."""


Order = Flush | Reconfigure | Stop | Count
Obey = Callable[[Order], Figures | None]


class Fronts(Protocol):
    """All the fronts of this server, as any of them sees them."""

    async def tell(self, order: Flush) -> None:
        """Returns once each has obeyed."""

    async def figures(self) -> Figures:
        """The sum of theirs."""

    async def run(self, obey: Obey) -> None:
        """Does this front's part, for as long as it serves."""
