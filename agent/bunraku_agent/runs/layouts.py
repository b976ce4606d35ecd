"""Where packages of Puppet's agent keep the files that operators and their monitoring look at."""

from pathlib import Path
from typing import NamedTuple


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
