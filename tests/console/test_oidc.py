"""Signing in through a real OpenID provider."""

import contextlib
import shutil
import signal
import sqlite3

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from support.console import COOKIE, READY, oidc_flags, running_console
from support.glewlwyd import CLIENT_ID, CLIENT_SECRET, running_glewlwyd
from support.server import eventually, free_port

pytestmark = [pytest.mark.console, pytest.mark.needs("glewlwyd")]


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    with running_glewlwyd(tmp_path_factory.mktemp("provider")) as running:
        yield running


@pytest.fixture(scope="module")
def secret_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("client") / "secret"
    file.write_text(f"{CLIENT_SECRET}\n")
    return file


@pytest.fixture(scope="module")
def server(tmp_path_factory, provider, secret_file):
    port = free_port()
    provider.add_client(f"https://localhost:{port}/sign-in/oidc/callback")
    flags = oidc_flags(port, provider.issuer, CLIENT_ID, secret_file, provider.ca_file)
    with running_console(tmp_path_factory.mktemp("oidc") / "data", *flags, console_port=port) as running:
        yield running


def begin(client, target="/"):
    reply = client.get("/sign-in/oidc", params={"next": target})
    assert reply.status_code == 303, reply.text
    return httpx.URL(reply.headers["location"])


def way_back(person, url, **changes):
    # The provider's page adds g_continue once the person has signed in there.
    return person.get(url.copy_merge_params({"g_continue": "", **changes})).headers["location"]


def sessions_of(server, name):
    sessions = server.admin.get("/bunraku/v1/console/sessions").json()
    return [(each["role"], each["via"]) for each in sessions if each["name"] == name]


def restarted(server):
    count = server.log.count(READY)
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: server.log.count(READY) > count)


def test_the_sign_in_page_offers_the_provider_at_the_public_address(server):
    text = server.stranger().get("/sign-in?next=/nodes", headers={"Host": "example.com"}).text
    assert f'href="{server.console_url}/sign-in/oidc?next=%2Fnodes">Sign in with localhost' in text


@pytest.mark.parametrize(
    ("groups", "role"),
    [(["staff"], "viewer"), (["other", "on-call", "staff"], "operator"), (["staff", "root", "on-call"], "admin")],
)
def test_a_person_gets_the_highest_role_of_their_groups(server, provider, groups, role):
    client, name = server.stranger(), f"some-{role}"
    url = begin(client, "/nodes?q=a")
    assert (url.params["response_type"], url.params["code_challenge_method"]) == ("code", "S256")
    back = way_back(provider.person(name, *groups), url)
    reply = client.get(back)
    assert (reply.status_code, reply.headers.get("location")) == (303, "/nodes?q=a"), reply.text
    assert list(client.cookies) == [COOKIE]
    assert name in client.get("/no-such-page").text
    assert sessions_of(server, name) == [(role, "oidc")]
    (entry,) = server.admin.get("/bunraku/v1/audit", params={"actor": name}).json()
    assert (entry["action"], entry["via"], "the provider's subject" in entry["detail"]) == ("sign-in", "console", True)
    written = server.log + (server.data_dir / "settings.json").read_text()
    for secret in (CLIENT_SECRET, httpx.URL(back).params["code"], url.params["nonce"], client.cookies[COOKIE]):
        assert secret not in written


@pytest.mark.parametrize(
    ("name", "groups", "cause"),
    [
        ("outsider", ["<sales>", "Root"], "No group of outsider has a role here: &lt;sales&gt;, Root"),
        ("loner", [], "lists no group of loner in the claim `groups`"),
    ],
)
def test_one_without_a_mapped_group_is_told_why(server, provider, name, groups, cause):
    client = server.stranger()
    reply = client.get(way_back(provider.person(name, *groups), begin(client)))
    assert (reply.status_code, cause in reply.text) == (403, True), reply.text
    assert COOKIE not in client.cookies and sessions_of(server, name) == []


def test_only_the_browser_that_began_can_finish_and_only_once(server, provider):
    client, other = server.stranger(), server.stranger()
    back = way_back(provider.person("replayed", "staff"), begin(client, "//example.com"))
    attempt = {"Cookie": "; ".join(f"{name}={value}" for name, value in client.cookies.items())}
    assert other.get(back).status_code == 400
    begin(other)
    assert other.get(back).status_code == 400
    assert client.get(back).headers["location"] == "/"
    assert server.stranger().get(back, headers=attempt).status_code == 502
    assert len(sessions_of(server, "replayed")) == 1


@pytest.mark.parametrize(("field", "status"), [("state", 400), ("nonce", 502), ("code_challenge", 502)])
def test_an_answer_to_another_request_is_refused(server, provider, field, status):
    client, name = server.stranger(), f"changed-{field}"
    back = way_back(provider.person(name, "root"), begin(client), **{field: begin(server.stranger()).params[field]})
    assert "code" in httpx.URL(back).params
    assert client.get(back).status_code == status
    assert sessions_of(server, name) == []


def test_the_providers_refusal_is_shown_but_not_a_strangers_words(server):
    client, words = server.stranger(), {"error": "access_denied", "error_description": "Not <today>"}
    state = begin(client).params["state"]
    assert "today" not in client.get("/sign-in/oidc/callback", params=words).text
    assert "Not &lt;today&gt;" in client.get("/sign-in/oidc/callback", params=words | {"state": state}).text


def test_beginning_to_sign_in_stores_nothing_and_fits_a_cookie(server):
    def rows():
        with contextlib.closing(sqlite3.connect(server.data_dir / "bunraku.db")) as database:
            tables = "console_links", "console_sessions", "audit_log"
            return [database.execute(f"SELECT count(*) FROM {table}").fetchone() for table in tables]

    before, client = rows(), server.stranger()
    for target in ("/" + "a" * 2000, "/" + '"' * 2000):
        assert len(client.get("/sign-in/oidc", params={"next": target}).headers["set-cookie"]) < 4096
    assert rows() == before


def test_a_sign_in_outlasts_a_restart_and_sighup_reads_the_secret_again(server, provider, secret_file):
    client, person = server.stranger(), provider.person("patient", "staff")
    secret_file.write_text("an-old-secret")
    restarted(server)
    refused = client.get(way_back(person, begin(client)))
    assert (refused.status_code, "an-old-secret" in refused.text + server.log) == (502, False)
    back = way_back(person, begin(client))
    secret_file.write_text(CLIENT_SECRET)
    restarted(server)
    assert client.get(back).status_code == 303


@pytest.mark.needs("chromium")
def test_a_browser_keeps_the_cookies_and_its_form_passes_the_gate(server, provider):
    person = provider.person("browsing", "staff")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(ignore_https_errors=True)
        # Under another of the console's names than the one that the provider sends people back to.
        page.goto(f"https://127.0.0.1:{server.console_port}/no-such-page?q=a")
        with page.expect_request(f"{provider.issuer}/**") as asked:
            page.get_by_role("link", name="Sign in with localhost").click()
        page.wait_for_url(f"{provider.url}/**")
        page.evaluate("url => { location = url }", way_back(person, httpx.URL(asked.value.url)))
        page.wait_for_url(f"{server.console_url}/no-such-page?q=a")
        assert page.evaluate("document.cookie") == ""
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("status")).to_have_text("You have signed out.", timeout=60_000)
    assert sessions_of(server, "browsing") == []
