import os

import pytest

from support.agent import Node


@pytest.fixture(autouse=True)
def one_cache(monkeypatch):
    """Otherwise each new data folder builds the parser's tables again."""
    monkeypatch.setenv("BUNRAKU_CACHE_DIR", f"{os.environ['XDG_CACHE_HOME']}/bunraku")


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path)
