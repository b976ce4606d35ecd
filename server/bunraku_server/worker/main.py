"""A worker's main program. It imports no web or database library."""

import gc
import os
import pickle
import signal
import socket
import sys
import threading
import traceback

from bunraku_catalog.errors import BunrakuError
from bunraku_server.pool import messages
from bunraku_server.worker.channel import Channel

# What a compile makes lives until its end, so only a very large one is interrupted. See `Jobs.tidy`.
_GC_THRESHOLDS = (2_000_000, 10, 10)


def main() -> None:
    lifeline = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    settings, compiler, reuse_folder = pickle.load(lifeline)

    def die_with_the_front() -> None:
        lifeline.read()
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=die_with_the_front, daemon=True).start()
    # A service manager sends SIGTERM to every process, but the front still needs its workers while it drains.
    signal.signal(signal.SIGTERM, lambda *_: None)
    connection = socket.socket(fileno=int(sys.argv[1]))
    connection.set_inheritable(False)
    channel = Channel(connection)

    from bunraku_server.worker.jobs import Jobs

    jobs = Jobs(settings, compiler, reuse_folder, channel)
    gc.freeze()
    gc.set_threshold(*_GC_THRESHOLDS)
    channel.send(messages.Ready())
    while True:
        message = channel.receive()
        if isinstance(message, messages.Flush):
            jobs.flush(message.environment)
            continue
        assert not isinstance(message, messages.Answer)
        try:
            channel.send(jobs.run(message))
        except BunrakuError as error:
            channel.send(jobs.failure(message, error))
        except Exception as error:
            # Without the exception's text, which may quote a secret.
            frames = "".join(traceback.format_tb(error.__traceback__, -12))
            summary = f"Server Error: a bug in bunraku ({type(error).__name__}); the server's log has the traceback"
            channel.send(messages.Failure(summary, traceback=f"{frames}{type(error).__name__}"))
        jobs.tidy()


if __name__ == "__main__":
    main()
