import gc
import glob
import os
import shutil

import pytest
from hypothesis import settings

from conformance.tools import forge_modules, is_isolated

gc.set_threshold(50_000)  # Thousands of tests and their cases live to the end, and each collection would look at them.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

AVAILABLE = {
    "root": os.geteuid() == 0,
    "ruby": shutil.which("ruby"),
    "postgresql": glob.glob("/usr/lib/postgresql/*/bin/initdb"),
    "chromium": shutil.which("chromium"),
    "glewlwyd": shutil.which("glewlwyd"),
    "promtool": shutil.which("promtool"),
    "isolated": is_isolated(),
    "r10k": shutil.which("r10k"),
    "g10k": shutil.which("g10k"),
    "eyaml": shutil.which("eyaml"),
    "vim": shutil.which("vim"),
    "stock": shutil.which("puppet"),
}


# `make test` leaves these out. Each is a marker that chooses its suite, as in `pytest -m apply`.
SLOW_SUITES = {
    "apply": "what applying does to a host, against `puppet apply`",
    "clients": "pypuppetdb and Puppetboard",
    "cluster": "two servers behind HAProxy",
    "console": "the console: its sign-in, its pages and its actions",
    "forge": "the language cases and tests that use Forge modules",
    "host": "the tests that make a throwaway host",
    "interop": "the stock agent and `puppetserver ca` against the server",
    "moving": "a move from stock Puppet Server and PuppetDB",
    "packages": "what `make packages` built, installed and run",
    "query": "the query cases and the health queries on PostgreSQL",
    "scenario": "faults that take a server, several steps or many tries to show",
    "site": "a whole site on Forge modules, against stock Puppet",
    "units": "the packages' services under a real systemd",
}


def pytest_configure(config):
    for name, description in SLOW_SUITES.items():
        config.addinivalue_line("markers", f"{name}: a slow suite: {description}")


def pytest_itemcollected(item):
    if any(marker.name in SLOW_SUITES for marker in item.iter_markers()):
        item.add_marker("slow")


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
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("FORBID_SKIPS"):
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
    require("stock")
    return forge_modules()
