"""Modules' plugins run on the nodes, so no compile shows what a change to one does. This finds whom it can reach."""

import os
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from bunraku_compiler.layout import LIVE, Layout

_SYNCED_FOLDERS = ("lib", "facts.d")
_FACT = re.compile(r"facts\.d/|lib/facter/|lib/bunraku/facts/")
_TYPE = re.compile(r"lib/(?:puppet/(?:type|provider)|bunraku/types)/(\w+)")
_FUNCTION = re.compile(r"lib/(?:puppet/(?:parser/)?|bunraku/)functions/(.+)\.(?:rb|py)\Z")
_HELPER = re.compile(r"lib/bunraku/helpers/(?:.*/)??(\w+)(?:/__init__)?\.py\Z")
_SERVER_ONLY = re.compile(r"lib/(?:(?:puppet|bunraku)/reports|puppet/(?:datatypes|indirector|face|application)|hiera)/")


class Reach(NamedTuple):
    """The nodes on which a plugin may run."""

    everyone: bool = False
    types: frozenset[str] = frozenset()
    functions: frozenset[str] = frozenset()  # as Deferred values

    def includes(self, types: Collection[str], functions: Collection[str]) -> bool:
        return self.everyone or not (self.types.isdisjoint(types) and self.functions.isdisjoint(functions))


class PluginChanges:
    """The files that pluginsync would send differently under the new code."""

    def __init__(self, before: Layout, after: Layout) -> None:
        self._layouts = before, after

    @cached_property
    def _sides(self) -> list[dict[str, str]]:
        """Listed once the compiles have ended, so that what was deployed meanwhile counts."""
        return [_synced_files(layout) for layout in self._layouts]

    @cached_property
    def reaches(self) -> dict[str, Reach]:
        """By each file's name, from its module's folder on."""
        olds, news = self._sides
        changed = [name for name in sorted(olds.keys() | news.keys()) if _differs(olds.get(name), news.get(name))]
        return {self._label(name): self._reach(name) for name in changed}

    def _label(self, name: str) -> str:
        olds, news = self._sides
        module = os.path.basename((news.get(name) or olds[name]).removesuffix(f"/{name}"))
        return f"{module}/{name}"

    def _reach(self, changed: str) -> Reach:
        types, functions = set(), set()
        seen = [changed]
        for name in seen:
            if _SERVER_ONLY.match(name):
                continue
            users = self._users(name)
            if function := _FUNCTION.match(name):
                functions.add(function[1].replace("/", "::"))
            elif kind := _TYPE.match(name):
                types.add(kind[1])
            elif _HELPER.match(name):
                pass  # Only an import runs it, and a compile records its own.
            elif _FACT.match(name) or not users:  # What nothing names may still be loaded by a pattern.
                return Reach(everyone=True)
            seen += [user for user in users if user not in seen]
        return Reach(False, frozenset(types), frozenset(functions))

    def _users(self, name: str) -> list[str]:
        """The other plugins whose text names this one. Too many does no harm."""
        if function := _FUNCTION.match(name):
            called = re.escape(function[1].replace("/", "::"))
            mention = rf"""(?:function_|(?:call\w*|function)[( ]\s*:?['"]?(?:::)?){called}\b"""
        elif kind := _TYPE.match(name):
            mention = rf"""(?:type[( ]\s*[:'"]|(?:type|provider)/){kind[1]}\b"""
        elif helper := _HELPER.match(name):
            mention = rf"(?s)\A(?=.*(?:\bhelpers\b|\bfrom\s+\.)).*\b{helper[1]}\b"
        else:
            stem = re.escape(os.path.basename(name).partition(".")[0])
            mention = rf"""(?:require|load|import|from).*\b{stem}\b"""
        pattern = re.compile(os.fsencode(mention))
        return [other for other, text in self._texts if other != name and pattern.search(text)]

    @cached_property
    def _texts(self) -> list[tuple[str, bytes]]:
        files = {file for side in self._sides for file in side.items()}
        return [(name, LIVE.read(path) or b"") for name, path in sorted(files)]


def _differs(old: str | None, new: str | None) -> bool:
    if old == new:
        return False
    if old is None or new is None:
        return True
    return os.access(old, os.X_OK) != os.access(new, os.X_OK) or LIVE.read(old) != LIVE.read(new)


def _synced_files(layout: Layout) -> dict[str, str]:
    """Each file's path, by its name inside a module. The first module to have a name wins."""
    files: dict[str, str] = {}
    for module in layout.modules.values():
        for folder in _SYNCED_FOLDERS:
            for path in files_below(f"{module}/{folder}"):
                files.setdefault(path[len(module) + 1 :], path)
    return files


def files_below(root: str) -> Iterator[str]:
    """It follows links, and enters each folder once."""
    entered = set()
    for folder, folders, names in os.walk(root, followlinks=True):
        entered.add(os.path.realpath(folder))
        folders[:] = [
            name
            for name in sorted(folders)
            if name not in (".git", "__pycache__") and os.path.realpath(f"{folder}/{name}") not in entered
        ]
        yield from (f"{folder}/{name}" for name in sorted(names))
