import pytest

from support.analysis import Site


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)
