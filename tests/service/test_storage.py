from random import Random

import pytest

from everspan.errors import MinerFailed, VersionExpired
from everspan.service import compaction, miners, results, sweeps
from everspan.service.cache import Cache
from everspan.service.runner import Runner
from everspan.store import blobs
from tests import histories, naive
from tests.processes import eventually
from tests.services import DATASET, MINER, worker

DAMAGE = "SET blob = set_byte(blob, 20, get_byte(blob, 20) # 1)"


def stored_text(api, *tables):
    rows = [row for table in tables for row in api.sql(f"SELECT blob FROM {table}")]
    return str([blobs.unpack(row.blob).header for row in rows])


def the_miner(api):
    return miners.get(api.service, "shop", "journeys")


def run_next(api, kind):
    [delivery] = api.sql("SELECT id, delivery_id FROM jobs WHERE kind = :kind", kind=kind)
    Runner(api.service.engine, api.settings).run(*delivery, lambda: False, alone=False)


@pytest.mark.parametrize("seed", range(6))
def test_what_is_served_equals_a_naive_mine(start_api, seed):
    """Two APIs and two workers take turns, while the log is compacted under them."""
    random = Random(seed)
    apis = [start_api(compact_every=4, retained_versions=3) for _ in range(2)]
    shape = histories.draw_shape(random, histories.MODELS[seed % 3])
    options = histories.draw_options(random, shape)
    apis[0].create(shape.model, **options)
    reference = naive.Dataset(shape.model)
    for now in range(14):
        batch = histories.draw_batch(random, shape, now)
        reference.apply(batch)
        answer = random.choice(apis).ok("POST", f"{DATASET}/batches", batch)
        assert answer["sequences"] == len(reference.sequences)
        if random.random() < 0.7:
            published = random.choice(apis).published(answer["version"])
            served = naive.from_table(published.state.patterns(published.options))
            expected = naive.mine(reference, **options).patterns
            assert {pattern: found.support for pattern, found in served.items()} == pytest.approx(
                {pattern: float(found.support) for pattern, found in expected.items()}
            )


def test_a_new_worker_resumes_from_the_stored_state(start_api):
    api = start_api(workers=0)
    api.create()
    api.append(**{f"c{number}": "abc" for number in range(300)})
    api.ok("POST", f"{DATASET}/miners", {"name": "journeys", "min_count": 100})
    for version in (2, 3):
        with worker(api.settings):
            api.published(version - 1)
            assert api.supports(api.append(**{f"d{version}": "ab"}))["ab"] == 299 + version
    assert api.jobs()[0]["report"]["incremental"]
    assert api.sql("SELECT DISTINCT checkpoint FROM states") == [(1,)]


def test_a_reader_that_finds_a_damaged_state_gets_it_rebuilt(api, start_api):
    api.create(min_count=1)
    api.published(api.append(c1="a"))
    api.sql(f"UPDATE states {DAMAGE}")
    assert start_api(workers=0).supports(1) == {"a": 1}
    assert stored_text(api, "states")


def test_a_worker_that_finds_a_damaged_state_mines_afresh(start_api):
    api = start_api(workers=0)
    api.create(min_count=1)
    with worker(api.settings):
        api.published(api.append(c1="a"))
    api.sql(f"UPDATE states {DAMAGE}")
    with worker(api.settings):
        assert api.supports(api.append(c2="a")) == {"a": 2}

    cold = start_api(workers=0)
    with pytest.raises(VersionExpired, match="damaged"):
        results.at_version(cold.service, the_miner(api), 1)
    assert cold.supports(2) == {"a": 2}


@pytest.mark.parametrize("damage", [f"UPDATE batch_log {DAMAGE}", "DELETE FROM batch_log"])
@pytest.mark.parametrize("version", [1, 2])
def test_a_damaged_log_is_reported_and_never_mined(start_api, damage, version):
    api = start_api()
    api.create()
    api.append(c1="a")
    api.append(c2="a")
    api.sql(f"{damage} WHERE version = {version}")
    api.ok("POST", f"{DATASET}/miners", {"name": "journeys", "min_count": 1})
    with pytest.raises(MinerFailed, match="damaged"):
        api.published()
    assert start_api(workers=0).get(f"{DATASET}/sequences/c1").json()["code"] == "damaged-data"


