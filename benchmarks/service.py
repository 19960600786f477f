"""The service against the library: fresh patterns after a batch, bytes stored, and a restart.

Each run's file is shuffled and sent as a base and 20 batches, and its digest is checked.
"""

import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import mean, median
from typing import Any

import httpx

import everspan
from benchmarks.runs import Run, benchmark_runs, data_arguments
from tests.processes import Server

BATCHES = 20


def call(client: httpx.Client, method: str, path: str, **keywords: Any) -> Any:
    return client.request(method, f"/v1{path}", **keywords).raise_for_status().json()


def fresh_page(client: httpx.Client, name: str, version: int) -> Any:
    query = {"min_version": version, "wait": 600}
    return call(client, "GET", f"/datasets/{name}/miners/all/patterns", params=query)


def served_patterns(client: httpx.Client, name: str) -> Iterator[tuple[Any, int]]:
    export = client.get(f"/v1/datasets/{name}/miners/all/export?format=jsonl").raise_for_status()
    for found in map(json.loads, export.content.splitlines()):
        yield found["pattern"], found["support"]


def split(run: Run, share: float) -> list[list[dict[str, Any]]]:
    """The records of the base, and those of each batch."""
    records = []
    for number, line in enumerate(filter(None, run.path.read_text().splitlines())):
        events = [event.split() for event in line.partition("-2")[0].split("-1")]
        records.append({"id": str(number), "events": [event for event in events if event]})
    Random(0).shuffle(records)
    size = max(1, round(share * len(records)))
    base = len(records) - BATCHES * size
    batches = [records[start : start + size] for start in range(base, len(records), size)]
    return [records[:base], *batches]


def in_library(run: Run, parts: list[Any]) -> tuple[float, list[int]]:
    """The mean seconds of an update, and how many patterns each one changed."""
    miner = everspan.Miner(**run.mining)
    miner.append(parts[0])
    seconds, changed, before = [], [], miner.patterns()
    for part in parts[1:]:
        start = time.perf_counter()
        miner.append(part)
        now = miner.patterns()
        seconds.append(time.perf_counter() - start)
        changed.append(len(now.changes(before)))
        before = now
    return mean(seconds), changed


def post_and_read(client: httpx.Client, name: str, records: list[Any]) -> float:
    body, headers = json.dumps({"sequences": records}), {"Content-Type": "application/json"}
    start = time.perf_counter()
    answer = call(client, "POST", f"/datasets/{name}/batches", content=body, headers=headers)
    fresh_page(client, name, answer["version"])
    return time.perf_counter() - start


def warm_up(client: httpx.Client, name: str) -> None:
    """Load the compiled kernels, on events of one item and of several."""
    call(client, "POST", "/datasets", json={"name": name})
    call(client, "POST", f"/datasets/{name}/miners", json={"name": "all", "min_count": 2})
    for events in (["a", "b"], ["a", "b"], [["a", "b"]], [["a", "b"]]):
        post_and_read(client, name, [{"events": events}] * 300)


def compare(client: httpx.Client, run: Run, parts: list[Any]) -> None:
    library, changed = in_library(run, parts)
    call(client, "POST", "/datasets", json={"name": run.name})
    call(client, "POST", f"/datasets/{run.name}/miners", json={"name": "all", **run.mining})
    first, *updates = (post_and_read(client, run.name, part) for part in parts)
    run.check(served_patterns(client, run.name))
    jobs = call(client, "GET", "/jobs", params={"dataset": run.name, "limit": BATCHES})["items"]
    # The median leaves out the odd checkpoint.
    written = median(
        job["report"]["bytes"] / max(count, 1)
        for job, count in zip(jobs, reversed(changed), strict=True)
    )
    print(
        f"{run.name:14}{first:7.2f} s{1000 * library:8.1f} ms{1000 * mean(updates):8.1f} ms"
        f"{mean(updates) / (2 * library + 0.05):9.2f}{written:10.2f}",
        flush=True,
    )


def after_restart(client: httpx.Client, run: Run, records: list[Any]) -> None:
    start = time.perf_counter()
    fresh_page(client, run.name, 0)
    read = time.perf_counter() - start
    update = post_and_read(client, run.name, [{"events": each["events"]} for each in records])
    [job] = call(client, "GET", "/jobs", params={"dataset": run.name, "limit": 1})["items"]
    how = "incremental" if job["report"]["incremental"] else "mined afresh"
    print(f"{run.name:14}{1000 * read:8.0f} ms{1000 * update:8.0f} ms  {how}")


def main() -> None:
    parser = data_arguments(__doc__)
    parser.add_argument("--share", type=float, default=0.01, help="of the sequences, in a batch")
    arguments = parser.parse_args()
    runs, last_batches = benchmark_runs(arguments.data, arguments.only), []
    with tempfile.TemporaryDirectory() as folder:
        with Server(data_dir=Path(folder), log_level="warning") as server:
            warm_up(server.client, "first")
            print(f"{'':14}{'base':>9}{'library':>11}{'service':>11} /(2x+50) bytes/change")
            for run in runs:
                parts = split(run, arguments.share)
                compare(server.client, run, parts)
                last_batches.append(parts[-1])
        with Server(data_dir=Path(folder), log_level="warning") as server:
            warm_up(server.client, "second")
            print("After a restart: the first page, then a batch and fresh patterns")
            for run, records in zip(runs, last_batches, strict=True):
                after_restart(server.client, run, records)


if __name__ == "__main__":
    main()
