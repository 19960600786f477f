"""Random data with its patterns by `naive`, to judge the queries apart from the search."""

from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np

from everspan.engine.data import Dataset, View
from everspan.engine.table import PatternTable
from everspan.options import MiningOptions
from everspan.result import Result
from tests import histories, naive

SEEDS = range(150)


class Case(NamedTuple):
    mined: naive.Mined
    result: Result
    earlier_mined: naive.Mined
    earlier: Result


@cache
def draw_case(seed):
    random = Random(seed)
    shape = histories.draw_shape(random, random.choice(["certain", *histories.MODELS]))
    options = histories.draw_options(random, shape)
    plain, dataset = naive.Dataset(shape.model), Dataset(shape.model)
    view = View(dataset, MiningOptions(**options))
    stages = []
    for now in (5, 10):
        batch = histories.draw_batch(random, shape, now, most_records=12)
        plain.apply(batch)
        dataset.apply(histories.as_batch(batch, shape.model))
        view.refresh()
        mined = naive.mine(plain, **options)
        stages[:0] = mined, Result(table_of(mined, random), view.options, view.frozen())
    return Case(*stages)


def table_of(mined, random):
    """With nodes and item codes in an arbitrary order."""
    patterns = sorted(mined.frequent, key=lambda p: (naive.length(p), random.random()))
    nodes = {pattern: node for node, pattern in enumerate(patterns)}
    items = sorted({pattern[-1][-1] for pattern in patterns})
    random.shuffle(items)
    measures = np.array([mined.measures(pattern) for pattern in patterns]).reshape(-1, 3).T
    certain = mined.model == "certain"
    return PatternTable(
        items=items,
        parent=np.array([nodes.get(naive.prefix(p), -1) for p in patterns], np.int32),
        item=np.array([items.index(p[-1][-1]) for p in patterns], np.int32),
        joined=np.array([len(p[-1]) > 1 for p in patterns], np.bool_),
        length=np.array([naive.length(p) for p in patterns], np.int32),
        support=measures[0].astype(np.int64 if certain else np.float64),
        probability=None if certain else measures[1].copy(),
        variance=None if certain else measures[2].copy(),
        rows=np.array(sorted(nodes[pattern] for pattern in mined.patterns), np.int32),
        sequences=mined.sequences,
        min_count=mined.min_count,
    )


def draw_pattern(random, most_events=4):
    """Of the items that `histories` draws, and now and then one that it does not."""
    items = ["8"] * 9 + ["9"] * 6 + ["10"] * 3 + ["11", "unknown"]
    return naive.pattern_of(
        random.sample(items, random.choice([1, 1, 1, 2]))
        for _ in range(random.randint(1, most_events))
    )


def falling(value):
    """A sort key under which values within rounding of each other tie."""
    return -round(value, 9)
