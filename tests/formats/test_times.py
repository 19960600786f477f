from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from everspan.errors import InvalidData, InvalidOptions
from everspan.formats.records import to_batch
from tests.formats.support import events, records, refusal


def log(*cells):
    return "id;time;item\n" + "".join(f"{row};{cell};a\n" for row, cell in enumerate(cells))


def times(*cells, **options):
    found = records(log(*cells), **options)
    return [found[str(row)]["times"][0] for row in range(len(cells))]


EVENING = [
    "2026-03-14 21:05:00",
    "2026-03-14T21:05",
    "2026-03-14T21:05:00.000Z",
    "2026-03-14 21:05:00.0000000",
    "2026-03-14 21:05:00,000",
    "2026-03-14 21:05:00 UTC",
    "2026-03-14 21:05:00+00",
    "2026/3/14 21:05",
    "20260314T210500Z",
    "14/03/2026 21:05",
    "14.03.2026, 21.05.00",
    "14-03-2026 9:05:00 PM",
    "14-Mar-26 21:05",
    "14 March 2026 at 9:05pm",
    "Mar 14, 2026 21:05",
    "Sat, 14 Mar 2026 21:05:00 GMT",
    " 2026-03-14 21:05:00 ",
]
ZONED = ["2026-03-15T02:35:00+05:30", "2026-03-14 16:05 -0500", "14/Mar/2026:22:05:00 +0100"]


@pytest.mark.parametrize("cell", [*EVENING, *ZONED, "3/14/2026 9:05 PM", "3/14/26 21:05"])
def test_spellings_of_one_moment(cell):
    assert times(cell) == ["2026-03-14T21:05:00Z"]


def test_spellings_may_be_mixed():
    assert set(times(*EVENING) + times(*ZONED, EVENING[2])) == {"2026-03-14T21:05:00Z"}


def test_one_date_settles_day_and_month_for_all():
    assert times("01/02/2026", "13/02/2026")[0] == "2026-02-01T00:00:00Z"
    assert times("01/02/2026", "02/13/2026")[0] == "2026-01-02T00:00:00Z"
    assert times("2026-05-05", "01/02/2026", "02/13/2026")[1] == "2026-01-02T00:00:00Z"
    assert times(*["01/02/2026"] * 4501, "02/13/2026")[0] == "2026-01-02T00:00:00Z"
    assert times("01/01/2026") == ["2026-01-01T00:00:00Z"]


def test_an_open_order_is_asked_for():
    message = refusal(log("01/01/2026", "01/02/2026"))
    assert "line 3: the time '01/02/2026'" in message
    assert "set date_order to dmy or mdy" in message
    assert "dmy or ymd" in refusal(log("21.07.15"))
    assert times("01/02/2026", date_order="mdy") == ["2026-01-02T00:00:00Z"]
    assert times("21-Jul-15", "21.07.15", date_order="dmy") == ["2015-07-21T00:00:00Z"] * 2


@pytest.mark.parametrize("format", ["%d/%m/%Y", "%m/%d/%Y %H:%M", "%d %b %Y", "%b %d, %Y %I:%M %p"])
def test_every_day_of_a_year(format):
    days = [datetime(2024, 1, 1) + timedelta(day) for day in range(366)]
    assert times(*(day.strftime(format) for day in days)) == [f"{day.isoformat()}Z" for day in days]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["13/02/2026", "02/13/2026"], "line 3: the time '02/13/2026' is not"),
        (["2026-02-28", "2026-02-30"], "line 3: the time '2026-02-30' is not"),
        (["2026-02-28", "9999-12-31"], "1685 to 2254"),
        (["2026-02-28", "17"], "line 3"),
        (["2026-02-28", " "], "line 3"),
        (["2026-02-28 10:00 EST"], "set time_format"),
        (["1", "2026-02-28"], "line 3: the time '2026-02-28' is not a number"),
        (["1", "inf"], "line 3"),
        (["1", ""], "line 3: the time is missing"),
        (["1772359200000000001"], "coarser unit"),
        (["1", "1,234"], "line 3: the time '1,234' could have decimals or thousands"),
        (["1.234"], "set decimal_mark"),
        (["2026-03-14 10:00+01:00", "2026-03-14 10:00"], "line 3"),
    ],
)
def test_bad_or_ambiguous_times(cells, message):
    assert message in refusal(log(*cells))


