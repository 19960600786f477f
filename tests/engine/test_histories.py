"""Seeded histories that are too large for the state machine.

A batch that is a large part of the data is mined afresh, so only these reach far into the update.
"""

from random import Random

import pytest

from tests.histories import MODELS, Shape, draw_batch, draw_options, draw_record, draw_shape
from tests.judge import ALGORITHMS, Judge, cramp

SHAPES = {
    "few items": (Shape(items=8, ids=100, events=6, event_size=1), {"min_support": 0.12}),
    "over 64 items": (Shape(items=90, ids=130, events=12, event_size=1), {"min_count": 4}),
    "itemsets": (Shape(items=9, ids=80, events=4, event_size=4), {"min_support": 0.25}),
    "itemsets of over 64 items": (
        Shape(items=80, ids=90, events=5, event_size=6),
        {"min_count": 6},
    ),
    "over 64 events": (
        Shape(items=12, ids=30, events=150, event_size=1),
        {"min_support": 0.75, "max_length": 2},
    ),
    "over 64 events, with gaps": (
        Shape(items=5, ids=12, events=90, event_size=2),
        {"min_support": 0.7, "max_gap": 2, "max_span": 3, "max_length": 3},
    ),
    "sessions in a window": (
        Shape(time_kind="date", items=6, ids=80, events=6),
        {"min_support": 0.08, "session_gap": "3m", "window_duration": "25m", "max_interval": "2m"},
    ),
    "top k": (Shape(items=10, ids=100, events=6), {"top_k": 25, "min_length": 2}),
    "instances": (Shape("sequence", items=6, ids=100, events=5), {"min_support": 0.08}),
    "elements": (Shape("element", items=5, ids=100, events=7, event_size=3), {"min_support": 0.08}),
}


def base(random, shape):
    records = [draw_record(random, shape, random.randint(-20, 0)) for _ in range(shape.ids)]
    return {"sequences": [record | {"id": f"s{n + 1}"} for n, record in enumerate(records)]}


def follow(judge, random, shape, steps):
    """Apply small batches and check each. Gives the reports."""
    reports = []
    for now in range(steps):
        judge.apply(draw_batch(random, shape, now, most_records=2))
        if random.random() < 0.1:
            judge.interrupt()
        reports.append(judge.check())
        if random.random() < 0.1:
            judge.restart()
    return reports


@pytest.mark.parametrize(("algorithm", "threads"), [("misp", 1), ("incspan_plus", 2)])
@pytest.mark.parametrize("name", SHAPES)
def test_small_batches_on_larger_data(name, algorithm, threads, monkeypatch):
    shape, options = SHAPES[name]
    random = Random(f"{name} {algorithm}")
    if threads > 1:
        cramp(monkeypatch, random)
    judge = Judge(shape.model, options | {"algorithm": algorithm}, threads)
    judge.apply(base(random, shape))
    judge.check()
    assert len(judge.miners[0].patterns().rows) > 5
    reports = follow(judge, random, shape, steps=6)
    assert any(report.incremental and report.changed_sequences for report in reports)


@pytest.mark.parametrize("seed", range(40))
def test_options_in_combination(seed, monkeypatch):
    random = Random(seed)
    if seed % 2:
        cramp(monkeypatch, random)
    shape = draw_shape(random, random.choice(["certain", *MODELS]), ids=30)
    options = draw_options(random, shape) | {"algorithm": random.choice(["misp", *ALGORITHMS])}
    judge = Judge(shape.model, options, threads=random.randint(1, 2))
    judge.apply(base(random, shape))
    follow(judge, random, shape, steps=12)


@pytest.mark.parametrize("algorithm", ["misp", "incspan_plus"])
def test_a_threshold_that_rises_and_falls(algorithm):
    random, shape = Random(1), Shape(items=6, ids=60, events=5)
    judge = Judge("certain", {"min_support": 0.2, "buffer_ratio": 0.9, "algorithm": algorithm})
    judge.apply(base(random, shape))
    counts = []
    for _ in range(2):
        # Empty sequences move the threshold and no support.
        ids = [[f"empty {step} {n}" for n in range(4)] for step in range(12)]
        growing = [{"sequences": [{"id": id, "events": []} for id in some]} for some in ids]
        for batch in [*growing, *({"delete": some} for some in ids)]:
            judge.apply(batch)
            judge.apply({"sequences": [draw_record(random, shape) | {"id": "s1", "replace": True}]})
            judge.check()
            counts.append(judge.miners[0].patterns().min_count)
    assert (min(counts), max(counts), counts[-1]) == (12, 22, 12)


@pytest.mark.parametrize("algorithm", ["misp", "incspan_plus"])
def test_a_deep_pattern_that_grows_one_event_at_a_time(algorithm):
    judge = Judge("certain", {"min_count": 5, "buffer_ratio": 0.6, "algorithm": algorithm})
    judge.apply({"sequences": [{"id": n, "events": [f"noise {n % 9}"]} for n in range(100)]})
    for event in ["a", ["b", "c"], "a", "d"]:
        for id in range(6):
            judge.apply({"sequences": [{"id": id, "events": [event]}]})
            judge.check()
    assert judge.miners[0].patterns().length.max() == 5


@pytest.mark.parametrize("method", ["exact", "normal", "poisson"])
def test_instances_that_sum_above_1_by_rounding(method):
    instances = [{"events": ["a"], "probability": p} for p in (0.6000004, 0.4000004)]
    judge = Judge("sequence", {"min_count": 2, "min_probability": 0.5, "method": method})
    judge.apply({"sequences": [{"instances": instances}] * 3})
    judge.check()
