"""Stages branches as a deploy would, in folders that never become environments."""

from collections.abc import Mapping
from pathlib import Path

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.deploy.releases import Releases
from bunraku_server.deploy.repository import Repository
from bunraku_server.deploy.staging import Progress, Stager
from bunraku_server.settings import ServerSettings


def stage_previews(
    branches: Mapping[Path, str], like: str, settings: ServerSettings, compiler: CompilerSettings, say: Progress
) -> dict[Path, str]:
    """Fills each folder with its branch, and gives their commits. Modules start as copies of the environment `like`."""
    releases = Releases(compiler)
    repository = Repository(releases.store / ".repository", settings.control_repo, settings.deploy_timeout)
    stager = Stager(releases, repository, settings, compiler, say)
    with releases.locked(lambda: say("Waiting for a deploy")):
        say("Fetching the control repository")
        heads = repository.fetch()
        for folder, branch in branches.items():
            if branch not in heads:
                raise BunrakuError(f"the control repository has no branch {branch!r}")
            stager.preview(branch, heads[branch], folder, like)
    return {folder: heads[branch] for folder, branch in branches.items()}
