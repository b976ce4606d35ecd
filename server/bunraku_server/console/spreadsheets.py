"""Tables as CSV, in which no cell is a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from starlette.responses import Response

# Where a cell may begin: a spreadsheet that expects semicolons or tabs splits a quoted cell too.
_FORMULA = re.compile(
    r"""(?:\A|(?<=[;\t\r\n]))(?=[ "\x00-\x08\xa0\u3000\ufeff]{0,100}[-=+@\uff0b\uff0d\uff1d\uff20])"""
)
_LEADING_SPACE = re.compile(r"\A(?=\s)")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def csv_reply(name: str, rows: Iterable[Sequence[str | None]]) -> Response:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([_as_text(cell or "") for cell in row] for row in rows)
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(text.getvalue().encode(errors="backslashreplace"), headers=headers, media_type="text/csv")


def _as_text(cell: str) -> str:
    """A spreadsheet takes what follows an apostrophe for text."""
    if _NUMBER.fullmatch(cell):
        return cell
    return _LEADING_SPACE.sub("'", _FORMULA.sub("'", cell))
