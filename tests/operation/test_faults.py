"""Processes that are killed, paused or cut off from the database."""

from contextlib import ExitStack, contextmanager

import psycopg
import pytest

from benchmarks.soak import soak
from tests.operation.steps import AB, append, create, metric, read, supports
from tests.processes import Command, Server, eventually

IMPATIENT = {"worker_timeout_seconds": 2}


@pytest.fixture(scope="module")
def url(module_database_url):
    return module_database_url


@pytest.fixture(scope="module")
def client(url):
    with Server("--workers=0", database_url=url) as server:
        yield server.client


def worker(url, **settings):
    return Command("worker", database_url=url, **IMPATIENT, **settings)


@contextmanager
def jobs_held_up(url):
    """Stop jobs where they look for a state. Gives a function that waits for one to get there."""
    waiting = (
        "SELECT pid FROM pg_locks WHERE relation = 'states'::regclass AND NOT granted"
        # The table has the same number in every copy of the template.
        " AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
    )
    seen = set()

    def wait_for_job():
        seen.update(eventually(lambda: set(connection.execute(waiting)) - seen))

    with psycopg.connect(url) as connection:
        connection.execute("LOCK TABLE states")
        yield wait_for_job


def test_random_kills_lose_nothing_and_double_nothing():
    report = soak(batches=90, kills=3, writers=4, readers=2, seed=1, **IMPATIENT)
    assert (report["batches"], report["lost"], report["doubled"]) == (90, 0, 0)
    assert (report["wrong_sequences"], report["wrong_results"]) == (0, 0)
    assert report["versions_checked"] > 3 and report["final_patterns"] > 0


def test_a_paused_worker_cannot_publish_over_its_successor(url, client):
    create(client, "paused")
    append(client, "paused", s="ab", t="ab")
    assert metric(client, "versions_behind", dataset="paused") == 1
    assert metric(client, "queue_depth") >= 1
    with ExitStack() as stack:
        with jobs_held_up(url) as wait_for_job:
            first = stack.enter_context(worker(url))
            wait_for_job()
            first.process.suspend()
        version = append(client, "paused", s="c", u="c")
        with worker(url):
            assert supports(client, "paused", version) == AB | {"c": 2}
        first.process.resume()
        assert supports(client, "paused", append(client, "paused", v="c")) == AB | {"c": 3}
        first.stop()
    with psycopg.connect(url) as connection:
        published = connection.execute(
            "SELECT s.version FROM states s JOIN miners m ON m.id = miner_id"
            " JOIN datasets d ON d.id = dataset_id WHERE d.name = 'paused' ORDER BY s.revision"
        ).fetchall()
    assert published == [(2,), (3,)]


def test_an_idle_worker_that_was_given_up_is_counted_again(start_api):
    api = start_api(**IMPATIENT)
    eventually(lambda: api.sql("DELETE FROM procrastinate_workers RETURNING id"))
    eventually(lambda: metric(api, "workers") == 1)


def test_a_job_that_keeps_killing_its_worker_fails_alone(url, client):
    create(client, "deadly")
    version = append(client, "deadly", s="ab", t="ab")
    with jobs_held_up(url) as wait_for_job:
        for _ in range(4):
            with worker(url) as victim:
                wait_for_job()
                victim.process.kill()
    create(client, "harmless")
    with worker(url):
        assert supports(client, "harmless", append(client, "harmless", s="ab", t="ab")) == AB
        failure = read(client, "deadly", version)
    assert failure.status_code == 409
    assert "worker-lost" in failure.text


def test_a_dataset_deleted_in_mid_job_leaves_nothing_to_its_namesake(url, client):
    create(client, "doomed")
    append(client, "doomed", s="xy", t="xy")
    with ExitStack() as stack:
        with jobs_held_up(url) as wait_for_job:
            only = stack.enter_context(Command("worker", database_url=url))
            wait_for_job()
            only.process.suspend()
        client.delete("/v1/datasets/doomed").raise_for_status()
        create(client, "doomed")
        version = append(client, "doomed", s="ab", t="ab")
        only.process.resume()
        assert supports(client, "doomed", version) == AB
        assert only.stop() == 0


def test_the_service_waits_out_an_outage_of_the_database(postgres, url, client):
    name = psycopg.conninfo.conninfo_to_dict(url)["dbname"]
    cut_off = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s"
    create(client, "outage")
    with worker(url) as only, psycopg.connect(postgres, autocommit=True) as admin:
        supports(client, "outage", append(client, "outage", s="ab"))
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.execute(cut_off, [name])
        write = client.post("/v1/datasets/outage/batches", json={"delete": ["s"]})
        for refusal in (write, client.get("/health"), client.get("/v1/datasets")):
            assert refusal.status_code == 503
            assert int(refusal.headers["retry-after"]) > 0
        assert client.get("/health/live").status_code == 200
        eventually(lambda: "warning" in only.output)
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        assert supports(client, "outage", append(client, "outage", t="ab")) == AB
