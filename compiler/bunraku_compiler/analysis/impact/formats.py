"""The forms in which an impact can be written."""

from collections.abc import Callable, Collection
from functools import partial

from bunraku_catalog.wire import Json
from bunraku_compiler.analysis.impact.compare import Impact
from bunraku_compiler.analysis.impact.html import as_html
from bunraku_compiler.analysis.impact.report import as_json, as_outline
from bunraku_compiler.analysis.impact.text import as_markdown, as_text

_WRITERS: dict[str, Callable[[Impact], Json]] = {
    "json": as_json,
    "outline": as_outline,
    "text": partial(as_text, colour=False),
    "terminal": partial(as_text, colour=True),
    "markdown": as_markdown,
    "html": as_html,
}


def written(impact: Impact, formats: Collection[str]) -> dict[str, Json]:
    """Each of the formats by its name, and `exit_status`."""
    return {"exit_status": impact.exit_status, **{name: _WRITERS[name](impact) for name in formats}}
