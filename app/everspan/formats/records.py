"""Python lists and JSON records as a batch.

The work is done a column at a time by `map`, `chain` and `set`. Only after one of those has
found a fault does a loop look for the record to blame.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from itertools import chain, count
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from everspan.engine.arrays import Floats, Ints, Longs
from everspan.engine.data.checks import FIELDS, check_range, check_sums, opens_run, run_of
from everspan.engine.data.ragged import offsets
from everspan.engine.sequences import Batch, Sequences
from everspan.errors import InvalidData
from everspan.formats.logs.columns import is_usual
from everspan.formats.record_times import check_apart, may_be_rounded, parse_times
from everspan.formats.record_types import (
    Where,
    check_types,
    is_event,
    is_flag,
    is_item,
    is_list,
    is_mapping,
    is_number,
)
from everspan.options import Model, TimeKind

_RECORD_FIELDS = {"id", "replace", "times", *FIELDS.values()}
_LOG_ADVICE = "; give a table with a row per item as a data frame, or as a CSV or Parquet file"
_MOST_COLUMNS = 20


class _Records(NamedTuple):
    """The fields of the records, a list for each."""

    bodies: list[Any]
    model: Model
    ids: list[Any] | None = None
    times: list[Any] | None = None
    replace: list[Any] | None = None


def to_batch(
    data: Any = (),
    *,
    model: Model | None = None,
    delete: Iterable[Hashable] = (),
    delete_before: Any = None,
    where: Where | None = None,
) -> Batch:
    """Make a batch of lists of events, of records, or of a mapping from id to events.

    `model` is for data that does not show its own. `where` names a record by its number from 0,
    for callers that know better, such as a line in a file.
    """
    by_number = where or (lambda record: f"sequence number {record + 1}")
    records = _fields(data, model or "certain", by_number)
    ids = records.ids
    if ids is not None:
        check_types(ids, is_item, by_number, "an id: give text or an integer")
    where = where or (by_number if ids is None else lambda n: f"sequence {str(ids[n])!r:.80}")

    convert = {"certain": _certain, "sequence": _instances, "element": _elements}[records.model]
    check_types(records.bodies, is_list, where, f"a list of {FIELDS[records.model]}")
    rows, items = convert(records.bodies, where)
    time_kind = None
    if records.times is not None:
        rows, time_kind = _with_times(rows, records, records.times, where)
    flags = None
    if records.replace is not None:
        check_types(records.replace, is_flag, where, "a value for replace: give true or false")
        flags = np.array(records.replace, np.bool_)
    batch = Batch(rows, items, ids, flags, records.model, time_kind)
    return with_deletions(batch, delete, delete_before)


def with_deletions(batch: Batch, delete: Iterable[Hashable], delete_before: Any) -> Batch:
    """The batch, made to remove these ids and the events older than this time first."""
    if ids := _deleted_ids(delete):
        batch = replace(batch, delete=[*batch.delete, *ids])
    return batch if delete_before is None else _with_delete_before(batch, delete_before)


def _fields(data: Any, model: Model, where: Where) -> _Records:
    if isinstance(data, Mapping):
        if data.keys() <= _RECORD_FIELDS and not data.keys().isdisjoint(FIELDS.values()):
            return _record_fields([data], where)
        if _has_id_and_item(data) and all(is_usual(str(key)) for key in data):
            raise InvalidData(f"the keys are the names of columns, not ids{_LOG_ADVICE}")
        bodies = list(data.values())
        return _Records(bodies, _model_of(bodies, model), list(data))
    if isinstance(data, str | bytes) or not isinstance(data, Iterable):
        raise InvalidData(
            f"{data!r:.60} is not a list of sequences; to read a file, use everspan.read(path)"
        )
    entries = _as_list(data)
    if entries and isinstance(entries[0], Mapping):
        return _record_fields(entries, where)
    return _Records(entries, _model_of(entries, model))


def _has_id_and_item(names: Collection[Any]) -> bool:
    return len(names) <= _MOST_COLUMNS and all(
        any(is_usual(str(name), role) for name in names) for role in ("id", "item")
    )


def _as_list(data: Any) -> list[Any]:
    """Arrays and series give up plain Python values, which are quicker to read than their own."""
    if isinstance(data, np.ndarray):
        return list(data.tolist())
    return list(data.to_list() if hasattr(data, "to_list") else data)


def _model_of(bodies: list[Any], otherwise: Model) -> Model:
    for body in bodies:
        if is_list(type(body)) and len(body):
            first = next(iter(body))
            if not isinstance(first, Mapping):
                return "certain"
            return "sequence" if is_list(type(first.get("events"))) else "element"
    return otherwise


def _record_fields(records: list[Any], where: Where) -> _Records:
    check_types(records, is_mapping, where, "a record, as the first one is")
    fields = set(chain.from_iterable(records))

    def column(name: str) -> list[Any] | None:
        values = list(map(methodcaller("get", name), records)) if name in fields else []
        return values if any(value is not None for value in values) else None

    def first_with(name: str) -> str:
        return where(next(n for n, record in enumerate(records) if name in record))

    if unknown := sorted(fields - _RECORD_FIELDS, key=str):
        raise InvalidData(
            f"{first_with(unknown[0])}: unknown field {unknown[0]!r:.60}; a record has id, "
            "events (or instances, or elements), times and replace"
            + _LOG_ADVICE
            * _has_id_and_item(fields)
        )
    found = [(model, values) for model, name in FIELDS.items() if (values := column(name))]
    if not found:
        raise InvalidData(f"{where(0)}: a record needs events, instances or elements")
    if len(found) > 1:
        one, other = (FIELDS[model] for model, _ in found[:2])
        raise InvalidData(f"{first_with(other)}: {other} and {one} cannot be in one dataset")
    (model, bodies), ids = found[0], column("id")
    for name, values in ((FIELDS[model], bodies), ("id", ids or [])):
        if type(None) in set(map(type, values)):
            missing = next(n for n, value in enumerate(values) if value is None)
            raise InvalidData(f"{where(missing)} has no {name}, though other records do")
    return _Records(bodies, model, ids, column("times"), column("replace"))


def _certain(sequences: list[Any], where: Where) -> tuple[Sequences, list[Hashable]]:
    starts, events = _flatten(sequences)
    numbers = _numbers(starts)
    where_event = _within(starts, where, "event")
    if events and type(events[0]) is str and (encoded := _encode_texts(events)):
        return Sequences(starts, encoded[0], numbers), encoded[1]
    types = set(map(type, events))
    if all(map(is_item, types)):
        codes, items = _encode(events)
        return Sequences(starts, codes, numbers), items
    if bare := {kind for kind in types if not is_event(kind)}:
        events = [(event,) if type(event) in bare else event for event in events]
    return _rows_of_events(starts, numbers, events, where_event)


def _elements(sequences: list[Any], where: Where) -> tuple[Sequences, list[Hashable]]:
    starts, elements = _flatten(sequences)
    where_element = _within(starts, where, "element")
    check_types(elements, is_mapping, where_element, 'an element such as {"a": 0.9, "b": 0.1}')
    rows, items = _rows_of_events(starts, _numbers(starts), elements, where_element)
    probability = _probabilities(
        list(chain.from_iterable(map(methodcaller("values"), elements))),
        lambda row: f"{where(run_of(rows.starts, row))}, element {rows.event[row] + 1}",
    )
    return rows._replace(probability=probability), items


def _instances(sequences: list[Any], where: Where) -> tuple[Sequences, list[Hashable]]:
    starts, instances = _flatten(sequences)
    where_instance = _within(starts, where, "instance")
    check_types(instances, is_mapping, where_instance, "an instance")
    for place, instance in enumerate(instances):
        if len(instance) != 2 or "events" not in instance or "probability" not in instance:
            raise InvalidData(f"{where_instance(place)}: give events and probability, and no more")
    bodies = [instance["events"] for instance in instances]
    check_types(bodies, is_list, where_instance, "a list of events")
    rows, items = _certain(bodies, where_instance)
    probability = _probabilities([each["probability"] for each in instances], where_instance)
    # An instance without events leaves no row by which the dataset could count its probability.
    check_sums(
        probability, opens_run(starts), lambda n: f"{where(run_of(starts, n))}, all instances"
    )
    sizes = np.diff(rows.starts)
    return rows._replace(
        starts=rows.starts[starts],
        probability=probability.repeat(sizes),
        instance=_numbers(starts).repeat(sizes),
    ), items


def _rows_of_events(
    starts: Longs, numbers: Ints, events: list[Any], where: Where
) -> tuple[Sequences, list[Hashable]]:
    event_starts, flat = _flatten(events)
    expected = "an item: give text or an integer"
    check_types(flat, is_item, lambda row: where(run_of(event_starts, row)), expected)
    codes, items = _encode(flat)
    return Sequences(event_starts[starts], codes, numbers.repeat(np.diff(event_starts))), items


def _with_times(
    rows: Sequences, records: _Records, times: list[Any], where: Where
) -> tuple[Sequences, TimeKind | None]:
    if records.model == "sequence":
        raise InvalidData("sequence-level uncertain data cannot have times")
    times = [() if each is None else each for each in times]
    check_types(times, is_list, where, "a list of times")
    starts, flat = _flatten(times)
    counts, expected = np.diff(starts), _lengths(records.bodies)
    if (counts != expected).any():
        record = int((counts != expected).argmax())
        raise InvalidData(
            f"{where(record)} has {expected[record]} {FIELDS[records.model]} and "
            f"{counts[record]} times; give a time for each, in every record or in none"
        )
    if not flat:
        return rows, None
    where_time = _within(starts, where, "time")
    parsed, time_kind = parse_times(flat, where_time)
    if may_be_rounded(flat, time_kind):
        ids = _encode(list(map(str, records.ids or range(len(times)))))[0].repeat(counts)
        events = zip(ids.tolist(), parsed.tolist(), strict=True)
        check_apart(zip(count(), events, flat), time_kind, where_time)
    return rows._replace(
        time=parsed[starts[:-1].repeat(np.diff(rows.starts)) + rows.event]
    ), time_kind


def _with_delete_before(batch: Batch, value: Any) -> Batch:
    times, time_kind = parse_times([value], lambda _: "delete_before")
    if len(batch.records.item) and batch.time_kind != time_kind:
        theirs = f"{batch.time_kind}s for times" if batch.time_kind else "no times"
        raise InvalidData(f"delete_before is a {time_kind}, and the batch's events have {theirs}")
    return replace(batch, time_kind=time_kind, delete_before=float(times[0]))


def _deleted_ids(delete: Iterable[Hashable]) -> list[Hashable]:
    if isinstance(delete, str | bytes) or not isinstance(delete, Iterable):
        raise InvalidData(f"delete takes a list of ids, such as [{delete!r:.60}]")
    ids = list(delete)
    check_types(ids, is_item, lambda _: "delete", "an id: give text or an integer")
    return ids


def _probabilities(values: list[Any], where: Where) -> Floats:
    check_types(values, is_number, where, "a probability: give a number from 0 to 1")
    try:
        probability = np.array(values, np.float64)
    except OverflowError:
        probability = np.array([value if abs(value) < 1e300 else np.inf for value in values], float)
    check_range(probability, where)
    return probability


def _lengths(lists: list[Any]) -> Longs:
    return np.fromiter(map(len, lists), np.int64, len(lists))


def _flatten(lists: list[Any]) -> tuple[Longs, list[Any]]:
    return offsets(_lengths(lists)), list(chain.from_iterable(lists))


def _numbers(starts: Longs) -> Ints:
    """0, 1, 2... within each run."""
    firsts = starts[:-1].astype(np.int32).repeat(starts[1:] - starts[:-1])
    return np.arange(len(firsts), dtype=np.int32) - firsts


def _encode(items: list[Any]) -> tuple[Ints, list[Hashable]]:
    codes: dict[Hashable, int] = defaultdict(count().__next__)
    return np.fromiter(map(codes.__getitem__, items), np.int32, len(items)), list(codes)


def _encode_texts(events: list[Any]) -> tuple[Ints, list[Hashable]] | None:
    """Only text equals text, so checking the distinct events is enough, and far quicker."""
    try:
        codes, items = _encode(events)
    except TypeError:
        return None
    return (codes, items) if set(map(type, items)) == {str} else None


def _within(starts: Longs, where: Where, part: str) -> Where:
    def where_part(place: int) -> str:
        run = run_of(starts, place)
        return f"{where(run)}, {part} {place - starts[run] + 1}"

    return where_part
