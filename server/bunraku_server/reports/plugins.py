"""Modules' report processors. Each report goes to a process of its own, so that no fault spreads."""

import logging
import os
import subprocess
import sys

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.schemas import PLUGIN_FOLDER
from bunraku_catalog.variables import environment_without_secrets
from bunraku_compiler.layout import find_layout
from bunraku_compiler.settings import CompilerSettings

log = logging.getLogger(__name__)

# A node chooses the environment that its report names, so that cannot decide which code runs.
_ENVIRONMENT = "production"
_SECONDS_A_REPORT = 30


def locate(name: str, compiler: CompilerSettings) -> str:
    layout = find_layout(compiler, _ENVIRONMENT)
    paths = (f"{root}/lib/{PLUGIN_FOLDER}/reports/{name}.py" for root in (layout.root, *layout.modules.values()))
    if name.isidentifier() and (path := next(filter(os.path.isfile, paths), None)):
        return path
    raise BunrakuError(f"no module of {_ENVIRONMENT} has lib/{PLUGIN_FOLDER}/reports/{name}.py")


class ReportPlugin:
    def __init__(self, name: str, compiler: CompilerSettings) -> None:
        self._name, self._compiler = name, compiler
        self._process: subprocess.Popen[bytes] | None = None

    def deliver(self, report: bytes) -> None:
        command = [sys.executable, "-P", "-m", "bunraku_server.reports.runner", locate(self._name, self._compiler)]
        with subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment_without_secrets(),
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

    def kill(self) -> None:
        if self._process:
            self._process.kill()
