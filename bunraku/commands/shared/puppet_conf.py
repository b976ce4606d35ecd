"""Reads a puppet.conf as one of Puppet's programs sees it."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from bunraku_catalog.errors import BunrakuError

_SECTIONS = ("main", "server", "master", "agent", "user")
# The sections that each program reads, the weakest first.
ROLES = {"server": ("main", "master", "server"), "agent": ("main", "agent")}
_OWNER_AND_MODE = re.compile(r"\s*\{\s*(?:(?:owner|group|mode)\s*=\s*\w+\s*,?\s*)+\}")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_SERVER_FOLDER = re.compile(r'(?m)^\s*(?:server|master)-(conf|code|var)-dir\s*[:=]\s*"?(/[^"#,\s]*)')


class Line(NamedTuple):
    number: int
    section: str
    name: str
    value: str


def read_lines(file: Path) -> list[Line]:
    try:
        text = file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise BunrakuError(f"{file} is not text in UTF-8") from None
    lines, section = [], "main"
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if heading := re.fullmatch(r"\[\s*(\w+)\s*\]", line):
            if (section := heading[1]) not in _SECTIONS:
                raise BunrakuError(f"{file}:{number}: Puppet has no section [{section}]; it has {', '.join(_SECTIONS)}")
        elif setting := re.fullmatch(r"(\w+)\s*=\s*(.*)", line):
            value = re.sub(r"""^["']|["']$""", "", _OWNER_AND_MODE.sub("", setting[2]))
            lines.append(Line(number, section, setting[1], value))
        elif line and not line.startswith("#"):
            # The line is not repeated: it may hold a password.
            raise BunrakuError(f"{file}:{number}: expected `name = value`, `[section]` or a comment")
    return lines


class View:
    def __init__(self, file: Path, lines: list[Line], role: str) -> None:
        self.lines: dict[str, Line] = {}
        for section in ROLES[role]:
            # Within a section, the first line of a name is the one that counts.
            self.lines |= {line.name: line for line in reversed(lines) if line.section == section}
        folder = file.absolute().parent
        self._values = _defaults(folder) | {name: line.value for name, line in self.lines.items()}
        if role == "server":
            self._values = _server_defaults(folder) | self._values | _server_folders(folder)
        else:
            self._values = _agent_defaults(self._values.keys()) | self._values

    def has_default(self, name: str) -> bool:
        return name in self._values

    def get(self, name: str, _asking: tuple[str, ...] = ()) -> str:
        """With each `$setting` filled in. Raises ValueError for one that cannot be."""
        if name in _asking:
            raise ValueError(f"${name} refers to itself")
        if name not in self._values:
            raise ValueError(f"the file does not say what ${name} is")
        return _VARIABLE.sub(lambda found: self.get(found[1] or found[2], (*_asking, name)), self._values[name])


def _defaults(folder: Path) -> dict[str, str]:
    """Those that differ from bunraku's. Folders are known only in the layouts of Puppet's packages and Debian's."""
    defaults = {
        "confdir": str(folder),
        "environmentpath": "$codedir/environments",
        "basemodulepath": "$codedir/modules",
        "node_terminus": "plain",
    }
    if folder.parts[-2:] == ("puppetlabs", "puppet"):
        defaults["codedir"] = str(folder.with_name("code"))
        defaults["basemodulepath"] += ":/opt/puppetlabs/puppet/modules"
        defaults["ssldir"] = "$confdir/ssl"
    elif folder.parts[-2:] == ("etc", "puppet"):
        defaults["codedir"] = "$confdir/code"
        defaults["basemodulepath"] += ":/usr/share/puppet/modules"
        defaults["ssldir"] = "/var/lib/puppet/ssl"
    named = {"hiera_config": "hiera.yaml", "autosign": "autosign.conf", "csr_attributes": "csr_attributes.yaml"}
    defaults |= {name: f"$confdir/{file}" for name, file in named.items() if (folder / file).exists()}
    # Puppet looks beside the code first.
    if "codedir" in defaults and Path(defaults["codedir"].replace("$confdir", str(folder)), "hiera.yaml").exists():
        defaults["hiera_config"] = "$codedir/hiera.yaml"
    return defaults


def _agent_defaults(given: Collection[str]) -> dict[str, str]:
    """The files that follow from a folder which the file has moved. bunraku knows their usual places."""
    defaults: dict[str, str] = {}
    if "vardir" in given or "statedir" in given:
        defaults |= {
            "statedir": "$vardir/state",
            "classfile": "$statedir/classes.txt",
            "resourcefile": "$statedir/resources.txt",
            "agent_disabled_lockfile": "$statedir/agent_disabled.lock",
        }
    if "publicdir" in given:
        defaults["lastrunfile"] = "$publicdir/last_run_summary.yaml"
    return defaults


def _server_defaults(folder: Path) -> dict[str, str]:
    debian = folder.parts[-2:] == ("etc", "puppet")
    vardir = "/var/lib/puppetserver" if debian else "/opt/puppetlabs/server/data/puppetserver"
    return {"vardir": vardir, "ssldir": "$confdir/ssl"}


def _server_folders(folder: Path) -> dict[str, str]:
    """What puppetserver.conf says, which Puppet Server takes over puppet.conf."""
    for home in (folder.parent, folder):
        if (file := home / "puppetserver/conf.d/puppetserver.conf").is_file():
            return {f"{kind}dir": path for kind, path in _SERVER_FOLDER.findall(file.read_text("utf-8-sig", "replace"))}
    return {}
