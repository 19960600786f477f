from datetime import UTC, date, datetime
from enum import Enum

import numpy as np
import pandas as pd
import polars as pl
import pytest

from everspan.engine.data import Dataset
from everspan.errors import InvalidData
from everspan.formats.records import to_batch


def stored(data, id="#1"):
    batch = to_batch(data)
    dataset = Dataset(batch.model)
    dataset.apply(batch)
    return dataset.record(id)


@pytest.mark.parametrize(
    "data",
    [
        [["b", "a"]],
        [("b", ["a"])],
        [[{"b"}, ("a", "a")]],
        [["b", [], frozenset("a")]],
        (events for events in [["b", "a"]]),
        np.array([["b", "a"]]),
        [np.array(["b", "a"])],
        pd.Series([["b", "a"]]),
        pl.Series([["b", "a"]]),
        [pd.Series(["b", "a"], index=[5, 3])],
        [pl.Series([["b"], ["a"]])],
        {"#1": ["b", "a"]},
        {"events": ["b", "a"]},
        [{"id": None, "events": ["b", "a"], "times": None, "replace": None}],
    ],
)
def test_spellings_of_one_sequence(data):
    assert stored(data) == {"id": "#1", "events": [["b"], ["a"]]}


def test_objects_come_back_and_are_ordered_by_their_text():
    page = Enum("Page", "HOME").HOME
    assert stored({7: [[9, 10, "9"], page]}, "7") == {"id": 7, "events": [[10, 9], [page]]}


def test_words_for_nothing_are_ordinary():
    assert stored({"null": [0, "NA", "null", ""]}, "null")["events"] == [
        [0],
        ["NA"],
        ["null"],
        [""],
    ]


@pytest.mark.parametrize(
    "time",
    [
        "2026-03-01",
        "2026-03-01 00:00",
        "2026-03-01T01:00:00+01:00",
        date(2026, 3, 1),
        datetime(2026, 3, 1),
        datetime(2026, 3, 1, tzinfo=UTC),
        np.datetime64("2026-03-01"),
        pd.Timestamp("2026-03-01T01:00", tz="Europe/Paris"),
    ],
)
def test_spellings_of_one_date(time):
    assert stored([{"events": ["a"], "times": [time]}])["times"] == ["2026-03-01T00:00:00Z"]


def test_numeric_times_are_exact_up_to_the_limit():
    times = [1 - 2**53, 0.5, 2**53 - 2, 2**53 - 1]
    assert stored([{"events": list("abcd"), "times": times}])["times"] == times


def timed(*times):
    return [{"id": "c", "events": ["a"] * len(times), "times": list(times)}]


def instances(*probabilities, events=("a",)):
    return [{"id": "s", "instances": [{"events": events, "probability": p} for p in probabilities]}]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("events.csv", "use everspan.read"),
        (None, "None is not a list of sequences"),
        (["a", "b"], "sequence number 1: 'a' is not a list of events"),
        ([["a"], ["a", None]], "sequence number 2, event 2: None is not an item"),
        ([["a", pd.NA]], "event 2: <NA> is not an item"),
        ({"c": ["a", float("nan")]}, "sequence 'c', event 2: nan is not an item"),
        ([[1, True]], "event 2: True is not an item"),
        ([[1, 1.0]], "event 2: 1.0 is not an item"),
        ([["a", [["b"]]]], r"event 2: \['b'\] is not an item"),
        ([["a", {"b": 1}]], "event 2: {'b': 1} is not an item"),
        ([["\ud800"]], "half of a Unicode character"),
        ({1.5: ["a"]}, "1.5 is not an id"),
        ([{"id": "c", "event": ["a"]}], "unknown field 'event'"),
        ([{"id": "c"}], "a record needs events"),
        ([{"id": "c", "events": []}, {"events": []}], "sequence number 2 has no id"),
        ([{"events": []}, {"elements": []}], "cannot be in one dataset"),
        ([{"events": []}, ["a"]], "is not a record"),
        ([{"events": [], "replace": "yes"}], "give true or false"),
        ([{"id": "c", "events": ["a", "b"], "times": [1]}], "'c' has 2 events and 1 times"),
        (timed(1, 2**53 + 1), r"sequence 'c', time 2: 9007199254740993 is past 2\^53"),
        (timed(np.int64(2**53 + 1)), r"past 2\^53"),
        (timed(10**400), r"past 2\^53"),
        (timed(1, float("inf")), "time 2: inf is not a time"),
        (timed(1, None), "time 2: None is not a time"),
        (timed(True), "True is not a time"),
        (timed(pd.NaT), "NaT is not a time"),
        (timed(np.datetime64("NaT", "s")), "is not a time"),
        (timed(1, "2026-03-01"), "mixes dates and numbers"),
        (timed("03/01/2026"), "is not a time"),
        (timed("1701011200123"), "is not a time"),
        (timed("9999-12-31"), "outside the years"),
        ({"s": [{"a": 1}, {"a": 1.2}]}, "sequence 's', element 2: the probability 1.2"),
        ({"s": [{"a": -0.1}]}, "sequence 's', element 1: the probability -0.1"),
        ({"s": [{"a": float("nan")}]}, "element 1: the probability nan"),
        ({"s": [{"a": "0.5"}]}, "element 1: '0.5' is not a probability"),
        ({"s": [{"a": 1}, {"a": 0.6, "b": 0.5}]}, "'s', element 2: the probabilities sum to 1.1"),
        ({"s": [{}, {"a": 0.6, "b": 0.5}]}, "'s', element 2: the probabilities sum to 1.1"),
        ({"s": [{"a": 1}, "b"]}, "element 2: 'b' is not an element"),
        (instances(0.5, 2), "sequence 's', instance 2: the probability 2.0"),
        (instances(0.6, 0.5), "sequence 's', all instances: the probabilities sum to 1.1"),
        (instances(0.6, 0.5, events=[]), "the probabilities sum to 1.1"),
        ([{"instances": [{"events": ["a"]}]}], "instance 1: give events and probability"),
        ([instances(1)[0] | {"times": [1]}], "cannot have times"),
    ],
)
def test_bad_data_is_refused_with_its_place(data, message):
    with pytest.raises(InvalidData, match=message):
        stored(data)


def test_one_id_is_not_taken_for_a_list_of_its_letters():
    with pytest.raises(InvalidData, match=r"a list of ids, such as \['c1'\]"):
        to_batch(delete="c1")
