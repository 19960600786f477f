"""Sequences as columns: the form in which data moves through the engine."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Bools, Floats, Ints, Longs
from everspan.options import Model, TimeKind


class Sequences(NamedTuple):
    """A row per occurrence of an item. Sequence `n` has rows `starts[n]` to `starts[n + 1]`.

    A column that the data does not have is empty. In *normal form* the rows of a sequence are
    sorted by instance, event and the item's text, no item is twice in an event, and the events
    of each instance are numbered 0, 1, 2...
    """

    starts: Longs
    item: Ints
    event: Ints
    """Which event of its sequence or instance. Element-level data: which element."""
    time: Floats = np.empty(0, np.float64)
    """Dates are microseconds since 1970 in UTC."""
    probability: Floats = np.empty(0, np.float64)
    """Of the row's instance (sequence-level data) or of the row itself (element-level)."""
    instance: Ints = np.empty(0, np.int32)


@dataclass(frozen=True)
class Batch:
    """Records to apply to a dataset, whole or not at all, after its deletions.

    A record's rows are sorted by instance and event. Items may be in any order inside an event
    and may repeat, and event numbers may skip. In timed data, times alone decide what is one
    event and what comes first.
    """

    records: Sequences
    items: Sequence[Hashable]
    """What the codes in `records.item` stand for."""
    ids: Sequence[Hashable] | None = None
    """One per record. Without ids each record is a new sequence, and is given a number."""
    replace: Bools | None = None
    model: Model = "certain"
    time_kind: TimeKind | None = None
    """What `records.time` and `delete_before` are."""
    delete: Sequence[Hashable] = field(default=())
    delete_before: float | None = None

    def __len__(self) -> int:
        return len(self.records.starts) - 1

    def __repr__(self) -> str:
        return f"<Batch of {len(self):,} {self.model} records, {len(self.records.item):,} items>"


class Change(NamedTuple):
    """How the sequences that a miner sees have changed: the papers' ODB and LDB.

    Keys are small numbers that may be reused. A changed sequence is removed and then added.
    """

    removed_keys: Longs
    added_keys: Longs
    added: Sequences
    """In normal form, with the dataset's item codes."""

    @property
    def is_empty(self) -> bool:
        return not (len(self.removed_keys) or len(self.added_keys))

    @property
    def size(self) -> int:
        """The number of keys that changed."""
        if not len(self.removed_keys):
            return len(self.added_keys)
        return len({*self.removed_keys.tolist(), *self.added_keys.tolist()})
