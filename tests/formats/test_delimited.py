import gzip
import io
import random

import pytest

from everspan import read
from everspan.errors import InvalidOptions, LimitExceeded, NotFound
from everspan.formats.logs import delimited
from everspan.formats.preview import preview
from tests.formats.support import events, records, refusal

CLEAN = """\
user_id,timestamp,event
NA,2026-03-14 09:30:00,pay now
007,2026-04-02 08:00:00,café
NA,2026-03-01 10:00:00,null
NA,2026-03-14 09:30:00,0
7,2026-03-02 11:00:00,null
"""
EXPECTED = {
    "NA": {
        "events": [["null"], ["0", "pay now"]],
        "times": ["2026-03-01T10:00:00Z", "2026-03-14T09:30:00Z"],
    },
    "007": {"events": [["café"]], "times": ["2026-04-02T08:00:00Z"]},
    "7": {"events": [["null"]], "times": ["2026-03-02T11:00:00Z"]},
}
HEADER, _, BODY = CLEAN.partition("\n")


def joined(between, cell="{}", end="\n"):
    rows = (line.split(",") for line in CLEAN.splitlines())
    return "".join(between.join(map(cell.format, row)) + end for row in rows)


SAVED = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "stream": io.BytesIO(CLEAN.encode()),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": joined(",", end="\r\n"),
    "CR": joined(",", end="\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": joined(";"),
    "tabs": joined("\t"),
    "bars": joined("|"),
    "sep line": "sep=^\n" + joined("^"),
    "quoted": joined(",", '"{}"'),
    "spaces": joined(" , ", end=" \n"),
    "spaces before quotes": joined(", ", '"{}"'),
    "spaces around quotes": joined(";", ' "{}" ', "\r\n"),
    "empty last column": joined(",", end=",\n"),
    "rows end in a comma": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "empty rows": f"\n\n{HEADER}\n\n,,\n  \n{BODY},,\n\n",
    "title": f'Export of "events", March\nBy:,me\n,,\n{CLEAN}',
    "header in words": "User ID,TIMESTAMP,Event Name\n" + BODY,
    "XES names": "case:concept:name,time:timestamp,concept:name\n" + BODY,
    "underlined header": f"{HEADER}\n-------,---------,-----\n{BODY}",
    "psql": joined(" | ").replace("\n", "\n--------+-----------+------\n", 1),
    "Markdown": f"{HEADER}\n:--,---,--:\n{BODY}".replace(",", "|"),
    "day and hour apart": "id,day,event_time,item\n" + BODY.replace(" 0", ",0").replace(" 1", ",1"),
    "days at midnight": "id,date,hour,item\n"
    + BODY.replace(" 1", "T00:00:00,1").replace(" 0", " 00:00:00,0"),
    "repeated rows": CLEAN + BODY,
    "decomposed accent": CLEAN + "007,2026-04-02 08:00:00,cafe\u0301\n",
    "date and time apart": "id,Date,Time,item\n" + BODY.replace(" 0", ",0").replace(" 1", ",1"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_it_is_saved_gives_the_clean_result(name):
    assert records(SAVED[name]) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_asked_for(encoding):
    assert "set encoding" in refusal(CLEAN.encode(encoding))
    assert records(CLEAN.encode(encoding), encoding=encoding) == EXPECTED


def test_columns_by_number_read_a_file_with_or_without_a_header():
    numbers = {"id_column": 1, "time_column": "2", "item_column": 3}
    assert records(BODY, **numbers) == records(CLEAN, **numbers) == EXPECTED
    assert "line 1" in (message := refusal("who,when,what\n" + BODY, **numbers))
    assert "set header" in message
    assert records("who,when,what\n" + BODY, **numbers, header=True) == EXPECTED
    assert events("1,page\n1,b\n", id_column=1, item_column=2) == {"1": [["page"], ["b"]]}


def test_unusual_columns_are_listed_and_can_be_named():
    text = "Title\nwho,when,what\n" + BODY
    assert "'who', 'when', 'what'; set id_column and item_column" in refusal(text)
    assert "'when' seems to hold times" in refusal(text, id_column="who", item_column="what")
    assert records(text, id_column="Who", item_column=3, time_column="when") == EXPECTED
    assert "no column 'whom' among 'who'" in refusal(text, id_column="whom", item_column="what")
    assert "1 ('NA'), 2 ('2026" in refusal(BODY)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,user_id,item\n1,2,a\n", "the id could be in column 'id' or 'user_id'; set id_column"),
        ("id,visitor_id,item\n1,2,a\n", "the id could be in column 'id' or 'visitor_id'"),
        ("id,item,time_ms\n1,a,5\n", "'time_ms' seems to hold times; set time_column"),
        ("id,item\n1,a\n\n2,\n", "line 4: the item is missing"),
        ("id,item\n1,a\n2\n", "line 3: the item is missing"),
        ("id,item\n1,a\n ,b\n", "line 3: the id is missing"),
        ("id,item,note\n1,a,\n,,total\n", "line 3: the id is missing"),
        ('Title\nid,item\n1,"a\nb"\n2, \n', "line 5: the item is missing"),
        ("id,item,note\n1,a,x\n2,milk, whole,x\n", "line 3: the row has 4 cells"),
        ("id,item\n2,milk, whole\n1,a\n", "line 2: the row has 3 cells"),
        ('id,item\n1,a\n2,"b\n3,c\n', "line 3: a double quote does not close"),
        ("id,item\n1,a\nid,item\n2,b\n", "line 3: the column names are here again"),
        ("id,item\nx,a\n\ufeffid,item\n", "line 3: the column names are here again"),
        ('id,item\n1,"say \\"hi\\""\n', "line 2: a double quote does not close"),
        ('id,item\n1,"a" or "b"\n', "line 2: a double quote does not close"),
        ("who,what\n1,home\nuser,page\n2,a\n", "otherwise set id_column and item_column"),
        (
            "id,item,date,created_at\n1,a,2026-03-01,2026-03-01 10:05\n",
            "the time could be in column 'date' or 'created_at'",
        ),
        ("id,item,date,watch_time\n1,a,2026-03-01,00:03:20\n", "'date' or 'watch_time'"),
        ("id,item,date,day,hour\n1,a,2026-03-01,7,9\n", "'date' or 'hour'"),
        ("id,item\n", "no rows"),
        ("Title\nid,item", "no rows"),
        ("id,item\n,\n\n", "no rows"),
        (" \n", "the file is empty"),
        (b"PK\x03\x04", "save it as CSV"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, message):
    assert message in refusal(text)


@pytest.mark.parametrize("options", [{}, {"id_column": "id", "item_column": "item"}])
@pytest.mark.parametrize("above", ["1,a,x", "1,a", "1,a,\n2,b,x", "1,a,x\n", "#1,a\nTitle"])
def test_a_line_that_could_be_data_is_not_taken_for_a_title(above, options):
    text, lines = f"{above}\nid,item,note\nu,c,x\n", above.count("\n") + 1
    message = refusal(text, **options)
    assert "line 1 could be a title or a row of data" in message
    assert f"set skip_lines to {lines}," in message
    assert events(text, **options, skip_lines=lines) == {"u": [["c"]]}
    assert f"line {lines + 3}: the item" in refusal(text + "u,\n", skip_lines=lines)


def test_no_row_of_data_is_taken_for_the_header():
    numbers = {"id_column": 1, "item_column": 2}
    assert "otherwise set id_column and item" in refusal("1,a\n2,item\n3,b\n", id_column=1)
    assert "could be a title" in refusal("who,what,\n1,a,x\n2,b,y\n", **numbers, header=True)
    assert "set header" in refusal("user,login\nadmin,login\n", **numbers)
    for names in "user,page", "user_id,what":
        assert events(f"{names}\nadmin,login\n", **numbers) == {"admin": [["login"]]}
    indexed = ",who,what\n0,x,a\n1,x,b\n"
    assert events(indexed, id_column=2, item_column=3, header=True) == {"x": [["a"], ["b"]]}


def test_lines_that_end_in_cr_may_hold_a_line_feed():
    assert events('id,item\r1,"a\nb"\r1,c\r') == {"1": [["a\nb"], ["c"]]}


def test_quotes_are_followed_through_a_large_file(monkeypatch):
    monkeypatch.setattr(delimited, "_CHUNK_BYTES", 7)
    text = '"id","item"\n' + '"1","a ""b"", c"\n' * 20
    assert delimited._is_strictly_quoted(text.strip().encode(), ",")
    assert "line 22: a double quote" in refusal(text + '1,"a"b"c"\n')


def test_times_of_day_are_read_with_a_format():
    found = records("id,item,time\n1,b,10:00\n1,a,09:30\n", time_format="%H:%M")
    assert found["1"]["times"] == ["1970-01-01T09:30:00Z", "1970-01-01T10:00:00Z"]


def test_quotes_and_separators_inside_cells_are_kept():
    text = 'id,item\n1,5" disk\n1,"a, ""b"" , c"\n1, "x\ny"\n'
    assert events(text) == {"1": [['5" disk'], ['a, "b" , c'], ["x\ny"]]}


@pytest.mark.parametrize("odd", ["007", "+7", "7.0", "-0", "7_0", "9" * 30, "x", "7e0"])
def test_ids_stay_as_typed_however_late_an_odd_one_comes(odd):
    found = events("id,item\n" + "7,a\n" * 100 + f"0,a\n{odd},b\n7 ,c\n")
    assert found == {"7": [["a"]] * 100 + [["c"]], "0": [["a"]], odd: [["b"]]}


def test_a_huge_cell_in_another_column_does_no_harm():
    assert events(f'id,item,payload\nx,a,"{"z" * 300_000}"\n') == {"x": [["a"]]}


def test_without_times_the_order_is_that_of_the_file():
    assert events("id,item\n1,b\n2,a\n1,b\n1,a\n") == {"1": [["b"], ["b"], ["a"]], "2": [["a"]]}
    assert events("id,time,item\n1,2,b\n1,1,a\n", time_column="none") == {"1": [["b"], ["a"]]}


def test_rows_in_any_order_give_one_batch():
    rng = random.Random(1)
    times = [rng.choice([1e15, 0, 5]) + rng.randrange(8) / 8 for _ in range(400)]
    rows = [(str(rng.randrange(40)), time, rng.choice("abc")) for time in times]
    latest = {id: time for id, time, _ in sorted(rows)}
    for _ in range(3):
        rng.shuffle(rows)
        batch = read(("id,time,item\n" + "".join(f"{a},{b!r},{c}\n" for a, b, c in rows)).encode())
        assert batch.ids == sorted(latest, key=lambda id: (latest[id], id))
        for id, start, end in zip(
            batch.ids, batch.records.starts, batch.records.starts[1:], strict=False
        ):
            expected = sorted((row[1:] for row in rows if row[0] == id), key=lambda row: row[0])
            items = [batch.items[code] for code in batch.records.item[start:end]]
            assert list(zip(batch.records.time[start:end], items, strict=True)) == expected


UNCERTAIN = "id,time,item,probability\n1,2,a,0.9\n1,1,b,0.25\n2,1,a,1\n1,1,a,0.5\n"


def test_a_probability_column_makes_elements():
    expected = {
        "1": {"elements": [{"a": 0.5, "b": 0.25}, {"a": 0.9}], "times": [1, 2]},
        "2": {"elements": [{"a": 1.0}], "times": [1]},
    }
    assert records(UNCERTAIN) == records(UNCERTAIN + "1,1,b,0.250\n") == expected
    assert records(UNCERTAIN.replace(",", ";").replace(".", ",")) == expected
    untimed = records(UNCERTAIN, time_column="none")
    assert untimed["1"] == {"elements": [{"a": 0.9}, {"b": 0.25}, {"a": 0.5}]}
    assert events(UNCERTAIN, probability_column="none")["1"] == [["a", "b"], ["a"]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,1,b,0.3", "line 6: line 3 has this id, time and item with another probability"),
        ("1,1,c,0.3", "line 5 and the rows with its id and time: the probabilities sum to 1.05"),
        ("3,1,c,1.2", "line 6: the probability '1.2' is not a number from 0 to 1"),
        ("3,1,c,NaN", "line 6: the probability 'NaN' is not"),
        ("3,1,c,", "line 6: the probability is missing"),
    ],
)
def test_bad_probabilities_are_refused(row, message):
    assert message in refusal(UNCERTAIN + row)


def test_the_size_limit_holds_once_decompressed():
    small = gzip.compress(b"id,item\n" + b"1,a\n" * 1000)
    assert len(read(small, max_bytes=4008)) == 1
    with pytest.raises(LimitExceeded, match="4,007 bytes"):
        read(small, max_bytes=4007)


def test_a_small_file_cannot_make_a_huge_table():
    assert "far fewer cells" in refusal("id,item" + "," * 9000 + "\n1,a" * 9000)
    with pytest.raises(LimitExceeded, match="columns"):
        read(b"id,item" + b"," * 20_000 + b"\n1,a")


def test_paths_and_options(tmp_path):
    path = tmp_path / "my [log].CSV.gz"
    path.write_bytes(gzip.compress(CLEAN.encode()))
    assert records(path) == EXPECTED
    assert "opened with 'rb'" in refusal(io.StringIO(CLEAN))
    with pytest.raises(NotFound):
        read(tmp_path / "absent.csv")
    with pytest.raises(InvalidOptions, match=r"id_column.*time_zone"):
        read(path, id_column=0, time_zone="Mars")


def test_a_preview_shows_the_columns_and_what_stands_in_the_way():
    seen = preview(f"Title\n{CLEAN}".encode())
    assert (seen.format, seen.header, seen.columns) == ("csv", True, HEADER.split(","))
    assert (seen.id_column, seen.time_column, seen.item_column) == (1, 2, 3)
    assert (seen.sequences, seen.time_kind, seen.problem) == (3, "date", None)
    bare = preview(BODY.encode())
    assert (bare.header, bare.columns, bare.id_column) == (False, ["1", "2", "3"], None)
    assert bare.rows == seen.rows == [line.split(",") for line in BODY.splitlines()]
    assert "set id_column" in bare.problem
    assert preview(b"1 -1 -2\n").rows == [["1 -1 -2"]]
