"""A stock agent waits for no order, so the operator's `run_command` starts its run."""

import contextlib
import logging
import math
import os
import signal
import subprocess
import tempfile
import threading

from bunraku_ca.names import is_certname
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.schemas import AGENT_FACT
from bunraku_catalog.variables import environment_without_secrets
from bunraku_pdb.secrecy.safe_text import reasons_in
from bunraku_pdb.store import PuppetDB
from bunraku_server.data.outages import DATABASE_FAILURES, database_failure
from bunraku_server.fleet.jobs.model import Order, RunState
from bunraku_server.fleet.jobs.records import JobRecords
from bunraku_server.settings import ServerSettings, words_of

log = logging.getLogger(__name__)

_PLACEHOLDER = "{certname}"
_MOST_AT_ONCE = 256
_SECONDS_AT_MOST = 6 * 3600
_SECONDS_BETWEEN_TRIES = 5
_SSH_FAILED = 255
_SUCCESSES = (0, 2)
_BYTES_OF_ERRORS = 4096


def run_command_of(settings: ServerSettings) -> list[str]:
    words = words_of(settings, "run_command")
    if words and not any(_PLACEHOLDER in word for word in words):
        raise BunrakuError(
            f"run_command must have {_PLACEHOLDER} in it, as in `ssh root@{_PLACEHOLDER} puppet agent --test`"
        )
    return words


class StockAgents:
    """A command outlives its server. The run's report then ends the run, on whichever server it reaches."""

    def __init__(self, records: JobRecords, pdb: PuppetDB, settings: ServerSettings) -> None:
        self._records = records
        self._pdb = pdb
        self._words = run_command_of(settings)
        self._room = threading.Semaphore(_MOST_AT_ONCE)
        self._passed_over: set[tuple[str, Order]] = set()

    def start_runs(self) -> None:
        offers = set(self._records.offers().items()) if self._words else set()
        self._passed_over &= offers
        for certname, order in offers - self._passed_over:
            if not is_certname(certname) or AGENT_FACT in (self._pdb.latest_facts(certname) or ()):
                self._passed_over.add((certname, order))
            elif self._room.acquire(blocking=False):
                threading.Thread(target=self._attend, args=(certname, order), daemon=True).start()

    def _attend(self, certname: str, order: Order) -> None:
        try:
            if self._records.accept(order.job, certname):
                self._records.end(order.job, certname, *self._run(certname, order))
        except DATABASE_FAILURES as error:
            log.error(
                "cannot keep track of a run: %s", database_failure(error), extra={"fields": {"certname": certname}}
            )
        finally:
            self._room.release()

    def _run(self, certname: str, order: Order) -> tuple[RunState, str]:
        """ssh hands these words to a shell, and none of ours has a character that a shell would act on."""
        command = [*(word.replace(_PLACEHOLDER, certname) for word in self._words), "--job-id", order.job]
        # Otherwise a scheduled run that is under way would make this one fail.
        patience = math.ceil(self._records.seconds_for_a_run(order.job))
        command += ["--waitforlock", str(_SECONDS_BETWEEN_TRIES), "--maxwaitforlock", str(patience)]
        if order.noop:
            command.append("--noop")
        if order.environment:
            command += ["--environment", order.environment, "--strict_environment_mode"]
        try:
            status, said = _status_and_last_error(command)
        except OSError as error:
            return "unreachable", f"cannot start run_command: {error.strerror}"
        if status in _SUCCESSES:
            return "succeeded", "no report came"
        if self._pdb.secrets.of(certname):  # It may be the agent's last error.
            said = reasons_in(said)
        # Viewers see a job, and so get none of what the node printed.
        log.warning("run_command exited with status %d: %s", status, said, extra={"fields": {"certname": certname}})
        state: RunState = "unreachable" if status == _SSH_FAILED else "failed"
        return state, f"run_command exited with status {status}; the server's log has its last words"


def _status_and_last_error(command: list[str]) -> tuple[int, str]:
    with tempfile.TemporaryFile() as errors:
        program = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env=environment_without_secrets(),
            start_new_session=True,
        )
        with contextlib.suppress(subprocess.TimeoutExpired):
            program.wait(_SECONDS_AT_MOST)
        if program.returncode is None:
            os.killpg(program.pid, signal.SIGKILL)
        errors.seek(max(os.fstat(errors.fileno()).st_size - _BYTES_OF_ERRORS, 0))
        return program.wait(), errors.read().decode(errors="replace").strip().rpartition("\n")[2]
