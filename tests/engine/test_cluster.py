"""Searches on a two-process Dask cluster on loopback."""

import os
import random
import signal
import socket

import pytest
from distributed import Client, LocalCluster

import everspan
from everspan.engine.search import cluster
from everspan.errors import ClusterUnavailable, TooManyPatterns
from tests.engine.test_search import clicks, supports
from tests.histories import Shape, draw_record
from tests.processes import eventually


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def address(client, monkeypatch):
    monkeypatch.setattr(cluster.Cluster, "work_per_task", 100_000)
    yield client.scheduler.address
    # The cluster cleans up in its own time, and the next test must not see that.
    eventually(lambda: not corpora(client))


def tasks_run(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


def corpora(client):
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
    return [name for names in plugins for name in names if name.startswith("everspan")]


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("certain", {"min_count": 10}),
        ("certain", {"min_count": 5, "max_gap": 2}),
        ("certain", {"top_k": 200, "min_length": 3}),
        ("sequence", {"min_count": 10}),
        ("element", {"min_count": 5}),
    ],
)
def test_a_cluster_gives_what_threads_give_and_updates_go_on(client, address, model, options):
    draw, shape = random.Random(1), Shape(model, items=6, ids=10**9, events=8)
    records = [draw_record(draw, shape) for _ in range(400)]
    before = sum(tasks_run(client).values())
    miners = [everspan.Miner(**options, scheduler=scheduler) for scheduler in (address, None)]
    for batch in (records[:390], records[390:]):
        for miner in miners:
            miner.append(batch)
        assert list(miners[0].patterns()) == list(miners[1].patterns()) != []
    assert miners[0].report.incremental
    assert list(miners[0].boundary()) == list(miners[1].boundary())
    assert sum(tasks_run(client).values()) > before


def test_limits_hold_and_the_corpus_leaves_the_workers(client, address):
    held = []
    with pytest.raises(TooManyPatterns):
        everspan.mine(
            [list(range(80))],
            min_count=1,
            max_patterns=20_000,
            scheduler=address,
            monitor=lambda progress: held.append(len(corpora(client))),
        )
    assert max(held) == 2
    eventually(lambda: not corpora(client))


def test_a_worker_killed_in_mid_search_changes_nothing(client, address):
    worker, pid = client.run(os.getpid).popitem()
    data, victims = clicks(5000), [pid]

    def kill_one(progress):
        if progress.done > 0.2 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    result = everspan.mine(data, min_count=10, scheduler=address, monitor=kill_one)
    assert not victims
    assert supports(result) == supports(everspan.mine(data, min_count=10))
    eventually(lambda: len(client.nthreads().keys() - {worker}) == 2)


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{not_listening.getsockname()[1]}"
        with pytest.raises(ClusterUnavailable, match=f"cannot reach the scheduler at {address}"):
            everspan.mine([["a"]], min_count=1, scheduler=address)
        monkeypatch.setenv("EVERSPAN_SCHEDULER", address)
        with pytest.raises(ClusterUnavailable, match=address):
            everspan.mine([["a"]], min_count=1)
