"""Projections over at most 63 items, as bits: no suffix is read again, however long it is.

Each item has a *slot*, its bit in a mask. The bitmaps are built from one node's copy of its
suffixes, and serve the whole subtree below that node.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from everspan.engine.arrays import Ints, Longs, Masks
from everspan.engine.compiler import inlined
from everspan.engine.corpus import END
from everspan.engine.search.workspace import Workspace

SLOTS = 63
_MOST_POSITIONS = 1 << 22
_LOW_BIT_OF_EACH_BYTE = 0x0101010101010101
_BYTE = 255


class Bitmaps(NamedTuple):
    extent: Longs
    """The position of the first token, and the number of words in each row of `places`."""
    keys: Ints
    """By slot."""
    ahead: Longs
    """By position, the slots of the items from there to the end of the track."""
    places: Masks
    """A row of bits for each slot: the positions of its item."""
    masks: Longs
    """`ahead` for each entry of the current node."""


def empty_bitmaps(room: int) -> Bitmaps:
    room = min(room, _MOST_POSITIONS)
    return Bitmaps(
        np.empty(2, np.int64),
        np.empty(SLOTS, np.int32),
        np.empty(room, np.int64),
        np.empty(room + 2 * SLOTS, np.uint64),
        np.empty(room, np.int64),
    )


@inlined
def build(bitmaps: Bitmaps, space: Workspace, tokens: Ints, origin: int) -> bool:
    """Turn the current node's copy, which starts at `origin`, into bitmaps, if it fits."""
    if len(tokens) > len(bitmaps.ahead):
        return False
    slots = 0
    for index in range(space.walk[0].keys):
        key = space.keys[index]
        if space.tally[key].kept:
            if slots == SLOTS:
                return False
            space.tally[key].slot, bitmaps.keys[slots] = slots, key
            slots += 1
    words = len(tokens) // 64 + 2
    bitmaps.extent[0], bitmaps.extent[1] = origin, words
    for word in range(slots * words):
        bitmaps.places[word] = 0
    ahead = 0
    for position in range(len(tokens) - 1, -1, -1):
        token = tokens[np.uint32(position)]
        if token == END:
            ahead = 0
        else:
            slot = space.tally[np.uint32(token)].slot
            ahead |= 1 << slot
            word = np.uint32(slot * words + (position >> 6))
            bitmaps.places[word] |= np.uint64(1 << (position & 63))
        bitmaps.ahead[np.uint32(position)] = ahead
    space.frames[0].live_slots = ~(-1 << slots)
    return True


@inlined
def count(bitmaps: Bitmaps, space: Workspace) -> int:
    """Returns the number of matches, which bounds the room for the children."""
    frame, origin = space.frames[0], bitmaps.extent[0]
    entries = space.entries[frame.begin : frame.end]
    present = 0
    for index in range(len(entries)):
        bitmaps.masks[index] = mask = bitmaps.ahead[np.uint32(entries[index].position - origin)]
        present |= mask
    present &= frame.live_slots

    # One addition counts eight slots, a byte each, until a byte could overflow.
    for begin in range(0, len(entries), _BYTE):
        masks = bitmaps.masks[begin : min(begin + _BYTE, len(entries))]
        for bit in range(8):
            slots = (present >> bit) & _LOW_BIT_OF_EACH_BYTE
            if slots:
                sums = 0
                for index in range(len(masks)):
                    sums += (masks[index] >> bit) & _LOW_BIT_OF_EACH_BYTE
                while slots:
                    shift = trailing_zeros(slots)
                    key = np.uint32(bitmaps.keys[np.uint32(shift + bit)])
                    space.tally[key].occurrences += (sums >> shift) & _BYTE
                    slots &= slots - 1

    found = matches = 0
    while present:
        key = np.uint32(bitmaps.keys[np.uint32(trailing_zeros(present))])
        space.keys[np.uint32(found)] = key
        space.tally[key].support = space.tally[key].occurrences
        found, matches = found + 1, matches + space.tally[key].occurrences
        present &= present - 1
    space.walk[0].keys = found
    return matches // 3 + 1


@inlined
def project(bitmaps: Bitmaps, space: Workspace, first_child: int) -> None:
    frame, origin, words = space.frames[0], bitmaps.extent[0], bitmaps.extent[1]
    live_slots = 0
    for index in range(space.walk[0].keys):
        tally = space.tally[np.uint32(space.keys[index])]
        live_slots |= np.int64(tally.kept) << tally.slot
    frame.live_slots = live_slots

    entries = space.entries[frame.begin : frame.end]
    for place in range(first_child, space.walk[0].depth + 1):
        tally = space.tally[space.frames[place].key]
        slot, matches = tally.slot, space.entries[tally.cursor :]
        # This writes one entry too many, into room that is filled later or is free.
        found = 0
        for index in range(len(entries)):
            matches[np.uint32(found)].position = entries[index].position
            found += (bitmaps.masks[index] >> slot) & 1
        places = bitmaps.places[slot * words :]
        for index in range(found):
            matches[index].position += _distance(places, matches[index].position - origin) + 1
        tally.cursor += found


@inlined
def _distance(places: Masks, position: int) -> int:
    """How far the next set bit is. There is one."""
    word, shift, distance = np.uint32(position >> 6), np.uint64(position & 63), 0
    while True:
        following = (places[np.uint32(word + 1)] << np.uint64(1)) << (np.uint64(63) - shift)
        window = (places[word] >> shift) | following
        if window:
            return distance + np.int64(trailing_zeros(window))  # type: ignore[return-value]
        word, distance = np.uint32(word + 1), distance + 64
