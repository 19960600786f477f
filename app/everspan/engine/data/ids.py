"""Which sequence an id names."""

import copy
import re
from collections.abc import Hashable, Iterable
from itertools import repeat
from typing import Self

import numpy as np

from everspan.engine.arrays import Longs, with_room
from everspan.engine.data.ragged import NOTHING

_SERIAL_ID = re.compile(r"#([1-9][0-9]{0,17})")


class Ids:
    """The id of each slot. Objects with one text are one id.

    A sequence that came without an id is `#1`, `#2` and so on. Those texts are made only when
    somebody uses one, and numbering goes on after the highest that any batch has named.
    """

    def __init__(self) -> None:
        self.last_serial = 0
        self._slots: dict[str, int] = {}
        self._given = np.empty(0, object)
        self._serial: Longs = NOTHING
        """Not 0 where the slot has a number that `_slots` does not know yet."""
        self._indexed_serial = 0
        self._is_shared = False

    def frozen(self) -> Self:
        """A copy on which `of` keeps working for the slots that are in use now."""
        self._is_shared = True
        return copy.copy(self)

    def find(self, texts: list[str]) -> Longs:
        """The slot of each id, or -1."""
        if self._indexed_serial < self.last_serial and _serials(texts):
            numbered = self._serial.nonzero()[0]
            self._unshare()
            self.name(numbered, self.of(numbered))
            self._serial[numbered] = 0
            self._indexed_serial = self.last_serial
        return np.fromiter(map(self._slots.get, texts, repeat(-1)), np.int64, len(texts))

    def of(self, slots: Longs) -> list[Hashable]:
        self._reserve(slots)
        serials = self._serial[slots].tolist()
        given = self._given[slots].tolist()
        return [f"#{serial}" if serial else id for serial, id in zip(serials, given, strict=True)]

    def name(self, slots: Longs, ids: list[Hashable]) -> None:
        self._reserve(slots)
        self._given[slots] = np.fromiter(ids, object, len(ids))
        self._slots.update(zip(map(str, ids), slots.tolist(), strict=True))

    def number(self, slots: Longs) -> None:
        self._serial = with_room(self._serial, int(slots.max(initial=-1)) + 1, fill=0)
        self._serial[slots] = np.arange(self.last_serial + 1, self.last_serial + 1 + len(slots))
        self.last_serial += len(slots)

    def skip_serials(self, texts: list[str]) -> None:
        """Never hand out these ids."""
        self.last_serial = max([self.last_serial, *_serials(texts)])

    def forget(self, slots: Longs) -> None:
        if not len(slots):
            return
        self._unshare()
        self._reserve(slots)
        for id in self._given[slots[self._serial[slots] == 0]]:
            del self._slots[str(id)]
        self._given[slots] = None
        self._serial[slots] = 0

    def _unshare(self) -> None:
        """Naming a free slot cannot disturb a frozen copy, but any other change would."""
        if self._is_shared:
            self._given, self._serial = self._given.copy(), self._serial.copy()
            self._is_shared = False

    def _reserve(self, slots: Longs) -> None:
        size = int(slots.max(initial=-1)) + 1
        self._given = with_room(self._given, size)
        self._serial = with_room(self._serial, size, fill=0)


def _serials(texts: Iterable[str]) -> list[int]:
    if "#" not in "".join(texts):
        return []
    return [int(match[1]) for match in map(_SERIAL_ID.fullmatch, texts) if match]
