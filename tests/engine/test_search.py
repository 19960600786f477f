"""The parts of the search that small histories do not reach: budgets, splitting and limits."""

import random

import pytest

import everspan
from everspan.engine import miner as miner_module
from everspan.engine import upkeep
from everspan.engine.data import Dataset, View
from everspan.engine.search import growth, updating, walker
from everspan.engine.search.crew import Crew
from everspan.engine.searchable import Searchable
from everspan.errors import BoundaryTooLarge, InvalidOptions, TooManyPatterns
from everspan.formats.records import to_batch
from everspan.options import MiningOptions
from tests.histories import MODELS, Shape, draw_batch, draw_options
from tests.judge import ALGORITHMS, Judge


def supports(result):
    return {found.pattern: found.support for found in result}


def clicks(count, seed=0, items=12, length=10):
    draw = random.Random(seed)
    return [[draw.randrange(items) for _ in range(length)] for _ in range(count)]


@pytest.mark.parametrize("spare", [-(10**9), 5, 10**9])
@pytest.mark.parametrize("model", MODELS)
def test_tiny_tasks_and_any_budget_give_exact_results(model, spare, monkeypatch):
    monkeypatch.setattr(Crew, "work_per_task", 1)
    monkeypatch.setattr(walker, "SLICE", 1)
    monkeypatch.setattr(upkeep, "SPARE_NODES", spare)
    monkeypatch.setattr(upkeep, "_MOST_REPLAYED", 1)
    monkeypatch.setattr(updating, "_WORK_WORTH_SHARING", 0)
    for seed in range(6):
        draw = random.Random(seed)
        shape = Shape(model, ids=12, event_size=1 + seed % 2)
        options = draw_options(draw, shape) | {"algorithm": ALGORITHMS[seed % 3 % 2]}
        judge = Judge(model, options, threads=2)
        for now in range(8):
            judge.apply(draw_batch(draw, shape, now))
            judge.check()


def test_a_huge_boundary_is_recorded_only_in_part_and_refused_by_name(monkeypatch):
    monkeypatch.setattr(miner_module, "MAX_BOUNDARY_NODES", 100_000)
    miner = everspan.Miner(min_count=100, algorithm="incspan_plus")
    miner.append([list(range(60))] * 99 + [[0, 1]])
    expected = {((0,),): 100, ((1,),): 100, ((0,), (1,)): 100}
    assert supports(miner.patterns()) == expected
    assert miner.report.recorded_nodes < 2 * upkeep.SPARE_NODES + 3 * growth.SPARE_PER_NEEDED
    with pytest.raises(BoundaryTooLarge, match="buffer_ratio"):
        miner.boundary()
    miner.append([[2]])
    assert supports(miner.patterns()) == expected | {((2,),): 100}


def test_a_count_that_falls_into_the_boundary_finds_what_lies_beyond_it():
    miner = everspan.Miner(min_support=0.1)
    miner.append(dict(enumerate([["z"]] * 915 + [list("abc")] * 85)))
    assert len(miner.boundary()) == 3
    miner.delete(range(150))
    assert sorted(supports(miner.patterns()).values()) == [85] * 7 + [765]
    assert miner.report.incremental


def test_items_that_have_left_the_window_leave_the_tree(monkeypatch):
    monkeypatch.setattr(upkeep, "SPARE_NODES", 50)
    miner = everspan.Miner(min_count=2, window_sequences=20)
    for step in range(300):
        miner.append([["a", f"order {step}"]])
        assert miner.refresh().recorded_nodes < 120


def test_a_long_run_of_one_item_needs_no_room_for_each_prefix(monkeypatch):
    monkeypatch.setattr(walker, "_idle", {False: [], True: []})
    monkeypatch.setattr(walker, "_MOST_ENTRIES", 200_000)
    result = everspan.mine([["a"] * 2000] * 2, min_count=2, max_gap=1)
    assert len(result) == 2000


def test_a_runaway_search_names_its_remedies_and_the_miner_recovers():
    miner = everspan.Miner(min_support=0.5, max_patterns=1000)
    miner.append([list(range(80))])
    with pytest.raises(TooManyPatterns, match=r"max_patterns.*min_count.*max_length"):
        miner.patterns()
    miner.append([[1, 2], [1], [3]])
    assert supports(miner.patterns()) == {
        ((1,),): 3, ((2,),): 2, ((3,),): 2, ((1,), (2,)): 2,
    }  # fmt: skip


def test_max_patterns_allows_exactly_that_many():
    assert len(everspan.mine([list("abc")], min_count=1, max_patterns=7)) == 7
    with pytest.raises(TooManyPatterns):
        everspan.mine([list("abc")], min_count=1, max_patterns=6)


def test_an_update_that_only_lifts_recorded_patterns_meets_max_patterns():
    miner = everspan.Miner(min_count=10, max_patterns=6, algorithm="incspan_plus")
    miner.append([list("abc")] * 9)
    assert len(miner.patterns()) == 0
    miner.append([list("abc")])
    with pytest.raises(TooManyPatterns):
        miner.patterns()


@pytest.mark.parametrize("limits", [{}, {"max_gap": 1}])
def test_patterns_can_be_thousands_deep(limits):
    miner = everspan.Miner(min_count=2, **limits)
    miner.append([["a"] * 3000] * 2)
    assert len(miner.patterns()) == 3000
    miner.append([["a"] * 2000])
    assert sorted(found.support for found in miner.patterns()[::1000]) == [2, 3, 3]


