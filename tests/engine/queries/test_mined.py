"""Queries on what the engine itself mines, and on inputs of awkward shapes."""

import pickle
from dataclasses import astuple
from random import Random

import polars as pl
import pytest

import everspan
from everspan.engine.data import Dataset
from everspan.engine.miner import DatasetMiner
from everspan.engine.queries.history import pattern_in
from everspan.errors import InvalidOptions
from everspan.options import MiningOptions
from everspan.result import Result
from tests import histories
from tests.engine.queries.cases import draw_pattern


def test_one_pattern_of_a_state_is_as_in_its_whole_table():
    for seed in range(60):
        random = Random(seed)
        shape = histories.draw_shape(random, histories.MODELS[seed % 3])
        options = MiningOptions(**histories.draw_options(random, shape))
        dataset = Dataset(shape.model)
        dataset.apply(histories.as_batch(histories.draw_batch(random, shape, 5, 12), shape.model))
        miner = DatasetMiner(dataset, options)
        miner.refresh()
        state = miner.state()
        result = Result(state.patterns(options), options)
        drawn = [draw_pattern(random) for _ in range(10)]
        for pattern in [(), *drawn, *(found.pattern for found in result[-5:])]:
            assert pattern_in(state, options, pattern) == result.get(pattern), (seed, pattern)


def test_a_miner_gives_a_pattern_at_the_versions_that_it_retains():
    miner = everspan.Miner(min_count=2, min_length=2, retained_versions=3)
    for events in (["z"], [1, "b"], [1, "b"]):
        miner.append([events])
        miner.refresh()
    miner = pickle.loads(pickle.dumps(miner))
    miner.append([[1, "b"]])
    miner.append([["c"]])
    assert list(map(astuple, miner.history([1, "b"]))) == [
        (2, 2, 2, None, None),
        (3, 3, 2, 2, 2 / 3),
        (5, 5, 2, 3, 3 / 5),
    ]
    for other in ([], ["b"], ["unknown"]):
        assert [at.support for at in miner.history(other)] == [None] * 3
    with pytest.raises(InvalidOptions, match="retained_versions"):
        everspan.Miner(min_count=1).history(["a"])
    with pytest.raises(InvalidOptions, match="retained_versions"):
        everspan.Miner(min_count=1, retained_versions=-1)


def test_patterns_a_thousand_deep():
    result = everspan.mine([["a"] * 1000, ["a"] * 999], min_count=1)
    assert [len(found.pattern) for found in result.filter(kind="closed")] == [999, 1000]
    assert [len(found.pattern) for found in result.filter(kind="generators")] == [1, 1000]
    assert len(result.rules()) == 999 * 1000 // 2
    assert result.evidence(["a"] * 1000).support == 1
    assert result.to_matrix().sum() == 1999


def test_no_sequences_at_all():
    result = everspan.mine([], min_support=0.5)
    listings = result.filter(kind="closed"), result.rules(), result.next_items("a")
    assert not any([*listings, result.children(), result.changes(result)])
    evidence = result.evidence("a")
    assert (evidence.support, evidence.probability, len(evidence.matches)) == (0, 0.0, 0)
    assert result.to_matrix([["a"]]).shape == (1, 0)


def test_items_and_ids_come_back_as_they_were_given():
    result = everspan.mine({7: [1, 2], 8: [1, 2]}, min_count=2)
    assert result.filter(ends_with=2, contains=[1]).rules()[0].rest == ((2,),)
    assert result.next_items([1])[0].item == 2
    assert [match.id for match in result.evidence([1, 2]).matches] == [7, 8]


def test_a_result_answers_from_its_own_version():
    miner = everspan.Miner(min_count=1)
    miner.append({"x": ["a", "b"], "y": ["a"]})
    before = miner.patterns()
    miner.append({"z": ["c"], "y": ["b"]}, delete=["x"])
    miner.patterns()
    assert [match.id for match in before.evidence(["a", "b"]).matches] == ["x"]
    assert before.sequence_ids() == ["x", "y"]
    assert before.to_matrix().toarray().tolist() == [[1, 1, 1], [1, 0, 0]]


def test_matrix_of_a_frame():
    frame = pl.DataFrame({"id": ["v", "v", "u"], "item": ["b", "a", "a"], "time": [1, 2, 1]})
    result = everspan.mine([["a", "b"], ["a"]], min_count=1)
    rows = dict(
        zip(result.sequence_ids(frame), result.to_matrix(frame).toarray().tolist(), strict=True)
    )
    assert rows == {"v": [1, 0, 1], "u": [1, 0, 0]}
    renamed, names = frame.rename({"item": "what"}), {"item_column": "what"}
    assert (result.to_matrix(renamed, **names) != result.to_matrix(frame)).nnz == 0
    assert result.sequence_ids(renamed, **names) == result.sequence_ids(frame)


def test_results_compare_as_sets_of_patterns():
    before, now = (everspan.mine([events], min_count=1) for events in (["a"], ["a", "b"]))
    assert sorted(map(str, set(now) - set(before))) == ["a → b", "b"]
