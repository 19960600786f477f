"""The client against a real server."""

import io
import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from everspan import errors
from everspan.client import NotReady
from tests.processes import PATIENCE, eventually


def supports(patterns):
    return {"".join(item for event in p.pattern for item in event): p.support for p in patterns}


@pytest.fixture
def mined(client, name):
    """A dataset and its miner, at version 1, with no job left that could see a later batch."""
    client.create_dataset(name)
    client.append(name, {"1": ["a", "b", "c"], "2": ["a", "b"], "3": ["a", "c"]})
    client.create_miner(name, "m", min_count=2)
    eventually(lambda: all(job.finished_at for job in client.jobs(dataset=name)))
    return name, "m"


def test_a_read_includes_every_batch_sent_before_it(client, name, mined):
    assert supports(client.patterns(*mined)) == {"a": 3, "b": 2, "c": 2, "ab": 2, "ac": 2}
    batch = client.append(name, {"2": ["c"]}, delete=["3", "unknown"])
    assert (batch.version, batch.appended, batch.deleted, batch.unknown) == (2, 1, 1, 1)
    found = client.patterns(*mined, min_length=2, contains={"b", "c"})
    assert (found.version, supports(found)) == (2, {"bc": 2, "abc": 2})


def test_pages_keep_to_the_version_of_the_first(client, name):
    client.create_dataset(name)
    client.append(name, [list("abcdefghijk")])
    client.create_miner(name, "m", min_count=1)
    found = client.patterns(name, "m")
    limited = client.patterns(name, "m", limit=7)
    client.append(name, [list("abcz")])
    assert len(client.patterns(name, "m")) == 2047 + 8

    assert len(found.first.items) < len(found) == len(supports(found)) == 2047
    assert set(supports(found).values()) == {1}
    assert (list(limited), limited.total) == (list(found)[:7], 2047)
    assert list(client.patterns(name, "m", limit=0)) == []


def test_each_question_has_its_typed_answer(client, name, mined):
    rule = next(iter(client.rules(*mined)))
    assert (rule.prefix, rule.confidence) == ([["a"]], pytest.approx(2 / 3))
    assert [each.item for each in client.next_items(*mined, ["a"], limit=2)] == ["b", "c"]
    assert [child.item for child in client.children(*mined, "a")] == ["b", "c"]
    assert sorted(match.id for match in client.evidence(*mined, ["a", "c"])) == ["1", "3"]
    assert client.distribution(*mined, ["a", "c"]).first == 2
    client.append(name, {"2": ["c"]})
    changes = client.changes(*mined, since=1, change="appeared")
    assert supports(changes) == {"bc": 2, "abc": 2}
    assert [at.support for at in client.history(*mined, ["a", "c"]).items[-2:]] == [2, 3]
    client.change_miner(*mined, min_count=3, buffer_ratio=0.5)
    assert supports(client.boundary(*mined)) == {"b": 2, "ab": 2}


def test_a_history_is_sent_with_its_times(client, name):
    start = datetime(2026, 3, 1, tzinfo=UTC)
    times = [start + timedelta(minutes=minutes) for minutes in (0, 1, 2, 9)]
    client.create_dataset(name)
    client.append(name, [{"events": ["a", "b", "c"], "times": times[:3]}])
    client.create_miner(name, "m", min_count=1, max_interval="5m")
    for given, after in (times[:2], [["a"], ["b"]]), (times[2:], [["b"]]):
        assert client.next_items(name, "m", ["a", "b"], given).first.items[0].after == after
    with pytest.raises(errors.InvalidOptions, match="max_interval"):
        client.next_items(name, "m", ["a", "b"])


def test_an_export_goes_to_a_path_or_a_file(client, mined, tmp_path):
    file = io.BytesIO()
    assert client.export(*mined, file) == client.export(*mined, tmp_path / "p.jsonl") == 1
    assert file.getvalue() == (tmp_path / "p.jsonl").read_bytes()
    exported = [json.loads(line)["pattern"] for line in file.getvalue().splitlines()]
    assert exported == [each.pattern for each in client.patterns(*mined)]


def test_watching_gives_each_new_result(client, name, mined):
    results = client.watch(*mined)
    assert next(results).version == 1
    client.append(name, [["a"]])
    assert supports(next(results))["a"] == 4