def test_top_k_is_not_lost_in_an_explosion_just_below_its_threshold():
    data = [list(range(100, 160))] * 40 + [[1, 2, 3]] * 41
    result = everspan.mine(data, top_k=4, min_length=2)
    assert [found.support for found in result] == [41] * 4


def test_an_update_recounts_little_and_equals_a_fresh_mine():
    data = clicks(4000)
    miner = everspan.Miner(min_support=0.01)
    miner.append(data[:3960])
    built = miner.refresh()
    for start in range(3960, 4000, 4):
        miner.append(data[start : start + 4])
        report = miner.refresh()
        assert report.incremental
        assert report.recounted_nodes < built.recounted_nodes / 10
    assert supports(miner.patterns()) == supports(everspan.mine(data, min_support=0.01))


def test_a_batch_as_large_as_the_data_is_mined_afresh():
    miner = everspan.Miner(min_support=0.05)
    for seed in range(2):
        miner.append(clicks(4000, seed))
        assert not miner.refresh().incremental


@pytest.mark.parametrize("threads", [1, 4])
def test_progress_rises_to_the_end(threads, monkeypatch):
    monkeypatch.setattr(Crew, "work_per_task", 10_000)
    seen = []
    result = everspan.mine(clicks(2000), min_count=20, threads=threads, monitor=seen.append)
    done = [progress.done for progress in seen]
    assert done == sorted(done)
    assert (done[-1], seen[-1].patterns) == (pytest.approx(1), len(result))


def test_progress_follows_the_patterns_found(monkeypatch):
    monkeypatch.setattr(Crew, "work_per_task", 10_000)
    seen = []
    # With more threads, the steps depend on which tasks happen to end together.
    result = everspan.mine(clicks(2000), min_count=20, threads=1, monitor=seen.append)
    done = [progress.done for progress in seen]
    assert any(0.3 < part < 0.7 for part in done)
    assert done == pytest.approx([progress.patterns / len(result) for progress in seen], abs=0.1)


def test_a_monitor_can_stop_a_search():
    def stop(progress):
        raise KeyboardInterrupt

    miner = everspan.Miner(min_count=20)
    miner.append(clicks(2000))
    with pytest.raises(KeyboardInterrupt):
        miner.patterns(monitor=stop)
    assert supports(miner.patterns()) == supports(everspan.mine(clicks(2000), min_count=20))


@pytest.mark.parametrize("events", [[1, 2, 3], [[1, 2], 3]])
def test_projections_larger_than_a_walkers_first_room(events):
    result = everspan.mine([events] * 100_000 + [[3, 1]] * 5, min_count=6)
    assert sorted(supports(result).values()) == [100_000] * 5 + [100_005] * 2


@pytest.mark.parametrize("threads", [0, -1, "2", 1.5, 2.0])
def test_a_wrong_number_of_threads_is_named(threads):
    with pytest.raises(InvalidOptions, match="threads"):
        everspan.mine([["a"]], min_count=1, threads=threads)


def test_a_pattern_is_found_below_a_prefix_whose_probability_needs_a_convolution():
    def record(events, probability):
        return {"instances": [{"events": list(events), "probability": probability}]}

    miner = everspan.Miner(min_count=1, min_probability=0.3)
    miner.append([record("ab", 1), record("ac", 1), record("a", 0.5)])
    miner.refresh()
    miner.append([record("abc", 1)])
    assert supports(miner.patterns())[("a",), ("b",), ("c",)] == 1


def test_many_small_batches_of_different_children_cause_no_recount():
    miner = everspan.Miner(min_count=10)
    miner.append([["a"]] * 200)
    miner.refresh()
    for item in range(40):
        miner.append([["a", item]])
        assert miner.refresh().recounted_nodes == 0


def test_a_tree_that_has_outlived_its_data_is_replaced(monkeypatch):
    monkeypatch.setattr(upkeep, "SPARE_NODES", 100)
    miner = everspan.Miner(min_count=2)
    miner.append({"x": list(range(12)), "y": list(range(12)), "z": [0], "w": [0]})
    assert miner.refresh().recorded_nodes == 2**12 - 1
    miner.delete(["x", "y"])
    miner.refresh()
    miner.append({"v": [0], "u": [0]})
    assert miner.refresh().recorded_nodes == 1


def test_a_mistyped_option_is_named_with_the_nearest_real_one():
    with pytest.raises(
        InvalidOptions, match=r"minsupport: there is no such option\. Try min_support"
    ):
        everspan.mine([["a"]], minsupport=0.5)


def test_a_share_typed_as_a_percentage_is_shown_its_form():
    with pytest.raises(InvalidOptions, match=r"min_support: '5%' is not a number.*0\.05"):
        everspan.mine([["a"]], min_support="5%")


def test_impossible_instances_are_not_indexed_even_after_possible_ones():
    """Room for a projection is taken from the index, which must list every track or none."""
    instances = [{"events": ["a"], "probability": 1}, {"events": ["a", "b"], "probability": 0}]
    dataset, options = Dataset("sequence"), MiningOptions(min_count=1)
    dataset.apply(to_batch([{"instances": instances}]))
    searchable = Searchable(dataset, options)
    searchable.add(*View(dataset, options).refresh()[1:])
    codes = dataset.vocabulary.encode("ab")
    assert searchable.everything().index.chains["length"][codes].tolist() == [1, 0]
