"""Which files belong to installed packages. One that a run created may since have become a package's conffile."""

import os
import re
from collections.abc import Collection, Iterator, Sequence

from bunraku_agent.errors import Failure
from bunraku_agent.host.processes import run, which
from bunraku_agent.providers.inverse import real_path

# Paths in one command, well within the limit on its length.
_BATCH = 200


def packages_owning(paths: Collection[str]) -> dict[str, set[str]]:
    """By real path. Raises Failure or OSError."""
    # Where /lib is a link into /usr, a package may list either spelling.
    real = set(map(real_path, paths))
    spellings = sorted({*paths, *real, *(path.removeprefix("/usr") or path for path in real)})
    owners: dict[str, set[str]] = {}
    for start in range(0, len(spellings), _BATCH):
        batch = spellings[start : start + _BATCH]
        for path, package in (*_of_dpkg(batch), *_of_rpm(batch)):
            owners.setdefault(real_path(path), set()).add(package)
    return owners


def _of_dpkg(paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    if not which("dpkg-query"):
        return
    patterns = [re.sub(r"[][*?\\]", r"\\\g<0>", path) for path in paths]
    found = run(["dpkg-query", "--search", "--", *patterns], ok=(0, 1)).output  # 1: some belong to none
    lines = re.findall(r"(?m)^(\S+(?:, \S+)*): (/.*)$", found)
    owned = [(path, package.partition(":")[0]) for packages, path in lines for package in packages.split(", ")]
    if owned:
        # A package that was removed still lists its conffiles.
        query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n", "--"]
        states = run([*query, *{package for _, package in owned}]).output.splitlines()
        installed = {line.split()[1] for line in states if not line.startswith(("config-files", "not-installed"))}
        yield from (each for each in owned if each[1] in installed)


def _of_rpm(paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    # Asked with no database, as on Debian, rpm would make one.
    if not (which("rpm") and os.path.isdir(run(["rpm", "--eval", "%{_dbpath}"]).output.strip())):
        return
    existing = list(filter(os.path.lexists, paths))
    if not existing:
        return
    # Its status counts the files that belong to none. It lists all the files of each package that it finds.
    result = run(["rpm", "--query", "--queryformat", "[%{=NAME}\t%{FILENAMES}\n]", "--file", "--", *existing], ok=None)
    if "error:" in result.errors:
        raise Failure(f"rpm could not say which packages own files: {result.errors.strip()}")
    names = set(map(os.path.basename, existing))
    for package, _, path in (line.partition("\t") for line in result.output.splitlines()):
        if path and os.path.basename(path) in names:
            yield path, package
