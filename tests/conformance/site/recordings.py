"""Puppet 7's catalogs for the site.

They hold the text of Forge modules, so they are not in the repository. Stock Puppet compiles each when it is first
needed, and it is kept in the temporary folder under a digest of all that it was made from.
"""

import hashlib
import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from conformance.catalogs import Job, Result, compile_with_stock
from conformance.tools import CONFORMANCE, forge_modules

SITE = Path(__file__).parent
NODES = sorted(path.stem for path in SITE.glob("facts/*.json"))


def job_for(node: str) -> Job:
    return Job(node, SITE / f"facts/{node}.json", SITE / "environments", forge_modules())


def stock_catalogs(nodes: Sequence[str]) -> dict[str, Result]:
    folder = Path(tempfile.gettempdir(), "site-catalogs", _digest_of_inputs())
    folder.mkdir(parents=True, exist_ok=True)
    if missing := [node for node in nodes if not (folder / node).exists()]:
        for node, result in zip(missing, compile_with_stock([job_for(node) for node in missing], 7), strict=True):
            if "error" in result:
                raise RuntimeError(f"stock Puppet cannot compile {node}: {result['error']}")
            with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as partial:
                json.dump(result, partial)
            Path(partial.name).replace(folder / node)
    return {node: json.loads((folder / node).read_bytes()) for node in nodes}


def _digest_of_inputs() -> str:
    digest = hashlib.sha256(subprocess.check_output(["dpkg-query", "--show", "puppet-agent", "ruby"]))
    for recorder in ("stock_compile.rb", "catalogs.py"):
        digest.update((CONFORMANCE / recorder).read_bytes())
    for root in (SITE / "facts", SITE / "environments", forge_modules()):
        for path in sorted(root.rglob("*")):
            if path.is_file():
                digest.update(f"{path.relative_to(root)}\0".encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
