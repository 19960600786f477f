import threading
from types import SimpleNamespace

import pytest

from everspan.engine.miner import DatasetMiner
from everspan.engine.progress import Progress
from everspan.errors import MinerFailed
from everspan.service import mining, sweeps
from everspan.service.cache import Cache
from everspan.service.runner import Runner
from everspan.store.database import DATABASE_AWAY, connect
from tests.databases import url_of
from tests.processes import PATIENCE, eventually
from tests.services import DATASET, MINER, Api, worker


class Gate:
    """Holds searches back while it is shut. They go on reporting, unless they are `paused`."""

    def __init__(self):
        self.opened = threading.Event()
        self.paused = False
        self.holding = 0

    def hold(self, monitor):
        self.holding += 1
        try:
            while not self.opened.wait(0.005):
                if not self.paused:
                    monitor(Progress(patterns=7, done=0.5))
        finally:
            self.holding -= 1


@pytest.fixture
def gate(monkeypatch):
    gate, refresh = Gate(), DatasetMiner.refresh

    def held_refresh(miner, monitor=None):
        if miner.view.options.max_length is None:
            gate.hold(monitor)
        return refresh(miner)

    monkeypatch.setattr(DatasetMiner, "refresh", held_refresh)
    yield gate
    gate.opened.set()


def held_job(api, gate):
    api.create()
    api.append(c1="a")
    job = api.ok("POST", f"{DATASET}/miners", {"name": "journeys", "min_count": 1})["job"]
    eventually(lambda: gate.holding)
    return job


def lose_worker(api):
    """Leave the queue as a worker does that takes the job and is then killed."""
    api.sql("UPDATE procrastinate_jobs SET status = 'doing'")
    api.sql("UPDATE jobs SET status = 'running', started_at = now() WHERE delivery_id IS NOT NULL")
    sweeps.recover_jobs(api.service.engine, api.settings)


def test_a_running_job_shows_progress_and_can_be_cancelled(api, gate):
    path = f"/v1/jobs/{held_job(api, gate)['id']}"
    # A job that is slow to start reports no patterns first.
    eventually(lambda: api.ok("GET", path)["progress"] == {"patterns": 7, "done": 0.5})
    assert api.ok("POST", f"{path}/cancel")["status"] == "cancelled"
    eventually(lambda: not gate.holding)
    with pytest.raises(MinerFailed, match="cancelled"):
        api.published(1)

    gate.opened.set()
    assert api.supports(api.append(c2="a")) == {"a": 2}
    assert api.post(f"/v1/jobs/{api.jobs()[0]['id']}/cancel").status_code == 409


def test_a_long_job_holds_up_neither_batches_nor_other_miners(api, gate):
    held_job(api, gate)
    api.append(c2="a")
    quick = api.ok("POST", f"{DATASET}/miners", {"name": "quick", "min_count": 1, "max_length": 1})
    assert api.finished(quick["job"])["status"] == "succeeded"
    gate.opened.set()
    assert api.supports(2) == {"a": 2}


def test_a_batch_that_comes_as_a_job_starts_is_left_to_its_own_job(start_api, monkeypatch):
    api, mine = start_api(workers=0), mining.mine

    def mine_after_a_batch(*arguments):
        monkeypatch.undo()
        api.append(c1="a")
        mine(*arguments)

    monkeypatch.setattr(mining, "mine", mine_after_a_batch)
    api.create(min_count=1)
    with worker(api.settings):
        api.published(1)
    assert [job["report"]["version"] for job in api.jobs()] == [1, 0]


def test_deleting_a_dataset_ends_its_running_job(api, gate):
    held_job(api, gate)
    api.ok("DELETE", DATASET)
    eventually(lambda: not gate.holding)
    gate.opened.set()
    api.create(min_count=1)
    assert api.supports(api.append(c1="z")) == {"z": 1}


def test_a_stopping_worker_hands_its_job_back(start_api, gate):
    api = start_api(workers=0)
    with worker(api.settings):
        job = held_job(api, gate)
    assert api.jobs()[0]["status"] == "queued"
    gate.opened.set()
    with worker(api.settings):
        assert api.finished(job).items() >= {"status": "succeeded", "attempts": 2}.items()


def test_a_paused_worker_cannot_publish_once_its_job_has_passed_on(start_api, gate):
    api = start_api(workers=0)
    api.create(min_count=1)
    api.append(c1="a")
    [delivery] = api.sql("SELECT id, delivery_id FROM jobs")
    gate.paused = True
    run = Runner(api.service.engine, api.settings).run
    paused = threading.Thread(target=run, args=(*delivery, lambda: False), kwargs={"alone": False})
    paused.start()
    eventually(lambda: gate.holding)
    lose_worker(api)
    gate.opened.set()
    paused.join()
    assert api.sql("SELECT * FROM states") == []
    with worker(api.settings):
        assert api.supports(1) == {"a": 1}


