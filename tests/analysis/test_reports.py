import shutil

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import expect, sync_playwright

from support.analysis import SITE

MARKUP = "</pre><script>document.title = 1</script><img src=x> ``` [link](x) *b* &amp;"


@pytest.fixture
def reported(site):
    code = f"""if $facts['role'] == web {{ notify {{ '{MARKUP}': message => "```\\n{MARKUP}\\n" }} }}
      else {{ package {{ postgresql: }} }}"""
    site.nodes(**{"<b>web`": {"role": "web"}, "db1": {"role": "db"}})
    site.deploy({SITE: ""}, {SITE: code})
    assert site.impact("--html", site.root / "i.html", "--markdown", site.root / "i.md").status == 2
    return site.root


@pytest.mark.needs("chromium")
def test_the_page_filters_and_keeps_text_as_text(reported):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto((reported / "i.html").as_uri())
        shown = page.locator("article:visible h3")
        expect(shown).to_have_text([f"+ Notify[{MARKUP}]", "+ Package[postgresql]"])
        expect(page.locator("ins").nth(1)).to_have_text(f"+{MARKUP}")
        expect(page.locator("ins").first).to_have_css("display", "block")
        expect(page.locator("img, b")).to_have_count(0)
        expect(page).to_have_title("Impact of feature on production")
        for words, titles in [
            ("DB1", ["+ Package[postgresql]"]),
            ("<b>web link", [f"+ Notify[{MARKUP}]"]),
            ("db1 link", []),
        ]:
            page.get_by_label("Filter").fill(words)
            expect(shown).to_have_text(titles)
            expect(page.locator("output")).to_have_text(f"Showing {len(titles)} of 2")
        expect(page.get_by_role("heading", name="Added")).to_be_hidden()
    assert (requests, complaints) == ([(reported / "i.html").as_uri()], [])


def test_markdown_keeps_text_as_text(reported):
    blocks = MarkdownIt().parse((reported / "i.md").read_text())
    inline = [token for block in blocks for token in block.children or ()]
    assert not {"html_inline", "html_block", "link_open", "em_open", "image"} & {each.type for each in blocks + inline}
    assert {f"+ Notify[{MARKUP}]", "<b>web`"} <= {each.content for each in inline if each.type == "code_inline"}
    assert any(f"+```\n+{MARKUP}\n" in each.content for each in blocks if each.type == "fence")


def test_markdown_fits_a_comment_and_says_what_it_left_out(site):
    site.nodes(a={})
    code = """Integer[1, 99].each |$n| { file { "/${n}": content => Array(Integer[1, 300]).join("\\n") } }"""
    site.deploy({SITE: ""}, {SITE: code})
    site.impact("--markdown", site.root / "i.md")
    text = (site.root / "i.md").read_text()
    assert len(text) < 65_536 and "more did not fit" in text and "103 more lines" in text
