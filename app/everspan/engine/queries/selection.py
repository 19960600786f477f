"""Sorted lists that are worked out no further than a reader goes."""

import copy
import operator
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Self, TypeVar, overload

import numpy as np

from everspan.engine.arrays import Bools, Ints
from everspan.engine.queries.order import Column, TieBreak, first_rows

Entry = TypeVar("Entry")

_LONGEST_HEAD = 20_000
"""A reader who goes further than this is likely to read everything."""
_CHUNK = 4096
SHOWN = 20


class Selection:
    def __init__(self, rows: Ints, columns: Sequence[Column] | None, break_ties: TieBreak) -> None:
        """The rows are to be sorted by `columns` or, where that is None, are in order already."""
        self._rows = rows
        self.columns = columns
        self.break_ties = break_ties
        self._head = np.empty(0, np.int32)

    @property
    def unsorted(self) -> Ints:
        return self._rows

    def __len__(self) -> int:
        return len(self.unsorted)

    def __contains__(self, row: int) -> bool:
        return bool(row < len(self._is_selected) and self._is_selected[row])

    @cached_property
    def _is_selected(self) -> Bools:
        flags = np.zeros(self.unsorted.max(initial=-1) + 1, np.bool_)
        flags[self.unsorted] = True
        return flags

    def first(self, count: int) -> Ints:
        if self.columns is None:
            return self.unsorted[:count]
        head = self._head
        if len(head) < min(count, len(self)):
            wanted = len(self) if count > _LONGEST_HEAD else max(count, 4 * len(head))
            head = self._head = first_rows(self.unsorted, self.columns, wanted, self.break_ties)
        return head[:count]


class Sieve(Selection):
    """The rows that pass a costly test. For the first few, only the first few are tested."""

    def __init__(self, candidates: Selection, passing: Callable[[Ints], Ints]) -> None:
        super().__init__(candidates.unsorted, candidates.columns, candidates.break_ties)
        self._candidates, self._passing = candidates, passing
        self._passed: Ints | None = None

    @property
    def unsorted(self) -> Ints:
        if self._passed is None:
            self._passed = self._passing(self._rows)
        return self._passed

    def first(self, count: int) -> Ints:
        tested = 4 * count
        while self._passed is None and tested < min(len(self._rows), _LONGEST_HEAD):
            if len(head := self._passing(self._candidates.first(tested))) >= count:
                return head[:count]
            tested *= 8
        return super().first(count)


class Listing(Sequence[Entry]):
    """A selection whose rows become objects as they are read. A slice is a listing too."""

    _selection: Selection

    @abstractmethod
    def _describe(self, rows: Ints) -> list[Entry]: ...

    def __len__(self) -> int:
        return len(self._selection)

    @overload
    def __getitem__(self, place: int) -> Entry: ...
    @overload
    def __getitem__(self, place: slice) -> Self: ...
    def __getitem__(self, place: int | slice) -> Entry | Self:
        if isinstance(place, slice):
            if place == slice(None):
                return self
            if place.start is None and place.step is None and place.stop >= 0:
                return self._with(self._selection.first(place.stop), None)
            places = range(len(self))[place]
            head = self._selection.first(max(places[0], places[-1]) + 1 if places else 0)
            return self._with(head[np.arange(places.start, places.stop, places.step)], None)
        if not -len(self) <= operator.index(place) < len(self):
            raise IndexError(f"there is no entry {place} among {len(self):,}")
        place %= len(self)
        return self._describe(self._selection.first(place + 1)[place:])[0]

    def __iter__(self) -> Iterator[Entry]:
        for start in range(0, len(self), _CHUNK):
            sorted_so_far = self._selection.first(len(self) if start else _CHUNK)
            yield from self._describe(sorted_so_far[start : start + _CHUNK])

    def __repr__(self) -> str:
        lines = [f"{type(self).__name__}: {len(self):,}", *map(str, self[:SHOWN])]
        return "\n".join(lines + ["..."] * (len(self) > SHOWN))

    def _with(self, rows: Ints, columns: Sequence[Column] | None) -> Self:
        return self._selecting(Selection(rows, columns, self._selection.break_ties))

    def _selecting(self, selection: Selection) -> Self:
        listing = copy.copy(self)
        listing._selection = selection
        return listing
