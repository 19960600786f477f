"""JSON Lines, CSV and SPMF. A kernel strings each line together from pieces spelled once."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Bools, Ints, Longs, Masks
from everspan.engine.compiler import inlined, kernel
from everspan.engine.table import PatternTable
from everspan.errors import InvalidOptions
from everspan.formats.exports.measures import measures
from everspan.formats.options import ExportFormat
from everspan.formats.source import quoted
from everspan.formats.tokens import WORD_BYTES, words_of

_ROWS_AT_ONCE = 1 << 16
_BUFFER_BYTES = 1 << 20
_SPMF_TOKEN = re.compile(r"[^\s#%@<-]\S*")
_json_string = json.JSONEncoder(ensure_ascii=False).encode


class _Style(NamedTuple):
    heading: str
    items: list[str]
    before_item: tuple[str, str, str]
    """What comes before the first item of a pattern, of a later event, and any other item."""
    ending: str
    """The rest of a line, with `{}` for each of `columns`."""
    columns: list[str]


class _Pieces(NamedTuple):
    word: Masks
    start: Longs


class _Tree(NamedTuple):
    parent: Ints
    item: Ints
    joined: Bools
    first_piece: Longs
    """By item code, the first of its three pieces: one for each of `before_item`."""


def export_text(table: PatternTable, rows: Ints, format: ExportFormat) -> Iterator[bytes]:
    used = np.zeros(len(table.items), np.bool_)
    used[table.item] = True
    texts = [str(table.items[code]) for code in np.flatnonzero(used).tolist()]
    make_style = {"jsonl": _json_lines, "csv": _csv, "spmf": _spmf}[format]
    style = make_style(texts, list(measures(table, rows[:0])))
    tree = _Tree(table.parent, table.item, table.joined, 3 * (np.cumsum(used) - 1))
    return _lines(table, tree, rows, style)


def _json_lines(texts: list[str], columns: list[str]) -> _Style:
    ending = "]]" + "".join(f',"{name}":{{}}' for name in columns) + "}}\n"
    return _Style(
        "", list(map(_json_string, texts)), ('{"pattern":[[', "],[", ","), ending, columns
    )


def _csv(texts: list[str], columns: list[str]) -> _Style:
    """The pattern's cell is JSON: that loses nothing, and no spreadsheet takes it for a formula."""
    heading = ",".join(["pattern", *columns]) + "\n"
    items = [_json_string(text).replace('"', '""') for text in texts]
    return _Style(heading, items, ('"[[', "],[", ","), ']]"' + ",{}" * len(columns) + "\n", columns)


def _spmf(texts: list[str], columns: list[str]) -> _Style:
    """Items that would not read back as one token are numbered, and named in `@ITEM` lines."""
    heading = ""
    if not all(map(_SPMF_TOKEN.fullmatch, texts)):
        for text in texts:
            if text.strip().splitlines() != [text]:
                raise InvalidOptions(
                    f"the SPMF format cannot hold the item {quoted(text)}; use another format"
                )
        numbers = {text: str(number) for number, text in enumerate(sorted(texts), 1)}
        heading = "".join(f"@ITEM={number}={text}\n" for text, number in numbers.items())
        texts = [numbers[text] for text in texts]
    if "variance" in columns:
        ending, columns = " -1 #SUP: {} #PROB: {}\n", ["support", "probability"]
    else:
        ending, columns = " -1 #SUP: {}\n", ["support"]
    return _Style(heading, texts, ("", " -1 ", " "), ending, columns)


def _lines(table: PatternTable, tree: _Tree, rows: Ints, style: _Style) -> Iterator[bytes]:
    yield style.heading.encode()
    items = _pieces([before + item for item in style.items for before in style.before_item])
    path = np.empty(table.length.max(initial=0), np.int64)
    buffer = np.empty(_BUFFER_BYTES, np.uint8)
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        part = np.array(rows[first : first + _ROWS_AT_ONCE], np.int32)
        endings, ending = _endings(table, part, style)
        while len(part):
            lines, size = _fill(tree, part, items, endings, ending, path, words_of(buffer))
            part, ending = part[lines:], ending[lines:]
            if lines:
                yield buffer[:size].tobytes()
            else:
                buffer = np.empty(4 * len(buffer), np.uint8)


def _endings(table: PatternTable, rows: Ints, style: _Style) -> tuple[_Pieces, Longs]:
    """The ends of the lines, and which of them each row has."""
    if table.probability is None:
        # On certain data the support decides the whole ending, and few supports are distinct.
        _, firsts, ending = np.unique(table.support[rows], return_index=True, return_inverse=True)
        values = measures(table, rows[firsts])
        texts = map(style.ending.format, *(values[name].tolist() for name in style.columns))
        return _pieces(list(texts)), ending

    import polars as pl

    parts = [pl.lit(part) for part in style.ending.format(*"\0" * len(style.columns)).split("\0")]
    for place, name in enumerate(style.columns):
        parts.insert(2 * place + 1, pl.col(name))
    lines = pl.DataFrame(measures(table, rows)).select(pl.concat_str(parts)).to_series()
    joined = lines.str.join().item().encode()
    return _cut(joined, lines.str.len_bytes().to_numpy()), np.arange(len(rows))


def _pieces(texts: Sequence[str]) -> _Pieces:
    encoded = list(map(str.encode, texts))
    return _cut(b"".join(encoded), np.fromiter(map(len, encoded), np.int64))


def _cut(joined: bytes, sizes: Longs) -> _Pieces:
    start = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=start[1:])
    return _Pieces(words_of(joined + bytes(WORD_BYTES + 1)), start)


@kernel
def _fill(
    tree: _Tree,
    rows: Ints,
    items: _Pieces,
    endings: _Pieces,
    ending: Longs,
    path: Longs,
    out: Masks,
) -> tuple[int, int]:
    """Write as many whole lines as fit. Returns their number and their size."""
    position = 0
    for line in range(len(rows)):
        node, depth = rows[line], 0
        size = endings.start[ending[line] + 1] - endings.start[ending[line]]
        while node >= 0:
            parent = tree.parent[node]
            piece = tree.first_piece[tree.item[node]] + (parent >= 0) + tree.joined[node]
            size += items.start[piece + 1] - items.start[piece]
            path[depth] = piece
            node, depth = parent, depth + 1
        if position + size > len(out):
            return line, position
        for level in range(depth - 1, -1, -1):
            position = _copy(items, path[level], out, position)
        position = _copy(endings, ending[line], out, position)
    return len(rows), position


@inlined
def _copy(pieces: _Pieces, piece: int, out: Masks, position: int) -> int:
    """Whole words are copied. The next piece overwrites what was too much."""
    start = pieces.start[piece]
    size = pieces.start[piece + 1] - start
    offset = 0
    while offset < size:
        out[np.uint64(position + offset)] = pieces.word[np.uint64(start + offset)]
        offset += WORD_BYTES
    return position + size  # type: ignore[no-any-return]