def test_compaction_on_request_erases_deleted_data(api, start_api):
    api.create(min_count=1)
    records = [
        {"id": "forget-me", "events": ["private"], "times": [5]},
        {"id": "c1", "events": ["ancient", "a"], "times": [1, 5]},
    ]
    api.ok("POST", f"{DATASET}/batches", {"sequences": records})
    api.published(1)
    api.ok("POST", f"{DATASET}/batches", {"delete": ["forget-me"], "delete_before": 2})
    api.published(2)
    gone = ("forget-me", "private", "ancient")
    assert all(word in stored_text(api, "batch_log") for word in gone)

    assert api.finished(api.ok("POST", f"{DATASET}/compactions"))["status"] == "succeeded"
    assert api.supports(2) == {"a": 1}
    assert not any(word in stored_text(api, "batch_log", "states") for word in gone)
    assert start_api(workers=0).ok("GET", f"{DATASET}/sequences/c1")["times"] == [5]


@pytest.mark.parametrize("refresh", ["batch", "manual"])
@pytest.mark.parametrize("deleted", ["z", "ba"])
def test_compaction_takes_deleted_items_and_patterns_out_of_a_state(start_api, refresh, deleted):
    api = start_api(compact_every=3)
    api.create(min_count=1, refresh=refresh)
    api.published()
    for batch in ({"c1": "ab", "c2": deleted}, {"delete": ["c2"]}):
        version = api.append(**batch)
        api.finished(api.ok("POST", f"{MINER}/refresh"))
    assert not api.published(version).state.arrays["support"].all()

    api.append()
    api.idle()
    published = api.published()
    assert sorted(published.state.items) == ["a", "b"]
    assert published.state.arrays["support"].all()
    assert published.revision.version == {"batch": 3, "manual": 2}[refresh]
    assert api.supports() == {"a": 1, "b": 1, "ab": 1}
    assert "'z'" not in stored_text(api, "batch_log", "states")
    versions = [each.version for each in results.retained(api.service, the_miner(api))]
    assert (1 in versions) == (deleted != "z")


@pytest.mark.parametrize("miner", ["halted", "mined afresh"])
def test_compaction_takes_deleted_items_out_of_earlier_results(start_api, miner):
    api = start_api(workers=0, compact_every=3)
    api.create(min_count=1)
    api.append(c1="a", c2=["private"])
    api.append(delete=["c2"])
    with worker(api.settings):
        api.published(2)
    if miner == "halted":
        api.sql("UPDATE miners SET halted = true")
    else:
        api.ok("POST", f"{MINER}/remine")
    api.append(c3="a")
    run_next(api, "compact")
    assert "private" in stored_text(api, "states")
    with worker(api.settings):
        api.idle()
    assert "private" not in stored_text(api, "batch_log", "states")
    assert api.ok("GET", MINER)["version"] == {"halted": None, "mined afresh": 3}[miner]


@pytest.mark.parametrize(("deleted", "version"), [("z", 2), ("a", 1)])
def test_a_miner_that_lags_is_moved_on_only_if_it_names_a_deleted_item(start_api, deleted, version):
    api = start_api(compact_after_seconds=0.1)
    api.create()
    api.append(secret=deleted, c1="a")
    api.ok("POST", f"{DATASET}/miners", {"name": "journeys", "min_count": 1, "refresh": "manual"})
    api.published()
    api.append(delete=["secret"])
    eventually(lambda: "secret" not in stored_text(api, "batch_log"))
    api.idle()
    published = api.published()
    assert (published.revision.version, published.state.items) == (version, ["a"])
    api.ok("POST", f"{MINER}/refresh")
    assert api.supports(2) == {"a": 1}


def test_batches_and_snapshots_of_any_size_are_stored_in_parts(api, start_api, monkeypatch):
    monkeypatch.setattr("everspan.store.batch_log._PART_BYTES", 50)
    api.create()
    api.append(c1="ab", c2="z")
    api.append(c1="c", delete=["c2"])
    assert api.finished(api.ok("POST", f"{DATASET}/compactions"))["status"] == "succeeded"
    api.append(c1="d")
    assert api.sql("SELECT version FROM batch_log WHERE part = 2 ORDER BY 1") == [(2,), (3,)]
    sequence = f"{DATASET}/sequences/c1"
    assert start_api(workers=0).ok("GET", sequence)["events"] == [["a"], ["b"], ["c"], ["d"]]
    api.sql("DELETE FROM batch_log WHERE part = 1")
    assert start_api(workers=0).get(sequence).json()["code"] == "damaged-data"


