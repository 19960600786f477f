"""Projections over at most 63 items, as bits: no suffix is read again, however long it is.

Each item has a *slot*, its bit in a mask. The bitmaps are built from one node's copy of its
suffixes, and serve the whole subtree below that node.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from everspan.engine.arrays import Ints, Longs, Masks, Records, unsigned, widened
from everspan.engine.compiler import inlined
from everspan.engine.corpus import END
from everspan.engine.search.workspace import Workspace
from everspan.engine.tree import JOINED, NONE

SLOTS = 63
_POSITIONS = 1 << 21
"""A larger copy stays as it is, until a node further down has a small enough one."""
_LOW_BIT_OF_EACH_BYTE = 0x0101010101010101
_BYTE = 255


class Bitmaps(NamedTuple):
    extent: Longs
    """The position of the first token, the number of tokens, and the words in a row of `places`."""
    keys: Ints
    """By slot."""
    ahead: Longs
    """By position, the slots of the items in the events that start there or later in the track."""
    beside: Longs
    """By position, the slots of the items that finish the event before."""
    places: Masks
    """A row of bits for each slot: the positions of its item."""
    masks: Longs
    """For each entry of the current node, `ahead` if it is the first in its track."""
    joins: Longs
    """For each track of the current node, the union of its entries' `beside`."""


def empty_bitmaps() -> Bitmaps:
    ahead, beside, masks, joins = (np.empty(_POSITIONS, np.int64) for _ in range(4))
    places = np.empty(_POSITIONS + 2 * SLOTS, np.uint64)
    extent, keys = np.empty(3, np.int64), np.empty(SLOTS, np.int32)
    return Bitmaps(extent, keys, ahead, beside, places, masks, joins)


@inlined
def build(bitmaps: Bitmaps, space: Workspace, tokens: Ints, origin: int, itemsets: bool) -> bool:
    """Turn the current node's copy, which starts at `origin`, into bitmaps, if it fits."""
    if len(tokens) > _POSITIONS:
        return False
    slots = 0
    for index in range(space.walk[0].keys):
        key = space.keys[index]
        item = space.tally[key & ~JOINED]
        if item.kept and not (key & JOINED and item.occurrences):
            if slots == SLOTS:
                return False
            item.slot, bitmaps.keys[slots] = slots, key & ~JOINED
            slots += 1
    words = len(tokens) // 64 + 2
    bitmaps.extent[0], bitmaps.extent[1], bitmaps.extent[2] = origin, len(tokens), words
    for word in range(slots * words):
        bitmaps.places[word] = 0
    ahead = beside = 0
    for position in range(len(tokens) - 1, -1, -1):
        token = tokens[unsigned(position)]
        if token == END:
            ahead = beside = 0
        else:
            slot = space.tally[unsigned(token & ~JOINED)].slot
            beside |= 1 << slot
            ahead, beside = (ahead, beside) if token & JOINED else (ahead | beside, 0)
            word = unsigned(slot * words + (position >> 6))
            bitmaps.places[word] |= np.uint64(1 << (position & 63))
        bitmaps.ahead[unsigned(position)] = ahead
        if itemsets:
            bitmaps.beside[unsigned(position)] = beside
    space.frames[0].live_slots = ~(-1 << slots)
    return True


@inlined
def count(bitmaps: Bitmaps, space: Workspace, itemsets: bool) -> int:
    """Returns the room that the children may need."""
    walk, frame, origin = space.walk[0], space.frames[0], bitmaps.extent[0]
    entries = space.entries[frame.begin : frame.end]
    walk.keys = 0
    if itemsets:
        tracks, last_track = 0, NONE
        for index in range(len(entries)):
            position = unsigned(entries[index].position - origin)
            is_first = entries[index].track != last_track
            bitmaps.masks[index] = bitmaps.ahead[position] * is_first
            tracks, last_track = tracks + is_first, entries[index].track
            so_far = bitmaps.joins[unsigned(tracks - 1)] * (not is_first)
            bitmaps.joins[unsigned(tracks - 1)] = so_far | bitmaps.beside[position]
        _count_slots(bitmaps, space, bitmaps.joins[:tracks], JOINED)
    else:
        for index in range(len(entries)):
            bitmaps.masks[index] = bitmaps.ahead[unsigned(entries[index].position - origin)]
    _count_slots(bitmaps, space, bitmaps.masks[: len(entries)], 0)
    walk.work += 4 * len(entries)
    return int(2 * bitmaps.extent[1])


