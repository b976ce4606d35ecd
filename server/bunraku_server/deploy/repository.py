"""The copy of the control repository that releases are checked out from."""

import hashlib
import os
import re
from collections.abc import Collection
from datetime import timedelta
from pathlib import Path

from bunraku_catalog.errors import BunrakuError
from bunraku_server.deploy.programs import run_program, without_credentials

# Releases borrow its objects, so it must keep those of a branch that was rewritten.
_KEEPING = ("-c", "gc.pruneExpire=never", "-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false")
_MARKS_OF_A_MODULE = (".latest_commit", "metadata.json", "manifests")


def environment_of(branch: str) -> str:
    """As r10k names it."""
    return re.sub(r"\W", "_", branch, flags=re.ASCII)


def check_is_unambiguous(branch: str, branches: Collection[str]) -> None:
    """A branch that is spelled as its environment comes before all others."""
    name = environment_of(branch)
    rivals = sorted(each for each in branches if each != branch and environment_of(each) == name)
    if branch != name and rivals:
        raise BunrakuError(f"the branch '{rivals[0]}' also stands for the environment {name}: rename one of them")


def remote_heads(url: str, limit: timedelta) -> dict[str, str]:
    """Each branch's commit, without a fetch."""
    listing = run_program(["git", "ls-remote", "--heads", "--", url], Path("/"), limit)
    pairs = (line.split("\trefs/heads/", 1) for line in listing.split("\n") if line)
    return {branch: commit for commit, branch in pairs}


class Repository:
    """Use it only while holding the deploy lock."""

    def __init__(self, folder: Path, url: str | None, limit: timedelta) -> None:
        self._folder = folder
        self._url = url
        self._limit = limit

    @property
    def url(self) -> str:
        if not self._url:
            raise BunrakuError("give --repo, or set control_repo: the URL of the control repository")
        return self._url

    @property
    def identity(self) -> str:
        """Tells its environments from those of another repository."""
        place = os.path.realpath(self.url) if os.path.isabs(self.url) else without_credentials(self.url)
        plain = place.rstrip("/").removesuffix(".git")
        return hashlib.sha256(os.fsencode(plain)).hexdigest()[:16]

    def fetch(self) -> dict[str, str]:
        """Gives each branch's commit."""
        self._folder.mkdir(exist_ok=True)
        for left_by_a_kill in (*self._folder.glob("*.lock"), *self._folder.glob("refs/**/*.lock")):
            left_by_a_kill.unlink()
        self._own("init", "--quiet", "--bare")
        self._fetch("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        listing = self._own("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads")
        return {branch: commit for commit, _, branch in (line.partition(" ") for line in listing.split("\n") if line)}

    def obtain(self, commit: str) -> None:
        """Makes sure that it has a commit, which no branch may lead to any more."""
        if not self._has(commit):
            self.fetch()
        if not self._has(commit):
            self._fetch(commit)

    def check_out(self, commit: str, target: Path) -> None:
        """With a .git of its own, which config_version scripts read."""
        self._git(self._folder, "clone", "--quiet", "--shared", "--no-checkout", "--", self._folder, target)
        self._git(target, "checkout", "--quiet", "--detach", commit, "--")
        self._check_out_submodules(target)

    def _check_out_submodules(self, checkout: Path) -> None:
        if (checkout / ".gitmodules").exists():
            origin = f"remote.origin.url={self.url}"
            self._git(checkout, "-c", origin, "submodule", "--quiet", "update", "--init", "--recursive")
            # A relative URL takes the control repository's password, and anyone may read a release.
            for config in filter(Path.is_file, (checkout / ".git/config", *checkout.glob(".git/modules/**/config"))):
                config.write_bytes(os.fsencode(without_credentials(os.fsdecode(config.read_bytes()))))

    def untracked(self, checkout: Path) -> list[str]:
        """The highest paths that hold nothing of the commit."""
        listing = self._git(checkout, "ls-files", "-z", "--others", "--directory")
        return [path.rstrip("/") for path in listing.split("\0") if path]

    def restore_purged(self, checkout: Path) -> None:
        """Run alone, an installer purges the modules that the commit itself holds. `r10k deploy` leaves them."""
        deleted = self._git(checkout, "ls-files", "-z", "--deleted").split("\0")
        modified = self._git(checkout, "ls-files", "-z", "--modified").split("\0")
        written = {Path(path) for path in {*modified, *self.untracked(checkout)}.difference(deleted)}
        purged = [path for path in deleted if path and not _is_in_installed_module(checkout, Path(path), written)]
        self._git(
            checkout, "checkout-index", "-z", "--stdin", given=os.fsencode("".join(f"{each}\0" for each in purged))
        )
        if any((checkout / path).is_dir() for path in purged):
            self._check_out_submodules(checkout)

    def _has(self, commit: str) -> bool:
        if not (self._folder / "HEAD").exists():
            return False
        return (
            self._git(self._folder, "--git-dir=.", "cat-file", "--batch-check", given=commit.encode()).split()[1]
            == "commit"
        )

    def _fetch(self, *wanted: str) -> None:
        self._own("fetch", "--quiet", "--prune", "--no-write-fetch-head", "--", self.url, *wanted)

    def _own(self, *arguments: str) -> str:
        return self._git(self._folder, "--git-dir=.", *_KEEPING, *arguments)

    def _git(self, folder: Path, *arguments: str | Path, given: bytes = b"") -> str:
        return run_program(["git", *arguments], folder, self._limit, given=given)


def _is_in_installed_module(checkout: Path, path: Path, written: Collection[Path]) -> bool:
    """One that took the place of the commit's own. `written` has what the installer made or changed."""
    return any(
        (checkout / folder / ".git").exists() or any(folder / mark in written for mark in _MARKS_OF_A_MODULE)
        for folder in path.parents[:-1]
    )
