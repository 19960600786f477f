"""Putting rows into normal form, and reading them back out through a view's filters."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Bools, Floats, Ints, Longs
from everspan.engine.compiler import inlined, kernel
from everspan.engine.data.ragged import NOTHING, Columns, owners, spans, take
from everspan.engine.sequences import Sequences
from everspan.engine.sorting import sort_range

_NO_INTS: Ints = np.empty(0, np.int32)
_NO_TIMES: Floats = np.empty(0, np.float64)
NOTHING_EXCLUDED: Bools = np.empty(0, np.bool_)

_ROW_BITS = 32
_ROW_MASK = (1 << _ROW_BITS) - 1


class _Rows(NamedTuple):
    item: Ints
    event: Ints
    instance: Ints
    time: Floats


class _Output(NamedTuple):
    starts: Longs
    item: Ints
    event: Ints
    instance: Ints
    source: Longs
    """The input row of each output row. Empty unless there are more columns to carry along."""


def normalize(
    starts: Longs, columns: Columns, codes: Ints, ranks: Callable[[], Ints]
) -> tuple[Longs, Columns]:
    """Sort and number the rows of each sequence. Of two equal items in an event, the later stays.

    `codes` translates the item column, and `ranks` gives the text order of the translated items.
    """
    if "time" in columns:
        columns = _in_time_order(starts, columns)
    output = _output(len(starts) - 1, int(starts[-1]), columns)
    rows = _rows(columns)
    if "instance" not in columns and _number_single_items(starts, rows, codes, output):
        return starts, columns | {"item": output.item, "event": output.event}
    scratch = np.empty(int((starts[1:] - starts[:-1]).max(initial=0)), np.int64)
    _normalize(starts, rows, codes, ranks(), scratch, output)
    return output.starts, _collect(output, columns)


def select(
    columns: Columns,
    begins: Longs,
    ends: Longs,
    excluded: Bools = NOTHING_EXCLUDED,
    collapse_repeats: bool = False,
) -> Sequences:
    """Runs of rows in normal form, as sequences. `excluded` is by item code, and may stop short."""
    columns = {name: column for name, column in columns.items() if name != "stamp"}
    output = _output(len(begins), int((ends - begins).sum()), columns)
    _select(begins, ends, _rows(columns), excluded, collapse_repeats, output)
    return Sequences(output.starts, **_collect(output, columns))


def as_stored(columns: Columns, begins: Longs, ends: Longs) -> Sequences:
    """Whole sequences without times that lie end to end, without copying their rows."""
    rows = take(columns, slice(begins[0], ends[-1]))
    return Sequences(np.concatenate([begins[:1], ends]) - begins[0], **rows)


def first_from(columns: Columns, begins: Longs, ends: Longs, times: Floats | float) -> Longs:
    """In each run, the first row that is not older than its time, or else the run's end."""
    found = np.empty(len(begins), np.int64)
    limits = np.full(len(begins), times, np.float64)
    _bisect_runs(columns.get("time", _NO_TIMES), begins, ends, limits, found)
    return found


def _in_time_order(starts: Longs, columns: Columns) -> Columns:
    time = columns["time"]
    falls = (time[1:] < time[:-1]).nonzero()[0] + 1
    sequence = starts.searchsorted(falls, "right") - 1
    disordered = np.unique(sequence[starts[sequence] != falls])
    if not len(disordered):
        return columns
    rows = spans(starts[disordered], starts[disordered + 1])
    order = np.arange(len(time))
    order[rows] = rows[np.lexsort((time[rows], owners(starts)[rows]))]
    return take(columns, order)


def _rows(columns: Columns) -> _Rows:
    return _Rows(
        columns.get("item", _NO_INTS),
        columns.get("event", _NO_INTS),
        columns.get("instance", _NO_INTS),
        columns.get("time", _NO_TIMES),
    )


def _output(sequences: int, rows: int, columns: Columns) -> _Output:
    return _Output(
        np.empty(sequences + 1, np.int64),
        np.empty(rows, np.int32),
        np.empty(rows, np.int32),
        np.empty(rows, np.int32) if "instance" in columns else _NO_INTS,
        np.empty(rows, np.int64) if "time" in columns or "probability" in columns else NOTHING,
    )


