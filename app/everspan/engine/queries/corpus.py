"""The sequences that a miner sees, made ready to be searched for any pattern."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Self

import numpy as np

from everspan.engine.arrays import Ints, Longs
from everspan.engine.data import Dataset, View
from everspan.engine.limits import limits_of
from everspan.engine.sequences import Batch
from everspan.options import MiningOptions


class Corpus:
    """Sequences go by their place in `data`. The view must not change while this is in use."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.model = view.dataset.model
        self.time_kind = view.dataset.time_kind
        self.limits = limits_of(view.options, self.time_kind)
        self._keys, self.data = view.contents()

    @classmethod
    def of_batch(cls, batch: Batch, options: MiningOptions) -> Self:
        options.check_model(batch.model)
        dataset = Dataset(batch.model)
        dataset.apply(batch)
        if dataset.rows.living:
            options.check_times(dataset.time_kind)
        view = View(dataset, options)
        view.refresh()
        return cls(view)

    def __len__(self) -> int:
        return len(self._keys)

    @cached_property
    def order(self) -> Ints:
        """The sequences as their last records came, which holds wherever the data is loaded."""
        return self.view.arrival_order(self._keys).astype(np.int32)

    def ids(self, sequences: Ints | Longs) -> list[Hashable]:
        return self.view.ids(self._keys[sequences])

    def encode(self, items: Iterable[Hashable]) -> Ints:
        """An item that the data does not have gets -1."""
        codes = map(self.view.dataset.vocabulary.code, items)
        return np.array([-1 if code is None else code for code in codes], np.int32)
