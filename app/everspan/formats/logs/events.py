"""From the rows of an event log to a batch with a record per id."""

from collections.abc import Hashable

import numpy as np
import polars as pl

from everspan.engine.arrays import Floats, Ints, Longs
from everspan.engine.data.checks import check_sums, opens_run
from everspan.engine.sequences import Batch, Sequences
from everspan.errors import InvalidData
from everspan.formats.logs.log import Log
from everspan.formats.logs.numbers import parse_numbers
from everspan.formats.logs.times import parse_times


def labels_type() -> pl.Categorical:
    """A type for ids or items that numbers them apart from any other column."""
    return pl.Categorical(pl.Categories.random())


def log_to_batch(log: Log) -> Batch:
    """Records are in the order of their last events, which is what `window_sequences` goes by."""
    if log.frame.is_empty():
        nothing = np.empty(0, np.int32)
        return Batch(Sequences(np.zeros(1, np.int64), nothing, nothing), [], [])
    sequence, ids = _encode(log, "id")
    item, items = _encode(log, "item")
    time, time_kind = None, None
    if "time" in log.frame:
        times, time_kind = parse_times(log)
        time = times.to_numpy()
    latest = np.full(len(ids), -np.inf)
    np.maximum.at(latest, sequence, np.arange(len(item), dtype=float) if time is None else time)
    by_latest = np.argsort(latest, kind="stable")
    sequence = np.argsort(by_latest).astype(np.int32)[sequence]

    order = _order(sequence, time)
    starts = np.concatenate([[0], np.bincount(sequence).cumsum()])
    event = np.arange(len(order), dtype=np.int32)
    event -= starts[:-1].astype(np.int32).repeat(np.diff(starts))
    records = Sequences(starts, item[order], event)
    if time is not None:
        records = records._replace(time=time[order])
    names: list[Hashable] = ids.gather(by_latest).to_list()
    if "probability" not in log.frame:
        return Batch(records, items.to_list(), names, time_kind=time_kind)
    records = _elements(log, records._replace(probability=_probabilities(log)[order]), order)
    return Batch(records, items.to_list(), names, model="element", time_kind=time_kind)


def _encode(log: Log, role: str) -> tuple[Ints, pl.Series]:
    """Each row's code, and what the codes stand for, sorted: so no thread's timing shows."""
    cells = log.frame[role]
    log.refuse_any(
        cells.is_nan().fill_null(True) if cells.dtype.is_float() else cells.is_null(),
        f"the {role} is missing",
    )
    if cells.dtype.is_float() and (cells.round() == cells).all() and (cells.abs() < 2**53).all():
        cells = cells.cast(pl.Int64)
    if cells.dtype.is_integer():
        labels = cells.unique().sort()
        return cells.cast(cells.dtype).replace_strict(
            labels, np.arange(len(labels), dtype=np.int32)
        ).to_numpy(), labels
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
        raise InvalidData(
            f"the {role} column holds {cells.dtype}; give text or integers, one a row"
        )
    if cells.dtype not in (pl.Categorical, pl.Enum):
        cells = cells.cast(pl.String).cast(labels_type())
    distinct = cells.unique()
    cleaned = distinct.cast(pl.String).str.strip_chars().str.normalize("NFC")
    rank = cleaned.rank("dense").to_numpy().astype(np.int32) - 1
    given = distinct.to_physical().to_numpy()
    code = np.empty(int(given.max()) + 1, np.int32)
    code[given] = rank
    codes = code[cells.to_physical().to_numpy()]
    one_of_each = np.empty(rank.max() + 1, np.int64)
    one_of_each[rank] = np.arange(len(rank))
    labels = cleaned.gather(one_of_each)
    if labels[0] == "":
        log.refuse(int(codes.argmin()), f"the {role} is missing")
    return codes, labels


def _order(sequence: Ints, time: Floats | None) -> Longs:
    """The rows by sequence and time, and else as they came."""
    if time is not None and (time[1:] < time[:-1]).any():
        frame = pl.DataFrame({"sequence": sequence, "time": time})
        return (
            frame.select(pl.arg_sort_by("sequence", "time")).to_series().to_numpy().astype(np.int64)
        )
    keys = sequence.astype(np.int64) << 32
    keys |= np.arange(len(keys))
    keys.sort()
    keys &= 0xFFFFFFFF
    return keys


def _probabilities(log: Log) -> Floats:
    cells = log.frame["probability"]
    if cells.dtype == pl.String:
        numbers = parse_numbers(log, cells, grouped=False)
    elif cells.dtype.is_numeric():
        numbers = cells.cast(pl.Float64)
    else:
        raise InvalidData(f"the probability column holds {cells.dtype}; give numbers from 0 to 1")
    log.refuse_any(~numbers.is_between(0, 1).fill_null(False), "is not a number from 0 to 1", cells)
    return numbers.to_numpy()


def _elements(log: Log, records: Sequences, rows: Longs) -> Sequences:
    """Make one element of the rows that share an id and a time, with each alternative once."""
    if not len(records.time):
        return records
    opens = opens_run(records.starts)
    opens[1:] |= records.time[1:] != records.time[:-1]
    element = opens.cumsum() - 1
    order = np.argsort(element << 31 | records.item, kind="stable")
    item, probability, rows = records.item[order], records.probability[order], rows[order]
    kept = opens.copy()
    kept[1:] |= item[1:] != item[:-1]
    if len(conflicts := np.flatnonzero(~kept[1:] & (probability[1:] != probability[:-1]))):
        earlier, later = sorted(rows[conflicts[0] : conflicts[0] + 2].tolist())
        log.refuse(
            later, f"{log.where(earlier)} has this id, time and item with another probability"
        )
    rows = rows[kept]
    check_sums(
        probability[kept],
        opens[kept],
        lambda n: f"{log.where(int(rows[n]))} and the rows with its id and time",
    )
    element -= element[records.starts[:-1]].repeat(np.diff(records.starts))
    starts = np.concatenate([[0], kept.cumsum()])[records.starts]
    return Sequences(
        starts, item[kept], element[kept].astype(np.int32), records.time[kept], probability[kept]
    )
