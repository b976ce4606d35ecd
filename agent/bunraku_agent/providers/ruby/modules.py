"""Which types and providers the modules have, and whether a native provider may stand in. This starts no Ruby."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TypedDict

RELEASES = Path(__file__).with_name("releases.json")


class Release(TypedDict):
    """Files of a module that the native providers of some types were tested equal to."""

    # They work together, as concat's two do, so either all are native or none.
    types: list[str]
    versions: list[str]
    # The digest of each, by its path below `lib`.
    files: dict[str, str]


def digest_of(path: str | Path) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@cache
def _releases() -> list[Release]:
    releases: list[Release] = json.loads(RELEASES.read_bytes())
    return releases


class ModuleTypes:
    """Reads the `lib` folders of the modules. Of two files with one path, the earlier folder's counts."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = [str(folder) for folder in folders if os.path.isdir(f"{folder}/puppet")]
        self._listings: dict[str, dict[str, str]] = {}

    def type_file(self, type_name: str) -> str | None:
        return self._files_in("puppet/type").get(type_name)

    def provider_files(self, type_name: str) -> dict[str, str]:
        """By the provider's name."""
        return self._files_in(f"puppet/provider/{type_name}")

    def tested_release(self, type_name: str) -> Release | None:
        """The release that the modules' definition of this type is, file for file."""
        candidates = (release for release in _releases() if type_name in release["types"])
        return next((release for release in candidates if self._has(release)), None)

    def _has(self, release: Release) -> bool:
        for path, digest in release["files"].items():
            folder, name = os.path.split(path)
            found = self._files_in(folder).get(name.removesuffix(".rb"))
            if found is None or digest_of(found) != digest:
                return False
        return True

    def _files_in(self, inner: str) -> dict[str, str]:
        if inner not in self._listings:
            folders = filter(os.path.isdir, (f"{folder}/{inner}" for folder in reversed(self._folders)))
            files = ((folder, name) for folder in folders for name in os.listdir(folder) if name.endswith(".rb"))
            self._listings[inner] = {name.removesuffix(".rb"): f"{folder}/{name}" for folder, name in files}
        return self._listings[inner]


def may_be_default(provider_file: str) -> bool:
    return re.search(rb"(?m)^[^#\n]*\bdefaultfor\b", Path(provider_file).read_bytes()) is not None
