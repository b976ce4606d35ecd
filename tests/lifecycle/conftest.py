import pytest

from support.agent import Node


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path)
