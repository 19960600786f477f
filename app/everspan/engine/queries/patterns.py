"""Rows of a table as Python objects."""

from dataclasses import dataclass
from itertools import repeat

from everspan.engine.arrays import Ints
from everspan.engine.queries.notation import Events, pattern_text
from everspan.engine.queries.spelling import patterns_of
from everspan.engine.table import PatternTable


@dataclass(slots=True, unsafe_hash=True)
class Pattern:
    """A pattern, with how often it occurs."""

    pattern: Events
    """Its events in order, each with its items sorted."""
    support: int | float
    """The number of sequences that contain it. On uncertain data, the expected number."""
    relative_support: float
    """The support as a share of the sequences."""
    probability: float
    """Pr{support >= min_count}."""
    variance: float
    """Of the support. 0 on certain data."""

    def __str__(self) -> str:
        return pattern_text(self.pattern)


def describe(table: PatternTable, rows: Ints) -> list[Pattern]:
    support = table.support[rows]
    return list(
        map(
            Pattern,
            patterns_of(table, rows),
            support.tolist(),
            (support / max(table.sequences, 1)).tolist(),
            repeat(1.0) if table.probability is None else table.probability[rows].tolist(),
            repeat(0.0) if table.variance is None else table.variance[rows].tolist(),
        )
    )
