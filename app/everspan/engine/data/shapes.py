"""Stored sequences and times in the shapes that users give them."""

from collections.abc import Hashable, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Any

from everspan.engine.sequences import Sequences
from everspan.options import Model, TimeKind

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def show_time(time: float, time_kind: TimeKind | None) -> str | float:
    """A stored time for JSON: ISO 8601 text in UTC, or the number."""
    if time_kind == "date":
        return (EPOCH + timedelta(microseconds=time)).isoformat().replace("+00:00", "Z")
    return int(time) if time.is_integer() and abs(time) <= 2**53 else time


def to_record(
    sequence: Sequences, items: Sequence[Hashable], model: Model, time_kind: TimeKind | None
) -> dict[str, Any]:
    """The fields of a record, but for its id, from one sequence in normal form."""
    item = [items[code] for code in sequence.item.tolist()]
    event, probability = sequence.event.tolist(), sequence.probability.tolist()

    def events(rows: Sequence[int]) -> list[list[Hashable]]:
        return [[item[row] for row in run] for run in _runs(rows, event)]

    rows = range(len(item))
    if model == "sequence":
        instances = _runs(rows, sequence.instance.tolist())
        return {
            "instances": [
                {"events": events(run), "probability": probability[run[0]]} for run in instances
            ]
        }
    runs = _runs(rows, event)
    record: dict[str, Any] = (
        {"events": events(rows)}
        if model == "certain"
        else {"elements": [{item[row]: probability[row] for row in run} for run in runs]}
    )
    if time_kind:
        record["times"] = [show_time(float(sequence.time[run[0]]), time_kind) for run in runs]
    return record


def _runs(rows: Sequence[int], numbers: list[int]) -> list[list[int]]:
    return [list(run) for _, run in groupby(rows, numbers.__getitem__)]
