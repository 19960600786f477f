"""Files with a sequence per line: SPMF, plain text and JSON."""

import json
import random

import pytest

from everspan import read
from everspan.errors import InvalidOptions, LimitExceeded
from tests.formats.support import events, records, refusal

SEQUENCES = [[["0"], ["10", "2"]], [], [["2"]]]


def sequences(text, **options):
    return list(events(text, **options).values())


@pytest.mark.parametrize(
    "text",
    [
        "0 -1 2 10 -1 -2\n-2\n2 -1 -2\n",
        "\ufeff# A, comment\r\n% another\r\n\r\n0 -1 10 2 2 -1 -2 \r\n-1 -2\r\n\r\n2 -2",
        "0\t-1\t2\t10\t-1\t-2\r-2\r  2   -1  -1 -2\r",
        "@CONVERTED_FROM_TEXT\n@ITEM=7=0\n@ITEM=-1=|\n7 -1 2 10 -1 -2\n-2\n2 -1 -2\n",
        "# note\n" * 80 + "0 -1 2 10 -1 -2\n-2\n2 -1 -2\n",
    ],
)
def test_spmf_as_it_is_found(text):
    assert sequences(text) == SEQUENCES


def test_spmf_names_and_times():
    found = records("@ITEM=1=whole milk\n<0> 1 -1 <12> 2 1 -1 -2\n")
    assert found == {"#1": {"events": [["whole milk"], ["2", "whole milk"]], "times": [0, 12]}}


def test_random_spmf_and_text_agree_with_what_was_written():
    rng = random.Random(2)
    words = ["".join(rng.choices("ab1é", k=rng.randint(1, 20))) for _ in range(3000)]
    written = [
        [sorted(set(rng.sample(words, rng.randint(1, 3)))) for _ in range(rng.randint(1, 9))]
        for _ in range(500)
    ]
    lines = ("".join(f"{' '.join(event)} -1 " for event in each) + "-2" for each in written)
    assert sequences("\n".join(lines)) == written
    firsts = [[event[:1] for event in each] for each in written]
    assert sequences("\n".join(" ".join(word for (word,) in each) for each in firsts)) == firsts


def test_more_items_than_the_first_table_holds():
    words = [f"w{number}" for number in range(40_000)]
    assert read(" ".join(words).encode()).items == words


def test_plain_text():
    assert sequences("b a  b\r\n\n \nc\rd") == [[["b"], ["a"], ["b"]], [["c"]], [["d"]]]
    baskets = "whole milk , eggs\ntea,\n"
    assert "set format to text" in refusal(baskets)
    assert sequences(baskets, format="text", delimiter=",") == [
        [["whole milk"], ["eggs"]],
        [["tea"]],
    ]
    assert events("id time item\n1 2 b\n1 1 a\n") == {"1": [["a"], ["b"]]}
    with pytest.raises(InvalidOptions, match="time_zone is for event logs"):
        read(b"a b\n", time_zone="UTC")


RECORDS = [{"id": "x", "events": ["a", ["c", "b"]]}, {"id": "y", "events": ["\u2028"]}]


@pytest.mark.parametrize(
    "text",
    [
        "\r\n\r\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps({"sequences": RECORDS}),
        json.dumps({record["id"]: record["events"] for record in RECORDS}),
    ],
)
def test_json(text):
    assert events(text) == {"x": [["a"], ["b", "c"]], "y": [["\u2028"]]}


def test_a_list_on_a_line_is_a_sequence_however_many_lines_there_are():
    assert sequences('["a", ["b", "c"]]\n["d"]') == [[["a"], ["b", "c"]], [["d"]]]
    assert sequences('["a", ["b", "c"]]\n') == [[["a"], ["b", "c"]]]
    assert sequences('[["a"], ["b"]]\n', format="jsonl") == [[["a"], ["b"]]]
    assert sequences('[["a"], ["b"]]\n') == [[["a"]], [["b"]]]
    assert sequences("[1, 2]\n[3]\n") == [[[1], [2]], [[3]]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 -1 -2\n2 -1 3", "line 2: the sequence does not end in -2"),
        ("1 -1 -2\n\n2-1 -2\n", "line 3: '2-1' is not an item"),
        ("1[5] -1 -2\n", "line 1: '1[5]' is not an item"),
        ("<1> 1 -1 -2\n2 -1 -2\n", "line 2: an event has no <time>"),
        ("@ITEM=1=a\n@ITEM=2=a\n1 2 -1 -2\n", "both named 'a'"),
        ("```\n1 -1 -2\n```\n", "code fence"),
        ('{"events": ["a"]}\n\n{"events": ["a"],}\n', "line 3, column 18: this is not JSON"),
        ('{"events": ["a"]}\n\n{"events": [1.5]}\n', "line 3, event 1: 1.5 is not an item"),
        ("[" * 100_000, "nests too deeply"),
        ('{"events": [' + "1" * 5000 + "]}", "a number is too long"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_files(text, message):
    assert message in refusal(text)


def test_a_key_that_is_twice_in_json_is_refused():
    assert refusal('{"u": ["a"], "u": ["b"]}') == "line 1: the key 'u' is twice in one object"


@pytest.mark.parametrize(
    "table", ['{"id": [1, 1], "item": ["a", "b"]}', '[{"id": 1, "item": "a"}]']
)
def test_a_table_in_json_is_not_taken_for_sequences(table):
    assert "as a data frame, or as a CSV" in refusal(table)


@pytest.mark.parametrize(
    "text", ["1 -1 -2\n1 2 -1 3 -1 -2\n", "a\na b c\n", "id,item" + "\nu,a" * 3]
)
def test_a_sequence_past_the_limit_is_refused_as_it_is_read(text, monkeypatch):
    monkeypatch.setattr("everspan.engine.data.checks.MAX_SEQUENCE_LENGTH", 2)
    with pytest.raises(LimitExceeded, match=r"(number 2|'u') would have 3 items"):
        read(text.encode())
