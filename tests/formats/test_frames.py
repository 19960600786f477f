import io
from datetime import date, datetime, time
from uuid import UUID

import pandas as pd
import polars as pl
import pytest

from everspan import read
from everspan.errors import InvalidOptions, LimitExceeded
from everspan.formats.preview import preview
from tests.formats.support import events, records, refusal

COLUMNS = {
    "notes": [["x"], [], ["y"]],
    "Case ID": [10**12, -1, 10**12],
    "Activity": ["b ", "NA", "a"],
    "Timestamp": [datetime(2026, 3, day, 10) for day in (3, 2, 1)],
}
EXPECTED = {
    10**12: {"events": [["a"], ["b"]], "times": ["2026-03-01T10:00:00Z", "2026-03-03T10:00:00Z"]},
    -1: {"events": [["NA"]], "times": ["2026-03-02T10:00:00Z"]},
}
POLARS, PANDAS = pl.DataFrame(COLUMNS), pd.DataFrame(COLUMNS)


def parquet(frame, statistics=True):
    file = io.BytesIO()
    frame.write_parquet(file, statistics=statistics)
    return file.getvalue()


TIME = pl.col("Timestamp")
FRAMES = {
    "polars": POLARS,
    "lazy": POLARS.lazy(),
    "parquet": parquet(POLARS),
    "categories": POLARS.cast({"Activity": pl.Categorical}),
    "enum": POLARS.cast({"Activity": pl.Enum(["unused", "a", "NA", "b "])}),
    "text times": POLARS.cast({"Timestamp": pl.String}),
    "nanoseconds": POLARS.with_columns(TIME.dt.cast_time_unit("ns")),
    "zoned": POLARS.with_columns(TIME.dt.convert_time_zone("Asia/Tokyo")),
    "date and time": POLARS.with_columns(TIME.dt.time(), Date=TIME.dt.date()),
    "pandas": PANDAS,
    "pandas index": PANDAS.set_index(["Case ID", "Timestamp"]),
    "pandas types": PANDAS.astype({"Activity": "category", "Case ID": float}),
    "pandas objects": PANDAS.astype(object),
}


@pytest.mark.parametrize("name", FRAMES)
def test_frames_of_all_types_agree(name):
    assert records(FRAMES[name]) == EXPECTED


def test_small_integers_stay_integers():
    frame = pl.DataFrame({"id": [1] * 40, "item": [3, 0] * 20}).cast(pl.Int8)
    assert events(frame) == {1: [[3], [0]] * 20}


def test_mixed_objects_are_taken_as_text():
    assert events(pd.DataFrame({"id": [1, "1"], "item": ["a", 2]})) == {"1": [["a"], ["2"]]}


def test_an_empty_frame_is_an_empty_batch():
    assert len(read(POLARS.clear())) == 0


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (pd.DataFrame({"id": [1, None], "item": ["a", "b"]}), "row 1: the id is missing"),
        (pd.DataFrame({"id": [1, 1, 1], "item": ["a", 1, None]}), "row 2: the item is missing"),
        (parquet(pl.DataFrame({"id": [1, 1], "item": ["a", None]})), "row 2: the item is missing"),
        (pl.DataFrame({"id": [1], "item": [["a"]]}), "the item column holds List"),
        (pl.DataFrame({"id": [1], "item": ["a"], "time": [True]}), "time column holds Boolean"),
        (pl.DataFrame({"id": [1], "item": ["a"], "time": [date(9999, 1, 1)]}), "1685 to 2254"),
        (pl.DataFrame({"id": [1], "item": ["a"], "prob": [float("nan")]}), "not a number from 0"),
        (pd.DataFrame([[1, "a"]]), "the columns are '0', '1'"),
        (parquet(POLARS)[:-20], "damaged or cut short"),
    ],
)
def test_bad_frames(source, message):
    assert message in refusal(source)


def test_parquet_counts_as_decompressed():
    small = parquet(pl.select(id=pl.repeat(1, 10**6), item=pl.lit("a")))
    assert len(small) < 10**5
    with pytest.raises(LimitExceeded):
        read(small, max_bytes=10**6)


def test_a_huge_parquet_page_is_refused_unopened(monkeypatch):
    small = parquet(pl.select(id=1, item=pl.lit("a"), note=pl.lit("x" * 10**6)))
    assert len(read(small, max_bytes=2 * 10**6 + len(small))) == 1
    assert "damaged" in refusal(small[:-20], max_bytes=10**7)
    monkeypatch.delattr(pl, "scan_parquet")
    for attempt in read, preview:
        with pytest.raises(LimitExceeded):
            attempt(parquet(pl.select(id=1, item=pl.lit("x" * 10**6)), False), max_bytes=10**5)


def test_preview_of_parquet():
    seen = preview(parquet(POLARS))
    assert (seen.format, seen.columns, seen.item_column) == ("parquet", list(COLUMNS), 3)
    assert seen.rows[1][1:3] == ["-1", "NA"]


def test_objects_in_pandas_become_their_text():
    id = UUID(int=1)
    frame = pd.DataFrame({"id": [id, id], "item": pd.cut([1, 9], [0, 5, 10])})
    assert events(frame) == {str(id): [["(0, 5]"], ["(5, 10]"]]}


def test_other_ways_to_keep_times_in_pandas():
    frame = pd.DataFrame({"id": "u", "item": ["b", "a"]})
    days, expected = pd.to_datetime(["2026-03-02", "2026-03-01"]), {"u": [["a"], ["b"]]}
    assert events(frame.assign(time=days.to_period("D"))) == expected
    assert events(frame.assign(date=days[0], time=[time(10), time(9)])) == expected
    assert "'index' seems to hold times" in refusal(frame.set_axis(days))
    assert events(frame.set_axis(days), time_column="index") == expected
    assert records(frame.assign(time=pd.array([0.8, 0.1], "float32")))["u"]["times"] == [0.1, 0.8]


def test_an_index_does_not_shift_the_numbers_of_the_columns():
    frame = pd.DataFrame({"who": ["u"], "what": ["a"]}).rename_axis("row")
    assert events(frame, id_column=1, item_column=2) == {"u": [["a"]]}


def test_frames_that_would_be_misread_are_refused():
    for items in [["a"], ["b"]], [{"a", "b"}, "c"]:
        assert "explode" in refusal(pd.DataFrame({"id": [1, 2], "item": items}))
    assert "too large" in refusal(pd.DataFrame({"id": [1e17, 1e17 + 1], "item": "a"}))
    with pytest.raises(InvalidOptions, match="label"):
        read(pd.DataFrame([[0, "u", "a"]]), id_column=1, item_column=2)
