"""Which sequence each record of a batch goes to."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Bools, Longs
from everspan.engine.data.checks import describe_record
from everspan.engine.data.ids import Ids
from everspan.engine.data.normal_form import first_from
from everspan.engine.data.ragged import (
    NOTHING,
    Columns,
    RaggedTable,
    distinct,
    offsets,
    spans,
    take,
)
from everspan.engine.data.vocabulary import check_texts
from everspan.engine.sequences import Batch
from everspan.errors import InvalidData


class Targets(NamedTuple):
    """The sequences that a batch writes, each of them once."""

    slots: Longs
    """-1 for a new sequence."""
    ids: Sequence[Hashable] | None
    texts: list[str]
    last_records: Longs
    extended: Longs
    """The targets that keep the rows they have."""
    records: Longs
    """The records that count, ascending: those that no later one replaces."""
    record_targets: Longs

    def describe(self, batch: Batch, target: int) -> str:
        return describe_record(batch, self.last_records[target])


def find_targets(batch: Batch, ids: Ids, gone: Longs) -> Targets:
    """Match the records with the sequences that are left when the slots in `gone` are deleted."""
    records = np.arange(len(batch))
    if batch.ids is None:
        return Targets(np.full(len(batch), -1), None, [], records, NOTHING, records, records)

    record_texts = list(map(str, batch.ids))
    has_repeats = len(set(record_texts)) < len(batch)
    texts = list(dict.fromkeys(record_texts)) if has_repeats else record_texts
    check_texts(texts, "id")
    slots = ids.find(texts)
    if len(gone):
        slots[np.isin(slots, gone)] = -1

    given, record_targets, first_records, last_records = batch.ids, records, records, records
    if has_repeats:
        numbers = dict(zip(texts, range(len(texts)), strict=True))
        record_targets = np.fromiter(map(numbers.__getitem__, record_texts), np.int64, len(batch))
        first_records = np.unique(record_targets, return_index=True)[1]
        last_records = first_records.copy()
        np.maximum.at(last_records, record_targets, records)
        given = [batch.ids[record] for record in first_records.tolist()]
    if batch.model == "sequence":
        _refuse_appends(batch, first_records[slots < 0])

    keeps_rows = slots >= 0
    if batch.replace is not None:
        replacing = batch.replace.nonzero()[0]
        last_replacing = np.full(len(texts), -1)
        np.maximum.at(last_replacing, record_targets[replacing], replacing)
        keeps_rows &= last_replacing < 0
        records = records[records >= last_replacing[record_targets]]
        record_targets = record_targets[records]
    extended = keeps_rows.nonzero()[0]
    return Targets(slots, given, texts, last_records, extended, records, record_targets)


def find_late(batch: Batch, targets: Targets, stored: RaggedTable) -> Longs:
    """The targets that get an event which does not come after all that they have."""
    if not len(targets.extended) or not len(batch.records.time) or not stored.living:
        return NOTHING
    slots = targets.slots[targets.extended]
    has_rows = stored.begin[slots] < stored.end[slots]
    newest = np.full(len(targets.slots), -np.inf)
    newest[targets.extended[has_rows]] = stored.columns["time"][stored.end[slots[has_rows]] - 1]
    begins, ends = batch.records.starts[targets.records], batch.records.starts[targets.records + 1]
    row_targets = targets.record_targets.repeat(ends - begins)
    is_late: Bools = batch.records.time[spans(begins, ends)] <= newest[row_targets]
    return distinct(row_targets[is_late])


def stage(
    batch: Batch, columns: Columns, targets: Targets, late: Longs, stored: RaggedTable
) -> tuple[Longs, Columns]:
    """The rows of each target's records, which in `late` targets follow the stored ones."""
    slots = targets.slots[late]
    begins, ends = stored.begin[slots], stored.end[slots]
    if batch.delete_before is not None:
        begins = first_from(stored.columns, begins, ends, float(batch.delete_before))
    kept = offsets(ends - begins)
    if kept[-1]:
        old = take(stored.columns, spans(begins, ends))
        columns = {name: np.concatenate([old[name], new]) for name, new in columns.items()}

    record_starts = batch.records.starts + kept[-1]
    piece_targets = np.concatenate([late, targets.record_targets])
    order = piece_targets.argsort(kind="stable")
    begins = np.concatenate([kept[:-1], record_starts[targets.records]])[order]
    ends = np.concatenate([kept[1:], record_starts[targets.records + 1]])[order]
    staged = take(columns, spans(begins, ends))

    # The last event of one piece and the first of the next are two, whatever their numbers.
    piece_starts, event = offsets(ends - begins), staged["event"]
    opens_event = np.zeros(len(event) + 1, np.bool_)
    opens_event[1:-1] = event[1:] != event[:-1]
    opens_event[piece_starts] = True
    staged["event"] = opens_event[:-1].cumsum(dtype=np.int32)
    first_pieces = piece_targets[order].searchsorted(np.arange(len(targets.slots) + 1))
    return piece_starts[first_pieces], staged


def _refuse_appends(batch: Batch, creating_records: Longs) -> None:
    allowed = np.zeros(len(batch), np.bool_) if batch.replace is None else batch.replace.copy()
    allowed[creating_records] = True
    if not allowed.all():
        raise InvalidData(
            f"{describe_record(batch, int(allowed.argmin()))} exists, and instances cannot be "
            'appended to: send the whole sequence with "replace": true'
        )
