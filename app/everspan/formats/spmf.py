"""Files with a sequence per line: SPMF's format, and plain text."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Bytes, Floats, Ints, Longs
from everspan.engine.compiler import kernel, step
from everspan.engine.data.checks import check_lengths
from everspan.engine.sequences import Batch, Sequences
from everspan.errors import InvalidData
from everspan.formats.source import line_at, quoted
from everspan.formats.tokens import (
    NEWLINE,
    TABLE_FULL,
    Lexicon,
    Text,
    as_text,
    code_of,
    new_lexicon,
    spellings,
    token_at,
    word_at,
)

_RETURN, _SPACE, _HASH, _PERCENT, _AT, _LESS, _GREATER, _ZERO = b"\r #%@<>0"
_END_EVENT = np.uint64(int.from_bytes(b"-1", "little"))
_END_SEQUENCE = np.uint64(int.from_bytes(b"-2", "little"))
_SPACED_END_EVENT = np.uint64(int.from_bytes(b" -1 ", "little"))
_FOUR_BYTES = np.uint64(0xFFFFFFFF)
_MAX_TIME = 2**53

_DONE, _UNENDED, _BAD_TIME, _UNTIMED = range(4)
_FAULTS = {
    _UNENDED: "the sequence does not end in -2; if the file is plain text, set format to text",
    _BAD_TIME: "a time is a whole number such as <3>, at the start of its event",
    _UNTIMED: "an event has no <time>, though others have",
}
_ITEM_NAME = re.compile(rb"^[ \t]*@ITEM=([^=\s]+)=(.*)", re.MULTILINE | re.IGNORECASE)
_TIME = re.compile(rb"^[ \t]*<[0-9]+>", re.MULTILINE)
# A mistyped separator, or an item with the utility or value of another of SPMF's formats.
_NOT_AN_ITEM = re.compile(r"^(?:-[0-9].*|[0-9]+-[12]|[0-9]+[\[(].*|#SUP:.*)$", re.MULTILINE)


class _Rows(NamedTuple):
    starts: Longs
    item: Ints
    event: Ints
    time: Floats


_Scanner = Callable[[Text, Lexicon, _Rows], tuple[int, int, int]]


def read_spmf(data: bytes) -> Batch:
    """Read SPMF's format: -1 ends an event and -2 a sequence."""
    timed = b"<" in data and _TIME.search(data) is not None
    records, tokens = _scan(_scan_spmf, data, _SPACE + 1, timed)
    if any(mark in tokens for mark in "-[(#") and (stray := _NOT_AN_ITEM.search(tokens)):
        found = re.search(rb"(?<!\S)" + re.escape(stray[0].encode()), data)
        line = line_at(data, found.start() if found else 0)
        raise InvalidData(f"line {line}: {quoted(stray[0])} is not an item, -1 or -2")
    items = tokens.split("\n")[:-1]
    if b"@" in data:
        items = _named(items, data)
    return Batch(records, items, time_kind="number" if timed else None)


def read_text(data: bytes, delimiter: str | None) -> Batch:
    """Read plain text: each word is an event, or each piece between delimiters."""
    lowest = _SPACE + 1
    if delimiter not in (None, " "):
        data = data.replace(delimiter.encode(), b"\t")
        data = re.sub(rb"(?<![^\x00-\x1f]) +|(?<! ) ++(?![^\x00-\x1f])", b"", data)
        lowest = _SPACE
    records, tokens = _scan(_scan_text, data, lowest, timed=False)
    return Batch(records, tokens.split("\n")[:-1])


def _scan(scanner: _Scanner, data: bytes, lowest: int, timed: bool) -> tuple[Sequences, str]:
    text = as_text(data, lowest)
    # Room for the most tokens that there can be. Pages that stay untouched cost nothing.
    room = len(data) // 2 + 2
    rows = _Rows(
        starts=np.empty(room, np.int64),
        item=np.empty(room, np.int32),
        event=np.empty(room, np.int32),
        time=np.empty(room if timed else 0, np.float64),
    )
    rows.starts[0] = 0
    slots, outcome = 1 << min(13, room.bit_length()), TABLE_FULL
    while outcome == TABLE_FULL:
        slots *= 8
        lexicon = new_lexicon(slots, text)
        outcome, position, sequences = scanner(text, lexicon, rows)
    if outcome != _DONE:
        raise InvalidData(f"line {line_at(data, position)}: {_FAULTS[outcome]}")
    starts = rows.starts[: sequences + 1].copy()
    check_lengths(np.diff(starts), lambda sequence: f"sequence number {sequence + 1}")
    size = starts[-1]
    records = Sequences(starts, rows.item[:size], rows.event[:size], rows.time[:size])
    return records, spellings(lexicon)


