"""What storing and viewing cost, apart from mining: by size, and over a long stream."""

import resource
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

from everspan.engine.data import Dataset, View
from everspan.engine.sequences import Batch, Sequences
from everspan.formats.records import to_batch
from everspan.options import MiningOptions

LENGTH, ITEMS, RECORDS = 20, 3000, 20
SIZES = (500_000, 10_000_000)
VIEWS: dict[str, dict[str, Any]] = {
    "no times": {},
    "times": {},
    "window_sequences": {"window_sequences": 10_000},
    "window_duration": {"window_duration": 200_000},
    "session_gap": {"session_gap": 2},
    "all three": {"window_sequences": 10_000, "window_duration": 200_000, "session_gap": 2},
}


def base(events: int, timed: bool) -> Batch:
    """Sequences one after another in time, each with a longer pause in its middle."""
    rows = np.arange(events)
    records = Sequences(
        np.arange(0, events + 1, LENGTH),
        np.random.default_rng(0).integers(ITEMS, size=events, dtype=np.int32),
        (rows % LENGTH).astype(np.int32),
    )
    if timed:
        records = records._replace(time=rows + 2.0 * (rows % LENGTH >= LENGTH // 2))
    return Batch(
        records, [f"item {n}" for n in range(ITEMS)], time_kind="number" if timed else None
    )


def stream(start: int, timed: bool) -> Iterator[list[Any]]:
    """Batches of new sequences as Python lists, or as records where there are times."""
    random = np.random.default_rng(1)
    for now in count(start, RECORDS * LENGTH):
        codes = random.integers(ITEMS, size=(RECORDS, LENGTH)).tolist()
        lists = [[f"item {code}" for code in row] for row in codes]
        times = np.arange(now, now + RECORDS * LENGTH).reshape(RECORDS, LENGTH).tolist()
        records = [{"events": events, "times": at} for events, at in zip(lists, times, strict=True)]
        yield records if timed else lists


def milliseconds(view: View, data: Any, delete_before: int | None = None) -> float:
    start = perf_counter()
    batch = data if isinstance(data, Batch) else to_batch(data, delete_before=delete_before)
    view.dataset.apply(batch)
    view.refresh()
    return 1000 * (perf_counter() - start)


def new_view(name: str) -> View:
    return View(Dataset(), MiningOptions(min_count=1, **VIEWS[name]))


def load_and_append(name: str, events: int) -> tuple[float, float]:
    timed = name != "no times"
    batch, loads = base(events, timed), []
    for _ in range(5):
        view = new_view(name)
        loads.append(milliseconds(view, batch))
    return min(loads), median(
        milliseconds(view, data) for data in islice(stream(events, timed), 200)
    )


def long_stream() -> None:
    view, batches = new_view("all three"), stream(0, timed=True)
    for done in (5_000, 10_000):
        each = median(
            milliseconds(view, data, data[0]["times"][0] - 300_000)
            for data in islice(batches, 5_000)
        )
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"after {done:,} batches with delete_before: {each:.2f} ms each, peak {peak:.0f} MB")


def long_histories(length: int, users: int = 50) -> float:
    """A batch that gives one more event to each of some users who have `length` already."""
    batch = base(users * length, timed=True)
    records = batch.records._replace(starts=np.arange(users + 1) * length)
    view = new_view("session_gap")
    milliseconds(view, replace(batch, records=records, ids=range(users)))
    return median(
        milliseconds(view, [{"id": id, "events": ["a"], "times": [now]} for id in range(users)])
        for now in range(2 * users * length, 2 * users * length + 1000, 10)
    )


def main() -> None:
    long_stream()
    for length in (100, 10_000):
        each = long_histories(length)
        print(f"an event each for 50 users with {length:,}, in sessions: {each:.2f} ms")
    small, large = SIZES
    print(
        f"\nms at {small:,} and {large:,} events: first load, then a batch of {RECORDS} sequences"
    )
    for name in VIEWS:
        (load, append), (large_load, large_append) = (load_and_append(name, n) for n in SIZES)
        print(
            f"{name:17} {load:6.1f} {large_load:6.0f} ({large_load / load:3.0f}x)   "
            f"{append:5.2f} {large_append:5.2f} ({large_append / append:.1f}x)"
        )


if __name__ == "__main__":
    main()
