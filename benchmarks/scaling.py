"""How time follows threads, the size of the data, hostile batches and the options."""

import math
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import everspan
from benchmarks.runs import (
    Run,
    benchmark_runs,
    best_seconds,
    data_arguments,
    print_heading,
    print_row,
)
from benchmarks.updates import (
    Events,
    History,
    fingerprint,
    load_sequences,
    min_support,
    play,
    shuffled,
    warm_up,
)
from everspan.errors import TooManyPatterns
from everspan.formats.records import to_batch

_LONG_ENOUGH = 0.5


def threads(runs: list[Run]) -> None:
    """The count is lowered until two threads take half a second."""
    print_heading("Data", "Count", "One thread", "Two threads", "Ratio")
    for run in runs:
        mine = partial(everspan.mine, everspan.read(run.path), max_patterns=50_000_000)
        count = run.min_count
        try:
            while count > 1 and best_seconds(partial(mine, min_count=count), 1) < _LONG_ENOUGH:
                count = math.floor(0.94 * count)
            one, two = (best_seconds(partial(mine, min_count=count, threads=n), 2) for n in (1, 2))
        except TooManyPatterns:
            continue
        print_row(run.name, count, f"{one:.2f} s", f"{two:.2f} s", f"{one / two:.2f}x")


def more_data(runs: list[Run]) -> None:
    """The same batches of 0.1%, after the base and after ten copies of it."""
    print_heading("Data", "Update", "On ten times the data", "Ratio")
    for run in runs:
        sequences = load_sequences(run)
        history = shuffled(sequences, max(1, len(sequences) // 1000), 30)
        copies = {-1 - n: events for n, events in enumerate([*history.base.values()] * 9)}
        try:
            small, large = (
                play(each, to_batch, min_support=min_support(run, sequences)).seconds
                for each in (history, history._replace(base=history.base | copies))
            )
        except TooManyPatterns:
            continue
        print_row(
            run.name, f"{small * 1e3:.1f} ms", f"{large * 1e3:.1f} ms", f"{large / small:.1f}x"
        )


def hostile_batches(sequences: list[Events]) -> Iterator[dict[str, Any]]:
    """As keywords of `to_batch`."""
    size = len(sequences)
    longest = sorted(range(size), key=lambda id: -len(sequences[id]))
    yield {"data": {size + n: sequences[n] for n in range(size // 5)}}
    yield {"data": {size + n: events for n, events in enumerate(sequences)}}
    yield {"data": {size + n: sequences[n][::-1] for n in range(size // 5)}}
    yield {"data": {}, "delete": longest[: size // 20]}
    yield {"data": {}, "delete": longest[size // 2 :]}
    yield {"data": {size: [event for events in sequences[: size // 6] for event in events]}}


def hostile(runs: list[Run]) -> None:
    """One update, over the time to build a `Miner`'s state from the data after it."""
    kinds = ("+20%", "+100%", "+20% reversed", "-5% longest", "-50% shortest", "One huge sequence")
    print_heading("Data", *kinds)
    for run in runs:
        sequences = load_sequences(run)
        base, options = (
            to_batch(dict(enumerate(sequences))),
            {"min_support": min_support(run, sequences), "max_patterns": 10 * run.patterns},
        )
        batches = (to_batch(**batch) for batch in hostile_batches(sequences))
        print_row(run.name, *(_update_over_build(base, batch, options) for batch in batches))


def _update_over_build(base: Any, batch: Any, options: dict[str, Any]) -> str:
    def last_step(refresh_base: bool) -> tuple[float, everspan.Miner]:
        miner, start = everspan.Miner(**options), time.perf_counter()
        miner.append(base)
        if refresh_base:
            miner.refresh()
            start = time.perf_counter()
        miner.append(batch)
        miner.refresh()
        return time.perf_counter() - start, miner

    try:
        (update, updated), (build, built) = (
            min((last_step(refresh_base) for _ in range(2)), key=lambda timed: timed[0])
            for refresh_base in (True, False)
        )
    except TooManyPatterns:
        return "-"
    if fingerprint(updated.patterns()) != fingerprint(built.patterns()):
        raise SystemExit("an update differs from a fresh mine")
    return f"{update / build:.2f}"


def options_at_scale(runs: list[Run]) -> None:
    """Generated timed clicks: skewed items, each often followed by a few favourites."""
    choices: dict[str, dict[str, Any]] = {
        "No constraints": {},
        "`max_gap=2`": {"max_gap": 2},
        "`max_duration=20`": {"max_duration": 20},
        "`session_gap=8`": {"session_gap": 8},
        "`top_k=10000`": {"top_k": 10_000, "min_support": None},
    }
    play(History({0: ["a", "b"]}, [{0: ["a"]}]), to_batch, min_count=1, max_gap=1)
    print_heading("Events", "Options", "Patterns", "`mine`", "Update of 100 sequences")
    for events in (10**6, 10**7):
        data, batches = (
            to_batch(_clicks(events // 20, 0)),
            [to_batch(_clicks(100, n)) for n in range(1, 21)],
        )
        for name, choice in choices.items():
            options = {"min_support": 0.002} | choice
            miner = everspan.Miner(**options)
            miner.append(data)
            found = len(miner.patterns())
            fresh = best_seconds(partial(everspan.mine, data, **options), 1)
            start = time.perf_counter()
            for batch in batches:
                miner.append(batch)
                miner.refresh()
            update = (time.perf_counter() - start) / len(batches)
            print_row(f"{events:,}", name, f"{found:,}", f"{fresh:.2f} s", f"{update * 1e3:.1f} ms")


def _clicks(sequences: int, seed: int) -> Iterator[dict[str, Any]]:
    draw = random.Random(seed).random
    for _ in range(sequences):
        events, times = [int(5000 ** draw())], [0]
        for _ in range(19):
            follows = draw() < 0.5
            events.append(
                (events[-1] * 7 + int(3 * draw())) % 5000 if follows else int(5000 ** draw())
            )
            times.append(times[-1] + 1 + int(10 * draw() ** 3))
        yield {"events": events, "times": times}


def first_compile(runs: list[Run]) -> None:
    with tempfile.TemporaryDirectory() as cache:
        command = [
            sys.executable,
            "-m",
            "everspan",
            "mine",
            runs[0].path,
            *runs[0].flags,
            "--limit=1",
        ]
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        run = partial(subprocess.run, command, env=environment, check=True, capture_output=True)
        print(f"\nThe first `everspan mine`, with its compilation: {best_seconds(run, 1):.0f} s")


PARTS: dict[str, Callable[[list[Run]], None]] = {
    part.__name__: part for part in (threads, more_data, hostile, options_at_scale, first_compile)
}

if __name__ == "__main__":
    parser = data_arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    warm_up()
    for part in arguments.parts:
        PARTS[part](benchmark_runs(arguments.data, arguments.only))
