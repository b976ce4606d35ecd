"""Each action in Chromium: it says what it will do, does it, and is audited."""

import re
import signal

import pytest
from playwright.sync_api import expect

from support.browser import barriers, chromium, follow, main_of, press, signed_in
from support.console import post_form
from support.fleet import greeting, running_fleet
from support.server import CA, eventually, make_csr, puppet_extension

pytestmark = [pytest.mark.console, pytest.mark.needs("root", "chromium")]


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with running_fleet(tmp_path_factory.mktemp("fleet"), with_stock=False) as running:
        yield running


@pytest.fixture
def page(browser, fleet):
    with signed_in(browser, fleet.server, "admin") as opened:
        yield opened


def audited(fleet, action):
    entries = fleet.told("audit", "--action", action, "--actor", "admin")
    return sorted(entry["subject"] for entry in entries if entry["via"] == "console")


def statuses(fleet, field):
    return {node["certname"]: node[field] for node in fleet.told("node", "status")}


def agree(page, says, button):
    assert says in main_of(page).inner_text()
    assert barriers(page) == []
    press(page, button)


def select(page, url, *names):
    page.goto(url)
    for name in names:
        page.get_by_label(f"Select {name}").check()


def motd(fleet, name):
    return fleet.nodes[name].files()["motd"].split()[-1]


def test_a_selection_runs_and_the_page_follows_the_job(fleet, page):
    page.goto("/nodes?q=web")
    expect(page.get_by_role("button", name="Run now")).to_be_disabled()
    page.get_by_label("All 2 that match").check()
    press(page, "Run now")
    page.get_by_label("Dry run").check()
    agree(page, "This tells 2 nodes to run now", "Run 2 nodes")
    expect(page.locator("tbody .badge")).to_have_text(["succeeded", "succeeded"])
    job = page.url.rpartition("/")[2]
    assert fleet.told("query", f'reports[noop] {{ job_id = "{job}" }}') == [{"noop": True}] * 2
    assert audited(fleet, "run") == ["web1.test", "web2.test"]


def test_a_job_is_stopped(fleet, page):
    page.goto("/nodes/db.test")
    follow(page, "Run now")
    press(page, "Run 1 node")
    follow(page, "Stop")
    agree(page, "This skips 1 node", "Stop the job")
    expect(page.locator("tbody .badge")).to_have_text(["skipped"])
    assert len(audited(fleet, "stop-job")) == 1


def test_nodes_are_pinned_and_unpinned(fleet, page):
    select(page, "/nodes?health=failed", "db.test", "odd.test")
    press(page, re.compile("^Pin"))
    page.get_by_label("Environment").select_option("production")
    page.get_by_label("For how long").select_option("1 hour")
    agree(page, "holds 2 nodes", "Pin 2 nodes")
    assert page.url.endswith("/nodes?health=failed")
    expect(page.locator(".notice.good")).to_have_text("Pinned 2 nodes to production.")
    assert {name for name, until in statuses(fleet, "pinned_until").items() if until} == {"db.test", "odd.test"}

    select(page, "/nodes", "db.test", "odd.test", "web1.test")
    assert page.locator(".notice.good").count() == 0
    press(page, "Unpin")
    agree(page, "ends the pin of 2 nodes", "Unpin 2 nodes")
    assert not any(statuses(fleet, "pinned_to").values())
    assert audited(fleet, "pin") == audited(fleet, "unpin") == ["db.test", "odd.test"]


def test_a_node_is_disabled_and_a_refusal_keeps_what_was_typed(fleet, page):
    page.goto("/nodes/db.test")
    follow(page, "Disable")
    page.get_by_label("Reason").fill("x" * 201)
    press(page, "Disable 1 node")
    expect(main_of(page)).to_contain_text("reason: String should have at most 200 characters")
    assert page.get_by_label("Reason").input_value() == "x" * 201
    page.get_by_label("Reason").fill("a new <disk>")
    agree(page, "1 node will apply no catalog", "Disable 1 node")
    assert "a new <disk>" in main_of(page).inner_text()
    assert statuses(fleet, "health")["db.test"] == "disabled"
    follow(page, "Enable")
    agree(page, "ends the lock of 1 node", "Enable 1 node")
    assert statuses(fleet, "health")["db.test"] == "failed"
    assert audited(fleet, "disable") == audited(fleet, "enable") == ["db.test"]


