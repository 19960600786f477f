import pickle
import subprocess
import sys
from datetime import datetime, timedelta
from enum import Enum

import numpy as np
import pandas as pd
import polars as pl
import pytest

import everspan
from everspan.errors import InvalidData, InvalidOptions, TooManyPatterns
from tests import naive
from tests.judge import ALGORITHMS
from tests.known_answers import assert_answer, known_answers


def by_pattern(result):
    return {naive.pattern_of(found.pattern): found for found in result}


def supports(result):
    return {
        " ".join("".join(event) for event in p): f.support for p, f in by_pattern(result).items()
    }


@known_answers
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_known_answers(case, algorithm):
    miner = everspan.Miner(**case["options"], algorithm=algorithm)
    for batch in case["batches"]:
        miner.append(batch.get("sequences", []), delete=batch.get("delete", []))
        result = miner.patterns()
    assert_answer(by_pattern(result), case["patterns"])
    if "boundary" in case and algorithm != "incspan_plus":
        assert_answer(by_pattern(miner.boundary()), case["boundary"])


LOG = {"user": ["u", "v", "u", "v", "v"], "page": list("aabbc"), "at": [1, 1, 2, 2, 2]}
COLUMNS = {"id_column": "user", "item_column": "page", "time_column": "at"}


@pytest.mark.parametrize(
    ("data", "reading"),
    [
        ([["a", "b"], ["a", ["b", "c"]]], {}),
        ({"u": ["a", "b"], "v": ["a", ["b", "c"]]}, {}),
        (
            [{"events": ["b", "a"], "times": [2, 1]}, {"events": list("abc"), "times": [1, 2, 2]}],
            {},
        ),
        (pd.DataFrame(LOG), COLUMNS),
        (pl.DataFrame(LOG), COLUMNS),
    ],
)
def test_mine_takes_lists_records_and_frames(data, reading):
    assert supports(everspan.mine(data, min_count=2, **reading)) == {"a": 2, "b": 2, "a b": 2}


def test_mine_takes_what_was_read_and_filters(tmp_path):
    pl.DataFrame(LOG).write_csv(tmp_path / "log.csv")
    data = everspan.read(tmp_path / "log.csv", **COLUMNS)
    assert supports(everspan.mine(data, min_count=1, kind="closed")) == {"a b": 2, "a bc": 1}
    assert supports(everspan.mine(data, min_count=2, ends_with="b")) == {"b": 2, "a b": 2}


def test_patterns_hold_the_objects_that_were_given():
    [found] = everspan.mine([[7, 8], ["7", 8]], min_count=2, min_length=2)
    assert [list(event) for event in found.pattern] == [[7], [8]]


Page = Enum("Page", "HOME")


@pytest.mark.parametrize(
    ("item", "exclude"),
    [
        ("ad", "ad"),
        (7, {7}),
        (7, np.array([7])),
        (Page.HOME, [Page.HOME]),
        ("ad", {"ad": 1}.keys()),
    ],
)
def test_items_are_excluded_as_they_were_given(item, exclude):
    assert supports(everspan.mine([["a", item]], min_count=1, exclude=exclude)) == {"a": 1}


def test_nothing_to_mine():
    miner = everspan.Miner(min_support=0.5, max_interval="1h")
    assert len(miner.patterns()) == len(miner.boundary()) == len(everspan.mine([], top_k=3)) == 0


def test_each_change_is_one_batch():
    miner = everspan.Miner(min_count=2)
    assert miner.append({"u": ["a"], "v": ["a", "b"], "w": ["b"]}).created == 3
    assert miner.append({"u": ["b"]}).appended == 1
    assert supports(miner.patterns()) == {"a": 2, "b": 3, "a b": 2}
    assert miner.append({"u": ["b", "a"]}, replace=True).replaced == 1
    assert miner.delete(["w", "nobody"]).unknown == 1
    assert supports(miner.patterns()) == {"a": 2, "b": 2}
    assert (miner.version, len(miner), "u" in miner, "w" in miner) == (4, 2, True, False)
    assert miner.sequence("u") == {"id": "u", "events": [["b"], ["a"]]}


