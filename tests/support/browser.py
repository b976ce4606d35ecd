"""Headless Chromium, signed in to a console."""

import contextlib
import shutil

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

PATIENCE = 120_000
_AXE = Axe().axe_script


@contextlib.contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextlib.contextmanager
def signed_in(browser, server, role, **options):
    """Any dialog, error of a script, or breach of the content security policy fails the test."""
    context = browser.new_context(base_url=server.console_url, ignore_https_errors=True, **options)
    context.set_default_timeout(PATIENCE)
    page, faults = context.new_page(), []
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda sent: sent.url.startswith(server.console_url) or faults.append(sent.url))
    page.goto(server.link(role))
    with contextlib.closing(context):
        yield page
    assert not faults
    assert "a bug" not in server.log, server.log


def barriers(page, *rules):
    """What axe finds by these rules, or else by WCAG 2.1 AA and its own best practices."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(_AXE)
    options = {"resultTypes": ["violations"]} | ({"runOnly": list(rules)} if rules else {})
    found = page.evaluate("options => axe.run(options).then(results => results.violations)", options)
    return [(page.url, each["id"], each["nodes"][0]["html"]) for each in found]


def main_of(page):
    return page.locator("main")


def follow(page, name, role="link"):
    with page.expect_navigation():
        main_of(page).get_by_role(role, name=name).first.click()


def press(page, name):
    follow(page, name, "button")


def row_heads(page, table):
    return page.get_by_role("group", name=table, exact=True).locator("tbody th").all_inner_texts()