@inlined
def _count_slots(bitmaps: Bitmaps, space: Workspace, masks: Longs, joined: int) -> None:
    present = 0
    for index in range(len(masks)):
        present |= masks[index]
    present &= space.frames[0].live_slots

    # One addition counts eight slots, a byte each, until a byte could overflow.
    for begin in range(0, len(masks), _BYTE):
        some = masks[begin : begin + _BYTE]
        for bit in range(8):
            slots = (present >> bit) & _LOW_BIT_OF_EACH_BYTE
            if slots:
                sums = 0
                for index in range(len(some)):
                    sums += (some[index] >> bit) & _LOW_BIT_OF_EACH_BYTE
                while slots:
                    shift = trailing_zeros(slots)
                    key = unsigned(bitmaps.keys[unsigned(shift + bit)] + joined)
                    space.tally[key].support += (sums >> shift) & _BYTE
                    slots &= slots - 1

    walk = space.walk[0]
    while present:
        key = unsigned(bitmaps.keys[unsigned(trailing_zeros(present))] + joined)
        space.tally[key].occurrences = space.tally[key].support
        space.keys[unsigned(walk.keys)] = key
        walk.keys += 1
        present &= present - 1


@inlined
def project(bitmaps: Bitmaps, space: Workspace, first_child: int, itemsets: bool) -> None:
    frame = space.frames[0]
    live_slots = 0
    for index in range(space.walk[0].keys):
        item = space.tally[unsigned(space.keys[index] & ~JOINED)]
        live_slots |= widened(item.kept) << item.slot
    frame.live_slots = live_slots

    # Supports do not tell how many matches there are, so the children take room one by one.
    entries, free = space.entries[frame.begin : frame.end], space.frames[first_child].begin
    for place in range(first_child, space.walk[0].depth + 1):
        child = space.frames[place]
        slot, matches = space.tally[unsigned(child.key & ~JOINED)].slot, space.entries[free:]
        child.begin = free
        if not itemsets:
            free += first_matches(bitmaps, entries, slot, matches)
        elif child.key & JOINED:
            free += _joined_matches(bitmaps, entries, slot, matches)
        else:
            free += _later_matches(bitmaps, entries, slot, live_slots, matches)
        space.tally[unsigned(child.key)].cursor = free
    frame.free = free


@inlined
def first_matches(bitmaps: Bitmaps, entries: Records, slot: int, matches: Records) -> int:
    # Without a branch, at the price of writing one entry too many.
    found, origin = 0, bitmaps.extent[0]
    for index in range(len(entries)):
        matches[unsigned(found)].position = entries[index].position
        found += (bitmaps.masks[index] >> slot) & 1
    places = bitmaps.places[slot * bitmaps.extent[2] :]
    for index in range(found):
        matches[index].position += _distance(places, matches[index].position - origin) + 1
    return found


@inlined
def _joined_matches(bitmaps: Bitmaps, entries: Records, slot: int, matches: Records) -> int:
    found, origin = 0, bitmaps.extent[0]
    for index in range(len(entries)):
        matches[unsigned(found)] = entries[index]
        found += (bitmaps.beside[unsigned(entries[index].position - origin)] >> slot) & 1
    places = bitmaps.places[slot * bitmaps.extent[2] :]
    for index in range(found):
        matches[index].position += _distance(places, matches[index].position - origin) + 1
    return found


@inlined
def _later_matches(
    bitmaps: Bitmaps, entries: Records, slot: int, live_slots: int, matches: Records
) -> int:
    """The first match in each track, and the further ones that a live item could join."""
    found, origin = 0, bitmaps.extent[0]
    places = bitmaps.places[slot * bitmaps.extent[2] :]
    for index in range(len(entries)):
        if not (bitmaps.masks[index] >> slot) & 1:
            continue
        position, is_first = entries[index].position - origin, True
        if (bitmaps.beside[unsigned(position)] >> slot) & 1:
            position += _distance(places, position) + 1
        while True:
            position += _distance(places, position) + 1
            match = matches[unsigned(found)]
            match.position, match.track = position + origin, entries[index].track
            found += is_first | (bitmaps.beside[unsigned(position)] & live_slots != 0)
            is_first = False
            if not (bitmaps.ahead[unsigned(position)] >> slot) & 1:
                break
    return found


@inlined
def _distance(places: Masks, position: int) -> int:
    """How far the next set bit is. There is one."""
    word, shift, distance = unsigned(position >> 6), np.uint64(position & 63), 0
    while True:
        following = (places[unsigned(word + 1)] << np.uint64(1)) << (np.uint64(63) - shift)
        window = (places[word] >> shift) | following
        if window:
            return distance + widened(trailing_zeros(window))
        word, distance = unsigned(word + 1), distance + 64
