"""The import route: a large CSV against polars' read and sort, and the digests of real logs."""

import argparse
import tempfile
import threading
import time
from functools import partial
from pathlib import Path
from statistics import median

import httpx
import polars as pl
import psutil

from benchmarks.files import write_log
from benchmarks.runs import best_seconds, load_runs
from benchmarks.service import call, fresh_page, served_patterns
from tests.processes import Server

ROUNDS = 5


def import_file(client: httpx.Client, path: Path, **options: object) -> float:
    call(client, "POST", "/datasets", json={"name": path.stem})
    with path.open("rb") as file:
        start = time.perf_counter()
        call(client, "POST", f"/datasets/{path.stem}/imports", content=file, params=options)
    return time.perf_counter() - start


def check_digests(client: httpx.Client, folder: Path) -> None:
    for run in load_runs(folder):
        if run.path.suffix == ".csv":
            import_file(client, run.path, **run.reading)
            call(client, "POST", f"/datasets/{run.name}/miners", json={"name": "all", **run.mining})
            fresh_page(client, run.name, 1)
            run.check(served_patterns(client, run.name))
            print(f"{run.path.name}: the expected {run.patterns:,} patterns")


def compare_csv(server: Server, folder: Path, rows: int, as_numbers: bool) -> None:
    warm_up, log = folder / "small.csv", folder / "log.csv"
    write_log(warm_up, 1000, as_numbers)
    write_log(log, rows, as_numbers)
    import_file(server.client, warm_up)
    # Looking for dates where there are none would only slow polars down.
    reading = partial(pl.read_csv, log, try_parse_dates=not as_numbers)
    memory, done = [server.process.memory_info().rss], threading.Event()
    watcher = threading.Thread(target=watch_memory, args=(server.process, memory, done))
    watcher.start()
    polars, ours = [], []
    try:
        for _ in range(ROUNDS):
            polars.append(best_seconds(lambda: reading().sort("id", "time"), 1))
            ours.append(import_file(server.client, log))
            server.client.delete(f"/v1/datasets/{log.stem}").raise_for_status()
    finally:
        done.set()
    print(f"CSV of {rows:,} rows, {log.stat().st_size / 1e6:.0f} MB")
    for name, seconds in {"polars": polars, "import": ours}.items():
        print(f"{name}: {median(seconds):.2f} s, from {min(seconds):.2f} to {max(seconds):.2f}")
    print(f"{median(ours) / median(polars):.2f}x; the API's peak is {max(memory) / 1e6:.0f} MB")


def watch_memory(process: psutil.Process, memory: list[int], done: threading.Event) -> None:
    while not done.wait(0.02):
        memory.append(process.memory_info().rss)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="a folder with expected.json")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--numbers", action="store_true", help="integer ids, times and items")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(data_dir=Path(folder, "data"), log_level="warning") as server,
    ):
        if arguments.data:
            check_digests(server.client, arguments.data)
        compare_csv(server, Path(folder), arguments.rows, arguments.numbers)


if __name__ == "__main__":
    main()
