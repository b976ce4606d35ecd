"""Which stdlib the environment has. A few functions changed from one major version to the next."""

import re

from bunraku_compiler.functions.registry import Call

_LATEST = 9


def stdlib_major(call: Call) -> int:
    def read() -> int:
        folder = call.compilation.loader.layout.modules.get("stdlib")
        metadata = call.inputs.read(f"{folder}/metadata.json") if folder else None
        found = re.search(rb'"version"\s*:\s*"([0-9]{1,3})\.', metadata or b"")
        return int(found[1]) if found else _LATEST

    return call.inputs.memo("stdlib's version", read)
