"""The main program of each front but the first."""

import contextlib
import logging
import os
import pickle
import signal
import socket
import sys
import threading

from bunraku_catalog.errors import BunrakuError
from bunraku_server.configuration import Sockets
from bunraku_server.fronts.group import Start
from bunraku_server.launch import prepare_process, start_workers


def main() -> int:
    # A service manager may signal every process, but the first front says when to stop or reload.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    lifeline = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    start: Start = pickle.load(lifeline)

    def die_with_the_first() -> None:
        os.read(lifeline.fileno(), 1)
        os._exit(1)

    threading.Thread(target=die_with_the_first, daemon=True).start()
    prepare_process(start.configuration)
    main_socket, *others = (_inherited(each) if each else None for each in start.sockets)
    assert main_socket
    with contextlib.ExitStack() as stack:
        workers = start_workers(start.configuration, start.workers, stack)

        from bunraku_server.front import follow

        try:
            follow(start.configuration, Sockets(main_socket, *others), workers, _inherited(start.link))
        except BunrakuError as error:
            logging.getLogger("bunraku_server.follower").error("a front cannot start: %s", error)
            return 1
    return 0


def _inherited(descriptor: int) -> socket.socket:
    os.set_inheritable(descriptor, False)
    return socket.socket(fileno=descriptor)


if __name__ == "__main__":
    sys.exit(main())
