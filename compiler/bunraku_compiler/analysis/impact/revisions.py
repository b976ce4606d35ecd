"""Git revisions of a control repository, written out without touching its work tree or its index."""

import contextlib
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from bunraku_catalog.errors import BunrakuError

_COMMIT = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
_SUBMODULE = "160000"
# A git hook sets these for its own repository.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


def check_out(repository: Path, revision: str, target: Path) -> str:
    """Gives the commit. If `repository` is a folder inside one, only that folder is written."""
    prefix = _git(repository, "rev-parse", "--show-prefix")
    try:
        commit = _git(repository, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except BunrakuError:
        raise BunrakuError(f"{repository} has no revision '{revision}'. Has it been fetched?") from None
    place = ["--git-dir", _git(repository, "rev-parse", "--absolute-git-dir"), "--work-tree", str(target)]
    place += ["-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "core.sparseCheckout=false"]
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        index = f"{scratch}/index"
        _git(target, *place, "read-tree", f"{commit}:{prefix}", index=index)
        _git(target, *place, "checkout-index", "--all", index=index)
        entries = _git(target, *place, "ls-files", "--stage", "-z", index=index).split("\0")
    for entry in entries:
        details, _, path = entry.partition("\t")
        if details.startswith(_SUBMODULE):
            if not (repository / path / ".git").exists():
                raise BunrakuError(f"the submodule {path} is not checked out: run `git submodule update --init`")
            check_out(repository / path, details.split()[1], target / path)
    return commit


def deployed_commit(root: str) -> str | None:
    """The commit of an environment, as `bunraku deploy`, r10k or g10k noted it there."""
    for name in (".r10k-deploy.json", ".g10k-deploy.json"):
        with contextlib.suppress(OSError, ValueError):
            match json.loads(Path(root, name).read_bytes()):
                case {"signature": str(commit)} if _COMMIT.fullmatch(commit):
                    return commit
    return None


def require_same_modules(before: Path, after: Path) -> None:
    if _puppetfile(before) != _puppetfile(after):
        raise BunrakuError(
            "the two revisions' Puppetfiles differ, and the modules that they name are not in the repository. "
            "Ask the server with --url, or deploy both as environments and compare those"
        )


def _puppetfile(root: Path) -> list[bytes]:
    file = root / "Puppetfile"
    lines = file.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines() if file.is_file() else []
    return [line for line in map(bytes.strip, lines) if line and not line.startswith(b"#")]


def _git(folder: Path, *arguments: str, index: str | None = None) -> str:
    variables = {name: value for name, value in os.environ.items() if name not in _LOCATING}
    run = subprocess.run(
        ["git", "-C", folder.absolute(), *arguments],
        capture_output=True,
        stdin=subprocess.DEVNULL,
        env=variables | ({"GIT_INDEX_FILE": index} if index else {}),
    )
    if run.returncode:
        raise BunrakuError(f"git failed in {folder}: {os.fsdecode(run.stderr).strip()}")
    return os.fsdecode(run.stdout).removesuffix("\n")