def test_an_action_is_for_the_nodes_that_it_showed(fleet, page):
    page.goto("/actions/disable?all=yes&health=never-ran")
    fleet.server.identity("late.test")
    page.get_by_label("Reason").fill("not ready")
    press(page, "Disable 1 node")
    assert [lock["certname"] for lock in fleet.told("node", "locks")] == ["idle.test"]
    fleet.told("node", "enable", "idle.test")
    fleet.told("node", "purge", "late.test")


def test_a_freeze_shows_on_every_page_and_on_one_that_is_open(fleet, page):
    other = page.context.new_page()
    other.goto("/jobs")
    follow(page, "Freeze the fleet")
    page.get_by_label("Reason").fill("the year's end")
    agree(page, "none of the 6 nodes", "Freeze 6 nodes")
    assert set(statuses(fleet, "health").values()) == {"disabled"}
    assert "Exec[load]" in main_of(page).inner_text()
    expect(other.locator("#freeze")).to_contain_text("the year's end")
    follow(other, "End the freeze")
    agree(other, "ends the freeze of 6 nodes", "End the freeze")
    assert fleet.told("node", "locks") == []
    assert audited(fleet, "freeze") == audited(fleet, "unfreeze") == ["the fleet"]


def test_requests_are_signed_and_rejected_and_a_certificate_is_revoked(fleet, page):
    fleet.server.anonymous.put(f"{CA}/certificate_request/other.example.org", content=make_csr("other.example.org"))
    (waiting,) = fleet.told("ca", "list", "new.example.org")
    select(page, "/certificates", "new.example.org")
    press(page, "Sign")
    agree(page, waiting["fingerprint"], "Sign 1 request")
    follow(page, "other.example.org")
    follow(page, "Reject")
    agree(page, "waiting request of 1 node", "Reject 1 request")
    follow(page, "new.example.org")
    follow(page, "Revoke")
    agree(page, "Every server refuses 1 node", "Revoke 1 certificate")
    states = {each["name"]: each["state"] for each in fleet.told("ca", "list", "--all")}
    assert (states["new.example.org"], "other.example.org" in states) == ("revoked", False)
    assert audited(fleet, "sign") == audited(fleet, "revoke") == ["new.example.org"]


def test_a_request_that_took_the_place_of_the_one_shown_is_not_signed(fleet, page):
    url = f"{CA}/certificate_request/swap.example.org"
    fleet.server.anonymous.put(url, content=make_csr("swap.example.org")).raise_for_status()
    page.goto("/actions/sign?name=swap.example.org")
    fleet.told("ca", "clean", "swap.example.org")
    other = make_csr("swap.example.org", puppet_extension("1.13", "vault"))
    fleet.server.anonymous.put(url, content=other).raise_for_status()
    press(page, "Sign 1 request")
    expect(main_of(page)).to_contain_text(re.compile("a fingerprint has changed.*pp_role=vault", re.S))
    assert fleet.told("ca", "list", "swap.example.org")[0]["state"] == "requested"


def test_a_branch_is_compared_deployed_and_rolled_back(fleet, page):
    before = fleet.commits[-1]
    fleet.site.repository.commit(greeting("howdy"), "howdy")
    page.goto("/deploys")
    follow(page, re.compile("^Show impact ?: howdy"))
    agree(page, "compiles up to 5 nodes", "Compare")
    expect(page.locator(".diff .added").first).to_contain_text("howdy")
    expect(main_of(page)).to_contain_text("5 nodes: 2 changed")

    head = fleet.site.repository.commit(greeting("live"), "production")
    page.goto("/actions/deploy?branch=production")
    agree(page, "5 nodes last ran in production", "Deploy to production")
    expect(page.locator(".entries")).to_contain_text(f"deployed production {head[:10]}")
    assert fleet.site.read("modules/web/data/common.yaml") == "web::greeting: live\n"

    page.goto("/deploys")
    follow(page, "Roll back")
    agree(page, f"from {head[:10]} back to {before[:10]}", "Roll back 5 nodes")
    expect(page.locator(".entries")).to_contain_text(f"rolled back production {before[:10]}")
    assert [audited(fleet, each) for each in ("impact", "deploy", "rollback")] == [["howdy"], *[["production"]] * 2]
    stale = post_form(fleet.server.signed_in(), "/actions/rollback?branch=production", {"commit": head})
    assert stale.status_code == 409


def test_a_branch_that_has_moved_or_gone_is_not_deployed(fleet, page):
    repository = fleet.site.repository
    repository.commit(greeting("seen"), "moving")
    fleet.told("deploy", "moving")
    page.goto("/actions/deploy?branch=moving")
    repository.commit(greeting("unseen"), "moving")
    press(page, "Deploy to")
    expect(main_of(page)).to_contain_text("the branch moving is no longer at")
    page.goto("/actions/deploy?branch=moving")
    repository.delete("moving")
    press(page, "Deploy to")
    expect(main_of(page)).to_contain_text("the branch moving is no longer at")
    assert page.goto("/actions/deploy?branch=moving").status == 404
    assert fleet.site.read("modules/web/data/common.yaml", "moving") == "web::greeting: seen\n"


