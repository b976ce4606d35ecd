"""Installs a Puppetfile's modules with r10k or g10k."""

import codecs
import os
import re
import shutil
import tempfile
from pathlib import Path

from bunraku_catalog.errors import BunrakuError
from bunraku_server.deploy.programs import run_program
from bunraku_server.settings import ServerSettings

_NO_MODULE = re.compile(r"\s*(#.*|(forge|moduledir)\b[^;]*)?")
_R10K_SETTINGS = ("/etc/puppetlabs/r10k/r10k.yaml", "/etc/r10k.yaml")
# Outside `r10k deploy`, r10k does not know the control repository's branch, and would take the default one.
_WITH_CONTROL_BRANCH = """\
def mod(name, options = nil)
  branch = ENV.fetch('BUNRAKU_CONTROL_BRANCH')
  options = options.transform_values { |value| value == :control_branch ? branch : value } if options.is_a?(Hash)
  super(name, options)
end
path = ENV.fetch('BUNRAKU_PUPPETFILE')
instance_eval(File.read(path, encoding: 'bom|utf-8'), path)
"""


def read_puppetfile(root: Path) -> str | None:
    """None if it names no module."""
    file = root / "Puppetfile"
    text = file.read_text("utf-8-sig", "replace") if file.is_file() else ""
    if "\0" in text:
        raise BunrakuError("the Puppetfile is not UTF-8 text: it may have been saved as UTF-16")
    return None if all(map(_NO_MODULE.fullmatch, text.splitlines())) else text


def chosen_installer(settings: ServerSettings) -> str:
    installed = (name for name in ("r10k", "g10k") if shutil.which(name))
    name: str | None = settings.puppetfile_installer
    name = name or next(installed, None)
    if name is None:
        raise BunrakuError("the Puppetfile names modules, and that needs r10k or g10k: install one of them")
    return name


def install_modules(root: Path, branch: str, cache: Path, settings: ServerSettings) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        puppetfile = Path(scratch, "Puppetfile")
        if chosen_installer(settings) == "g10k":
            # It would pass over a line that starts with a byte order mark.
            puppetfile.write_bytes((root / "Puppetfile").read_bytes().removeprefix(codecs.BOM_UTF8))
            command = ["g10k", "-puppetfile", f"-puppetfilelocation={puppetfile}"]
            # Its Forge modules are hard links into its cache, which must be on the same file system.
            variables = {"g10k_cachedir": str(cache), "g10k_branch": branch}
        else:
            puppetfile.write_text(_WITH_CONTROL_BRANCH)
            defaults = Path(scratch, "r10k.yaml")
            defaults.write_text("{}")
            # Named, or r10k would prefer an r10k.yaml in the control repository.
            config = next(filter(os.path.exists, _R10K_SETTINGS), defaults)
            command = ["r10k", "puppetfile", "install", "--force", f"--config={config}", f"--puppetfile={puppetfile}"]
            variables = {"BUNRAKU_CONTROL_BRANCH": branch, "BUNRAKU_PUPPETFILE": str(root / "Puppetfile")}
        run_program(command, root, settings.deploy_timeout, variables=variables)
