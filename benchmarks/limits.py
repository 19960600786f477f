"""Input past each limit, and the largest input within them, under a cap on memory (Linux).

Each case has a new server with default limits, so that its peak memory is its own.
"""

import gzip
import io
import json
import random
import re
import tempfile
import time
from functools import partial
from pathlib import Path

import psutil

from tests.processes import PATIENCE, Server

CAP_BYTES = 4 * 2**30
MEBIBYTE = 2**20
DATASET = "/v1/datasets/d"


def post(client, content, route="batches", media_type="application/json"):
    return client.post(f"{DATASET}/{route}", content=content, headers={"Content-Type": media_type})


def upload(client, content):
    """As a file: given bytes, httpx copies what is left of them after every write."""
    return post(client, io.BytesIO(content), "imports", "application/octet-stream")


def batch(*sequences):
    records = [{"id": str(number), "events": events} for number, events in enumerate(sequences)]
    return json.dumps({"sequences": records}, separators=(",", ":"))


def empty_events(count):
    return batch([[]] * count)


def shoppers(count):
    chance = random.Random(1)
    products = [f"product-{number}" for number in range(10_000)]
    return batch(*(chance.choices(products, k=10) for _ in range(count)))


def mine(client, content, **options):
    post(client, content).raise_for_status()
    client.post(f"{DATASET}/miners", json={"name": "m", **options}).raise_for_status()
    return client.get(f"{DATASET}/miners/m/patterns", params={"min_version": 1, "wait": PATIENCE})


def twins():
    """They share 2**60 patterns."""
    return batch(*[list(map(str, range(60)))] * 2)


runaway = partial(mine, min_count=2)
unbounded = partial(mine, min_count=2, max_patterns=2**31 - 1)

# What to send, how to send it, and the settings that differ from the defaults.
CASES = {
    "a body of 350,000 sequences": (partial(shoppers, 350_000), post, {}),
    "a body of 7.9 million empty events": (partial(empty_events, 7_900_000), post, {}),
    "a body of 22 million empty events": (partial(empty_events, 22_000_000), post, {}),
    "a body of 1 GiB, streamed": (lambda: (b" " * MEBIBYTE for _ in range(1024)), post, {}),
    "a million levels of nesting": (lambda: b"[" * 10**6, post, {}),
    "an item of 50 MiB": (lambda: batch(["x" * 50 * MEBIBYTE]), post, {}),
    "a gzip file of 16 GiB": (lambda: gzip.compress(b"1 -1 -2\n" * MEBIBYTE) * 2048, upload, {}),
    "a sequence of 60 million items": (lambda: b"1 -1 " * 60_000_000 + b"-2\n", upload, {}),
    "a search past max_patterns": (twins, runaway, {}),
    "a search past 1 GiB": (twins, unbounded, {"max_job_bytes": "1GiB"}),
    "a search past 1 s": (twins, unbounded, {"max_job_seconds": 1}),
    "a search past the cap": (twins, unbounded, {}),
}


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 // 10**6


def try_case(make, send, settings):
    content = make()
    with tempfile.TemporaryDirectory() as folder, Server(data_dir=folder, **settings) as server:
        worker = next(child for child in server.process.children() if "worker" in child.cmdline())
        for process in (server.process, worker):
            process.rlimit(psutil.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
        server.client.post("/v1/datasets", json={"name": "d"}).raise_for_status()
        started = time.monotonic()
        answer = send(server.client, content)
        seconds = time.monotonic() - started
        version = server.client.get(DATASET).raise_for_status().json()["version"]
        return (
            f"{answer.status_code} in {seconds:.1f} s, version {version}; peak MB: API "
            f"{peak_megabytes(server.process)}, worker {peak_megabytes(worker)}\n"
            f"    {answer.json().get('detail', '')[:200]}"
        )


def main():
    for name, case in CASES.items():
        print(f"{name}: {try_case(*case)}", flush=True)


if __name__ == "__main__":
    main()
