"""Rules: a pattern split between two of its events, into a prefix and the rest."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Bools, Floats, Ints
from everspan.engine.compiler import inlined, kernel
from everspan.engine.queries.children import MISSING, ROOT, Children, child
from everspan.engine.queries.index import PatternIndex
from everspan.engine.queries.notation import Events, pattern_text
from everspan.engine.queries.order import TOLERANCE
from everspan.engine.queries.selection import Listing, Selection
from everspan.engine.queries.spelling import patterns_of
from everspan.errors import LimitExceeded
from everspan.query_options import RuleQuery

MAX_RULES = 30_000_000
_UNKNOWN_LIFT = -1.0


@dataclass(slots=True)
class Rule:
    """Sequences that contain `prefix` tend to go on to `rest`."""

    prefix: Events
    rest: Events
    support: int | float
    """Of the whole pattern."""
    relative_support: float
    confidence: float
    """The support of the whole pattern over that of the prefix."""
    lift: float | None
    """The confidence over the relative support of the rest. Null if that is not frequent, which
    only the approximate methods allow."""

    def __str__(self) -> str:
        lift = "unknown" if self.lift is None else f"{self.lift:.2f}"
        measures = f"confidence {self.confidence:.2f}, lift {lift}"
        return f"{pattern_text(self.prefix)} ⇒ {pattern_text(self.rest)}  ({measures})"


class _Tree(NamedTuple):
    parent: Ints
    item: Ints
    joined: Bools
    support: Floats
    children: Children
    tail: Ints
    """By node, the pattern that is left without its first event."""


class _Splits(NamedTuple):
    """A rule per place. Those of one pattern are together, shortest prefix first."""

    node: Ints
    prefix_events: Ints
    confidence: Floats
    lift: Floats


class Rules(Listing[Rule]):
    """The rules of some patterns. Ties go to the higher support, then to pattern order."""

    def __init__(self, index: PatternIndex, rows: Ints, query: RuleQuery) -> None:
        self._index = index
        self._splits = splits = _split_patterns(index, rows, query)
        support = index.table.support[splits.node]
        columns = {
            "confidence": [splits.confidence, support],
            "lift": [splits.lift, support],
            "support": [support, splits.confidence],
        }
        rules = np.arange(len(support), dtype=np.int32)
        break_ties = partial(_in_pattern_order, index, splits.node)
        self._selection = Selection(rules, columns[query.sort], break_ties)

    def _describe(self, rows: Ints) -> list[Rule]:
        table, splits = self._index.table, self._splits
        nodes = splits.node[rows]
        return [
            Rule(
                pattern[:split],
                pattern[split:],
                support,
                support / table.sequences,
                confidence,
                None if lift == _UNKNOWN_LIFT else lift,
            )
            for pattern, split, support, confidence, lift in zip(
                patterns_of(table, nodes),
                splits.prefix_events[rows].tolist(),
                table.support[nodes].tolist(),
                splits.confidence[rows].tolist(),
                splits.lift[rows].tolist(),
                strict=True,
            )
        ]


def _in_pattern_order(index: PatternIndex, node_of_rule: Ints, rules: Ints, count: int) -> Ints:
    nodes = node_of_rule[rules]
    first = index.in_pattern_order(nodes[np.diff(nodes, prepend=ROOT) != 0], count)
    rank = np.zeros(len(index.table.parent), np.int32)
    rank[first] = np.arange(1, len(first) + 1)
    ranks = rank[nodes]
    return rules[ranks > 0][ranks[ranks > 0].argsort(kind="stable")[:count]]


def _split_patterns(index: PatternIndex, rows: Ints, query: RuleQuery) -> _Splits:
    table = index.table
    support = np.asarray(table.support, np.float64)
    tail = np.empty(len(support), np.int32)
    tree = _Tree(table.parent, table.item, table.joined, support, index.children, tail)
    _find_tails(tree)
    # Pages that are never written cost no memory, so the room can be generous.
    room = min(int(table.length[rows].sum()), MAX_RULES + 1)
    splits = _Splits(*np.empty((2, room), np.int32), *np.empty((2, room)))
    path = np.empty(table.length.max(initial=0), np.int32)
    least = query.min_confidence - TOLERANCE, query.min_lift - TOLERANCE
    count = _split(tree, rows, table.sequences, *least, path, splits)
    if count > MAX_RULES:
        raise LimitExceeded(
            f"there are more than {MAX_RULES:,} rules: raise min_confidence or min_lift, "
            "or filter the patterns"
        )
    return _Splits._make(column[:count] for column in splits)


@kernel
def _find_tails(tree: _Tree) -> None:
    for node in range(len(tree.parent)):
        parent = tree.parent[node]
        if parent == ROOT or (tree.tail[parent] == ROOT and tree.joined[node]):
            tree.tail[node] = ROOT
        else:
            item, joined = tree.item[node], tree.joined[node]
            tree.tail[node] = child(tree.children, tree.tail[parent], item, joined)


@kernel
def _split(
    tree: _Tree,
    rows: Ints,
    sequences: int,
    min_confidence: float,
    min_lift: float,
    path: Ints,
    splits: _Splits,
) -> int:
    count = 0
    for node in rows:
        length, ancestor = 0, node
        while ancestor != ROOT:
            path[length] = ancestor
            length, ancestor = length + 1, tree.parent[ancestor]
        rest, prefix_events = node, 0
        for place in range(length - 2, -1, -1):
            if tree.joined[path[place]]:
                continue
            prefix_events += 1
            rest = tree.tail[rest] if rest != MISSING else MISSING
            if rest == MISSING:
                rest = _look_up(tree, path, place)
            confidence = min(1.0, tree.support[node] / tree.support[path[place + 1]])
            if confidence < min_confidence:
                continue
            lift = _UNKNOWN_LIFT if rest == MISSING else confidence * sequences / tree.support[rest]
            if max(lift, 0.0) < min_lift:
                continue
            if count == len(splits.node):
                return count
            splits.node[count], splits.prefix_events[count] = node, prefix_events
            splits.confidence[count], splits.lift[count] = confidence, lift
            count += 1
    return count


@inlined
def _look_up(tree: _Tree, path: Ints, start: int) -> int:
    """The pattern that is spelled by `path` from `start` down to 0."""
    found = ROOT
    for place in range(start, -1, -1):
        found = child(tree.children, found, tree.item[path[place]], tree.joined[path[place]])
        if found == MISSING:
            break
    return found
