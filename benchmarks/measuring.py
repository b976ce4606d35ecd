"""What a command or a server costs."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from generate import write
from processes import pss_bytes
from support import BUNRAKU
from support.server import Server

MEGABYTE = 2**20
# A child's peak memory starts at its parent's, so a small process stands between.
_STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run_command(*words: object, status: int = 0) -> Cost:
    """The wall time and the peak resident memory of a whole `bunraku` process."""
    run = subprocess.run([sys.executable, "-c", _STOPWATCH, BUNRAKU, *map(str, words)], capture_output=True, text=True)
    if run.returncode != status:
        raise SystemExit(f"bunraku {words[0]} ended with {run.returncode}:\n{run.stderr[-2000:]}")
    seconds, kibibytes = map(float, run.stdout.split())
    return Cost(seconds, kibibytes * 1024 / MEGABYTE)


def compile_cost(site: Path, node: str, *flags: object) -> Cost:
    """With the caches on disk warm."""
    words = "compile", node, "--environmentpath", site / "environments", "--cache-dir", site / "cache", *flags
    return min(run_command(*words, "--deploy-settle", 0) for _ in range(3))


def apply_cost(folder: Path, resources: int) -> Cost:
    """Of a run with nothing to change. It manages files inside `folder` only."""
    manifest = f"""
        define group_of_ten {{
          file {{ $title: ensure => directory }}
          Integer[1, 8].each |$n| {{ file {{ "${{title}}/${{n}}": content => "${{n}}\\n", notify => Exec[$title] }} }}
          exec {{ $title: command => '/bin/true', refreshonly => true }}
        }}
        Integer[1, {resources // 10}].each |$n| {{ group_of_ten {{ "{folder}/${{n}}": }} }}
    """
    words = "apply", write(folder, {"site.pp": manifest}) / "site.pp", "--data-dir", folder / "agent"
    run_command(*words, "--detailed-exitcodes", status=2)
    return min(run_command(*words, "--detailed-exitcodes") for _ in range(3))


def server_megabytes(server: Server) -> float:
    """The proportional set size of the server, its workers and their Ruby."""
    return pss_bytes(server.process.pid) / MEGABYTE


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
