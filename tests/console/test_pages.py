"""Each page in Chromium, on a server that real runs have filled."""

import csv
import html
import io
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from bunraku_server.console.actions.routes import ACTIONS
from bunraku_server.console.app import ROUTERS
from support.browser import barriers, chromium, follow, main_of, press, row_heads, signed_in
from support.console import post_form, running_console
from support.fleet import CONTENT, FORMULA, MARKUP, OUTPUT, SECRET, WRAPPED, greeting, running_fleet
from support.postgres import private_postgres
from support.server import eventually
from support.store import report

pytestmark = [pytest.mark.console, pytest.mark.needs("isolated", "stock", "chromium", "postgresql")]

ROLES = ("viewer", "operator", "admin")
DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with running_fleet(tmp_path_factory.mktemp("fleet")) as running:
        yield running


@pytest.fixture
def page(browser, fleet):
    with signed_in(browser, fleet.server, "admin") as opened:
        yield opened


def with_query(path, **parameters):
    return f"{path}?{urlencode(parameters, doseq=True)}"


def every_page(fleet):
    """Each URL with the least role that may see it. It starts what the pages of tasks, jobs and rollouts need."""
    admin = fleet.server.signed_in()
    fleet.site.repository.commit(greeting("next"), "next")

    def started(path, sign_of_the_end, **fields):
        target = post_form(admin, path, fields).headers["location"]
        eventually(lambda: sign_of_the_end in admin.get(target).text)
        return target

    job = started("/actions/run?node=web1.test", "1 of 1 done", names='["web1.test"]')
    impact = started("/actions/impact?branch=next", "Compare again", against="production")
    deploy = started("/actions/deploy?branch=production", "unchanged", commit=fleet.commits[-1])
    terms = {"against": "production", "stages": "1", "concurrency": 1, "minutes": 1}
    rollout = started("/actions/rollout?branch=next", "The plan is ready", **terms)
    fleet.server.token("ci", "viewer")
    reports = [f"/reports/{row['hash']}" for row in fleet.told("query", 'reports[hash] { status != "unchanged" }')]
    files = [f"File[{fleet.nodes['web1'].home}/{name}]" for name in ("motd", "password", "wrapped")]
    resources = [with_query("/nodes/web1.test/resource", ref=each) for each in (*files, "Class[Web]")]
    viewer = [
        *"/ /nodes /nodes?q=none /nodes?columns=role,markup /failures /drift /reports /reports?node=none".split(),
        *"/facts /facts?q=release /facts/os /facts/role /facts/markup /query /deploys /rollouts /jobs".split(),
        *"/certificates /certificates/new.example.org /find?q=db /nodes.csv?columns=role,markup".split(),
        *(f"/nodes/{name}.test" for name in ("web1", "db", "lost", "odd", "idle")),
        *(f"/nodes/{name}.test/{tab}" for name in ("odd", "idle") for tab in ("facts", "catalog")),
        *(with_query(path, q="resources {}") for path in ("/query", "/query.csv")),
        *(with_query("/query", q=f"{entity} {{}}") for entity in ("reports", "events")),
        *reports,
        *resources,
        f"{reports[0]}/log",
        job,
        rollout,
    ]
    operator = [
        *"/nodes/web1.test/lookup /nodes/web1.test/classification /nodes/idle.test/classification".split(),
        *(f"/nodes/web1.test/lookup?key={key}" for key in ("web::greeting", "web::password")),
        *(f"{each}&explain=yes" for each in resources),
        *"/deploys/branches /actions/run?all=yes /actions/pin?node=db.test /actions/rollout?branch=next".split(),
        impact,
        deploy,
    ]
    admin_only = "/tokens /audit /actions/sign?name=new.example.org /actions/create-token".split()
    return {url: role for role, urls in zip(ROLES, (viewer, operator, admin_only), strict=True) for url in urls}


@pytest.fixture(scope="module")
def pages(fleet):
    return every_page(fleet)