def test_a_job_that_keeps_losing_its_worker_fails_until_it_is_retried(start_api):
    api = start_api(workers=0)
    api.create(min_count=1)
    for _ in range(sweeps.MAX_LOST_WORKERS):
        assert api.ok("GET", MINER)["status"] == "mining"
        lose_worker(api)
    with pytest.raises(MinerFailed) as failed:
        api.published(api.append(c1="a"))
    assert failed.value.cause == "worker-lost"

    api.ok("POST", f"{MINER}/refresh")
    with worker(api.settings):
        assert api.supports(1) == {"a": 1}


@pytest.mark.parametrize("limit", [{"max_job_seconds": 0.05}, {"max_job_bytes": 1000}])
def test_a_job_past_a_limit_fails_and_names_it(start_api, gate, limit):
    api = start_api(**limit)
    api.create(min_count=1)
    with pytest.raises(MinerFailed, match=f"EVERSPAN_{next(iter(limit)).upper()}") as failed:
        api.published()
    assert failed.value.cause == "job-limit-exceeded"


def test_a_search_stops_while_there_is_room_to_copy_its_tree(start_api, monkeypatch):
    monkeypatch.setattr("everspan.service.attempt._MEMORY_SECONDS", -1)
    monkeypatch.setattr("psutil.Process.memory_info", lambda _: SimpleNamespace(rss=10**9))
    api = start_api(max_job_bytes=10**9 + 10_000)
    api.create(min_count=1)
    assert api.supports(api.append(c1="a")) == {"a": 1}
    with pytest.raises(MinerFailed, match="EVERSPAN_MAX_JOB_BYTES"):
        api.published(api.append(c2="abcdefghijkl"))


def test_a_job_that_ran_out_of_memory_beside_another_gets_a_turn_alone(api, gate, monkeypatch):
    held_job(api, gate)
    state = DatasetMiner.state

    def state_if_alone(miner):
        if gate.holding:
            raise MemoryError
        return state(miner)

    monkeypatch.setattr(DatasetMiner, "state", state_if_alone)
    # The cache is cleared on the way to the second try.
    monkeypatch.setattr(Cache, "clear", lambda _: gate.opened.set())
    quick = api.ok("POST", f"{DATASET}/miners", {"name": "quick", "min_count": 1, "max_length": 1})
    assert api.finished(quick["job"]).items() >= {"status": "succeeded", "attempts": 2}.items()


def test_a_crash_fails_the_job_and_spares_the_worker(api, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(DatasetMiner, "refresh", lambda *_: 1 / 0)
        api.create(min_count=1)
        with pytest.raises(MinerFailed, match="crashed"):
            api.published()
    assert api.supports(api.append(c1="a")) == {"a": 1}


def test_a_job_outlasts_the_loss_of_all_connections(start_api, gate):
    api = start_api(worker_timeout_seconds=8)
    held_job(api, gate)
    api.sql(
        f"SELECT pg_terminate_backend(pid, {1000 * PATIENCE}) FROM pg_stat_activity"
        " WHERE datname = current_database() AND pid <> pg_backend_pid()"
    )
    gate.opened.set()
    assert api.supports(1) == {"a": 1}


def test_a_pause_inside_a_transaction_is_an_outage_and_frees_its_locks(database_url):
    engine = connect(database_url, idle_seconds=0.02)
    with pytest.raises(DATABASE_AWAY), engine.begin() as connection:
        connection.exec_driver_sql("LOCK TABLE miners")
        with engine.connect() as other:
            other.exec_driver_sql("LOCK TABLE miners")
        connection.exec_driver_sql("SELECT 1")
    engine.dispose()


def test_a_cancelled_remine_leaves_its_miner_current(start_api):
    api = start_api(workers=0)
    api.create(min_count=1)
    with worker(api.settings):
        api.published()
    job = api.ok("POST", f"{MINER}/remine")
    api.ok("POST", f"/v1/jobs/{job['id']}/cancel")
    assert api.ok("GET", MINER)["status"] == "current"


def test_without_a_database_the_answer_is_503(postgres):
    with Api(url_of(postgres, "missing")) as api:
        response = api.get(DATASET)
    assert (response.status_code, response.headers["retry-after"]) == (503, "1")
    assert response.json()["code"] == "unavailable"
