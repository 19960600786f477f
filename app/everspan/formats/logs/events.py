"""From the rows of an event log to a batch with a record per id."""

import numpy as np
import polars as pl

from everspan.engine.arrays import Floats, Ints
from everspan.engine.data.checks import check_lengths, check_sums, opens_group
from everspan.engine.sequences import Batch, Sequences
from everspan.errors import InvalidData
from everspan.formats.logs.labels import read_labels
from everspan.formats.logs.log import Log
from everspan.formats.logs.numbers import parse_numbers
from everspan.formats.logs.ordering import by_sequence, sort_by_time
from everspan.formats.logs.times import check_ties, parse_times


def log_to_batch(log: Log) -> Batch:
    """Records are in the order of their last events, which is what `window_sequences` goes by."""
    if log.frame.is_empty():
        nothing = np.empty(0, np.int32)
        return Batch(Sequences(np.zeros(1, np.int64), nothing, nothing), [], [])
    ids = read_labels(log, "id")
    item, items = read_labels(log, "item").sorted()
    time, time_kind = None, None
    if "time" in log.frame:
        times, time_kind = parse_times(log)
        time = times.to_numpy()
    latest = np.full(len(ids.values), -np.inf)
    np.maximum.at(latest, ids.codes, np.arange(len(item), dtype=float) if time is None else time)
    sequence, id_values = ids.sorted(pl.Series("latest", latest))

    starts, order, event = by_sequence(sequence, len(id_values))
    check_lengths(np.diff(starts), lambda sequence: f"sequence {str(id_values[sequence])!r}")
    sorted_time = np.empty(0) if time is None else sort_by_time(starts, order, time)
    records = Sequences(starts, item[order], event, sorted_time)
    if time_kind:
        check_ties(log, records, order, time_kind)
    names = id_values.to_list()
    if "probability" not in log.frame:
        return Batch(records, items.to_list(), names, time_kind=time_kind)
    records = _elements(log, records._replace(probability=_probabilities(log)[order]), order)
    return Batch(records, items.to_list(), names, model="element", time_kind=time_kind)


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


def _elements(log: Log, records: Sequences, rows: Ints) -> Sequences:
    """Make one element of the rows that share an id and a time, with each alternative once."""
    if not len(records.time):
        return records
    opens = opens_group(records.starts, records.time)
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