def check_roles_and_secrets(fleet, pages):
    for role in ROLES:
        client, seen = fleet.server.signed_in(role), ""
        for url, least in pages.items():
            reply = client.get(url, follow_redirects=True)
            assert reply.status_code == (200 if ROLES.index(role) >= ROLES.index(least) else 403), (role, url)
            assert not re.search(f"{SECRET}|{WRAPPED}|<img src=x|<script>", reply.text) or ".csv" in url, (role, url)
            seen += reply.text
        assert SECRET not in seen and WRAPPED not in seen
        assert [text in seen for text in (CONTENT, OUTPUT, "No node block")] == [role != "viewer"] * 3


def test_the_list_has_every_route(pages):
    paths = {url.partition("?")[0] for url in pages}
    routes = [route for router in ROUTERS for route in router.routes]
    assert [route.path for route in routes if not any(map(route.path_regex.fullmatch, paths))] == []


def test_each_role_sees_its_pages_and_nobody_a_secret(fleet, pages):
    check_roles_and_secrets(fleet, pages)
    stranger = fleet.server.stranger()
    assert {stranger.get(url).headers["location"].partition("?")[0] for url in pages} == {"/sign-in"}


def test_a_bare_report_has_a_page(tmp_path):
    with running_console(tmp_path / "data") as server:
        line = {"level": "odd", "message": "Done", "source": "", "tags": [], "time": "some time"}
        command, version, payload = report("bare.test", logs=[line], metrics=[], status=None)
        parameters = {"command": command, "version": version, "certname": "bare.test"}
        server.admin.post("/pdb/cmd/v1", params=parameters, json=payload).raise_for_status()
        client, (stored,) = server.signed_in(), server.stored("reports", "bare.test")
        assert "some time" in client.get(f"/reports/{stored['hash']}").text
        assert {client.get(url).status_code for url in ("/", "/reports", "/nodes/bare.test", "/facts")} == {200}


def test_every_link_leads_somewhere(fleet, pages):
    client = fleet.server.signed_in()
    found = {html.unescape(link) for url in pages for link in re.findall('href="(/[^"]*)"', client.get(url).text)}
    # Each fact has a page, and one of each shape is enough.
    links = {re.sub(r"^/facts/[\w.]+$", "/facts/os", link) for link in found if "explain=" not in link}
    assert len(links) > 100
    assert {link: status for link in links if (status := client.get(link).status_code) != 200} == {}


def test_the_same_on_postgresql(tmp_path):
    with private_postgres() as url, running_fleet(tmp_path, "--database-url", url, with_stock=False) as other:
        check_roles_and_secrets(other, every_page(other))


def test_each_action_needs_its_role(fleet):
    of_an_admin = {"sign", "reject", "revoke", "create-token", "revoke-token", "end-session"}
    for role, refused in (("viewer", ACTIONS.keys()), ("operator", of_an_admin)):
        client = fleet.server.signed_in(role)
        shown = {name for name in ACTIONS if client.get(f"/actions/{name}").status_code == 403}
        done = {name for name in ACTIONS if post_form(client, f"/actions/{name}", {"odd": 1}).status_code == 403}
        assert shown == done == set(refused)


def test_each_page_is_accessible_in_both_themes_and_fits_a_phone(page, pages):
    # Of many reports, resources and compiles, one of each is enough here.
    urls = [url for url in pages if not re.search(r"\.csv|explain=|^/reports/\w+$|ref=File|password|%7B", url)]
    urls += [next(url for url in pages if part in url) for part in ("explain=", "/reports/", "/query?")]
    urls += ["/no-such-page", "/nodes?odd=1", "/nodes?fact=a<b", with_query("/query", q="nodes[odd] {}")]
    urls[urls.index("/nodes/odd.test/facts")] += "?q=ma"  # axe takes long over hundreds of rows.
    found = []
    for url in urls:
        page.emulate_media(color_scheme="light")
        page.set_viewport_size(DESKTOP)
        page.goto(url)
        found += barriers(page)
        page.emulate_media(color_scheme="dark")
        found += barriers(page, "color-contrast", "link-in-text-block")
        page.set_viewport_size(PHONE)
        found += barriers(page, "scrollable-region-focusable")
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            found.append((url, "is wider than a phone"))
    assert found == []


