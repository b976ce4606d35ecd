"""An impact for a terminal, and as Markdown."""

import re

from bunraku_catalog.wording import counted, printable, some_of
from bunraku_compiler.analysis.impact.compare import Impact
from bunraku_compiler.analysis.impact.report import ReportEntry, footnotes, headline, sections

_COLOURS = {"+": "32", "-": "31", "!": "1;31", "@": "36"}
_SHOWN_LINES = 200
# GitHub refuses a comment of more than 65,536 characters.
_LONGEST_COMMENT = 60_000


def as_text(impact: Impact, colour: bool) -> str:
    def styled(text: str, code: str | None) -> str:
        return f"\033[{code}m{text}\033[0m" if colour and code else text

    lines = []
    for heading, entries in sections(impact).items():
        lines.append(styled(heading, "1;4"))
        for entry in entries:
            title = styled(entry.title, _COLOURS["!"] if entry.title.startswith("! ") else "1")
            lines += [f"  {title}  {styled(entry.place, '2')}".rstrip(), f"    {_reach(entry)}"]
            lines += [f"    {styled(line, _COLOURS.get(line[0]))}" for line in _shortened(entry)]
        lines.append("")
    return "\n".join([*lines, styled(headline(impact), "1"), *footnotes(impact), ""])


def as_markdown(impact: Impact) -> str:
    """All that comes from code or nodes stands in code spans and blocks, where Markdown reads nothing."""
    before, after = (_span(printable(label)) for label in impact.labels)
    parts = [f"## Impact of {after} on {before}", f"**{headline(impact)}**"]
    room, left_out = _LONGEST_COMMENT, 0
    for heading, entries in sections(impact).items():
        parts.append(f"### {heading}")
        for entry in entries:
            text = f"{_span(entry.title)} {_span(entry.place) if entry.place else ''}".rstrip()
            text += f"\\\non {counted(len(entry.nodes), 'node')}: {_span(some_of(entry.nodes))}"
            text += "\n\n" + _block(_shortened(entry), "diff") if entry.lines else ""
            if len(text) > room:
                left_out += 1
            else:
                parts.append(text)
                room -= len(text) + 2
    if left_out:
        parts.append(f"**{left_out} more did not fit in a comment. The HTML page has them all.**")
    return "\n\n".join([*parts, _block(footnotes(impact), "text")]) + "\n"


def _reach(entry: ReportEntry) -> str:
    return f"on {counted(len(entry.nodes), 'node')}: {some_of(entry.nodes)}"


def _shortened(entry: ReportEntry) -> list[str]:
    more = len(entry.lines) - _SHOWN_LINES
    return entry.lines[:_SHOWN_LINES] + [f" ... {more} more lines, which --html and --json show"] * (more > 0)


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def _span(text: str) -> str:
    ticks, gap = _ticks(text, 1), " " * ("`" in text)
    return f"{ticks}{gap}{text}{gap}{ticks}"


def _block(lines: list[str], language: str) -> str:
    text = "\n".join(lines)
    return f"{_ticks(text, 3)}{language}\n{text}\n{_ticks(text, 3)}"
