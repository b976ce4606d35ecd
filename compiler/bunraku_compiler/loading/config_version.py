"""A catalog's `version`, which the environment's config_version command may give."""

import os
import re
import subprocess
import tempfile

from bunraku_compiler.errors import CompileError
from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.releases import Release


def catalog_version(codebase: Codebase) -> int | str:
    layout, generation = codebase.layout, codebase.inputs.generation
    if layout.config_version is None:
        return generation.started
    command, release = generation.stand_in(layout.config_version), generation.release
    folder = layout.root and generation.stand_in(layout.root)
    if was_live := release is None or release.is_live:
        run = _run(command, folder)
    if release and not (was_live and release.is_live):
        run = _run_as_if_live(command, release)
    if run.returncode:
        reason = os.fsdecode(run.stderr or run.stdout).strip()
        raise CompileError(
            f"The config_version command `{layout.config_version}` failed with status {run.returncode}: {reason}"
        )
    return run.stdout.decode(errors="replace").strip()


def _run_as_if_live(command: str, release: Release) -> "subprocess.CompletedProcess[bytes]":
    """The usual script reads $environmentpath/$environment, so it gets an environmentpath with this release."""
    environmentpath, environment = os.path.split(release.home)
    with tempfile.TemporaryDirectory() as scratch:
        os.symlink(release.folder, f"{scratch}/{environment}")
        named = rf"{re.escape(environmentpath)}(?=/{environment}(?!\w)|/?(?![\w./-]))"
        return _run(re.sub(named, lambda _: scratch, command), release.folder)


def _run(command: str, folder: str | None) -> "subprocess.CompletedProcess[bytes]":
    # Puppet gives this to a shell, and control repositories rely on that for arguments.
    return subprocess.run(command, shell=True, capture_output=True, stdin=subprocess.DEVNULL, cwd=folder)
