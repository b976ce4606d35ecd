"""The main program of the console's process."""

import contextlib
import logging
import os
import signal
import socket
import sys
from pathlib import Path

from bunraku_catalog.errors import BunrakuError
from bunraku_server.launch import prepare_process
from bunraku_server.processes import join_the_front

_NICENESS = 10


def main() -> int:
    # A service manager may signal every process, but the first front says when to reload.
    signal.signal(signal.SIGHUP, lambda *_: None)
    _give_way()
    start, _ = join_the_front()
    prepare_process(start.configuration)
    os.set_inheritable(start.socket, False)

    from bunraku_server.console.serving import serve  # It is slow to load, so only once this process gives way.

    try:
        serve(start.configuration, socket.socket(fileno=start.socket))
    except BunrakuError as error:
        logging.getLogger("bunraku_server.console").error("the console cannot start: %s", error)
        return 1
    return 0


def _give_way() -> None:
    """Agents come first."""
    os.nice(_NICENESS)
    # Where Linux schedules sessions as groups, a process's own niceness counts only within its session.
    with contextlib.suppress(OSError):
        Path("/proc/self/autogroup").write_text(str(_NICENESS))


if __name__ == "__main__":
    sys.exit(main())
