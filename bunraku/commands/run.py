"""`bunraku run`: has agents run now, and shows each result as it comes."""

import argparse
import contextlib
import json
import sys
import time
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, Protocol
from urllib.parse import quote

from bunraku.commands.shared.admin import local_actor, open_data, request_from
from bunraku.commands.shared.remote import remote_server
from bunraku.commands.shared.server_settings import adopt_server_settings
from bunraku.settings import add_settings, flag_type, load_settings
from bunraku_catalog.wording import counted, printable
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.settings import ClientSettings, DataSettings

if TYPE_CHECKING:
    from bunraku.commands.shared.client import Client
    from bunraku_server.data.folder import DataDir
    from bunraku_server.fleet.jobs.model import Job, JobRequest

_SECONDS_BETWEEN_LOOKS = 0.25
_OPTIONS = ("noop", "environment", "concurrency", "max_failures", "timeout")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "examples:\n"
        "  bunraku run --nodes web1.example.com,web2.example.com --noop\n"
        """  bunraku run --query 'inventory[certname] { facts.role = "web" }' --concurrency 5 --max-failures 1"""
    )
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--nodes", type=flag_type(tuple[str, ...]), action="extend", metavar="A,B", help="These nodes.")
    which.add_argument("--query", metavar="PQL", help="The nodes that this gives.")
    which.add_argument("--job", metavar="ID", help="Follow a job that has been started.")
    parser.add_argument("--noop", action="store_true", default=None, help="Only report what would change.")
    parser.add_argument("--environment", metavar="NAME", help="Run in this one. A node that is bound to another fails.")
    parser.add_argument("--concurrency", type=int, metavar="N", help="How many run at once. Default: 10.")
    parser.add_argument("--max-failures", type=int, metavar="N", help="Start no more runs once this many have failed.")
    parser.add_argument("--timeout", type=flag_type(timedelta), metavar="TIME", help="For one run. Default: 1h.")
    parser.add_argument("--json", action="store_true", help="Print JSON, when the job is over.")
    add_settings(parser, DataSettings)
    add_settings(parser, ClientSettings)
    parser.set_defaults(usage_error=parser.error)


class _Jobs(Protocol):
    def start(self, request: "JobRequest") -> "Job": ...
    def get(self, job: str) -> "Job": ...
    def stop(self, job: str) -> "Job": ...


class _Here:
    def __init__(self, data: "DataDir", code: CompilerSettings) -> None:
        self._data = data
        self._code = code

    def start(self, request: "JobRequest") -> "Job":
        from bunraku_server.fleet.jobs.operations import start_job

        return start_job(self._data, local_actor(), request, self._code)

    def get(self, job: str) -> "Job":
        from bunraku_server.fleet.jobs.records import JobRecords

        return JobRecords(self._data.engine).get(job)

    def stop(self, job: str) -> "Job":
        from bunraku_server.fleet.jobs.operations import stop_job

        return stop_job(self._data, local_actor(), job)


class _There:
    def __init__(self, server: "Client") -> None:
        from bunraku_server.fleet.jobs.model import Job

        self._server = server
        self._parsed = Job.model_validate

    def start(self, request: "JobRequest") -> "Job":
        return self._parsed(self._server.post("/bunraku/v1/jobs", request.model_dump()))

    def get(self, job: str) -> "Job":
        return self._parsed(self._server.get_patiently(f"/bunraku/v1/jobs/{quote(job, safe='')}"))

    def stop(self, job: str) -> "Job":
        return self._parsed(self._server.post(f"/bunraku/v1/jobs/{job}/stop", {}))


@contextlib.contextmanager
def _jobs(arguments: argparse.Namespace) -> Iterator[_Jobs]:
    if server := remote_server(arguments):
        with server:
            yield _There(server)
        return
    with open_data(arguments) as data:
        adopt_server_settings(arguments, CompilerSettings)
        yield _Here(data, load_settings(CompilerSettings, arguments))


def run(arguments: argparse.Namespace) -> int:
    from bunraku_server.fleet.jobs.model import JobRequest

    if arguments.job and any(getattr(arguments, name) is not None for name in _OPTIONS):
        arguments.usage_error("--job follows a job as it was started")
    request = request_from(JobRequest, arguments, ("nodes", "query", *_OPTIONS))
    with _jobs(arguments) as jobs:
        job = jobs.get(arguments.job) if arguments.job else jobs.start(request)
        _say(f"Job {job.id}: {counted(len(job.runs), 'node')}")
        try:
            job = _follow(jobs, job, quiet=arguments.json)
        except KeyboardInterrupt:
            if not arguments.job:
                jobs.stop(job.id)
                _say(f"No more runs will start. Those that have begun go on: bunraku run --job {job.id}")
            raise
    print(json.dumps(job.model_dump(), indent=2) if arguments.json else _summary(job))
    return int(any(each.state != "succeeded" for each in job.runs))


def _follow(jobs: _Jobs, job: "Job", *, quiet: bool) -> "Job":
    shown: set[str] = set()
    was_stalled = False
    while True:
        for each in job.runs:
            if not quiet and each.certname not in shown and each.state not in ("pending", "offered", "running"):
                shown.add(each.certname)
                print(printable(f"{each.certname}: {each.state} ({each.detail})"), flush=True)
        if job.is_over:
            return job
        if job.is_stalled and not was_stalled:
            _say("No server is running. The job goes on when one is.")
        was_stalled = job.is_stalled
        time.sleep(_SECONDS_BETWEEN_LOOKS * (1 + len(job.runs) / 500))
        job = jobs.get(job.id)


def _summary(job: "Job") -> str:
    counts = Counter(each.state for each in job.runs)
    lines = [", ".join(f"{count} {state}" for state, count in counts.most_common())]
    if unreached := [each.certname for each in job.runs if each.state == "unreachable"]:
        lines.append(printable(f"Could not reach: {', '.join(unreached)}"))
    return "\n".join(lines)


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
