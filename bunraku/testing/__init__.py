"""Unit tests for Puppet and Python code: compiles in process, and asserts on the catalog. A pytest plugin.

pytest_plugins = ["bunraku.testing"]

def test_the_port(bunraku_site):
    catalog = bunraku_site.given(hiera={"shop::web::port": 80}).compile_class("shop::web")
    catalog.assert_has("File[/etc/shop.conf]", content="listen 80")

PYTEST_DONT_REWRITE: a test may import this before pytest loads it as a plugin.
"""

from importlib.util import find_spec as _find_spec

from bunraku.testing._catalog import Catalog, Resource
from bunraku.testing._site import Site
from bunraku_compiler.errors import CompileError

__all__ = ["Catalog", "CompileError", "Resource", "Site"]

if _find_spec("pytest"):  # Another test runner can use Site all the same.
    import pytest

    @pytest.fixture
    def bunraku_site(request: pytest.FixtureRequest) -> Site:
        """The control repository or module that the test's file lies in."""
        return Site.around(request.path)