def test_a_state_too_large_to_read_back_fails_its_miner(api, monkeypatch):
    monkeypatch.setattr("everspan.store.states.MAX_BYTES", 10)
    api.create(min_count=1)
    with pytest.raises(MinerFailed, match="once compressed"):
        api.published()


def test_kept_rules_count_against_the_cache(api):
    api.create(min_count=1)
    api.published(api.append(c1="abcdefgh"))
    before = api.service.states.nbytes
    rules = api.ok("GET", f"{MINER}/rules")["total"]
    assert api.service.states.nbytes >= before + 24 * rules > before
    api.ok("GET", f"{MINER}/rules?max_length=1")
    assert api.service.states.nbytes == before


def test_storage_and_caches_stay_bounded(start_api, monkeypatch):
    monkeypatch.setattr(compaction, "KEPT_RECEIPTS", 10)
    monkeypatch.setattr(compaction, "KEPT_KEYS", 12)
    monkeypatch.setattr(sweeps, "KEPT_JOBS", 10)
    api = start_api(compact_every=5, retained_versions=4)
    api.create(min_count=1)
    for number in range(40):
        batch, key = {"sequences": [{"events": ["a"]}]}, {"Idempotency-Key": str(number)}
        api.published(api.ok("POST", f"{DATASET}/batches", batch, headers=key)["version"])
    api.idle()
    sweeps.drop_old_jobs(api.service.engine)
    # The worker's own sweep may be dropping some of them.
    eventually(lambda: len(api.sql("SELECT 1 FROM jobs")) == 10)
    for table in ("batches", "batch_log", "states"):
        assert len(api.sql(f"SELECT 1 FROM {table}")) <= 12, table
    eventually(lambda: not api.sql("SELECT id FROM procrastinate_events"))
    assert len(api.service.states.recent_keys()) <= 4

    miner = the_miner(api)
    kept = results.retained(api.service, miner)
    assert [each.state.sequences for each in results.walk(api.service, miner, kept)] == [
        *range(37, 41)
    ]
    with pytest.raises(VersionExpired, match="oldest is version 37"):
        results.at_version(api.service, miner, 36)
    with pytest.raises(VersionExpired, match="cursor"):
        results.at_revision(api.service, miner, miner.id, 1)


def test_keys_outlive_other_answers_up_to_an_age_and_a_number(start_api, monkeypatch):
    monkeypatch.setattr(compaction, "KEPT_RECEIPTS", 2)
    monkeypatch.setattr(compaction, "KEPT_KEYS", 6)
    api = start_api(workers=0, compact_every=10)
    api.create()
    for version in range(1, 11):
        key = {} if version in (6, 10) else {"Idempotency-Key": str(version)}
        api.ok("POST", f"{DATASET}/batches", {}, headers=key)
    api.sql("UPDATE batches SET created_at = now() - interval '25 hours' WHERE version IN (7, 9)")
    run_next(api, "compact")
    assert [row.version for row in api.sql("SELECT * FROM batches ORDER BY 2")] == [5, 8, 9, 10]


def test_a_cached_dataset_forgets_items_that_came_and_went(start_api, monkeypatch):
    monkeypatch.setattr("everspan.service.replica._SPARE_ITEMS", 0)
    api = start_api(compact_every=2)
    api.create()
    for number in range(12):
        api.append(delete=["c1"], c1=[f"item {number}"])
        api.idle()
    (dataset_id,) = api.service.replicas.recent_keys()
    assert len(api.service.replicas.get(dataset_id).dataset.vocabulary) <= 5
    assert api.ok("GET", f"{DATASET}/sequences/c1")["events"] == [["item 11"]]


def test_a_cache_drops_the_least_recently_used():
    cache = Cache(max_bytes=25 * 10**5)
    for key in "abac":
        cache.put(key, memoryview(bytes(10**6)))
    assert cache.recent_keys() == ["c", "a"]
    cache.put("large", memoryview(bytes(10**7)))
    assert cache.recent_keys() == ["large"]
