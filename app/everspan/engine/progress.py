"""What a search tells its caller, while it runs and afterwards."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    patterns: int
    """The frequent patterns found so far."""
    done: float
    """An estimate from 0 to 1. It never falls."""
    tree_bytes: int = 0
    """The memory that the nodes take. A tree that needs more room is copied."""


Monitor = Callable[[Progress], None]
"""Called many times a second on the caller's thread. An exception from it ends the search."""


@dataclass(frozen=True)
class Report:
    """What bringing a miner up to date took."""

    incremental: bool
    """False if everything was mined afresh."""
    changed_sequences: int
    recounted_nodes: int
    """The nodes whose children were counted on the full data: the papers' projections."""
    recorded_nodes: int
    """The size of the tree afterwards, frequent or not."""
