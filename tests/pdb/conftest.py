import contextlib

import pytest

from bunraku_migrations.database import open_database
from support.postgres import new_database, private_postgres
from support.store import fleet, store_on

DATABASES = ["sqlite", pytest.param("postgresql", marks=pytest.mark.needs("postgresql"))]


@pytest.fixture(scope="session")
def postgres():
    with private_postgres() as url:
        yield url


@pytest.fixture(scope="session")
def new_url(request, tmp_path_factory):
    def make(kind):
        if kind == "sqlite":
            return f"sqlite:///{tmp_path_factory.mktemp('store')}/store.db"
        return new_database(request.getfixturevalue("postgres"))

    return make


@pytest.fixture(scope="session")
def opened(new_url):
    """Gives an engine by kind and purpose, the same one each time."""
    engines = {}
    with contextlib.ExitStack() as stack:

        def open_once(kind, purpose, commands=()):
            if (kind, purpose) not in engines:
                engines[kind, purpose] = engine = open_database(new_url(kind))
                stack.callback(engine.dispose)
                for command in commands:
                    store_on(engine).submit(*command)
            return engines[kind, purpose]

        yield open_once


@pytest.fixture(params=DATABASES)
def kind(request):
    return request.param


@pytest.fixture
def engine(kind, opened):
    """With empty tables."""
    from bunraku_pdb.tables import metadata

    engine = opened(kind, "scratch")
    with engine.begin() as connection:
        for table in reversed(metadata.sorted_tables):
            connection.execute(table.delete())
    return engine


@pytest.fixture
def pdb(engine):
    return store_on(engine)


@pytest.fixture
def fleet_engine(kind, opened):
    """Holds the fleet, and is only read."""
    return opened(kind, "fleet", fleet())


@pytest.fixture
def filled(fleet_engine):
    return store_on(fleet_engine)
