"""Uncertain data: speed against the paper's algorithms, updates, scaling and the approximations.

    python -m benchmarks.uncertain [DATA] [--only PART]

DATA is a folder with sign-uncertain.jsonl and sign-uncertain.expected.jsonl. Everything runs on
one thread, from loaded data to the table of patterns.
"""

import argparse
import json
import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any, NamedTuple

import numpy as np

from benchmarks.u_prefixspan import Baseline
from everspan import generators
from everspan.engine.data import Dataset
from everspan.engine.miner import DatasetMiner
from everspan.engine.queries.patterns import Pattern, describe
from everspan.engine.sequences import Batch
from everspan.engine.table import PatternTable
from everspan.formats.records import to_batch
from everspan.options import MiningOptions

Records = list[dict[str, Any]]

GENERATORS = {"sequence": generators.sequence_level, "element": generators.element_level}
SIZES = {"n": 10_000, "m": 5, "l": 20, "d": 30}
COUNTS = {"sequence": 90, "element": 16}
"""The middle of the paper's Table 1, and the threshold of its section 7.3."""
MIN_PROBABILITY = 0.7


class Workload(NamedTuple):
    name: str
    records: Records
    count: int


def generated(model: str, count: int | None = None, **sizes: int) -> Workload:
    values = tuple((SIZES | sizes).values())
    return Workload(f"{model} {values}", list(GENERATORS[model](*values)), count or COUNTS[model])


def workloads(data: Path | None) -> Iterator[Workload]:
    for model in GENERATORS:
        yield from (generated(model, count) for count in (90, 16))
        yield from (generated(model, 90, **size) for size in ({"m": 10}, {"l": 26}, {"d": 20}))
    if data:
        records = read_lines(data / "sign-uncertain.jsonl")
        yield from (Workload("sign-uncertain", records, count) for count in (50, 15))


def compile_baseline() -> None:
    for model in GENERATORS:
        Baseline(generated(model, n=20).records).mine(2, MIN_PROBABILITY)


def read_lines(path: Path) -> Records:
    return [json.loads(line) for line in path.read_text().splitlines()]


def load(batch: Batch) -> Dataset:
    dataset = Dataset(batch.model)
    dataset.apply(batch)
    return dataset


def new_miner(dataset: Dataset, **options: Any) -> DatasetMiner:
    defaults = {"min_probability": MIN_PROBABILITY, "algorithm": "prefixspan"}
    return DatasetMiner(dataset, MiningOptions.parse(**defaults | options), threads=1)


def refreshed(miner: DatasetMiner) -> PatternTable:
    miner.refresh()
    return miner.patterns()


def mine(dataset: Dataset, **options: Any) -> PatternTable:
    return refreshed(new_miner(dataset, **options))


