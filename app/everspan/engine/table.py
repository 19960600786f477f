"""Mined patterns as arrays."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from everspan.engine.arrays import Bools, Floats, Ints, Longs


@dataclass(frozen=True)
class PatternTable:
    """A prefix tree: node `n` is the pattern of node `parent[n]` with one more item.

    A parent comes before its children; the order is otherwise arbitrary. The items of an event
    follow in text order. Nothing here changes once it is made.
    """

    items: Sequence[Hashable]
    """What the codes in `item` stand for. `str` of one is its text."""
    parent: Ints
    """-1 for a pattern of one item."""
    item: Ints
    joined: Bools
    """Whether the item joins the parent's last event, rather than starting a new one."""
    length: Ints
    support: Longs | Floats
    """The expected support, on uncertain data."""
    probability: Floats | None
    """Pr{support >= min_count}, on uncertain data."""
    variance: Floats | None
    rows: Ints
    """The nodes that are results, ascending. The others are there as their prefixes."""
    sequences: int
    min_count: int
