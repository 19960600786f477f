"""Reads over HTTP from a million patterns, against the same reads from a thousand."""

import json
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import httpx

import everspan
from benchmarks.runs import data_arguments
from benchmarks.service import call
from tests.processes import Server, eventually

_VERSIONS = 20
_SIZES = {"large": 10**6, "small": 10**3}


def seconds_to_get(client: httpx.Client, miner: str, route: str, query: dict[str, Any]) -> float:
    start = time.perf_counter()
    client.get(f"/v1/datasets/reads/miners/{miner}/{route}", params=query).raise_for_status()
    return time.perf_counter() - start


def wait_without_reading(client: httpx.Client, version: int) -> None:
    def is_mined() -> bool:
        miners = call(client, "GET", "/datasets/reads/miners")["items"]
        return all(miner["version"] == version for miner in miners)

    eventually(is_mined)


def report(name: str, seconds: dict[str, list[float]]) -> None:
    large, small = (median(seconds[miner]) * 1000 for miner in _SIZES)
    print(f"{name:<28} {large:8.1f} ms {small:8.1f} ms {large / small:6.1f}x")


def time_reads(client: httpx.Client, path: Path) -> None:
    data = everspan.read(path)
    call(client, "POST", "/datasets", json={"name": "reads"})
    upload = {"content": path.read_bytes(), "headers": {"Content-Type": "application/octet-stream"}}
    call(client, "POST", "/datasets/reads/imports", **upload)
    for miner, size in _SIZES.items():
        result = everspan.mine(data, top_k=size)
        options = {"name": miner, "min_count": result.min_count}
        call(client, "POST", "/datasets/reads/miners", json=options)
        print(f"{path.stem}, {miner}: {len(result):,} patterns")
    events = result.sort("length")[0].pattern
    wait_without_reading(client, 1)

    firsts: dict[str, list[float]] = {miner: [] for miner in _SIZES}
    for _ in range(_VERSIONS):
        batch = call(
            client, "POST", "/datasets/reads/batches", json={"sequences": [{"events": events}]}
        )
        wait_without_reading(client, batch["version"])
        for miner in _SIZES:
            firsts[miner].append(seconds_to_get(client, miner, "patterns", {}))
    report("first read of a new version", firsts)

    pattern = json.dumps(events[:2])
    items = [child.item for child in result.children()[:9]]
    # The server remembers filtered lists and rules, so each of those questions is a new one.
    questions = {
        "patterns": ("patterns", [{}] * 9),
        "patterns, contains": ("patterns", [{"contains": item} for item in items]),
        "patterns, closed": ("patterns", [{"kind": "closed", "excludes": item} for item in items]),
        "rules": ("rules", [{"excludes": item} for item in items[:3]]),
        "next": ("next", [{"history": pattern}] * 9),
        "children": ("children", [{"pattern": pattern}] * 9),
        "evidence": ("evidence", [{"pattern": pattern}] * 9),
        "changes": ("changes", [{}] * 3),
        f"history of {_VERSIONS + 1} versions": ("history", [{"pattern": pattern}] * 3),
    }
    for name, (route, queries) in questions.items():
        report(
            name,
            {miner: [seconds_to_get(client, miner, route, q) for q in queries] for miner in _SIZES},
        )


def main() -> None:
    arguments = data_arguments(__doc__).parse_args()
    for name in arguments.only or ["bms2"]:
        with (
            tempfile.TemporaryDirectory() as folder,
            Server(data_dir=Path(folder, "data"), log_level="warning") as server,
        ):
            time_reads(server.client, arguments.data / f"{name}.spmf")


if __name__ == "__main__":
    main()
