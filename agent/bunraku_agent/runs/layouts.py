"""Where packages of Puppet's agent keep the files that operators and their monitoring look at."""

from pathlib import Path
from typing import NamedTuple

from bunraku_agent.settings import SYSTEM_DATA_DIR, RunSettings


class Layout(NamedTuple):
    """Three of Puppet's folders, under the names of their settings."""

    ssldir: Path
    statedir: Path
    publicdir: Path


PUPPETS = Layout(
    Path("/etc/puppetlabs/puppet/ssl"),
    Path("/opt/puppetlabs/puppet/cache/state"),
    Path("/opt/puppetlabs/puppet/public"),
)
DEBIANS = Layout(Path("/var/lib/puppet/ssl"), Path("/var/cache/puppet/state"), Path("/var/cache/puppet/public"))


def layout_with(ssldir: Path | None) -> Layout | None:
    return next((each for each in (PUPPETS, DEBIANS) if ssldir and each.ssldir.resolve() == ssldir.resolve()), None)


class RunFiles(NamedTuple):
    """The files that tell of the last run, under the names of their settings."""

    lastrunfile: Path
    classfile: Path
    resourcefile: Path


def run_files(run: RunSettings, ssldir: Path | None) -> RunFiles:
    """The host's own agent writes them where Puppet's would. One with a data folder of its own keeps them there."""
    layout = layout_with(ssldir)
    if layout is None and run.data_dir == SYSTEM_DATA_DIR:
        layout = DEBIANS if DEBIANS.publicdir.is_dir() and not PUPPETS.publicdir.is_dir() else PUPPETS
    publicdir, statedir = (layout.publicdir, layout.statedir) if layout else (run.data_dir, run.data_dir)
    return RunFiles(
        run.lastrunfile or publicdir / "last_run_summary.yaml",
        run.classfile or statedir / "classes.txt",
        run.resourcefile or statedir / "resources.txt",
    )
