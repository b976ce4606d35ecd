"""Servers on one PostgreSQL give the same generated passwords, or an error."""

import re
import shutil

import pytest

from bunraku.cli import main
from support import PROJECT
from support.postgres import new_database, private_postgres
from support.server import notices, post_catalog, running_server, write_files

pytestmark = [pytest.mark.cluster, pytest.mark.needs("postgresql"), pytest.mark.needs("ruby")]

# It would hide an error that Ruby can rescue.
KEEP = """
Puppet::Functions.create_function(:keep) do
  def keep(name)
    file = File.join(Puppet[:vardir], name)
    File.write(file, Random.new.rand(10**12).to_s) unless File.exist?(file)
    File.read(file)
  rescue Exception
    'rescued'
  end
end
"""
SITE = """
node 'db' { notify { password: message => keep('password') } }
node 'curious' { notify { path: message => inline_template('<%= File.basename(Puppet[:vardir]) %>') } }
node default { notify { plain: } }
"""


@pytest.fixture(scope="module")
def postgres():
    with private_postgres() as url:
        yield url


@pytest.fixture
def url(postgres):
    return new_database(postgres)


@pytest.fixture
def start(url, tmp_path):
    code = {"production/lib/puppet/functions/keep.rb": KEEP, "production/manifests/site.pp": SITE}
    flags = "--database-url", url, "--environmentpath", write_files(tmp_path / "environments", code)

    def running(name, *more):
        if name != "a":
            shutil.copytree(tmp_path / "a/ca", tmp_path / name / "ca", dirs_exist_ok=True)
        return running_server(tmp_path / name, *flags, "--certname", f"server-{name}", *more)

    return running


def test_only_the_vardir_that_was_first_written_is_used(start, tmp_path):
    with start("a") as a:
        db, curious, other = map(a.identity, ("db", "curious", "other"))
        with start("b") as b:
            for server in (b, a):
                assert notices(post_catalog(server.client(curious), "curious")) == {"path": "vardir"}
            first = notices(post_catalog(a.client(db), "db"))
            refused = post_catalog(b.client(db), "db")
            assert refused.status_code == 500
            assert "the vardir that server-a first used, and server-b has another" in refused.text
            assert not (tmp_path / "b/vardir/password").exists()
            assert notices(post_catalog(b.client(other), "other")) == {"plain": None}

            # As the message says to, when the first folder is lost.
            identity, file = re.search(r"write (\w+) in the file (\S+)", refused.text).groups()
            (tmp_path / "b/vardir" / file).write_text(f"{identity}\r\n")
            assert notices(post_catalog(b.client(db), "db")) == {
                "password": (tmp_path / "b/vardir/password").read_text()
            }

    write_files(tmp_path, {"shared.toml": f"[server.puppet_settings]\nvardir = '{tmp_path}/a/vardir'"})
    with start("b", "--config", tmp_path / "shared.toml") as b:
        assert notices(post_catalog(b.client(db), "db")) == first


def test_passwords_that_were_brought_along_count_through_a_move_and_a_restore(start, url, postgres, tmp_path):
    def run(*words, folder="a"):
        assert main([*map(str, words), "--data-dir", str(tmp_path / folder)]) == 0

    run("restore", PROJECT / "tests/formats/backup-1.zip")
    write_files(tmp_path, {"a/vardir/password": "old"})
    with running_server(tmp_path / "a") as alone:
        db = alone.identity("db")
    run("migrate", "--database-url", url)
    with start("b") as b:
        assert "the vardir that puppet first used" in post_catalog(b.client(db), "db").text

    elsewhere = new_database(postgres)
    run("backup", tmp_path / "backup.zip")
    run("restore", tmp_path / "backup.zip", "--database-url", elsewhere, folder="c")
    with start("c", "--database-url", elsewhere) as c:
        assert notices(post_catalog(c.client(db), "db")) == {"password": "old"}
