"""Updates against our own fresh `mine`, on the standard workloads.

An update is `Miner.append` of Python records, then `Miner.refresh`. The threshold is relative. The
fresh mine is `everspan.mine` on the final data, already read, and records no boundary.
"""

import random
import time
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np

import everspan
from benchmarks.runs import Run, benchmark_runs, best_seconds, data_arguments
from everspan.errors import TooManyPatterns
from everspan.formats.records import to_batch

Events = list[Any]
Records = dict[int, Events]
SIZES = {"1%": (0.01, 20), "0.1%": (0.001, 100)}
"""The share of the data in a batch, and the number of batches."""


class History(NamedTuple):
    base: Records
    batches: list[Records]
    options: dict[str, Any] = {}  # noqa: RUF012


def load_sequences(run: Run) -> list[Events]:
    batch = everspan.read(run.path)
    item, event = batch.records.item.tolist(), batch.records.event.tolist()
    sequences = []
    for start, end in pairwise(batch.records.starts.tolist()):
        rows = (rows for _, rows in groupby(range(start, end), event.__getitem__))
        events = [[batch.items[item[row]] for row in event_rows] for event_rows in rows]
        sequences.append([items if len(items) > 1 else items[0] for items in events])
    return sequences


def in_file_order(sequences: list[Events], size: int, batches: int) -> History:
    numbered = list(enumerate(sequences))
    edges = range(len(numbered) - size * batches, len(numbered) + 1, size)
    return History(dict(numbered[: edges[0]]), [dict(numbered[a:b]) for a, b in pairwise(edges)])


def shuffled(sequences: list[Events], size: int, batches: int) -> History:
    return in_file_order(random.Random(1).sample(sequences, len(sequences)), size, batches)


def appended(sequences: list[Events], size: int, batches: int) -> History:
    """Each batch brings the second halves of known sequences."""
    base, late, _ = shuffled(sequences, size, batches)
    for batch in late:
        for id, events in batch.items():
            base[id], batch[id] = events[: len(events) // 2], events[len(events) // 2 :]
    return History(base, late)


def windowed(sequences: list[Events], size: int, batches: int) -> History:
    """Each batch pushes as many sequences out of the window."""
    history = shuffled(sequences, size, batches)
    return history._replace(options={"window_sequences": len(history.base)})


HISTORIES: dict[str, Callable[[list[Events], int, int], History]] = {
    "new": shuffled,
    "file order": in_file_order,
    "appended": appended,
    "window": windowed,
}


def play(history: History, **options: Any) -> tuple[float, everspan.Miner]:
    """The mean time of an update, and the miner afterwards."""
    miner = everspan.Miner(**options, **history.options)
    miner.append(history.base)
    miner.refresh()
    start = time.perf_counter()
    for batch in history.batches:
        miner.append(batch)
        miner.refresh()
    return (time.perf_counter() - start) / len(history.batches), miner


def speed_up(history: History, **options: Any) -> float:
    seconds, miner = play(history, **options)
    records = [
        {"id": id, "events": events}
        for part in (history.base, *history.batches)
        for id, events in part.items()
    ]
    data = to_batch(records)
    fresh = everspan.mine(data, **options, **history.options)
    if fingerprint(fresh) != fingerprint(miner.patterns()):
        raise SystemExit("an update differs from a fresh mine")
    return best_seconds(lambda: everspan.mine(data, **options, **history.options)) / seconds


def fingerprint(result: everspan.Result) -> tuple[int, int]:
    """A sum of hashes of the patterns with their supports, which does not depend on order."""
    table = result.table
    steps = np.array([hash(str(item)) for item in table.items])[table.item] + table.joined
    hashes = np.zeros(len(steps) + 1, np.int64)
    for length in range(1, table.length.max(initial=0) + 1):
        level = (table.length == length).nonzero()[0]
        hashes[level] = hashes[table.parent[level]] * 1_000_003 + steps[level]
    return len(result), int((hashes[:-1] * table.support).sum())


def rows(run: Run, histories: list[str]) -> Iterator[float]:
    sequences = load_sequences(run)
    for name in histories:
        for share, batches in SIZES.values():
            history = HISTORIES[name](sequences, max(1, round(share * len(sequences))), batches)
            try:
                yield speed_up(history, min_support=(run.min_count - 0.5) / len(sequences))
            except TooManyPatterns:
                yield float("nan")


def report(runs: list[Run], histories: list[str]) -> None:
    play(History({0: ["a", "b"]}, [{0: ["a"]}]), min_count=1)
    headings = [f"{name} {size}" for name in histories for size in SIZES]
    print(f"| Data | {' | '.join(headings)} |\n|---{'|---' * len(headings)}|")
    table = []
    for run in runs:
        table.append(list(rows(run, histories)))
        print(f"| {run.name} | {' | '.join(f'{ratio:.1f}' for ratio in table[-1])} |", flush=True)
    means = (geometric_mean(column[~np.isnan(column)]) for column in np.array(table).T)
    print(f"| geometric mean | {' | '.join(f'{mean:.1f}' for mean in means)} |")


if __name__ == "__main__":
    parser = data_arguments(__doc__)
    parser.add_argument("--histories", nargs="+", choices=HISTORIES, default=list(HISTORIES))
    arguments = parser.parse_args()
    report(benchmark_runs(arguments.data, arguments.only), arguments.histories)
