"""`--evaltrace`: a message before and after each resource's turn."""

import time

from bunraku_agent.transaction.hooks import Hook
from bunraku_agent.transaction.preparation import Prepared
from bunraku_catalog.resources import Resource
from bunraku_catalog.steps import Step


class EvalTrace(Hook):
    """Numbers and times the resources of a catalog. Classes and defined types take no time, and are left out."""

    def __init__(self, prepared: Prepared) -> None:
        self._log = prepared.context.log
        self._total = sum(isinstance(step, Resource) and not step.is_container for step in prepared.graph.after)
        self._numbers: dict[Resource, int] = {}
        self._start = 0.0

    def evaluating(self, step: Step) -> None:
        if isinstance(step, Resource) and not step.is_container:
            number = self._numbers.setdefault(step, len(self._numbers) + 1)
            self._say(step, f"Starting to evaluate the resource ({number} of {self._total})")
            self._start = time.monotonic()

    def evaluated(self, step: Step) -> None:
        if isinstance(step, Resource) and not step.is_container:
            self._say(step, f"Evaluated in {time.monotonic() - self._start:.2f} seconds")

    def _say(self, resource: Resource, message: str) -> None:
        self._log.say("info", message, "/".join(["", *resource.containment_path()]), resource.tags, resource.location)
