"""An impact as one HTML page, which loads nothing else."""

import base64
import hashlib
from html import escape

from bunraku_catalog.wording import counted, printable
from bunraku_compiler.analysis.impact.compare import Impact
from bunraku_compiler.analysis.impact.report import ReportEntry, footnotes, headline, sections

_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
body { max-width: 70rem; margin: 0 auto; padding: 1rem; overflow-wrap: anywhere; }
input { position: sticky; top: .5rem; box-sizing: border-box; width: 100%; padding: .5rem; font: inherit; }
article { margin: .75rem 0; padding: .5rem .75rem; border: 1px solid #8886; border-radius: 6px; }
h3, pre { margin: 0; font: 13px/1.5 ui-monospace, monospace; white-space: pre-wrap; }
h3 { font-weight: bold; }
pre { margin-top: .5rem; }
pre > * { display: block; text-decoration: none; }
ins { background: #2da44e33; }
del, strong { background: #cf222e33; }
small, details, footer { opacity: .75; }
"""
_SCRIPT = """
const filter = document.querySelector("input");
const entries = [...document.querySelectorAll("article")].map(each => [each, each.textContent.toLowerCase()]);
function show() {
  const words = filter.value.toLowerCase().split(/\\s+/);
  for (const [entry, text] of entries) entry.hidden = !words.every(word => text.includes(word));
  for (const part of document.querySelectorAll("section")) part.hidden = !part.querySelector("article:not([hidden])");
  const count = entries.filter(([entry]) => !entry.hidden).length;
  document.querySelector("output").value = `Showing ${count} of ${entries.length}`;
}
filter.addEventListener("input", show);
show();
"""
_FEW_NODES = 10


def as_html(impact: Impact) -> str:
    before, after = (escape(printable(label)) for label in impact.labels)
    policy = f"default-src 'none'; style-src {_allowed(_STYLE)}; script-src {_allowed(_SCRIPT)}"
    parts = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>Impact of {after} on {before}</title>\n<style>{_STYLE}</style>",
        f"<h1>Impact of {after} on {before}</h1>\n<p>{headline(impact)}</p>",
        '<input type="search" aria-label="Filter" placeholder="Filter by node, resource or text">\n<output></output>',
    ]
    for heading, entries in sections(impact).items():
        parts += [f"<section>\n<h2>{heading}</h2>", *map(_article, entries), "</section>"]
    notes = "".join(f"<p>{escape(note)}</p>" for note in footnotes(impact))
    return "\n".join([*parts, f"<footer>{notes}</footer>", f"<script>{_SCRIPT}</script>", "</html>", ""])


def _article(entry: ReportEntry) -> str:
    tags = [{"+": "ins", "-": "del", "!": "strong"}.get(line[0], "span") for line in entry.lines]
    lines = "".join(f"<{tag}>{escape(line)}\n</{tag}>" for tag, line in zip(tags, entry.lines, strict=True))
    return (
        f"<article><h3>{escape(entry.title)}</h3> <small>{escape(entry.place)}</small>\n"
        f"<details{' open' * (len(entry.nodes) <= _FEW_NODES)}><summary>{counted(len(entry.nodes), 'node')}</summary>\n"
        f"{escape(', '.join(entry.nodes))}</details>\n{lines and f'<pre>{lines}</pre>'}</article>"
    )


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
