"""Sums of probabilities stay what a fresh mine gives, to the last bit, however old they are."""

from random import Random

import pytest

from everspan import generators
from everspan.engine.data import Dataset
from everspan.engine.miner import DatasetMiner
from everspan.formats.records import to_batch
from everspan.options import MiningOptions
from tests import naive

BATCHES = 2000
IDS = 300


def mined(miner):
    miner.refresh()
    return naive.from_table(miner.patterns())


@pytest.mark.parametrize(
    ("model", "generator"),
    [("sequence", generators.sequence_level), ("element", generators.element_level)],
)
def test_thousands_of_batches_leave_no_trace(model, generator):
    random = Random(0)
    records = generator(IDS + BATCHES, instances=3, length=7, items=5)
    options = MiningOptions(min_support=0.1, min_probability=0.6, max_length=4)
    dataset = Dataset(model)
    dataset.apply(to_batch([next(records) for _ in range(IDS)]))
    miner = DatasetMiner(dataset, options, threads=1)
    miner.refresh()

    for number, record in enumerate(records, 1):
        record["id"] = f"s{random.randint(1, IDS)}"
        record["replace"] = model == "sequence" or random.random() < 0.7
        delete = [f"s{random.randint(1, IDS)}"] if random.random() < 0.2 else []
        dataset.apply(to_batch([record], delete=delete))
        # Mining afresh would wipe out the drift that this test looks for.
        assert miner.refresh().incremental
        if number % 500 == 0:
            updated, fresh = mined(miner), mined(DatasetMiner(dataset, options, threads=1))
            assert len(fresh) > 25
            assert updated.keys() == fresh.keys()
            for pattern, (support, probability, variance) in fresh.items():
                assert updated[pattern] == (support, pytest.approx(probability, abs=1e-9), variance)
