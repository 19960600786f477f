"""Reading and writing: SPMF files, exports, and a large CSV against polars' read and sort."""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import everspan
from benchmarks.peers import run_process
from benchmarks.runs import benchmark_runs, best_seconds
from everspan.formats.exports import MEDIA_TYPES

_TIMED = """
import sys, time
import polars as pl
{setup}
dates = {dates}
def work(path):
    {work}
work(sys.argv[1])
start = time.perf_counter()
work(sys.argv[2])
print(time.perf_counter() - start)
"""
_OURS = "import everspan; from everspan.engine.data import Dataset"
_WORK = {
    "polars: read and sort": ("", "pl.read_csv(path, try_parse_dates=dates).sort('id', 'time')"),
    "everspan.read": (_OURS, "everspan.read(path)"),
    "and into a dataset": (_OURS, "Dataset().apply(everspan.read(path))"),
}


def write_log(path: Path, rows: int, as_numbers: bool = False) -> None:
    """Rows in random order: ten for each id, a year of times, and 5,000 skewed items."""
    random = np.random.default_rng(0)
    log = pl.DataFrame(
        {
            "id": random.integers(max(rows // 10, 1), size=rows),
            "time": 1_767_225_600 + random.integers(365 * 86_400, size=rows),
            "item": random.zipf(1.3, size=rows) % 5000,
        }
    )
    if not as_numbers:
        log = log.select(
            id=pl.format("user{}", "id"),
            time=pl.from_epoch("time"),
            item=pl.format("page/{}", "item"),
        )
    log.write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")


def compare_csv(rows: int, as_numbers: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        warm_up, log = Path(folder, "small.csv"), Path(folder, "log.csv")
        write_log(warm_up, 1000, as_numbers)
        write_log(log, rows, as_numbers)
        print(f"CSV of {rows:,} rows, {log.stat().st_size / 1e6:.0f} MB")
        baseline = None
        for name, (setup, work) in _WORK.items():
            script = _TIMED.format(setup=setup, work=work, dates=not as_numbers)
            process = run_process([sys.executable, "-c", script, warm_up, log])
            seconds, peak = float(process.output), process.peak_bytes
            baseline = baseline or (seconds, peak)
            print(
                f"{name:28}{seconds:6.2f} s {seconds / baseline[0]:5.2f}x"
                f"{peak / 1e6:7.0f} MB {peak / baseline[1]:5.2f}x"
            )


def time_spmf(folder: Path) -> None:
    for run in benchmark_runs(folder):
        seconds = best_seconds(partial(everspan.read, run.path), repeats=10)
        megabytes = run.path.stat().st_size / 1e6
        print(f"{run.name:16}{megabytes:5.1f} MB {1000 * seconds:6.2f} ms")


def time_exports(folder: Path) -> None:
    run = max(benchmark_runs(folder), key=lambda run: run.patterns)
    result = everspan.mine(everspan.read(run.path), **run.mining)
    print(f"{len(result.rows):,} patterns of {run.name}")
    with tempfile.TemporaryDirectory() as scratch:
        exports = {
            name: partial(result.write, Path(scratch, f"out.{name}")) for name in MEDIA_TYPES
        }
        for name, export in {**exports, "to_polars": result.to_polars}.items():
            print(f"{name:16}{1000 * best_seconds(export):6.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="a folder with expected.json")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--numbers", action="store_true", help="integer ids, times and items")
    arguments = parser.parse_args()
    if arguments.data:
        time_spmf(arguments.data)
        time_exports(arguments.data)
    compare_csv(arguments.rows, arguments.numbers)
