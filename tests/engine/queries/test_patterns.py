from random import Random

import numpy as np
import pytest

import everspan
from everspan.engine.queries import index, kinds, order
from everspan.engine.table import PatternTable
from everspan.errors import InvalidOptions
from everspan.options import MiningOptions
from everspan.result import Result
from tests import naive
from tests.engine.queries.cases import SEEDS, draw_case, draw_pattern, falling


def listed(result):
    return [found.pattern for found in result]


def by_support(patterns):
    return sorted(patterns, key=lambda pattern: (falling(patterns[pattern].support), pattern))


@pytest.mark.parametrize("kind", ["closed", "maximal", "generators"])
def test_kinds(kind, monkeypatch):
    monkeypatch.setattr(kinds, "_NODES_PER_TASK", 10)
    monkeypatch.setattr(index, "_FEW", 1)
    for seed in SEEDS:
        mined, result, *_ = draw_case(seed)
        if result.method == "exact":
            expected = by_support(mined.of_kind(kind))
            fresh = Result(result.table, result.options, threads=1 + seed % 3)
            for count in 0, 1, 2, 5, None:
                assert listed(fresh.filter(kind=kind)[:count]) == expected[:count], seed
        else:
            with pytest.raises(InvalidOptions, match="needs method exact"):
                result.filter(kind=kind)


@pytest.mark.parametrize("kind", ["closed", "generators"])
@pytest.mark.parametrize("limits", [{}, {"max_gap": 2}])
def test_a_first_page_of_a_kind_is_decided_among_few_patterns(kind, limits, monkeypatch):
    random = Random(0)
    data = [[random.sample("abcde", random.randint(1, 2)) for _ in range(6)] for _ in range(30)]
    # An item that is always beside another makes the commonest patterns fail.
    data = [[[*event, "z"] if "a" in event else event for event in events] for events in data]
    compared = []

    def classify(table, nodes, *arguments):
        compared.append(len(nodes))
        return kinds.classify(table, nodes, *arguments)

    monkeypatch.setattr(index, "classify", classify)
    result = everspan.mine(data, min_count=1, **limits)
    page = listed(result.filter(kind=kind)[:20])
    assert 0 < sum(compared) < len(result) / 10
    assert page != listed(result[:20])
    assert page == listed(result.filter(kind=kind))[:20]
    assert compared[-1] == len(result)


def begins_with(pattern, items):
    return len(pattern) >= len(items) and all(map(tuple.__contains__, pattern, items))


def passes(pattern, measures, sequences, filters):
    items = {item for event in pattern for item in event}
    return (
        items.issuperset(filters.get("contains", ()))
        and items.isdisjoint(filters.get("excludes", ()))
        and begins_with(pattern, filters.get("starts_with", ()))
        and begins_with(pattern[::-1], filters.get("ends_with", ())[::-1])
        and filters.get("min_length", 1) <= naive.length(pattern) <= filters.get("max_length", 99)
        and measures.support + 1e-9 >= filters.get("min_count", 0)
        and measures.support + 1e-9 >= filters.get("min_support", 0) * sequences
        and measures.probability + 1e-9 >= filters.get("min_probability", 0)
    )


def draw_filters(random):
    items = ["contains", "excludes", "starts_with", "ends_with"]
    filters = {name: [event[0] for event in draw_pattern(random, 3)] for name in items}
    filters |= {"min_length": random.randint(1, 3), "max_length": random.randint(3, 4)}
    filters |= {"min_count": 3, "min_support": 0.4, "min_probability": 0.95}
    return dict(random.sample(list(filters.items()), random.randint(1, 2)))


def test_filters():
    for seed in SEEDS:
        mined, result, *_ = draw_case(seed)
        random = Random(seed)
        for _ in range(10):
            filters = draw_filters(random)
            expected = [
                pattern
                for pattern in by_support(mined.patterns)
                if passes(pattern, mined.patterns[pattern], mined.sequences, filters)
            ]
            assert listed(result.filter(**filters)) == expected, (seed, filters)


def test_kind_is_judged_before_the_other_filters():
    for seed in SEEDS:
        mined, result, *_ = draw_case(seed)
        if result.method == "exact":
            expected = {p for p in mined.of_kind("maximal") if naive.length(p) <= 2}
            assert set(listed(result.filter(max_length=2).filter(kind="maximal"))) == expected


@pytest.mark.parametrize("sort", ["support", "length", "probability", "pattern"])
def test_every_head_is_the_start_of_the_whole_order(sort, monkeypatch):
    monkeypatch.setattr(order, "_SAMPLE_STEP", 3)
    for seed in SEEDS:
        mined, result, *_ = draw_case(seed)
        patterns = mined.patterns
        keys = {
            "support": dict.fromkeys(patterns, 0),
            "length": {pattern: -naive.length(pattern) for pattern in patterns},
            "probability": {p: falling(measures.probability) for p, measures in patterns.items()},
            "pattern": {pattern: pattern for pattern in patterns},
        }
        expected = sorted(by_support(patterns), key=keys[sort].get)
        for part in slice(1), slice(7), slice(3, 11), slice(None), slice(None, None, -2):
            assert listed(result.sort(sort)[part]) == expected[part], seed


def test_get_and_measures():
    for seed in SEEDS:
        mined, result, *_ = draw_case(seed)
        random = Random(seed)
        for pattern in [*list(mined.patterns)[:3], *(draw_pattern(random) for _ in range(5))]:
            found = result.get(pattern)
            assert (pattern in result) == (pattern in mined.patterns) == (found is not None)
            if found:
                assert (found.support, found.probability, found.variance) == mined.patterns[pattern]
                assert found.relative_support == found.support / mined.sequences
                assert found in result


def test_a_long_listing_of_many_ties():
    supports = np.random.default_rng(1).integers(1, 30, 30_000)
    nodes = np.arange(len(supports), dtype=np.int32)
    table = PatternTable(
        range(len(nodes)), nodes * 0 - 1, nodes, nodes < 0, nodes * 0 + 1, supports,
        None, None, nodes, sequences=30, min_count=1,
    )  # fmt: skip
    result = Result(table, MiningOptions(min_count=1))
    expected = [((n,),) for n in sorted(range(len(nodes)), key=lambda n: (-supports[n], str(n)))]
    assert listed(result[:100]) == expected[:100]
    assert result[2000].pattern == expected[2000]
    assert listed(result) == expected
    assert result[-1].pattern == expected[-1]
    with pytest.raises(IndexError):
        result[len(expected)]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda result: result.filter(contain="a"), "contain: there is no such option"),
        (lambda result: result.filter(kind="open"), "kind: "),
        (lambda result: result.filter(min_length=3, max_length=2), "min_length is above"),
        (lambda result: result.filter(starts_with=[["a", "b"]]), "starts_with: "),
        (lambda result: result.sort("size"), "sort: choose one of"),
        (lambda result: result.rules(min_confidence=80), "min_confidence: "),
        (lambda result: result.changes(3), "since: give an earlier result"),
        (lambda result: result.evidence([]), "at least one event"),
        (lambda result: result.evidence(["a", []]), "at least one item"),
        (lambda result: result.children({"a", "b"}), "list of events, in order"),
        (lambda result: result.next_items([None]), "text or an integer"),
    ],
)
def test_a_wrong_question_is_refused_by_name(ask, message):
    with pytest.raises(InvalidOptions, match=message):
        ask(draw_case(0).result)
