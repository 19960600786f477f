"""Matching a pattern against the data: support, drop-off, occurrences and the matrix."""

from random import Random
from statistics import median

import numpy as np
import pytest
from pytest import approx

from everspan.engine.data import Dataset, View
from everspan.engine.queries import matrix
from everspan.engine.queries.corpus import Corpus
from everspan.engine.queries.evidence import Evidence
from everspan.formats.records import to_batch
from everspan.options import MiningOptions
from tests import naive
from tests.engine.queries.cases import SEEDS, draw_case, draw_pattern


def chances(mined, pattern):
    return [naive.chance(seen, mined.model, pattern, **mined.options) for seen in mined.seen]


def earliest(mined, seen, pattern):
    """The instance and the positions that a match should name."""
    candidates = [(None, seen.events)]
    if mined.model == "element":
        candidates = [(None, [[item for item in each if each[item]] for each in seen.events])]
    if mined.model == "sequence":
        numbered = sorted(enumerate(seen.instances), key=lambda pair: -pair[1][1])
        candidates = [(number, events) for number, (events, _) in numbered]
    for number, events in candidates:
        for positions in naive.occurrences(events, pattern, seen.times, **mined.options):
            return number, list(positions)
    return None, None


def questions():
    for seed in SEEDS:
        mined, result, *_ = draw_case(seed)
        random = Random(seed)
        for pattern in [*list(mined.patterns)[-2:], *(draw_pattern(random) for _ in range(3))]:
            yield mined, pattern, result.evidence(pattern)


def test_support_and_its_distribution():
    for mined, pattern, evidence in questions():
        expected = chances(mined, pattern)
        assert evidence.support == approx(sum(expected))
        assert evidence.variance == approx(sum(p * (1 - p) for p in expected))
        assert evidence.probability == approx(naive.tail(expected, mined.min_count), abs=1e-9)
        first, masses = evidence.distribution.first, evidence.distribution.masses
        padded = np.pad(masses, (first, len(expected) + 1 - first - len(masses)))
        assert padded == approx(naive.distribution(expected), abs=1e-12)


def test_matches():
    for mined, pattern, evidence in questions():
        expected = [
            (seen.id, *earliest(mined, seen, pattern), approx(p))
            for seen, p in zip(mined.seen, chances(mined, pattern), strict=True)
            if p > 1e-12
        ]
        found = [(m.id, m.instance, m.positions, m.probability) for m in evidence.matches]
        assert sorted(found, key=lambda m: m[:3]) == sorted(expected, key=lambda m: m[:3])
        probabilities = [round(match[-1], 9) for match in found]
        assert probabilities == sorted(probabilities, reverse=True)


def test_drop_off():
    for mined, pattern, evidence in questions():
        before = mined.sequences
        for number, step in enumerate(evidence.steps):
            support = sum(chances(mined, pattern[: number + 1]))
            assert (step.support, step.dropped) == approx((support, before - support))
            assert step.conversion == approx(support / before if before else 0)
            before = support
            waits = [
                seen.times[at[-1]] - seen.times[at[-2]]
                for seen in mined.seen
                if number and mined.model == "certain" and seen.times
                if (at := earliest(mined, seen, pattern[: number + 1])[1])
            ]
            # The dates that are drawn lie in 2026, and the numbers near 0.
            unit = 1e6 if any(seen.times and seen.times[0] > 1e9 for seen in mined.seen) else 1
            assert step.median_time == (median(waits) / unit if waits else None)


def evidence_in(records, pattern, **options):
    dataset = Dataset()
    dataset.apply(to_batch(records))
    view = View(dataset, MiningOptions(min_count=1, **options))
    view.refresh()
    return Evidence(Corpus(view), naive.pattern_of(pattern), 1)


@pytest.mark.parametrize("seed", range(20))
def test_the_earliest_occurrence_in_long_sequences_under_every_constraint(seed):
    random = Random(seed)
    limits = {"max_gap": 3, "max_span": 9, "min_interval": 2, "max_interval": 7, "max_duration": 18}
    limits = dict(random.sample(sorted(limits.items()), random.randint(1, 5)))
    records = [
        {
            "id": n,
            "events": random.choices("abc", k=60),
            "times": sorted(random.sample(range(120), 60)),
        }
        for n in range(20)
    ]
    pattern = naive.pattern_of(random.choices("abc", k=5))
    expected = [
        (record["id"], list(at), [record["times"][position] for position in at])
        for record in records
        if (at := next(naive.occurrences(record["events"], pattern, record["times"], **limits), 0))
    ]
    matches = evidence_in(records, pattern, **limits).matches
    assert [(match.id, match.positions, match.times) for match in matches] == expected


def test_records_are_the_sequences_as_the_miner_sees_them():
    record = {"id": "u", "events": ["a", "b", "x", "a", "b"], "times": [1, 2, 50, 51, 52]}
    matches = evidence_in([record], "ab", session_gap=10, exclude=["x"]).matches
    assert matches[1:].records() == [{"id": "u", "events": [["a"], ["b"]], "times": [51, 52]}]


def test_matrix(monkeypatch):
    monkeypatch.setattr(matrix, "_CANDIDATES_PER_TASK", 20)
    for seed in SEEDS:
        _, _, mined, result = draw_case(seed)
        result = result[:25]
        expected = np.array([chances(mined, found.pattern) for found in result])
        expected = expected.reshape(len(result), mined.sequences).T.round(9).tolist()
        found = result.to_matrix().toarray().round(9).tolist()
        assert sorted(zip(result.sequence_ids(), found, strict=True)) == sorted(
            zip([seen.id for seen in mined.seen], expected, strict=True)
        ), seed


def test_matrix_of_other_data_has_its_rows_in_order_whatever_the_window():
    for seed in SEEDS:
        mined, result, *_ = draw_case(seed)
        if mined.model == "certain" and not any(seen.times for seen in mined.seen) and len(result):
            random = Random(seed)
            data = [draw_pattern(random, 6) for _ in range(10)]
            options = mined.options | {"window_sequences": None}
            other = naive.Dataset("certain", {"sequences": [{"events": each} for each in data]})
            expected = [chances(naive.mine(other, **options), found.pattern) for found in result]
            assert result.to_matrix(data).T.toarray().tolist() == expected
