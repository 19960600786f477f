"""What a batch must satisfy, whichever reader made it."""

from collections.abc import Callable

import numpy as np

from everspan.engine.arrays import Bools, Floats, Ints, Longs
from everspan.engine.data.ragged import Columns
from everspan.engine.data.shapes import show_time
from everspan.engine.sequences import Batch
from everspan.errors import InvalidData, LimitExceeded
from everspan.options import Model, TimeKind

MAX_SEQUENCE_LENGTH = 50_000_000
"""The most items in one sequence."""

_ROUNDING = 1e-6
"""How far above 1 an x-tuple may sum: classifiers often give probabilities as 32-bit floats."""

FIELDS: dict[Model, str] = {"certain": "events", "sequence": "instances", "element": "elements"}

Describe = Callable[[int], str]
"""Names a sequence in an error message, given its number."""


def describe_record(batch: Batch, record: int) -> str:
    if batch.ids is None:
        return f"sequence number {record + 1}"
    return f"sequence {str(batch.ids[record])!r}"


def check_batch(batch: Batch, model: Model, time_kind: TimeKind | None, has_events: bool) -> None:
    """Refuse a batch that does not go with a dataset of this description, or has bad numbers."""
    if len(batch) and batch.model != model:
        raise InvalidData(
            f"this dataset's model is {model}, so its records have {FIELDS[model]}; "
            f"these have {FIELDS[batch.model]}"
        )
    if len(batch.records.item) or batch.delete_before is not None:
        _check_times(batch, model, time_kind, has_events)
    if model != "certain" and len(batch.records.item):
        _check_probabilities(batch)


def check_lengths(lengths: Longs, describe: Describe) -> None:
    if (over := _first(lengths > MAX_SEQUENCE_LENGTH)) is not None:
        raise LimitExceeded(
            f"{describe(over)} would have {lengths[over]:,} items; "
            f"the limit is {MAX_SEQUENCE_LENGTH:,}"
        )


def check_range(probability: Floats, where: Describe) -> None:
    if (row := _first(~((probability >= 0) & (probability <= 1)))) is not None:
        raise InvalidData(f"{where(row)}: the probability {probability[row]} is not from 0 to 1")


def check_sums(probability: Floats, opens_x_tuple: Bools, where: Describe) -> None:
    firsts = opens_x_tuple.nonzero()[0]
    sums = np.add.reduceat(probability, firsts)
    if (over := _first(sums > 1 + _ROUNDING)) is not None:
        raise InvalidData(
            f"{where(firsts[over])}: the probabilities sum to {sums[over]:.9g}, which is above 1"
        )


def check_timed_elements(
    starts: Longs, columns: Columns, time_kind: TimeKind, describe: Describe
) -> None:
    """Check the x-tuples in normal form, where the elements of one time have become one."""

    def where(row: int) -> str:
        time = show_time(float(columns["time"][row]), time_kind)
        return f"{describe(run_of(starts, row))}, element {columns['event'][row] + 1} (at {time})"

    check_sums(columns["probability"], opens_group(starts, columns["event"]), where)


def opens_run(starts: Longs) -> Bools:
    """For each row, whether it is the first of its run."""
    opens = np.zeros(starts[-1] + 1, np.bool_)
    opens[starts] = True
    return opens[:-1]


def opens_group(starts: Longs, numbers: Ints | Floats) -> Bools:
    """For each row, whether it is the first in its run with that number."""
    opens = opens_run(starts)
    opens[1:] |= numbers[1:] != numbers[:-1]
    return opens


def run_of(starts: Longs, row: int) -> int:
    return int(starts.searchsorted(row, "right")) - 1


def _check_times(batch: Batch, model: Model, time_kind: TimeKind | None, has_events: bool) -> None:
    records = batch.records
    if batch.time_kind is not None and model == "sequence":
        raise InvalidData("sequence-level uncertain data cannot have times")
    if time_kind is None and has_events and batch.time_kind is not None:
        subject = "the batch has times" if len(records.time) else "delete_before needs times"
        raise InvalidData(f"{subject}, and the events of this dataset have none")
    if (time_kind or batch.time_kind) and len(records.time) < len(records.item):
        raise InvalidData("the events of this dataset have times, and those of the batch have none")
    if time_kind is not None and batch.time_kind != time_kind:
        raise InvalidData(
            f"the times of this dataset are {time_kind}s, and the batch has {batch.time_kind}s"
        )
    if (row := _first(~np.isfinite(records.time))) is not None:
        raise InvalidData(
            f"{describe_record(batch, run_of(records.starts, row))}, "
            f"event {records.event[row] + 1}: {records.time[row]} is not a time"
        )
    if batch.delete_before is not None and not np.isfinite(batch.delete_before):
        raise InvalidData(f"delete_before: {batch.delete_before} is not a time")


def _check_probabilities(batch: Batch) -> None:
    records = batch.records
    by_instance = batch.model == "sequence"

    def sequence(row: int) -> str:
        return describe_record(batch, run_of(records.starts, row))

    def position(row: int) -> str:
        if by_instance:
            return f"{sequence(row)}, instance {records.instance[row] + 1}"
        return f"{sequence(row)}, element {records.event[row] + 1}"

    check_range(records.probability, position)
    if by_instance:
        once_each = np.where(opens_group(records.starts, records.instance), records.probability, 0)
        opens_sequence = opens_run(records.starts)
        check_sums(once_each, opens_sequence, lambda row: f"{sequence(row)}, all instances")
    elif batch.time_kind is None:
        check_sums(records.probability, opens_group(records.starts, records.event), position)


def _first(flags: Bools) -> int | None:
    return int(flags.argmax()) if flags.any() else None
