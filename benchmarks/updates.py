"""Updates against our own fresh `mine`, on the standard workloads.

An update is `Miner.append`, then `Miner.refresh`, under a relative threshold. The fresh mine is
`everspan.mine` on the final data, and records no boundary. Both are given data that is already
read, or with `--from-lists` Python lists. A dash is a history that passes `max_patterns`.
"""

import math
import random
import time
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

import everspan
from benchmarks.runs import (
    Run,
    benchmark_runs,
    best_seconds,
    data_arguments,
    print_heading,
    print_row,
)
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


class Played(NamedTuple):
    seconds: float
    """Of the mean update."""
    recounted_nodes: float
    miner: everspan.Miner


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


def play(history: History, prepare: Callable[[Records], Any], **options: Any) -> Played:
    miner = everspan.Miner(**options, **history.options)
    miner.append(history.base)
    miner.refresh()
    batches, recounted = [prepare(batch) for batch in history.batches], 0
    start = time.perf_counter()
    for batch in batches:
        miner.append(batch)
        recounted += miner.refresh().recounted_nodes
    return Played((time.perf_counter() - start) / len(batches), recounted / len(batches), miner)


def speed_up(history: History, prepare: Callable[[Any], Any], **options: Any) -> float:
    played = min((play(history, prepare, **options) for _ in range(2)), key=attrgetter("seconds"))
    parts = (history.base, *history.batches)
    data = prepare([{"id": id, "events": events} for part in parts for id, events in part.items()])
    options |= history.options
    if fingerprint(everspan.mine(data, **options)) != fingerprint(played.miner.patterns()):
        raise SystemExit("an update differs from a fresh mine")
    return best_seconds(lambda: everspan.mine(data, **options)) / played.seconds


def fingerprint(result: everspan.Result) -> tuple[int, int]:
    """A sum of hashes of the patterns with their supports, which does not depend on order."""
    table = result.table
    steps = np.array([hash(str(item)) for item in table.items])[table.item] + table.joined
    hashes = np.zeros(len(steps) + 1, np.int64)
    for length in range(1, table.length.max(initial=0) + 1):
        level = (table.length == length).nonzero()[0]
        hashes[level] = hashes[table.parent[level]] * 1_000_003 + steps[level]
    return len(result), int((hashes[:-1] * table.support).sum())


def ratios(run: Run, histories: list[str], from_lists: bool) -> Iterator[float]:
    sequences = load_sequences(run)
    prepare = (lambda records: records) if from_lists else to_batch
    for name in histories:
        for share, batches in SIZES.values():
            history = HISTORIES[name](sequences, max(1, round(share * len(sequences))), batches)
            try:
                yield speed_up(history, prepare, min_support=min_support(run, sequences))
            except TooManyPatterns:
                yield math.nan


def min_support(run: Run, sequences: list[Events]) -> float:
    """The share that comes to the run's count on all the data."""
    return (run.min_count - 0.5) / len(sequences)


def warm_up() -> None:
    """Load the kernels, so that no timing includes that."""
    play(History({0: ["a", "b"]}, [{0: ["a"]}]), to_batch, min_count=1).miner.patterns()


def report(runs: list[Run], histories: list[str], from_lists: bool = False) -> None:
    warm_up()
    print_heading("Data", *(f"{name} {size}" for name in histories for size in SIZES))
    table = []
    for run in runs:
        table.append(list(ratios(run, histories, from_lists)))
        print_row(run.name, *("-" if math.isnan(ratio) else f"{ratio:.1f}" for ratio in table[-1]))
    means = (np.exp(np.nanmean(np.log(column))) for column in np.array(table).T)
    print_row("Geometric mean", *(f"{mean:.1f}" for mean in means))


if __name__ == "__main__":
    parser = data_arguments(__doc__)
    parser.add_argument("--histories", nargs="+", choices=HISTORIES, default=list(HISTORIES))
    parser.add_argument("--from-lists", action="store_true", help="give both sides Python lists")
    arguments = parser.parse_args()
    report(
        benchmark_runs(arguments.data, arguments.only), arguments.histories, arguments.from_lists
    )
