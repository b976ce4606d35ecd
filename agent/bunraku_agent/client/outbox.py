"""Reports that wait until a server takes them."""

import time
from pathlib import Path

from bunraku_agent.client.connection import Connection, Rejected
from bunraku_agent.errors import Failure
from bunraku_agent.host.disk import save_private
from bunraku_agent.log import Log

# The server has read the report and will never take it. Any other status is about the server or the way there.
_UNACCEPTABLE = (400, 413, 422)


class Outbox:
    """A folder of reports. One leaves it when a server has taken it, or has found fault with the report itself."""

    def __init__(self, folder: Path, most: int, log: Log) -> None:
        self._folder, self._most, self._log = folder, most, log

    def _waiting(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]*.json"))

    def add(self, body: bytes) -> None:
        save_private(self._folder / f"{time.time_ns()}.json", body)

    def send(self, connection: Connection | None, certname: str, environment: str) -> None:
        """Oldest first, so that the server's latest report is the node's latest.

        All go to this run's `environment`. That of an older report may be gone, and a server answers 404 for it.
        """
        try:
            for file in self._waiting() if connection else ():
                assert connection is not None
                self._send_one(connection, certname, environment, file)
        except Failure as error:
            self._log.warning(f"Could not send the report: {error}")
        waiting = self._waiting()
        while len(waiting) > self._most:
            self._log.warning(f"Dropping the unsent report {waiting[0].name}, since max_kept_reports is {self._most}")
            waiting.pop(0).unlink()
        if waiting:
            self._log.notice(f"Reports kept in {self._folder}, to be sent later: {len(waiting)}")

    def _send_one(self, connection: Connection, certname: str, environment: str, file: Path) -> None:
        options = {"params": {"environment": environment}, "headers": {"Content-Type": "application/json"}}
        try:
            response = connection.request("PUT", f"/puppet/v3/report/{certname}", content=file.read_bytes(), **options)
            if not response.is_success:
                raise Rejected(response)
        except Rejected as refusal:
            if refusal.status < 500 and refusal.status not in _UNACCEPTABLE:
                raise
            # One report that the server cannot take must not hold up the rest.
            self._log.warning(f"The server did not take the report {file.name}: {refusal}")
            if refusal.status >= 500:
                return
        file.unlink()
