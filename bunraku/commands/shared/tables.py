"""Tables and paragraphs on a terminal. No cell is wrapped or cut."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence

from bunraku_catalog.wire import Json
from bunraku_catalog.wording import printable

# One long value of a record does not widen its column past this.
_WIDEST_FIELD = 60


def print_columns(table: Iterable[Sequence[str]], widest: int = sys.maxsize) -> None:
    rows = [list(map(printable, row)) for row in table]
    widths = [min(max(map(len, column)), widest) for column in zip(*rows, strict=True)]
    for cells in rows:
        print("  ".join(map(str.ljust, cells, widths)).rstrip())


def print_records(records: Sequence[Mapping[str, Json]]) -> None:
    """Under the keys of the first."""
    rows = [list(records[0]), *(list(record.values()) for record in records)]
    print_columns(([_cell(value) for value in row] for row in rows), _WIDEST_FIELD)


def print_paragraphs(paragraphs: Iterable[Iterable[str]]) -> None:
    """A text of several lines is indented after its first, so that it cannot pass for more than one."""
    for number, texts in enumerate(paragraphs):
        if number:
            print()
        for text in texts:
            print(*map(printable, text.rstrip("\n").split("\n")), sep="\n    ")


def _cell(value: Json) -> str:
    if value is None:
        return "-"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # As JSON, so that an escape is not taken for the text of the value.
    return text if text.isprintable() else json.dumps(value)
