import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, text

import bunraku_ca.tables
import bunraku_pdb.tables
import bunraku_server.data.cluster_vardir
import bunraku_server.deploy.tables
import bunraku_server.files.bucket_tables
import bunraku_server.fleet.jobs.tables
import bunraku_server.fleet.rollouts.tables
import bunraku_server.fleet.tables
from bunraku_migrations.database import REVISIONS, SCRIPTS, DatabaseError, open_database
from support.postgres import new_database, private_postgres

MODELS = [
    bunraku_pdb.tables.metadata,
    bunraku_ca.tables.metadata,
    bunraku_server.files.bucket_tables.metadata,
    bunraku_server.data.cluster_vardir.metadata,
    bunraku_server.deploy.tables.metadata,
    bunraku_server.fleet.jobs.tables.metadata,
    bunraku_server.fleet.rollouts.tables.metadata,
    bunraku_server.fleet.tables.metadata,
]
OPEN = (
    "import sys; from bunraku_migrations.database import *; open_database(sys.argv[1]); print('alembic' in sys.modules)"
)


@pytest.fixture(scope="module")
def postgres():
    with private_postgres() as url:
        yield url


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.needs("postgresql"))])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/data.db"
    return new_database(request.getfixturevalue("postgres"))


def test_the_models_equal_the_revisions(url):
    engine = open_database(url)

    def applies(item, _name, _kind, _reflected, _counterpart):
        return item.info.get("only_on", engine.name) == engine.name

    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts={"include_object": applies}), MODELS) == []
        # Alembic compares no primary keys.
        for table in (table for model in MODELS for table in model.sorted_tables):
            key = inspect(connection).get_pk_constraint(table.name)["constrained_columns"]
            assert key == table.primary_key.columns.keys()
    engine.dispose()


def test_files_are_named_by_their_revisions_in_order():
    config = Config()
    config.set_main_option("script_location", str(SCRIPTS))
    assert [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()] == REVISIONS[::-1]


def test_servers_may_start_together(url):
    with ThreadPoolExecutor(3) as pool:
        engines = list(pool.map(open_database, [url] * 3))
    for engine in engines:
        with engine.connect() as connection:
            assert connection.scalars(text("SELECT version_num FROM alembic_version")).all() == REVISIONS[-1:]
        engine.dispose()


def test_a_current_database_opens_without_alembic(tmp_path):
    url = f"sqlite:///{tmp_path}/data.db"
    open_database(url).dispose()
    assert subprocess.check_output([sys.executable, "-c", OPEN, url], text=True) == "False\n"


def test_a_database_from_a_newer_release_is_refused(url):
    engine = open_database(url)
    with engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(DatabaseError, match="schema 9999, from a newer release"):
        open_database(url)
    with engine.connect() as connection:
        assert connection.scalar(text("SELECT version_num FROM alembic_version")) == "9999"
    engine.dispose()


def test_a_refused_file_is_untouched(tmp_path):
    newer, other = tmp_path / "newer.db", tmp_path / "other.db"
    with closing(sqlite3.connect(newer)) as connection:
        connection.executescript("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    other.write_bytes(b"not a database" * 100)
    for file, cause in ((newer, "newer release"), (other, "not a database")):
        before = file.read_bytes()
        with pytest.raises(DatabaseError, match=cause):
            open_database(f"sqlite:///{file}")
        assert file.read_bytes() == before


def test_sqlite_is_private_and_durable_on_request(tmp_path):
    engine = open_database(f"sqlite:///{tmp_path}/data.db")
    levels = []
    for durable in (False, True, False):
        with engine.execution_options(write=True, durable=durable).begin() as connection:
            levels.append(connection.exec_driver_sql("PRAGMA synchronous").scalar())
    assert levels == [1, 2, 1]
    assert {file.name: file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == dict.fromkeys(
        ("data.db", "data.db-wal", "data.db-shm"), 0o600
    )
    engine.dispose()


@pytest.mark.parametrize("bad", ["mysql://a:hunter2@127.0.0.1/b", "hunter2", "sqlite://"])
def test_a_bad_url_is_refused_without_being_repeated(bad):
    with pytest.raises(DatabaseError, match="sqlite:///FILE") as refusal:
        open_database(bad)
    assert "hunter2" not in str(refusal.value)


def test_a_password_with_a_bare_at_sign_is_not_taken_for_the_host():
    with pytest.raises(DatabaseError, match="%40") as refusal:
        open_database("postgresql://bunraku:hun@127.0.0.1/ter2@127.0.0.1/bunraku")
    assert "ter2" not in str(refusal.value)


@pytest.mark.needs("postgresql")
def test_postgresql_refusals_name_the_cause_but_no_password(postgres):
    with pytest.raises(DatabaseError, match="password authentication failed") as refusal:
        open_database("postgresql://bunraku:hunter2@" + postgres.partition("@")[2])
    assert "hunter2" not in str(refusal.value)
    with pytest.raises(DatabaseError, match="encoding UTF8"):
        open_database(new_database(postgres, "TEMPLATE template0 LOCALE_PROVIDER libc ENCODING LATIN1 LOCALE 'C'"))
