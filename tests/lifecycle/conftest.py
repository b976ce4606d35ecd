import pytest

from support.agent import Node


@pytest.fixture
def node(tmp_path, one_cache):
    return Node(tmp_path)