def timed(run: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The shortest time of some runs, and the result."""
    shortest = math.inf
    for _ in range(repeats):
        start = time.perf_counter()
        result = run()
        shortest = min(shortest, time.perf_counter() - start)
    return shortest, result


def spelled(table: PatternTable) -> dict[tuple[str, ...], Pattern]:
    return {tuple(item for [item] in each.pattern): each for each in describe(table, table.rows)}


def row(*cells: object) -> None:
    texts = (format(cell, {float: ".3g", int: ","}.get(type(cell), "")) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def reference(data: Path | None) -> None:
    """Compare with a result that direct convolution gave."""
    if data is None:
        return
    expected = read_lines(data / "sign-uncertain.expected.jsonl")
    dataset = load(to_batch(read_lines(data / "sign-uncertain.jsonl")))
    found = spelled(mine(dataset, min_count=50, min_probability=0.7))
    wanted = {tuple(item for [item] in each["pattern"]): each for each in expected}
    assert found.keys() == wanted.keys()
    errors = [
        max(abs(getattr(found[pattern], measure) - wanted[pattern][measure]) for pattern in found)
        for measure in ("support", "probability")
    ]
    header("Patterns", "Worst error of support", "Worst error of probability")
    row(len(found), *errors)
    assert errors[1] < 1e-9


def speed(data: Path | None) -> None:
    """The baseline prepares for no update, and nor does `mine`. A `Miner` does."""
    ratios = "Paper / `mine`", "Paper / `Miner`", "`exact` / `normal`"
    header("Data", "Count", "Patterns", "Paper, s", "`mine`, s", *ratios)
    compile_baseline()
    for name, records, count in workloads(data):
        baseline, dataset = Baseline(records), load(to_batch(records))
        paper, found = timed(partial(baseline.mine, count, MIN_PROBABILITY), repeats=1)
        run = partial(mine, dataset, min_count=count)
        exact, table = timed(run)
        normal, _ = timed(partial(run, method="normal"))
        first, _ = timed(partial(run, algorithm="misp"), repeats=2)
        assert spelled(table).keys() == baseline.patterns(found)
        row(
            name, count, len(table.rows), paper, exact, paper / exact, paper / first, exact / normal
        )


def updates(data: Path | None) -> None:
    """The last tenth of the sequences arrives in ten batches, and the threshold keeps its share.

    The mean update is compared with mining afresh halfway through.
    """
    header("Data", "Count", "Update, ms", "`mine` / update", "New `Miner` / update")
    ratios = []
    for name, records, count in workloads(data):
        size = len(records) // 100
        first = len(records) - 10 * size
        share = count / len(records)
        halfway = partial(mine, load(to_batch(records[: first + 5 * size])), min_support=share)
        afresh = [timed(partial(halfway, algorithm=a), 2)[0] for a in ("prefixspan", "misp")]

        dataset = load(to_batch(records[:first]))
        miner = new_miner(dataset, min_support=share, algorithm="misp")
        miner.refresh()
        seconds = []
        for start in range(first, len(records), size):
            dataset.apply(to_batch(records[start : start + size]))
            seconds.append(timed(partial(refreshed, miner), repeats=1)[0])
        tables = miner.patterns(), mine(dataset, min_support=share)
        np.testing.assert_array_equal(*(np.sort(table.support[table.rows]) for table in tables))
        ratios.append([each / mean(seconds) for each in afresh])
        row(name, count, 1000 * mean(seconds), *ratios[-1])
    row("Geometric mean", "", "", *map(geometric_mean, zip(*ratios, strict=True)))


def scaling(data: Path | None) -> None:
    header("Model", "Sequences", "Count", "Patterns", "Seconds", "Microseconds a sequence")
    for model in GENERATORS:
        records = generated(model, n=100_000).records
        for size in (10_000, 20_000, 50_000, 100_000):
            count = COUNTS[model] * size // SIZES["n"]
            seconds, table = timed(partial(mine, load(to_batch(records[:size])), min_count=count))
            row(model, size, count, len(table.rows), seconds, seconds / size * 1e6)


def accuracy(data: Path | None) -> None:
    """The paper's Tables 1 and 2, with recall beside precision."""
    measures = ("Poisson precision", "Poisson recall", "Normal precision", "Normal recall")
    header("Data", "Count", "min_probability", "Patterns", *measures)
    for model in GENERATORS:
        name, records, count = generated(model)
        dataset = load(to_batch(records))
        for probability in (0.2, 0.3, 0.4, 0.7, 0.9):
            run = partial(mine, dataset, min_count=count, min_probability=probability)
            exact, scores = spelled(run()).keys(), []
            for method in ("poisson", "normal"):
                found = spelled(run(method=method)).keys()
                right = len(found & exact)
                scores += [f"{right / len(found):.3f}", f"{right / len(exact):.3f}"]
            row(name, count, probability, len(exact), *scores)


def expansion(data: Path | None) -> None:
    """Element-level mining against mining every instance of each sequence (section 7.3).

    The time to expand is not counted. A fifth of the paper's sequences keeps them in memory.
    """
    header("Data", "Count", "Instances a sequence", "Paper's algorithms", "Ours")
    compile_baseline()
    for alternatives in (2, 5, 6):
        name, records, count = generated("element", n=2_000, m=alternatives)
        both = records, [expand(record) for record in records]
        paper = [timed(partial(Baseline(r).mine, count, MIN_PROBABILITY), 1)[0] for r in both]
        ours = [timed(partial(mine, load(to_batch(r)), min_count=count)) for r in both]
        assert spelled(ours[0][1]).keys() == spelled(ours[1][1]).keys()
        instances = sum(len(record["instances"]) for record in both[1]) / len(records)
        row(name, count, instances, paper[1] / paper[0], ours[1][0] / ours[0][0])


def expand(record: dict[str, Any]) -> dict[str, Any]:
    """The paper's generator never leaves an element absent."""
    worlds: list[tuple[list[str], float]] = [([], 1.0)]
    for element in record["elements"]:
        worlds = [
            ([*events, item], probability * chance)
            for events, probability in worlds
            for item, chance in element.items()
        ]
    instances = [{"events": events, "probability": probability} for events, probability in worlds]
    return {"id": record["id"], "instances": instances}


def main() -> None:
    parts = {
        part.__name__: part for part in (reference, speed, updates, scaling, accuracy, expansion)
    }
    parser = argparse.ArgumentParser(description="Benchmarks on uncertain data.")
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--only", choices=parts, action="append")
    arguments = parser.parse_args()
    for name in arguments.only or parts:
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
