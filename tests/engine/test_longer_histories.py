"""Histories too large for the naive miner, judged by a fresh mine, which that miner judges."""

import random

import pytest

import everspan
from everspan.engine.search import updating, walker
from tests.engine.test_search import supports


def play(seed):
    draw = random.Random(seed)
    # On both sides of the 63 items that fit a bitmap.
    items = range(draw.choice([8, 40, 70, 300]))
    weights = [(rank + 1) ** -draw.choice([0.3, 1]) for rank in items]
    event_size, length = draw.choice([(1, 6), (1, 14), (2, 5)])

    def events(count):
        return [draw.choices(items, weights, k=draw.randint(1, event_size)) for _ in range(count)]

    # Whole subtrees then cross the threshold together, which independent items never do.
    motifs = [events(4) for _ in range(draw.choice([0, 10, 20]))]

    def sequence():
        if motifs and draw.random() < 0.5:
            return draw.choice(motifs)
        return events(draw.randint(1, length))

    options = draw.choice([{"min_count": 12}, {"min_support": 0.04}, {"top_k": 300}])
    options |= draw.choice([{}, {}, {"max_length": 3}, {"max_gap": 2}])
    algorithm = draw.choice(["misp", "misp", "incspan_plus"])
    miner = everspan.Miner(**options, algorithm=algorithm, threads=draw.randint(1, 3))
    stored = {id: sequence() for id in range(300)}
    miner.append(stored)
    miner.refresh()
    updates = 0
    for step in range(12):
        size = draw.choice([1, 3, 8, 16, 30])
        gone = draw.sample(sorted(stored), draw.choice([0, size, len(stored) // 8]))
        batch = {draw.randrange(300 + 30 * step): sequence() for _ in range(size)}
        miner.append(batch, delete=gone)
        for id in gone:
            del stored[id]
        for id, added in batch.items():
            stored[id] = stored.get(id, []) + added
        updates += miner.refresh().incremental
        assert supports(miner.patterns()) == supports(everspan.mine(stored, **options))
        if draw.random() < 0.3:
            miner.boundary()
    assert updates >= 6


@pytest.mark.parametrize("seed", range(24))
def test_updates_equal_a_fresh_mine(seed, monkeypatch):
    monkeypatch.setattr(updating, "_WORK_WORTH_SHARING", 0)
    monkeypatch.setattr(walker, "_FIRST_DUE_ROOM", [1, 70, 1000][seed % 3])
    play(seed)
