"""The memory that the bodies of all open requests and replies may hold together."""

from collections import Counter

from bunraku_server.errors import Busy


class Budget:
    """A client may hold no more than it leaves free for the others. Only the event loop's thread uses it."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.total = 0
        self._held: Counter[str] = Counter()

    def add(self, client: str, amount: int) -> None:
        self.total += amount
        self._held[client] += amount
        if not self._held[client]:
            del self._held[client]

    def has_room(self, client: str, amount: int) -> bool:
        held = self._held[client] + amount
        return not held or held <= self.size - self.total - amount


class Claim:
    """One request's part of the budget."""

    def __init__(self, budget: Budget, client: str) -> None:
        self._budget = budget
        self.client = client
        self._size = 0

    def grow(self, amount: int) -> None:
        """A request that has the budget to itself is never refused: its own limit on size is enough."""
        if self._budget.total > self._size and not self._budget.has_room(self.client, amount):
            raise Busy(f"open requests leave this client no more of max_request_memory ({self._budget.size} bytes)")
        self.resize(self._size + amount)

    def resize(self, size: int) -> None:
        """For memory that has been spent or freed already."""
        if size != self._size:
            self._budget.add(self.client, size - self._size)
            self._size = size
