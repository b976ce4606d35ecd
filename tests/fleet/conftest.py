import pytest
from sqlalchemy import delete, select

from bunraku_pdb.tables import nodes
from bunraku_server.data.folder import DataDir
from bunraku_server.fleet.tables import metadata
from bunraku_server.settings import DataSettings, ServerSettings
from support.postgres import private_postgres

ON_POSTGRESQL = pytest.param("postgresql", marks=[pytest.mark.query, pytest.mark.needs("postgresql")])


@pytest.fixture(scope="package", params=["sqlite", ON_POSTGRESQL])
def opened(request, tmp_path_factory):
    def open_data(url):
        settings = DataSettings(data_dir=tmp_path_factory.mktemp("data"), database_url=url)
        return DataDir(settings, server=ServerSettings(certname="puppet"))

    if request.param == "sqlite":
        with open_data(None) as data:
            yield data
    else:
        with private_postgres() as url, open_data(url) as data:
            yield data


@pytest.fixture
def data(opened):
    """A server's data with no nodes, and no server."""
    yield opened
    with opened.engine.connect() as connection:
        certnames = connection.scalars(select(nodes.c.certname)).all()
    for certname in certnames:
        opened.pdb.purge(certname)
    with opened.engine.execution_options(write=True).begin() as connection:
        for table in metadata.tables.values():
            connection.execute(delete(table))
