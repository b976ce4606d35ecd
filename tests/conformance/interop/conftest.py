import os
import tempfile
from pathlib import Path

import pytest

from conformance.interop.rig import Rig
from conformance.tools import puppet8


@pytest.fixture(scope="package", params=["puppet7", "puppet8"])
def one_rig(request):
    """With STOCK_SERVER set, the tests run against Puppet Server, to show that they ask for what it does."""
    puppet = puppet8() / "bin/puppet" if request.param == "puppet8" else Path("/usr/bin/puppet")
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(Path(folder), puppet, stock_server="STOCK_SERVER" in os.environ)
        yield rig
        rig.stop()


@pytest.fixture
def rig(one_rig, request):
    marker = request.node.get_closest_marker("autosign")
    one_rig.serve(marker.args[0] if marker else "true")
    return one_rig


@pytest.fixture
def own_rig(one_rig):
    """A site of its own, for a test that would spoil the shared one."""
    one_rig.stop()
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(Path(folder), one_rig.puppet, stock_server=False)
        yield rig
        rig.stop()
