"""For an action that alone can tell what it did."""

from bunraku_catalog.reports import Event


class Reported(Exception):
    """Raised by an action that ran to its end. These events stand in place of the usual one, and may be none."""

    def __init__(self, events: list[Event]) -> None:
        self.events = events
