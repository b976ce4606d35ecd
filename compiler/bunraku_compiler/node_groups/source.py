"""Finds and reads the file of node groups."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.deploy_marks import DeployMarks
from bunraku_compiler.layout import LIVE
from bunraku_compiler.releases import Release, live_release
from bunraku_compiler.settings import CompilerSettings

if TYPE_CHECKING:
    from bunraku_compiler.node_groups.groups import Group

_DEFAULTS = CompilerSettings()


@dataclass(frozen=True)
class GroupsFile:
    """The file, as it was at one moment."""

    settings: CompilerSettings
    path: str
    content: bytes | None  # None if it is not there
    release: Release | None = None  # that of the groups' environment at that moment

    @classmethod
    def of(cls, settings: CompilerSettings, root: str) -> "GroupsFile":
        """That of any version of the control repository, which lies at `root`."""
        path = os.path.join(root, settings.node_groups_file)
        return cls(settings, path, LIVE.read(path))

    @property
    def is_expected(self) -> bool:
        """Whether the site has node groups, or means to."""
        if self.content is not None:
            return True
        return is_named(self.settings) or os.path.lexists(self.path)

    def groups(self) -> Sequence["Group"]:
        if self.content is not None:
            return _parsed(self.content, self.path, self.settings.max_nesting)
        # Without its groups, a node would get a catalog that lacks classes.
        if self.is_expected:
            raise BunrakuError(f"there is no file of node groups at {self.path}")
        return ()


def is_named(settings: CompilerSettings) -> bool:
    """Whether a setting says where the groups are."""
    place = settings.node_groups_environment, settings.node_groups_file
    return place != (_DEFAULTS.node_groups_environment, _DEFAULTS.node_groups_file)


@lru_cache(maxsize=4)
def _parsed(content: bytes, path: str, max_nesting: int) -> Sequence["Group"]:
    from bunraku_compiler.node_groups.parsing import parse_groups  # A site without groups never loads it.

    return parse_groups(content, path, max_nesting)


class LiveGroups:
    """The groups that are in force. Each question reads the file anew."""

    def __init__(self, settings: CompilerSettings) -> None:
        self._settings = settings
        self._roots = [f"{folder.absolute()}/{settings.node_groups_environment}" for folder in settings.environmentpath]
        self._marks = DeployMarks(settings.deploy_wait.total_seconds())
        self._has_seen_any = False

    def read(self, release: Release | None = None) -> GroupsFile:
        """`release` is one of the groups' environment, to take the place of the live one."""
        settings = self._settings
        if self._roots and (release := release or live_release(settings, settings.node_groups_environment)):
            path = os.path.join(release.home, settings.node_groups_file)
            return GroupsFile(settings, path, LIVE.read(release.place(path)), release)
        file = self._in_place()
        self._has_seen_any |= file.content is not None
        # r10k and g10k take the file away for a while.
        if self._has_seen_any and self._marks.is_deploying(self._roots):
            self._marks.wait(self._roots)
        return self._in_place() if self._has_seen_any else file

    def has_changed(self, file: GroupsFile) -> bool:
        """Since it was read. A release never does, and its code is compiled with it."""
        return file.release is None and self.read().content != file.content

    def _in_place(self) -> GroupsFile:
        name = self._settings.node_groups_file
        if root := next(filter(os.path.isdir, self._roots), None):
            return GroupsFile.of(self._settings, root)
        if os.path.isabs(name):
            return GroupsFile.of(self._settings, "/")
        return GroupsFile(self._settings, f"{self._settings.node_groups_environment}/{name}", None)
