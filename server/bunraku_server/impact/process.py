"""A comparison's own process. It stages the branches, compiles the fleet, and writes JSON lines to the front."""

import os
import time
from dataclasses import replace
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
from bunraku_server.data.puppet_folders import as_preview
from bunraku_server.deploy.previews import stage_previews
from bunraku_server.deploy.repository import environment_of
from bunraku_server.impact.child import Tell, answer_the_job
from bunraku_server.impact.question import Job
from bunraku_server.impact.store_link import StoreLink
from bunraku_server.stored_nodes import population_of
from bunraku_server.worker.classifier import Classifier
from bunraku_server.worker.populations import classify_for_comparison

_NICENESS = 10
_SECONDS_BETWEEN_COUNTS = 0.2


class _Work:
    """One job."""

    def __init__(self, job: Job, tell: Tell) -> None:
        self._job = job
        self._tell = tell
        self._compiler = as_preview(job.compiler)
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


if __name__ == "__main__":
    answer_the_job(lambda job, tell: _Work(job, tell).run())
