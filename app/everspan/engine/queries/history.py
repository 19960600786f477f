"""One pattern at earlier versions."""

from dataclasses import dataclass, replace

import numpy as np

from everspan.engine.queries.children import ROOT, scan_for
from everspan.engine.queries.index import PatternIndex
from everspan.engine.queries.notation import TextEvents
from everspan.engine.queries.patterns import Pattern, describe
from everspan.engine.state import MiningState
from everspan.engine.table import PatternTable
from everspan.engine.tree import JOINED
from everspan.options import MiningOptions


@dataclass(slots=True)
class PatternAtVersion:
    version: int
    sequences: int
    min_count: int
    support: int | float | None
    """None if it was not among the patterns then."""
    relative_support: float | None


def pattern_at(
    version: int, table: PatternTable, options: MiningOptions, pattern: TextEvents
) -> PatternAtVersion:
    found = _result(table, PatternIndex(table, options).find_once(pattern))
    measures = (found.support, found.relative_support) if found else (None, None)
    return PatternAtVersion(version, table.sequences, table.min_count, *measures)


def pattern_in(state: MiningState, options: MiningOptions, pattern: TextEvents) -> Pattern | None:
    """The pattern if it is among the state's results, without making a table of the others."""
    try:
        keys = [
            2 * state.items.index(text) + JOINED * (place > 0)
            for event in pattern
            for place, text in enumerate(event)
        ]
    except ValueError:
        return None
    parent = state.arrays["parent"]
    path = [scan_for(parent, state.arrays["key"], np.array(keys, np.int32))]
    if path[0] < 0:
        return None
    while parent[path[-1]] != ROOT:
        path.append(parent[path[-1]])
    # Whether a pattern is frequent can depend on its prefixes, but on nothing else.
    arrays = {
        name: array.reshape(len(parent), -1)[path[::-1]].ravel()
        for name, array in state.arrays.items()
    }
    arrays["parent"] = np.arange(ROOT, len(path) - 1, dtype=np.int32)
    return _result(replace(state, arrays=arrays).patterns(options), len(path) - 1)


def _result(table: PatternTable, node: int) -> Pattern | None:
    return next(iter(describe(table, table.rows[table.rows == node])), None)
