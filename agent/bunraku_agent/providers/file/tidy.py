"""tidy: removing files by name, age or size."""

import os
import re
import stat
import time
from collections import defaultdict
from collections.abc import Iterator

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.host.disk import status_of
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Passive
from bunraku_agent.providers.features import ignore_unsupported
from bunraku_agent.providers.sources import walk
from bunraku_catalog.globs import name_matches
from bunraku_catalog.references import Reference
from bunraku_catalog.resources import Resource
from bunraku_catalog.values import flattened

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "": 86400}
_BYTES = {"b": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40, "": 2**10}


class Tidy(Passive):
    generates = "before"

    def parse(self, given: Attributes) -> None:
        self.age, self.size = self._quantity("age", _SECONDS, "2d or 4w"), self._quantity("size", _BYTES, "500k or 1g")
        self.clock = given.choice("type", ("atime", "mtime", "ctime"), "atime")
        recurse = given.matching("recurse", r"true|false|inf|[0-9]+", "true, false, inf or a depth") or "false"
        self.depth = None if recurse in ("true", "inf") else 0 if recurse == "false" else int(recurse)
        self.patterns, self.rmdirs = given.texts("matches"), given.flag("rmdirs")
        self.max_files = given.integer("max_files") or 0
        ignore_unsupported(self, ("backup",))
        self.path = given.required_path("path")
        if self.patterns and self.depth == 0:
            raise Invalid("'matches' needs 'recurse'")

    def _quantity(self, name: str, units: dict[str, int], example: str) -> int | None:
        text = self.given.matching(name, rf"(?i)[0-9]+([{''.join(units)}][a-z]*)?", f"such as {example}")
        found = text and re.match(r"([0-9]+)(.?)", text.lower())
        return int(found[1]) * units[found[2]] if found else None

    def generate(self) -> Iterator[Resource]:
        self.context.once("file names", lambda: self.context.resolve_names("file"))
        paths = [self.path, *(os.path.join(self.path, name) for name in walk(self.path, self.depth))]
        if 0 < self.max_files < len(paths) - 1:
            raise Failure(f"{self.path} has {len(paths) - 1} entries, which is more than max_files ({self.max_files})")
        doomed: dict[str, list[str]] = defaultdict(list)
        for path in sorted(paths, reverse=True):
            status = status_of(path)
            if status is None or not self._is_due(path, status):
                continue
            # A directory goes only when all that is in it goes.
            if stat.S_ISDIR(status.st_mode) and not (self.rmdirs and len(doomed[path]) == len(os.listdir(path))):
                continue
            doomed[os.path.dirname(path)].append(f"File[{path}]")
            needs = [*flattened(self.resource.parameters.get("require")), *doomed[path]]
            yield self.derived("file", path, {"ensure": "absent", "force": True, "require": needs})

    def _is_due(self, path: str, status: os.stat_result) -> bool:
        name = os.path.basename(path)
        if self.patterns is not None and not any(name_matches(name, each, dots=True) for each in self.patterns):
            return False
        old = self.age is not None and int(time.time()) - int(getattr(status, f"st_{self.clock}")) >= self.age
        large = self.size is not None and status.st_size >= self.size
        unconditional = self.age is None and self.size is None
        return (old or large or unconditional) and not self.context.catalog.find(Reference("File", path))
