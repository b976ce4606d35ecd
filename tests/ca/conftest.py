import shutil

import pytest

from bunraku_ca import keys
from bunraku_ca.authority import Authority, create_authority
from bunraku_ca.settings import AuthoritySettings
from bunraku_migrations.database import open_database


@pytest.fixture(scope="session")
def founded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("authority")
    keys.write_key(folder / "ca/key.pem", keys.new_key(2048), replace=False)
    engine = open_database(f"sqlite:///{folder}/db")
    create_authority(engine, folder / "ca/key.pem", "test", AuthoritySettings())
    engine.dispose()
    return folder


@pytest.fixture
def engine(founded, tmp_path):
    shutil.copy(founded / "db", tmp_path / "db")
    engine = open_database(f"sqlite:///{tmp_path}/db")
    yield engine
    engine.dispose()


@pytest.fixture
def key_file(founded):
    return founded / "ca/key.pem"


@pytest.fixture
def open_authority(engine, key_file):
    return lambda **settings: Authority(engine, key_file, AuthoritySettings(**settings))
