import csv
import gzip
import io
import json
import random

import numpy as np
import polars as pl
import pytest

from everspan.engine.table import PatternTable
from everspan.errors import InvalidOptions
from everspan.formats.display import as_html, as_text
from everspan.formats.exports import export, save, write
from everspan.formats.pattern_frames import to_pandas, to_polars

AWKWARD = ["=1+1", "-1", "whole milk", 'say "a", b', "{0}", "é→🙂", "back\\slash", 7]


def random_table(items, size, uncertain=False, parent_of=None):
    """A table, its rows in random order, and the patterns of those rows."""
    rng = random.Random(size)
    parent = [parent_of(node) if parent_of else rng.randrange(-1, node) for node in range(size)]
    item = [rng.randrange(len(items)) for _ in parent]
    joined = [above >= 0 and rng.random() < 0.3 for above in parent]
    patterns = []
    for above, code, joins in zip(parent, item, joined, strict=True):
        prefix, text = patterns[above] if above >= 0 else [], str(items[code])
        patterns.append([*prefix[:-1], [*prefix[-1], text]] if joins else [*prefix, [text]])
    numbers = np.random.default_rng(size)
    table = PatternTable(
        items,
        np.array(parent, np.int32),
        np.array(item, np.int32),
        np.array(joined, np.bool_),
        np.array([sum(map(len, pattern)) for pattern in patterns], np.int32),
        numbers.random(size) * 30 if uncertain else numbers.integers(1, 30, size),
        numbers.random(size) ** 20 if uncertain else None,
        numbers.random(size) if uncertain else None,
        np.arange(size, dtype=np.int32),
        sequences=30,
        min_count=1,
    )
    rows = numbers.permutation(table.rows)
    expected = [
        {
            "pattern": patterns[row],
            "support": table.support[row],
            "relative_support": table.support[row] / 30,
            "probability": table.probability[row] if uncertain else 1.0,
            **({"variance": table.variance[row]} if uncertain else {}),
        }
        for row in rows
    ]
    return table, rows, expected


def exported(table, rows, format):
    return b"".join(export(table, rows, format))


def from_spmf(text):
    names, found = {}, []
    for line in text.splitlines():
        if line.startswith("@ITEM="):
            _, number, names[number] = line.split("=", 2)
        else:
            pattern, _, numbers = line.partition(" -1 #SUP: ")
            events = [event.split() for event in pattern.split(" -1 ")]
            events = [[names.get(item, item) for item in event] for event in events]
            found.append((events, float(numbers.split()[0])))
    return found


@pytest.mark.parametrize("uncertain", [False, True])
@pytest.mark.parametrize(
    ("items", "size"), [(AWKWARD, 200), ([1, 2, "a"], 50), (["a"], 1), ([], 0)]
)
def test_all_exports_agree(items, size, uncertain, monkeypatch):
    monkeypatch.setattr("everspan.formats.exports.text._ROWS_AT_ONCE", 64)
    table, rows, expected = random_table(items, size, uncertain)
    assert list(map(json.loads, exported(table, rows, "jsonl").splitlines())) == expected
    cells = csv.DictReader(io.StringIO(exported(table, rows, "csv").decode()))
    assert [{name: json.loads(cell) for name, cell in row.items()} for row in cells] == expected
    assert pl.read_parquet(exported(table, rows, "parquet")).to_dicts() == expected
    assert to_polars(table, rows).to_dicts() == expected
    pairs = [(row["pattern"], row["support"]) for row in expected]
    assert from_spmf(exported(table, rows, "spmf").decode()) == pairs
    from_pandas = to_pandas(table, rows).to_dict("records")
    for row in from_pandas:
        row["pattern"] = [list(map(str, event)) for event in row["pattern"]]
    assert from_pandas == expected


def test_lines_longer_than_the_buffer():
    table, rows, expected = random_table(["x" * 9999], 120, parent_of=lambda node: node - 1)
    pieces = list(export(table, rows, "jsonl"))
    assert len(pieces) > 10
    assert list(map(json.loads, b"".join(pieces).splitlines())) == expected


def test_no_csv_cell_is_a_formula():
    table, rows, _ = random_table(["=cmd()", "+1", "-1", "@a", "\t=1", "a\n=1"], 100)
    lines = exported(table, rows, "csv").decode().splitlines()
    assert len(lines) == 101
    assert not any(cell.lstrip()[0] in "=+-@" for row in csv.reader(lines) for cell in row)


def test_spmf_refuses_an_item_that_it_cannot_hold():
    table, rows, _ = random_table(["two\nlines"], 1)
    with pytest.raises(InvalidOptions, match="cannot hold"):
        export(table, rows, "spmf")


def test_a_name_tells_the_format(tmp_path):
    table, rows, _ = random_table(AWKWARD, 20)
    write(table, rows, tmp_path / "out.CSV.gz")
    assert gzip.decompress((tmp_path / "out.CSV.gz").read_bytes()) == exported(table, rows, "csv")
    with pytest.raises(InvalidOptions, match="tells no format"):
        write(table, rows, tmp_path / "out.xlsx")


def test_a_failed_export_leaves_the_old_file(tmp_path):
    def pieces():
        yield b"new"
        raise KeyboardInterrupt

    path = tmp_path / "out.csv"
    path.write_text("old")
    path.chmod(0o600)
    with pytest.raises(KeyboardInterrupt):
        save(pieces(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    save([b"new"], path)
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_tables_keep_items_inert():
    table, rows, _ = random_table(["\x1b[2J<script>"], 1)
    assert as_text(table, rows, 1500).splitlines() == [
        "support   share  pattern",
        f"{table.support[0]:7}  {table.support[0] / 30:6.2%}  '\\x1b[2J<script>'",
        "The first 1 of 1,500 patterns (30 sequences, min_count 1)",
    ]
    assert "&lt;script&gt;" in as_html(table, rows, 1)
    assert as_text(table, rows[:0], 0) == "0 patterns (30 sequences, min_count 1)"
