"""Results that span many pages."""

from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from everspan.api.schemas.answers import ResultPage

Item = TypeVar("Item")
Page = TypeVar("Page", bound=ResultPage)

_FIRST_PAGE, _LARGEST_PAGE = 1_000, 10_000


class Pages(Generic[Page, Item]):
    """The items of a result, all of one version. Later pages are fetched as iteration gets there.

    `fetch` takes a cursor, or None for the first page, and the size of the page.
    """

    def __init__(self, fetch: Callable[[str | None, int], Page], limit: int | None) -> None:
        self._fetch = fetch
        self.first = fetch(None, _FIRST_PAGE if limit is None else min(limit or 1, _LARGEST_PAGE))
        """The first page, with all that the server says about the result."""
        self.version = self.first.version
        self.sequences = self.first.sequences
        self.min_count = self.first.min_count
        self.total = self.first.total
        """How many items pass the filters, whatever the limit."""
        self._length = self.total if limit is None else min(limit, self.total)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Item]:
        page: Any = self.first
        left = len(self)
        while True:
            yield from page.items[:left]
            left -= len(page.items)
            if left <= 0 or page.next_cursor is None:
                return
            page = self._fetch(page.next_cursor, min(left, _LARGEST_PAGE))

    def __repr__(self) -> str:
        return f"<{len(self):,} of {self.total:,} results at version {self.version}>"
