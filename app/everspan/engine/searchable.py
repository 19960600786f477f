"""A view's sequences with their index: the data that a miner's walks read."""

from everspan.engine.arrays import Ints, Longs
from everspan.engine.corpus import Corpus
from everspan.engine.data import Dataset
from everspan.engine.limits import Limits, limits_of
from everspan.engine.postings import Index, Postings
from everspan.engine.search.walker import Data
from everspan.engine.sequences import Sequences
from everspan.options import MiningOptions


class Searchable:
    def __init__(self, dataset: Dataset, options: MiningOptions) -> None:
        self._dataset = dataset
        is_limited = any(getattr(options, name) is not None for name in Limits._fields)
        self._limits = limits_of(options, dataset.time_kind) if is_limited else None
        self.shape = (dataset.model, dataset.time_kind)
        """An empty dataset can still take on another."""
        timed = (options.min_interval, options.max_interval, options.max_duration) != (None,) * 3
        self.corpus = Corpus(dataset.model, self._limits is not None, timed)
        every_occurrence = self._limits is not None or dataset.model == "element"
        self._index, self._changed = Index(every_occurrence), Index(every_occurrence)
        self._changed_items: Ints | None = None

    @property
    def item_count(self) -> int:
        return len(self._dataset.vocabulary)

    def add(self, keys: Longs, sequences: Sequences) -> tuple[Ints, Ints, Longs]:
        """Returns the new tracks, the items in them, and the gains of those items."""
        tracks = self.corpus.add(keys, sequences)
        return tracks, *self._index.add(self.corpus, tracks, self.item_count)

    def everything(self) -> Data:
        return self._data(self._index)

    def only(self, tracks: Ints) -> tuple[Data, Ints, Longs]:
        """Just these tracks, until the next call, with their items and those items' gains."""
        if self._changed_items is not None:
            self._changed.clear(self._changed_items)
        self._changed_items, gains = self._changed.add(self.corpus, tracks, self.item_count)
        return self._data(self._changed), self._changed_items, gains

    def _data(self, index: Index) -> Data:
        corpus = self.corpus
        rows = corpus.rows.first(corpus.row_count, corpus.track_count)
        postings = Postings(
            index.arrays.chains, index.arrays.postings[: index.size], corpus.dead_rows > 0
        )
        return Data(
            corpus.model, rows, postings, self.item_count, corpus.has_itemsets, self._limits
        )
