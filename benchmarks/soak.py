"""Writers and readers against two APIs and two workers, while processes are killed at random.

Afterwards the acknowledged batches are replayed in plain Python. Every stored sequence, and every
result that any reader was served, must equal what that replay gives.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import cycle
from pathlib import Path

import httpx
import psutil
import psycopg

import everspan
from everspan.store.embedded import embedded_postgres
from everspan.supervisor import Supervisor
from tests.processes import (
    PATIENCE,
    command_line,
    environment,
    eventually,
    postmaster,
    reserved_port,
)

DATASET = "/v1/datasets/soak"
PATTERNS = f"{DATASET}/miners/soak/patterns"
OPTIONS = {"min_support": 0.25, "min_count": 5, "max_length": 3}
IDS = [f"s{number}" for number in range(300)]
VICTIMS = ("worker", "api", "postgres")


class Deployment:
    """Processes that are started again when they die, as a service manager would."""

    def __init__(self, stack, folder, **settings):
        self._folder = folder
        self.database_url = stack.enter_context(embedded_postgres(folder))
        start = partial(
            subprocess.Popen,
            env=environment(database_url=self.database_url, log_level="warning", **settings),
            stdout=subprocess.DEVNULL,
        )

        def keep_running(*arguments):
            launch = partial(start, command_line(*arguments))
            return stack.enter_context(Supervisor(arguments[0], launch, signal.SIGTERM, 10))

        self._ports = [stack.enter_context(reserved_port()) for _ in range(2)]
        self._supervisors = {
            "api": [keep_running("serve", "--workers=0", f"--port={n}") for n in self._ports],
            "worker": [keep_running("worker") for _ in range(2)],
        }
        self._client = stack.enter_context(httpx.Client(timeout=PATIENCE, trust_env=False))
        self.retries = Counter()

    def call(self, method, path, **request):
        """Ask either API until one answers, retrying only what a client is told to retry."""

        def attempt():
            url = f"http://127.0.0.1:{random.choice(self._ports)}{path}"
            try:
                response = self._client.request(method, url, **request)
            except httpx.TransportError:
                self.retries["no answer"] += 1
                return None
            if response.status_code == 503:
                self.retries["503"] += 1
                return None
            assert response.is_success or response.status_code == 404, response.text
            return response

        return eventually(attempt)

    def kill(self, victim, chance):
        if victim == "postgres":
            main = postmaster(self._folder)
            processes = [main, *main.children()]
        else:
            supervisor = chance.choice(self._supervisors[victim])
            eventually(lambda: supervisor.process.poll() is None)
            processes = [supervisor.process]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def sizes(self):
        """Megabytes in Everspan's tables, and resident in the largest process of each kind."""
        query = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
        with psycopg.connect(self.database_url) as connection:
            sizes = {"tables": connection.execute(query).fetchone()[0]}
        for kind, supervisors in self._supervisors.items():
            for supervisor in supervisors:
                with suppress(psutil.NoSuchProcess):
                    resident = psutil.Process(supervisor.process.pid).memory_info().rss
                    sizes[kind] = max(sizes.get(kind, 0), resident)
        return {name: round(int(size) / 1e6, 1) for name, size in sizes.items()}