def test_a_manual_miner_gives_its_newest_result_without_waiting(client, name, mined):
    client.change_miner(*mined, refresh="manual")
    client.append(name, [["a"]])
    assert client.patterns(*mined).version == 1
    with pytest.raises(NotReady, match="only at version 2"):
        client.patterns(*mined, min_version=3, wait=0)
    with pytest.raises(NotReady, match="needs a refresh") as raised:
        client.patterns(*mined, min_version=2, wait=0.1)
    assert raised.value.waiting.dataset_version == 2
    assert client.job(client.refresh(*mined).id, wait=PATIENCE).status == "succeeded"
    assert client.patterns(*mined).version == 2
    assert client.job(client.remine(*mined).id, wait=PATIENCE).report.agreed
    assert next(client.jobs(dataset=name)).kind == "remine"


def test_a_failed_miner_raises_its_cause(client, mined):
    client.change_miner(*mined, max_patterns=2)
    with pytest.raises(errors.MinerFailed) as raised:
        client.patterns(*mined)
    assert raised.value.cause == "too-many-patterns"


def test_problems_are_raised_as_the_errors_of_the_library(client, name, mined):
    with pytest.raises(errors.NotFound, match="other"):
        client.patterns(name, "other")
    with pytest.raises(errors.InvalidOptions, match="colour"):
        client.patterns(*mined, colour="red")
    for data in ([["a", None]], {"1": "abc"}, "abc", [[object()]]):
        with pytest.raises(errors.InvalidData):
            client.append(name, data)
    assert client.dataset(name).version == 1


def test_exist_ok_accepts_only_the_same_thing(client, name, mined):
    assert client.create_dataset(name, exist_ok=True).version == 1
    assert client.create_miner(*mined, min_count=2, exist_ok=True).patterns == 5
    with pytest.raises(errors.AlreadyExists):
        client.create_dataset(name, "element", exist_ok=True)
    with pytest.raises(errors.AlreadyExists):
        client.create_miner(*mined, min_count=3, exist_ok=True)
    with pytest.raises(errors.AlreadyExists):
        client.create_dataset(name)


def test_python_values_are_sent_as_the_library_takes_them(client, name):
    client.create_dataset(name)
    times = [datetime(2026, 3, 1, hour, tzinfo=UTC) for hour in (9, 10)]
    client.append(name, {"id": np.int64(7), "events": [{"b", "a"}, np.int32(3)], "times": times})
    assert client.sequence(name, 7)["events"] == [["a", "b"], ["3"]]
    assert client.append(name, delete_before=times[1]).trimmed == 1
    miner = client.create_miner(name, "m", min_count=1, session_gap=timedelta(minutes=1))
    assert miner.duration("session_gap", "date") == 60e6


def test_any_id_can_be_looked_up(client, name):
    client.create_dataset(name)
    ids = ["..", "a/b", "#1", "x?y=%20", "é ü"]
    client.append(name, {id: ["a"] for id in ids})
    assert [client.sequence(name, id)["id"] for id in ids] == ids


def test_lists_run_past_one_page(client, name):
    client.create_dataset(name)
    for _ in range(101):
        client.append(name)
    assert [batch.version for batch in client.batches(name)] == list(range(101, 0, -1))


def test_what_is_created_can_be_listed_and_deleted(client, name, mined):
    schedule = client.create_schedule(*mined, "@daily", "Europe/Paris", "remine")
    assert list(client.schedules(*mined)) == [schedule]
    client.delete_schedule(*mined, schedule.id)
    assert list(client.schedules(*mined)) == []
    assert [miner.name for miner in client.miners(name)] == ["m"]
    client.delete_miner(*mined)
    assert list(client.miners(name)) == []
    assert name in [dataset.name for dataset in client.datasets()]
    client.delete_dataset(name)
    assert name not in [dataset.name for dataset in client.datasets()]


def test_the_client_loads_neither_the_engine_nor_the_server():
    script = "import sys, everspan; everspan.Client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"numba", "polars", "sqlalchemy", "fastapi"}.isdisjoint(loaded)


def test_deleted_data_is_erased_by_a_job_that_cannot_be_cancelled_afterwards(client, name):
    client.import_file(name, b"id,item\nann,a\nbob,b\n", create=True)
    client.append(name, delete=["bob"])
    job = client.job(client.compact(name).id, wait=PATIENCE)
    assert (job.kind, job.status) == ("erase", "succeeded")
    with pytest.raises(errors.Conflict):
        client.cancel_job(job.id)
