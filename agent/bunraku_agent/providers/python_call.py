"""python_call, which `cmd.call` declares: a Python function as a resource."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from bunraku_agent.errors import Invalid
from bunraku_agent.log import printable
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Action, Change, Passive, Reported
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.reports import Event
from bunraku_catalog.values import Deferred


class PythonCall(Passive):
    disturbs = True
    refreshable = True

    def parse(self, given: Attributes) -> None:
        given.raw("name")
        given.raw("arguments")
        self.noop = self.noop or self.context.settings.noop  # Not even `noop => false` calls it in a noop run.
        self.refreshonly = given.flag("refreshonly")
        self.function: Callable[[], object]
        if name := given.text("function"):
            # The resource's own copy of the arguments still has its secrets marked.
            call = Deferred(name, self.resource.parameters.get("arguments", []))
            self.function = partial(self.context.resolver.call, call)
        elif kept := self.context.setup.callables.get(given.required("callable")):
            self.function = kept
        else:
            raise Invalid("its callable exists only in the `apply` that compiled it", "callable")

    def plan(self, have: None) -> Iterator[Change]:
        if not self.refreshonly:
            yield Change("returns", "notrun", "called", self._call)

    def refresh(self) -> Iterator[Action]:
        yield self._call

    def _call(self) -> None:
        try:
            changed, succeeded, comment = _judge(self.function())
        except BunrakuError as error:
            changed, succeeded, comment = False, False, str(error)
        comment = printable(self.given.scrub(comment))
        events = []
        if changed:
            message = (succeeded and comment) or "called"
            events.append(Event("success", "returns_changed", message, "returns", "notrun", "called"))
            self.say(self.loglevel, message, "returns", is_outcome=True)
        if not succeeded:
            events.append(Event("failure", "returns_changed", comment or "the function failed", "returns"))
            self.say("err", events[-1].message, "returns", is_outcome=True)
        elif comment and not changed:
            self.say("info", comment)
        raise Reported(events)


def _judge(returned: object) -> tuple[bool, bool, str]:
    """Whether it changed something, whether it succeeded, and what it has to say."""
    if not isinstance(returned, Mapping):
        succeeded = returned is None or bool(returned)
        return True, succeeded, "" if succeeded else f"the function returned {returned!r}"
    if "result" not in returned:
        return False, False, "the function returned a dict without 'result'"
    return bool(returned.get("changes")), bool(returned["result"]), str(returned.get("comment") or "")
