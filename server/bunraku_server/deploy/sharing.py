"""An environment's releases share the files that are alike, as hard links, and what they link to outside."""

import filecmp
import hashlib
import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

DEPLOY_INFO = ".r10k-deploy.json"


def _entries(root: Path) -> dict[str, os.stat_result]:
    """All but what git keeps for itself, and what a deploy writes about itself."""
    found = {}
    folders = [""]
    for folder in folders:
        with os.scandir(root / folder) as listing:
            for entry in listing:
                if entry.name != ".git" and (path := folder + entry.name) != DEPLOY_INFO:
                    found[path] = entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{path}/")
    return found


def fingerprint(root: Path) -> str:
    """It changes if somebody edits the release, or a later one through a file that they share."""
    described = [
        (path, status.st_mode, *(() if stat.S_ISDIR(status.st_mode) else (status.st_size, status.st_mtime_ns)))
        for path, status in _entries(root).items()
    ]
    return hashlib.sha256(ascii(sorted(described)).encode()).hexdigest()


def share_files(new: Path, old: Path) -> bool:
    """Says whether the two hold just the same."""
    ours, theirs = _entries(new), _entries(old)
    is_alike = ours.keys() == theirs.keys()
    for path in ours.keys() & theirs.keys():
        is_alike &= _share(new / path, ours[path], old / path, theirs[path])
    return is_alike


def _share(new: Path, ours: os.stat_result, old: Path, theirs: os.stat_result) -> bool:
    if ours.st_mode != theirs.st_mode:
        return False
    if stat.S_ISLNK(ours.st_mode):
        return os.readlink(new) == os.readlink(old)
    if not stat.S_ISREG(ours.st_mode) or os.path.samestat(ours, theirs):
        return True
    if not filecmp.cmp(new, old, shallow=False):
        return False
    if (ours.st_uid, ours.st_gid) == (theirs.st_uid, theirs.st_gid):
        new.unlink()
        os.link(old, new)
    return True


def redirect_links(root: Path, home: Path) -> None:
    """A relative link out of the checkout is made to lead where it would from `home`, the environment's place."""
    for path, status in _entries(root).items():
        folder = os.path.dirname(path)
        # A link among a module's files goes to the nodes as it is written.
        if stat.S_ISLNK(status.st_mode) and "files" not in folder.split("/")[2:]:
            target = os.path.normpath(os.path.join(folder, os.readlink(root / path)))
            if target.split("/")[0] == "..":
                (root / path).unlink()
                (root / path).symlink_to(os.path.normpath(home / target))


def seed(new: Path, old: Path, folders: Iterable[str], *, linked: bool) -> None:
    """Gives an installer what it installed the last time, so that it has only to check it."""

    def copy(source: str, target: str) -> None:
        # git appends to some of its own files.
        (os.link if linked and "/.git/" not in source.removeprefix(str(old)) else shutil.copy2)(source, target)

    for folder in folders:
        target = new / folder
        if (old / folder).is_dir() and not os.path.lexists(target) and target.parent.resolve() == target.parent:
            shutil.copytree(old / folder, target, symlinks=True, copy_function=copy)