def _named(items: list[str], data: bytes) -> list[str]:
    """The items under the names that `@ITEM=` lines give them."""
    names: dict[str, str] = {}
    for match in _ITEM_NAME.finditer(data):
        item, name = match[1].decode(), match[2].decode().strip()
        if name and names.setdefault(item, name) != name:
            line = line_at(data, match.start())
            raise InvalidData(f"line {line}: item {quoted(item)} already has another name")
    owners: dict[str, str] = {}
    for item in items:
        name = names.get(item, item)
        if owners.setdefault(name, item) != item:
            raise InvalidData(
                f"items {quoted(owners[name])} and {quoted(item)} are both named {quoted(name)}; "
                "rename one in its @ITEM line"
            )
    return list(owners)


@kernel
def _scan_spmf(text: Text, lexicon: Lexicon, rows: _Rows) -> tuple[int, int, int]:
    """Fill `rows`. Returns the outcome, the position reached and the number of sequences."""
    size, timed = len(text.byte), len(rows.time) > 0
    position = sequences = row = event = 0
    time, in_sequence = -1, False
    while position < size:
        first = text.byte[np.uint64(position)]
        if first <= _SPACE:
            if first == NEWLINE and in_sequence:
                break
            position += 1
            continue
        if not in_sequence and (first == _HASH or first == _PERCENT or first == _AT):  # noqa: SIM109
            while position < size and text.byte[position] != NEWLINE:
                position += 1
            continue
        in_sequence = True
        key, length = token_at(text, position)
        if key == _END_SEQUENCE:
            sequences += 1
            rows.starts[sequences] = row
            event, time, in_sequence = 0, -1, False
        elif key == _END_EVENT:
            event, time = event + 1, -1
        elif first == _LESS and (timed or _time(text.byte, position, length) >= 0):
            if not timed:
                return _UNTIMED, position, 0
            had_time, time = time >= 0, _time(text.byte, position, length)
            if had_time or time < 0:
                return _BAD_TIME, position, 0
        else:
            code = code_of(lexicon, text, position, key, length)
            if code == TABLE_FULL:
                return TABLE_FULL, position, 0
            if timed:
                if time < 0:
                    return _UNTIMED, position, 0
                rows.time[row] = time
            rows.item[np.uint64(row)], rows.event[np.uint64(row)] = code, event
            row += 1
            # Most items end their event, and taking that here saves a turn of the loop.
            if word_at(text, position + length) & _FOUR_BYTES == _SPACED_END_EVENT:
                event, time, length = event + 1, -1, length + 4
        position += length
    return (_UNENDED if in_sequence else _DONE), position, sequences


@step
def _time(byte: Bytes, position: int, length: int) -> int:
    """The number in a token such as <12>, or -1."""
    if length < 3 or byte[position + length - 1] != _GREATER:
        return -1
    time = 0
    for at in range(position + 1, position + length - 1):
        digit = int(byte[at]) - _ZERO
        time = 10 * time + digit
        if digit < 0 or digit > 9 or time > _MAX_TIME:
            return -1
    return time


@kernel
def _scan_text(text: Text, lexicon: Lexicon, rows: _Rows) -> tuple[int, int, int]:
    """Like `_scan_spmf`, where each token is an event and each line with any is a sequence."""
    size = len(text.byte)
    position = sequences = row = 0
    while position <= size:
        first = text.byte[position] if position < size else NEWLINE
        if first < text.lowest:
            if first in (NEWLINE, _RETURN) and row > rows.starts[sequences]:
                sequences += 1
                rows.starts[sequences] = row
            position += 1
            continue
        key, length = token_at(text, position)
        code = code_of(lexicon, text, position, key, length)
        if code == TABLE_FULL:
            return TABLE_FULL, position, 0
        rows.item[row], rows.event[row] = code, row - rows.starts[sequences]
        row += 1
        position += length
    return _DONE, position, sequences
