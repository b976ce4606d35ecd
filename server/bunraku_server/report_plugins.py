"""Modules' report processors. Each report goes to a process of its own, so no agent waits and no fault spreads."""

import json
import logging
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.schemas import PLUGIN_FOLDER
from bunraku_compiler.layout import find_layout
from bunraku_compiler.python.files import PythonFile, explained, marked
from bunraku_compiler.settings import CompilerSettings

log = logging.getLogger(__name__)

# A node chooses the environment that its report names, so that cannot decide which code runs.
_ENVIRONMENT = "production"
_BACKLOG_BYTES = 64 * 2**20
_SECONDS_A_REPORT = 30
_SECONDS_TO_DRAIN = 5


def locate(name: str, compiler: CompilerSettings) -> str:
    layout = find_layout(compiler, _ENVIRONMENT)
    paths = (f"{root}/lib/{PLUGIN_FOLDER}/reports/{name}.py" for root in (layout.root, *layout.modules.values()))
    if name.isidentifier() and (path := next(filter(os.path.isfile, paths), None)):
        return path
    raise BunrakuError(f"no module of {_ENVIRONMENT} has lib/{PLUGIN_FOLDER}/reports/{name}.py")


class ReportPlugin:
    def __init__(self, name: str, compiler: CompilerSettings) -> None:
        self._name, self._compiler = name, compiler
        self._backlog: queue.SimpleQueue[tuple[str, bytes] | None] = queue.SimpleQueue()
        self._backlog_bytes = 0
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._thread = threading.Thread(target=self._run, name=f"report processor {name}", daemon=True)
        self._thread.start()

    def offer(self, certname: str, report: bytes) -> None:
        with self._lock:
            if fits := self._backlog_bytes < _BACKLOG_BYTES:
                self._backlog_bytes += len(report)
                self._backlog.put((certname, report))
        if not fits:
            self._lost(certname, "too many are waiting for it")

    def close(self) -> None:
        self._backlog.put(None)
        self._thread.join(_SECONDS_TO_DRAIN)
        if self._thread.is_alive():
            log.warning("the report processor %s had %d reports left at the stop", self._name, self._backlog.qsize())
            if self._process:
                self._process.kill()

    def _run(self) -> None:
        while item := self._backlog.get():
            certname, report = item
            try:
                self._hand_over(report)
            except (BunrakuError, OSError) as error:
                self._lost(certname, str(error))
            with self._lock:
                self._backlog_bytes -= len(report)

    def _hand_over(self, report: bytes) -> None:
        command = [sys.executable, "-P", "-m", __name__, locate(self._name, self._compiler)]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as child:
            self._process = child
            try:
                output = child.communicate(report, _SECONDS_A_REPORT)[0].decode(errors="replace").strip()[-2000:]
            except subprocess.TimeoutExpired:
                child.kill()
                raise BunrakuError(f"it took over {_SECONDS_A_REPORT} seconds") from None
        if child.returncode:
            raise BunrakuError(output or f"it ended with status {child.returncode}")
        if output:
            log.info("the report processor %s: %s", self._name, output)

    def _lost(self, certname: str, cause: str) -> None:
        log.error("the report processor %s did not take a report of %s: %s", self._name, certname, cause)


def main(arguments: Sequence[str]) -> str | None:
    """Gives the report on standard input to the file's processors. Returns what went wrong."""
    (path,) = arguments
    try:
        file = PythonFile.of(path, Path(path).read_bytes())
    except (BunrakuError, OSError) as error:
        return str(error)
    module, report = file.new_module(), sys.stdin.buffer.read()
    try:
        exec(file.code, vars(module))
        for process in (processors := marked(module, "report")):
            process(json.loads(report))
    except Exception as error:
        return str(explained(error, {path: file.source}))
    return None if processors else f"{path} has no @report_processor"


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