def test_dates_and_durations_may_be_python_objects():
    start, hour = datetime(2026, 3, 1), timedelta(hours=1)
    miner = everspan.Miner(min_count=1, max_interval=hour)
    miner.append([{"events": list("abc"), "times": [start, start + hour, start + 3 * hour]}])
    assert supports(miner.patterns()) == {"a": 1, "b": 1, "c": 1, "a b": 1}
    assert miner.delete_before(start + hour).trimmed == 1
    assert supports(miner.patterns()) == {"b": 1, "c": 1}


def test_a_result_stays_at_its_version():
    miner = everspan.Miner(min_count=1)
    miner.append({"u": ["a", "b"], "v": ["a"]})
    result = miner.patterns()
    miner.append({"w": ["c"], "v": ["b"]}, delete=["u"])
    assert supports(miner.patterns()) == {"a": 1, "b": 1, "c": 1, "a b": 1}
    assert supports(result) == {"a": 2, "b": 1, "a b": 1}
    assert result.sequence_ids() == ["u", "v"]
    assert result.to_matrix().sum(axis=1).tolist() == [[3], [1]]


def test_the_first_records_decide_the_model():
    miner = everspan.Miner(min_count=1, min_probability=0.5)
    assert len(miner.patterns()) == 0
    with pytest.raises(InvalidData, match="sum to"):
        miner.append([[{"a": 0.9, "b": 0.9}]])
    miner.append([[{"events": ["a"], "probability": 0.5}]])
    miner.append([[]])
    assert supports(miner.patterns()) == {"a": 0.5}
    with pytest.raises(InvalidData, match="model is sequence"):
        miner.append([["a"]])
    assert miner.version == 2


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([["a"]], {"min_count": None}, "give one threshold"),
        ([["a"]], {"min_suport": 0.5}, "min_suport"),
        ([["a"]], {"kind": "open"}, "kind"),
        ([["a"]], {"threads": 0}, "threads"),
        ([["a"]], {"threads": "2"}, "threads"),
        ([["a"]], {"id_column": "user"}, "id_column is for data frames"),
        ([["a"]], {"session_gap": "30m"}, "session_gap needs times"),
        ([{"events": ["a"], "times": [1]}], {"max_interval": "30m"}, "give a plain number"),
        ([["a"]], {"method": "normal"}, "for uncertain data"),
        ([[{"a": 1}]], {"max_gap": 1}, "max_gap does not work on element-level"),
    ],
)
def test_wrong_options_are_named(data, options, message):
    with pytest.raises(InvalidOptions, match=message):
        everspan.mine(data, **{"min_count": 1} | options)


def test_a_miner_goes_on_after_too_many_patterns():
    miner = everspan.Miner(min_support=0.5, max_patterns=100)
    miner.append([list("abcdefghij")])
    with pytest.raises(TooManyPatterns, match="max_patterns"):
        miner.patterns()
    miner.append([["a"], ["a"]])
    assert supports(miner.patterns()) == {"a": 3}


@pytest.mark.parametrize("is_current", [True, False])
def test_a_pickled_miner_goes_on_where_it_was(is_current):
    miner = everspan.Miner(min_count=2)
    miner.append([["a", n] for n in range(100)])
    miner.patterns()
    miner.delete(["#100"])
    if is_current:
        miner.patterns()
    copy = pickle.loads(pickle.dumps(miner))
    copy.append([["a", 0]])
    assert supports(copy.patterns()) == {"a": 100, "0": 2, "a 0": 2}
    assert copy.report.incremental == is_current
    assert (copy.version, "#100" in copy, "#101" in copy) == (3, False, True)


def test_only_what_is_used_is_imported():
    script = """
import sys, everspan
assert "numpy" not in sys.modules
assert len(everspan.mine([["a"]], min_count=1)) == 1
print(*{"fastapi", "httpx", "pandas", "polars", "psycopg", "sqlalchemy"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


@pytest.mark.parametrize("name", everspan.__all__)
def test_public_names(name):
    assert getattr(everspan, name).__name__.endswith(name)
    assert name in dir(everspan)
