"""Links, sessions, and the gate before every page."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from support import BUNRAKU
from support.console import COOKIE, csrf_of, post_form, running_console
from support.server import eventually, running_server

pytestmark = pytest.mark.console

LINKS, SESSIONS = "/bunraku/v1/console/links", "/bunraku/v1/console/sessions"
FETCH = {"X-Requested-With": "fetch"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
# It shows who is signed in, and depends on no data.
PAGE = "/no-such-page"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_console(tmp_path_factory.mktemp("sign-in") / "data", "--log-level", "debug") as running:
        yield running


def is_signed_in(client, **options):
    status = client.get(PAGE, **options).status_code
    assert status in (303, 401, 404)
    return status == 404


def sessions_of(server, name):
    return [each for each in server.admin.get(SESSIONS).raise_for_status().json() if each["name"] == name]


def audited(server, subject):
    entries = server.admin.get("/bunraku/v1/audit", params={"subject": subject}).json()
    return [(each["action"], each["actor"], each["via"]) for each in entries]


def remote(server, token, *words):
    flags = "--url", server.url, "--cacert", server.ssl / "certs/ca.pem"
    environment = os.environ | {"BUNRAKU_TOKEN": token}
    return subprocess.run([BUNRAKU, "console", *words, *flags], capture_output=True, text=True, env=environment)


def test_the_command_prints_a_link_that_signs_in_an_admin_once(server):
    made = server.command("console", "link", "--name", "first")
    assert re.fullmatch(rf"https://puppet:{server.console_port}/sign-in/link\?code=[\w-]{{43}}\n", made.stdout)
    assert re.fullmatch(r"This link signs in first as admin\. It works once, until \S+\.\n", made.stderr)
    link, client = server.on_loopback(made.stdout.strip()), server.stranger()
    reply = client.get(link)
    assert (reply.status_code, reply.headers["location"]) == (303, "/")
    name, *attributes = reply.headers["set-cookie"].lower().split("; ")
    assert name.startswith("__host-")
    assert set(attributes) == {"httponly", "secure", "samesite=lax", "path=/", "max-age=43201"}
    assert is_signed_in(client)
    assert [(each["role"], each["via"], each["client"]) for each in sessions_of(server, "first")] == [
        ("admin", "link", "127.0.0.1")
    ]
    again = server.stranger().get(link)
    assert (again.status_code, "set-cookie" in again.headers) == (410, False)
    assert "has been used, or has expired" in again.text and "bunraku console link" in again.text


def test_a_head_does_not_use_a_link_up(server):
    link = server.link()
    assert "set-cookie" not in server.stranger().head(link).headers
    assert server.stranger().get(link).status_code == 303


def test_one_of_a_race_gets_the_link(server):
    clients = [server.stranger() for _ in range(12)]
    for _ in range(5):
        link = server.link(name="racer")
        with ThreadPoolExecutor(len(clients)) as pool:
            replies = list(pool.map(httpx.Client.get, clients, [link] * len(clients)))
        assert sorted(reply.status_code for reply in replies) == [303] + [410] * 11


@pytest.mark.parametrize("query", ["", "?code=", "?code=wrong", "?code=%00%ff%F0%9F%94%91"])
def test_a_wrong_link_signs_nobody_in(server, query):
    assert server.stranger().get(f"/sign-in/link{query}").status_code == 410


@pytest.mark.parametrize("cookie", [b"", b"wrong", b"\xff\xfe", b'"\\000"'])
def test_a_wrong_cookie_is_a_strangers(server, cookie):
    assert not is_signed_in(server.stranger(), headers={"Cookie": COOKIE.encode() + b"=" + cookie})


def test_no_secret_is_logged_or_stored(server):
    link, client = server.link(name="secretive"), server.stranger()
    client.get(link)
    code, cookie, csrf = httpx.URL(link).params["code"], client.cookies[COOKIE], csrf_of(client)
    client.get("/last-page?q=hunter2")
    eventually(lambda: " console method=GET path=/last-page status=404 person=secretive client=127.0.0.1" in server.log)
    stored = b"".join(file.read_bytes() for file in server.data_dir.glob("bunraku.db*"))
    digest = hashlib.sha256(cookie.encode()).hexdigest()
    assert digest.encode() in stored
    for secret in (code, cookie, csrf, "hunter2"):
        assert secret not in server.log and secret.encode() not in stored
    assert not is_signed_in(server.stranger(), headers={"Cookie": f"{COOKIE}={digest}"})


def test_a_stranger_is_sent_to_sign_in_and_keeps_the_address(server):
    client = server.stranger()
    assert client.get("/").headers["location"] == "/sign-in"
    wanted = "/nodes/a%2Fb?health=failed&q=a%20b"
    location = client.get(wanted).headers["location"]
    assert (httpx.URL(location).path, httpx.URL(location).params["next"]) == ("/sign-in", wanted)
    assert "bunraku console link" in client.get(location).text
    assert server.signed_in().get(location).headers["location"] == wanted


@pytest.mark.parametrize("path", ["/openapi.json", "/docs", "/static", "/staticx/a", "/sign-in/", "/sign-in/other"])
def test_all_else_is_closed_to_a_stranger(server, path):
    assert server.stranger().get(path).status_code == 303


def test_static_files_are_open_and_nothing_beside_them(server):
    client = server.stranger()
    assert client.get("/static/console.css").status_code == 200
    assert client.get("/static/%2e%2e/gate.py").status_code == 404
    assert client.get("/static/a%00").status_code == 400
    assert client.post("/static/console.css").status_code == 401


def test_neither_a_token_nor_a_certificate_opens_the_console(server):
    assert server.admin.get(server.console_url + PAGE).status_code == 303
    assert server.bearer(server.token("no-browser", "admin")).get(server.console_url + PAGE).status_code == 303
    assert server.signed_in().get(server.url + SESSIONS).status_code == 403


@pytest.mark.parametrize(
    "target",
    ["https://example.com", "//example.com", "/\\example.com", "/\t/example.com", "nodes"],
)
def test_next_leads_to_no_other_site(server, target):
    assert server.signed_in().get("/sign-in", params={"next": target}).headers["location"] == "/"


def test_every_reply_has_the_protective_headers(server):
    stranger, person = server.stranger(), server.signed_in()
    pages = [stranger.get("/"), stranger.get("/sign-in"), stranger.post("/"), person.get(PAGE), person.post("/")]
    static = stranger.get("/static/console.js")
    for reply in (*pages, static):
        policy = reply.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'; script-src 'self';") and "unsafe" not in policy
        assert reply.headers["x-content-type-options"] == "nosniff"
        assert reply.headers["referrer-policy"] == "same-origin"
        assert reply.headers["cache-control"] == ("no-cache" if reply is static else "no-store")


def test_signing_out_ends_the_session_and_all_is_audited(server):
    client = server.signed_in("viewer", "leaver")
    copied = {"Cookie": f"{COOKIE}={client.cookies[COOKIE]}"}
    assert client.get("/sign-out").status_code == 405
    own = {"Origin": server.console_url, "Sec-Fetch-Site": "same-origin"}
    assert "You have signed out" in post_form(client, "/sign-out", headers=own, follow_redirects=True).text
    assert COOKIE not in client.cookies
    assert server.stranger().get(PAGE, headers=copied | FETCH).status_code == 401
    assert client.post("/sign-out").headers["location"] == "/sign-in"
    assert audited(server, "leaver") == [
        ("create-link", "puppet", "certificate"),
        ("sign-in", "leaver", "console"),
        ("end-session", "leaver", "console"),
    ]


def test_a_new_sign_in_ends_the_browsers_last_session(server):
    client = server.signed_in("admin", "changer")
    client.get(server.link("viewer", "changer"))
    assert [each["role"] for each in sessions_of(server, "changer")] == ["viewer"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.com"},
        {"Origin": "https://localhost:1"},
        {"Origin": "null"},
        {"Origin": "https://example.com", "X-Forwarded-Host": "example.com"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_form_from_elsewhere_is_refused(server, headers):
    client = server.signed_in()
    assert post_form(client, "/sign-out", headers=headers).status_code == 403
    assert is_signed_in(client)


def test_a_form_needs_its_own_sessions_field(server):
    client = server.signed_in()
    for fields in ({}, {"csrf": ""}, {"csrf": "é"}, {"csrf": csrf_of(server.signed_in())}):
        assert client.post("/sign-out", data=fields).status_code == 403
    assert client.post("/sign-out", params={"csrf": csrf_of(client)}).status_code == 403
    assert client.delete("/sign-out").status_code == 403
    assert is_signed_in(client)


def test_forms_are_bounded(server):
    client = server.signed_in()
    assert post_form(client, "/sign-out", {"node": ["a"] * 20_000}).status_code == 413
    assert post_form(client, "/sign-out", {"text": "a" * 2**24}).status_code == 413
    assert client.post("/sign-out", content=iter([b"a" * 2**20] * 17), headers=FORM).status_code == 413
    assert client.post("/sign-out", content=b"a=%ff", headers=FORM).status_code == 400
    assert client.post("/sign-out", json={"csrf": csrf_of(client)}).status_code == 415
    assert post_form(client, "/sign-out", {"node": ["a"] * 19_999}).status_code == 303


def test_a_strangers_body_is_not_waited_for(server):
    with server.connect(port=server.console_port) as connection:
        connection.sendall(b"POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 401"


def test_a_name_stays_text(server):
    assert "&lt;b&gt;bold" in server.signed_in(name="<b>bold").get(PAGE).text
    for name in ("", " ", "a\nb", "a\0", "a" * 254):
        assert server.admin.post(LINKS, json={"name": name}).status_code == 400


def test_a_token_gets_a_link_for_itself_of_its_role_or_lower(server):
    token = server.token("on-call", "operator")
    made = remote(server, token, "link")
    assert "signs in on-call as operator" in made.stderr
    assert server.stranger().get(server.on_loopback(made.stdout.strip())).status_code == 303
    holder = server.bearer(token)
    lower = holder.post(LINKS, json={"role": "viewer"})
    assert (lower.json()["role"], lower.headers["cache-control"]) == ("viewer", "no-store")
    assert holder.post(LINKS, json={"name": "somebody"}).status_code == 403
    higher = remote(server, token, "link", "--role", "admin")
    assert (higher.returncode, higher.stdout) == (1, "")
    assert "its link cannot have admin" in higher.stderr


def test_revoking_a_token_ends_its_sessions_and_links_even_if_its_name_is_taken_again(server):
    holder, client = server.bearer(server.token("revoked", "viewer")), server.stranger()
    used, unused = (server.on_loopback(holder.post(LINKS, json={}).json()["url"]) for _ in range(2))
    client.get(used)
    assert is_signed_in(client)
    server.admin.post("/bunraku/v1/tokens/revoke", json={"names": ["revoked"]}).raise_for_status()
    assert not is_signed_in(client)
    server.token("revoked", "viewer")
    assert not is_signed_in(client)
    assert client.get(unused).status_code == 410
    assert sessions_of(server, "revoked") == []


def test_the_commands_list_and_end_sessions_here_and_from_afar(server):
    token = server.token("ender", "admin")
    for run in (lambda *words: server.command("console", *words), lambda *words: remote(server, token, *words)):
        first, second, other = (server.signed_in("viewer", name) for name in ("twice", "twice", "other"))
        unused = server.link(name="twice")
        ids = [each["id"] for each in json.loads(run("sessions", "--json").stdout) if each["name"] == "twice"]
        assert "there is no open session 'gone', so none was ended" in run("end", ids[0], "gone").stderr
        assert ids[0] in run("end", ids[0]).stdout
        assert (is_signed_in(first), is_signed_in(second)) == (False, True)
        assert ids[1] in run("end", "--name", "twice").stdout
        assert (is_signed_in(second), is_signed_in(other), first.get(unused).status_code) == (False, True, 410)
        assert run("end", "--all").returncode == 0
        assert not is_signed_in(other)
    assert ("end-session", "ender", "token") in audited(server, "other")
    assert server.command("console", "sessions").stderr == "Nobody is signed in.\n"


@pytest.mark.parametrize("words", [(), ("abc", "--all"), ("--name", "a", "--all")])
def test_end_must_be_told_which(server, words):
    refused = server.command("console", "end", *words)
    assert (refused.returncode, "say which sessions" in refused.stderr) == (1, True)


def test_a_page_prolongs_a_session_and_a_live_update_does_not(tmp_path):
    with running_console(tmp_path / "data", "--console-idle-timeout", "4s") as server:
        reading, watching = server.signed_in(), server.signed_in()
        assert is_signed_in(watching, headers=FETCH)
        deadline = time.monotonic() + 60
        while is_signed_in(watching, headers=FETCH):
            assert is_signed_in(reading) and time.monotonic() < deadline
            time.sleep(0.2)
        assert is_signed_in(reading)
        assert (watching.get(PAGE, headers=FETCH).status_code, watching.get(PAGE).status_code) == (401, 303)


@pytest.mark.needs("chromium")
def test_a_browser_signs_in_and_posts_under_a_name_that_links_do_not_have(server):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(ignore_https_errors=True)
        page.goto(server.link(name="browsing"))
        assert page.url == f"{server.console_url}/"
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("status")).to_have_text("You have signed out.", timeout=60_000)
    assert sessions_of(server, "browsing") == []


def test_without_a_console_there_is_no_link(tmp_path):
    with running_server(tmp_path / "data") as server:
        for refused in (server.command("console", "link"), remote(server, server.token("a", "admin"), "link")):
            assert (refused.returncode, refused.stdout) == (1, "")
            assert "this server has no console: start it with --console-port" in refused.stderr
        assert len(server.workers()) == 1
