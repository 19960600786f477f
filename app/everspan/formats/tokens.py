"""Kernels that cut text into tokens, eight bytes at a time, and number the distinct ones."""

from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Bytes, Ints, Longs, Masks
from everspan.engine.compiler import inlined, step

WORD_BYTES = 8
NEWLINE = ord("\n")
TABLE_FULL = -1

_EACH_BYTE = np.uint64(0x0101010101010101)
_HIGH_BITS = np.uint64(0x8080808080808080)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LONG_TOKEN = np.uint64(1 << 63)
_ONE = np.uint64(1)


class Text(NamedTuple):
    byte: Bytes
    word: Masks
    lowest: int
    """The lowest byte that belongs to a token. Those below it separate tokens."""


class Lexicon(NamedTuple):
    """A hash table of the distinct tokens, which are numbered in order of appearance."""

    slot: Ints
    """A token's code plus one, or 0 where the slot is free."""
    key: Masks
    """A token of under eight bytes is its own key. A longer one has a hash, with the top bit."""
    start: Longs
    spelling: Bytes
    """The tokens, each ended by a newline. Token `n` begins at `start[n]`."""
    size: Longs


def as_text(data: bytes, lowest: int) -> Text:
    # Two words at least: numba would take a view of one as contiguous, and compile again.
    data = data.ljust(WORD_BYTES + 1, b"\n")
    return Text(np.frombuffer(data, np.uint8), words_of(data), lowest)


def words_of(data: bytes | Bytes) -> Masks:
    """A view whose entry `n` is the eight bytes from `n` on."""
    return np.ndarray(len(data) - WORD_BYTES + 1, "<u8", buffer=data, strides=(1,))


def new_lexicon(slots: int, text: Text) -> Lexicon:
    """An empty lexicon. `slots` is a power of two, and holds half as many tokens."""
    return Lexicon(
        slot=np.zeros(slots, np.int32),
        key=np.empty(slots // 2, np.uint64),
        start=np.zeros(slots // 2 + 1, np.int64),
        spelling=np.empty(len(text.byte) + 1, np.uint8),
        size=np.zeros(1, np.int64),
    )


def spellings(lexicon: Lexicon) -> str:
    """The distinct tokens, each ended by a newline."""
    return lexicon.spelling[: lexicon.start[lexicon.size[0]]].tobytes().decode()


@inlined
def word_at(text: Text, position: int) -> np.uint64:
    """The eight bytes from a position, with zeros for those past the end."""
    last = len(text.word) - 1
    if position <= last:
        return np.uint64(text.word[np.uint64(position)])
    if position >= len(text.byte):
        return np.uint64(0)
    return np.uint64(text.word[last]) >> np.uint64(8 * (position - last))


@inlined
def token_at(text: Text, position: int) -> tuple[np.uint64, int]:
    """The key and the length of the token that starts here."""
    word = word_at(text, position)
    # The high bit of the first separator is the lowest bit set.
    separators = (word - _EACH_BYTE * np.uint64(text.lowest)) & ~word & _HIGH_BITS
    if separators == 0:
        return _long_token_at(text.byte, position, text.lowest)
    mask = ((separators - _ONE) & ~separators) >> np.uint64(7)
    return word & mask, int(np.int64(((mask & _EACH_BYTE) * _EACH_BYTE) >> np.uint64(56)))


@step
def _long_token_at(byte: Bytes, position: int, lowest: int) -> tuple[np.uint64, int]:
    key, end = np.uint64(0), position
    while end < len(byte) and byte[end] >= lowest:
        key = (key ^ (key >> np.uint64(29)) ^ np.uint64(byte[end])) * _MIXER
        end += 1
    return key | _LONG_TOKEN, end - position


@inlined
def code_of(lexicon: Lexicon, text: Text, position: int, key: np.uint64, length: int) -> int:
    """The code of a token, which is added if it is new, or `TABLE_FULL`."""
    last_slot = np.uint64(len(lexicon.slot) - 1)
    mixed = key * _MIXER
    slot = (((mixed >> np.uint64(32)) ^ mixed) * _MIXER >> np.uint64(32)) & last_slot
    while lexicon.slot[slot]:
        code = lexicon.slot[slot] - 1
        if lexicon.key[np.uint64(code)] == key and (
            length < WORD_BYTES or _is_spelled(lexicon, code, text.byte, position, length)
        ):
            return code  # type: ignore[no-any-return]
        slot = (slot + _ONE) & last_slot
    code = lexicon.size[0]
    if code == len(lexicon.key):
        return TABLE_FULL
    start = lexicon.start[code]
    for offset in range(length):
        lexicon.spelling[start + offset] = text.byte[position + offset]
    lexicon.spelling[start + length] = NEWLINE
    lexicon.start[code + 1] = start + length + 1
    lexicon.key[code] = key
    lexicon.slot[slot] = lexicon.size[0] = code + 1
    return code  # type: ignore[no-any-return]


@inlined
def _is_spelled(lexicon: Lexicon, code: int, byte: Bytes, position: int, length: int) -> bool:
    start = lexicon.start[code]
    if lexicon.start[code + 1] - start != length + 1:
        return False
    offset = 0
    while offset < length and lexicon.spelling[start + offset] == byte[position + offset]:
        offset += 1
    return offset == length
