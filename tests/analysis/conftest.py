import pytest

from bunraku_compiler.syntax.cache import TreeCache
from support.analysis import Site


@pytest.fixture
def site(tmp_path, monkeypatch):
    # Each site has a cache of its own, for which this process would build the parser's tables again.
    monkeypatch.setattr(TreeCache, "_tables", lambda _: None)
    return Site(tmp_path)