def _collect(output: _Output, columns: Columns) -> Columns:
    count = output.starts[-1]
    made = {"item": output.item[:count], "event": output.event[:count]}
    if "instance" in columns:
        made["instance"] = output.instance[:count]
    carried = {name: column for name, column in columns.items() if name not in made}
    return made | take(carried, output.source[:count])


@inlined
def _same_instance(rows: _Rows, first: int, second: int) -> bool:
    return len(rows.instance) == 0 or bool(rows.instance[first] == rows.instance[second])


@inlined
def _same_event(rows: _Rows, first: int, second: int) -> bool:
    if len(rows.time):
        return bool(rows.time[first] == rows.time[second])
    return bool(rows.event[first] == rows.event[second]) and _same_instance(rows, first, second)


@inlined
def _event_end(rows: _Rows, first: int, end: int) -> int:
    row = first + 1
    while row < end and _same_event(rows, first, row):
        row += 1
    return row


@inlined
def _emit(output: _Output, at: int, item: int, event: int, instance: int, source: int) -> None:
    output.item[at] = item
    output.event[at] = event
    if len(output.source):
        output.source[at] = source
        if len(output.instance):
            output.instance[at] = instance


@kernel
def _number_single_items(starts: Longs, rows: _Rows, codes: Ints, output: _Output) -> bool:
    """The common case, in which nothing moves. Gives up at an event of several items."""
    for sequence in range(len(starts) - 1):
        first, end = starts[sequence], starts[sequence + 1]
        for row in range(first, end):
            if row > first and _same_event(rows, row - 1, row):
                return False
            output.item[row] = codes[rows.item[row]]
            output.event[row] = row - first
    return True


@kernel
def _normalize(
    starts: Longs, rows: _Rows, codes: Ints, ranks: Ints, keys: Longs, output: _Output
) -> None:
    at = output.starts[0] = 0
    for sequence in range(len(starts) - 1):
        first, end = starts[sequence], starts[sequence + 1]
        event = instance = 0
        while first < end:
            size = _event_end(rows, first, end) - first
            if size == 1:
                _emit(output, at, codes[rows.item[first]], event, instance, first)
                at += 1
            else:
                for place in range(size):
                    rank = np.int64(ranks[codes[rows.item[first + place]]])
                    keys[place] = rank << _ROW_BITS | place
                sort_range(keys, 0, size)
                for place in range(size):
                    if place + 1 == size or (keys[place] ^ keys[place + 1]) >> _ROW_BITS:
                        row = first + (keys[place] & _ROW_MASK)
                        _emit(output, at, codes[rows.item[row]], event, instance, row)
                        at += 1
            first += size
            event += 1
            if first < end and not _same_instance(rows, first - 1, first):
                event, instance = 0, instance + 1
        output.starts[sequence + 1] = at


@inlined
def _repeats(item: Ints, previous: int, current: int, end: int) -> bool:
    """Whether the items from `current` to `end` are those from `previous` to `current`."""
    size = end - current
    if current - previous != size:
        return False
    place = 0
    while place < size and item[previous + place] == item[current + place]:
        place += 1
    return place == size


@kernel
def _select(
    begins: Longs, ends: Longs, rows: _Rows, excluded: Bools, collapse: bool, output: _Output
) -> None:
    at = output.starts[0] = 0
    for sequence in range(len(begins)):
        first, end = begins[sequence], ends[sequence]
        event = instance = previous = 0
        while first < end:
            event_end, current = _event_end(rows, first, end), at
            for row in range(first, event_end):
                item = rows.item[row]
                if item >= len(excluded) or not excluded[item]:
                    _emit(output, at, item, event, instance, row)
                    at += 1
            if collapse and event and _repeats(output.item, previous, current, at):
                at = current
            elif at > current:
                event, previous = event + 1, current
            first = event_end
            if event and first < end and not _same_instance(rows, first - 1, first):
                event, instance = 0, instance + 1
        output.starts[sequence + 1] = at


@kernel
def _bisect_runs(time: Floats, begins: Longs, ends: Longs, limits: Floats, found: Longs) -> None:
    for run in range(len(begins)):
        low, high = begins[run], ends[run]
        while low < high:
            middle = (low + high) // 2
            if time[middle] < limits[run]:
                low = middle + 1
            else:
                high = middle
        found[run] = low
