"""Compiles one node in a process of its own, to say where a resource or a Hiera value comes from."""

import asyncio

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.references import Reference
from bunraku_catalog.wire import Json
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.data.folder import DataDir
from bunraku_server.executors import Executor
from bunraku_server.fleet.pins import Pins
from bunraku_server.impact.child import in_a_process
from bunraku_server.impact.store_link import serving_store
from bunraku_server.inspection.question import Job, Lookup
from bunraku_server.settings import ServerSettings
from bunraku_server.turns import turn

_MOST_RUNNING, _MOST_WAITING = 2, 8


class Inspections:
    """Their answers hold no secret."""

    def __init__(self, settings: ServerSettings, compiler: CompilerSettings, data: DataDir) -> None:
        self._settings = settings
        self._compiler = compiler
        self._data = data
        self._reads = Executor(2)

    async def ask(self, certname: str, environment: str, question: Reference | Lookup) -> dict[str, Json]:
        """With the node's last facts, and the code that is live."""
        seconds = self._settings.compile_timeout.total_seconds()
        pin = await self._reads(Pins(self._data.engine).get, certname)
        try:
            async with (
                turn(self._data.path, "explaining", _MOST_RUNNING, _MOST_WAITING, lambda: None),
                asyncio.timeout(seconds),
                serving_store(self._data.pdb, self._reads) as address,
            ):
                job = Job(certname, environment, pin, question, self._settings, self._compiler, address)
                return await in_a_process("bunraku_server.inspection.process", job, lambda _: None)
        except TimeoutError:
            raise BunrakuError(f"the compile took longer than compile_timeout ({seconds:g} s)") from None
