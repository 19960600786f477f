from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from everspan.service import schedules
from tests.services import MINER

SCHEDULES = f"{MINER}/schedules"
MISS_RUNS = "UPDATE schedules SET next_run_at = now() - interval '3 days'"


def test_a_schedule_keeps_local_time_across_a_clock_change():
    runs = [datetime(2026, 3, 28, tzinfo=UTC)]
    for _ in range(2):
        runs.append(schedules.next_run("0 9 * * *", "Europe/Paris", runs[-1]).astimezone(UTC))
    assert [(run.day, run.hour) for run in runs[1:]] == [(28, 8), (29, 7)]


@pytest.mark.parametrize(("month", "day"), [(3, 29), (10, 25)])
def test_an_hour_that_is_skipped_or_repeated_has_one_run(month, day):
    first = schedules.next_run("30 2 * * *", "Europe/Paris", datetime(2026, month, day, tzinfo=UTC))
    second = schedules.next_run("30 2 * * *", "Europe/Paris", first.astimezone(UTC))
    assert (first.day, second.day) == (day, day + 1)


def test_schedules_are_managed_over_http(start_api):
    api = start_api(workers=0)
    api.create(min_count=1)
    path = f"{SCHEDULES}/{api.ok('POST', SCHEDULES, {'cron': '@hourly'})['id']}"
    changed = api.ok("PUT", path, {"cron": "0 9 * * *", "timezone": "Asia/Tokyo"})
    assert changed["next_run_at"].endswith("T00:00:00Z")
    assert api.ok("GET", SCHEDULES)["items"] == [api.ok("GET", path)] == [changed]
    for cron in ("0 0 31 2 *", "* * * * * *", "61 * * * *", "often"):
        assert api.post(SCHEDULES, json={"cron": cron}).json()["detail"].startswith("cron")
    for zone in ("Mars/Olympus", "Europe", "/UTC"):
        assert api.post(SCHEDULES, json={"cron": "@daily", "timezone": zone}).status_code == 422
    api.ok("DELETE", path)
    assert api.get(path).status_code == 404


def test_missed_runs_fire_once_however_many_workers_look(start_api, monkeypatch):
    api = start_api(workers=0)
    api.create(min_count=1)
    api.ok("POST", SCHEDULES, {"cron": "@yearly", "action": "remine"})
    api.sql(MISS_RUNS)
    requests = []
    monkeypatch.setattr("everspan.service.jobs.request", lambda *job: requests.append(job[2]))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(schedules.fire_due, [api.service.engine] * 8))
    assert requests == ["remine"]


def test_a_worker_fires_a_schedule(api):
    api.create(min_count=1, refresh="manual")
    api.published()
    api.append(c1="a")
    api.ok("POST", SCHEDULES, {"cron": "@yearly", "action": "remine"})
    api.sql(MISS_RUNS)
    assert api.supports(1) == {"a": 1}
    assert api.jobs()[0]["report"]["agreed"] is True
    assert api.ok("GET", SCHEDULES)["items"][0]["last_run_at"]
