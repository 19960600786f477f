"""The sequences of a dataset, and what a batch does to them."""

import copy
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from everspan.engine.arrays import Bools, Floats, Ints, Longs, with_room
from everspan.engine.data import checks
from everspan.engine.data.ids import Ids
from everspan.engine.data.minima import Minima
from everspan.engine.data.normal_form import first_from, normalize, select
from everspan.engine.data.ragged import NOTHING, Columns, Pool, RaggedTable, distinct, spans, take
from everspan.engine.data.shapes import to_record
from everspan.engine.data.targets import Targets, find_late, find_targets, stage
from everspan.engine.data.vocabulary import Vocabulary
from everspan.engine.sequences import Batch, Sequences
from everspan.errors import NotFound
from everspan.options import Model, TimeKind

_SHORT_JOURNAL = 1024


@dataclass(frozen=True)
class Applied:
    """What a batch did. A sequence counts once, however many records name it."""

    created: int
    appended: int
    """Sequences that were there and got more events."""
    replaced: int
    deleted: int
    """Sequences that `delete` named or `delete_before` emptied."""
    unknown: int
    """Ids in `delete` that named no sequence."""
    trimmed: int
    """Sequences that lost some of their events to `delete_before`."""


class _Deletions(NamedTuple):
    gone: Longs
    trimmed: Longs
    trimmed_begins: Longs
    unknown: int


_NO_DELETIONS = _Deletions(NOTHING, NOTHING, NOTHING, 0)


