"""Damaged files are read or refused, and never crash a reader."""

import csv
import io
import random

import pytest

from everspan import EverspanError
from everspan.formats.preview import preview
from tests.formats.support import events, records

SAMPLES = {
    "csv": b'Title\nid,time,item\n1,2026-03-01 10:00:00+01:00,"a, b"\nx,14/03/2026 10:00Z,c\n',
    "uncertain": b"id;time;item;probability\n1;1,5;a;0,5\n1;1,5;b;0,25\n2;1.234,5;a;1\n",
    "spmf": b"@ITEM=1=tea\n# note\n<1> 1 20 -1 <3> 123456789 -1 -2\n<0> 1 -1 -2\n",
    "text": b"a b c\nlong-word-here \xc3\xa9\n",
    "json": b'{"id": 1, "events": ["a", ["b"]], "times": [1, 2]}\n{"id": 2, "events": []}\n',
}
PIECES = [*(bytes([byte]) for byte in b'\n\r\t ,;"|-.:019<>[]{}@=#\\\xff\x0b'), b" -1 ", b"sep="]
OPTIONS = [
    *[{}] * 4,
    {"id_column": 1, "item_column": 3, "time_column": 2},
    {"id_column": 2, "item_column": 1, "header": True},
    {"header": False},
    {"delimiter": " "},
    {"time_zone": "Europe/Paris", "date_order": "ymd"},
    *({"format": format} for format in ("csv", "spmf", "text", "json", "parquet")),
]


def damaged(data, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(data) + 1)
        piece = rng.choice([b"", rng.choice(PIECES), data[rng.randrange(60) :][:9]])
        data = data[:start] + piece + data[start + rng.choice([0, 0, 0, 1, 1, 5, 99]) :]
    return data


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files(name, rounds=250, seed=0):
    rng, outcomes = random.Random(seed), set()
    for _ in range(rounds):
        data, options = damaged(SAMPLES[name], rng), rng.choice(OPTIONS)
        try:
            preview(data, **options)
            records(data, **options)
            outcomes.add("read")
        except EverspanError:
            outcomes.add("refused")
        except BaseException as error:
            error.add_note(f"{data!r} {options}")
            raise
    assert outcomes == {"read", "refused"}


def test_whatever_a_csv_writer_writes_is_read_back(rounds=150, seed=0):
    rng = random.Random(seed)
    for _ in range(rounds):
        cells = ["".join(rng.choices('ab1 ,;"\t\n|\\#', k=rng.randint(0, 4))) for _ in range(12)]
        rows = [(f"{rng.randrange(3)}", cell, f"{cell}x{cell}") for cell in cells]
        text, expected = io.StringIO(), {}
        quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        writer = csv.writer(text, delimiter=rng.choice(",;\t"), quoting=quoting)
        writer.writerows([("id", "note", "item"), *rows])
        for id, _, item in rows:
            expected.setdefault(id, []).append([item.strip()])
        assert events(text.getvalue()) == expected, text.getvalue()
