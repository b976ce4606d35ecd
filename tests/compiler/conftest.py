import pytest

from support.compiling import Site


@pytest.fixture
def new_site(tmp_path):
    sites = []

    def make(**settings):
        sites.append(Site(tmp_path / str(len(sites)), **settings))
        return sites[-1]

    yield make
    for each in sites:
        each.compiler.close()


@pytest.fixture
def site(new_site):
    return new_site()
