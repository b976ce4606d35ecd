"""The filebucket shares the store's database and its record of uptime."""

import hashlib
import sqlite3
import time

import pytest
from sqlalchemy import select, text

from bunraku_migrations.database import connect, migrating, open_database, upgrade
from bunraku_pdb.uptime import Horizon
from bunraku_server.data.health import Health
from bunraku_server.errors import NoRoom, Unwell
from bunraku_server.files.bucket import Bucket
from bunraku_server.files.bucket_tables import contents, entries
from support.store import facts, store_on

QUOTA = 30_000


def entry(owner, content):
    return owner, "sha256", hashlib.sha256(content).hexdigest(), "etc/motd"


def stored_before(seconds):
    return Horizon(int(seconds * 1000), ())


def kept(engine):
    with engine.connect() as connection:
        return sorted(connection.scalars(select(contents.c.content)))


@pytest.fixture
def bucket(engine):
    with engine.begin() as connection:
        connection.execute(entries.delete())
        connection.execute(contents.delete())
    return Bucket(engine)


def test_each_node_has_a_quota(bucket):
    first, second = b"1" * 20_000, b"2" * 20_000
    for _ in range(2):
        bucket.put(*entry("a", first), first, QUOTA)
    with pytest.raises(NoRoom, match="bucket_quota"):
        bucket.put(*entry("a", second), second, QUOTA)
    bucket.put(*entry("b", second), second, QUOTA)
    assert bucket.get(*entry("a", first)) == first


def test_emptying_a_bucket_keeps_what_another_node_stored_too(bucket, engine):
    for owner, content in (("a", b"own"), ("a", b"shared"), ("b", b"shared")):
        bucket.put(*entry(owner, content), content, QUOTA)
    bucket.empty("a")
    assert (bucket.knows("a"), bucket.knows("b"), kept(engine)) == (False, True, [b"shared"])


def test_a_lifetime_starts_again_with_each_backup(bucket, engine):
    for content in (b"old", b"asked for", b"sent again"):
        bucket.put(*entry("a", content), content, QUOTA)
    with engine.begin() as connection:
        connection.execute(entries.update().values(stored=1000))
    assert bucket.renew(*entry("a", b"asked for"))
    bucket.put(*entry("a", b"sent again"), b"sent again", QUOTA)
    assert [bucket.prune_step(stored_before(2000)) for _ in range(2)] == [True, False]
    assert kept(engine) == [b"asked for", b"sent again"]


def test_the_lifetime_of_an_older_releases_files_starts_at_the_upgrade(kind, new_url):
    url = new_url(kind)
    old = connect(url)
    with migrating(old) as connection:
        upgrade(connection, "0002")
        connection.execute(contents.insert().values(sha256="s", content=b"saved"))
        connection.execute(text("INSERT INTO bucket_entries VALUES ('{md5}m', 'a', 'p', 's', 1000)"))
    old.dispose()
    before = time.time() - 1
    engine = open_database(url)
    assert not Bucket(engine).prune_step(stored_before(before))
    assert Bucket(engine).size("a", "md5", "m", "p") == 5
    engine.dispose()


def test_a_refused_write_fails_the_health_check(kind, new_url):
    engine = open_database(new_url(kind))
    health = Health(engine, store_on(engine))
    health.check()
    refuse = "PRAGMA max_page_count=1" if kind == "sqlite" else "SET TRANSACTION READ ONLY"
    with pytest.raises(Exception, match=r"full|read-only"), engine.execution_options(write=True).begin() as connection:
        connection.execute(text(refuse))
        connection.execute(contents.insert().values(sha256="s", content=bytes(100_000)))
    with pytest.raises(Unwell):
        health.check()
    engine.dispose()


def test_facts_that_sqlite_has_no_room_for_fail_the_health_check(new_url):
    engine = open_database(new_url("sqlite"))
    pdb = store_on(engine)
    health = Health(engine, pdb)
    with engine.connect() as connection:  # The pool has no other, so the store gets this one.
        connection.execute(text("PRAGMA max_page_count=1"))
    with pytest.raises(sqlite3.OperationalError, match="full"):
        pdb.submit(*facts("a", {"long": "x" * 100_000}))
    with pytest.raises(Unwell):
        health.check()
    assert pdb.latest_facts("a") is None
    engine.dispose()
