"""Projections that outgrow both a task's work and the scratch space that is kept."""

from itertools import count

import everspan
from everspan.engine.search import crew, walker


def test_a_task_that_had_to_make_room_still_gets_on(monkeypatch):
    monkeypatch.setattr(walker, "_idle", {False: [], True: []})
    monkeypatch.setattr(walker, "_MOST_KEPT_ENTRIES", 0)
    monkeypatch.setattr(crew.Crew, "work_per_task", 1000)
    tasks = count()

    def monitor(progress):
        assert next(tasks) < 1000, "the same task is run again and again"

    data = [list("abcd")] * 30_000
    result = everspan.mine(data, min_count=2, threads=1, monitor=monitor)
    assert [found.support for found in result] == [30_000] * 15