class Traffic:
    """Makes requests, and remembers what was acknowledged and what was served."""

    def __init__(self, deployment):
        self._call = deployment.call
        self.acknowledged = []
        self.served = defaultdict(set)
        self._call("POST", "/v1/datasets", json={"name": "soak"})
        self._call("POST", f"{DATASET}/miners", json={"name": "soak", **OPTIONS})

    def write(self, batch):
        headers = {"Idempotency-Key": os.urandom(8).hex()}
        answer = self._call("POST", f"{DATASET}/batches", json=batch, headers=headers).json()
        self.acknowledged.append((answer["version"], batch))
        return answer["version"]

    def read(self, version):
        query = {"min_version": version, "limit": 10_000, "wait": 5}

        def attempt():
            response = self._call("GET", PATTERNS, params=query).raise_for_status()
            return response.status_code == 200 and response.json()

        page = eventually(attempt)
        assert page["version"] >= version and page["next_cursor"] is None
        found = ((item["pattern"], item["support"]) for item in page["items"])
        self.served[page["version"]].add(fingerprint(found))

    @contextmanager
    def readers(self, count):
        done = threading.Event()

        def keep_reading():
            while not done.wait(0.2):
                self.read(self.acknowledged[-1][0])

        with ThreadPoolExecutor(count) as pool:
            running = [pool.submit(keep_reading) for _ in range(count)]
            try:
                yield
            finally:
                done.set()
        for reader in running:
            reader.result()

    def audit(self):
        final = self._call("GET", DATASET).json()["version"]
        batches = dict(self.acknowledged)
        sequences, wrong_results = {}, 0
        for version in range(1, final + 1):
            replay(batches.get(version, {}), sequences)
            if version in self.served:
                fresh = everspan.mine(list(sequences.values()), **OPTIONS)
                expected = fingerprint((found.pattern, found.support) for found in fresh)
                wrong_results += len(self.served[version] - {expected})
        stored = {name: self._call("GET", f"{DATASET}/sequences/{name}").json() for name in IDS}
        kept = {version for version in batches if version <= final}
        return {
            "batches": len(self.acknowledged),
            "lost": len(self.acknowledged) - len(kept),
            "doubled": final - len(kept),
            "wrong_sequences": sum(
                stored[name].get("events") != sequences.get(name) for name in IDS
            ),
            "versions_checked": len(self.served),
            "wrong_results": wrong_results,
            "final_patterns": len(fresh),
        }


def fingerprint(patterns):
    return hash(frozenset(json.dumps(found) for found in patterns))


def random_batch(chance):
    def record():
        events = [sorted(chance.sample("abcdefgh", chance.choice((1, 1, 2)))) for _ in range(2)]
        return {"id": chance.choice(IDS), "events": events, "replace": chance.random() < 0.2}

    return {
        "sequences": [record() for _ in range(chance.randint(1, 3))],
        "delete": chance.sample(IDS, chance.choice((0, 0, 1))),
    }


def replay(batch, sequences):
    for name in batch.get("delete", ()):
        sequences.pop(name, None)
    for record in batch.get("sequences", ()):
        earlier = [] if record["replace"] else sequences.get(record["id"], [])
        sequences[record["id"]] = earlier + record["events"]


def soak(batches, kills, writers, readers, seed, **settings):
    """Each kill comes at a random moment of its own share of the batches."""
    chance = random.Random(seed)
    victims = [victim for victim, _ in zip(cycle(VICTIMS), range(kills))]
    chance.shuffle(victims)
    recoveries, sizes = defaultdict(list), []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="everspan-soak-")))
        deployment = Deployment(stack, folder, **settings)
        traffic = Traffic(deployment)
        traffic.read(traffic.write(random_batch(chance)))
        with ThreadPoolExecutor(writers) as pool, traffic.readers(readers):
            for number, victim in enumerate(victims):
                share = (batches - len(traffic.acknowledged)) // (kills - number)
                writes = [
                    pool.submit(traffic.write, random_batch(chance)) for _ in range(share - 1)
                ]
                chance.choice(writes).result()
                deployment.kill(victim, chance)
                killed_at = time.monotonic()
                traffic.read(traffic.write(random_batch(chance)))
                recoveries[victim].append(round(time.monotonic() - killed_at, 1))
                for write in writes:
                    write.result()
                sizes.append({"batches": len(traffic.acknowledged), **deployment.sizes()})
        traffic.read(max(version for version, _ in traffic.acknowledged))
        return traffic.audit() | {
            "kills": Counter(victims),
            "retries": deployment.retries,
            "seconds_to_resume": {victim: sorted(times) for victim, times in recoveries.items()},
            "megabytes": sizes[::-1][:: max(1, kills // 5)][::-1],
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    defaults = {"batches": 10_000, "kills": 50, "writers": 8, "readers": 8, "seed": 1}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    report = soak(**vars(parser.parse_args()))
    for name, value in report.items():
        print(f"{name}: {json.dumps(value)}")
    if any(report[name] for name in ("lost", "doubled", "wrong_sequences", "wrong_results")):
        raise SystemExit("The soak failed.")


if __name__ == "__main__":
    main()
