"""pypuppetdb, and Puppetboard in Chromium, on a server filled by real runs of both agents.

With SCREENSHOTS set to a folder, it saves each page there.
"""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pypuppetdb
import pytest
from playwright.sync_api import expect, sync_playwright

from support import BUNRAKU
from support.server import eventually, free_port, running_server

pytestmark = [pytest.mark.clients, pytest.mark.needs("isolated", "stock", "chromium")]

WEB, DB, STOCK = (f"{name}.example.test" for name in ("web1", "db1", "stock1"))
SITE = """
class base {
  file { "/srv/${trusted['hostname']}.conf": content => "name = ${trusted['certname']}\\n" }
  @@host { $trusted['certname']: ip => '192.0.2.1' }
}
class database {
  exec { 'migrate': command => '/bin/false' } -> notify { 'migrated': }
}
node 'db1.example.test' { include base, database }
node default { include base }
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clients")
    (folder / "code/production/manifests").mkdir(parents=True)
    (folder / "code/production/manifests/site.pp").write_text(SITE)
    flags = ["--environmentpath", folder / "code", "--read-only-clients", "puppetboard"]
    with running_server(folder / "data", *flags) as server:
        for name, status in ((WEB, 2), (DB, 6), (STOCK, 2), (WEB, 0)):
            own = ["--ssldir", folder / name / "ssl", "--vardir" if name == STOCK else "--data-dir", folder / name]
            where = ["--server", "localhost", "--serverport", str(server.port), "--certname", name]
            command = ["puppet" if name == STOCK else BUNRAKU, "agent", "--test", *where, *own]
            run = subprocess.run(command, capture_output=True, text=True)
            assert run.returncode == status, run.stdout + run.stderr
        yield server


@pytest.fixture(scope="module")
def connection(server):
    identity = str(server.identity("puppetboard"))
    authority = str(server.ssl / "certs/ca.pem")
    return {
        "host": "localhost",
        "port": server.port,
        "ssl_verify": authority,
        "ssl_key": identity,
        "ssl_cert": identity,
    }


@pytest.fixture(scope="module")
def board(connection, tmp_path_factory):
    settings, port = tmp_path_factory.mktemp("board") / "settings.py", free_port()
    settings.write_text(
        "PUPPETDB_HOST, PUPPETDB_PORT = {host!r}, {port}\nPUPPETDB_SSL_VERIFY = {ssl_verify!r}\n"
        "PUPPETDB_KEY = PUPPETDB_CERT = {ssl_key!r}\nSECRET_KEY = 'only for this test'\n"
        "OFFLINE_MODE = ENABLE_CATALOG = True\n".format(**connection)
    )
    command = [sys.executable, "-m", "flask", "--app", "puppetboard.app", "run", "-h", "127.0.0.1", "-p", str(port)]

    def answers():
        assert process.poll() is None, "Puppetboard did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, env=os.environ | {"PUPPETBOARD_SETTINGS": str(settings)}) as process:
        try:
            eventually(answers)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, board, request):
    expect.set_options(timeout=60_000)
    with browser.new_page(base_url=board, viewport={"width": 1280, "height": 620}) as page:
        failures = []
        page.on("response", lambda reply: reply.status >= 500 and failures.append(reply.url))
        yield page
        page.wait_for_load_state("networkidle")
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{request.node.name.removeprefix('test_')}.png"))
        assert failures == []


def row(page, text):
    return page.locator("tbody tr", has_text=text)


def test_pypuppetdb(connection):
    db = pypuppetdb.connect(**connection)
    statuses = {node.name: node.status for node in db.nodes(with_status=True)}
    assert statuses == {WEB: "unchanged", DB: "failed", STOCK: "changed"}
    assert db.node(STOCK).fact("kernel").value == "Linux"
    assert [each.node for each in db.resources("File", "/srv/web1.conf")] == [WEB]
    assert {each.name for each in db.resources("Host") if each.exported} == {WEB, DB, STOCK}
    assert "Exec[migrate] - before - Notify[migrated]" in map(str, db.catalog(DB).get_edges())
    for name, expected in ((DB, ["failure", "skipped", "success"]), (STOCK, ["success"])):
        [report] = db.node(name).reports()
        assert sorted(event.status for event in report.events() if event.item["type"] != "Class") == expected
    assert [each.node for each in db.inventory(query='["=", "trusted.hostname", "db1"]')] == [DB]
    assert list(db.pql("reports[count()] {}")) == [{"count": 4}]
    assert "os" in db.fact_names()
    assert db.status()["state"] == "running"


def test_overview(page):
    page.goto("/*/")
    for text in ("1 node with status failed", "1 node with status changed", "3 Population"):
        expect(page.locator("body")).to_contain_text(text, use_inner_text=True, ignore_case=True)
    expect(row(page, DB)).to_contain_text("failed", ignore_case=True)


def test_nodes(page):
    page.goto("/nodes")
    for name, status in ((WEB, "unchanged"), (DB, "failed"), (STOCK, "changed")):
        expect(row(page, name).locator(".label").first).to_have_text(status, ignore_case=True)


def test_node(page):
    page.goto(f"/node/{WEB}")
    expect(page.locator("#reports_table tbody tr")).to_have_count(2)
    expect(row(page, "kernel").filter(has_text="Linux").first).to_be_visible()


def test_reports(page):
    page.goto("/reports")
    expect(row(page, "example.test")).to_have_count(4)


def test_report(page):
    page.goto(f"/reports/{DB}")
    row(page, DB).locator("a[href*='/report/']").first.click()
    expect(row(page, "Exec[migrate]").filter(has_text="notrun").first).to_be_visible()
    expect(row(page, "Applied catalog")).to_have_count(1)


def test_facts(page):
    page.goto("/facts")
    page.get_by_role("link", name="kernel", exact=True).click()
    expect(row(page, "Linux")).to_have_count(3)


def test_inventory(page):
    page.goto("/inventory")
    for name in ("web1", "db1", "stock1"):
        expect(row(page, name)).to_contain_text(os.uname().release)


def test_catalog(page):
    page.goto("/catalogs")
    row(page, DB).locator("a[href*='/catalog/']").first.click()
    expect(row(page, "Exec[migrate]").filter(has_text="Notify[migrated]")).to_contain_text("before")


def test_query(page):
    page.goto("/query")
    page.locator("textarea[name=query]").fill('nodes[certname] { resources { type = "Class" and title = "Database" } }')
    page.get_by_text("Submit", exact=True).click()
    expect(row(page, "example.test")).to_have_text([DB])
