"""Tells which nodes of a tree must be recounted, mostly without looking at the others."""

from dataclasses import dataclass

import numpy as np

from everspan.engine.arrays import Bools, Ints
from everspan.engine.frequency import fill_probabilities, need_parents
from everspan.engine.search.goal import Goal
from everspan.engine.state import tree_columns
from everspan.engine.sweeps import SinceSweep
from everspan.engine.tree import Tree

_NO_NODES: Ints = np.empty(0, np.int32)


@dataclass
class Watch:
    weighed_at: int | None = None
    """The count for which the tree's probabilities hold."""
    _settled_at: int | None = None
    """No node has a bound this high, except those in `_reported`."""
    _reported: tuple[Ints, ...] = ()
    _since_sweep: SinceSweep | None = None
    """A tree's first search counts as one."""

    def report(self, nodes: Ints, goal: Goal) -> None:
        """An update has raised these bounds, and no others, to the goal's threshold."""
        self._reported += (nodes,)
        if self._settled_at is not None:
            self._settled_at = max(self._settled_at, goal.needed_from)

    def settled(self, goal: Goal, work: int, was_sweep: bool) -> None:
        # A search for the boundary leaves the bounds of infrequent nodes as they are.
        self._settled_at = max(goal.needed_from, goal.count)
        since = self._since_sweep or SinceSweep(work)
        self._since_sweep = SinceSweep(since.first_search_work) if was_sweep else since.after(work)

    def targets(self, tree: Tree, goal: Goal, has_spare: bool) -> tuple[Ints, bool]:
        """The nodes that are due, and whether this is a *sweep*, with all that soon would be."""
        bounds = tree.nodes["bound"]
        if tree.uncertain:
            due = _listed(self._due_on_uncertain_data(tree, goal))
        elif self._settled_at is None or goal.needed_from < self._settled_at:
            due = _listed(bounds >= goal.needed_from)
        else:
            due = np.concatenate([_NO_NODES, *self._reported])
            due = due[bounds[due] >= goal.needed_from]
        self._reported, self._settled_at = (), None
        if self._since_sweep is None:
            return due, True
        if len(due) and has_spare and self._since_sweep.is_time(tree.size, goal.count):
            return np.concatenate([due, _listed(bounds >= goal.expanded_from)]), True
        return due, False

    def _due_on_uncertain_data(self, tree: Tree, goal: Goal) -> Bools:
        """Whether a node is frequent can change while its bound does not, so look at them all."""
        columns = tree_columns(tree)
        if goal.count != self.weighed_at:
            columns.probability[:], self.weighed_at = np.nan, goal.count
        fill_probabilities(columns, goal)
        undecided = np.isnan(columns.probability) & (columns.support >= goal.needed_from)
        may_be_frequent = undecided | (columns.probability >= goal.min_probability)
        need_parents(columns.parent, may_be_frequent)
        required = may_be_frequent | (columns.support >= goal.required_from)
        due: Bools = undecided | (required & (tree.nodes["bound"] >= goal.needed_from))
        return due


def _listed(chosen: Bools) -> Ints:
    return chosen.nonzero()[0].astype(np.int32)
