"""A standing query on a dataset: the engine's front door."""

from contextlib import AbstractContextManager, nullcontext
from numbers import Integral
from typing import Self

import numpy as np

from everspan.engine.data import Dataset, View
from everspan.engine.frequency import boundary_table, frequent_table
from everspan.engine.progress import Monitor, Report
from everspan.engine.search.crew import Crew, Threads
from everspan.engine.search.goal import Goal, boundary_goal, frequent_goal
from everspan.engine.searchable import Searchable
from everspan.engine.sequences import Change
from everspan.engine.state import MiningState, tree_arrays, tree_columns
from everspan.engine.table import PatternTable
from everspan.engine.top_k import descend
from everspan.engine.tree import Tree
from everspan.engine.upkeep import SPARE_NODES, Upkeep
from everspan.errors import BoundaryTooLarge, InvalidOptions
from everspan.options import MiningOptions

MAX_BOUNDARY_NODES = 20_000_000
_LARGEST_UPDATE = 0.25
"""Past this share of the data, walking the changes costs about as much as mining afresh."""
_STALENESS_INTERVAL = 0.25
"""The share of the data that changes between two looks for stale nodes."""
_SMALL = 50_000
"""In rows and nodes. Below this, either way is instant."""


class DatasetMiner:
    """Follows a dataset through its `View`. After any error, the next refresh mines afresh."""

    def __init__(
        self,
        dataset: Dataset,
        options: MiningOptions,
        threads: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        if threads is not None and not (isinstance(threads, Integral) and 1 <= threads <= 1024):
            raise InvalidOptions("threads: give a whole number from 1 to 1024")
        self.dataset, self.options = dataset, options
        self.view = View(dataset, options)
        self._threads, self._scheduler = Threads(threads), scheduler
        self._data = Searchable(dataset, options)
        self._upkeep = Upkeep(Tree(self._uncertain), options, self._threads)
        self._with_boundary: Upkeep | None = None
        self._count = options.count(0)
        self._is_exact = self._has_looked = False
        self._unchecked_share = 0.0
        """How much of the data has changed since the tree was last checked for stale nodes."""

    @classmethod
    def resume(
        cls,
        dataset: Dataset,
        options: MiningOptions,
        state: MiningState,
        threads: int | None = None,
        scheduler: str | None = None,
    ) -> Self:
        """Go on from a state, without mining. The dataset is as it was when that was taken."""
        miner = cls(dataset, options, threads, scheduler)
        codes = dataset.vocabulary.encode(state.items)
        change = miner.view.refresh()
        miner._data.add(change.added_keys, change.added)
        tree = state.tree(codes, len(dataset.vocabulary))
        miner._upkeep = Upkeep(tree, options, miner._threads, state.min_count)
        if np.array_equal(codes, np.arange(len(codes))):
            miner._upkeep.generation = state.generation
        miner._count, miner._is_exact, miner._has_looked = state.min_count, True, True
        miner._unchecked_share = _STALENESS_INTERVAL
        miner._with_boundary = miner._upkeep if state.has_boundary else None
        return miner

    def refresh(self, monitor: Monitor | None = None) -> Report:
        """Catch up with the dataset."""
        self.options.check_model(self.dataset.model)
        was_exact, self._is_exact = self._is_exact, False
        change = self.view.refresh()
        is_first_look, self._has_looked = not self._has_looked, True
        if not self.options.top_k:
            self._count = self.options.count(self.view.size)
        if not change.is_empty or not was_exact:
            self._leave_boundary()
        incremental = was_exact and self._is_worth_updating(change)
        if incremental:
            self._update(change, monitor)
        else:
            self._start_over(change if is_first_look else None, monitor)
        self._upkeep.counted = 0
        self._settle(not incremental, monitor)
        self._is_exact = True
        return Report(incremental, change.size, self._upkeep.counted, self._upkeep.tree.size)

    def patterns(self) -> PatternTable:
        """FP, as of the last refresh."""
        columns, items = tree_columns(self._upkeep.tree), self.dataset.vocabulary.items
        return frequent_table(columns, items, self.options, self.view.size, self._count)

    def boundary(self, monitor: Monitor | None = None) -> PatternTable:
        """BSFP or SFS, as of the last refresh. An error here leaves the miner as it was."""
        if not self._with_boundary:
            data, upkeep = self._data.everything(), self._upkeep.copy()
            goal = boundary_goal(self.options, self._count, self._uncertain)
            room = MAX_BOUNDARY_NODES // (6 if self._uncertain else 1)
            with self._crew(is_large=True) as crew:
                if not upkeep.settle_within(upkeep.tree.size + room, data, goal, crew, monitor):
                    raise BoundaryTooLarge(
                        f"the boundary has over {room:,} patterns. "
                        "Raise buffer_ratio or the threshold, or set max_length"
                    )
            self._with_boundary = upkeep
        columns, items = tree_columns(self._with_boundary.tree), self.dataset.vocabulary.items
        return boundary_table(columns, items, self.options, self.view.size, self._count)

    def state(self) -> MiningState:
        """A copy of all that `resume` needs besides the dataset."""
        upkeep = self._with_boundary or self._upkeep
        return MiningState(
            items=self.dataset.vocabulary.texts.copy(),
            arrays=tree_arrays(upkeep.tree),
            generation=upkeep.generation,
            sequences=self.view.size,
            min_count=self._count,
            has_boundary=self._with_boundary is not None,
        )

    @property
    def _uncertain(self) -> bool:
        return self.dataset.model != "certain"

    def _goal(self, count: int) -> Goal:
        return frequent_goal(self.options, count, self._uncertain)

    def _leave_boundary(self) -> None:
        """Go on from the tree with the boundary, unless it would slow every update."""
        if self._with_boundary:
            if self._with_boundary.tree.size < 2 * self._upkeep.tree.size + SPARE_NODES:
                self._upkeep = self._with_boundary
            else:
                self._upkeep.begin_generation()
            self._with_boundary = None

    def _is_worth_updating(self, change: Change) -> bool:
        corpus, tree = self._data.corpus, self._upkeep.tree
        if self._data.shape != (self.dataset.model, self.dataset.time_kind):
            return False
        if change.is_empty:
            return True
        if self.options.algorithm == "prefixspan":
            return False
        added = len(change.added.item) + len(change.added_keys)
        removed = corpus.rows_in(corpus.tracks_of(change.removed_keys))
        rows = corpus.row_count - corpus.dead_rows + added - removed
        if added + removed > _LARGEST_UPDATE * rows and rows + tree.size > _SMALL:
            return False
        self._unchecked_share += (added + removed) / max(rows, 1)
        if self._unchecked_share < _STALENESS_INTERVAL:
            return True
        self._unchecked_share = 0.0
        return not self._upkeep.is_mostly_stale(self._goal(self._count))

    def _start_over(self, everything: Change | None, monitor: Monitor | None) -> None:
        keys, sequences = everything[1:] if everything else self.view.contents()
        self._data, self._with_boundary = Searchable(self.dataset, self.options), None
        self._upkeep = Upkeep(Tree(self._uncertain), self.options, self._threads)
        self._unchecked_share = 0.0
        _, items, gains = self._data.add(keys, sequences)
        goal = self._goal(self._count)
        self._upkeep.apply(self._data.everything(), items, gains, 1, goal, monitor)

    def _update(self, change: Change, monitor: Monitor | None) -> None:
        data, goal = self._data, self._goal(self._count)
        if len(change.removed_keys):
            removed = data.corpus.tracks_of(change.removed_keys)
            self._upkeep.apply(*data.only(removed), -1, goal, monitor)
            data.corpus.remove(removed)
        if len(change.added_keys):
            added, _, _ = data.add(change.added_keys, change.added)
            self._upkeep.apply(*data.only(added), 1, goal, monitor)
        if 2 * data.corpus.dead_rows > data.corpus.row_count:
            self._data = Searchable(self.dataset, self.options)
            self._data.add(*self.view.contents())
            self._upkeep.tree.anchor(self._data.corpus.track_count)

    def _settle(self, afresh: bool, monitor: Monitor | None) -> None:
        data, upkeep = self._data.everything(), self._upkeep
        with self._crew(is_large=afresh) as crew:

            def reach(count: int, most_nodes: int | None = None) -> bool:
                if most_nodes is not None:
                    return upkeep.settle_within(most_nodes, data, self._goal(count), crew, monitor)
                upkeep.settle(data, self._goal(count), crew, monitor)
                return True

            if self.options.top_k:
                self._count = descend(upkeep.tree, self.options, reach)
            reach(self._count)

    def _crew(self, is_large: bool) -> AbstractContextManager[Crew]:
        """An update is over before a cluster would have the data."""
        if self._scheduler is None or not is_large:
            return nullcontext(self._threads)
        from everspan.engine.search.cluster import connect

        return connect(self._scheduler)
