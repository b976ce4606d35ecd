import glob
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from support import SHARED

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

AVAILABLE = {
    "root": os.geteuid() == 0,
    "ruby": shutil.which("ruby"),
    "postgresql": glob.glob("/usr/lib/postgresql/*/bin/initdb"),
    "chromium": shutil.which("chromium"),
    "shared": SHARED.is_dir(),
    "stock": shutil.which("puppet"),
}


def require(*things):
    missing = [thing for thing in things if not AVAILABLE[thing]]
    if missing:
        pytest.skip(f"needs {', '.join(missing)}")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        require(*marker.args)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FORBID_SKIPS"):
        report.outcome, report.longrepr = "failed", f"nothing may skip here: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def one_cache(monkeypatch):
    """Otherwise each new data folder of an agent builds the parser's tables again."""
    monkeypatch.setenv("BUNRAKU_CACHE_DIR", f"{os.environ['XDG_CACHE_HOME']}/bunraku")


@pytest.fixture(scope="session")
def forge():
    """A module path of real Forge modules."""
    require("shared", "stock")
    return Path(subprocess.check_output([SHARED / "bin/forge-modules"], text=True).strip())