def test_each_number_of_the_overview_leads_to_its_list(fleet, page):
    expected = {}
    for node in fleet.told("node", "status"):
        expected.setdefault(node["health"], []).append(node["certname"])
    assert {"failed", "compile-failed", "drifted", "never-ran", "changed", "ok"} == expected.keys()
    for health in (*expected, "overdue"):
        page.goto("/")
        follow(page, re.compile(rf"^{len(expected.get(health, []))} {health}$"))
        assert row_heads(page, "Nodes") == expected.get(health, [])

    page.goto("/")
    links = [(link.inner_text(), link.get_attribute("href")) for link in page.locator(".legend a").all()]
    assert sum(int(text.split()[0]) for text, _ in links) == len(fleet.told("query", "reports[hash] {}"))
    for text, href in links:
        page.goto(href)
        assert len(row_heads(page, "Reports")) == int(text.split()[0]), text

    page.goto("/")
    page.get_by_role("listitem").filter(has_text="Exec[load]").get_by_role("link", name="1 node").click()
    expect(page.locator("tbody th")).to_have_text(["db.test"])
    page.goto("/")
    follow(page, "1 request waiting")
    assert row_heads(page, "Certificates") == ["new.example.org"]


def test_nodes_are_filtered_sorted_and_exported_and_the_url_says_how(page):
    page.goto("/nodes")
    page.get_by_label("Fact", exact=True).fill("role=web")
    page.get_by_label("Fact columns").fill("cores, os.family")
    press(page, "Apply")
    follow(page, "cores")
    assert row_heads(page, "Nodes") == ["web1.test", "stock.test", "web2.test"]
    follow(page, "cores")
    page.get_by_label("Another fact").fill("cores>four")
    press(page, "Apply")
    expect(page.get_by_role("alert")).to_contain_text("compares numbers")
    page.get_by_label("Fact", exact=True).last.fill("cores>4")
    press(page, "Apply")
    page.goto(page.url)
    assert row_heads(page, "Nodes") == ["web2.test", "stock.test"]

    with page.expect_download() as download:
        page.get_by_role("link", name="Export as CSV").click()
    rows = list(csv.DictReader(io.StringIO(download.value.path().read_text())))
    assert [(row["certname"], row["health"], row["cores"], row["os.family"]) for row in rows] == [
        ("web2.test", "drifted", "16", "Debian"),
        ("stock.test", "changed", "8", "Debian"),
    ]


def test_what_a_node_sends_stays_text(page):
    for url in ("/nodes/odd.test", "/nodes/odd.test/facts?q=markup", "/facts/markup", "/certificates/new.example.org"):
        page.goto(url)
        assert MARKUP in main_of(page).inner_text(), url
    page.goto("/nodes/odd.test/catalog")
    follow(page, "Notify[")
    expect(main_of(page)).to_contain_text("Declared at manifests/site.pp:8")
    assert page.locator("img[src=x]").count() == 0
    assert f'"\'{FORMULA}"' in page.request.get("/nodes.csv?columns=role").text()


def test_a_node_has_a_timeline_with_its_commits_and_says_why_it_fails(fleet, page):
    old, new = (commit[:10] for commit in fleet.commits)
    page.goto("/nodes/stock.test")
    expect(page.locator(".timeline li")).to_contain_text([new, f"The code moved from {old} to {new}", old])
    page.goto("/nodes/db.test")
    assert f"/bin/cat: /{OUTPUT}: No such file or directory" in main_of(page).inner_text()
    page.goto("/nodes/lost.test")
    assert "No node block matches 'lost.test'" in main_of(page).inner_text()


