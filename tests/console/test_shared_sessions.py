"""Sessions among the servers of a cluster, in an outage, after a restore, and when a page has a bug."""

import contextlib
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from support import BUNRAKU
from support.console import post_form, running_console
from support.postgres import crashed, private_postgres

pytestmark = pytest.mark.console

PAGE = "/no-such-page"


@pytest.mark.needs("postgresql")
def test_servers_share_links_and_sessions_and_outlast_an_outage(tmp_path):
    with private_postgres() as url, running_console(tmp_path / "a", "--database-url", url) as first:
        shutil.copytree(first.data_dir / "ca", tmp_path / "b/ca")
        with running_console(tmp_path / "b", "--database-url", url, "--certname", "second") as second:
            link = first.link()
            clients = [server.stranger() for server in (first, second) * 4]
            with ThreadPoolExecutor(len(clients)) as pool:
                replies = pool.map(httpx.Client.get, clients, [first.on_loopback(link), second.on_loopback(link)] * 4)
                assert sorted(reply.status_code for reply in replies) == [303] + [410] * 7

            client = first.signed_in()
            assert client.get(second.console_url + PAGE).status_code == 404
            with crashed(url):
                reply = client.get(PAGE)
                assert (reply.status_code, "The server cannot answer now" in reply.text) == (503, True)
                assert "127.0.0.1" not in reply.text and "content-security-policy" in reply.headers
                assert first.stranger().get(link).status_code == 503
                assert client.get("/static/console.css").status_code == 200
            assert 'error="the database failed' in first.log

            cookies = httpx.Cookies(client.cookies)
            assert post_form(client, f"{second.console_url}/sign-out").status_code == 303
            client.cookies = cookies
            assert client.get(PAGE).status_code == 303


def test_a_restore_revives_no_link_and_no_session(tmp_path):
    with running_console(tmp_path / "old") as old:
        cookies, link = old.signed_in().cookies, old.link()
        assert old.command("backup", tmp_path / "backup.zip").returncode == 0
    subprocess.run([BUNRAKU, "restore", tmp_path / "backup.zip", "--data-dir", tmp_path / "new"], check=True)
    with running_console(tmp_path / "new") as new:
        client = new.stranger()
        client.cookies = cookies
        assert (client.get(PAGE).status_code, client.get(new.on_loopback(link)).status_code) == (303, 410)


def test_a_bug_gives_a_plain_page_and_a_logged_traceback(tmp_path):
    with running_console(tmp_path / "data") as server:
        client = server.signed_in()
        with contextlib.closing(sqlite3.connect(server.data_dir / "bunraku.db", timeout=30)) as database, database:
            database.execute("UPDATE console_sessions SET idle_timeout = '99999999 is no number'")
        reply = client.get(PAGE)
        assert (reply.status_code, "met a bug of its own" in reply.text, "TypeError" in reply.text) == (
            500,
            True,
            False,
        )
        assert "content-security-policy" in reply.headers
        assert "a bug stopped a page of the console\nTraceback" in server.log
