"""Which stdlib the environment has. A few functions changed from one major version to the next."""

import re

from bunraku_compiler.functions.registry import Call

_LATEST = (9, 7)


def _release(call: Call) -> tuple[int, int]:
    def read() -> tuple[int, int]:
        folder = call.compilation.loader.layout.modules.get("stdlib")
        metadata = call.inputs.read(f"{folder}/metadata.json") if folder else None
        found = re.search(rb'"version"\s*:\s*"([0-9]{1,3})\.([0-9]{1,3})', metadata or b"")
        return (int(found[1]), int(found[2])) if found else _LATEST

    return call.inputs.memo("stdlib's version", read)


def stdlib_major(call: Call) -> int:
    return _release(call)[0]


def rewraps_secrets(call: Call) -> bool:
    """Whether `to_json` and its kin write a Sensitive value out, and give a Sensitive result."""
    return _release(call) >= (9, 7)
