"""The packages that `make packages` built."""

import os
from pathlib import Path

from support import PROJECT

# That of Debian 12, on which the tests run.
SYSTEM_PYTHON = "3.11"


def built(name, kind, python=SYSTEM_PYTHON):
    (file,) = Path(os.environ.get("DIST", PROJECT / "dist")).glob(f"bunraku-{name}[-_]*py{python}[._]*{kind}")
    return file
