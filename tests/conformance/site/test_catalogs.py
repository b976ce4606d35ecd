"""Each node of the site gets the catalog that stock Puppet compiles for it."""

import pytest

from conformance.catalogs import catalog_difference, compile_by_command
from conformance.site.recordings import NODES, job_for, stock_catalogs

pytestmark = [pytest.mark.site, pytest.mark.needs("isolated", "stock")]


@pytest.fixture(scope="module")
def expected(request):
    """Stock's catalogs for the nodes that were selected, from one start of Puppet."""
    return stock_catalogs([item.callspec.params["node"] for item in request.session.items if item.path == request.path])


@pytest.mark.parametrize("node", NODES)
def test_node(expected, node):
    found = catalog_difference(expected[node], compile_by_command(job_for(node), 7))
    assert not found, found
