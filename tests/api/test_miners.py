import pytest

from everspan.errors import MinerFailed
from everspan.service.freshness import Pending
from tests import naive
from tests.services import DATASET, MINER, worker


def test_patterns_follow_the_batches(api):
    api.create(min_count=2)
    assert api.supports(api.append(c1="ab", c2="a")) == {"a": 2}
    assert api.supports(api.append(c2="b")) == {"a": 2, "b": 2, "ab": 2}
    assert api.supports(api.append(c3="b", delete=["c1"])) == {"b": 2}

    miner = api.ok("GET", MINER)
    expected = {"status": "current", "version": 3, "patterns": 1, "sequences": 2, "min_count": 2}
    assert miner.items() >= expected.items()
    assert api.ok("GET", f"{DATASET}/miners")["items"] == [miner]
    reports = [job["report"] for job in api.jobs(miner="journeys", status="succeeded")]
    assert [(report["gained"], report["lost"]) for report in reports[:2]] == [(0, 2), (2, 0)]


def test_batches_that_queue_up_are_mined_as_one(start_api):
    api = start_api(workers=0)
    api.create(min_count=3)
    for id in ("c1", "c2", "c3"):
        api.append(**{id: "a"})
    with pytest.raises(Pending) as pending:
        api.published(3, wait=0.05)
    assert (pending.value.job.status, pending.value.job.version) == ("queued", 3)
    with worker(api.settings):
        assert api.supports(3) == {"a": 3}
    assert len(api.jobs()) == 1


def test_a_manual_miner_waits_to_be_asked(api):
    api.create(min_count=1, refresh="manual")
    api.published(0)
    api.append(c1="a")
    assert api.ok("GET", MINER)["status"] == "behind"
    with pytest.raises(Pending) as pending:
        api.published(1, wait=0)
    assert pending.value.job is None
    assert api.published(boundary=True).revision.version == 0

    api.ok("POST", f"{MINER}/refresh")
    assert api.supports(1) == {"a": 1}
    api.append(c2="a")
    api.ok("PATCH", MINER, {"refresh": "batch"})
    assert api.supports(2) == {"a": 2}


def test_the_boundary_is_worked_out_once_for_a_version(api):
    api.create(min_count=2, buffer_ratio=0.5)
    version = api.append(c1="ab", c2="a")
    for _ in range(2):
        published = api.published(version, boundary=True)
        boundary = naive.from_table(published.state.boundary(published.options))
        assert boundary.keys() == {(("b",),), (("a",), ("b",))}
    assert sum(job["kind"] == "boundary" for job in api.jobs()) <= 1


def test_a_remine_reports_that_it_agreed(api):
    api.create(min_count=2)
    api.published(api.append(c1="ab", c2="ab"))
    report = api.finished(api.ok("POST", f"{MINER}/remine"))["report"]
    expected = {"agreed": True, "incremental": False, "patterns": 3, "gained": 0, "lost": 0}
    assert report.items() >= expected.items()


def test_a_miner_with_too_many_patterns_says_so_and_recovers_as_data_grows(api):
    api.create(min_support=0.5, max_patterns=5)
    with pytest.raises(MinerFailed, match="max_patterns") as failed:
        api.published(api.append(c1="abcd"))
    assert failed.value.cause == "too-many-patterns"
    miner = api.ok("GET", MINER)
    assert (miner["status"], miner["error"]["code"]) == ("failed", "too-many-patterns")

    assert api.supports(api.append(c2="a", c3="a")) == {"a": 3}
    assert api.ok("GET", MINER)["error"] is None


def test_new_options_replace_the_results(api):
    api.create(min_count=1, max_patterns=5)
    with pytest.raises(MinerFailed):
        api.published(api.append(c1="abc", c2="a"))
    api.ok("PATCH", MINER, {"max_length": 1})
    assert api.supports() == {"a": 2, "b": 1, "c": 1}

    assert "one threshold" in api.patch(MINER, json={"top_k": 1}).json()["detail"]
    changed = api.ok("PATCH", MINER, {"min_count": None, "min_support": 1, "max_patterns": None})
    assert (changed["max_length"], changed["max_patterns"]) == (1, 5_000_000)
    assert api.supports() == {"a": 2}


def test_options_that_do_not_fit_are_refused(start_api):
    api = start_api(workers=0)
    api.create(min_count=1)
    api.append(c1="a")
    refusals = [
        ({"name": "other"}, 422, "one threshold"),
        ({"name": "other", "min_count": 1, "minimum": 2}, 422, "unknown field"),
        ({"name": "other", "min_count": 1, "session_gap": "30m"}, 422, "needs times"),
        ({"name": "other", "min_count": 1, "method": "normal"}, 422, "uncertain"),
        ({"name": "a b", "min_count": 1}, 422, "body.name"),
        ({"name": "other", "exclude": ["x" * 2**20]}, 413, "1,048,576 bytes"),
        ({"name": "journeys", "min_count": 1}, 409, "already"),
    ]
    for body, status, words in refusals:
        response = api.post(f"{DATASET}/miners", json=body)
        assert response.status_code == status
        assert words in response.json()["detail"]
    api.ok("DELETE", MINER)
    assert api.ok("GET", f"{DATASET}/miners")["items"] == api.jobs() == []
