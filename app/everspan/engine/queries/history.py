"""One pattern in a stored state, without the cost of making a table of all the others."""

from dataclasses import replace

import numpy as np

from everspan.engine.queries.children import ROOT, scan_for
from everspan.engine.queries.notation import TextEvents
from everspan.engine.queries.patterns import Pattern, describe
from everspan.engine.state import MiningState
from everspan.engine.tree import JOINED
from everspan.options import MiningOptions


def pattern_in(state: MiningState, options: MiningOptions, pattern: TextEvents) -> Pattern | None:
    """The pattern with its support, or None if it is not among the state's results."""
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
    table = replace(state, arrays=arrays).patterns(options)
    return next(iter(describe(table, table.rows[table.rows == len(path) - 1])), None)
