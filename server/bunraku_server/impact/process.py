"""A comparison's own process. It stages the branches, compiles the fleet, and writes JSON lines to the front."""

import json
import os
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_compiler.analysis.fleet.snapshot import Code
from bunraku_compiler.analysis.impact.formats import written
from bunraku_compiler.analysis.impact.operation import Assessment, Side, selected_by
from bunraku_compiler.layout import environment_names, find_layout
from bunraku_compiler.puppet_settings import with_code_in
from bunraku_compiler.releases import home_of
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.deploy.previews import stage_previews
from bunraku_server.deploy.repository import environment_of
from bunraku_server.impact.question import Job
from bunraku_server.impact.store_link import StoreLink
from bunraku_server.processes import join_the_front
from bunraku_server.stored_nodes import population_of
from bunraku_server.worker.classifier import Classifier
from bunraku_server.worker.populations import classify_for_comparison

_NICENESS = 10
_SECONDS_BETWEEN_COUNTS = 0.2


class _Work:
    """One job."""

    def __init__(self, job: Job, tell: Callable[[dict[str, Json]], None]) -> None:
        self._job = job
        self._tell = tell
        self._compiler = _as_preview(job.compiler)
        self._environment = job.question.environment or environment_of(job.question.before)
        self._counted = 0.0

    def run(self) -> dict[str, Json]:
        question, store = self._job.question, StoreLink(self._job.store_address)
        selected = None if question.query is None else selected_by(store.query_all(question.query))
        sides = self._sides()
        os.nice(_NICENESS)  # Agents come first. Only now, as deploys wait while branches are staged.
        self._say("Reading the nodes' facts")
        population = replace(
            population_of(store, self._job.pins, self._compiler, self._environment), query=store.query_all
        )
        if not population.nodes:
            raise BunrakuError("the server has no facts of any active node")
        classify = partial(classify_for_comparison, Classifier(self._job.settings, self._compiler), self._environment)
        assessment = Assessment(classify=classify, use_cache=question.cache, progress=self._count, warn=self._say)
        return written(assessment.run(sides, population, selected), question.formats)

    def _sides(self) -> list[Side]:
        job, compiler = self._job, self._compiler
        before, after = job.question.before, job.question.after
        is_deployed = job.scratch is None or environment_of(before) in environment_names(compiler)
        usual = find_layout(compiler, environment_of(before)).root if is_deployed else home_of(compiler, "production")
        home = str(Path(str(usual)).with_name(self._environment))
        code = Code(settings=compiler, folder="", home=home, instant=time.time_ns())
        sides = [Side(name, replace(code, folder=environment_of(name))) for name in (before, after)]
        if job.scratch is None:
            return sides
        # Named after the scratch folder, as neither may have the name of the deployed side.
        places = {place: job.scratch / f"{place}_{job.scratch.name}" for place in ([1] if is_deployed else [0, 1])}
        branches = {folder: sides[place].label for place, folder in places.items()}
        if job.staged:
            places[1].symlink_to(job.staged.folder)
            commits = {places[1]: job.staged.commit}
        else:
            commits = stage_previews(branches, self._environment, job.settings, compiler, self._say)
        staged = replace(code, settings=with_code_in(job.scratch, compiler))
        for place, folder in places.items():
            sides[place] = Side(branches[folder], replace(staged, folder=folder.name), commits[folder])
        return sides

    def _say(self, text: str) -> None:
        self._tell({"message": text})

    def _count(self, label: str, done: int, total: int) -> None:
        if done == total or time.monotonic() > self._counted + _SECONDS_BETWEEN_COUNTS:
            self._counted = time.monotonic()
            self._tell({"compiling": label, "done": done, "total": total})


def _as_preview(server: CompilerSettings) -> CompilerSettings:
    """Without Puppet's setting `name`, modules get a copy of the vardir, and cannot add to the server's."""
    kept = {name: value for name, value in server.puppet_settings.items() if name != "name"}
    return replace(server, puppet_settings=kept, deploy_settle=timedelta(), deploy_wait=timedelta())


def main() -> None:
    job, answers = join_the_front()

    def tell(event: dict[str, Json]) -> None:
        answers.write(json.dumps(event).encode() + b"\n")
        answers.flush()

    try:
        tell({"result": _Work(job, tell).run()})
    except (BunrakuError, OSError) as error:
        tell({"error": str(error)})


if __name__ == "__main__":
    main()
