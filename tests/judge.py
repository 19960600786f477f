"""Takes the engine and `naive` through one history, and compares them."""

import math
from contextlib import suppress

from everspan.engine.data import Dataset
from everspan.engine.miner import DatasetMiner
from everspan.options import MiningOptions
from tests import naive
from tests.histories import as_batch

ALGORITHMS = ("misp", "incspan_plus", "prefixspan")


def cramp(monkeypatch, random):
    """Lower the engine's limits, so that small data is sliced, shared and pruned like large."""
    work, spare = random.choice([300, 3000]), random.choice([0, 20, 500])
    for name, value in {
        "search.walker.SLICE": work,
        "search.crew.Crew.work_per_task": work,
        "upkeep.SPARE_NODES": spare,
        "miner.SPARE_NODES": spare,
        "upkeep._MOST_REPLAYED": 1,
        "search.updating._WORK_WORTH_SHARING": 0,
        "top_k._NODES_PER_TRY": 10,
    }.items():
        monkeypatch.setattr(f"everspan.engine.{name}", value)


def assert_same(found, expected):
    """Compare two mappings from pattern to `Measures`."""
    missing = {pattern: expected[pattern] for pattern in expected.keys() - found.keys()}
    surplus = {pattern: found[pattern] for pattern in found.keys() - expected.keys()}
    wrong = {
        pattern: (found[pattern], expected[pattern])
        for pattern in found.keys() & expected.keys()
        if found[pattern] != expected[pattern]
        and not all(map(_is_close, found[pattern], expected[pattern]))
    }
    assert not (missing or surplus or wrong), f"{missing=} {surplus=} {wrong=}"


def _is_close(found, expected):
    return math.isclose(found, expected, rel_tol=0, abs_tol=naive.TIE)


class Judge:
    """Working out the boundary tightens a miner's bounds, which could hide a bound that is too
    low. So there are two miners, and one of them is never asked for it."""

    def __init__(self, model, options, threads=1):
        self.options, self.threads = options, threads
        self.reference = naive.Dataset(model)
        self.dataset = Dataset(model)
        parsed = MiningOptions.parse(**options)
        self.miners = [DatasetMiner(self.dataset, parsed, threads) for _ in range(2)]

    def apply(self, batch):
        self.reference.apply(batch)
        self.dataset.apply(as_batch(batch, self.dataset.model))

    def check(self):
        """Update the miners and compare. Gives the report of the one without a boundary."""
        expected = naive.mine(self.reference, **self.options)
        reports = [miner.refresh() for miner in self.miners]
        for miner in self.miners:
            table = miner.patterns()
            assert (table.sequences, table.min_count) == (expected.sequences, expected.min_count)
            assert_same(naive.from_table(table), expected.patterns)
        assert_same(naive.from_table(self.miners[1].boundary()), expected.boundary)
        return reports[0]

    def interrupt(self):
        """Stop each miner's update at its first sign of progress, as Ctrl-C might."""

        def stop(_):
            raise KeyboardInterrupt

        for miner in self.miners:
            with suppress(KeyboardInterrupt):
                miner.refresh(stop)
                if miner is self.miners[1]:
                    miner.boundary(stop)

    def restart(self):
        """Go on from stored state, with the other slots and item codes of a reloaded dataset."""
        stored = [(miner.refresh(), miner.state())[1] for miner in self.miners]
        options = MiningOptions.parse(**self.options)
        for miner, state in zip(self.miners, stored, strict=True):
            assert_same(*map(naive.from_table, (state.patterns(options), miner.patterns())))
            if state.has_boundary:
                assert_same(*map(naive.from_table, (state.boundary(options), miner.boundary())))
        snapshot = self.dataset.snapshot()
        self.dataset = Dataset(self.dataset.model)
        self.dataset.vocabulary.encode(reversed(snapshot.items))
        self.dataset.apply(snapshot)
        self.miners = [
            DatasetMiner.resume(self.dataset, options, state, self.threads) for state in stored
        ]
