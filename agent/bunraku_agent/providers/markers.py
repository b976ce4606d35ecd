"""Types that leave the host alone: notify and anchor."""

from collections.abc import Iterator

from bunraku_agent.providers.attributes import Attributes, as_text
from bunraku_agent.providers.base import Change, Passive
from bunraku_catalog.values import REDACTED


class Anchor(Passive):
    refreshable = True


class Notify(Passive):
    def parse(self, given: Attributes) -> None:
        name = given.raw("name")
        self.message = as_text(given.raw("message") if "message" in given else name)
        self.with_path = given.flag("withpath")

    def plan(self, have: None) -> Iterator[Change]:
        yield Change("message", "absent", self.message, self._announce, f"defined 'message' as '{self.message}'")

    def _announce(self) -> None:
        message = REDACTED if "message" in self.given.sensitive else self.message
        if self.with_path:
            self.say(self.loglevel, message, "message")
        else:
            self.context.log.say(self.loglevel, message)
