"""`backup`, `restore` and `migrate`."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from bunraku_ca.chain import crl_number, load_crls
from bunraku_catalog.errors import BunrakuError
from bunraku_server.data.folder import DataDir
from bunraku_server.settings import DataSettings, ServerSettings
from support import PROJECT
from support.moving import all_rows, origin
from support.postgres import new_database, private_postgres
from support.server import back_up, bucket_url, eventually, notices, post_catalog, put_report, running_server

SAMPLE = PROJECT / "tests/formats/backup-1.zip"
SITE = "node 'web' { @@notify { 'key': message => Sensitive('hunter2') } } node default { Notify <<| |>> }"
# With a key and no records, a server would found a new CA that knows no revocation.
KILLED_AFTER_THE_KEY = """
import os, signal
from bunraku.cli import main
from bunraku_ca import keys

def write_and_die(*given, write=keys.write_secret, **named):
    write(*given, **named)
    os.kill(os.getpid(), signal.SIGKILL)

keys.write_secret = write_and_die
main()
"""


@pytest.fixture(scope="module")
def postgres():
    with private_postgres() as url:
        yield url


@pytest.fixture
def restored(bunraku, tmp_path):
    (tmp_path / "data/ca").mkdir(parents=True)  # As in the image.
    bunraku("restore", SAMPLE, "--data-dir", tmp_path / "data")
    return tmp_path / "data"


def test_a_backup_of_a_busy_server_gives_one_that_its_agents_trust(bunraku, old_ca, data, tmp_path):
    file, content, done, reports = tmp_path / "backup.zip", os.urandom(3000), threading.Event(), []
    with running_server(data[1]) as server, ThreadPoolExecutor() as pool:
        (server.environments / "production/manifests/site.pp").write_text(SITE)
        identity = server.identity("lb")
        web = server.client(old_ca.identity("web"))
        assert [post_catalog(web, "web").status_code, back_up(web, content).status_code] == [200, 200]

        def report():
            while not done.is_set():
                reports.append(put_report(web, "web").raise_for_status())

        reporting = pool.submit(report)
        acknowledged = eventually(lambda: len(reports))
        try:
            bunraku("backup", file, *data)
        finally:
            done.set()
        reporting.result()
        latecomer = server.identity("late")
        (late,) = json.loads(bunraku("ca", "list", "late", "--json", *data).out)
        assert "is in use" in bunraku("migrate", *data, "--database-url", "postgresql://127.0.0.1:1/x", status=1).err

    assert file.stat().st_mode & 0o777 == 0o600
    names = zipfile.ZipFile(file).namelist()
    assert "files/server.json" in names and (data[1] / "cache").exists() and "cache" not in str(names)
    bunraku("restore", file, "--data-dir", tmp_path / "new")
    secrets = ("ca/ca_key.pem", "ssl/private_keys/puppet.pem", "server.json", "bunraku.db")
    assert {(tmp_path / "new" / name).stat().st_mode & 0o777 for name in secrets} == {0o600}
    rows = all_rows(f"sqlite:///{tmp_path}/new/bunraku.db")
    assert len(rows["report_bodies"]) == len(rows["reports"]) >= acknowledged

    with running_server(tmp_path / "new", "--environmentpath", server.environments) as new:
        shutil.copy(old_ca.path / "ca_crt.pem", new.ssl / "certs/ca.pem")  # What its clients verify it with.
        assert notices(post_catalog(new.client(identity), "lb")) == {"key": "hunter2"}
        assert new.client(old_ca.identity("web")).get(bucket_url(content)).content == content
        assert post_catalog(new.client(old_ca.identity("retired")), "retired").status_code == 403
        assert post_catalog(new.client(latecomer), "late").status_code == 200
        bunraku("ca", "revoke", "late", "--data-dir", new.data_dir)
        assert post_catalog(new.client(latecomer), "late").status_code == 403
    (signed,) = json.loads(bunraku("ca", "sign", "waiting", "--json", "--data-dir", new.data_dir).out)
    assert signed["serial_number"] > late["serial_number"]


def test_a_restored_server_does_not_go_on_with_the_old_database(bunraku, restored, tmp_path):
    old, new = f"sqlite:///{restored}/bunraku.db", tmp_path / "new"
    bunraku("restore", SAMPLE, "--data-dir", new)

    def start(url):
        with DataDir(DataSettings(data_dir=new, database_url=url), server=ServerSettings()) as data:
            return data.engine.url.database

    for url in (old, "postgresql://bunraku:hunter2@127.0.0.1:1/old"):
        with pytest.raises(BunrakuError, match=f"was restored to sqlite:///{new}/bunraku.db") as refused:
            start(url)
        assert "hunter2" not in str(refused.value)
    assert start(None) == f"{new}/bunraku.db"
    assert start(old) == f"{restored}/bunraku.db"  # Once it has run, its database may move.


def test_a_newer_revocation_list_keeps_names_revoked(bunraku, restored, old_ca, tmp_path):
    bunraku("ca", "generate", "late", "--ssldir", tmp_path / "late", "--data-dir", restored)
    bunraku("ca", "revoke", "web", "late", "--data-dir", restored)
    with DataDir(DataSettings(data_dir=restored)) as data:
        late, newer = data.authority.certificate("late"), data.authority.crls().pem
    (tmp_path / "crl.pem").write_bytes(newer.replace("\n", "\r\n").encode("utf-8-sig"))

    words = "restore", SAMPLE, "--data-dir", tmp_path / "new", "--revocations"
    assert "no revocation list of the backup's CA" in bunraku(*words, old_ca.path / "ca_crl.pem", status=1).err
    assert "No such file" in bunraku(*words, tmp_path / "missing.pem", status=1).err
    bunraku(*words, tmp_path / "crl.pem")
    with DataDir(DataSettings(data_dir=tmp_path / "new")) as data:
        assert [each.name for each in data.authority.statuses("revoked")] == ["retired", "web"]
        assert data.authority.standing("late", late).revoked
        before, after = load_crls(newer)[0], load_crls(data.authority.crls().pem)[0]
    assert {entry.serial_number for entry in after} == {entry.serial_number for entry in before}
    assert crl_number(after) > crl_number(before)


def test_nothing_is_overwritten(bunraku, restored, tmp_path):
    (tmp_path / "taken.zip").write_text("mine")
    assert "not overwritten" in bunraku("backup", tmp_path / "taken.zip", "--data-dir", restored, status=1).err
    assert "is not empty" in bunraku("restore", SAMPLE, "--data-dir", restored, status=1).err
    in_use = ("--data-dir", tmp_path / "other", "--database-url", f"sqlite:///{restored}/bunraku.db")
    assert "is not empty" in bunraku("restore", SAMPLE, *in_use, status=1).err
    assert ((tmp_path / "taken.zip").read_text(), os.listdir(tmp_path / "other")) == ("mine", [])
    assert "web" in bunraku("node", "status", "--data-dir", restored).out


def test_a_damaged_database_is_named(bunraku, restored, tmp_path):
    with closing(sqlite3.connect(restored / "bunraku.db")) as database:
        query = "select rootpage - 1, page_size from sqlite_master, pragma_page_size where name = 'nodes'"
        page, size = database.execute(query).fetchone()
    with open(restored / "bunraku.db", "r+b") as file:
        file.seek(page * size)
        file.write(b"\xff" * size)
    assert "malformed. Restore it" in bunraku("backup", tmp_path / "new", "--data-dir", restored, status=1).err


def test_a_dash_is_not_taken_for_a_files_name(bunraku, restored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "name a file" in bunraku("backup", "-", "--data-dir", restored, status=1).err
    assert os.listdir() == ["data"]


def stating(**changes):
    return lambda text: json.dumps(json.loads(text) | changes)


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("manifest.json", stating(format=99, tables=None), "from a newer release"),
        ("manifest.json", stating(revision="9999"), "from a newer release"),
        ("manifest.json", lambda _: "[]", "manifest.json cannot be read"),
        ("files/ssl/../../escaped.pem", lambda _: "x", "which no backup does"),
        ("files/ca/ca_key.pem", None, "lacks files/ca/ca_key.pem"),
        (
            "files/ca/ca_key.pem",
            lambda _: zipfile.ZipFile(SAMPLE).read("files/ssl/private_keys/puppet.pem"),
            "key is not",
        ),
        ("tables/ca_revocations.jsonl", lambda _: "", "ca_revocations has 0 rows"),
        ("tables/reports.jsonl", lambda text: text[:20], "row 1 of its table reports"),
        ("tables/nodes.jsonl", lambda text: text.replace(b'"web"', b"null"), "cannot fill the database"),
    ],
)
def test_a_bad_backup_is_refused_and_leaves_nothing(bunraku, tmp_path, member, change, cause):
    with zipfile.ZipFile(SAMPLE) as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        contents = {name: good.read(name) for name in good.namelist()}
        original = contents.pop(member, None)
        for name, content in (contents | ({member: change(original)} if change else {})).items():
            bad.writestr(name, content)
    assert cause in bunraku("restore", tmp_path / "bad.zip", "--data-dir", tmp_path / "data", status=1).err
    assert [path.name for path in tmp_path.rglob("*") if path.name != "data"] == ["bad.zip"]


def test_a_backup_that_was_cut_short_is_refused(bunraku, tmp_path):
    (tmp_path / "cut.zip").write_bytes(SAMPLE.read_bytes()[:-100])
    assert "not a whole backup" in bunraku("restore", tmp_path / "cut.zip", "--data-dir", tmp_path / "d", status=1).err


@pytest.mark.parametrize("command", ["restore", "ca import"])
def test_a_folder_that_was_left_half_filled_is_not_opened(bunraku, old_ca, tmp_path, command):
    flags = ("--data-dir", tmp_path / "data")
    words = (*command.split(), SAMPLE if command == "restore" else old_ca.path, *flags)
    assert subprocess.run([sys.executable, "-c", KILLED_AFTER_THE_KEY, *words]).returncode == -signal.SIGKILL
    assert (tmp_path / "data/ca/ca_key.pem").exists()
    with pytest.raises(BunrakuError, match="was killed while it filled"):
        DataDir(DataSettings(data_dir=tmp_path / "data"), server=ServerSettings(certname="puppet"))
    assert "empty that folder" in bunraku(*words, status=1).err

    shutil.rmtree(tmp_path / "data")
    bunraku(*words)
    assert "waiting" in bunraku("ca", "list", *flags).out


@pytest.mark.needs("postgresql")
def test_every_row_survives_sqlite_to_postgresql_and_back(bunraku, restored, postgres, tmp_path):
    url, rows = new_database(postgres), all_rows(f"sqlite:///{restored}/bunraku.db")
    data = ("--data-dir", restored)
    # A start that came before the move.
    assert "bunraku migrate" in bunraku("ca", "list", *data, "--database-url", url, status=1).err
    bunraku("migrate", *data, "--database-url", url)
    assert all_rows(url) == rows
    assert [path.name for path in restored.glob("bunraku.db*")] == ["bunraku.db.migrated"]
    assert "already uses PostgreSQL" in bunraku("migrate", *data, "--database-url", url, status=1).err

    bunraku("backup", tmp_path / "backup.zip", *data)
    bunraku("restore", tmp_path / "backup.zip", "--data-dir", tmp_path / "back")
    assert all_rows(f"sqlite:///{tmp_path}/back/bunraku.db") == rows
    assert json.loads((tmp_path / "back/server.json").read_text())["database_url"] is None
    refused = bunraku("migrate", "--data-dir", tmp_path / "back", "--database-url", url, status=1).err
    assert "is not empty" in refused and url.split(":")[2].partition("@")[0] not in refused
    assert (tmp_path / "back/bunraku.db").exists()

    with DataDir(DataSettings(data_dir=restored)) as moved:  # New rows must not take the ids of old ones.
        moved.pdb.submit("replace facts", 5, origin("new") | {"values": {"fresh": 1}})
        assert (moved.engine.name, moved.pdb.latest_facts("new")) == ("postgresql", {"fresh": 1})


@pytest.mark.needs("postgresql")
def test_a_backup_restores_to_postgresql(bunraku, restored, postgres, tmp_path):
    url = new_database(postgres)
    bunraku("restore", SAMPLE, "--data-dir", tmp_path / "other", "--database-url", url)
    both = all_rows(url), all_rows(f"sqlite:///{restored}/bunraku.db")
    for entry in (entry for rows in both for entry in rows["bucket_entries"]):
        del entry["stored"]  # The time of each one's upgrade.
    assert [len(rows.pop("exports_version")) for rows in both] == [1, 1]  # Each upgrade draws its own token.
    assert both[0] == both[1]
