"""The scripts in bin/, for Python: a throwaway host, and other people's code unpacked as test input."""

import fcntl
import functools
import socket
import subprocess
from pathlib import Path

CONFORMANCE = Path(__file__).resolve().parent
BIN = CONFORMANCE / "bin"
ISOLATED = BIN / "isolated"


def is_isolated() -> bool:
    """Whether this process runs inside `isolated`."""
    return socket.gethostname() == "sandbox" and socket.if_nameindex() == [(1, "lo")]


def isolating() -> list[Path]:
    """The words before a command that make it run inside `isolated`, which does not nest."""
    return [] if is_isolated() else [ISOLATED]


@functools.cache
def unpack(script: str, *arguments: str | Path) -> str:
    """Runs a script that downloads what is missing, which cannot be done inside `isolated`. Gives what it prints."""
    with open(__file__) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Tests that run side by side unpack into the same folders.
        return subprocess.check_output([BIN / script, *arguments], text=True).strip()


def forge_modules(newer: bool = False) -> Path:
    """A module path of the Forge modules in Debian 12, or of the newer ones in Debian 13."""
    return Path(unpack("forge-modules", "--newer") if newer else unpack("forge-modules"))


def puppet8() -> Path:
    """The folder with Puppet 8's bin/ and lib/."""
    return Path(unpack("puppet8"))


def stop(process: subprocess.Popen[bytes], seconds: float = 90) -> None:
    process.terminate()
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        process.kill()
