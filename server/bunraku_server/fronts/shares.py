"""How a server's workers and limits are divided among its fronts."""

import math
import os
from dataclasses import replace

from bunraku_catalog.errors import BunrakuError
from bunraku_server.settings import ServerSettings

_MOST_WORKERS_BY_DEFAULT = 8
_WORKERS_OF_A_FRONT = 4


def workers_by_front(settings: ServerSettings) -> list[int]:
    workers = settings.workers or max(min(os.cpu_count() or 1, _MOST_WORKERS_BY_DEFAULT), settings.fronts or 1)
    fronts = settings.fronts or max(workers // _WORKERS_OF_A_FRONT, 1)
    if fronts > workers:
        raise BunrakuError(f"each front needs a worker, but fronts is {fronts} and workers is {workers}")
    return [len(range(number, workers, fronts)) for number in range(fronts)]


def limits_of_a_front(settings: ServerSettings) -> ServerSettings:
    fronts = len(workers_by_front(settings))
    return replace(
        settings,
        max_queue=math.ceil(settings.max_queue / fronts),
        max_connections=math.ceil(settings.max_connections / fronts),
        max_request_memory=math.ceil(settings.max_request_memory / fronts),
    )
