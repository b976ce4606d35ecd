"""Tables on a terminal."""

from collections.abc import Iterable, Sequence

from bunraku_compiler.analysis.wording import printable


def print_columns(table: Iterable[Sequence[str]]) -> None:
    rows = [list(map(printable, row)) for row in table]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for cells in rows:
        print("  ".join(map(str.ljust, cells, widths)).rstrip())
