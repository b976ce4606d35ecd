import pytest

from support.python import Machine, PythonSite


@pytest.fixture
def site(tmp_path):
    made = PythonSite(tmp_path)
    yield made
    made.compiler.close()


@pytest.fixture
def machine(tmp_path, one_cache):
    return Machine(tmp_path)