def test_a_list_refreshes_itself_and_keeps_what_is_ticked(fleet, page):
    page.clock.install()
    select(page, "/nodes?q=web", "web2.test")
    fleet.told("node", "disable", "web1.test")
    page.clock.fast_forward(31_000)
    expect(page.get_by_role("row", name="web1.test")).to_contain_text("disabled")
    fleet.told("node", "enable", "web1.test")
    expect(page.get_by_label("Select web2.test")).to_be_checked()
    expect(page.get_by_role("button", name="Run now")).to_be_enabled()


def plan(page, branch):
    page.goto("/rollouts")
    follow(page, "Choose a branch")
    follow(page, re.compile(f"^Roll out ?: {branch}"))
    agree(page, "No node changes until you have read the plan", "Make the plan")
    expect(main_of(page)).to_contain_text("The plan is ready")
    follow(page, "Start")
    agree(page, f"applies {branch} to 2 nodes, in 2 stages", "Start the rollout")


def test_a_rollout_is_paused_resumed_and_aborted(fleet, page):
    fleet.site.repository.commit(greeting("never"), "doubtful")
    page.goto("/actions/rollout?branch=doubtful")
    press(page, "Make the plan")
    expect(main_of(page)).to_contain_text("The plan is ready")
    fleet.told("node", "disable", "--all")  # So that it stays where it is.
    for verb, says, state in [
        ("Start", "applies doubtful to 2 nodes", "running"),
        ("Pause", "does not reach the other 2 nodes", "paused"),
        ("Resume", "applies doubtful to 2 nodes", "running"),
        ("Abort", "Every node goes back", "aborted"),
    ]:
        follow(page, verb)
        agree(page, says, f"{verb} the rollout")
        expect(page.locator(".heading .badge")).to_have_text(state)
    fleet.told("node", "enable", "--all")
    assert (motd(fleet, "web1"), audited(fleet, "rollout")) == ("welcome", ["production"] * 5)


def test_a_rollout_is_followed_to_its_end(fleet, page):
    fleet.site.repository.commit(greeting("everywhere"), "good")
    plan(page, "good")
    expect(page.locator(".heading .badge")).to_have_text("promoted")
    assert (motd(fleet, "web1"), motd(fleet, "web2")) == ("everywhere", "everywhere")
    page.goto("/deploys")
    follow(page, "Roll back")
    expect(page.locator("h1")).to_have_text("Roll production back")


def test_a_token_is_shown_once_and_revoked(fleet, page):
    page.goto("/tokens")
    follow(page, "Make a token")
    page.get_by_label("Name").fill("ci")
    page.get_by_label("Role").select_option("operator")
    press(page, "Make the token")
    token = page.get_by_label("Token").input_value()
    assert barriers(page) == []
    assert fleet.server.bearer(token).get("/bunraku/v1/nodes/db.test/classification").status_code == 200
    follow(page, "Done")
    follow(page, "Revoke ci")
    agree(page, "Every server refuses ci", "Revoke")
    assert fleet.server.bearer(token).get("/bunraku/v1/nodes").status_code == 401
    page.goto("/audit?subject=ci")
    expect(page.locator("tbody td:nth-child(4)")).to_have_text(["revoke-token", "create-token"])
    assert token not in page.content() + fleet.server.log


def test_a_session_is_ended_and_its_open_page_says_so(browser, fleet, page):
    with signed_in(browser, fleet.server, "viewer") as theirs:
        theirs.goto("/jobs")
        page.goto("/tokens")
        follow(page, "End this session of viewer")
        agree(page, "signs viewer out", "End the session")
        expect(theirs.get_by_role("alert")).to_contain_text("Your session has ended")


def test_a_deploy_that_fails_says_why_even_across_a_reload(fleet, page):
    fleet.site.repository.commit({"manifests/broken.pp": "class {"}, "broken")
    fleet.site.repository.git("switch", "--quiet", "production")
    page.goto("/actions/deploy?branch=broken")
    press(page, "Deploy to broken")
    fleet.server.process.send_signal(signal.SIGHUP)
    expect(main_of(page)).to_contain_text(re.compile("manifests/broken.pp:1.*Nothing changed", re.S))
    eventually(lambda: len(fleet.server.console_processes()) == 1)
