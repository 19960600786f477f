"""What a miner sees of a dataset, and how that has changed since it last looked."""

import copy
from collections.abc import Hashable
from typing import NamedTuple, Self

import numpy as np

from everspan.engine.arrays import Bools, Longs, with_room
from everspan.engine.data.dataset import Dataset
from everspan.engine.data.normal_form import NOTHING_EXCLUDED, as_stored, first_from, select
from everspan.engine.data.ragged import are_adjacent
from everspan.engine.data.sessions import Parts, Sessions
from everspan.engine.data.shapes import show_time
from everspan.engine.data.windows import Horizon, MostRecent
from everspan.engine.sequences import Change, Sequences
from everspan.options import MiningOptions

_CUT = np.dtype([("slot", np.int64), ("time", np.float64), ("length", np.int64)])
"""Where a part is. Rows move, so it is found by the time of its first one."""


class Window(NamedTuple):
    """The part of the data that a result is about. Times are as in JSON."""

    start: str | float | None
    """Under `window_duration`, the oldest time that is seen. None while there are no events."""
    end: str | float | None
    """Under `window_duration`, the time of the newest event."""
    sequences: int | None
    """Under `window_sequences`, how many sequences are seen."""


class View:
    """Turns appends, deletions, expiry and the view's options alike into one `Change`.

    The view is made of *parts*, runs of the dataset's rows. A part's key is its slot, unless
    sequences are split into sessions. `contents` and `ids` need the view to be up to date.
    """

    def __init__(self, dataset: Dataset, options: MiningOptions) -> None:
        self.dataset = dataset
        self.options = options
        self.size = 0
        """The number of sequences in the view, empty ones too."""
        self._changes_seen = -1
        self._horizon = None if options.window_duration is None else Horizon(dataset)
        self._sessions = None if options.session_gap is None else Sessions(dataset)
        self._recent = MostRecent(options.window_sequences) if options.window_sequences else None
        self._seen: Bools = np.empty(0, np.bool_)
        self._cuts = np.empty(0, _CUT)
        """By key, in views that cut sequences."""

    @property
    def window(self) -> Window | None:
        if not self._horizon and not self._recent:
            return None
        start = end = None
        if self._horizon and np.isfinite(self._horizon.newest):
            start = show_time(self._horizon.start, self.dataset.time_kind)
            end = show_time(self._horizon.newest, self.dataset.time_kind)
        return Window(start, end, self.size if self._recent else None)

    def refresh(self) -> Change:
        """Catch up with the dataset. The first call adds everything."""
        dataset = self.dataset
        duration, gap = self._duration("window_duration"), self._duration("session_gap")
        changes_seen, self._changes_seen = self._changes_seen, dataset.changes
        changed = dataset.changed_since(changes_seen)

        if self._horizon:
            changed, begins = self._horizon.move(changed, duration)
            remain = begins < dataset.rows.end[changed]
            slots, begins = changed[remain], begins[remain]
        else:
            slots = changed[dataset.stamps[changed] > 0]
            begins = dataset.rows.begin[slots]
        parts = Parts(slots, slots, begins, dataset.rows.end[slots])

        if self._sessions:
            ended, parts, recency = self._sessions.split(changed, parts, changes_seen, gap)
            key_count = self._sessions.keys.size
        else:
            ended, key_count = changed, dataset.slot_count
        self._seen = with_room(self._seen, key_count, fill=False)
        if self._horizon or self._sessions:
            self._remember(parts, key_count)

        removed, added = ended[self._seen[ended]], parts.keys
        if self._recent:
            if not self._sessions:
                recency = dataset.stamps[added].astype(np.complex128)
            removed, added = self._recent.update(removed, ended, added, recency)
        self._seen[removed] = False
        self._seen[added] = True
        self.size += len(added) - len(removed)
        return Change(removed, added, self._read(added))

    def contents(self) -> tuple[Longs, Sequences]:
        """The keys of all sequences in the view, ascending, and those sequences in normal form."""
        keys = self._seen.nonzero()[0]
        return keys, self._read(keys)

    def ids(self, keys: Longs) -> list[Hashable]:
        """The ids of these sequences. The sessions of a sequence share its id."""
        keys = np.asarray(keys, np.int64)
        return self.dataset.ids.of(self._cuts["slot"][keys] if self._sessions else keys)

    def arrival_order(self, keys: Longs) -> Longs:
        """What sorts these sequences as their last records came, and their sessions by time."""
        parts = self._parts(keys)
        return np.lexsort([parts.begins, self.dataset.stamps[parts.slots]])

    def frozen(self) -> Self:
        """A copy for reading, which later batches do not affect. It shares the rows."""
        view = copy.copy(self)
        view.dataset, view._horizon = self.dataset.frozen(), copy.copy(self._horizon)
        view._seen, view._cuts = self._seen.copy(), self._cuts.copy()
        return view

    def _duration(self, name: str) -> float:
        """The named option. Until there are events any value will do, and none can be wrong."""
        if self.dataset.time_kind is None and not self.dataset.rows.living:
            return 0.0
        return self.options.duration(name, self.dataset.time_kind) or 0.0

    def _remember(self, parts: Parts, key_count: int) -> None:
        cuts = self._cuts = with_room(self._cuts, key_count)
        keys, slots, begins, ends = parts
        cuts["slot"][keys], cuts["length"][keys] = slots, ends - begins
        cuts["time"][keys] = self.dataset.times_at(begins, begins < ends, -np.inf)

    def _parts(self, keys: Longs) -> Parts:
        rows = self.dataset.rows
        if not self._horizon and not self._sessions:
            return Parts(keys, keys, rows.begin[keys], rows.end[keys])
        slots, times, lengths = (self._cuts[name][keys] for name in ("slot", "time", "length"))
        begins = first_from(rows.columns, rows.begin[slots], rows.end[slots], times)
        return Parts(keys, slots, begins, begins + lengths)

    def _read(self, keys: Longs) -> Sequences:
        _, _, begins, ends = self._parts(keys)
        columns = self.dataset.rows.columns
        # Times let sequences be cut, after which their events must be numbered again.
        may_differ = self.dataset.time_kind or self.options.exclude or self.options.collapse_repeats
        if not may_differ and are_adjacent(begins, ends):
            return as_stored(columns, begins, ends)
        return select(columns, begins, ends, self._excluded(), self.options.collapse_repeats)

    def _excluded(self) -> Bools:
        if not self.options.exclude:
            return NOTHING_EXCLUDED
        found = map(self.dataset.vocabulary.code, self.options.exclude)
        codes = [code for code in found if code is not None]
        excluded = np.zeros(max(codes, default=-1) + 1, np.bool_)
        excluded[codes] = True
        return excluded