@pytest.mark.parametrize("certname", ["web1.test", "stock.test"])
def test_a_report_has_diffs_logs_and_the_slowest_resources(fleet, page, certname):
    page.goto(f"/reports?node={certname}&outcome=changed")
    follow(page, re.compile("ago|just now"))
    assert page.locator(".diff .removed, .diff .added").all_inner_texts() == ["-hello\n", "+welcome\n"]
    assert "modules/web/manifests/init.pp:2" in main_of(page).inner_text()
    assert any("/motd]" in name for name in row_heads(page, "Slowest resources"))
    assert "Applied catalog in" in page.locator(".log").inner_text()


def test_a_report_starts_with_what_failed(page):
    page.goto("/nodes/odd.test")
    follow(page, "The whole report")
    assert page.locator(".entries .badge").all_inner_texts() == ["failed", "changed"]


def test_a_resource_a_lookup_and_a_classification_are_explained(page):
    page.goto("/nodes/web1.test/catalog")
    follow(page, "Class[Web]")
    origins = page.get_by_role("group", name="Attributes and their origins").locator("tbody tr")
    expect(origins.first).to_contain_text('"welcome"from Hiera, which has it in modules/web/data/common.yaml:1')
    expect(origins.last).to_contain_text("redacted")

    follow(page, "Hiera")
    page.get_by_label("Key").fill("web::greeting")
    press(page, "Look up")
    assert 'modules/web/data/common.yaml:1: found "welcome"' in main_of(page).inner_text()

    follow(page, "Classification")
    groups = page.get_by_role("group", name="Node groups").locator("tbody tr")
    expect(groups).to_contain_text([re.compile("web servers.*is in it", re.S), re.compile("databases.*is not", re.S)])


def test_a_fact_has_its_spread_and_drift_its_nodes(page):
    page.goto("/nodes/web1.test/facts?q=role")
    follow(page, "role")
    assert row_heads(page, "Values of role")[0] == "web"
    follow(page, re.compile("^3$"))
    assert sorted(row_heads(page, "Nodes")) == ["stock.test", "web1.test", "web2.test"]
    page.goto("/drift")
    expect(page.locator(".entries li")).to_contain_text([re.compile(r"/steady\].*On web2\.test", re.S)])


@pytest.mark.parametrize(
    ("query", "marked"),
    [
        ("nodes[certname] {\n  certname = = 1 }", "="),
        ('nodes[certname] { certname = "a" and\n  colour = 1 }', "colour"),
        ("knots {}", "knots"),
        ('nodes { certname ~ "(" }', '"("'),
    ],
)
def test_a_faulty_query_is_marked_at_its_place(page, query, marked):
    page.goto("/query")
    page.locator("textarea").fill(query)
    press(page, "Run the query")
    assert page.locator("mark").inner_text() == marked
    assert page.locator("textarea").input_value() == query


def test_each_example_of_a_query_has_an_answer(page):
    page.goto("/query")
    for link in [each.get_attribute("href") for each in page.locator(".entries a").all()]:
        assert page.goto(link).status == 200
        assert page.locator("tbody tr").count() > 0 or "exported" in link, link


def test_it_works_by_keyboard_and_without_its_script(browser, fleet, page):
    page.goto("/failures")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(main_of(page)).to_be_focused()
    page.keyboard.press("/")
    page.keyboard.type("db\n")
    expect(page.locator("h1")).to_have_text("db.test")
    page.goto("/nodes")
    page.get_by_label("Select db.test").press("Space")
    page.get_by_role("button", name="Disable").press("Enter")
    expect(page.locator("h1")).to_have_text("Disable db.test")

    with signed_in(browser, fleet.server, "operator", java_script_enabled=False) as plain:
        plain.goto("/nodes/web1.test/resource?ref=Class[Web]")
        follow(plain, "Compile the node")
        assert "from Hiera" in main_of(plain).inner_text()


def test_the_chosen_theme_lasts(page):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.get_by_role("button", name="Switch between light and dark").click()
    dark = background()
    page.goto("/nodes")
    assert background() == dark != light
