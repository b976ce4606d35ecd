"""A worker's process, with everything that it starts."""

import contextlib
import os
import pickle
import signal
import socket
import subprocess
import sys

from bunraku_catalog.variables import environment_without_secrets
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.pool.reuse_folder import ReuseFolder
from bunraku_server.settings import ServerSettings


class WorkerProcess:
    def __init__(self, settings: ServerSettings, compiler: CompilerSettings, reuse_folder: ReuseFolder | None) -> None:
        self.channel, theirs = socket.socketpair()
        with theirs:
            # Its own process group lets one signal reach its Ruby too. Its stdin closes when the front dies.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "bunraku_server.worker.main", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                env=environment_without_secrets(),
                bufsize=0,
            )
        self.pid = self._process.pid
        assert self._process.stdin
        self._lifeline = self._process.stdin
        self._lifeline.write(pickle.dumps((_for_workers(settings), compiler, reuse_folder)))

    def kill(self) -> int:
        """Its exit status, which is negative for a signal."""
        if self._process.returncode is None:
            # Before the wait: until then the group's number cannot be given to another process.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
            self._lifeline.close()
        return self._process.wait()


def _for_workers(settings: ServerSettings) -> ServerSettings:
    return ServerSettings(
        external_nodes=settings.external_nodes,
        trusted_external_command=settings.trusted_external_command,
        max_parse_memory=settings.max_parse_memory,
        classifier_timeout=settings.classifier_timeout,
        facts_cache=settings.facts_cache,
        reports=settings.reports,
        reuse_check_share=settings.reuse_check_share,
    )
