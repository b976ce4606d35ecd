"""One page of a long list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Row = TypeVar("Row")


@dataclass(frozen=True)
class Page(Generic[Row]):
    """Some rows, and their place among all."""

    rows: Sequence[Row]
    total: int
    page: int
    size: int

    @property
    def pages(self) -> int:
        return _count_pages(self.total, self.size)

    @property
    def first(self) -> int:
        return (self.page - 1) * self.size + 1

    @property
    def last(self) -> int:
        return self.first + len(self.rows) - 1


def within(page: int, size: int, total: int) -> int:
    """A list may have shrunk since its URL was shared, and then its last page is meant."""
    return min(page, _count_pages(total, size))


def page_of(rows: Sequence[Row], page: int, size: int) -> Page[Row]:
    page = within(page, size, len(rows))
    return Page(rows[(page - 1) * size : page * size], len(rows), page, size)


def _count_pages(total: int, size: int) -> int:
    return max(1, -(-total // size))
