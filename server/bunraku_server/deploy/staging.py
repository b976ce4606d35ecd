"""Makes a release beside the live code."""

import json
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wording import counted
from bunraku_compiler.releases import commit_of
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.deploy import sharing
from bunraku_server.deploy.checking import faults_in
from bunraku_server.deploy.puppetfile import chosen_installer, install_modules, read_puppetfile
from bunraku_server.deploy.releases import Record, Releases
from bunraku_server.deploy.repository import Repository
from bunraku_server.settings import ServerSettings

Progress = Callable[[str], None]


class Wanted(NamedTuple):
    """A release that is to be made."""

    environment: str
    name: str
    branch: str
    source: str


class Stager:
    """Use it only while holding the deploy lock."""

    def __init__(
        self,
        releases: Releases,
        repository: Repository,
        settings: ServerSettings,
        compiler: CompilerSettings,
        say: Progress,
    ) -> None:
        self._releases = releases
        self._repository = repository
        self._settings = settings
        self._compiler = compiler
        self._say = say

    def stage(self, wanted: Wanted, *, force: bool, may_keep_live: bool) -> Record:
        """The record is not saved yet. With `may_keep_live`, it is the live one's if that holds just the same."""
        environment, commit = wanted.environment, commit_of(wanted.name)
        live = self._releases.live(environment)
        base = live if live and self._releases.is_intact(live) else None
        old = self._releases.folder(environment, base.name) if base else None
        same = base if may_keep_live and base and (base.commit, base.branch) == (commit, wanted.branch) else None
        if same and old and not read_puppetfile(old):
            return same
        new = self._releases.folder(environment, wanted.name)
        new.parent.mkdir(exist_ok=True)
        shutil.rmtree(new, ignore_errors=True)
        started = _now()
        self._say(f"{environment}: checking out {commit[:12]}")
        self._repository.check_out(commit, new)
        installed = self._install(environment, wanted.branch, new, base, linked=True)
        sharing.redirect_links(new, self._releases.place_of(environment))
        if old and sharing.share_files(new, old) and same:
            return same
        self._say(f"{environment}: validating")
        faults = self._validate(new, live or self._releases.live("production"), force)
        _describe_as_r10k(new, wanted, started)
        return Record(
            **wanted._asdict(),
            fingerprint=sharing.fingerprint(new),
            installed=installed,
            faults=faults,
            previous=live.name if live else None,
        )

    def preview(self, branch: str, commit: str, folder: Path, like: str) -> None:
        """Code that nobody has accepted yet, so it shares no file with the live release of the environment `like`."""
        live = self._releases.live(like)
        self._say(f"{branch}: checking out {commit[:12]}")
        self._repository.check_out(commit, folder)
        self._install(branch, branch, folder, live if live and self._releases.is_intact(live) else None, linked=False)
        sharing.redirect_links(folder, self._releases.place_of(like))

    def _install(self, label: str, branch: str, new: Path, base: Record | None, *, linked: bool) -> list[str]:
        if not (puppetfile := read_puppetfile(new)):
            return []
        self._say(f"{label}: installing the Puppetfile's modules with {chosen_installer(self._settings)}")
        if base and read_puppetfile(old := self._releases.folder(base.environment, base.name)) == puppetfile:
            sharing.seed(new, old, base.installed, linked=linked)
        install_modules(new, branch, self._releases.store / ".g10k", self._settings)
        self._repository.restore_purged(new)
        return self._repository.untracked(new)

    def _validate(self, new: Path, live: Record | None, force: bool) -> list[str]:
        """An error that nodes live with already, such as in a module's unused class, stops no deploy."""
        faults = faults_in(new, self._compiler)
        added = [each.text for each in faults if not (live and each.identity in live.faults)]
        if added and not force:
            raise BunrakuError("\n  ".join([f"the code has {counted(len(added), 'error')}:", *added]))
        for fault in faults:
            self._say(f"warning: {fault.text}")
        return [each.identity for each in faults]


def _now() -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S %z")


def _describe_as_r10k(release: Path, wanted: Wanted, started: str) -> None:
    """Control repositories' config_version scripts read this file."""
    described = {
        "name": wanted.branch,
        "signature": commit_of(wanted.name),
        "started_at": started,
        "finished_at": _now(),
        "deploy_success": True,
    }
    file = release / sharing.DEPLOY_INFO
    file.unlink(missing_ok=True)  # The commit may have a link of that name.
    file.write_text(json.dumps(described, indent=2) + "\n")