CLOSE = ["2026-03-14 21:05:00.123456700", "2026-03-14 21:05:00.123456800"]
TOO_CLOSE = {
    "text": CLOSE,
    "mixed spellings": ["2026-03-14 21:05:00.5Z", "2026-03-14T22:05:00.5000001+01:00"],
    "pandas": list(pd.to_datetime(CLOSE)),
    "numpy": list(np.array(CLOSE, "datetime64[ns]")),
    "decimals": [Decimal("1772359200.123456700"), Decimal("1772359200.123456701")],
}


@pytest.mark.parametrize("name", TOO_CLOSE)
def test_times_that_rounding_would_make_one_event_are_refused(name):
    close = TOO_CLOSE[name]
    frame = pd.DataFrame({"id": "u", "item": ["b", "a"], "time": close})
    for source in frame, frame.to_parquet(), frame.to_csv(index=False):
        assert "is too close to that of" in refusal(source)
    parts = [{"id": "u", "events": ["a"], "times": [each]} for each in close]
    for data in parts, [{"events": ["b", "a"], "times": close}]:
        with pytest.raises(InvalidData, match="too close"):
            to_batch(data)

    assert events(frame.assign(id=["u", "v"])) == {"u": [["b"]], "v": [["a"]]}
    assert events(frame.assign(time=close[1])) == {"u": [["a", "b"]]}
    assert len(to_batch([parts[0], parts[0], parts[1] | {"id": "v"}])) == 3


@pytest.mark.parametrize(
    "cells", [["1.50", "15e-1"], ["2026-03-14 21:05:00.1234567Z", "2026-03-14T21:05:00.123456700Z"]]
)
def test_one_time_in_two_spellings_is_one_event(cells):
    assert events("id,item,time\nu,b,{}\nu,a,{}\n".format(*cells)) == {"u": [["a", "b"]]}


def test_a_time_of_day_keeps_its_fraction():
    frame = pl.DataFrame({"id": "u", "item": ["a", "b"], "date": date(2026, 3, 14)})
    clock = pl.Series([time(9, 0, 0, 2), time(9, 0, 0, 1)])
    assert events(frame.with_columns(time=clock)) == {"u": [["b"], ["a"]]}
    assert "too close" in refusal(frame.with_columns(time=pl.Series([2, 1]).cast(pl.Time)))


@pytest.mark.parametrize("large", [2**53, -(2**53) - 1, 1.7e18])
def test_times_past_exact_numbers_are_refused(large):
    frame = pl.DataFrame({"id": "u", "item": "a", "time": [large]})
    for source in frame, frame.write_csv(), f'{{"events": ["a"], "times": [{large}]}}':
        assert "past 2^53" in refusal(source)
    assert "<3>" in refusal(f"<{abs(int(large)) + 1}> 1 -1 -2\n")


def test_numbers():
    assert times("-1.5", "1e3", " 2 ", "1,234.5") == [-1.5, 1000, 2, 1234.5]
    assert times(*["07"] * 100, "1,5", "9")[-3:] == [7, 1.5, 9]
    assert times("1,5", "1.234", "1\u00a0234,5") == [1.5, 1234, 1234.5]
    assert times("1,234", decimal_mark="comma") == [1.234]
    assert times("1,234", decimal_mark="point") == [1234]


def test_time_zones():
    cells = "2026-01-10 12:00", "2026-07-10 12:00", "2026-07-10 12:00Z"
    expected = ["2026-01-10T11:00:00Z", "2026-07-10T10:00:00Z", "2026-07-10T12:00:00Z"]
    assert times(*cells, time_zone="Europe/Paris") == expected
    assert times(*cells[:2], time_zone="Europe/Paris") == expected[:2]
    assert "clocks change" in refusal(log("2026-10-25 02:30"), time_zone="Europe/Paris")


def test_time_format():
    assert times("20260314", time_format="%Y%m%d") == ["2026-03-14T00:00:00Z"]
    assert times("0130", time_format="%H%M") == ["1970-01-01T01:30:00Z"]
    assert times("86400", time_format="%s") == ["1970-01-02T00:00:00Z"]
    assert "line 3" in refusal(log("20260314", "x"), time_format="%Y%m%d")
    with pytest.raises(InvalidOptions, match="time_format"):
        times("2026 10", time_format="%Y %H")
