import tracemalloc
from dataclasses import asdict
from random import Random

import numpy as np
import pytest

from everspan.engine.data import Dataset, View, Vocabulary, checks
from everspan.engine.data.vocabulary import MAX_TEXT_LENGTH
from everspan.errors import InvalidData, LimitExceeded, NotFound
from everspan.formats.records import to_batch
from everspan.options import MiningOptions


def dataset_of(*batches):
    dataset = Dataset(to_batch(batches[0]).model)
    for data in batches:
        dataset.apply(to_batch(data))
    return dataset


def timed(id, **events):
    return {"id": id, "events": list(events), "times": list(events.values())}


def counts(applied):
    return {name: count for name, count in asdict(applied).items() if count}


def test_records_apply_in_order_after_the_deletions():
    dataset = dataset_of({"kept": ["a"], "swapped": ["a"], "reborn": ["a"]})
    records = [
        {"id": "kept", "events": ["b"]},
        {"id": "swapped", "events": ["lost"]},
        {"id": "swapped", "events": ["b"], "replace": True},
        {"id": "reborn", "events": ["b"]},
        {"id": "swapped", "events": ["c"]},
    ]
    applied = dataset.apply(to_batch(records, delete=["reborn", "nobody", "reborn"]))
    assert counts(applied) == {
        "created": 1,
        "appended": 1,
        "replaced": 1,
        "deleted": 1,
        "unknown": 1,
    }
    assert [dataset.record(id)["events"] for id in ("kept", "swapped", "reborn")] == [
        [["a"], ["b"]],
        [["b"], ["c"]],
        [["b"]],
    ]


def test_late_events_take_their_place_and_equal_times_are_one_event():
    dataset = dataset_of([timed("c", d=5, a=1)], [timed("c", c=5, b=3)])
    assert dataset.record("c") == {
        "id": "c",
        "events": [["a"], ["b"], ["c", "d"]],
        "times": [1, 3, 5],
    }


def test_delete_before_removes_only_the_sequences_that_it_empties():
    dataset = dataset_of([timed("old", a=1), timed("both", a=1, b=2), timed("empty")])
    assert counts(dataset.apply(to_batch(delete_before=2))) == {"deleted": 1, "trimmed": 1}
    assert dataset.record("both")["events"] == [["b"]]
    assert dataset.record("empty")["events"] == []
    with pytest.raises(NotFound, match="'old'"):
        dataset.record("old")


def test_a_sequence_without_an_id_never_gets_one_that_was_used():
    dataset = dataset_of([["a"]], {"#5": ["b"]})
    dataset.apply(to_batch(delete=["#5"]))
    dataset.apply(to_batch([["c"]]))
    assert [dataset.record(id)["events"] for id in ("#1", "#6")] == [[["a"]], [["c"]]]


ELEMENT = {"id": "s", "elements": [{"a": 0.7}], "times": [1]}
INSTANCES = {"id": "s", "instances": [{"events": ["a"], "probability": 1}]}


@pytest.mark.parametrize(
    ("first", "second", "error", "message"),
    [
        ({"s": ["a"]}, [timed("s", new=1)], InvalidData, "the batch has times"),
        ([timed("s", a=1)], {"s": ["new"]}, InvalidData, "those of the batch have none"),
        ([timed("s", a=1)], [timed("s", new="2026-03-01")], InvalidData, "are numbers"),
        ({"s": ["a"]}, {"s": [{"new": 1}]}, InvalidData, "model is certain"),
        ([INSTANCES], [INSTANCES], InvalidData, "'s' exists, and instances cannot be appended"),
        ([ELEMENT], [ELEMENT | {"elements": [{"new": 0.7}]}], InvalidData, "'s'.* sum to 1.4"),
        ({"s": ["a"]}, [["new", "x" * (MAX_TEXT_LENGTH + 1)]], LimitExceeded, "10,001 characters"),
        ({"s": ["a"]}, {"x" * (MAX_TEXT_LENGTH + 1): ["new"]}, LimitExceeded, "the id that starts"),
        (
            {"s": ["a"]},
            {"s": ["new"] * 9},
            LimitExceeded,
            "'s' would have 10 items; the limit is 9",
        ),
    ],
)
def test_a_refused_batch_leaves_nothing(first, second, error, message, monkeypatch):
    monkeypatch.setattr(checks, "MAX_SEQUENCE_LENGTH", 9)
    dataset = dataset_of(first)
    dataset.apply(to_batch([dataset.record("s") | {"id": "other"}]))

    def state():
        return (
            dataset.record("s"),
            dataset.record("other"),
            dataset.changes,
            len(dataset.vocabulary),
        )

    before = state()
    with pytest.raises(error, match=message):
        dataset.apply(to_batch(second, delete=["other"]))
    assert state() == before


def test_delete_before_needs_times():
    with pytest.raises(InvalidData, match="delete_before needs times"):
        dataset_of([["a"]]).apply(to_batch(delete_before=3))


def test_events_decide_the_kind_of_time_and_a_deletion_does_not():
    dataset = Dataset()
    dataset.apply(to_batch(delete_before=3))
    dataset.apply(to_batch([["a"]]))
    assert dataset.record("#1") == {"id": "#1", "events": [["a"]]}


def test_the_arrays_of_a_batch_stay_the_callers():
    batch, dataset = to_batch([timed("c", a=1, b=2)]), Dataset()
    dataset.apply(batch)
    for column in batch.records:
        column[:] = 0
    assert dataset.record("c") == {"id": "c", "events": [["a"], ["b"]], "times": [1, 2]}


def test_ranks_follow_text_order_as_items_trickle_in():
    random, vocabulary = Random(0), Vocabulary()
    for count in (200, 1, 3, 100, 2):
        vocabulary.encode(random.randrange(1000) for _ in range(count))
        in_order = [vocabulary.items[code] for code in np.argsort(vocabulary.ranks())]
        assert in_order == sorted(vocabulary.items, key=str)


def test_memory_is_bounded_while_data_passes_through():
    dataset = Dataset()
    options = MiningOptions(min_count=1, window_duration=50, session_gap=3, window_sequences=300)
    view = View(dataset, options)

    def run(times):
        for now in times:
            records = [timed(f"{now // 20} {n}", a=now, b=now - 0.5) for n in range(30)]
            dataset.apply(to_batch(records, delete_before=now - 60))
            view.refresh()

    run(range(100))
    tracemalloc.start()
    try:
        peaks = []
        for start in (100, 300):
            tracemalloc.reset_peak()
            run(range(start, start + 200))
            peaks.append(tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]