class Dataset:
    """Sequences in memory, in normal form. Each has a slot, which is reused after it is deleted.

    Records are numbered from 1 as they arrive. `stamps` holds the number of the last record of
    each slot, or 0 for a free slot; in timed data each row also has that of its own record.
    """

    def __init__(self, model: Model = "certain") -> None:
        self.model = model
        self.time_kind: TimeKind | None = None
        self.vocabulary = Vocabulary()
        self.ids = Ids()
        self.rows = RaggedTable()
        self.stamps: Longs = NOTHING
        self.rewritten: Longs = NOTHING
        """By slot, `changes` as it was before the last change other than to its two ends."""
        self.changes = 0
        """How many times a slot has changed. Give it to `changed_since` later."""
        self._slots = Pool()
        self._size = 0
        self._records = 0
        self._oldest = Minima()
        self._journal: Longs = NOTHING
        self._journal_start = 0

    def __len__(self) -> int:
        return self._size

    @property
    def slot_count(self) -> int:
        return self._slots.size

    def apply(self, batch: Batch) -> Applied:
        """Apply the whole batch or, if it raises, none of it."""
        checks.check_batch(batch, self.model, self.time_kind, has_events=self.rows.living > 0)
        deleted_ids = list(dict.fromkeys(map(str, batch.delete)))
        deletions = self._find_deletions(deleted_ids, batch.delete_before)
        targets = find_targets(batch, self.ids, deletions.gone)
        late = find_late(batch, targets, self.rows)
        grown = np.setdiff1d(targets.extended, late, True) if len(late) else targets.extended
        known_items = len(self.vocabulary)
        try:
            starts, columns = self._merge(batch, targets, late)
            self._check(batch, targets, grown, starts, columns)
        except BaseException:
            self.vocabulary.truncate(known_items)
            raise

        self.time_kind = self._time_kind_after(batch)
        self.ids.skip_serials(deleted_ids + targets.texts)
        if deletions is not _NO_DELETIONS:
            self._delete(deletions)
        size_before = self._size
        self._write(targets, grown, starts, columns)
        self._records += len(batch)
        created = self._size - size_before
        return Applied(
            created=created,
            appended=len(targets.extended),
            replaced=len(targets.slots) - created - len(targets.extended),
            deleted=len(deletions.gone),
            unknown=deletions.unknown,
            trimmed=len(deletions.trimmed),
        )

    def changed_since(self, changes: int) -> Longs:
        """The slots that have changed, ascending; or all slots, if that was too long ago."""
        if changes < self._journal_start:
            return np.arange(self.slot_count)
        since = self._journal[changes - self._journal_start : self.changes - self._journal_start]
        return distinct(since.copy())

    def times_at(self, rows: Longs, exist: Bools, otherwise: float) -> Floats:
        """The times of those rows that exist."""
        times = np.full(len(rows), otherwise)
        if exist.any():
            times[exist] = self.rows.columns["time"][rows[exist]]
        return times

    def record(self, id: Hashable) -> dict[str, Any]:
        """A sequence in the shape of a JSON record."""
        slot = self.ids.find([str(id)])
        if slot[0] < 0:
            raise NotFound(f"there is no sequence with the id {str(id)!r}")
        sequence = select(self.rows.columns, self.rows.begin[slot], self.rows.end[slot])
        body = to_record(sequence, self.vocabulary.items, self.model, self.time_kind)
        return {"id": self.ids.of(slot)[0], **body}

    def snapshot(self) -> Batch:
        """A batch that makes an equal dataset out of an empty one."""
        slots = self.stamps.nonzero()[0]
        slots = slots[self.stamps[slots].argsort()]
        if "stamp" in self.rows.columns:
            slots, records = self._records_as_they_came(slots)
        else:
            records = select(self.rows.columns, self.rows.begin[slots], self.rows.end[slots])
        return Batch(
            records,
            items=list(self.vocabulary.items),
            ids=self.ids.of(slots),
            model=self.model,
            time_kind=self.time_kind,
            # Naming the last serial id keeps it from being handed out again.
            delete=[f"#{self.ids.last_serial}"] if self.ids.last_serial else (),
        )

    def frozen(self) -> Self:
        """A copy whose rows and ids can be read by slot whatever is applied here later."""
        dataset = copy.copy(self)
        dataset.rows, dataset.ids = self.rows.frozen(), self.ids.frozen()
        dataset.stamps = self.stamps.copy()
        return dataset

    def _records_as_they_came(self, slots: Longs) -> tuple[Longs, Sequences]:
        """A record for each stamp, since a session is as recent as the last of its own rows."""
        begins, ends = self.rows.begin[slots], self.rows.end[slots]
        rows = spans(begins, ends)
        row_stamps = self.rows.columns["stamp"][rows]
        all_stamps = np.concatenate([row_stamps, self.stamps[slots]])
        stamps, first = np.unique(all_stamps, return_index=True)
        order = row_stamps.argsort(kind="stable")
        starts = np.append(row_stamps[order].searchsorted(stamps), len(rows))
        records = select(take(self.rows.columns, rows[order]), starts[:-1], starts[1:])
        return np.concatenate([slots.repeat(ends - begins), slots])[first], records

    def _find_deletions(self, ids: list[str], before: float | None) -> _Deletions:
        if not ids and before is None:
            return _NO_DELETIONS
        found = self.ids.find(ids)
        named = found[found >= 0]
        unknown = len(ids) - len(named)
        if before is None:
            return _Deletions(named, NOTHING, NOTHING, unknown)
        old = np.setdiff1d(self._oldest.below(before), named, assume_unique=True)
        ends = self.rows.end[old]
        begins = first_from(self.rows.columns, self.rows.begin[old], ends, float(before))
        left: Bools = begins < ends
        return _Deletions(np.append(named, old[~left]), old[left], begins[left], unknown)

    def _merge(self, batch: Batch, targets: Targets, late: Longs) -> tuple[Longs, Columns]:
        """The new rows of each target in normal form; of the `late` ones, the old rows too."""
        codes: Ints = self.vocabulary.encode(batch.items)
        starts, columns = batch.records.starts, self._columns_of(batch)
        if len(late) or len(targets.slots) < len(batch):
            columns["item"] = codes[columns["item"]]
            codes = self.vocabulary.codes()
            starts, columns = stage(batch, columns, targets, late, self.rows)
        return normalize(_for_kernels(starts, np.int64), columns, codes, self.vocabulary.ranks)

    def _check(
        self, batch: Batch, targets: Targets, grown: Longs, starts: Longs, columns: Columns
    ) -> None:
        describe = partial(targets.describe, batch)
        if self.rows.living + starts[-1] > checks.MAX_SEQUENCE_LENGTH:
            lengths, slots = np.diff(starts), targets.slots[grown]
            begins, ends = self.rows.begin[slots], self.rows.end[slots]
            if batch.delete_before is not None:
                begins = first_from(self.rows.columns, begins, ends, batch.delete_before)
            lengths[grown] += ends - begins
            checks.check_lengths(lengths, describe)
        if self.model == "element" and batch.time_kind and starts[-1]:
            checks.check_timed_elements(starts, columns, batch.time_kind, describe)

    def _time_kind_after(self, batch: Batch) -> TimeKind | None:
        only_deletes = batch.delete_before is not None and not len(batch.records.item)
        is_settled = self.time_kind or self.rows.living
        return self.time_kind if is_settled or only_deletes else batch.time_kind

    def _columns_of(self, batch: Batch) -> Columns:
        records = batch.records
        columns: Columns = {
            "item": _for_kernels(records.item, np.int32),
            "event": _for_kernels(records.event, np.int32),
        }
        if self.model == "sequence":
            columns["instance"] = _for_kernels(records.instance, np.int32)
        if self.model != "certain":
            columns["probability"] = np.asarray(records.probability, np.float64)
        if self._time_kind_after(batch):
            columns["time"] = _for_kernels(records.time, np.float64)
            stamps = np.arange(self._records + 1, self._records + 1 + len(batch))
            columns["stamp"] = stamps.repeat(np.diff(records.starts))
        return columns

    def _delete(self, deletions: _Deletions) -> None:
        gone, trimmed = deletions.gone, deletions.trimmed
        self.ids.forget(gone)
        self.rows.clear(gone)
        self.rows.trim(trimmed, deletions.trimmed_begins)
        self.stamps[gone] = 0
        self._slots.give_back(gone)
        self._size -= len(gone)
        self._note_changes(np.append(gone, trimmed))

    def _write(self, targets: Targets, grown: Longs, starts: Longs, columns: Columns) -> None:
        slots = targets.slots.copy()
        new = (slots < 0).nonzero()[0]
        if len(new):
            slots[new] = created = self._slots.take(len(new))
            self._size += len(new)
            self.rows.reserve(self.slot_count)
            self.stamps = with_room(self.stamps, self.slot_count, fill=0)
            self.rewritten = with_room(self.rewritten, self.slot_count, fill=0)
            if targets.ids is None:
                self.ids.number(created)
            else:
                self.ids.name(created, [targets.ids[target] for target in new.tolist()])
        if len(grown) < len(slots):
            rewritten = np.delete(slots, grown) if len(grown) else slots
            self.rows.clear(rewritten)
            self.rewritten[rewritten] = self.changes
        if len(grown) and self.rows.living:
            ends = self.rows.end[slots]
            events_held = (self.rows.columns["event"][ends - 1] + 1) * (
                self.rows.begin[slots] < ends
            )
            columns["event"] += events_held.repeat(starts[1:] - starts[:-1])
        self.rows.extend(slots, starts, columns)
        self.stamps[slots] = targets.last_records + (self._records + 1)
        self._note_changes(slots)

    def _note_changes(self, slots: Longs) -> None:
        if self.time_kind:
            begins = self.rows.begin[slots]
            self._oldest[slots] = self.times_at(begins, begins < self.rows.end[slots], np.inf)
        # A view that has missed more changes than there are slots may as well look at them all.
        length, worth_keeping = self.changes - self._journal_start, self.slot_count + _SHORT_JOURNAL
        if length > 2 * worth_keeping:
            self._journal = self._journal[length - worth_keeping : length].copy()
            self._journal_start, length = self.changes - worth_keeping, worth_keeping
        self._journal = with_room(self._journal, length + len(slots))
        self._journal[length : length + len(slots)] = slots
        self.changes += len(slots)


def _for_kernels(column: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """A read-only or strided array is another type to numba, which would compile again."""
    return np.require(column, dtype, ["C", "W"])
